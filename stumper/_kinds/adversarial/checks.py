"""Sends a table of checks, with their images."""

from pathlib import Path

from stumper._api.remote import RemoteStudy
from stumper._api.results import ChecksAdded
from stumper._core.errors import InputError
from stumper._core.formats import image_files
from stumper._core.formats.problems import Problem, as_json
from stumper._kinds.adversarial import api
from stumper._kinds.adversarial.api import NewImageCheck
from stumper._kinds.adversarial.formats.image_checks import read_image_checks
from stumper._kinds.adversarial.upload import store_image
from stumper._kinds.contract import CheckFile


def add_checks(study: RemoteStudy, file: CheckFile) -> ChecksAdded:
    if file.columns or file.patterns:
        raise InputError("--column and --media are only for checks on clips")
    rows, problems = read_image_checks(file.path)
    names, result = (
        image_files.images_in(*file.media),
        ChecksAdded(added=0, changed=0, duplicates=0, problems=[]),
    )
    stored: dict[Path, str] = {}
    for number, row in rows.items():
        try:
            if (image := names.find(row.image)) is None:
                raise InputError(f"there is no image {row.image} in {' or '.join(map(str, file.media))}")
            if image not in stored:
                stored[image] = store_image(study, image_files.read_file(image))
            check = NewImageCheck(
                file_name=stored[image], question=row.question, accepted=row.accepted, wrong=row.wrong
            )
            result[api.ADD_CHECK.call(study, check)["outcome"]] += 1
        except InputError as error:
            problems.append(Problem(number, str(error)))
    return {**result, "problems": as_json(problems, file=file.path.name)}
