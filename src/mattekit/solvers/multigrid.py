"""The multigrid cycle at the pixels' own level. `coarse_space` leads to the levels in `coarse`."""

import numpy as np

from mattekit.runtime.compiler import bound, kernel
from mattekit.runtime.lanes import (
    BRICK,
    LANES,
    aligned_zeros,
    four_totals,
    load,
    load_brick,
    load_native,
    load_native_brick,
    load_row,
    prefetch,
    splat,
    store,
    store_brick,
    store_row,
    total,
)
from mattekit.solvers.bands import alternating, perform
from mattekit.solvers.coarse import CHANNELS
from mattekit.solvers.coarse_space import build_coarse_space
from mattekit.solvers.stencil import System, apply_stencil
from mattekit.types import Colours, Doubles, Floats, Indices


class Multigrid:
    """A symmetric, positive definite approximation of A⁻¹: brick Gauss–Seidel around a coarse correction.

    Attributes:
        residual: what a cycle reads; packed.
        correction: what it writes; a field, which must be zero beforehand.
    """

    def __init__(self, system: System, colours: Colours) -> None:
        bands, bricks = system.bands, system.bricks
        self.residual, self.correction = np.empty_like(system.rhs), system.new_field(np.float32)
        level, basis, corners = build_coarse_space(system, colours)
        coarse_cycle = level.cycle()
        # The cycle is bound by memory traffic, and float32 halves it.
        stencil = aligned_zeros(*system.stencil.shape, dtype=np.float32)
        inverses = aligned_zeros(len(bricks), LANES, LANES, dtype=np.float32)
        bands.for_setting_up().run(
            lambda *band: _invert_bricks(
                system.stencil, stencil, inverses, aligned_zeros(LANES, LANES), *band
            )
        )

        vectors, transfer = (self.residual, self.correction), (basis, corners, level.radius)
        forward, backward = (
            alternating(
                [
                    bound(
                        _smooth, bricks, stencil, inverses, *vectors, np.empty(LANES, np.float32), step, *band
                    )
                    for band in bands.ranges
                ]
            )
            for step in (1, -1)
        )
        self._stages = [
            *forward,
            *alternating(bands.stage(_restrict, bricks, stencil, *vectors, *transfer, level.rhs)),
            *coarse_cycle,
            bands.stage(_prolong, bricks, system.radius, level.solution, *transfer, self.correction),
        ]
        self._last_sweep = backward[::-1]

    def cycle(self) -> float:
        """Run one, and return residualᵀ·correction."""
        perform(self._stages)
        return perform(self._last_sweep)


@kernel
def _invert_bricks(
    stencil: Doubles, rounded: Floats, inverses: Floats, block: Doubles, start: int, stop: int
) -> None:
    """Invert the part of A within each brick, by Gauss–Jordan elimination. Copy the stencil while it is at hand."""
    radius = stencil.shape[1] // 2
    for brick in range(start, stop):
        for line in range(stencil.shape[1] * stencil.shape[2]):
            store(rounded, load(stencil, brick, 0, line), brick, 0, line)
        for i in range(LANES):
            for j in range(LANES):
                dy, dx = j // BRICK - i // BRICK, j % BRICK - i % BRICK
                near = abs(dy) <= radius and abs(dx) <= radius
                block[i, j] = (
                    stencil[brick, np.uint64(radius + dy), np.uint64(radius + dx), i] if near else 0.0
                )
            # The margin keeps the inverse positive definite once it is rounded to float32.
            block[i, i] = block[i, i] * (1 + 1e-5) + 1e-10
        for pivot in range(LANES):
            scale = 1.0 / block[pivot, pivot]
            block[pivot, pivot] += 1.0
            row = load(block, pivot) * scale
            for i in range(LANES):
                store(block, load(block, i) - block[i, pivot] * row, i)
            store(block, row, pivot)
            block[pivot, pivot] = scale
        for i in range(LANES):
            store(inverses, load(block, i), brick, i)


@kernel
def _smooth(
    bricks: Indices, stencil: Floats, inverses: Floats, rhs: Doubles, field: Floats, residual: Floats,
    step: int, start: int, stop: int,
) -> float:  # fmt: skip
    """Solve each brick in turn given its neighbours, and return rhsᵀ·field."""
    radius = stencil.shape[1] // 2
    agreement = splat(0.0)
    for place in range(start, stop):
        brick = place if step > 0 else start + stop - 1 - place
        top, left = BRICK * bricks[brick, 0], BRICK * bricks[brick, 1]
        for line in range(stencil.shape[1] * stencil.shape[2]):  # processors do not foresee a backward sweep
            prefetch(stencil, brick + 2 * step, 0, line)
        store(residual, load(rhs, brick) - apply_stencil(stencil, brick, field, top, left), 0)
        even = load_native_brick(field, top + radius, left + radius)
        odd = even * 0
        for i in range(0, LANES, 2):
            prefetch(inverses, brick + 2 * step, i)
            prefetch(inverses, brick + 2 * step, i + 1)
            even += residual[i] * load_native(inverses, brick, i)
            odd += residual[i + 1] * load_native(inverses, brick, i + 1)
        store_brick(field, even + odd, top + radius, left + radius)
        agreement += (even + odd) * load(rhs, brick)
    return total(agreement)


@kernel
def _restrict(
    bricks: Indices, stencil: Floats, rhs: Doubles, field: Floats, basis: Floats, corners: Doubles, margin: int,
    coarse: Doubles, start: int, stop: int,
) -> None:  # fmt: skip
    for brick in range(start, stop):
        row, column = bricks[brick, 0], bricks[brick, 1]
        residual = load(rhs, brick) - apply_stencil(stencil, brick, field, BRICK * row, BRICK * column)
        red, green = load(basis, brick, 0), load(basis, brick, 1)
        blue, plain = load(basis, brick, 2), load(basis, brick, 3)
        for corner in range(4):
            y, x = np.uint64(margin + row + corner // 2), np.uint64(margin + column + corner % 2)
            share = residual * load(corners, corner)
            sums = four_totals(share * red, share * green, share * blue, share * plain)
            store_row(coarse, load_row(coarse, y, x) + sums, y, x)


@kernel
def _prolong(
    bricks: Indices, radius: int, coarse: Doubles, basis: Floats, corners: Doubles, margin: int,
    field: Floats, start: int, stop: int,
) -> None:  # fmt: skip
    for brick in range(start, stop):
        row, column = bricks[brick, 0], bricks[brick, 1]
        value = load_brick(field, BRICK * row + radius, BRICK * column + radius)
        for corner in range(4):
            y, x = np.uint64(margin + row + corner // 2), np.uint64(margin + column + corner % 2)
            affine = splat(0.0)
            for channel in range(CHANNELS):
                affine += coarse[y, x, channel] * load(basis, brick, channel)
            value += affine * load(corners, corner)
        store_brick(field, value, BRICK * row + radius, BRICK * column + radius)
