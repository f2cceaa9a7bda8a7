"""Small clips whose every second can be told by its colour and its pitch."""

from fractions import Fraction

import av
import numpy as np

RATE = 48000
_CODECS = {".webm": ("libvpx-vp9", "libopus"), ".avi": ("mpeg4", "mp3"), ".ts": ("mpeg2video", "mp2")}


def red_at(second):
    return 15 + 20 * (second % 12)


def pitch_at(second):
    return 300 + 100 * second


def write_clip(path, seconds=4, codec=None, sound="tones", rotation=0):
    """The picture is 96 by 64, with a white square at its top left. `sound` may be "silent" or None."""
    usual, audio_codec = _CODECS.get(path.suffix, ("libx264", "aac"))
    with av.open(str(path), "w") as file:
        file.metadata["title"] = path.name
        video = file.add_stream(codec or usual, 25, width=96, height=64, options={"g": "30"})
        if rotation:
            video.set_display_rotation(rotation)
        audio = file.add_stream(audio_codec, RATE, layout="mono") if sound else None
        for second in range(seconds):
            pixels = np.full((64, 96, 3), (red_at(second), 60, 60), np.uint8)
            pixels[:16, :16] = 255
            for number in range(25 * second, 25 * second + 25):
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts, frame.time_base = number, Fraction(1, 25)
                file.mux(video.encode(frame))
            if audio:
                wave = np.sin(2 * np.pi * pitch_at(second) * np.arange(RATE) / RATE) * (sound == "tones")
                piece = av.AudioFrame.from_ndarray((wave[None] * 9000).astype(np.int16), "s16", "mono")
                piece.rate, piece.pts = RATE, RATE * second
                file.mux(audio.encode(piece))
        file.mux([*video.encode(None), *(audio.encode(None) if audio else [])])
    return path
