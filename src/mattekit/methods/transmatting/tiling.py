"""Cover a trimap's unknown pixels with overlapping tiles whose weights add up to one, so no seam shows."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mattekit.runtime.threads import parallel_map
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Floats, Mask, Trimap

_FADE = 16  # each side of a border between cores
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


def plan_tiles(trimap: Trimap, *, core: int, margin: int) -> list[Tile]:
    """Tiles about `core` wide, each trimmed to its unknown pixels and seeing `margin` beyond them."""
    unknown = trimap == UNKNOWN
    if not unknown.any():
        return []
    bounds = _bounds(unknown)
    whole = (
        math.prod(stop - start + 2 * margin for start, stop in bounds) <= 3 * core**2
    )  # cheaper than overlaps
    axes = [_fades(start, stop, 1 if whole else math.ceil((stop - start) / core)) for start, stop in bounds]
    tiles = []
    for (top, down), (left, across) in itertools.product(*axes):
        part = unknown[top : top + len(down), left : left + len(across)]
        if part.any():
            rows, columns = _bounds(part)
            tiles.append(
                (
                    _span(top, down, *rows, margin, len(trimap)),
                    _span(left, across, *columns, margin, trimap.shape[1]),
                )
            )
    return tiles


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


def _bounds(mask: Mask) -> list[tuple[int, int]]:
    lines = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return [(int(line[0]), int(line[-1]) + 1) for line in lines]


def _fades(start: int, stop: int, count: int) -> list[tuple[int, Floats]]:
    """Where each of `count` pieces of a range starts, and its weights, which fade into its neighbours'."""
    borders = np.linspace(start, stop, count + 1).astype(int).tolist()
    # The weights are short binary fractions, so their products and sums are exact, and solid stays 1.
    rise = (np.arange(2 * _FADE, dtype=np.float32) + 0.5) / (2 * _FADE)
    pieces = []
    for low, high in itertools.pairwise(borders):
        first, last = max(low - _FADE, start), min(high + _FADE, stop)
        weights = np.ones(last - first, np.float32)
        if low > start:
            weights[: len(rise)] = rise
        if high < stop:
            weights[-len(rise) :] = 1 - rise
        pieces.append((first, weights))
    return pieces


def _span(origin: int, weights: Floats, low: int, high: int, margin: int, length: int) -> Span:
    first = max(origin + low - margin, 0) // 4 * 4  # hints are kept on a grid of 4
    size = math.ceil((min(origin + high + margin, length) - first) / _MULTIPLE) * _MULTIPLE
    return Span(slice(first, first + size), slice(origin + low, origin + high), weights[low:high])
