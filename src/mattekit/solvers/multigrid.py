"""The multigrid cycle at the pixels' own level. `coarse_space` leads to the levels in `coarse`."""

import numpy as np

from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import (
    LANES,
    TILE,
    aligned_zeros,
    four_totals,
    load,
    load_row,
    load_tile,
    prefetch,
    splat,
    store,
    store_row,
    store_tile,
    total,
)
from mattekit.solvers.coarse import CHANNELS
from mattekit.solvers.coarse_space import build_coarse_space
from mattekit.solvers.stencil import System, apply_stencil
from mattekit.types import Colours, Doubles, Floats, Indices


class Multigrid:
    """A symmetric, positive definite approximation of A⁻¹: tile Gauss–Seidel around a coarse correction."""

    def __init__(self, system: System, colours: Colours) -> None:
        self._system = system
        self._level, self._basis, self._corners = build_coarse_space(system, colours)
        # The cycle is bound by memory traffic, and float32 halves it.
        self._stencil = aligned_zeros(*system.stencil.shape, dtype=np.float32)
        self._inverses = aligned_zeros(len(system.tiles), LANES, LANES, dtype=np.float32)

        def prepare(start: int, stop: int) -> None:
            self._stencil[start:stop] = system.stencil[start:stop]
            _invert_tiles(system.stencil, self._inverses, start, stop, aligned_zeros(LANES, LANES))

        system.bands.run(prepare)

    def apply(self, residual: Doubles, correction: Floats) -> float:
        """Run one cycle into the zero field `correction`, and return residualᵀ·correction."""
        bands, tiles, level = self._system.bands, self._system.tiles, self._level
        smoother = tiles, self._stencil, self._inverses, residual, correction
        transfer = self._basis, self._corners, level.radius
        bands.alternate(lambda start, stop: _smooth(*smoother, np.empty(LANES), start, stop, 1))
        bands.alternate(_restrict, tiles, self._stencil, residual, correction, *transfer, level.rhs)
        level.cycle()
        bands.run(_prolong, tiles, self._system.radius, level.solution, *transfer, correction)
        return bands.alternate(
            lambda start, stop: _smooth(*smoother, np.empty(LANES), stop - 1, start - 1, -1), backward=True
        )


@kernel
def _invert_tiles(stencil: Doubles, inverses: Floats, start: int, stop: int, block: Doubles) -> None:
    """Invert the part of A within each tile, by Gauss–Jordan elimination."""
    radius = stencil.shape[1] // 2
    for tile in range(start, stop):
        for i in range(LANES):
            for j in range(LANES):
                dy, dx = j // TILE - i // TILE, j % TILE - i % TILE
                near = abs(dy) <= radius and abs(dx) <= radius
                block[i, j] = (
                    stencil[tile, np.uint64(radius + dy), np.uint64(radius + dx), i] if near else 0.0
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
            store(inverses, load(block, i), tile, i)


@kernel
def _smooth(
    tiles: Indices, stencil: Floats, inverses: Floats, rhs: Doubles, field: Floats, residual: Doubles,
    start: int, stop: int, step: int,
) -> float:  # fmt: skip
    """Solve each tile in turn given its neighbours, and return rhsᵀ·field."""
    radius = stencil.shape[1] // 2
    agreement = splat(0.0)
    for tile in range(start, stop, step):
        top, left = TILE * tiles[tile, 0], TILE * tiles[tile, 1]
        for line in range(stencil.shape[1] ** 2):  # processors do not foresee a backward sweep
            prefetch(stencil, tile + 2 * step, 0, line)
        store(residual, load(rhs, tile) - apply_stencil(stencil, tile, field, top, left), 0)
        even, odd = load_tile(field, top + radius, left + radius), splat(0.0)
        for i in range(0, LANES, 2):
            prefetch(inverses, tile + 2 * step, i)
            prefetch(inverses, tile + 2 * step, i + 1)
            even += residual[i] * load(inverses, tile, i)
            odd += residual[i + 1] * load(inverses, tile, i + 1)
        store_tile(field, even + odd, top + radius, left + radius)
        agreement += (even + odd) * load(rhs, tile)
    return total(agreement)


@kernel
def _restrict(
    tiles: Indices, stencil: Floats, rhs: Doubles, field: Floats, basis: Floats, corners: Doubles, margin: int,
    coarse: Doubles, start: int, stop: int,
) -> None:  # fmt: skip
    for tile in range(start, stop):
        row, column = tiles[tile, 0], tiles[tile, 1]
        residual = load(rhs, tile) - apply_stencil(stencil, tile, field, TILE * row, TILE * column)
        red, green = load(basis, tile, 0), load(basis, tile, 1)
        blue, plain = load(basis, tile, 2), load(basis, tile, 3)
        for corner in range(4):
            y, x = np.uint64(margin + row + corner // 2), np.uint64(margin + column + corner % 2)
            share = residual * load(corners, corner)
            sums = four_totals(share * red, share * green, share * blue, share * plain)
            store_row(coarse, load_row(coarse, y, x) + sums, y, x)


@kernel
def _prolong(
    tiles: Indices, radius: int, coarse: Doubles, basis: Floats, corners: Doubles, margin: int,
    field: Floats, start: int, stop: int,
) -> None:  # fmt: skip
    for tile in range(start, stop):
        row, column = tiles[tile, 0], tiles[tile, 1]
        value = load_tile(field, TILE * row + radius, TILE * column + radius)
        for corner in range(4):
            y, x = np.uint64(margin + row + corner // 2), np.uint64(margin + column + corner % 2)
            affine = splat(0.0)
            for channel in range(CHANNELS):
                affine += coarse[y, x, channel] * load(basis, tile, channel)
            value += affine * load(corners, corner)
        store_tile(field, value, TILE * row + radius, TILE * column + radius)
