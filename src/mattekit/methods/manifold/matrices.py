"""Small dense matrices, one for each window, stacked as batches × rows × columns × LANES.

Arithmetic never crosses lanes, so a window's result does not depend on the windows beside it.
"""

from typing import Final

import numpy as np

from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import LANES, load, splat, sqrt, store, where
from mattekit.types import Doubles

_SMALLEST_PIVOT: Final = 1e-14  # of its diagonal entry; anything less is rounding


def identity(size: int) -> Doubles:
    """An identity matrix that broadcasts against a stack."""
    return np.eye(size)[:, :, None]


def transposed(matrices: Doubles) -> Doubles:
    return np.ascontiguousarray(matrices.swapaxes(1, 2))


def centred(matrices: Doubles) -> Doubles:
    """Each row less its mean."""
    return matrices - matrices.mean(axis=2, keepdims=True)


def row_products(left: Doubles, right: Doubles) -> Doubles:
    """`left @ right.T`."""
    products = np.empty((len(left), left.shape[1], right.shape[1], LANES))
    multiply_rows(left, right, products)
    return products


@kernel
def multiply_rows(left: Doubles, right: Doubles, products: Doubles) -> None:
    """`row_products` into a given array."""
    for batch in range(left.shape[0]):
        for i in range(left.shape[1]):
            for j in range(right.shape[1]):
                product = splat(0.0)
                for k in range(left.shape[2]):
                    product += load(left, batch, i, k) * load(right, batch, j, k)
                store(products, product, batch, i, j)


@kernel
def factorise(matrices: Doubles) -> None:
    """Overwrite the lower triangles with Cholesky factors, keeping reciprocals on the diagonal.

    A pivot that is not positive leaves a zero there, so a matrix is definite if its diagonal has none.
    """
    batches, size, _, _ = matrices.shape
    for batch in range(batches):
        for j in range(size):
            pivot = diagonal = load(matrices, batch, j, j)
            for k in range(j):
                pivot -= load(matrices, batch, j, k) * load(matrices, batch, j, k)
            reciprocal = where(pivot > _SMALLEST_PIVOT * abs(diagonal), 1.0 / sqrt(pivot), 0.0)
            store(matrices, reciprocal, batch, j, j)
            for i in range(j + 1, size, 2):  # two rows at once share the loads of row j
                below = i + 1 if i + 1 < size else i
                first, second = load(matrices, batch, i, j), load(matrices, batch, below, j)
                for k in range(j):
                    shared = load(matrices, batch, j, k)
                    first -= shared * load(matrices, batch, i, k)
                    second -= shared * load(matrices, batch, below, k)
                store(matrices, first * reciprocal, batch, i, j)
                store(matrices, second * reciprocal, batch, below, j)


@kernel
def substitute(factors: Doubles, rows: Doubles) -> None:
    """Overwrite `rows` with `rows @ inverse(matrix)`. An unknown that had no pivot is set to 0."""
    batches, count, size, _ = rows.shape
    for batch in range(batches):
        for i in range(size):
            for row in range(count):
                value = load(rows, batch, row, i)
                for k in range(i):
                    value -= load(factors, batch, i, k) * load(rows, batch, row, k)
                store(rows, value * load(factors, batch, i, i), batch, row, i)
        for i in range(size - 1, -1, -1):
            for row in range(count):
                value = load(rows, batch, row, i) * load(factors, batch, i, i)
                store(rows, value, batch, row, i)
                for k in range(i):
                    rest = load(rows, batch, row, k) - load(factors, batch, i, k) * value
                    store(rows, rest, batch, row, k)
