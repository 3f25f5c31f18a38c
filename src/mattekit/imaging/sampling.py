"""A picture's values between its pixels, which lie at whole coordinates. Its border repeats beyond it."""

import numpy as np

from mattekit.imaging.resampling import read_only
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.types import Floats


def sample(array: Floats, y: np.ndarray, x: np.ndarray, *, cubic: bool = False) -> Floats:
    """An H×W×C array at N points, as C×N: bilinear, or Catmull-Rom where fine texture must survive."""
    out = np.empty((array.shape[2], len(y)), np.float32)
    (_cubic if cubic else _bilinear)(read_only(array), read_only(y), read_only(x), out)
    return out


@kernel
def _bilinear(array: Floats, ys: Floats, xs: Floats, out: Floats) -> None:
    height, width, channels = array.shape
    for point in range(len(ys)):
        (row, down), (column, across) = _split(ys[point], height), _split(xs[point], width)
        top, bottom = np.uint64(row), np.uint64(min(row + 1, height - 1))
        left, right = np.uint64(column), np.uint64(min(column + 1, width - 1))
        for c in range(channels):
            above = array[top, left, c] + across * (array[top, right, c] - array[top, left, c])
            below = array[bottom, left, c] + across * (array[bottom, right, c] - array[bottom, left, c])
            out[c, point] = above + down * (below - above)


@kernel
def _cubic(array: Floats, ys: Floats, xs: Floats, out: Floats) -> None:
    height, width, channels = array.shape
    for point in range(len(ys)):
        (row, down), (column, across) = _split(ys[point], height), _split(xs[point], width)
        first, second = np.uint64(max(column - 1, 0)), np.uint64(column)
        third, fourth = np.uint64(min(column + 1, width - 1)), np.uint64(min(column + 2, width - 1))
        rows, (a, b, c, d) = _catmull_rom(down), _catmull_rom(across)
        for channel in range(channels):
            total = 0.0
            for tap in range(4):
                y = np.uint64(min(max(row + tap - 1, 0), height - 1))
                line = a * array[y, first, channel] + b * array[y, second, channel]
                total += rows[tap] * (line + c * array[y, third, channel] + d * array[y, fourth, channel])
            out[channel, point] = total


@subroutine
def _split(place: np.float32, length: int) -> tuple[int, np.float32]:
    """The pixel at or before a place, and the way from it to the next. NaN counts as 0."""
    inside = min(place, np.float32(length - 1)) if place > 0 else np.float32(0)
    return int(inside), inside - np.float32(int(inside))


@subroutine
def _catmull_rom(t: np.float32) -> tuple[np.floating, ...]:
    s = 1.0 - t
    return -0.5 * t * s * s, 1 + t * t * (1.5 * t - 2.5), 1 + s * s * (1.5 * s - 2.5), -0.5 * s * t * t
