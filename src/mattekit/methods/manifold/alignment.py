"""Whole alignment (Li et al., eq. 9): add every window's block into one system over the unknown pixels."""

import functools
from collections.abc import Callable

import numpy as np

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import BRICK, LANES
from mattekit.runtime.threads import parallel_map
from mattekit.solvers.stencil import System, cells_of
from mattekit.types import FOREGROUND, UNKNOWN, Colours, Doubles, Indices, Trimap

_BAND_ROWS = 32  # of windows; more than any window is tall
_CHUNK_ENTRIES = 1 << 17  # block entries made at a time: 1 MiB stays in cache


def align(
    colours: Colours, trimap: Trimap, blocks: Callable[[Doubles], Doubles], window: int, spacing: int
) -> System:
    """Assemble the system from each window that holds an unknown pixel. Known pixels move to the right side."""
    system = System.empty(trimap, radius=window - 1)
    colours = np.ascontiguousarray(colours)
    chunk = LANES * max(1, _CHUNK_ENTRIES // (LANES * window**4))

    def add_band(corners: Indices) -> None:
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

    needed, rows = _needed_windows(trimap, window, spacing), _BAND_ROWS * spacing
    bands = np.split(needed, np.searchsorted(needed[:, 0], np.arange(rows, len(trimap), rows)))
    for parity in (0, 1):  # neighbouring bands add to the same pixels
        parallel_map(add_band, bands[parity::2])
    return system


def _needed_windows(trimap: Trimap, window: int, spacing: int) -> Indices:
    """The top-left corners of the windows that hold an unknown pixel, in raster order.

    They are evenly spaced, with a last window flush against each edge so that every pixel is covered.
    """
    needed = trimap == UNKNOWN
    for _ in range(2):  # down, and then across
        count = len(needed) - window + 1
        needed = functools.reduce(np.logical_or, (needed[shift : shift + count] for shift in range(window)))
        for skipped in range(1, spacing):
            needed[skipped:-1:spacing] = False
        needed = needed.T
    return cells_of(needed)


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
