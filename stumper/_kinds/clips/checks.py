"""Sends a table of checks, with their clips."""

import time

from stumper._api.callbacks import silent
from stumper._api.people import CHECKS
from stumper._api.remote import RemoteStudy
from stumper._api.results import ChecksAdded
from stumper._core.formats.problems import Problem, as_json
from stumper._kinds.clips import api
from stumper._kinds.clips.formats.clip_checks import read_clip_checks
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.gold import checked
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.upload import send_clips
from stumper._kinds.contract import CheckFile


def add_checks(study: RemoteStudy, file: CheckFile) -> ChecksAdded:
    rows, problems = read_clip_checks(file.path, checked(file.answers))
    data = DataSet(file.media, Reading(), with_questions=False)
    result = ChecksAdded(added=0, changed=0, duplicates=0, problems=[])
    for row in rows.values():
        result[api.ADD_CHECK.call(study, {"row": row})["outcome"]] += 1
    send_clips(study, data, silent, "checks")
    # Someone who came before they were cut would not have to qualify.
    while True:
        stored = list(study.pages(CHECKS))
        if not any(check["cutting"] for check in stored):
            break
        time.sleep(0.5)
    lacking = {(check["clip"], check["question"]): check["missing"] for check in stored}
    for number, row in rows.items():
        problems += (
            Problem(number, f"no {name}, so nobody who would need that gets it: {why}", left_out=False)
            for name, why in lacking.get((row.clip, row.question), {}).items()
        )
    # The folder may hold other tables, which are not being added.
    return {**result, "problems": as_json(problems, file=file.path.name) + data.clip_problems}
