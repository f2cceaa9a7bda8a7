"""One split of a folder of Parquet, as `publish` writes it and as the Hub has it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from stumper._core.errors import InputError
from stumper._core.formats import parquet

_OTHER_NAMES = {"val": "validation"}
_SPLIT = re.compile(r"(?:train|test|val|dev)[a-z_0-9]*?(?=-|_\d+\b|\.)")


def read_split(folder: Path, split: str | None, columns: Collection[str]) -> Iterator[dict[str, Any]]:
    """The test split by default. A row has those of the columns that the data set has."""
    return parquet.stream_rows(files_of(folder, split), columns)


def has_column(folder: Path, split: str | None, name: str) -> bool:
    return name in parquet.columns_of(files_of(folder, split))


def check_no_split(path: Path, split: str | None) -> None:
    if split and not path.is_dir():
        raise InputError(f"{path}: a split can be named only for a published folder")


def held_back(folder: Path) -> InputError:
    return InputError(f"{folder}: the answers of this split are held back; name another with --split")


def files_of(folder: Path, split: str | None) -> list[Path]:
    """A folder of shards that are all of one split needs none to be named."""
    wanted = (split or "test").strip().lower()
    published = list(folder.glob("data/[!.]*.parquet"))
    by_split = defaultdict(list)
    for path in parquet.in_order(published or folder.glob("[!.]*.parquet")):
        named = _SPLIT.match(path.name)
        by_split[path.name.partition("-")[0] if published else named[0] if named else "unnamed"].append(path)
    if not by_split:
        raise InputError(f"{folder}: this is a folder, and not one that `stumper publish` wrote; name a file")
    if files := by_split.get(wanted) or by_split.get(_OTHER_NAMES.get(wanted, wanted)):
        return files
    # A published folder's other splits are never taken in place of its test split.
    if len(by_split) == 1 and not split and not published:
        return next(iter(by_split.values()))
    raise InputError(f"{folder}: it has no {wanted} split; name one of {', '.join(by_split)} with --split")
