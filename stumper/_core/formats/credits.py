"""A table that says of each image or clip whose it is, and whatever else its manager wants to note."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, cast

from pydantic import Field

from stumper._core.errors import InputError
from stumper._core.formats.problems import Problem
from stumper._core.formats.tables import Table, first_of, text_of
from stumper._core.validation import validate

CREDITS = ("licence", "author", "url")
IMAGE_COLUMNS = ("image", "file", "file_name", "filename", "image_name")
# A table with one of these is about questions, even if it lacks a part of them.
_OF_QUESTIONS = (
    "question",
    "q",
    "question_text",
    "question_id",
    "qid",
    "answer",
    "answers",
    "options",
    "choices",
    "candidates",
    "option1",
    "a0",
)

Columns = Annotated[
    dict[Annotated[str, Field(min_length=1, max_length=100)], Annotated[str, Field(max_length=2000)]],
    Field(max_length=50),
]


class Described(NamedTuple):
    row: int
    name: str
    columns: dict[str, str]


def lacks(columns: Collection[str], subjects: Sequence[str] = IMAGE_COLUMNS) -> list[str]:
    if not first_of(columns, subjects):
        return [f"the {subjects[0]} that each row is about ({subjects[0]})"]
    if first_of(columns, _OF_QUESTIONS) or not any(name not in subjects for name in columns if name):
        return ["credits alone (licence, author, url or your own), with no questions"]
    return []


def parse(table: Table, subjects: Sequence[str] = IMAGE_COLUMNS) -> tuple[list[Described], list[Problem]]:
    subject, rows, problems = first_of(table.columns, subjects), [], list(table.problems)
    names = {name: name for name in table.columns if name and name != subject}
    if "license" in names and "licence" not in names:
        names["license"] = "licence"
    for number, row in table.rows:
        try:
            if not (name := text_of(row.get(subject or ""))):
                raise InputError(f"it names no {subjects[0]}")
            columns = {ours: text_of(row.get(theirs)) for theirs, ours in names.items()}
            rows.append(Described(number, name, validate(cast(type[dict[str, str]], Columns), columns)))
        except InputError as error:
            problems.append(Problem(number, str(error)))
    return rows, problems


def add_once(known: dict[Any, dict[str, str]], key: Hashable, columns: dict[str, str]) -> None:
    """A wrong credit is worse than none, so a second row may add to the first and never overrule it."""
    earlier = known.setdefault(key, {})
    if differing := [
        name for name, text in columns.items() if text and earlier.get(name) not in (None, "", text)
    ]:
        raise InputError(f"an earlier row gives it, or a copy of it, another {differing[0]}")
    earlier.update({name: text or earlier.get(name, "") for name, text in columns.items()})


def merged(stored: Mapping[str, str], sent: Mapping[str, str]) -> dict[str, str]:
    """An empty cell removes what an earlier table said."""
    return {name: text for name, text in {**stored, **sent}.items() if text}


def credits_in(columns: Mapping[str, str]) -> dict[str, str]:
    """A manager's other columns may be private, so only these are published."""
    given = {"licence": columns.get("license", ""), **columns}
    return {name: given[name] for name in CREDITS if given.get(name)}
