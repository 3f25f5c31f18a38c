"""Nesterov's projected gradient method with a line search (Li et al., eq. 11–13).

It keeps alpha within 0..1 at every step, so it tends to the bounded optimum of eq. 10, but slowly: each step
carries information only as far as the stencil reaches.
"""

import math
from typing import Final

import numpy as np

from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import (
    BRICK,
    Lanes,
    load,
    load_brick,
    maximum,
    minimum,
    splat,
    store,
    store_brick,
    total,
)
from mattekit.solvers.stencil import System
from mattekit.types import Doubles, Indices

PAPER_ITERATIONS: Final = 250


def solve(system: System, iterations: int | None = None) -> Doubles:
    """The packed solution after `iterations` steps from alpha = ½."""
    # A·x is carried along with x, so that trying a step costs one product: A times the step.
    solution, search, at_solution, at_search, at_step = (np.zeros_like(system.rhs) for _ in range(5))
    step = system.new_field()
    where = system.bricks, system.radius
    curvature, pace = 1.0, 1.0  # the paper's C, and the sequence that gives its β
    for _ in range(iterations or PAPER_ITERATIONS):
        while True:
            squared_length = system.bands.run(
                _propose, *where, search, at_search, system.rhs, curvature, step
            )
            # For a quadratic this says that the model of eq. 11 lies above the energy at the new point.
            if not system.multiply(step, at_step) > 0.5 * curvature * squared_length:
                break
            curvature *= 2.0
        next_pace = 0.5 + math.sqrt(0.25 + pace * pace)
        momentum, pace = (pace - 1.0) / next_pace, next_pace
        system.bands.run(_accept, *where, step, at_step, momentum, solution, search, at_solution, at_search)
    return solution


@kernel
def _propose(
    bricks: Indices,
    radius: int,
    search: Doubles,
    at_search: Doubles,
    rhs: Doubles,
    curvature: float,
    step: Doubles,
    start: int,
    stop: int,
) -> float:
    """Eq. 13, as a step from the search point. Returns the step's squared length."""
    squares = splat(0.0)
    for brick in range(start, stop):
        point = load(search, brick)
        descended = point - (2.0 / curvature) * (load(at_search, brick) - load(rhs, brick))
        move = maximum(-0.5, minimum(0.5, descended)) - point
        store_brick(step, move, BRICK * bricks[brick, 0] + radius, BRICK * bricks[brick, 1] + radius)
        squares += move * move
    return total(squares)


@kernel
def _accept(
    bricks: Indices,
    radius: int,
    step: Doubles,
    at_step: Doubles,
    momentum: float,
    solution: Doubles,
    search: Doubles,
    at_solution: Doubles,
    at_search: Doubles,
    start: int,
    stop: int,
) -> None:
    for brick in range(start, stop):
        move = load_brick(step, BRICK * bricks[brick, 0] + radius, BRICK * bricks[brick, 1] + radius)
        _advance(solution, search, brick, move, momentum)
        _advance(at_solution, at_search, brick, load(at_step, brick), momentum)


@subroutine
def _advance(solution: Doubles, search: Doubles, brick: int, move: Lanes, momentum: float) -> None:
    """Take the step, and overshoot it for the next search point (eq. 12)."""
    reached = load(search, brick) + move
    store(search, reached + momentum * (reached - load(solution, brick)), brick)
    store(solution, reached, brick)
