"""A span as MP4, which every browser plays. Only pixels and samples are carried over."""

from collections.abc import Iterator
from fractions import Fraction
from io import BytesIO
from itertools import chain
from typing import NamedTuple

import av
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from stumper._kinds.clips.media.sound import RATE, Samples, as_frame

FRAME_RATE = 15
# Players guess the colours of a file that does not state them, and guess by its size.
_OPTIONS = {"preset": "veryfast", "colorspace": "bt709"}


class Video(NamedTuple):
    mp4: bytes
    seconds: float


def video_of(frames: Iterator[Image.Image], rate: float, samples: Samples | None) -> Video:
    file, first, count = BytesIO(), next(frames), 0
    per_second = Fraction(rate).limit_denominator(1000)
    with av.open(file, "w", format="mp4") as container:
        # H.264 needs even sides.
        width, height = (side + side % 2 for side in first.size)
        picture = container.add_stream("libx264", per_second, _OPTIONS, width=width, height=height)
        sound = None if samples is None else container.add_stream("aac", RATE, layout="stereo")
        for count, image in enumerate(chain([first], frames), 1):
            frame = av.VideoFrame.from_image(image).reformat(
                width, height, "yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = count - 1, 1 / per_second
            container.mux(picture.encode(frame))
        container.mux(picture.encode(None))
        if sound is not None and samples is not None:
            container.mux([*sound.encode(as_frame(samples)), *sound.encode(None)])
    return Video(file.getvalue(), round(count / rate, 2))
