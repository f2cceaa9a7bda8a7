"""Frames have the colours that a player shows. The files' values are worked out here from the standards."""

from io import BytesIO

import av
import numpy as np
import pytest

from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._kinds.clips.media.frames import frames_of_video

COLOURS = np.array([(0, 0, 0), (100, 100, 100), (180, 50, 40), (50, 160, 70), (60, 70, 180)])
# The shares of red and of blue in brightness.
BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
WIDE = {"colorspace": "bt2020nc", "color_primaries": "bt2020"}


def write_bars(path, signals, matrix, tags, full_range=False, bar_width=16):
    red, blue = matrix
    luma = signals @ (red, 1 - red - blue, blue)
    chroma = [(signals[:, 2] - luma) / (2 - 2 * blue), (signals[:, 0] - luma) / (2 - 2 * red)]
    planes = [luma * 1023 if full_range else 64 + luma * 876]
    planes += [512 + plane * (1023 if full_range else 896) for plane in chroma]
    frame = av.VideoFrame(bar_width * len(signals), 16, "yuv444p10le")
    for plane, values in zip(frame.planes, planes, strict=True):
        row = np.resize(np.repeat(values.round(), bar_width), plane.line_size // 2)
        plane.update(np.tile(row, 16).astype("<u2").tobytes())
    with av.open(str(path), "w") as file:
        options = {"qp": "0", **tags}
        stream = file.add_stream("libx264", 1, options, width=frame.width, height=16, pix_fmt="yuv444p10le")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def bars_in(path, count=5):
    [picture] = frames_of_video(path, 0, None, 1)
    return np.array([picture.getpixel((picture.width * (bar + 0.5) / count, 4)) for bar in range(count)])


def pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)


def hlg(light):
    shown = np.maximum(light * 203 / 1000, 1e-9)
    scene = shown / (shown @ (0.2627, 0.678, 0.0593))[:, None] ** (0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@pytest.mark.parametrize(
    ("matrix", "tags", "bar_width"),
    [
        (BT709, {"colorspace": "bt709"}, 16),
        (BT709, {"colorspace": "bt709", "color_range": "pc"}, 16),
        (BT601, {"colorspace": "smpte170m", "color_range": "pc"}, 16),
        (BT601, {"colorspace": "smpte170m"}, 256),
        (BT601, {}, 16),
        (BT709, {}, 256),
    ],
)
def test_ordinary_video_keeps_its_colours(tmp_path, matrix, tags, bar_width):
    path = write_bars(tmp_path / "bars.mp4", COLOURS / 255, matrix, tags, "color_range" in tags, bar_width)
    assert bars_in(path) == pytest.approx(COLOURS, abs=3)


@pytest.mark.parametrize(
    ("transfer", "curve"),
    [("smpte2084", pq), ("arib-std-b67", hlg), ("bt2020-10", lambda light: light ** (1 / 2.4))],
)
def test_hdr_and_wide_colours_look_like_the_ordinary_video(tmp_path, transfer, curve):
    signals = curve((COLOURS / 255) ** 2.4 @ TO_BT2020.T)
    path = write_bars(tmp_path / "hdr.mp4", signals, BT2020, {**WIDE, "color_trc": transfer})
    assert bars_in(path) == pytest.approx(COLOURS, abs=10)


@pytest.mark.parametrize(("transfer", "curve"), [("smpte2084", pq), ("arib-std-b67", hlg)])
def test_hdr_highlights_can_still_be_told_apart(tmp_path, transfer, curve):
    signals = curve(np.outer([1, 2, 4.9], np.ones(3)))
    path = write_bars(tmp_path / "hdr.mp4", signals, BT2020, {**WIDE, "color_trc": transfer})
    assert bars_in(path, 3)[:, 1] == pytest.approx([226, 241, 250], abs=3)


def test_a_played_span_states_its_colours_and_keeps_them(tmp_path):
    path = write_bars(tmp_path / "bars.mp4", COLOURS / 255, BT601, {})
    cut = Excerpt({"video": path}, 0, None).video(1, with_sound=False).mp4
    with av.open(BytesIO(cut)) as file:
        assert next(file.decode()).colorspace == 1
    (tmp_path / "cut.mp4").write_bytes(cut)
    assert bars_in(tmp_path / "cut.mp4") == pytest.approx(COLOURS, abs=5)
