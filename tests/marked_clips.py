"""Clips in which each frame shows its own number, and the sound is noise that never repeats."""

from fractions import Fraction
from functools import cache

import av
import numpy as np

FPS = 30
RATE = 48000
HEARD_AT = 8000
_BITS = 10


@cache
def noise(seconds, rate):
    """The same sound at any rate."""
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=seconds * HEARD_AT))
    pitch = np.fft.rfftfreq(seconds * HEARD_AT, 1 / HEARD_AT)
    wave = np.fft.irfft(spectrum * ((pitch > 200) & (pitch < 1800)), seconds * rate)
    return wave / np.abs(wave).max() / 2


def number_in(picture):
    row = np.asarray(picture.convert("L"))[8, 4::8]
    return sum(int(value > 128) << bit for bit, value in enumerate(row))


def time_of(samples, seconds):
    """When in the clip these samples begin."""
    whole = noise(seconds, HEARD_AT)
    match = np.fft.irfft(np.fft.rfft(whole) * np.fft.rfft(samples, len(whole)).conj())
    return match.argmax() / HEARD_AT


def write_marked(path, video, audio, seconds=8, offset=0, options=None, video_options=None):
    with av.open(str(path), "w", options=options) as file:
        pictures = video and file.add_stream(
            video, FPS, {"g": "12", **(video_options or {})}, width=80, height=16
        )
        rate = 44100 if audio in ("mp3", "wmav2") else RATE
        sound = audio and file.add_stream(audio, rate, layout="mono", bit_rate=64_000)
        for second in range(seconds):
            if pictures:
                for number in range(FPS * second, FPS * (second + 1)):
                    file.mux(pictures.encode(_frame(number, offset)))
            if sound:
                wave = noise(seconds, rate)[None, rate * second : rate * (second + 1)]
                piece = av.AudioFrame.from_ndarray(wave.astype(np.float32), "flt", "mono")
                piece.rate, piece.pts = rate, rate * (second + offset)
                file.mux(sound.encode(piece))
        for stream in file.streams:
            file.mux(stream.encode(None))
    return path


def write_still(path, seconds, shown_for):
    """Each picture is repeated by empty packets."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libvpx", FPS, {"g": "1", "lag-in-frames": "0"}, width=80, height=16)
        for number in range(FPS * seconds):
            if number % (FPS * shown_for) == 0:
                file.mux(stream.encode(_frame(number, 0)))
            else:
                packet = av.Packet(b"")
                packet.stream, packet.time_base = stream, Fraction(1, FPS)
                packet.pts, packet.dts, packet.duration = number, number, 1
                file.mux(packet)
    return path


def _frame(number, offset):
    row = np.repeat([220 if number >> bit & 1 else 30 for bit in range(_BITS)], 8).astype(np.uint8)
    frame = av.VideoFrame.from_ndarray(np.tile(row, (16, 1)), "gray")
    frame.pts, frame.time_base = number + FPS * offset, Fraction(1, FPS)
    return frame
