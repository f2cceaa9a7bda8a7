"""Lists of records, in JSON, JSON Lines or Parquet."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats import parquet
from stumper._core.formats.atomic import replacing, write_bytes
from stumper._core.formats.text import read_text

_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Records:
    rows: list[Any]
    # The object around the rows, in files shaped like {"info": ..., "annotations": [...]}.
    wrapper: dict[str, Any] | None = None


def read_records(path: Path, key: str) -> Records:
    """Reads a JSON list, an object with that list under `key`, one record to a line, or Parquet."""
    if parquet.is_parquet(path):
        values: list[Any] = [list(parquet.plain_rows(parquet.files_of(path)))]
    else:
        values = json_values(path, read_text(path))
    if len(values) == 1 and isinstance(only := values[0], list):
        records = Records(only)
    elif len(values) == 1 and isinstance(only, dict) and isinstance(only.get(key), list):
        records = Records(only[key], only)
    elif len(values) == 1 and isinstance(only, dict) and not {"question_id", "image", "id"} & only.keys():
        raise InputError(f"{path}: expected a list of {key}, but found an object with {', '.join(only):.200}")
    else:
        records = Records(values)
    if not records.rows:
        raise InputError(f"{path}: the file holds no {key}")
    return records


def check_target(target: Path, source: Path) -> None:
    if target.is_dir():
        raise InputError(f"{target}: this is a folder; name a file")
    if target.exists() and target.samefile(source):
        raise InputError(f"{target}: this is the input, which would be lost; name another file")


def write_records(path: Path, key: str, records: Records) -> None:
    """Writes JSON Lines or gzip where the name asks for it."""
    name = path.name.lower()
    if name.removesuffix(".gz").endswith(".jsonl"):
        data = "".join(json.dumps(row) + "\n" for row in records.rows).encode()
    else:
        document = records.rows if records.wrapper is None else {**records.wrapper, key: records.rows}
        data = json.dumps(document).encode()
    write_bytes(path, gzip.compress(data) if name.endswith(".gz") else data)


@contextmanager
def streaming(path: Path, key: str, header: dict[str, Any]) -> Iterator[Callable[[object], None]]:
    """Yields a function that adds a row to the list under `key`, without holding the rows in memory."""
    with replacing(path) as file:
        file.write(json.dumps({**header, key: []}).removesuffix("]}").encode())
        separator = b"\n"

        def write(row: object) -> None:
            nonlocal separator
            file.write(separator + json.dumps(row).encode())
            separator = b",\n"

        yield write
        file.write(b"\n]}\n")


def json_values(path: Path, text: str) -> list[Any]:
    decoder, values, at = json.JSONDecoder(), [], 0
    try:
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            value, at = decoder.raw_decode(text, space.end())
            values.append(value)
    except json.JSONDecodeError as error:
        place, text_there = f"line {error.lineno}, column {error.colno}", text[error.pos : error.pos + 20]
        raise InputError(f"{path}, {place}: not JSON ({error.msg}) at {text_there!r}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: the JSON is nested too deeply, or holds too long a number") from None
    return values
