"""A question's time span in a clip's files. People and models get their modalities from here alike."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stumper._core.errors import InputError
from stumper._kinds.clips.instances import Line, SourceKind, StoredLines
from stumper._kinds.clips.media.container import opened
from stumper._kinds.clips.media.frames import frames_of_folder, frames_of_video, playing_folder, playing_video
from stumper._kinds.clips.media.sound import RATE, Sound, mono_samples_of, samples_of, sound_of
from stumper._kinds.clips.media.video import FRAME_RATE, Video, video_of


@dataclass(frozen=True)
class Excerpt:
    """Each method raises InputError, with the cause, if its modality is absent."""

    sources: Mapping[SourceKind, Path]
    start: float
    end: float | None

    def frames(self, count: int, folder_fps: float) -> list[Image.Image]:
        path = self._source("video", "frames")
        if "video" in self.sources:
            return frames_of_video(path, self.start, self.end, count)
        return frames_of_folder(path, self.start, self.end, count, folder_fps)

    def video(self, folder_fps: float, with_sound: bool) -> Video:
        path, span = self._source("video", "frames"), (self.start, self.end)
        samples = samples_of(self._source("audio", "video"), *span, RATE) if with_sound else None
        if "video" in self.sources:
            return video_of(playing_video(path, *span, FRAME_RATE), FRAME_RATE, samples)
        return video_of(playing_folder(path, *span, folder_fps), folder_fps, samples)

    def sound(self) -> Sound:
        return sound_of(self._source("audio", "video"), self.start, self.end)

    def samples(self, rate: int) -> NDArray[np.float32]:
        """All of the span's sound, however long, as one channel from -1 to 1."""
        return mono_samples_of(self._source("audio", "video"), self.start, self.end, rate)

    def lines(self) -> list[Line]:
        lines = StoredLines.model_validate_json(self._source("subtitles").read_bytes()).lines
        end = self.end or self._length()
        if not (said := [line for line in lines if line.overlaps(self.start, end)]):
            raise InputError("no subtitle line is in the time span")
        return sorted(said, key=lambda line: line.start)

    def _length(self) -> float | None:
        """Subtitles may be those of a longer video."""
        with suppress(InputError), opened(self._source("video", "audio")) as file:
            return file.length or None
        return None

    def _source(self, *kinds: SourceKind) -> Path:
        for kind in kinds:
            if kind in self.sources:
                return self.sources[kind]
        raise InputError(f"the clip has no {' or '.join(kinds)}")
