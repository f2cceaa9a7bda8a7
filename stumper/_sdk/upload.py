"""Sends a folder of images. The server cleans them, so no client can skip that."""

import hashlib
import os
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from stumper._errors import InputError
from stumper._sdk.api import Api

MAX_BYTES = 100 * 10**6
_BATCH = 64
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def upload_images(
    api: Api, study: str, roots: list[Path], progress: Callable[[int, int], None]
) -> dict[str, Any]:
    files: list[tuple[Path, str]] = []
    unreadable: list[tuple[str, str]] = []
    for root in roots:
        found, unlisted = _list_files(root)
        files += [(path, _shown(path, root)) for path in found]
        unreadable += [(_shown(path, root), reason) for path, reason in unlisted.items()]
    added = duplicates = 0
    progress(0, len(files))
    for start in range(0, len(files), _BATCH):
        batch = files[start : start + _BATCH]
        known = _already_there(api, study, batch)
        # One at a time, so that images are numbered in the order of their names.
        for done, (path, name) in enumerate(batch, start + 1):
            try:
                if path not in known and _send(api, study, name, _read(path)):
                    added += 1
                else:
                    duplicates += 1
            except InputError as error:
                unreadable.append((name, str(error)))
            progress(done, len(files))
    problems = [{"file": name, "reason": reason} for name, reason in sorted(unreadable)]
    return {"added": added, "duplicates": duplicates, "unreadable": problems}


def _already_there(api: Api, study: str, batch: list[tuple[Path, str]]) -> set[Path]:
    digests = {}
    for path, name in batch:
        # A file that cannot be read is reported when its turn comes.
        with suppress(InputError):
            digests[path, name] = hashlib.sha256(_read(path)).hexdigest()
    known = api.post(
        study + "known-uploads/", {"files": [(name, digest) for (_, name), digest in digests.items()]}
    )
    return {path for (path, _), digest in digests.items() if digest in known}


def _send(api: Api, study: str, name: str, data: bytes) -> bool:
    return bool(api.send("POST", study + "media/", params={"name": name}, content=data).json()["new"])


def _list_files(root: Path) -> tuple[list[Path], dict[Path, str]]:
    """The files to send, and what could not be listed. Hidden files and system clutter are passed over."""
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
        folders[:] = wanted(folders)
        files += [Path(folder, name) for name in wanted(names)]
        links = (Path(folder, name) for name in folders if Path(folder, name).is_symlink())
        unreadable.update(dict.fromkeys(links, "a link to a folder is not followed; add that folder itself"))
    if not files and not unreadable:
        raise InputError(f"{root}: the folder holds no files")
    return files, unreadable


def _read(path: Path) -> bytes:
    try:
        if not (size := path.stat().st_size):
            raise InputError("the file is empty")
        if size > MAX_BYTES:
            raise InputError(f"the file is larger than {MAX_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(error.strerror)) from None


def _shown(path: Path, root: Path) -> str:
    """The name below `root`. File names need not be valid Unicode, but this is."""
    name = path.name if path == root else path.relative_to(root).as_posix()
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
