"""What a model is asked. Plug-ins get this too, so its fields are public."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stumper._core.errors import InputError
from stumper._kinds.clips.rules.masks import Mask

AUDIO_RATE = 16_000
_FIELDS = {"image": "frames", "text": "subtitles", "audio": "audio"}


@dataclass(frozen=True)
class Question:
    """A modality that is masked, or that the clip lacks, is None."""

    text: str
    options: list[str]
    frames: list[Image.Image] | None = None
    subtitles: str | None = None
    audio: NDArray[np.float32] | None = None
    # By modality, why the clip lacks it.
    absent: Mapping[str, str] = field(default_factory=dict)


def modalities_of(question: Question) -> Mask:
    return frozenset(name for name, part in _FIELDS.items() if getattr(question, part) is not None)


def masked(question: Question, shown: Mask) -> Question:
    hidden: dict[str, Any] = {part: None for name, part in _FIELDS.items() if name not in shown}
    return replace(question, **hidden)


def cut(excerpt: Any, modalities: Mask, frames: int, folder_fps: float) -> dict[str, Any]:
    """The fields of a question that an `Excerpt` has."""
    cutters: dict[str, Callable[[], object]] = {
        "image": lambda: excerpt.frames(frames, folder_fps),
        "text": lambda: "\n".join(
            f"{line.speaker}: {line.text}" if line.speaker else line.text for line in excerpt.lines()
        ),
        "audio": lambda: excerpt.samples(AUDIO_RATE),
    }
    parts, absent = {}, {}
    for name in sorted(modalities):
        try:
            parts[_FIELDS[name]] = cutters[name]()
        except InputError as error:
            absent[name] = str(error)
    return parts | {"absent": absent}
