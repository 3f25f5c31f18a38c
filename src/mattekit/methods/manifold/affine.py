"""The local block that asks alpha to be affine in a window's embedding (Li et al., eq. 5–8)."""

import numpy as np

from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import LANES, load, maximum, splat, sqrt, store
from mattekit.types import Doubles


def affine_blocks(embedding: Doubles, epsilon: float) -> Doubles:
    """`H − Yᵀ(YYᵀ + εI)⁻¹Y` for each centred Y in `embedding` (batches × dimensions × pixels × LANES)."""
    batches, dimensions, pixels, _ = embedding.shape
    blocks = np.empty((batches, pixels, pixels, LANES))
    _affine_blocks(embedding, float(epsilon), np.empty((dimensions, pixels + dimensions, LANES)), blocks)
    return blocks


@kernel
def _affine_blocks(embedding: Doubles, epsilon: float, basis: Doubles, blocks: Doubles) -> None:
    # Gram–Schmidt on the rows of [Y, √ε·I] gives Q with QᵀQ = Yᵀ(YYᵀ + εI)⁻¹Y on the first columns. Unlike
    # inverting YYᵀ it does not square the condition number, so blocks stay positive semi-definite.
    batches, dimensions, pixels, _ = embedding.shape
    columns = pixels + dimensions
    for batch in range(batches):
        for d in range(dimensions):
            mean = splat(0.0)
            for i in range(pixels):
                mean += load(embedding, batch, d, i)
            mean /= pixels
            for i in range(pixels):
                store(basis, load(embedding, batch, d, i) - mean, d, i)
            for i in range(dimensions):
                store(basis, epsilon**0.5 if i == d else 0.0, d, pixels + i)
            for earlier in range(d + 1):
                overlap = splat(0.0)
                for i in range(columns):
                    overlap += load(basis, d, i) * load(basis, earlier, i)
                if earlier == d:  # the last step scales the row to unit length
                    scale = 1.0 / sqrt(maximum(overlap, 1e-300))
                    for i in range(columns):
                        store(basis, load(basis, d, i) * scale, d, i)
                else:
                    for i in range(columns):
                        store(basis, load(basis, d, i) - overlap * load(basis, earlier, i), d, i)
        for i in range(pixels):
            for j in range(i + 1):
                entry = splat((1.0 if i == j else 0.0) - 1.0 / pixels)
                for d in range(dimensions):
                    entry -= load(basis, d, i) * load(basis, d, j)
                store(blocks, entry, batch, i, j)
                store(blocks, entry, batch, j, i)
