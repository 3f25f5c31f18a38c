"""Resizing and distance maps, each in time linear in the pixels."""

import functools
import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mattekit.runtime.compiler import kernel
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Doubles, Floats, Indices, Mask

Taps: TypeAlias = tuple[Indices, Floats]
"""For each new sample, the first of the consecutive old samples that make it, and their weights."""


def read_only(array: NDArray, dtype: type = np.float32) -> NDArray:
    """A C-contiguous view of one type, so that a kernel compiles once whatever it is given. NumPy cannot write it."""
    view: NDArray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def resize(array: NDArray, height: int, width: int) -> Floats:
    """An H×W or H×W×C array at a new size: area means along a shrinking axis, bilinear along a growing one.

    The result is always a new array.
    """
    if array.shape[:2] == (height, width):
        return np.array(array, np.float32, order="C")
    return resample(array, area_taps(array.shape[0], height), area_taps(array.shape[1], width))


def shape_within(shape: tuple[int, ...], pixels: int) -> tuple[int, int]:
    """The height and width of a copy that has about `pixels` at most. A smaller picture keeps its own."""
    height, width = shape[:2]
    scale = min((pixels / (height * width)) ** 0.5, 1)
    return max(round(height * scale), 1), max(round(width * scale), 1)


def resample(array: NDArray, rows: Taps, columns: Taps) -> Floats:
    """An H×W or H×W×C array through a separable filter."""
    source = read_only(array).reshape(array.shape[0], -1)
    height, width, channels = len(rows[0]), len(columns[0]), source.shape[1] // array.shape[1]
    out = np.empty((height, width, channels), np.float32)

    def run(start: int, stop: int) -> None:
        _resize_rows(source, *rows, *columns, np.empty(source.shape[1], np.float32), out, start, stop)

    parallel_ranges(run, height, rows_per_piece(max(width, array.shape[1])))
    return out.reshape(height, width, *array.shape[2:])


def cubic_taps(centres: Doubles, step: float, length: int) -> Taps:
    """Catmull-Rom samples at `centres`, `step` apart, of `length` old samples that lie at 0, 1, 2 and so on.

    The filter has no outer positive lobe, so it leaves no ghost beside an edge.
    """
    stretch = max(step, 1.0)
    count = min(math.ceil(4 * stretch), length)
    first = np.clip(np.floor(centres - 2 * stretch) + 1, 0, length - count)
    t = np.abs(first[:, None] + np.arange(count) - centres[:, None]) / stretch
    weights = np.where(t < 1, (1.5 * t - 2.5) * t * t + 1, -0.5 * (t - 1) * np.minimum(t - 2, 0) ** 2)
    return first.astype(np.int32), (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@functools.lru_cache(maxsize=256)  # a pyramid asks for the same few again and again
def area_taps(old: int, new: int) -> Taps:
    step, index = old / new, np.arange(new)[:, None]
    if new < old:
        count = min(old // new + (2 if old % new else 0), old)
        first = np.minimum(index * old // new, old - count)
        left = first + np.arange(count)
        weights = (np.minimum(left + 1, (index + 1) * step) - np.maximum(left, index * step)) / step
    else:
        count = 1 if new == old else min(2, old)
        centre = np.clip((index + 0.5) * step - 0.5, 0, old - 1)
        first = np.minimum(centre.astype(np.int64), old - count)
        weights = 1 - np.abs(first + np.arange(count) - centre)
    return read_only(first[:, 0], np.int32), read_only(np.maximum(weights, 0))


@kernel
def _resize_rows(
    source: Floats,
    first_row: Indices,
    row_weights: Floats,
    first_column: Indices,
    column_weights: Floats,
    line: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    # Sums are taken relative to the first sample, so that flat regions, such as alpha 1, come out exactly.
    channels = out.shape[2]
    for y in range(start, stop):
        top = np.uint64(first_row[y])
        for i in range(line.shape[0]):
            line[i] = source[top, i]
        for tap in range(1, row_weights.shape[1]):
            row, weight = top + np.uint64(tap), row_weights[y, tap]
            for i in range(line.shape[0]):
                line[i] += weight * (source[row, i] - source[top, i])
        for c in range(channels):
            for x in range(out.shape[1]):
                left = first_column[x] * channels + c
                total = base = line[np.uint64(left)]
                for tap in range(1, column_weights.shape[1]):
                    total += column_weights[x, tap] * (line[np.uint64(left + tap * channels)] - base)
                out[y, x, c] = total


def distance_to(mask: Mask) -> Floats:
    """Each pixel's exact Euclidean distance to the nearest set pixel; infinite if none is set.

    Felzenszwalb and Huttenlocher, "Distance Transforms of Sampled Functions", 2012.
    """
    height, width = mask.shape
    distance = np.empty((height, width), np.float32)
    _distance_along_columns(read_only(mask, np.bool_), distance)
    parallel_ranges(
        lambda start, stop: _distance_across_rows(distance[start:stop], np.empty((3, width))),
        height,
        rows_per_piece(width),
    )
    return distance


def distance_across(inside: Mask) -> Floats:
    """Each pixel's distance to the other side of a mask's edge; a million if it has no edge."""
    return np.minimum(distance_to(inside) + distance_to(~inside), 1e6)


@kernel
def _distance_along_columns(mask: Mask, distance: Floats) -> None:
    height, width = mask.shape
    zero, one, far = np.float32(0), np.float32(1), np.float32(np.inf)
    for y in range(height):
        for x in range(width):
            above = distance[y - 1, x] if y else far
            distance[y, x] = zero if mask[y, x] else above + one
    for y in range(height - 2, -1, -1):
        for x in range(width):
            here, below = distance[y, x], distance[y + 1, x] + one
            distance[y, x] = below if below < here else here


@kernel
def _distance_across_rows(distance: Floats, envelope: Doubles) -> None:
    """Each column is a parabola; `envelope` holds the lowest ones' apex, value at x = 0, and first x."""
    height, width = distance.shape
    for y in range(height):
        count = 0
        for x in range(width):
            rise = np.float64(distance[y, x])
            if rise == np.inf:
                continue
            if rise == 0 and 0 < x < width - 1 and distance[y, x - 1] == 0 and distance[y, x + 1] == 0:
                continue  # inside a run of set pixels, whose ends are nearer to everything else
            value, takeover = rise * rise + x * x, -np.inf
            while count:
                takeover = (value - envelope[1, count - 1]) / (2 * (x - envelope[0, count - 1]))
                if takeover > envelope[2, count - 1]:
                    break
                count -= 1
            envelope[0, count], envelope[1, count], envelope[2, count] = x, value, takeover
            count += 1
        lowest = 0
        for x in range(width if count else 0):
            while lowest + 1 < count and envelope[2, lowest + 1] < x:
                lowest += 1
            if distance[y, x] != 0:
                distance[y, x] = np.sqrt(x * (x - 2 * envelope[0, lowest]) + envelope[1, lowest])
