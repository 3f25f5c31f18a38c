"""Locally linear embedding (Li et al., section III-A; Roweis and Saul 2000)."""

import numpy as np

from mattekit.methods.manifold.affine import affine_blocks
from mattekit.methods.manifold.matrices import factorise, identity, row_products, substitute, transposed
from mattekit.types import Doubles


def blocks(windows: Doubles, regularisation: float, epsilon: float, anchor: float) -> Doubles:
    """Ask the centre's alpha to be the mix of its neighbours' that rebuilds its colour (eq. 14)."""
    pixels = windows.shape[2]
    centre = pixels // 2
    offsets = transposed(np.delete(windows, centre, axis=2) - windows[:, :, centre : centre + 1])
    # Neighbours outnumber channels, so their Gram matrix is singular without a ridge.
    ridge = regularisation * np.square(offsets).sum(axis=(1, 2), keepdims=True) + epsilon
    gram = row_products(offsets, offsets) + ridge * identity(pixels - 1)
    weights = np.ones_like(gram[:, :1])
    factorise(gram)
    substitute(gram, weights)
    residual = np.insert(weights / -weights.sum(axis=2, keepdims=True), centre, 1.0, axis=2)
    # One equation a window leaves M singular at the picture's edge and nearly so elsewhere. A trace of the
    # affine block chooses among the mattes that eq. 14 cannot tell apart; plain smoothing would blur edges.
    return np.ascontiguousarray(residual * residual.swapaxes(1, 2) + anchor * affine_blocks(windows, epsilon))
