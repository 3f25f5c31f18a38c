"""Whole alignment (Li et al., eq. 9): add every window's block into one system over the unknown pixels."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import BRICK, LANES
from mattekit.runtime.threads import parallel_map
from mattekit.solvers.stencil import System
from mattekit.types import FOREGROUND, UNKNOWN, Colours, Doubles, Indices, Trimap

_BAND_ROWS = 32
_CHUNK_ENTRIES = 1 << 17  # block entries made at a time: 1 MiB stays in cache


def align(
    colours: Colours, trimap: Trimap, blocks: Callable[[Doubles], Doubles], window: int, spacing: int
) -> System:
    """Assemble the system from each window that holds an unknown pixel. Known pixels move to the right side."""
    system = System.empty(trimap, radius=window - 1)
    colours = np.require(colours, requirements=["C", "W"])  # numba would compile again for a read-only array
    tops, lefts = (_window_starts(length, window, spacing) for length in trimap.shape)
    chunk = LANES * max(1, _CHUNK_ENTRIES // (LANES * window**4))

    def add_band(band_tops: NDArray[np.intp]) -> None:
        corners = _needed_windows(trimap, band_tops, lefts, window)
        for start in range(0, len(corners), chunk):
            part = corners[start : start + chunk]
            windows = np.empty((-(-len(part) // LANES), 3, window * window, LANES))
            _gather_windows(colours, part, window, windows)
            _add_blocks(
                blocks(windows).ravel(),
                part,
                window,
                system.trimap,
                system.numbers,
                system.stencil.ravel(),
                system.rhs,
            )

    rows = max(_BAND_ROWS, window)
    bands = [tops[start : start + rows] for start in range(0, len(tops), rows)]
    for parity in (0, 1):  # neighbouring bands add to the same pixels
        parallel_map(add_band, bands[parity::2])
    return system


def _window_starts(length: int, window: int, spacing: int) -> NDArray[np.intp]:
    """Evenly spaced, with a last window flush against the edge so that every pixel is covered."""
    return np.append(np.arange(0, length - window, spacing), length - window)


def _needed_windows(trimap: Trimap, tops: NDArray[np.intp], lefts: NDArray[np.intp], window: int) -> Indices:
    """The top-left corners of the windows that hold an unknown pixel."""
    in_column = np.logical_or.reduce([trimap[tops + dy] == UNKNOWN for dy in range(window)])
    reach = in_column.shape[1] - window + 1
    needed = np.logical_or.reduce([in_column[:, dx : dx + reach] for dx in range(window)])
    if len(lefts) < reach:
        needed = needed[:, lefts]
    rows, columns = np.divmod(np.flatnonzero(needed), len(lefts))
    return np.stack([tops[rows], lefts[columns]], axis=1, dtype=np.int32)


@kernel
def _gather_windows(colours: Colours, corners: Indices, window: int, windows: Doubles) -> None:
    for slot in range(windows.shape[0] * LANES):
        source = slot if slot < len(corners) else len(corners) - 1
        batch, lane = np.uint64(slot // LANES), np.uint64(slot % LANES)
        for dy in range(window):
            for dx in range(window):
                y, x = np.uint64(corners[source, 0] + dy), np.uint64(corners[source, 1] + dx)
                for channel in range(3):
                    windows[batch, channel, np.uint64(dy * window + dx), lane] = colours[y, x, channel]


@kernel
def _add_blocks(
    blocks: Doubles,
    corners: Indices,
    window: int,
    trimap: Trimap,
    numbers: Indices,
    stencil: Doubles,
    rhs: Doubles,
) -> None:
    for slot in range(len(corners)):
        top, left = corners[slot, 0], corners[slot, 1]
        inside = window == 3
        for dy in range(3):
            for dx in range(3):
                inside &= trimap[np.uint64(top + dy), np.uint64(left + dx)] == UNKNOWN
        if inside:  # the usual case: with constants, the loops unroll and the tests vanish
            three = int(np.intp(3))  # numba would compile the subroutine again for a literal
            _add_block(blocks, slot, top, left, three, inside, trimap, numbers, stencil, rhs)
        else:
            _add_block(blocks, slot, top, left, window, inside, trimap, numbers, stencil, rhs)


@subroutine
def _add_block(
    blocks: Doubles, slot: int, top: int, left: int, window: int, all_unknown: bool,
    trimap: Trimap, numbers: Indices, stencil: Doubles, rhs: Doubles,
) -> None:  # fmt: skip
    """`blocks` and `stencil` come flat, so that the compiler sees their strides."""
    index = np.uint64  # spares numba's test for negative indices, which would be most of the work here
    pixels, side = window * window, 2 * window - 1
    for row in range(window):
        for column in range(window):
            y, x = top + row, left + column
            if not all_unknown and trimap[index(y), index(x)] != UNKNOWN:
                continue
            brick, lane = numbers[index(y // BRICK), index(x // BRICK)], y % BRICK * BRICK + x % BRICK
            source = (slot // LANES * pixels + row * window + column) * pixels * LANES + slot % LANES
            target = ((brick * side + window - 1 - row) * side + window - 1 - column) * LANES + lane
            for dy in range(window):
                for dx in range(window):
                    entry = blocks[index(source + (dy * window + dx) * LANES)]
                    label = UNKNOWN if all_unknown else trimap[index(top + dy), index(left + dx)]
                    if label == UNKNOWN:
                        stencil[index(target + (dy * side + dx) * LANES)] += entry
                    else:
                        rhs[index(brick), index(lane)] -= entry * (0.5 if label == FOREGROUND else -0.5)
