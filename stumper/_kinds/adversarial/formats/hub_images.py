"""Images inside Parquet, as the Hub stores them: a column of `{bytes, path}`."""

import hashlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from stumper._core.errors import InputError
from stumper._core.formats import parquet
from stumper._core.formats.image_files import MAX_BYTES
from stumper._core.formats.tables import clean, column_name, first_of

_IMAGE_COLUMNS = ("image", "img", "picture", "photo")
_LONGEST_NAME = 120


class HubImage(NamedTuple):
    # Only a label. No file is ever opened or written by it.
    name: str
    digest: str
    content: bytes

    def read(self) -> bytes:
        if not self.content:
            raise InputError("the row holds no image")
        if len(self.content) > MAX_BYTES:
            raise InputError(f"the image is larger than {MAX_BYTES // 10**6} MB")
        return self.content


def image_column(files: list[Path]) -> str | None:
    with_files = {column_name(name): name for name, holds in parquet.columns_of(files).items() if holds}
    return with_files.get(first_of(with_files, _IMAGE_COLUMNS) or "")


def read_images(
    files: list[Path], others: Collection[str] = ()
) -> Iterator[tuple[int, HubImage, dict[str, Any]]]:
    """Each row's number, its image and those of its other columns. One name is always one image."""
    column = image_column(files) or ""
    wanted = [name for name in parquet.columns_of(files) if column_name(name) in (*others, "image_id")]
    digests: dict[str, str] = {}
    for number, stored in enumerate(parquet.stream_rows(files, [column, *wanted]), 1):
        cell, row = stored.pop(column), {column_name(name): value for name, value in stored.items()}
        if isinstance(cell, list):
            raise InputError(f"{files[0]}: its column {column} holds lists of images, and a question has one")
        content, path = (cell.get("bytes"), cell.get("path")) if isinstance(cell, dict) else (cell, None)
        content = content if isinstance(content, bytes) else b""
        digest = hashlib.sha256(content).hexdigest()
        name = _label(path) or _label(row.get("image_id")) or (digest[:16] if content else f"row {number}")
        if digests.setdefault(name, digest) != digest:
            name = f"{digest[:16]}-{name}"
        yield number, HubImage(name, digest, content), row


def _label(path: object) -> str:
    """The last part alone, since the folders are those of whoever made the file."""
    name = PurePosixPath(re.sub(r"[\\\x7f-\x9f]", "/", clean("" if path is None else str(path)))).name
    return name[-_LONGEST_NAME:].lstrip(". ")
