"""Multiple-choice questions on clips, in a published layout or in a plain table."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from stumper._core.errors import InputError
from stumper._core.formats import tables
from stumper._core.formats.problems import Problem
from stumper._core.formats.tables import Table, text_of
from stumper._core.validation import validate
from stumper._kinds.clips.formats import gold, options, references, spans
from stumper._kinds.clips.formats.clip_files import clip_name
from stumper._kinds.clips.formats.reading import Reading
from stumper._kinds.clips.formats.roles import HasFiles, Roles, roles_of
from stumper._kinds.clips.formats.roles import lacks as roles_lacking
from stumper._kinds.clips.formats.subtitles import Given, Subtitles, given_in, in_span
from stumper._kinds.clips.instances import InstanceRow
from stumper._kinds.clips.results import FirstQuestion
from stumper._kinds.clips.rules.solvable import same_options

NO_GOLD = "it has no gold answer, so it cannot be sampled"
_HOW2QA_SPAN = re.compile(r"\[[\d.]+:[\d.]+\]")


@dataclass
class Questions:
    # A file or, for shards of Parquet, their folder or a name such as test-*.parquet.
    path: Path
    kind: str
    # By their numbers in the file.
    rows: dict[int, InstanceRow]
    problems: list[Problem]
    # By clip, where the table holds its subtitles or names their file.
    subtitles: dict[str, Given] = field(default_factory=dict)

    @property
    def first(self) -> FirstQuestion | None:
        if (row := next(iter(self.rows.values()), None)) is None:
            return None
        return {"clip": row.clip, "question": row.question, "options": row.options, "answer": row.answer}


class _Draft(NamedTuple):
    """A row whose gold answer cannot be read until all rows have shown their notation."""

    values: dict[str, Any]
    gold: gold.GivenGold
    notes: list[str]


def read_table(path: Path, lacks: tables.Lacks) -> Table:
    """A table that may hold questions on clips. If it lacks columns, the error names the way out."""
    try:
        return tables.read_table(path, lacks)
    except tables.MissingColumns as error:
        if len(error.names) == 7 and _HOW2QA_SPAN.fullmatch(error.names[1]):
            raise InputError(
                f"{path}: it looks like How2QA, which has no header. Put the line "
                "clip,ts,option1,option2,option3,question,option4 at its top, and pass "
                "--column answer=option4"
            ) from None
        if error.missing == roles_lacking(error.names):
            raise InputError(f"{error}. Name a column's role as in --column clip=NAME") from None
        raise


def parse_questions(
    path: Path, table: Table, reading: Reading, has_files: HasFiles = lambda clip: False
) -> Questions:
    try:
        roles = roles_of(table, reading.columns, has_files)
        questions = Questions(path, roles.layout.name, {}, list(table.problems))
        questions.problems += [Problem(None, note, left_out=False) for note in roles.notes]
        drafts = {}
        for number, row in table.rows:
            try:
                drafts[number] = _draft(row, roles)
            except InputError as error:
                questions.problems.append(Problem(number, str(error)))
        answered = [draft.gold for draft in drafts.values() if draft.gold.answer]
        notation = _notation(answered, reading, roles, questions.problems)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    first_rows: dict[str, int] = {}
    for number, (values, given, notes) in drafts.items():
        try:
            values["answer"] = gold.index_of(given, notation) if given.answer else None
            if given.answer and values["answer"] is None:
                raise InputError(f"the answer {given.answer!r:.40} is not {gold.MEANINGS[notation]}")
            instance = validate(InstanceRow, values)
            if first_rows.setdefault(instance.id, number) != number:
                what = f"its id, {instance.id}, is also that of" if roles.id else "it repeats"
                raise InputError(f"{what} row {first_rows[instance.id]}")
        except InputError as error:
            questions.problems.append(Problem(number, str(error)))
            continue
        questions.rows[number] = instance
        questions.problems += [
            Problem(number, text, left_out=False) for text in (*notes, *_notes(instance)) if text
        ]
    questions.problems += _near_namesakes(questions.rows)
    if roles.subtitles:
        _note_subtitles(questions, table, roles)
    return questions


def _notation(
    answered: list[gold.GivenGold], reading: Reading, roles: Roles, problems: list[Problem]
) -> gold.Notation:
    told, layout = reading.answers, roles.layout
    # A column that the user has named need not count as the layout's own does.
    usual = None if reading.columns.get("answer") == roles.answer else layout.answers
    # The setting may be meant for another file of the same import.
    if usual and told and gold.fits(answered, usual) and not gold.fits(answered, told):
        reason = f"its answers are read as {usual}, as in any {layout.name} file, and not as {told}"
        problems.append(Problem(None, reason, left_out=False))
        return usual
    return told or gold.notation_of(answered, usual)


def _notes(instance: InstanceRow) -> list[str]:
    notes = [NO_GOLD] if instance.answer is None else []
    if len(set(same_options(instance.options))) < len(instance.options):
        notes.append("it repeats an option; the copies count as one answer")
    return notes


def _near_namesakes(rows: dict[int, InstanceRow]) -> list[Problem]:
    first_rows = {row.clip: number for number, row in reversed(rows.items())}
    spellings: dict[str, str] = {}
    problems = []
    for clip in sorted(first_rows, key=first_rows.__getitem__):
        if (other := spellings.setdefault(normalize("NFKC", clip).casefold().rstrip("."), clip)) != clip:
            reason = f"{clip} and {other} count as two clips; if they are one, spell them alike"
            problems.append(Problem(first_rows[clip], reason, left_out=False))
    return problems


def _draft(row: Mapping[str, Any], roles: Roles) -> _Draft:
    clip, question = clip_name(text_of(row.get(roles.clip))), text_of(row.get(roles.question))
    if not clip or not question:
        raise InputError(f"it has no {'question' if clip else 'clip'}")
    written = options.written_options([row.get(name) for name in roles.options], roles.layout.padding)
    plain, on_letters = options.without_letters(written)
    shown, on_references = references.in_any_order(question, plain)
    start, end, on_span = spans.span_of(row, roles.span)
    if not roles.id:
        # Of the options as they are written, so that a question keeps its id however they are reworded.
        id = hashlib.sha256(json.dumps([clip, question, written, start, end]).encode()).hexdigest()[:12]
    elif not (id := text_of(row.get(roles.id))):
        raise InputError(f"its {roles.id} is empty")
    elif roles.id == roles.layout.id_within_clip:
        id = f"{clip}_{id}"
    answer = text_of(row.get(roles.answer))
    # The Hub's mark for an answer that is held back.
    if answer == "-1" and roles.layout.answers == "0-based":
        answer = ""
    values = {
        "id": id,
        "clip": clip,
        "question": question,
        "options": shown,
        "start": start,
        "end": end,
        "columns": {name: text for name in roles.others if (text := _other(row.get(name)))},
    }
    return _Draft(
        values, gold.GivenGold(answer, plain, plain != written), [on_span, on_letters, *on_references]
    )


def _other(value: object) -> str:
    """A further column is kept as text. Nested data, such as TVQA+'s boxes, is not."""
    listed = value if isinstance(value, list) else [value]
    return (
        "" if any(isinstance(option, list | dict) for option in listed) else ", ".join(map(text_of, listed))
    )


def _note_subtitles(questions: Questions, table: Table, roles: Roles) -> None:
    by_clip: dict[str, dict[int, Given]] = defaultdict(dict)
    # A clip's questions repeat its subtitles, which may be long.
    read: dict[str, Given | None] = {}
    for number, row in table.rows:
        cells = [row.get(name) for name in (roles.subtitles, roles.subtitle_offset, roles.subtitle_length)]
        if number not in questions.rows or not cells[0]:
            continue
        try:
            if (key := repr(cells)) not in read:
                read[key] = given_in(*cells)
            if given := read[key]:
                by_clip[questions.rows[number].clip][number] = given
        except InputError as error:
            questions.problems.append(Problem(number, f"its subtitles are not used: {error}", left_out=False))
    for clip, by_row in by_clip.items():
        if joined := _joined([(questions.rows[number], given) for number, given in by_row.items()]):
            questions.subtitles[clip] = joined
        else:
            reason = f"the subtitles of {clip} are not used, since its rows give different ones for one span"
            questions.problems.append(Problem(min(by_row), reason, left_out=False))


def _joined(by_row: list[tuple[InstanceRow, Given]]) -> Given | None:
    """A clip has one set of subtitles, but each span of it may bring its own part."""
    if all(given == by_row[0][1] for _, given in by_row):
        return by_row[0][1]
    by_span: dict[tuple[float, float], Subtitles] = {}
    for row, given in by_row:
        if not (
            row.end
            and isinstance(given, Subtitles)
            and by_span.setdefault((row.start, row.end), given) == given
        ):
            return None
    lines = (line for span, said in by_span.items() for line in in_span(said, *span))
    distinct = list({line.model_dump_json(): line for line in lines}.values())
    return Subtitles(len(distinct), distinct)
