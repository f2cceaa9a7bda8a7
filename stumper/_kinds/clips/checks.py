"""Sends a table of checks, with their clips."""

import time

from stumper._api.callbacks import silent
from stumper._api.people import CHECKS
from stumper._api.remote import RemoteStudy
from stumper._api.results import ChecksAdded
from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem, as_json
from stumper._kinds.clips import api
from stumper._kinds.clips.formats.clip_checks import checks_among, read_clip_checks
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import reading_of
from stumper._kinds.clips.upload import send_clips
from stumper._kinds.contract import CheckFile


def add_checks(study: RemoteStudy, file: CheckFile) -> ChecksAdded:
    reading = reading_of(file.answers, file.columns, file.patterns)
    if not file.path.exists():
        raise InputError(f"{file.path}: no such file")
    data = DataSet(file.media, reading, with_questions=False)
    questions = read_clip_checks(file.path, reading, data.has_files)
    rows, problems = checks_among(questions)
    data.take_subtitles(questions)
    earlier = {
        (check["clip"], check["question"]): check["id"]
        for check in study.pages(CHECKS)
        if not check["retired"]
    }
    result = ChecksAdded(added=0, changed=0, duplicates=0, problems=[])
    for number, row in rows.items():
        result[outcome := api.ADD_CHECK.call(study, {"row": row})["outcome"]] += 1
        if outcome == "added" and (twin := earlier.get((row.clip, row.question))):
            reason = f"check {twin} asks the same with other options; `stumper checks retire` ends that one"
            problems.append(Problem(number, reason, left_out=False))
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
