"""A user's images on disk, and the names by which a question refers to them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from stumper._core.errors import InputError

MAX_BYTES = 100 * 10**6
SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".heic",
    ".heif",
    ".avif",
    ".tif",
    ".tiff",
    ".gif",
    ".bmp",
}
# A folder with this file is an audit's, whose tables would pass for questions.
AUDIT_MARK = "scores.journal"
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
Found = TypeVar("Found")


def list_files(
    root: Path, choose: Callable[[list[str]], list[str]] = list
) -> tuple[list[Path], dict[Path, str]]:
    """The files, and what could not be listed. Hidden files, system clutter and audits are passed over."""
    if root.is_file():
        return [root], {}
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")
    files, unreadable = [], {}

    def wanted(names: list[str]) -> list[str]:
        return sorted(name for name in names if not name.startswith(".") and name.lower() not in _CLUTTER)

    def note(error: OSError) -> None:
        unreadable[Path(error.filename)] = str(error.strerror)

    for folder, folders, names in os.walk(root, onerror=note):
        folders[:] = [name for name in wanted(folders) if not os.path.exists(f"{folder}/{name}/{AUDIT_MARK}")]  # noqa: PTH110
        files += [Path(folder, name) for name in choose(wanted(names))]
        links = (Path(folder, name) for name in folders if Path(folder, name).is_symlink())
        unreadable.update(dict.fromkeys(links, "a link to a folder is not followed; add that folder itself"))
    if not files and not unreadable:
        raise InputError(f"{root}: the folder holds no files")
    return files, unreadable


def read_file(path: Path) -> bytes:
    try:
        if not (size := path.stat().st_size):
            raise InputError("the file is empty")
        if size > MAX_BYTES:
            raise InputError(f"the file is larger than {MAX_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(error.strerror)) from None


def shown_name(path: Path, root: Path) -> str:
    """The name below `root`. File names need not be valid Unicode, but this is."""
    name = path.name if path == root else path.relative_to(root).as_posix()
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


class ImageNames(Generic[Found]):
    """Finds an image by its path, its file name, its stem, or the number that ends its stem, as in COCO."""

    def __init__(self, images: Iterable[tuple[str, Found]]) -> None:
        self._by_key: dict[tuple[int, str], dict[Found, str]] = defaultdict(dict)
        for name, image in images:
            path = PurePosixPath(name)
            number = re.search(r"(?:^|_)0*(\d+)$", path.stem)
            for key in enumerate([name, path.name, path.stem, *(number.groups() if number else ())]):
                self._by_key[key][image] = name

    def find(self, name: str) -> Found | None:
        name = str(PurePosixPath(name.strip().replace("\\", "/")))
        # A row may name folders above the one that was given.
        parts = name.split("/")
        tails = [(0, "/".join(parts[start:])) for start in range(len(parts))]
        for key in (*tails, (1, name), (2, name), (3, name)):
            if len(paths := self._by_key.get(key, {})) > 1:
                raise InputError(f"the image {name} could be {' or '.join(list(paths.values())[:3])}")
            if paths:
                return next(iter(paths))
        return None


def images_in(*roots: Path) -> ImageNames[Path]:
    return ImageNames(
        (shown_name(path, root), path)
        for root in roots
        for path in list_files(root)[0]
        if path.suffix.lower() in SUFFIXES
    )
