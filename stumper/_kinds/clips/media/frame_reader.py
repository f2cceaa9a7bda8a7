"""Finds the frame that is on screen at a moment."""

from collections.abc import Iterator
from itertools import tee
from typing import Any, NamedTuple

import av
from PIL import Image

from stumper._core.errors import InputError
from stumper._kinds.clips.media.colours import picture_of
from stumper._kinds.clips.media.container import MediaFile, default_track, videos_of
from stumper._kinds.clips.media.decoding import decoded

_MOST_PIXELS = 8192 * 4320
_SEEK_BEYOND_SECONDS = 5
_USUAL_RATE = 25


class _Timed(NamedTuple):
    time: float
    frame: av.VideoFrame


class FrameReader:
    """Takes a rising series of moments. As in a player, the last frame stays while the sound goes on."""

    def __init__(self, file: MediaFile) -> None:
        stream = default_track(videos_of(file.container), "video")
        if (size := stream.codec_context).width * size.height > _MOST_PIXELS:
            raise InputError(
                f"its picture has {size.width} by {size.height} pixels, which is more than 8K video"
            )
        self._file, self._track, self._aspect = file, stream.index, stream.sample_aspect_ratio or 1
        self._step = float(1 / (stream.codec_context.framerate or stream.average_rate or _USUAL_RATE))
        # AVI does not store when a frame is shown, and FFmpeg guesses wrongly for these codecs.
        self._lacks_times = file.container.format.name == "avi" and stream.codec_context.name in (
            "h264",
            "hevc",
        )
        self._frames: Iterator[_Timed] = iter(())
        self._shown: _Timed | None = None
        self._next: _Timed | None = None

    def at(self, moment: float) -> Image.Image:
        """Upright, in its true proportions, and in sRGB."""
        if self._should_seek(moment):
            self._frames = self._frames_from(moment)
            self._shown, self._next = None, next(self._frames, None)
        while self._next is not None and self._next.time <= moment:
            self._shown, self._next = self._next, next(self._frames, None)
        if (shown := self._shown or self._next) is None:
            raise InputError("the video track has no frames that can be read")
        picture = picture_of(shown.frame)
        picture = picture.resize((round(picture.width * self._aspect), picture.height))
        return picture.rotate(shown.frame.rotation, expand=True)

    def _should_seek(self, moment: float) -> bool:
        if self._next is None:
            return self._shown is None
        return moment - self._next.time > _SEEK_BEYOND_SECONDS

    def _frames_from(self, moment: float) -> Iterator[_Timed]:
        packets = self._file.packets_from(self._track, moment)
        frames = _in_stored_order(packets) if self._lacks_times else decoded(packets)
        time = -self._step
        for frame in frames:
            time = time + self._step if frame.pts is None else frame.time - self._file.origin
            yield _Timed(time, frame)


def _in_stored_order(packets: Iterator["av.Packet[Any]"]) -> Iterator[av.VideoFrame]:
    """Gives the nth frame the time of the nth packet."""
    to_decode, to_time = tee(packets)
    times = (packet.dts for packet in to_time if packet.size)
    for frame in decoded(to_decode):
        frame.pts = next(times, None)
        yield frame
