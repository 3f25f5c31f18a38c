"""The connectivity error (Rhemann et al., CVPR 2009), unweighted as in Deep Image Matting's evaluation."""

import numpy as np

from mattekit.imaging.regions import AREA, LEFT, PARENT, RIGHT, label_runs, room_for_runs
from mattekit.metrics.comparison import Comparison, Levels
from mattekit.runtime.compiler import kernel
from mattekit.types import Indices

_STEPS = 10

# Single precision decides which side of a threshold values such as 153/255 fall on.
_ALPHAS = np.arange(256, dtype=np.float32) / np.float32(255)
_THRESHOLDS = (np.arange(_STEPS + 1) / _STEPS).astype(np.float32)
_EXCESS = _ALPHAS - _THRESHOLDS[:, None]
_PHI = 1 - _EXCESS * (np.float32(0.15) <= _EXCESS)  # by the step last reached, then by 8-bit alpha


def connectivity_error(pair: Comparison) -> float:
    """The sum over the region of the difference between the mattes' degrees of connectedness."""
    shared = np.minimum(pair.alpha, pair.truth)
    reached = np.zeros_like(shared)
    runs, first_run = room_for_runs(*shared.shape)
    for step in range(1, _STEPS + 1):
        label_runs(shared, int(np.searchsorted(_ALPHAS, _THRESHOLDS[step])), runs, first_run)
        if not _raise_largest(runs, first_run, reached, step):
            break
    differing = pair.region & (pair.alpha != pair.truth)
    steps = reached[differing]
    gaps = _PHI[steps, pair.alpha[differing]] - _PHI[steps, pair.truth[differing]]
    return float(np.abs(gaps).sum(dtype=np.float64))


@kernel
def _raise_largest(runs: Indices, first_run: Indices, reached: Levels, step: int) -> bool:
    """Raise to `step` the largest component's pixels that never fell outside; false if there is none."""
    height = reached.shape[0]
    largest = 0
    for run in range(first_run[height]):
        if runs[run, AREA] > runs[largest, AREA]:  # a root outweighs its children
            largest = run
    for y in range(height):
        for run in range(first_run[y], first_run[y + 1]):
            if runs[run, PARENT] == largest:
                span = reached[y, runs[run, LEFT] : runs[run, RIGHT]]
                for x in range(span.shape[0]):
                    span[x] += span[x] == step - 1
    return bool(first_run[height])
