"""Cover a trimap's unknown pixels with overlapping tiles whose weights add up to one, so no seam shows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mattekit.imaging.filters import erode, ramp
from mattekit.imaging.regions import extent
from mattekit.runtime.threads import parallel_map
from mattekit.solvers.stencil import occupied_cells
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Floats, Mask, Trimap

_CELL = 8
_FADE, _LEAST_CUT = 2, 12  # cells: on each side of a cut; along a box that is worth cutting
_MULTIPLE = 32


@dataclass(frozen=True)
class Span:
    """A tile along one axis: what is seen, the part of that which is answered for, and with what weight."""

    seen: slice
    answered: slice
    weights: Floats

    @property
    def within(self) -> slice:
        """`answered`, counted from the start of `seen`."""
        return slice(self.answered.start - self.seen.start, self.answered.stop - self.seen.start)


Tile = tuple[Span, Span]


class _Box(NamedTuple):
    """Some cells, and the cuts that bound them, as (axis, cell, whether the box lies after it)."""

    starts: tuple[int, int]
    cells: Mask
    cuts: tuple[tuple[int, int, bool], ...] = ()


def plan_tiles(trimap: Trimap, *, most: int, margin: int, overhead: float = math.inf) -> list[Tile]:
    """Tiles of at most about `most` pixels, each seeing `margin` beyond its unknown ones.

    The picture is cut in two again and again. A cut is kept where it saves more pixels than a tile's `overhead`.
    """
    cells = occupied_cells(trimap == UNKNOWN, _CELL)

    def cheapest(box: _Box) -> tuple[float, list[_Box]]:
        if not box.cells.any():
            return 0, []
        bounds = extent(box.cells)
        starts = box.starts[0] + bounds[0].start, box.starts[1] + bounds[1].start
        box = _Box(starts, box.cells[bounds], box.cuts)
        area = math.prod(_rounded(length * _CELL + 2 * margin) for length in box.cells.shape)
        # No cut can save more than the cells that hold nothing.
        spare = (box.cells.size - np.count_nonzero(box.cells)) * _CELL**2
        if max(box.cells.shape) < _LEAST_CUT or (area <= most and spare < 2 * overhead):
            return area, [box]
        (first, boxes), (second, others) = map(cheapest, _halves(box))
        cost = first + second + min(overhead, most)
        return (cost, boxes + others) if cost < area or area > most else (area, [box])

    boxes = cheapest(_Box((0, 0), cells))[1]
    tiles = [(_span(box, 0, margin, len(trimap)), _span(box, 1, margin, trimap.shape[1])) for box in boxes]
    # The largest first, so that no core is left with one at the end.
    return sorted(tiles, key=lambda tile: -len(tile[0].weights) * len(tile[1].weights))


def is_narrow(trimap: Trimap) -> bool:
    """Whether nearly all of the unknown region is a band under 50 pixels wide."""
    cells = occupied_cells(trimap == UNKNOWN, _CELL)
    return bool(np.count_nonzero(erode(cells, 3)) < 0.1 * np.count_nonzero(cells))


def blend_tiles(
    trimap: Trimap, tiles: list[Tile], matte: Callable[[slice, slice], Alpha], at_once: int = 1
) -> Alpha:
    """One matte from `matte(rows, columns)` of what each tile sees. Known pixels come back exactly."""

    def weighted(tile: Tile) -> Alpha:
        down, across = tile
        return matte(down.seen, across.seen)[down.within, across.within] * (
            down.weights[:, None] * across.weights
        )

    alpha = np.zeros(trimap.shape, np.float32)
    for (down, across), part in zip(tiles, parallel_map(weighted, tiles, at_once), strict=True):
        alpha[down.answered, across.answered] += part
    np.copyto(alpha, trimap == FOREGROUND, where=trimap != UNKNOWN)
    return alpha


def _halves(box: _Box) -> tuple[_Box, _Box]:
    """Across its longer side. They share the cells beside the cut, over which one fades into the other."""
    axis = int(box.cells.shape[1] > box.cells.shape[0])
    middle = box.cells.shape[axis] // 2
    before, after = (
        box.cells[(slice(None),) * axis + (part,)]
        for part in (slice(middle + _FADE), slice(middle - _FADE, None))
    )
    cut = box.starts[axis] + middle
    later = (box.starts[0], cut - _FADE) if axis else (cut - _FADE, box.starts[1])
    return (
        _Box(box.starts, before, (*box.cuts, (axis, cut, False))),
        _Box(later, after, (*box.cuts, (axis, cut, True))),
    )


def _rounded(length: int) -> int:
    return -(-length // _MULTIPLE) * _MULTIPLE


def _span(box: _Box, axis: int, margin: int, length: int) -> Span:
    low = box.starts[axis] * _CELL
    high = min(low + box.cells.shape[axis] * _CELL, length)
    # The weights are short binary fractions, so their products and sums are exact, and solid stays 1.
    places, weights = np.arange(low, high, dtype=np.float32) + 0.5, np.ones(high - low, np.float32)
    for along, cut, after in box.cuts:
        if along == axis:
            rise = ramp(places, (cut - _FADE) * _CELL, (cut + _FADE) * _CELL)
            weights *= rise if after else 1 - rise
    size = _rounded(min(high + margin, length) - max(low - margin, 0))
    # What rounding adds is shared between the two sides. Hints are kept on a grid of 4.
    first = max(min((low + high - size) // 2, length - size + 3), 0) // 4 * 4
    return Span(slice(first, first + size), slice(low, high), weights)
