"""The composites of Deep Image Matting, which Distinctions-646 and Transparent-460 adopt.

The way of compositing moves SAD by several points, so this follows the authors' scripts to the bit: a small
background is enlarged by Pillow's bicubic filter until it covers the foreground, its top left corner is kept,
and the blend is truncated to 8 bits.
"""

import math

import numpy as np

from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Alpha, Colours

_WEIGHT_BITS = 22  # Pillow's fixed point


def cover(background: Colours, height: int, width: int) -> Colours:
    """The part of a background that lies behind a foreground of this size."""
    ratio = max(height / background.shape[0], width / background.shape[1])
    pixels = _levels(background).astype(np.int32)
    if ratio > 1:
        pixels = _enlarge_rows(pixels.swapaxes(0, 1), ratio, width).swapaxes(0, 1)
        pixels = _enlarge_rows(pixels, ratio, height)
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


def _enlarge_rows(pixels: np.ndarray, ratio: float, kept: int) -> np.ndarray:
    """The first `kept` rows after enlarging by `ratio`: Catmull-Rom, with the taps outside dropped."""
    old = len(pixels)
    centres = (np.arange(kept)[:, None] + 0.5) * (old / math.ceil(old * ratio)) - 0.5
    taps = np.floor(centres).astype(np.intp) + np.arange(-1, 3)
    gap = np.abs(taps - centres)
    weights = np.where(gap < 1, (1.5 * gap - 2.5) * gap * gap + 1, (((gap - 5) * gap + 8) * gap - 4) * -0.5)
    weights *= (taps >= 0) & (taps < old)
    fixed = np.rint(weights / weights.sum(axis=1, keepdims=True) * (1 << _WEIGHT_BITS)).astype(np.int32)
    taps = taps.clip(0, old - 1)
    out = np.empty((kept, *pixels.shape[1:]), np.int32)

    def run(start: int, stop: int) -> None:
        total = np.einsum("yt,ytxc->yxc", fixed[start:stop], pixels[taps[start:stop]])
        out[start:stop] = ((total + (1 << _WEIGHT_BITS - 1)) >> _WEIGHT_BITS).clip(0, 255)

    parallel_ranges(run, kept, rows_per_piece(pixels.shape[1]))
    return out
