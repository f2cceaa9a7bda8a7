"""Which column of a table of questions holds what."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats.tables import Table, first_of, text_of
from stumper._kinds.clips.formats import spans
from stumper._kinds.clips.formats.clip_files import clip_name
from stumper._kinds.clips.formats.layouts import LAYOUTS, OWN, USUAL_NAMES, Layout

# Whether any file of that clip is at hand.
HasFiles = Callable[[str], bool]
_OPTION = re.compile(r"(?:a|answer|option|choice)_?(\d{1,2})|(?:(?:answer|option|choice)_)?([a-k])")


@dataclass(frozen=True)
class Roles:
    """An empty name means that the table has no such column."""

    layout: Layout
    id: str
    clip: str
    question: str
    # One column of lists, or a column for each option.
    options: list[str]
    answer: str
    subtitles: str
    subtitle_offset: str
    # It stays among the others too.
    subtitle_length: str
    # Those that the user has named as `start` and `end`.
    span: dict[str, str]
    others: list[str]
    notes: list[str]


def lacks(columns: Collection[str], named: Mapping[str, str] | None = None) -> list[str]:
    given = _present(named or {}, columns)
    wanted = {
        "the clip (clip, video or vid_name)": "clip" in given or first_of(columns, USUAL_NAMES["clip"]),
        "the question (question or q)": "question" in given or first_of(columns, USUAL_NAMES["question"]),
        "the options (option1, option2 and so on)": "options" in given or _option_columns(columns),
    }
    return [name for name, present in wanted.items() if not present]


def check_named(named: Mapping[str, str], tables: list[Collection[str]]) -> None:
    """A name may be meant for just one of an import's tables, but one that fits none is a slip."""
    for role, name in named.items():
        if tables and not any(role in _present(named, columns) for columns in tables):
            raise InputError(
                f"--column {role}={name} names no column; the questions have {', '.join(tables[0]):.300}"
            )


def roles_of(table: Table, named: Mapping[str, str], has_files: HasFiles) -> Roles:
    columns, layout = table.columns, _layout_of(table)
    given = _present(named, columns)
    known = {**_present(layout.columns, columns), **given}
    id, question, answer, subtitles, offset = (
        known.get(role) or first_of(columns, USUAL_NAMES.get(role, ())) or ""
        for role in ("id", "question", "answer", "subtitles", "subtitle_offset")
    )
    options = _split(given["options"], columns) if "options" in given else _option_columns(columns)
    clip, notes = (
        (given["clip"], []) if "clip" in given else _clip_column(table, known.get("clip"), has_files)
    )
    span: dict[str, str] = {role: given[role] for role in ("start", "end") if role in given}
    used = {id, clip, question, answer, subtitles, offset, *options, *span.values()}
    others = [name for name in columns if name not in used and name not in spans.COLUMNS]
    if not answer and layout is OWN and table.rows:
        notes.append(
            "it has no column named answer" + (f"; it has {', '.join(others):.200}" if others else "")
        )
    # A published layout's other columns are known to hold no span.
    timed = [name for name in columns if name in spans.COLUMNS or (name in others and layout is OWN)]
    if doubt := spans.doubt([*timed, *span]):
        notes.append(doubt)
    length = known.get("subtitle_length", "")
    return Roles(layout, id, clip, question, options, answer, subtitles, offset, length, span, others, notes)


def _present(by_role: Mapping[str, str], columns: Collection[str]) -> dict[str, str]:
    return {
        role: name
        for role, name in by_role.items()
        if name in columns or (role == "options" and all(part in columns for part in _split(name, columns)))
    }


def _split(names: str, columns: Collection[str]) -> list[str]:
    return [names] if names in columns else [name.strip("_") for name in names.split(",")]


def _layout_of(table: Table) -> Layout:
    names = set(table.columns)
    for _, row in table.rows[:20]:
        names.update(f"{name}.{key}" for name, cell in row.items() for key in _keys(cell))
    has_answers = first_of(names, USUAL_NAMES["answer"])
    for layout in LAYOUTS:
        # A test split has no answers. A table with answers under another name is somebody's own.
        own_answers = layout.columns.get("answer", has_answers) in names or not has_answers
        if own_answers and names.issuperset(layout.marks):
            return layout
    return OWN


def _keys(cell: Any) -> Collection[str]:
    first = cell[0] if isinstance(cell, list) and cell else cell
    return first if isinstance(first, dict) else ()


def _option_columns(columns: Collection[str]) -> list[str]:
    matches = {name: match for name in columns if (match := _OPTION.fullmatch(name))}
    numbered = sorted((name for name in matches if matches[name][1]), key=lambda name: int(matches[name][1]))
    # A column such as h, for height, is no option unless all the letters before it are there.
    lettered = enumerate(sorted(matches), ord("a"))
    apart = numbered or [name for letter, name in lettered if name[-1] == chr(letter)]
    listed = first_of(columns, USUAL_NAMES["options"])
    # Beside a column for each option, one such as `choice` holds something else.
    if len(apart) > 1 and listed not in ("options", "choices"):
        return apart
    return [listed] if listed else []


def _clip_column(table: Table, published: str | None, has_files: HasFiles) -> tuple[str, list[str]]:
    """The column and any note. A wrong one could pair questions with another clip, so none is guessed."""
    possible = [
        name for name in (("clip", published) if published else USUAL_NAMES["clip"]) if name in table.columns
    ]
    if len(possible) < 2:
        return "".join(possible), []
    names = {column: [_name_in(row.get(column)) for _, row in table.rows] for column in possible}
    # Columns that name the same clips, perhaps with folders, leave nothing to decide.
    distinct: dict[tuple[str, ...], str] = {}
    for column in possible:
        if any(names[column]):
            distinct.setdefault(tuple(name.rpartition("/")[2] for name in names[column]), column)
    rivals = list(distinct.values()) or possible[:1]
    if len(rivals) == 1:
        return rivals[0], []
    with_files = [column for column in rivals if any(map(has_files, filter(None, set(names[column]))))]
    if len(with_files) == 1:
        chosen, why = with_files[0], "which names files that exist"
    elif "clip" in (with_files or rivals):
        chosen, why = "clip", "as usual"
    else:
        found = "more than one of them names files here" if with_files else "none of them names a file here"
        choices = " or ".join(f"--column clip={column}" for column in with_files or rivals)
        raise InputError(
            f"its clips could be named by {' or '.join(rivals)}, and {found}; say which with {choices}"
        )
    passed_over = " or ".join(column for column in rivals if column != chosen)
    return chosen, [f"its clips are named by the column {chosen}, {why}, and not by {passed_over}"]


def _name_in(cell: object) -> str:
    return "" if isinstance(cell, list | dict) else clip_name(text_of(cell))
