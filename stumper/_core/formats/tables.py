"""Rows with named columns, from CSV, TSV, xlsx, JSON (Lines) or Parquet. No text is given a type."""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats import parquet
from stumper._core.formats.problems import Problem
from stumper._core.formats.records import json_values
from stumper._core.formats.text import read_text, read_typed_text, suffix_of

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
SUFFIXES = (*SHEET_SUFFIXES, *JSON_SUFFIXES, parquet.SUFFIX)
_NOT_READ = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save this spreadsheet as .xlsx or as CSV"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".rar"), "unpack this archive first"),
    **dict.fromkeys((".ass", ".ssa", ".sub", ".ttml"), "save these subtitles as SRT or VTT"),
    **dict.fromkeys((".arrow", ".feather"), "save this table as Parquet"),
}
DELIMITERS = ",;\t|"
MOST_TITLE_ROWS = 30
_WRAPPERS = ("annotations", "questions", "predictions", "votes", "data")

# Given a row's names, it says which columns are missing.
Lacks = Callable[[Collection[str]], list[str]]
Numbered = tuple[int, list[str] | str]


@dataclass
class Table:
    # Each with its line or row in the file, or its place in a JSON list or among all the shards.
    rows: list[tuple[int, dict[str, Any]]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)


class MissingColumns(InputError):
    """`names` are those of the row that comes nearest to a header."""

    missing: Sequence[str] = ()
    names: Sequence[str] = ()


@lru_cache(4096)
def column_name(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", clean(heading).lower()).strip("_")


def clean(text: str) -> str:
    """One line that any database can store."""
    if not text.isascii() or not text.isprintable():
        text = unicodedata.normalize("NFC", re.sub("[\0-\x1f\ud800-\udfff]", " ", text))
    return " ".join(text.split())


def text_of(value: object) -> str:
    """A cell, or a JSON value that stands for one."""
    if isinstance(value, float):
        # Data frames turn 3 into 3.0, and an empty cell into NaN.
        return "" if value != value else f"{value:.15g}"
    if isinstance(value, list | dict):
        raise InputError(f"expected a text or a number, not {json.dumps(value):.40}")
    return "" if value is None else clean(str(value))


def first_of(columns: Collection[str], names: Iterable[str]) -> str | None:
    return next((name for name in names if name in columns), None)


def read_table(path: Path, lacks: Lacks) -> Table:
    if (suffix := suffix_of(path)) in _NOT_READ:
        raise InputError(f"{path}: {_NOT_READ[suffix]}")
    if suffix in (*JSON_SUFFIXES, parquet.SUFFIX) or path.is_dir():
        table = _read_json(path) if suffix in JSON_SUFFIXES and not path.is_dir() else _read_parquet(path)
        if table.rows and (missing := lacks(table.columns)):
            raise _no_header(path, missing, list(table.columns))
        return table
    if suffix == ".xlsx":
        from stumper._core.formats.workbook import read_sheets

        readings: dict[str, Iterator[Numbered]] = {
            name: enumerate(rows, 1) for name, rows in read_sheets(path).items()
        }
    else:
        lines = [f"{line}\n" for line in read_typed_text(path).split("\n")]
        readings = {delimiter: csv_rows(lines, delimiter) for delimiter in DELIMITERS}
    headers = {name: _find_header(rows, lacks) for name, rows in readings.items()}
    fitting = [name for name, header in headers.items() if not lacks(header)]
    if not fitting:
        nearest = min(headers.values(), key=lambda header: (len(lacks(header)), -len(header)), default=[])
        raise _no_header(path, lacks(nearest), nearest)
    if suffix == ".xlsx" and len(fitting) > 1:
        raise InputError(f"{path}: the sheets {' and '.join(fitting)} each hold such a table; save one alone")
    return _under_header(path, headers[fitting[0]], readings[fitting[0]])


def _no_header(path: Path, missing: list[str], names: list[str]) -> InputError:
    if not any(names):
        return InputError(f"{path}: the file holds no table")
    error = MissingColumns(
        f"{path}: it has no column for {'; '.join(missing)}. It has {', '.join(names):.200}"
    )
    error.missing, error.names = missing, names
    return error


def _find_header(rows: Iterator[Numbered], lacks: Lacks) -> list[str]:
    """Reads up to the header, past any title. Where there is none, returns the row that comes nearest."""
    seen: list[list[str]] = []
    for _, cells in islice(rows, MOST_TITLE_ROWS):
        if isinstance(cells, list) and any(cells):
            seen.append([column_name(cell) for cell in cells])
            if not lacks(seen[-1]):
                break
    # A title fills fewer cells than a header does.
    return min(seen, key=lambda names: (len(lacks(names)), sum(map(bool, names)) < 2), default=[])


def _twice(names: Iterable[str]) -> str:
    return next((name for name, count in Counter(names).items() if name and count > 1), "")


def _check_distinct(path: Path, header: list[str]) -> None:
    if twice := _twice(header):
        raise InputError(f"{path}: two columns are named {twice!r}")


def _under_header(path: Path, header: list[str], rows: Iterator[Numbered]) -> Table:
    _check_distinct(path, header)
    table = Table(columns=dict.fromkeys(filter(None, header)))
    for number, cells in rows:
        if isinstance(cells, str):
            table.problems.append(Problem(number, cells))
        elif any(cell.strip() for cell in cells[len(header) :]):
            reason = f"it has more cells than the {len(header)} columns; is a separator not in quotes?"
            table.problems.append(Problem(number, reason))
        elif any(map(str.strip, cells)) and not _is_header_again(cells, header):
            table.rows.append(
                (number, {name: cell for name, cell in zip(header, cells, strict=False) if name})
            )
    return table


def _is_header_again(cells: Sequence[str], header: list[str]) -> bool:
    """As in files that were joined."""
    return len(cells) == len(header) and all(map(lambda cell, name: column_name(cell) == name, cells, header))


def csv_rows(lines: list[str], delimiter: str) -> Iterator[Numbered]:
    """Yields each row's cells or, for a broken row, the cause. That costs only its own line."""
    at = 0
    while at < len(lines):
        start, rest = at, (lines[index] for index in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                    raise csv.Error("it would swallow the next row")
                yield at + 1, cells
                at = start + reader.line_num
        except csv.Error as error:
            # Most programs that write TSV use no quoting, so there a quotation mark is text.
            broken = f"a quotation mark is not closed, or not doubled ({error})"
            yield at + 1, lines[at].split("\t") if delimiter == "\t" else broken
            at += 1


def _read_parquet(path: Path) -> Table:
    files = parquet.files_of(path)
    header = list(map(column_name, parquet.columns_of(files)))
    _check_distinct(path, header)
    table = Table(columns=dict.fromkeys(filter(None, header)), problems=parquet.missing_shards(files))
    for number, row in enumerate(parquet.plain_rows(files), 1):
        table.rows.append((number, dict(zip(header, row.values(), strict=True))))
    if not table.rows:
        raise InputError(f"{path}: the file holds no rows")
    return table


def _read_json(path: Path) -> Table:
    table = Table()
    for number, value in json_rows(path, table.problems):
        if isinstance(value, dict):
            table.rows.append((number, row := {column_name(name): part for name, part in value.items()}))
            table.columns.update(dict.fromkeys(row))
            if len(row) < len(value):
                reason = (
                    f"two of its keys are named {_twice(map(column_name, value))!r}, and the last is used"
                )
                table.problems.append(Problem(number, reason, left_out=False))
        else:
            table.problems.append(Problem(number, f"expected an object, not {json.dumps(value):.40}"))
    return table


def json_rows(path: Path, problems: list[Problem]) -> Iterator[tuple[int, Any]]:
    """Lines that are not JSON go to `problems`."""
    text = read_text(path)
    if not (lines := json_lines(text)):
        yield from enumerate(rows_among(json_values(path, text)), 1)
    for number, line in lines:
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            problems.append(Problem(number, f"it is not JSON ({getattr(error, 'msg', 'too large')})"))


def json_lines(text: str) -> list[tuple[int, str]]:
    """The numbered lines, if each is meant to be a row."""
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    is_lines = len(lines) > 1 and not lines[0][1].lstrip().startswith("[") and lines[1][1].startswith("{")
    return lines if is_lines else []


def rows_among(values: list[Any]) -> list[Any]:
    """Of a file's JSON values, the list that holds the rows."""
    if len(values) == 1 and isinstance(only := values[0], list | dict):
        wrapped = [only] if isinstance(only, list) else [only.get(key) for key in _WRAPPERS]
        return next((rows for rows in wrapped if isinstance(rows, list)), values)
    return values
