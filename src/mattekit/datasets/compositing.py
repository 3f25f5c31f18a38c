"""The composites of Deep Image Matting, which Distinctions-646 and Transparent-460 adopt.

The way of compositing moves SAD by several points, so this follows the authors' scripts to the bit: a small
background is enlarged by Pillow's bicubic filter until it covers the foreground, its top left corner is kept,
and the blend is truncated to 8 bits.
"""

import math

import numpy as np
from PIL import Image

from mattekit.io.samples import to_depth
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Alpha, Colours


def cover(background: Colours, height: int, width: int) -> Colours:
    """The part of a background that lies behind a foreground of this size."""
    ratio = max(height / background.shape[0], width / background.shape[1])
    pixels = to_depth(background, 8)
    if ratio > 1:
        size = (math.ceil(pixels.shape[1] * ratio), math.ceil(pixels.shape[0] * ratio))
        pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    return np.divide(pixels[:height, :width], 255, dtype=np.float32, order="C")


def blend(foreground: Colours, alpha: Alpha, background: Colours) -> Colours:
    out = np.empty_like(foreground)

    def run(start: int, stop: int) -> None:
        weight = _levels(alpha[start:stop, :, None]) / 255
        mixed = weight * _levels(foreground[start:stop]) + (1 - weight) * _levels(background[start:stop])
        out[start:stop] = np.trunc(mixed) / 255

    parallel_ranges(run, alpha.shape[0], rows_per_piece(alpha.shape[1]))
    return out


def _levels(values: np.ndarray) -> np.ndarray:
    return np.rint(values * 255).astype(np.float64)
