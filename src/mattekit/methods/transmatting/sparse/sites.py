"""The places of a grid at which features are kept, and which of them a layer reads for each."""

from functools import cached_property

import numpy as np

from mattekit.runtime.compiler import kernel
from mattekit.types import Indices, Mask

OUTSIDE, ABSENT = 0, -1


class Sites:
    """Some places of a grid, numbered from 1 in raster order. Row 0 of their features stands for the padding.

    Attributes:
        places: each one's row and column in `numbers`. The padding borrows site 1's.
        numbers: the grid within a border of `OUTSIDE`, with `ABSENT` where there is no site.
    """

    def __init__(self, present: Mask) -> None:
        self.places = np.empty((np.count_nonzero(present) + 1, 2), np.int32)
        self.numbers = np.zeros([length + 2 for length in present.shape], np.int32)
        _number(np.ascontiguousarray(present), self.places, self.numbers)
        self.shape, self.places[0] = present.shape, self.places[1]

    def __len__(self) -> int:
        return len(self.places)

    def doublings_from(self, coarse: "Sites") -> int:
        return (self.shape[0] // coarse.shape[0]).bit_length() - 1

    def of(self, grid: np.ndarray) -> np.ndarray:
        """A whole grid's values at the sites."""
        return grid.reshape(-1, *grid.shape[2:]).take(self._flat, axis=0)

    def within(self, wider: "Sites") -> Indices:
        """What a 1×1 convolution reads from sites that include these: sites × 1."""
        return wider.numbers.take(self.places[:, :1] * np.intp(self.shape[1] + 2) + self.places[:, 1:])

    def taps(self, source: "Sites", stride: int = 1) -> Indices:
        """What a 3×3 convolution reads: sites × 9.

        The nearest tap stands in for an absent one. Sites end in known regions, where features change slowly.
        """
        taps = np.empty((len(self), 9), np.int32)
        _find_taps(self.places, source.numbers, stride, _STAND_INS, taps)
        return taps

    @cached_property
    def itself(self) -> Indices:
        return np.arange(len(self), dtype=np.int32)[:, None]

    @cached_property
    def around(self) -> Indices:
        return self.taps(self)

    def windows(self, side: int, margin: int) -> Indices:
        """The sites of each window that has any, with 0 for the rest. Windows start `margin` before the grid."""
        grid = self.numbers[1:-1, 1:-1]
        rows, columns = (-(-(length + margin) // side) for length in grid.shape)
        padded = np.zeros((rows * side, columns * side), np.int32)
        np.maximum(grid, 0, out=padded[margin : margin + len(grid), margin : margin + grid.shape[1]])
        windows = padded.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(-1, side * side)
        return windows[windows.any(axis=1)]

    @cached_property
    def _flat(self) -> np.ndarray:
        return (self.places[:, 0] - 1) * np.intp(self.shape[1]) + (self.places[:, 1] - 1)


def _stand_ins() -> Indices:
    """For each tap, all nine from the nearest to the farthest. Of two as near, the more central comes first."""
    offsets = np.argwhere(np.ones((3, 3))) - 1
    distances = np.square(offsets[:, None] - offsets).sum(axis=2) + 0.1 * np.square(offsets).sum(axis=1)
    return np.argsort(distances, kind="stable").astype(np.int32)


_STAND_INS = _stand_ins()


@kernel
def _number(present: Mask, places: Indices, numbers: Indices) -> None:
    index, count = np.uint64, 0
    for y in range(1, present.shape[0] + 1):
        for x in range(1, present.shape[1] + 1):
            numbers[index(y), index(x)] = ABSENT
            if present[index(y - 1), index(x - 1)]:
                count += 1
                numbers[index(y), index(x)], places[index(count), 0], places[index(count), 1] = count, y, x


@kernel
def _find_taps(places: Indices, numbers: Indices, stride: int, stand_ins: Indices, taps: Indices) -> None:
    index = np.uint64
    for site in range(len(places)):
        top, left = stride * (places[site, 0] - 1), stride * (places[site, 1] - 1)
        for tap in range(9):
            number, choice = numbers[index(top + tap // 3), index(left + tap % 3)], 0
            while (number == ABSENT or (choice and number == OUTSIDE)) and choice < 8:
                choice += 1
                other = stand_ins[tap, choice]
                number = numbers[index(top + other // 3), index(left + other % 3)]
            taps[site, tap] = max(number, OUTSIDE)
