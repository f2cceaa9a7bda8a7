"""A span's sound, as samples or as MP3, which every browser plays. Only the samples are carried over."""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from numpy.typing import NDArray

from stumper._core.errors import InputError
from stumper._kinds.clips.media.container import MediaFile, default_track, opened, within
from stumper._kinds.clips.media.decoding import decoded

RATE = 44100
MOST_SECONDS = 1800
# About 60 dB below full scale.
_SILENCE = 32
_FULL_SCALE = 2**15
# Decoders need a moment to settle after a seek.
_SETTLING_SECONDS = 2
Samples = NDArray[np.int16]


class Sound(NamedTuple):
    mp3: bytes
    seconds: float


def sound_of(path: Path, start: float, end: float | None) -> Sound:
    samples = samples_of(path, start, end, RATE)
    return Sound(_encode(samples), round(samples.shape[1] / RATE, 2))


def samples_of(path: Path, start: float, end: float | None, rate: int) -> Samples:
    """Two channels, for people to listen to."""
    with opened(path) as file:
        track, end = _track_of(file), within(start, end, file.length)
        if end - start > MOST_SECONDS:
            raise InputError(f"the time span is longer than {MOST_SECONDS // 60} minutes")
        samples, filled = np.zeros((2, round((end - start) * rate)), np.int16), 0
        for at, piece in _pieces(file, track, start, samples.shape[1], rate):
            filled = at + piece.shape[1]
            samples[:, at:filled] = piece
    _require_sound(samples[:, :filled], _SILENCE)
    return samples[:, :filled]


def mono_samples_of(path: Path, start: float, end: float | None, rate: int) -> NDArray[np.float32]:
    """One channel from -1 to 1, for models. It may last hours, so it is held only once."""
    with opened(path) as file:
        track, end = _track_of(file), within(start, end, file.length)
        samples, filled = np.zeros(round((end - start) * rate), np.float32), 0
        for at, piece in _pieces(file, track, start, len(samples), rate):
            filled = at + piece.shape[1]
            samples[at:filled] = np.add(piece[0], piece[1], dtype=np.float32) / (2 * _FULL_SCALE)
    _require_sound(samples[:filled], _SILENCE / _FULL_SCALE)
    return samples[:filled]


def _track_of(file: MediaFile) -> int:
    return default_track(file.container.streams.audio, "audio").index


def _require_sound(samples: Samples | NDArray[np.float32], silence: float) -> None:
    if not samples.size:
        raise InputError("the audio track has nothing in the time span; is the file cut short?")
    if max(float(samples.max()), -float(samples.min())) < silence:
        raise InputError("the audio is silent in the time span")


def _pieces(
    file: MediaFile, track: int, start: float, count: int, rate: int
) -> Iterator[tuple[int, Samples]]:
    """`count` samples in pieces, each with its place, since a track may start late or have gaps."""
    # A TV recording may change from stereo to 5.1, and a resampler takes only one form.
    resamplers: dict[object, av.AudioResampler] = defaultdict(
        lambda: av.AudioResampler("s16p", "stereo", rate)
    )
    filled = None
    for frame in decoded(file.packets_from(track, start - _SETTLING_SECONDS)):
        for piece in resamplers[frame.format.name, frame.layout.name, frame.rate].resample(frame):
            at = (filled or 0) if piece.time is None else round((piece.time - file.origin - start) * rate)
            # Times are rounded in some files, and following them exactly would click.
            at = filled if filled is not None and abs(at - filled) < rate // 50 else at
            filled = at + piece.samples
            first, last = max(at, 0), min(filled, count)
            if first < last:
                yield first, cast(Samples, piece.to_ndarray()[:, first - at : last - at])
            if filled >= count:
                return


def as_frame(samples: Samples) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "s16p", "stereo")
    frame.rate, frame.pts = RATE, 0
    return frame


def _encode(samples: Samples) -> bytes:
    file = BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("mp3", RATE, layout="stereo", bit_rate=128_000)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(as_frame(samples)), *stream.encode(None)])
    return file.getvalue()
