"""The coarse levels of the multigrid cycle: sparse grids of nodes with four coefficients each.

A 4×4 block between two nodes is one set of lanes. Each level halves the one before by bilinear interpolation.
Everything stays in float64, because a node's colours are often nearly collinear.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

import numpy as np

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    column_totals,
    load,
    load_row,
    row_totals,
    splat,
    store,
    store_row,
)
from mattekit.solvers.bands import Bands, Stage, alternating
from mattekit.solvers.stencil import number_cells
from mattekit.types import Doubles, Indices

CHANNELS: Final = 4
_COARSEST = 16  # nodes
# Sweeps on the first level, the second, and the rest. Small levels are cheap and hold the slowest modes.
_SWEEPS = (1, 3, 6)
# Grey or flat colours leave directions that stand for no matte at all; a ridge keeps them finite.
_RIDGE, _LEAST_RIDGE = 1e-10, 1e-13


@dataclass(frozen=True)
class Level:
    """One grid. Fill `blocks` and get its `cycle`. Then add to `rhs` and perform that as often as needed.

    Attributes:
        nodes: the row and column of each node, in raster order.
        numbers: for each place in the grid, its position in `nodes`, or −1.
        blocks: nodes × side × side × LANES, each node's couplings.
        rhs, solution: rows × columns × CHANNELS, with a margin of `radius` all round.
    """

    nodes: Indices
    numbers: Indices
    radius: int
    blocks: Doubles
    rhs: Doubles
    solution: Doubles
    bands: Bands

    @classmethod
    def around(cls, low: Indices, high: Indices, radius: int) -> "Level":
        """A level with nodes at the four corners of each box from `low` to `high`."""
        occupied = np.zeros((high[-1, 0] + 1, high[:, 1].max() + 1), bool)
        for rows in (low, high):
            for columns in (low, high):
                occupied[rows[:, 0], columns[:, 1]] = True
        nodes, numbers = number_cells(occupied)
        side = 2 * radius + 1
        shape = (occupied.shape[0] + 2 * radius, occupied.shape[1] + 2 * radius, CHANNELS)
        return cls(
            nodes=nodes,
            numbers=numbers,
            radius=radius,
            blocks=aligned_zeros(len(nodes), side, side, LANES),
            rhs=aligned_zeros(*shape),
            solution=aligned_zeros(*shape),
            bands=Bands(nodes[:, 0], reach=radius + 2, cost=0.25),
        )

    def cycle(self, depth: int = 0) -> list[Stage]:
        """Stages that approximate the solution for `rhs`, and leave `rhs` zero. This builds the coarser levels."""
        if len(self.nodes) <= _COARSEST:
            return [[self._direct_solve()]]
        bands, nodes, radius = self.bands, self.nodes, self.radius
        inverses = aligned_zeros(len(nodes), LANES)
        bands.run(_invert_diagonal, self.blocks, inverses)
        coarser = Level.around(nodes // 2, (nodes + 1) // 2, radius // 2 + 1)
        bands.alternate(_coarsen, nodes, self.blocks, coarser.numbers, coarser.blocks)
        sweeps = _SWEEPS[min(depth, len(_SWEEPS) - 1)]
        smoother = _smooth, nodes, self.blocks, inverses, self.rhs, self.solution, sweeps
        restriction = _restrict, nodes, self.blocks, self.rhs, self.solution, coarser.radius, coarser.rhs
        return [
            bands.stage(_clear, nodes, radius, self.solution),
            *alternating(bands.stage(*smoother, False)),
            *alternating(bands.stage(*restriction)),
            *coarser.cycle(depth + 1),
            bands.stage(_prolong, nodes, coarser.radius, coarser.solution, radius, self.solution),
            *reversed(alternating(bands.stage(*smoother, True))),
            bands.stage(_clear, nodes, radius, self.rhs),
        ]

    def _direct_solve(self) -> Callable[[], None]:
        inverse, places = self._dense_inverse(), tuple((self.nodes + self.radius).T)

        def solve() -> None:
            self.solution[places] = (inverse @ self.rhs[places].ravel()).reshape(-1, CHANNELS)
            self.rhs.fill(0)

        return solve

    def _dense_inverse(self) -> Doubles:
        """Sweeps alone would not find alpha's overall level when only a few pixels are known."""
        count, radius = len(self.nodes), self.radius
        offsets = self.nodes[None] - self.nodes[:, None]
        own, other = np.nonzero(np.abs(offsets).max(axis=2) <= radius)
        dy, dx = (offsets[own, other] + radius).T
        matrix = np.zeros((count, CHANNELS, count, CHANNELS))
        matrix[own, :, other] = self.blocks[own, dy, dx].reshape(-1, CHANNELS, CHANNELS)
        square = matrix.reshape(count * CHANNELS, -1)
        ridge = _LEAST_RIDGE + _RIDGE * np.abs(square.diagonal()).reshape(count, CHANNELS).sum(axis=1)
        return np.linalg.inv(square + np.diag(ridge.repeat(CHANNELS)))


@kernel
def _invert_diagonal(blocks: Doubles, inverses: Doubles, start: int, stop: int) -> None:
    radius = blocks.shape[1] // 2
    for node in range(start, stop):
        store(inverses, load(blocks, node, radius, radius), node)
        ridge = _LEAST_RIDGE
        for i in range(CHANNELS):
            ridge += _RIDGE * abs(inverses[node, i * CHANNELS + i])
        for i in range(CHANNELS):
            inverses[node, i * CHANNELS + i] += ridge
        for pivot in range(CHANNELS):
            scale = 1.0 / inverses[node, pivot * CHANNELS + pivot]
            inverses[node, pivot * CHANNELS + pivot] = 1.0
            row = load_row(inverses, node, pivot * CHANNELS) * scale
            for i in range(CHANNELS):
                factor = inverses[node, i * CHANNELS + pivot]
                inverses[node, i * CHANNELS + pivot] = 0.0
                store_row(inverses, load_row(inverses, node, i * CHANNELS) - factor * row, node, i * CHANNELS)
            store_row(inverses, row, node, pivot * CHANNELS)


@kernel
def _coarsen(
    nodes: Indices, blocks: Doubles, numbers: Indices, coarse: Doubles, start: int, stop: int
) -> None:
    """Add PᵀAP to `coarse`. An even coordinate has one parent, and an odd one has two of half weight."""
    radius, reach = blocks.shape[1] // 2, coarse.shape[1] // 2
    for node in range(start, stop):
        y, x = nodes[node, 0], nodes[node, 1]
        for dy in range(2 * radius + 1):
            for dx in range(2 * radius + 1):
                v, u = y + dy - radius, x + dx - radius
                block = load(blocks, node, dy, dx) / (1 << ((y & 1) + (x & 1) + (v & 1) + (u & 1)))
                for row in range(y >> 1, (y + 3) >> 1):
                    for column in range(x >> 1, (x + 3) >> 1):
                        parent = numbers[row, column]
                        for i in range(reach + (v >> 1) - row, reach + ((v + 3) >> 1) - row):
                            for j in range(reach + (u >> 1) - column, reach + ((u + 3) >> 1) - column):
                                store(coarse, load(coarse, parent, i, j) + block, parent, i, j)


@subroutine
def _residual(
    blocks: Doubles, node: int, rhs: Doubles, solution: Doubles, y: int, x: int, identity: Lanes
) -> Lanes:
    """A node's residual as a column: lane (i, j) holds its i-th entry."""
    radius = blocks.shape[1] // 2
    terms = load_row(rhs, y + radius, x + radius) * identity
    if radius == 1:  # the usual size, spelled out so that the loops unroll
        for dy in range(3):
            row = splat(0.0)
            for dx in range(3):
                row += load(blocks, node, dy, dx) * load_row(solution, y + dy, x + dx)
            terms -= row
    else:
        for dy in range(2 * radius + 1):
            for dx in range(2 * radius + 1):
                terms -= load(blocks, node, dy, dx) * load_row(solution, y + dy, x + dx)
    return row_totals(terms)


_IDENTITY = np.eye(CHANNELS).ravel()


@kernel
def _smooth(
    nodes: Indices, blocks: Doubles, inverses: Doubles, rhs: Doubles, solution: Doubles, sweeps: int,
    backward: bool, start: int, stop: int,
) -> None:  # fmt: skip
    radius, identity = blocks.shape[1] // 2, load(_IDENTITY, 0)
    for _ in range(sweeps):
        for place in range(start, stop):
            node = start + stop - 1 - place if backward else place
            y, x = nodes[node, 0], nodes[node, 1]
            change = column_totals(
                load(inverses, node) * _residual(blocks, node, rhs, solution, y, x, identity)
            )
            store_row(solution, load_row(solution, y + radius, x + radius) + change, y + radius, x + radius)


@kernel
def _restrict(
    nodes: Indices,
    blocks: Doubles,
    rhs: Doubles,
    solution: Doubles,
    margin: int,
    coarse: Doubles,
    start: int,
    stop: int,
) -> None:
    identity = load(_IDENTITY, 0)
    for node in range(start, stop):
        y, x = nodes[node, 0], nodes[node, 1]
        share = 0.25 * column_totals(identity * _residual(blocks, node, rhs, solution, y, x, identity))
        for corner in range(4):
            row, column = margin + ((y + corner // 2) >> 1), margin + ((x + corner % 2) >> 1)
            store_row(coarse, load_row(coarse, row, column) + share, row, column)


@kernel
def _prolong(
    nodes: Indices, margin: int, coarse: Doubles, radius: int, solution: Doubles, start: int, stop: int
) -> None:
    for node in range(start, stop):
        y, x = nodes[node, 0], nodes[node, 1]
        value = load_row(solution, y + radius, x + radius)
        for corner in range(4):
            value += 0.25 * load_row(
                coarse, margin + ((y + corner // 2) >> 1), margin + ((x + corner % 2) >> 1)
            )
        store_row(solution, value, y + radius, x + radius)


@kernel
def _clear(nodes: Indices, margin: int, vector: Doubles, start: int, stop: int) -> None:
    for node in range(start, stop):
        store_row(vector, 0.0, nodes[node, 0] + margin, nodes[node, 1] + margin)
