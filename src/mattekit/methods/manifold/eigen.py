"""Symmetric eigenproblems by cyclic Jacobi rotations, which need no branch that differs between windows."""

from typing import Final

import numpy as np

from mattekit.methods.manifold.matrices import centred, transposed
from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import LANES, aligned_zeros, any_lane, load, maximum, splat, sqrt, store, where
from mattekit.types import Doubles

_TOLERANCE: Final = 1e-11  # of the largest entry
_MOST_SWEEPS: Final = 30  # convergence is quadratic, and takes under ten


def leading_eigenvectors(matrices: Doubles, count: int) -> tuple[Doubles, Doubles]:
    """The largest eigenvalues (batches × count × 1 × LANES), falling, and their unit eigenvectors as rows."""
    batches, size, _, _ = matrices.shape
    values, vectors = np.empty((batches, count, 1, LANES)), np.empty((batches, count, size, LANES))
    work, basis = aligned_zeros(2, size, size, LANES)
    _jacobi(matrices, work, basis, values, vectors)
    return values, vectors


def principal_coordinates(gram: Doubles, dimensions: int) -> Doubles:
    """The points whose inner products are closest to `gram`. Negative eigenvalues are dropped."""
    values, vectors = leading_eigenvectors(gram, dimensions)
    return vectors * np.sqrt(np.maximum(values, 0.0))


def gram_matrix(squared_distances: Doubles) -> Doubles:
    """The inner products of centred points that lie so far apart: `−½·H·D²·H`."""
    return -0.5 * centred(transposed(centred(squared_distances)))


@kernel
def _jacobi(matrices: Doubles, work: Doubles, basis: Doubles, values: Doubles, vectors: Doubles) -> None:
    batches, count, size, _ = vectors.shape
    for batch in range(batches):
        negligible = splat(0.0)
        for i in range(size):
            for j in range(size):
                store(work, load(matrices, batch, i, j), i, j)
                store(basis, 1.0 if i == j else 0.0, i, j)
                negligible = maximum(negligible, _TOLERANCE * abs(load(work, i, j)))

        for _ in range(_MOST_SWEEPS):
            settled = True
            for p in range(size - 1):
                for q in range(p + 1, size):  # only the upper triangle is kept up to date
                    coupling = load(work, p, q)
                    turns = abs(coupling) > negligible
                    if not any_lane(turns):
                        continue
                    settled = False
                    half_gap = 0.5 * (load(work, q, q) - load(work, p, p))
                    radius = sqrt(half_gap * half_gap + coupling * coupling)
                    # A lane that has settled turns by exactly nothing while the others go on.
                    tangent = where(
                        turns, coupling / (half_gap + where(half_gap < 0.0, -radius, radius)), 0.0
                    )
                    cosine = 1.0 / sqrt(1.0 + tangent * tangent)
                    sine = tangent * cosine
                    low, high = load(work, p, p) - tangent * coupling, load(work, q, q) + tangent * coupling
                    for k in range(size):
                        kp, pk = (k, p) if k < p else (p, k)
                        kq, qk = (k, q) if k < q else (q, k)
                        first, second = load(work, kp, pk), load(work, kq, qk)
                        store(work, cosine * first - sine * second, kp, pk)
                        store(work, sine * first + cosine * second, kq, qk)
                        first, second = load(basis, p, k), load(basis, q, k)
                        store(basis, cosine * first - sine * second, p, k)
                        store(basis, sine * first + cosine * second, q, k)
                    store(work, low, p, p)
                    store(work, high, q, q)
                    store(work, where(turns, 0.0, coupling), p, q)
            if settled:
                break

        for rank in range(count):
            largest, chosen = splat(-np.inf), splat(0.0)
            for i in range(size):
                larger = load(work, i, i) > largest
                largest, chosen = where(larger, load(work, i, i), largest), where(larger, i, chosen)
            store(values, largest, batch, rank)
            for i in range(size):
                taken = chosen == i
                store(work, where(taken, -np.inf, load(work, i, i)), i, i)
                for k in range(size):
                    entry = where(taken, load(basis, i, k), load(vectors, batch, rank, k))
                    store(vectors, entry, batch, rank, k)
