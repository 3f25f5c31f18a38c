"""The semidefinite programme of maximum variance unfolding, by a primal–dual interior-point method.

    primal:  maximise trace(K), with K centred, K ⪰ 0, and K_ii + K_jj − 2·K_ij = d_ij² on each edge
    dual:    minimise Σ w_ij·d_ij², with Z = Laplacian(w) − H ⪰ 0

Steps take the Helmberg–Kojima–Monteiro direction with Mehrotra's corrector. Every pair of pixels has a
constraint, switched off where it is no edge, so that all windows run the same instructions. K and Z are held
with 1/pixels added to each entry, which fills their common null space so that they can be factorised.
"""

from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mattekit.methods.manifold.eigen import gram_matrix
from mattekit.methods.manifold.matrices import (
    centred,
    factorise,
    identity,
    multiply_rows,
    substitute,
    transposed,
)
from mattekit.runtime.compiler import kernel, subroutine
from mattekit.runtime.lanes import LANES, Lanes, aligned_zeros, any_lane, load, maximum, splat, store, where
from mattekit.types import Doubles, Mask

Pairs: TypeAlias = NDArray[np.uint64]

_GAP: Final = 1e-5  # between the primal and dual values
_INFEASIBILITY: Final = 1e-7  # of the first point's
_MOST_STEPS: Final = 50  # about ten are usual
_TO_BOUNDARY: Final = 0.95
_TRIALS: Final = 7


def widest_gram_matrix(squares: Doubles, linked: Mask) -> Doubles:
    """The optimal K, for the squared distances of affinely independent points, scaled to a mean near 1."""
    pixels = squares.shape[1]
    apart, centring = 1.0 - identity(pixels), identity(pixels) - 1.0 / pixels
    edges = np.ascontiguousarray(linked * apart)
    laplacian = identity(pixels) * edges.sum(axis=1, keepdims=True) - edges
    # A connected graph's Laplacian is at least 4·H/pixels², so the dual starts feasible.
    gram = np.ascontiguousarray(gram_matrix(squares * apart) + 0.1 * centring + 1.0 / pixels)
    slack = np.ascontiguousarray(3.0 * pixels**2 * laplacian - centring + 1.0 / pixels)

    pairs = np.ascontiguousarray(np.transpose(np.triu_indices(pixels, 1)), np.uint64)
    work = aligned_zeros(7, 1, pixels, pixels, LANES)
    schur, weights = aligned_zeros(1, len(pairs), len(pairs), LANES), aligned_zeros(1, 1, len(pairs), LANES)
    _follow_central_path(squares, edges, pairs, gram, slack, work, schur, weights)
    return centred(transposed(centred(gram)))  # takes off the 1/pixels, and any drift of the centre


@kernel
def _follow_central_path(
    all_squares: Doubles,
    all_edges: Doubles,
    pairs: Pairs,
    grams: Doubles,
    slacks: Doubles,
    work: Doubles,
    schur: Doubles,
    weights: Doubles,
) -> None:
    pixels = grams.shape[1]
    inverse, aim, gram_step, slack_step = work[0], work[1], work[2], work[3]
    relative_step, scratch, trial = work[4], work[5], work[6]
    for batch in range(len(grams)):
        squares, edges = all_squares[batch : batch + 1], all_edges[batch : batch + 1]
        gram, slack = grams[batch : batch + 1], slacks[batch : batch + 1]
        infeasibility = splat(1.0)
        for _ in range(_MOST_STEPS):
            gap = _inner(gram, slack) - 1.0
            going = (gap > _GAP) | (infeasibility > _INFEASIBILITY)
            if not any_lane(going):
                break
            for i in range(pixels):
                for j in range(pixels):
                    store(scratch, load(slack, 0, i, j), 0, i, j)
                    store(inverse, (1.0 if i == j else 0.0) - 1.0 / pixels, 0, i, j)
                    store(aim, 0.0, 0, i, j)
            factorise(scratch)
            substitute(scratch, inverse)
            _fill_schur(gram, inverse, edges, pairs, schur)
            factorise(schur)

            for corrector in range(2):  # Newton's step towards K·Z = aim·Z
                _slack_direction(aim, squares, pairs, schur, weights, slack_step)
                multiply_rows(inverse, slack_step, relative_step)
                multiply_rows(gram, relative_step, scratch)
                for i in range(pixels):
                    for j in range(pixels):
                        both = load(aim, 0, i, j) - load(scratch, 0, i, j)
                        both += load(aim, 0, j, i) - load(scratch, 0, j, i)
                        store(gram_step, 0.5 * both - (load(gram, 0, i, j) - 1.0 / pixels), 0, i, j)
                # A window that has converged stands exactly still while the others go on.
                primal = where(going, _step_length(gram, gram_step, trial), 0.0)
                dual = where(going, _step_length(slack, slack_step, trial), 0.0)
                if corrector:
                    _add(gram, primal, gram_step, gram)
                    _add(slack, dual, slack_step, slack)
                    infeasibility *= 1.0 - primal
                else:  # the further the predictor got, the smaller the gap to aim for
                    _add(gram, primal, gram_step, scratch)
                    _add(slack, dual, slack_step, trial)
                    predicted = _inner(scratch, trial) - 1.0
                    barrier = maximum(predicted * predicted / gap, 0.5 * _GAP) / (pixels - 1)
                    multiply_rows(gram_step, relative_step, scratch)
                    for i in range(pixels):
                        for j in range(pixels):
                            store(aim, barrier * load(inverse, 0, i, j) - load(scratch, 0, i, j), 0, i, j)


@subroutine
def _inner(left: Doubles, right: Doubles) -> Lanes:
    product = splat(0.0)
    for i in range(left.shape[1]):
        for j in range(left.shape[1]):
            product += load(left, 0, i, j) * load(right, 0, i, j)
    return product


@subroutine
def _add(start: Doubles, length: Lanes, direction: Doubles, result: Doubles) -> None:
    for i in range(start.shape[1]):
        for j in range(start.shape[1]):
            store(result, load(start, 0, i, j) + length * load(direction, 0, i, j), 0, i, j)


@subroutine
def _between(matrix: Doubles, i: int, j: int, k: int, m: int) -> Lanes:
    """`(e_i − e_j)ᵀ·matrix·(e_k − e_m)`."""
    return (load(matrix, 0, i, k) - load(matrix, 0, j, k)) - (load(matrix, 0, i, m) - load(matrix, 0, j, m))


@subroutine
def _fill_schur(gram: Doubles, inverse: Doubles, edges: Doubles, pairs: Pairs, schur: Doubles) -> None:
    """The Newton system for the dual weights. A pair that is no edge has no pivot, so its weight stays 0."""
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        for column in range(row + 1):
            k, m = pairs[column, 0], pairs[column, 1]
            entry = _between(gram, i, j, k, m) * _between(inverse, i, j, k, m)
            store(schur, entry * load(edges, 0, i, j), 0, row, column)


@subroutine
def _slack_direction(
    aim: Doubles, squares: Doubles, pairs: Pairs, schur: Doubles, weights: Doubles, direction: Doubles
) -> None:
    """The Laplacian of the change in the dual weights."""
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        store(weights, _between(aim, i, j, i, j) - load(squares, 0, i, j), 0, 0, pair)
    substitute(schur, weights)
    for i in range(direction.shape[1]):
        store(direction, 0.0, 0, i, i)
    for pair in range(len(pairs)):
        first, second, weight = pairs[pair, 0], pairs[pair, 1], load(weights, 0, 0, pair)
        store(direction, -weight, 0, first, second)
        store(direction, -weight, 0, second, first)
        store(direction, load(direction, 0, first, first) + weight, 0, first, first)
        store(direction, load(direction, 0, second, second) + weight, 0, second, second)


@subroutine
def _step_length(matrix: Doubles, direction: Doubles, trial: Doubles) -> Lanes:
    """The whole step or most of the way to the cone's boundary, found by trying to factorise."""
    safe = splat(0.0)
    length = unsafe = splat(1.0 / _TO_BOUNDARY)
    for _ in range(_TRIALS):
        _add(matrix, length, direction, trial)
        factorise(trial)
        definite = length > 0.0
        for i in range(matrix.shape[1]):
            definite = definite & (load(trial, 0, i, i) > 0.0)
        safe, unsafe = where(definite, length, safe), where(definite, unsafe, length)
        length = where(safe > 0.0, 0.5 * (safe + unsafe), 0.3 * unsafe)  # reach short steps quickly
    return _TO_BOUNDARY * safe
