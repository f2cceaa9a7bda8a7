"""Multiple-choice questions on clips: TVQA, TVQA+, NExT-QA and a plain table."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem
from stumper._core.formats.tables import Table, first_of, text_of
from stumper._core.validation import validate
from stumper._kinds.clips.formats import gold, spans
from stumper._kinds.clips.formats.clip_files import clip_name
from stumper._kinds.clips.instances import MAX_OPTIONS, InstanceRow
from stumper._kinds.clips.rules.solvable import same_options

NO_GOLD = "it has no gold answer, so it cannot be sampled"

_IDS = ("id", "qid", "question_id")
CLIP_COLUMNS = ("clip", "vid_name", "video", "video_id", "video_name", "clip_id")
_QUESTIONS = ("question", "q")
_ANSWERS = ("answer_idx", "answer_index", "answer", "gold", "correct", "correct_answer", "gold_answer")
_OPTION_LISTS = ("options", "choices")
_OPTION = re.compile(r"(?:a|answer|option|choice)_?(\d{1,2})|(?:(?:answer|option|choice)_)?([a-k])")


@dataclass
class Questions:
    path: Path
    kind: str
    # By their numbers in the file.
    rows: dict[int, InstanceRow]
    problems: list[Problem]


def lacks(columns: Collection[str]) -> list[str]:
    wanted = {
        "the clip (clip, video or vid_name)": first_of(columns, CLIP_COLUMNS),
        "the question (question or q)": first_of(columns, _QUESTIONS),
        "the options (option1, option2 and so on)": first_of(columns, _OPTION_LISTS)
        or len(_option_columns(columns)) > 1,
    }
    return [name for name, present in wanted.items() if not present]


def parse_questions(path: Path, table: Table, notation: gold.Notation | None) -> Questions:
    layout = _Layout(table)
    questions = Questions(path, layout.kind, {}, list(table.problems))
    if not layout.answer and layout.kind == "questions":
        others = f"; it has {', '.join(layout.others):.200}" if layout.others else ""
        questions.problems.append(Problem(None, f"it has no column named answer{others}", left_out=False))
    if doubt := spans.doubt(table.columns):
        questions.problems.append(Problem(None, doubt, left_out=False))
    drafts = []
    for number, row in table.rows:
        try:
            drafts.append((number, *layout.read(row)))
        except InputError as error:
            questions.problems.append(Problem(number, str(error)))
    try:
        answered = [given for _, _, given, _ in drafts if given.answer]
        usual: gold.Notation | None = None if layout.kind == "questions" else "0-based"
        # The setting may be meant for another file of the same import.
        if usual and notation and gold.fits(answered, usual) and not gold.fits(answered, notation):
            reason = f"its answers are read as {usual}, as in any {layout.kind} file, and not as {notation}"
            questions.problems.append(Problem(None, reason, left_out=False))
            notation = usual
        notation = notation or gold.notation_of(answered, usual)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    first_rows: dict[str, int] = {}
    for number, values, given, note in drafts:
        try:
            values["answer"] = gold.index_of(given, notation) if given.answer else None
            if given.answer and values["answer"] is None:
                raise InputError(f"the answer {given.answer!r:.40} is not {gold.MEANINGS[notation]}")
            instance = validate(InstanceRow, values)
            if first_rows.setdefault(instance.id, number) != number:
                what = f"its id, {instance.id}, is also that of" if layout.id else "it repeats"
                raise InputError(f"{what} row {first_rows[instance.id]}")
        except InputError as error:
            questions.problems.append(Problem(number, str(error)))
            continue
        questions.rows[number] = instance
        questions.problems += [
            Problem(number, text, left_out=False) for text in (note, *_notes(instance)) if text
        ]
    return questions


def _notes(instance: InstanceRow) -> list[str]:
    notes = [NO_GOLD] if instance.answer is None else []
    if len(set(same_options(instance.options))) < len(instance.options):
        notes.append("it repeats an option; the copies count as one answer")
    return notes


def _option_columns(columns: Collection[str]) -> list[str]:
    matches = {name: match for name in columns if (match := _OPTION.fullmatch(name))}
    numbered = sorted((name for name in matches if matches[name][1]), key=lambda name: int(matches[name][1]))
    # A column such as h, for height, is no option unless all the letters before it are there.
    lettered = enumerate(sorted(matches), ord("a"))
    return numbered or [name for letter, name in lettered if name[-1] == chr(letter)]


class _Layout:
    """Which column holds what."""

    def __init__(self, table: Table) -> None:
        columns = table.columns
        self.id, self.clip, self.question, self.answer, self.option_list = (
            first_of(columns, names) or ""
            for names in (_IDS, CLIP_COLUMNS, _QUESTIONS, _ANSWERS, _OPTION_LISTS)
        )
        self.options = [] if self.option_list else _option_columns(columns)
        used = {self.id, self.clip, self.question, self.answer, self.option_list, *self.options}
        self.others = [name for name in columns if name not in used and name not in spans.COLUMNS]
        if {"vid_name", "q", "a0"} <= columns.keys():
            self.kind = "tvqa+" if "bbox" in columns else "tvqa"
        elif {"qid", "frame_count", "a0"} <= columns.keys():
            self.kind = "next-qa"
        else:
            self.kind = "questions"

    def read(self, row: Mapping[str, Any]) -> tuple[dict[str, Any], gold.GivenGold, str]:
        clip, question = clip_name(text_of(row.get(self.clip))), text_of(row.get(self.question))
        if not clip or not question:
            raise InputError(f"it has no {'question' if clip else 'clip'}")
        options = self._options(row)
        start, end, note = spans.span_of(row)
        if not self.id:
            id = hashlib.sha256(json.dumps([clip, question, options, start, end]).encode()).hexdigest()[:12]
        elif not (id := text_of(row.get(self.id))):
            raise InputError(f"its {self.id} is empty")
        values = {
            # NExT-QA numbers the questions of each video from 0.
            "id": f"{clip}_{id}" if self.kind == "next-qa" and self.id == "qid" else id,
            "clip": clip,
            "question": question,
            "options": options,
            "start": start,
            "end": end,
            "columns": {name: text for name in self.others if (text := _other(row.get(name)))},
        }
        return values, gold.GivenGold(text_of(row.get(self.answer)), options), note

    def _options(self, row: Mapping[str, Any]) -> list[str]:
        listed = row.get(self.option_list) if self.option_list else [row.get(name) for name in self.options]
        if not isinstance(listed, list):
            raise InputError("its options must be a JSON list, or have a column each: option1, option2")
        options = [text_of(option) for option in listed]
        while options and not options[-1]:
            options.pop()
        if not 2 <= len(options) <= MAX_OPTIONS:
            raise InputError(f"a question needs 2 to {MAX_OPTIONS} options, and this has {len(options)}")
        if "" in options:
            raise InputError(f"option {options.index('') + 1} of its {len(options)} is empty")
        return options


def _other(value: object) -> str:
    """A further column is kept as text. Nested data, such as TVQA+'s boxes, is not."""
    listed = value if isinstance(value, list) else [value]
    return (
        "" if any(isinstance(option, list | dict) for option in listed) else ", ".join(map(text_of, listed))
    )
