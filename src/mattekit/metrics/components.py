"""The connectivity error (Rhemann et al., CVPR 2009), unweighted as in Deep Image Matting's evaluation."""

import numpy as np

from mattekit.compiler import kernel, subroutine
from mattekit.metrics.comparison import Comparison, Levels
from mattekit.types import Indices

_STEPS = 10

# Single precision decides which side of a threshold values such as 153/255 fall on.
_ALPHAS = np.arange(256, dtype=np.float32) / np.float32(255)
_THRESHOLDS = (np.arange(_STEPS + 1) / _STEPS).astype(np.float32)
_EXCESS = _ALPHAS - _THRESHOLDS[:, None]
_PHI = 1 - _EXCESS * (np.float32(0.15) <= _EXCESS)  # by the step last reached, then by 8-bit alpha

_LEFT, _RIGHT, _PARENT, _AREA = range(4)


def connectivity_error(pair: Comparison) -> float:
    """The sum over the region of the difference between the mattes' degrees of connectedness."""
    height, width = pair.region.shape
    shared = np.minimum(pair.alpha, pair.truth)
    reached = np.zeros_like(shared)
    # Room for a checkerboard; pages that real mattes never touch cost nothing.
    runs = np.empty((height * ((width + 1) // 2), 4), np.int32)
    first_run = np.empty(height + 1, np.int32)
    for step in range(1, _STEPS + 1):
        _label_runs(shared, int(np.searchsorted(_ALPHAS, _THRESHOLDS[step])), runs, first_run)
        if not _raise_largest(runs, first_run, reached, step):
            break
    differing = pair.region & (pair.alpha != pair.truth)
    steps = reached[differing]
    gaps = _PHI[steps, pair.alpha[differing]] - _PHI[steps, pair.truth[differing]]
    return float(np.abs(gaps).sum(dtype=np.float64))


@kernel
def _label_runs(shared: Levels, least: int, runs: Indices, first_run: Indices) -> None:
    """Find each row's runs of pixels that reach `least`, and unite those that touch from row to row."""
    height, width = shared.shape
    count = 0
    for y in range(height):
        row, above = shared[y], first_run[y - 1] if y else 0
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
            runs[count, _LEFT], runs[count, _RIGHT] = left, x
            runs[count, _PARENT], runs[count, _AREA] = count, x - left
            while above < first_run[y] and runs[above, _LEFT] < x:
                if runs[above, _RIGHT] > left:
                    _unite(runs, above, count)
                if runs[above, _RIGHT] > x:
                    break  # it may touch the next run too
                above += 1
            count += 1
    first_run[height] = count


@subroutine
def _root(runs: Indices, run: int) -> int:
    while runs[run, _PARENT] != run:
        runs[run, _PARENT] = runs[runs[run, _PARENT], _PARENT]
        run = runs[run, _PARENT]
    return run


@subroutine
def _unite(runs: Indices, one: int, other: int) -> None:
    """The earlier run stays the root, so that a parent always comes before its children."""
    one, other = _root(runs, one), _root(runs, other)
    if one != other:
        root, child = min(one, other), max(one, other)
        runs[child, _PARENT] = root
        runs[root, _AREA] += runs[child, _AREA]


@kernel
def _raise_largest(runs: Indices, first_run: Indices, reached: Levels, step: int) -> bool:
    """Raise to `step` the largest component's pixels that never fell outside; false if there is none."""
    height = reached.shape[0]
    largest = 0
    for run in range(first_run[height]):
        runs[run, _PARENT] = runs[runs[run, _PARENT], _PARENT]
        if runs[run, _AREA] > runs[largest, _AREA]:  # a root outweighs its children
            largest = run
    for y in range(height):
        for run in range(first_run[y], first_run[y + 1]):
            if runs[run, _PARENT] == largest:
                span = reached[y, runs[run, _LEFT] : runs[run, _RIGHT]]
                for x in range(span.shape[0]):
                    span[x] += span[x] == step - 1
    return bool(first_run[height])
