"""Parquet files, and sets of shards, read a few rows at a time. Importing pyarrow takes a while."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stumper._core import limits
from stumper._core.errors import InputError
from stumper._core.formats.image_files import list_files
from stumper._core.formats.problems import Problem

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

SUFFIX = ".parquet"
# As the Hub, Spark and Arrow name them: test-00000-of-00003, 0000 and part-0.
_SHARD = re.compile(r"(?:(.*[-_])\d+-of-(\d+)(?:-\w+)?|(part[-_.])\d.*|\d+)\.parquet", re.IGNORECASE)
_NOT_JSON = re.compile(r"timestamp\[|date\d|time\d|duration\[|decimal|interval")
_MEDIA_ROWS = 16


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def files_of(path: Path) -> list[Path]:
    """Those of a file, of a folder, or of a set of shards named as in `test-*.parquet`."""
    if path.is_dir():
        files = list(filter(is_parquet, list_files(path)[0]))
    elif path.exists() or not path.parent.is_dir():
        files = [path] if path.exists() else []
    else:
        files = [file for file in path.parent.iterdir() if _set_of(file) == path]
    if not files:
        raise InputError(f"{path}: {'it holds no Parquet file' if path.is_dir() else 'no such file'}")
    return in_order(files)


def in_order(files: Iterable[Path]) -> list[Path]:
    """part-2 comes before part-10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(file)))


def is_set(path: Path) -> bool:
    return path.name.endswith(f"*{SUFFIX}") and not path.exists()


def as_sets(files: Iterable[Path]) -> dict[Path, Path]:
    """Each file's table: its set, if all of that set's shards on disk are among the files, or else itself."""
    by_set: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        by_set[_set_of(file)].append(file)
    return {
        file: name if 1 < len(shards) == len(files_of(name)) else file
        for name, shards in by_set.items()
        for file in shards
    }


def _set_of(file: Path) -> Path:
    match = _SHARD.fullmatch(file.name)
    return file.with_name(f"{match[1] or match[3] or ''}*{SUFFIX}") if match else file


def missing_shards(files: list[Path]) -> list[Problem]:
    by_set: dict[tuple[Path, int], int] = defaultdict(int)
    for file in files:
        if (match := _SHARD.fullmatch(file.name)) and match[2]:
            by_set[_set_of(file), int(match[2])] += 1
    return [
        Problem(None, f"only {count} of the {total} shards of {name.name} are read", left_out=False)
        for (name, total), count in by_set.items()
        if count < total
    ]


@contextmanager
def opened(path: Path) -> Iterator["pq.ParquetFile"]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    with stream:
        if stream.read(24) == b"version https://git-lfs.":
            raise InputError(f"{path}: this is only Git LFS's pointer to the file; run `git lfs pull`")
        try:
            # With a buffer, a column is read page by page, and not a whole row group at once.
            with pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file:
                yield file
        except InputError:
            raise
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"{path}: not a whole Parquet file ({str(error).strip():.200})") from None


def columns_of(files: list[Path]) -> dict[str, bool]:
    """The columns that all the files have, each with whether it holds files, as a column of images does."""
    columns: dict[str, bool] = {}
    for path in files:
        with opened(path) as file:
            fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
        if len(own := {field.name: _holds_bytes(field.type) for field in fields}) < len(fields):
            raise InputError(f"{path}: two of its columns have the same name")
        if path != files[0] and own.keys() != columns.keys():
            odd = ", ".join(sorted(own.keys() ^ columns.keys()))
            raise InputError(
                f"{path}: it is no shard of the same table as {files[0].name}, since only one of them has "
                f"{odd:.100}; name one table's files"
            )
        columns = {name: holds or columns.get(name, False) for name, holds in own.items()}
    return columns


def _holds_bytes(kind: "pa.DataType") -> bool:
    import pyarrow as pa

    if pa.types.is_dictionary(kind):
        return _holds_bytes(kind.value_type)
    if kind.num_fields:
        return any(_holds_bytes(kind.field(at).type) for at in range(kind.num_fields))
    return "binary" in str(kind)


def count_rows(files: list[Path]) -> int:
    total = 0
    for path in files:
        with opened(path) as file:
            total += file.metadata.num_rows
    return total


def stream_rows(files: list[Path], columns: Collection[str]) -> Iterator[dict[str, Any]]:
    """With those of the columns that the files have, however large they are."""
    for path in files:
        with opened(path) as file:
            present = [name for name in file.schema_arrow.names if name in columns]
            for batch in file.iter_batches(_MEDIA_ROWS, columns=present, use_threads=False):
                yield from batch.to_pylist()


def batches(files: list[Path]) -> Iterator["pa.RecordBatch"]:
    """With every column as it is stored."""
    size = _MEDIA_ROWS if any(columns_of(files).values()) else 4096
    for path in files:
        with opened(path) as file:
            yield from file.iter_batches(size)


def plain_rows(files: list[Path]) -> Iterator[dict[str, Any]]:
    """Each row as JSON would hold it, up to the limit on text. A file in a cell gives only its path."""
    columns, size = columns_of(files), 0
    for path in files:
        with opened(path) as file:
            leaves = [file.schema.column(at).path for at in range(len(file.schema))]
            wanted = [name for name, holds_files in columns.items() if not holds_files]
            wanted += [f"{name}.path" for name in columns if columns[name] and f"{name}.path" in leaves]
            # An empty cell takes no room in the file, and some in memory.
            size += 8 * file.metadata.num_rows * len(columns)
            limits.check_text_size(path, size)
            for batch in file.iter_batches(_batch_size(path, file, wanted), columns=wanted):
                limits.check_text_size(path, size := size + batch.nbytes)
                cells = {name: _cells(batch.column(name), columns[name]) for name in batch.schema.names}
                for at in range(batch.num_rows):
                    yield {name: cells[name][at] if name in cells else None for name in columns}


def _batch_size(path: Path, file: "pq.ParquetFile", wanted: list[str]) -> int:
    """Few enough rows to stay within the limit, even if one long text is stored once for all of them."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    starts = tuple(f"{name}." for name in wanted)
    sizes = [
        chunk.total_uncompressed_size for chunk in chunks if f"{chunk.path_in_schema}.".startswith(starts)
    ]
    limits.check_text_size(path, sum(sizes))
    return max(1, min(4096, limits.MOST_TEXT_BYTES // max([1, *sizes])))


def _cells(column: "pa.Array", holds_files: bool) -> list[Any]:
    import pyarrow as pa

    if pa.types.is_float32(column.type):
        # Widened as a number, 1.1 would be 1.100000023841858.
        column = column.cast(pa.string()).cast(pa.float64())
    cells: list[Any] = column.to_pylist()
    if holds_files:
        return [cell and cell["path"] for cell in cells]
    if pa.types.is_map(column.type):
        cells = [cell and {str(key): value for key, value in cell} for cell in cells]
    return json.loads(json.dumps(cells, default=str)) if _NOT_JSON.search(str(column.type)) else cells
