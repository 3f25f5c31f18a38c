"""Sharing a sparse grid among threads, in a way that does not depend on their number."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from mattekit.runtime.compiler import bound
from mattekit.runtime.threads import parallel_map
from mattekit.types import Indices

Stage: TypeAlias = list[Callable[[], float | None]]
"""Calls that may run side by side."""

_SMALLEST_SHARED = 2500  # bricks to sweep; with fewer, waking a thread costs more than it saves
_LARGEST_BAND = 8192


class Bands:
    """Runs of whole rows of a sparse grid, tall enough that a band's stencils reach only the two next to it."""

    def __init__(self, rows: Indices, reach: int, cost: float = 1.0) -> None:
        """`rows` holds each item's row, in order. An item is felt `reach` rows away, and costs `cost` bricks."""
        self._rows, self._reach = rows, reach
        work = cost * len(rows)
        count = 1 if work < _SMALLEST_SHARED else 4 * math.ceil(work / (4 * _LARGEST_BAND))
        first_rows = [int(rows[0])]
        for band in range(1, count):
            first_rows.append(max(int(rows[band * len(rows) // count]), first_rows[-1] + reach))
        edges = [*np.searchsorted(rows, first_rows).tolist(), len(rows)]
        self.ranges = list(itertools.pairwise(edges))

    def for_setting_up(self) -> "Bands":
        """The same grid, for work that costs many sweeps and so is worth sharing sooner."""
        return Bands(self._rows, self._reach, cost=4)

    def run(self, function: Callable[..., float | None], *arguments: Any) -> float:
        """Sum `function(*arguments, start, stop)` over bands that do not touch each other's data."""
        return sum(parallel_map(lambda band: function(*arguments, *band) or 0.0, self.ranges))

    def alternate(self, function: Callable[..., None], *arguments: Any) -> None:
        """Call it for bands that do: even bands and then odd ones."""
        for parity in (0, 1):
            parallel_map(lambda band: function(*arguments, *band), self.ranges[parity::2])

    def stage(self, kernel: Callable[..., float | None], *arguments: Any) -> Stage:
        """What `run` would do with a kernel, ready to be done many times."""
        return [bound(kernel, *arguments, *band) for band in self.ranges]


def alternating(stage: Stage) -> list[Stage]:
    """For bands that touch each other's data: the even ones, and then the odd."""
    return [half for half in (stage[::2], stage[1::2]) if half]


def perform(stages: Iterable[Stage]) -> float:
    """Run stages in turn, and sum what their calls return."""
    result = 0.0
    for stage in stages:
        for value in parallel_map(operator.call, stage) if len(stage) > 1 else (stage[0](),):
            result += value or 0.0
    return result
