"""The 4-connected regions of a picture, as runs of pixels along its rows."""

import numpy as np
from numpy.typing import NDArray

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.types import Doubles, Floats, Indices, Mask

LEFT, RIGHT, PARENT, AREA = range(4)


def room_for_runs(height: int, width: int) -> tuple[Indices, Indices]:
    """The arrays that `label_runs` fills. They fit a checkerboard; pages that are never touched cost nothing."""
    return np.empty((height * ((width + 1) // 2), 4), np.int32), np.empty(height + 1, np.int32)


def extent(mask: Mask, margin: int = 0, grid: int = 1) -> tuple[slice, slice]:
    """The rows and columns within `margin` of a mask's pixels, from a multiple of `grid`. It must have some."""
    rows, columns = (
        slice(max(int(lines[0]) - margin, 0) // grid * grid, int(lines[-1]) + 1 + margin)
        for lines in (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    )
    return rows, columns


def region_peaks(values: Floats) -> Floats:
    """For each positive pixel, the largest value in its region of positive pixels; elsewhere 0."""
    runs, first_run = room_for_runs(*values.shape)
    label_runs((values > 0).view(np.uint8), 1, runs, first_run)
    peaks = np.zeros_like(values)
    _spread_peaks(values, runs, first_run, np.zeros(first_run[-1], np.float32), peaks)
    return peaks


def region_boxes(values: Floats, least: float) -> tuple[Indices, Doubles]:
    """Each region of pixels that reach `least`: its (top, left, bottom, right), and the sum of its values."""
    height, width = values.shape
    inside = values >= least
    runs, first_run = room_for_runs(height, width)
    label_runs(inside.view(np.uint8), 1, runs, first_run)
    runs, rows = runs[: first_run[-1]], np.repeat(np.arange(height, dtype=np.int32), np.diff(first_run))
    roots, region = np.unique(runs[:, PARENT], return_inverse=True)
    boxes = np.stack([rows[roots], runs[roots, LEFT], rows[roots], runs[roots, RIGHT]], axis=1)
    np.minimum.at(boxes[:, 1], region, runs[:, LEFT])
    np.maximum.at(boxes[:, 2], region, rows + 1)
    np.maximum.at(boxes[:, 3], region, runs[:, RIGHT])
    lengths = runs[:, RIGHT] - runs[:, LEFT]
    sums = np.bincount(region, np.add.reduceat(values[inside], np.cumsum(lengths) - lengths))
    return boxes, sums.astype(np.float64)


def regions_touching(mask: Mask, anchor: Mask) -> Mask:
    """The regions of `mask` that have a pixel in `anchor`."""
    return region_peaks(np.add(mask, mask & anchor, dtype=np.float32)) > 1


def region_areas(mask: Mask) -> Indices:
    """For each set pixel, the number of pixels in its region; elsewhere 0."""
    runs, first_run = room_for_runs(*mask.shape)
    label_runs(np.array(mask, np.uint8), 1, runs, first_run)
    runs, areas = runs[: first_run[-1]], np.zeros(mask.shape, np.int32)
    areas[mask] = np.repeat(runs[runs[:, PARENT], AREA], runs[:, RIGHT] - runs[:, LEFT])
    return areas


@kernel
def _spread_peaks(values: Floats, runs: Indices, first_run: Indices, highest: Floats, peaks: Floats) -> None:
    for y in range(len(values)):
        for run in range(first_run[y], first_run[y + 1]):
            root = runs[run, PARENT]
            for x in range(runs[run, LEFT], runs[run, RIGHT]):
                highest[root] = max(highest[root], values[y, x])
    for y in range(len(values)):
        for run in range(first_run[y], first_run[y + 1]):
            peaks[y, runs[run, LEFT] : runs[run, RIGHT]] = highest[runs[run, PARENT]]


@kernel
def label_runs(levels: NDArray[np.uint8], least: int, runs: Indices, first_run: Indices) -> None:
    """Find each row's runs of pixels that reach `least`, and unite those that touch from row to row.

    Afterwards each run's PARENT is the first run of its region, whose AREA is the region's.
    """
    height, width = levels.shape
    count = 0
    for y in range(height):
        row, above = levels[y], first_run[y - 1] if y else 0
        first_run[y] = count
        x = 0
        while True:
            while x < width and row[np.uint64(x)] < least:
                x += 1
            if x == width:
                break
            left = x
            while x < width and row[np.uint64(x)] >= least:
                x += 1
            runs[count, LEFT], runs[count, RIGHT] = left, x
            runs[count, PARENT], runs[count, AREA] = count, x - left
            while above < first_run[y] and runs[above, LEFT] < x:
                if runs[above, RIGHT] > left:
                    _unite(runs, above, count)
                if runs[above, RIGHT] > x:
                    break  # it may touch the next run too
                above += 1
            count += 1
    first_run[height] = count
    for run in range(count):
        runs[run, PARENT] = runs[runs[run, PARENT], PARENT]


@subroutine
def _root(runs: Indices, run: int) -> int:
    while runs[run, PARENT] != run:
        runs[run, PARENT] = runs[runs[run, PARENT], PARENT]
        run = runs[run, PARENT]
    return run


@subroutine
def _unite(runs: Indices, one: int, other: int) -> None:
    """The earlier run stays the root, so that a parent always comes before its children."""
    one, other = _root(runs, one), _root(runs, other)
    if one != other:
        root, child = min(one, other), max(one, other)
        runs[child, PARENT] = root
        runs[root, AREA] += runs[child, AREA]
