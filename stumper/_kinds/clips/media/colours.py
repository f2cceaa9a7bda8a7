"""A frame's colours as an ordinary screen shows them. HDR is tone-mapped.

FFmpeg's scaler can tone-map too, but it takes seconds to start, and either darkens the picture or clips its
highlights.
"""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc
from numpy.typing import NDArray
from PIL import Image, ImageFilter

_Colours = NDArray[np.float64]

_UNSPECIFIED_MATRIX = 2
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
# In nits: the white of paper in HDR (BT.2408), and the usual peak.
_WHITE, _PEAK = 203, 1000
# Light up to this share of white is kept as it is, and the rest is squeezed in above it.
_KNEE = 0.5
_GAMMA = 2.4
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_TABLE_SIDE = 52


def picture_of(frame: av.VideoFrame) -> Image.Image:
    is_hdr, is_wide = frame.color_trc in _HDR, frame.color_primaries == ColorPrimaries.BT2020
    picture: Image.Image = frame.to_image(src_colorspace=_assumed_matrix(frame, is_hdr or is_wide))
    if is_hdr or is_wide:
        return picture.filter(_table(frame.color_trc, frame.color_primaries != ColorPrimaries.BT709))
    return picture


def _assumed_matrix(frame: av.VideoFrame, is_bt2020: bool) -> Colorspace | None:
    """What players assume of a file that does not say. FFmpeg alone would take BT.601 at any size."""
    if frame.colorspace != _UNSPECIFIED_MATRIX:
        return None
    if is_bt2020:
        return Colorspace.BT2020
    return Colorspace.ITU709 if frame.width >= 1280 or frame.height >= 720 else None


@cache
def _table(transfer: int, is_wide: bool) -> ImageFilter.Color3DLUT:
    steps = np.linspace(0, 1, _TABLE_SIDE)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    light = _light(np.stack([red, green, blue], axis=-1), transfer)
    if is_wide:
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    if transfer in _HDR:
        light = _tone_mapped(light)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, (np.minimum(light, 1) ** (1 / _GAMMA)).astype(np.float32))


def _light(signal: _Colours, transfer: int) -> _Colours:
    """Where white is 1. The curves of PQ and HLG are those of BT.2100."""
    light: _Colours
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light = share * 10_000 / _WHITE
    elif transfer == ColorTrc.ARIB_STD_B67:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(signal <= 0.5, signal**2 / 3, bright)
        light = scene * (scene @ _BT2020_LUMINANCE)[..., None] ** 0.2 * _PEAK / _WHITE
    else:
        light = signal**_GAMMA
    return light


def _tone_mapped(light: _Colours) -> _Colours:
    """Each channel by itself, so that the brightest colours fade towards white."""
    above, room = np.maximum(light - _KNEE, 0), 1 - _KNEE
    mapped: _Colours = np.minimum(light, _KNEE) + room * above / (above + room)
    return mapped
