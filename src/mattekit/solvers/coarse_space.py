"""The first coarse space, which holds the mattes that cost least: those locally affine in colour.

Each corner of a brick is a node with four coefficients, and a coarse vector stands for the matte
`Σ hat(node, pixel) · (a_R·R + a_G·G + a_B·B + b)`. That map is P, and the coarse operator is PᵀAP.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import (
    BRICK,
    LANES,
    Lanes,
    aligned_zeros,
    four_totals,
    load,
    load_brick,
    load_row,
    splat,
    store,
    store_row,
)
from mattekit.solvers.coarse import CHANNELS, Level
from mattekit.solvers.stencil import System
from mattekit.types import Colours, Doubles, Floats, Indices

# A node's weight on the pixels of the brick after it. The flat top keeps any 3×3 window from meeting three nodes
# in a row, so nodes couple only to their eight neighbours.
_HAT = np.array([1, 2 / 3, 1 / 3, 0])


class CoarseSpace(NamedTuple):
    """The nodes' level, and P's factors: each brick's R, G, B and 1, and the hats of a brick's four corners."""

    level: Level
    basis: Floats
    corners: Doubles


def build_coarse_space(system: System, colours: Colours) -> CoarseSpace:
    bricks, radius = system.bricks, system.radius
    down, across, spans = _hats(radius)
    first = len(down) // 2 - 1
    corners = np.stack([down[first + i, radius] * across[first + j, radius] for i, j in np.ndindex(2, 2)])
    basis = aligned_zeros(len(bricks), CHANNELS, LANES, dtype=np.float32)
    level = Level.around(bricks, bricks + 1, radius=(radius + 5) // BRICK)
    colours = np.ascontiguousarray(colours)

    def project(start: int, stop: int) -> None:
        halo = np.ones((CHANNELS, BRICK + 2 * radius, BRICK + 2 * radius), np.float32)
        partial = aligned_zeros(2 * radius + 1, len(down), CHANNELS, LANES)
        images = aligned_zeros(len(down), len(down), CHANNELS, LANES)
        _project(
            bricks, system.stencil, system.unknown, colours, down, across, spans, corners, halo, partial,
            images, basis, level.numbers, level.blocks, start, stop,
        )  # fmt: skip

    system.bands.for_setting_up().alternate(project)
    return CoarseSpace(level, basis, corners)


@functools.cache
def _hats(radius: int) -> tuple[Doubles, Doubles, Indices]:
    """Vertical and horizontal hats of the nodes near a brick, at each stencil offset: nodes × side × LANES.

    Also each node's range of offsets at which its hat is not all zero.
    """
    extra = math.ceil((radius - 1) / BRICK)
    nodes = np.arange(-extra, 2 + extra)[:, None, None]
    cell, position = np.divmod(np.arange(-radius, radius + 1)[:, None] + np.arange(BRICK), BRICK)
    weights = (nodes == cell) * _HAT[position] + (nodes == cell + 1) * (1 - _HAT[position])
    down, across = aligned_zeros(2, *weights.shape[:2], LANES)
    down[...], across[...] = np.repeat(weights, BRICK, axis=2), np.tile(weights, BRICK)
    offsets = [np.flatnonzero(hat.any(axis=1)) for hat in weights]
    return down, across, np.array([(used[0], used[-1] + 1) for used in offsets], np.int32)


@kernel
def _project(
    bricks: Indices, stencil: Doubles, unknown: Floats, colours: Colours, down: Doubles, across: Doubles,
    spans: Indices, corners: Doubles, halo: Floats, partial: Doubles, images: Doubles, basis: Floats,
    numbers: Indices, blocks: Doubles, start: int, stop: int,
) -> None:  # fmt: skip
    """Add each brick's share of the coarse operator PᵀAP to `blocks`, and record its colours in `basis`."""
    side, nodes, reach = stencil.shape[1], len(down), blocks.shape[1] // 2
    radius, first = side // 2, nodes // 2 - 1
    last_y, last_x = colours.shape[0] - 1, colours.shape[1] - 1
    for brick in range(start, stop):
        row, column = bricks[brick, 0], bricks[brick, 1]
        for i in range(halo.shape[1]):
            y = BRICK * row + i - radius
            y = 0 if y < 0 else last_y if y > last_y else y
            for j in range(halo.shape[2]):
                x = BRICK * column + j - radius
                x = 0 if x < 0 else last_x if x > last_x else x
                for channel in range(3):
                    halo[channel, i, j] = colours[np.uint64(y), np.uint64(x), channel]

        for channel in range(CHANNELS):
            store(basis, load_brick(halo, channel, radius, radius) * load(unknown, brick), brick, channel)

        # A times each nearby node's basis functions, on this brick. Hats are separable: sum across, then down.
        for dy in range(side):
            for j in range(nodes):
                red = green = blue = plain = splat(0.0)
                for dx in range(spans[j, 0], spans[j, 1]):
                    term = load(stencil, brick, dy, dx) * load(across, j, dx)
                    red += term * load_brick(halo, 0, dy, dx)
                    green += term * load_brick(halo, 1, dy, dx)
                    blue += term * load_brick(halo, 2, dy, dx)
                    plain += term
                _store_four(partial, dy, j, red, green, blue, plain)
        for i in range(nodes):
            for j in range(nodes):
                red = green = blue = plain = splat(0.0)
                for dy in range(spans[i, 0], spans[i, 1]):
                    hat = load(down, i, dy)
                    red += hat * load(partial, dy, j, 0)
                    green += hat * load(partial, dy, j, 1)
                    blue += hat * load(partial, dy, j, 2)
                    plain += hat * load(partial, dy, j, 3)
                _store_four(images, i, j, red, green, blue, plain)

        for corner in range(4):
            node = numbers[row + corner // 2, column + corner % 2]
            for dy in range(2 * reach + 1):
                for dx in range(2 * reach + 1):
                    i, j = first + corner // 2 + dy - reach, first + corner % 2 + dx - reach
                    if 0 <= i < nodes and 0 <= j < nodes:
                        red, green = load(images, i, j, 0), load(images, i, j, 1)
                        blue, plain = load(images, i, j, 2), load(images, i, j, 3)
                        for channel in range(CHANNELS):
                            test = load(corners, corner) * load(basis, brick, channel)
                            sums = four_totals(test * red, test * green, test * blue, test * plain)
                            at = channel * CHANNELS
                            store_row(blocks, load_row(blocks, node, dy, dx, at) + sums, node, dy, dx, at)


@subroutine
def _store_four(array: Doubles, i: int, j: int, red: Lanes, green: Lanes, blue: Lanes, plain: Lanes) -> None:
    store(array, red, i, j, 0)
    store(array, green, i, j, 1)
    store(array, blue, i, j, 2)
    store(array, plain, i, j, 3)
