"""Preconditioned conjugate gradients, stopped on an estimate of the error in alpha."""

from typing import NamedTuple

import numpy as np

from mattekit.notices import notify
from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import BRICK, load, load_brick, splat, store, store_brick, total
from mattekit.solvers.multigrid import Multigrid
from mattekit.solvers.stencil import System
from mattekit.types import Doubles, Floats, Indices

_TOLERANCE = 0.5 / 255
# Limits on the preconditioned residual rᵀz for each unknown pixel. Islands of flat colour hang together only by
# epsilon, and alpha can rest for many steps before it moves on them, so artwork is held to the stricter one.
_RESIDUAL, _STRICT_RESIDUAL = 1e-9, 1e-12
_MOST_ITERATIONS = 2000


class Result(NamedTuple):
    solution: Doubles
    iterations: int


def solve(
    system: System, multigrid: Multigrid, *, iterations: int | None = None, strict: bool = False
) -> Result:
    """Minimise the system's energy without bounds.

    Takes `iterations` steps if given, and otherwise stops when alpha has all but stopped moving and the
    residual is small. Every step lowers the energy, so stopping is never a failure.
    """
    solution, product, residual = np.zeros_like(system.rhs), np.empty_like(system.rhs), multigrid.residual
    residual[...] = system.rhs
    # Rounding a direction costs nothing: the step along it and the residual are computed for it as rounded.
    direction, correction = system.new_field(np.float32), multigrid.correction
    unknowns = np.count_nonzero(system.unknown)
    where = system.bricks, system.radius
    moves: list[float] = []
    previous = np.inf
    while len(moves) < (iterations or _MOST_ITERATIONS):
        agreement = multigrid.cycle()
        system.bands.run(_turn, *where, direction, correction, agreement / previous)
        curvature = system.multiply(direction, product)
        if not (agreement > 1e-24 * unknowns and curvature > 0):  # solved to rounding
            break
        moved = system.bands.run(
            _advance, *where, direction, product, agreement / curvature, solution, residual
        )
        moves.append(moved / unknowns)
        small = agreement < unknowns * (_STRICT_RESIDUAL if strict else _RESIDUAL)
        if iterations is None and small and _remaining_error(moves) < _TOLERANCE:
            break
        previous = agreement
    if iterations is None and len(moves) == _MOST_ITERATIONS:
        notify(f"alpha was still moving after {_MOST_ITERATIONS} steps: raise epsilon, or set iterations")
    return Result(solution, len(moves))


def _remaining_error(moves: list[float]) -> float:
    """How far alpha moved in the last quarter of the steps. On photographs the error is about a quarter of that.

    A small residual alone would mislead here: the slowest modes have eigenvalues near epsilon.
    """
    return sum(moves[-max(2, len(moves) // 4) :]) if len(moves) > 3 else np.inf


@kernel
def _turn(
    bricks: Indices, radius: int, direction: Floats, correction: Floats, keep: float, start: int, stop: int
) -> None:
    """Fold the correction into the direction, and clear it for the next cycle."""
    for brick in range(start, stop):
        y, x = BRICK * bricks[brick, 0] + radius, BRICK * bricks[brick, 1] + radius
        store_brick(direction, load_brick(correction, y, x) + keep * load_brick(direction, y, x), y, x)
        store_brick(correction, 0.0, y, x)


@kernel
def _advance(
    bricks: Indices,
    radius: int,
    direction: Floats,
    product: Doubles,
    step: float,
    solution: Doubles,
    residual: Doubles,
    start: int,
    stop: int,
) -> float:
    """Take a step, and return how far the pixels moved in all."""
    moved = splat(0.0)
    for brick in range(start, stop):
        move = step * load_brick(
            direction, BRICK * bricks[brick, 0] + radius, BRICK * bricks[brick, 1] + radius
        )
        store(solution, load(solution, brick) + move, brick)
        store(residual, load(residual, brick) - step * load(product, brick), brick)
        moved += abs(move)
    return total(moved)
