"""A copy of a table with only some of its rows, which the table's own readers can still read."""

import gzip
import json
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise
from pathlib import Path

from stumper._core.errors import InputError
from stumper._core.formats import parquet, tables
from stumper._core.formats.atomic import replacing, write_bytes
from stumper._core.formats.records import json_values
from stumper._core.formats.text import read_text, read_typed_text, suffix_of

_FEWEST_COLUMNS = 3


def write_subset(source: Path, keep: Collection[int], target_stem: Path) -> Path:
    """Keeps the rows of those numbers, as `Table.rows` has them. Adds the source's suffix to the name."""
    suffix = parquet.SUFFIX if source.is_dir() else suffix_of(source)
    zipped = source.suffix.lower() == ".gz"
    # The name of a set of shards has a star in it.
    stem = target_stem.name.removesuffix("*").rstrip("-_") if "*" in target_stem.name else target_stem.name
    target, kept = (
        target_stem.with_name((stem or "questions") + suffix + (".gz" if zipped else "")),
        set(keep),
    )
    sources = parquet.files_of(source) if suffix == parquet.SUFFIX else [source]
    if target.exists() and any(map(target.samefile, sources)):
        raise InputError(f"{target}: this is the input, which would be lost; name another folder")
    try:
        if suffix == parquet.SUFFIX:
            _write_parquet(sources, kept, target)
        elif suffix == ".xlsx":
            _write_workbook(source, kept, target)
        else:
            is_json = suffix in tables.JSON_SUFFIXES
            text = (_json if is_json else _separated)(source, kept)
            data = text.encode("utf-8" if is_json or zipped or _is_plain_utf8(source) else "utf-8-sig")
            write_bytes(target, gzip.compress(data) if zipped else data)
    except OSError as error:
        raise InputError(f"{target}: {error.strerror}") from None
    return target


def _is_plain_utf8(source: Path) -> bool:
    """Any other table may be Excel's, which takes UTF-8 without a mark for the local code page."""
    text = source.read_bytes().decode(errors="replace")
    return not text.startswith("\ufeff") and "\ufffd" not in text


def _json(source: Path, keep: set[int]) -> str:
    text = read_text(source)
    if lines := tables.json_lines(text):
        return "".join(f"{line}\n" for number, line in lines if number in keep)
    values = json_values(source, text)
    rows = tables.rows_among(values)
    # In place, so that whatever is around the rows stays.
    rows[:] = [row for number, row in enumerate(rows, 1) if number in keep]
    if rows is not values:
        return json.dumps(values[0], indent=1) + "\n"
    if suffix_of(source) == ".json" and not rows:
        return "[]\n"
    return "".join(json.dumps(row) + "\n" for row in rows)


def _separated(source: Path, keep: set[int]) -> str:
    """Rows are copied as they were typed, with their quotes and separators."""
    lines = [f"{line}\n" for line in read_typed_text(source).split("\n")]
    readings = {delimiter: list(tables.csv_rows(lines, delimiter)) for delimiter in tables.DELIMITERS}
    delimiter, header = _header(source, readings, keep)
    starts = [number for number, _ in readings[delimiter]]
    return "".join(
        "".join(lines[start - 1 : following - 1])
        for start, following in pairwise([*starts, len(lines) + 1])
        if start == header or start in keep
    )


def _header(source: Path, readings: dict[str, list[tables.Numbered]], keep: set[int]) -> tuple[str, int]:
    """The separator or sheet, and the number of its header.

    That is the first row with a column of questions or, failing that, the first that is as wide as the rest.
    """
    ranked = []
    for name, numbered in readings.items():
        rows = {number: cells for number, cells in numbered if isinstance(cells, list)}
        widths = Counter(len(cells) for cells in rows.values() if _filled(cells) >= _FEWEST_COLUMNS)
        if not widths or not keep <= rows.keys():
            continue
        [(width, count)] = widths.most_common(1)
        for number, cells in rows.items():
            if number >= min(keep, default=tables.MOST_TITLE_ROWS + 1):
                break
            if _filled(cells) >= _FEWEST_COLUMNS:
                named = bool({"question", "q"} & set(map(tables.column_name, cells)))
                ranked.append((named, len(cells) >= width, count, -number, name))
    if not ranked:
        raise InputError(f"{source}: it no longer has a header and the rows that were read")
    *_, place, name = max(ranked)
    return name, -place


def _filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _write_workbook(source: Path, keep: set[int], target: Path) -> None:
    from openpyxl import Workbook, load_workbook

    from stumper._core.formats.workbook import read_sheets

    sheets: dict[str, list[tables.Numbered]] = {
        name: list(enumerate(rows, 1)) for name, rows in read_sheets(source).items()
    }
    name, header = _header(source, sheets, keep)
    with warnings.catch_warnings(action="ignore"):
        original = load_workbook(source, data_only=True)[name]
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = name
    for place, number in enumerate([header, *sorted(keep)], 1):
        for cell in original[number]:
            copy = sheet.cell(place, cell.column, cell.value)
            copy.number_format = cell.number_format
            if isinstance(cell.value, str):
                # Otherwise a text such as =1+1 would become a formula.
                copy.data_type = "s"
    with replacing(target) as file:
        book.save(file)


def _write_parquet(sources: list[Path], keep: set[int], target: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schemas = []
    for source in sources:
        with parquet.opened(source) as shard:
            schemas.append(shard.schema_arrow)
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"{sources[0].parent}: its shards' columns differ in type ({error})") from None
    with replacing(target) as file, pq.ParquetWriter(file, schema) as writer:
        first = 1
        for batch in parquet.batches(sources):
            wanted = [number in keep for number in range(first, first + batch.num_rows)]
            first += batch.num_rows
            if any(wanted):
                rows = pa.Table.from_batches([batch]).filter(pa.array(wanted))
                # One shard may lack the index that a data frame stored in another.
                for field in schema:
                    if field.name not in rows.column_names:
                        rows = rows.append_column(field.name, pa.nulls(rows.num_rows, field.type))
                writer.write_table(rows.select(schema.names).cast(schema))
