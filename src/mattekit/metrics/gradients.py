"""The gradient error (Rhemann et al., CVPR 2009), with the filter of Deep Image Matting's evaluation."""

import numpy as np

from mattekit.metrics.comparison import Comparison, Levels
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Doubles, Mask

_SIGMA = 1.4
_RADIUS = 4

# The 9×9 filter is the outer product of these two, so it has unit norm when they do.
_OFFSETS = np.arange(-_RADIUS, _RADIUS + 1)
_SMOOTH = np.exp(-(_OFFSETS**2) / (2 * _SIGMA**2))
_SLOPE = _OFFSETS * _SMOOTH
_SMOOTH, _SLOPE = (taps[_RADIUS:] / np.linalg.norm(taps) for taps in (_SMOOTH, _SLOPE))


def gradient_error(pair: Comparison) -> float:
    """The sum over the region of the squared difference between the mattes' gradient magnitudes."""
    height, width = pair.region.shape
    # A derivative ignores the offset, so stretching a matte to 0..1 only scales it.
    gains = np.array([1 / max(int(np.ptp(matte)), 1) for matte in (pair.alpha, pair.truth)])

    def run(start: int, stop: int) -> float:
        lines = np.empty((4, width + 2 * _RADIUS))
        return _sum_rows(pair.alpha, pair.truth, pair.region, gains, lines, start, stop)

    return sum(parallel_ranges(run, height, rows_per_piece(width)))


@kernel
def _sum_rows(
    alpha: Levels, truth: Levels, region: Mask, gains: Doubles, lines: Doubles, start: int, stop: int
) -> float:
    total = 0.0
    for y in range(start, stop):
        scored = 0
        for x in range(region.shape[1]):
            scored += region[y, x]
        if scored == 0:
            continue
        _magnitudes(alpha, y, lines[0], lines[1], lines[2])
        _magnitudes(truth, y, lines[0], lines[1], lines[3])
        for x in range(region.shape[1]):
            if region[y, x]:
                difference = gains[0] * lines[2, x] - gains[1] * lines[3, x]
                total += difference * difference
    return total


@subroutine
def _magnitudes(matte: Levels, y: int, smoothed: Doubles, sloped: Doubles, out: Doubles) -> None:
    """One row's gradient magnitudes: filter down the columns into two padded lines, then along those."""
    height, width = matte.shape
    for x in range(width):
        smoothed[x + _RADIUS] = _SMOOTH[0] * matte[y, x]
        sloped[x + _RADIUS] = 0.0
    for tap in range(1, _RADIUS + 1):
        above, below = matte[max(y - tap, 0)], matte[min(y + tap, height - 1)]
        for x in range(width):
            upper, lower = np.float64(above[x]), np.float64(below[x])
            smoothed[x + _RADIUS] += _SMOOTH[tap] * (lower + upper)
            sloped[x + _RADIUS] += _SLOPE[tap] * (lower - upper)
    last = width + _RADIUS - 1
    for x in range(_RADIUS):
        smoothed[x], smoothed[last + 1 + x] = smoothed[_RADIUS], smoothed[last]
        sloped[x], sloped[last + 1 + x] = sloped[_RADIUS], sloped[last]
    for x in range(width):
        across, down = 0.0, _SMOOTH[0] * sloped[x + _RADIUS]
        for tap in range(1, _RADIUS + 1):
            left, right = np.uint64(x + _RADIUS - tap), np.uint64(x + _RADIUS + tap)
            across += _SLOPE[tap] * (smoothed[right] - smoothed[left])
            down += _SMOOTH[tap] * (sloped[right] + sloped[left])
        out[x] = np.sqrt(across * across + down * down)
