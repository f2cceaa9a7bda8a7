"""Files of checks on clips: ordinary questions, with the modalities that solve each."""

import re
from collections.abc import Collection
from pathlib import Path

from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem
from stumper._kinds.clips.formats import roles, video_qa
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.instances import CheckRow
from stumper._kinds.clips.rules.modalities import VERBS, Modality

SOLVED_BY = "solved_by"
_MODALITIES: dict[str, Modality] = {word: name for name, verb in VERBS.items() for word in (name, verb)}


def read_clip_checks(path: Path, reading: Reading, has_files: roles.HasFiles) -> video_qa.Questions:
    def lacks(columns: Collection[str]) -> list[str]:
        lacking = roles.lacks(columns, reading.columns)
        return lacking if SOLVED_BY in columns else [*lacking, "the modalities that solve it (solved_by)"]

    table = video_qa.read_table(path, lacks)
    roles.check_named(reading.columns, [table.columns])
    return video_qa.parse_questions(path, table, reading, has_files)


def checks_among(questions: video_qa.Questions) -> tuple[dict[int, CheckRow], list[Problem]]:
    rows, problems = {}, [problem for problem in questions.problems if problem.reason != video_qa.NO_GOLD]
    for number, row in questions.rows.items():
        try:
            if row.answer is None:
                raise InputError("it has no gold answer")
            rows[number] = CheckRow(**row.model_dump(), solved_by=_solving(row.columns.get(SOLVED_BY, "")))
        except InputError as error:
            problems.append(Problem(number, str(error)))
    return rows, problems


def _solving(cell: str) -> list[list[Modality]]:
    """`image, audio` means that either is enough, and `image+audio` that both are needed."""
    sets = [
        combination.split("+")
        for combination in re.findall(r"[^\s,;|/]+", re.sub(r"\s*\+\s*", "+", cell.lower()))
    ]
    if not sets or not {word for names in sets for word in names} <= _MODALITIES.keys():
        raise InputError(
            f"{SOLVED_BY} is {cell!r:.60}; name image, text or audio, with commas between those that are "
            "each enough, and + between those that are needed together"
        )
    return [[_MODALITIES[word] for word in names] for names in sets]
