"""Cover a trimap's unknown pixels with overlapping tiles whose weights add up to one, so no seam shows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mattekit.imaging.filters import ramp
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


def plan_tiles(trimap: Trimap, *, most: int, margin: int) -> list[Tile]:
    """Tiles of at most about `most` pixels, each seeing `margin` beyond its unknown ones."""

    def cut_up(box: _Box) -> list[_Box]:
        if not box.cells.any():
            return []
        bounds = extent(box.cells)
        starts = box.starts[0] + bounds[0].start, box.starts[1] + bounds[1].start
        box = _Box(starts, box.cells[bounds], box.cuts)
        area = math.prod(rounded(length * _CELL + 2 * margin) for length in box.cells.shape)
        if area <= most or max(box.cells.shape) < _LEAST_CUT:
            return [box]
        return [part for half in _halves(box) for part in cut_up(half)]

    boxes = cut_up(_Box((0, 0), occupied_cells(trimap == UNKNOWN, _CELL)))
    # The most work first, so that no core is left with much at the end.
    boxes.sort(key=lambda box: -np.count_nonzero(box.cells))
    return [(_span(box, 0, margin, len(trimap)), _span(box, 1, margin, trimap.shape[1])) for box in boxes]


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


def cropped(picture: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """Part of a picture, with its last row and column repeated where the part overhangs."""
    part = picture[rows, columns]
    missing = [
        (0, span.stop - span.start - length)
        for span, length in zip((rows, columns), part.shape, strict=False)
    ]
    return np.pad(part, missing + [(0, 0)] * (part.ndim - 2), mode="edge")


def rounded(length: int) -> int:
    """Up to a length that every stride of the network divides."""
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
    size = rounded(min(high + margin, length) - max(low - margin, 0))
    # What rounding adds is shared between the two sides. Hints are kept on a grid of 4.
    first = max(min((low + high - size) // 2, length - size + 3), 0) // 4 * 4
    return Span(slice(first, first + size), slice(low, high), weights)
