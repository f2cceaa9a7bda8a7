"""Sends a data set's questions, has the sample drawn, and sends the files of the sample's clips alone."""

from stumper._api.callbacks import Progress
from stumper._api.remote import RemoteStudy
from stumper._core.errors import InputError
from stumper._core.formats import credits
from stumper._core.formats.problems import Problem
from stumper._kinds.clips.api import DESCRIBE_CLIPS
from stumper._kinds.clips.formats.clip_files import clip_name
from stumper._kinds.clips.formats.data_set import DataSet
from stumper._kinds.clips.formats.reading import reading_of
from stumper._kinds.clips.upload import send_clips, send_inline_subtitles
from stumper._kinds.contract import Material
from stumper._kinds.modality import api
from stumper._kinds.modality.results import DataSetAdded, QuestionCounts

_BATCH = 5000


def add_data_set(study: RemoteStudy, material: Material) -> DataSetAdded:
    data = DataSet(material.paths, reading_of(material.answers, material.columns, material.patterns))
    if material.replace:
        if not any(questions.rows for _, questions in data.questions):
            raise InputError("these files hold no usable question, so the study keeps those that it has")
        api.CLEAR_QUESTIONS.call(study)
    counts = _send_questions(study, data, material.progress)
    _describe(study, {clip: named.as_columns() for clip, named in data.subtitle_files.items()})
    sample = api.DRAW_SAMPLE.call(study)
    clips = send_clips(study, data, material.progress, "sample")
    send_inline_subtitles(study, data, material.progress)
    return {
        **counts,
        **sample,
        "tables": [{"file": file, "rows": len(questions.rows)} for file, questions in data.questions],
        "first": next((questions.first for _, questions in data.questions if questions.rows), None),
        "clips": clips,
        "described": _send_columns(study, data),
        "problems": data.problems,
    }


def _send_columns(study: RemoteStudy, data: DataSet) -> int:
    by_clip: dict[str, dict[str, str]] = {}
    places: dict[str, tuple[str, int]] = {}
    for file, rows in data.credits:
        for row in rows:
            try:
                credits.add_once(by_clip, name := clip_name(row.name)[:200], row.columns)
                places.setdefault(name, (file, row.row))
            except InputError as error:
                data.report(file, [Problem(row.row, str(error))])
    unknown = _describe(study, by_clip)
    for file, number in map(places.__getitem__, unknown):
        data.report(file, [Problem(number, "no question is on a clip of that name")])
    return len(by_clip) - len(unknown)


def _describe(study: RemoteStudy, by_clip: dict[str, dict[str, str]]) -> list[str]:
    """Returns the clips that the study does not have."""
    described, unknown = list(by_clip.items()), []
    for start in range(0, len(described), 1000):
        unknown += DESCRIBE_CLIPS.call(study, {"clips": dict(described[start : start + 1000])})
    return unknown


def _send_questions(study: RemoteStudy, data: DataSet, progress: Progress) -> QuestionCounts:
    counts, done = QuestionCounts(added=0, changed=0, duplicates=0, left_out=0), 0
    total = sum(len(questions.rows) for _, questions in data.questions)
    for file, questions in data.questions:
        rows = list(questions.rows.items())
        counts["left_out"] += sum(problem.left_out for problem in questions.problems)
        for start in range(0, len(rows), _BATCH):
            progress(done, total)
            batch = dict(rows[start : start + _BATCH])
            reply = api.ADD_QUESTIONS.call(study, {"file": file, "rows": batch})
            data.report(file, [Problem(int(number), reason) for number, reason in reply["refused"].items()])
            counts["added"] += reply["added"]
            counts["changed"] += reply["changed"]
            counts["duplicates"] += reply["duplicates"]
            counts["left_out"] += len(reply["refused"])
            done += len(batch)
    return counts
