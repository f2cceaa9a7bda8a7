"""Sends images, from folders or from Parquet. The server cleans them, so no client can skip that."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from stumper._api.remote import RemoteStudy
from stumper._api.routes import only
from stumper._core.errors import InputError
from stumper._core.formats import parquet
from stumper._core.formats.image_files import list_files, read_file, shown_name
from stumper._core.formats.tables import SUFFIXES as TABLE_SUFFIXES
from stumper._core.formats.text import suffix_of
from stumper._kinds.adversarial import api
from stumper._kinds.adversarial.api import ImageCopy
from stumper._kinds.adversarial.credits import send_columns
from stumper._kinds.adversarial.formats import hub_images
from stumper._kinds.adversarial.results import ImagesAdded, Unreadable, Uploaded
from stumper._kinds.contract import Material

_BATCH = 64
# A file with its shown name.
_Named = tuple[Path, str]


class _Image(NamedTuple):
    name: str
    read: Callable[[], bytes]


def add_images(study: RemoteStudy, material: Material) -> ImagesAdded:
    progress = material.progress
    files, tables, shards, unreadable = _sorted_out(material.paths)
    total = len(files) + sum(parquet.count_rows(own) for own in shards.values())
    images = chain(
        (_Image(name, partial(read_file, path)) for path, name in files),
        *(_inside(name, own, unreadable) for name, own in shards.items()),
    )
    added = duplicates = done = 0
    digests: dict[tuple[str, str], None] = {}
    progress(0, total)
    earlier = {copy["id"] for copy in study.pages(api.COPIES)}
    note_earlier_images(study)
    while batch := list(islice(images, _BATCH)):
        own = [(image.name, _digest(image)) for image in batch]
        readable = {pair: None for pair in own if pair[1]}
        digests |= readable
        known = set(api.KNOWN_UPLOADS.call(study, {"files": list(readable)}))
        # The Hub repeats an image in the row of each of its questions.
        sent = set()
        # One at a time, so that images are numbered in the order of their names.
        for image, pair in zip(batch, own, strict=True):
            try:
                if pair[1] not in known and pair not in sent and _send(study, image.name, image.read()):
                    added += 1
                else:
                    duplicates += 1
                sent.add(pair)
            except InputError as error:
                unreadable.append((image.name, str(error)))
            progress(done := done + 1, total)
    problems = [Unreadable(file=name, reason=reason) for name, reason in sorted(set(unreadable))]
    names = {name for name, _ in digests}
    copies = [
        only(ImageCopy, copy)
        for copy in study.pages(api.COPIES)
        if copy["file"] and (copy["id"] not in earlier or copy["file"] in names)
    ]
    described, in_tables = send_columns(study, tables, list(digests))
    counts = Uploaded(added=added, duplicates=duplicates, unreadable=problems)
    return {**counts, "copies": copies, "described": described, "problems": in_tables}


def note_earlier_images(study: RemoteStudy) -> None:
    """The images that an earlier release took have no fingerprint yet, so their copies would be missed."""
    while api.NOTE_EARLIER_IMAGES.call(study):
        pass


def _sorted_out(
    roots: list[Path],
) -> tuple[list[_Named], list[_Named], dict[str, list[Path]], list[tuple[str, str]]]:
    """The image files, the tables, the Parquet files with images inside, and what cannot be read."""
    listed: list[_Named] = []
    unreadable: list[tuple[str, str]] = []
    for root in roots:
        if parquet.is_set(root):
            listed += [(path, path.name) for path in parquet.files_of(root)]
            continue
        paths, unlisted = list_files(root)
        listed += [(path, shown_name(path, root)) for path in paths]
        unreadable += [(shown_name(path, root), reason) for path, reason in unlisted.items()]
    files, tables = [], []
    shards: dict[str, list[Path]] = defaultdict(list)
    sets = parquet.as_sets(path for path, _ in listed if parquet.is_parquet(path))
    for path, name in listed:
        try:
            if path in sets and hub_images.image_column([path]):
                shards[str(sets[path])].append(path)
            elif suffix_of(path) in TABLE_SUFFIXES:
                tables.append((path, name))
            else:
                files.append((path, name))
        except InputError as error:
            unreadable.append((name, str(error).removeprefix(f"{path}: ")))
    return files, tables, shards, unreadable


def _inside(name: str, shards: list[Path], unreadable: list[tuple[str, str]]) -> Iterator[_Image]:
    try:
        for _, image, _ in hub_images.read_images(shards):
            yield _Image(image.name, image.read)
    except InputError as error:
        unreadable.append((Path(name).name, str(error)))


def _digest(image: _Image) -> str:
    try:
        return hashlib.sha256(image.read()).hexdigest()
    except InputError:
        # It is reported when its turn comes.
        return ""


def _send(study: RemoteStudy, name: str, data: bytes) -> bool:
    return bool(study.send("POST", "media/", params={"name": name}, content=data).json()["new"])


def store_image(study: RemoteStudy, data: bytes) -> str:
    """For an image that writers never get. Returns its stored name."""
    return str(study.send("POST", "base-images/", content=data).json()["file_name"])
