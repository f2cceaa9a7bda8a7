"""Evenly spaced frames, upright and in their true proportions."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from PIL import Image

from stumper._core.errors import InputError
from stumper._core.formats.images import clean_image
from stumper._kinds.clips.media.container import opened, within
from stumper._kinds.clips.media.frame_reader import FrameReader

MOST_PIXELS_A_SIDE = 768
MOST_SECONDS_TO_PLAY = 180


def moments(start: float, end: float, count: int) -> list[float]:
    """The middles of equal parts, so that no frame comes from outside the span."""
    return [start + (index + 0.5) * (end - start) / count for index in range(count)]


def frames_of_video(path: Path, start: float, end: float | None, count: int) -> list[Image.Image]:
    with opened(path) as file:
        reader, end = FrameReader(file), within(start, end, file.length)
        return [_small(reader.at(moment)) for moment in moments(start, end, count)]


def playing_video(path: Path, start: float, end: float | None, rate: float) -> Iterator[Image.Image]:
    """That many frames a second."""
    with opened(path) as file:
        reader, end = FrameReader(file), within(start, end, file.length)
        for moment in _playing(start, end, rate):
            yield _small(reader.at(moment))


def playing_folder(path: Path, start: float, end: float | None, per_second: float) -> Iterator[Image.Image]:
    with ZipFile(path) as archive:
        names = archive.namelist()
        for moment in _playing(start, within(start, end, len(names) / per_second), per_second):
            yield _from_archive(archive, names[int(moment * per_second)])


def _playing(start: float, end: float, rate: float) -> list[float]:
    if end - start > MOST_SECONDS_TO_PLAY:
        raise InputError(f"the time span is longer than {MOST_SECONDS_TO_PLAY // 60} minutes")
    return moments(start, end, max(1, round((end - start) * rate)))


def frames_of_folder(
    path: Path, start: float, end: float | None, count: int, per_second: float
) -> list[Image.Image]:
    """`path` is a zip file of the folder's frames, in order."""
    try:
        with ZipFile(path) as archive:
            names = archive.namelist()
            end = within(start, end, len(names) / per_second)
            chosen = dict.fromkeys(names[int(moment * per_second)] for moment in moments(start, end, count))
            return [_from_archive(archive, name) for name in chosen]
    except (BadZipFile, InputError) as error:
        raise InputError(f"in the folder of frames, {error}") from None


def _from_archive(archive: ZipFile, name: str) -> Image.Image:
    return _small(Image.open(BytesIO(clean_image(archive.read(name)).data)))


def _small(picture: Image.Image) -> Image.Image:
    picture.thumbnail((MOST_PIXELS_A_SIDE, MOST_PIXELS_A_SIDE))
    return picture.convert("RGB")
