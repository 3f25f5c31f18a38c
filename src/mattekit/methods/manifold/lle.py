"""Locally linear embedding (Li et al., section III-A; Roweis and Saul 2000)."""

from typing import Final

import numpy as np

from mattekit.methods.manifold.matrices import factorise, identity, row_products, substitute, transposed
from mattekit.types import BACKGROUND, FOREGROUND, Colours, Doubles, Trimap

_OUTSIDE: Final = -1.0  # no colour is negative


def framed(colours: Colours, trimap: Trimap, width: int) -> tuple[Colours, Trimap]:
    """Add a frame of pixels that get no weight, so that those on the picture's edge are centres too.

    A window gives only its centre an equation. Without the frame there would be too few.
    """
    label = BACKGROUND if (trimap == BACKGROUND).any() else FOREGROUND  # do not supply a missing label
    return (
        np.pad(colours, [(width, width), (width, width), (0, 0)], constant_values=_OUTSIDE),
        np.pad(trimap, width, constant_values=label),
    )


def blocks(windows: Doubles, regularisation: float, epsilon: float) -> Doubles:
    """Ask the centre's alpha to be the mix of its neighbours' that rebuilds its colour (eq. 14)."""
    pixels = windows.shape[2]
    centre = pixels // 2
    others = np.delete(windows, centre, axis=2)
    inside = others[:, :1] != _OUTSIDE
    offsets = transposed((others - windows[:, :, centre : centre + 1]) * inside)
    # Neighbours outnumber channels, so their Gram matrix is singular without a ridge.
    ridge = regularisation * np.square(offsets).sum(axis=(1, 2), keepdims=True) + epsilon
    gram = row_products(offsets, offsets) + ridge * identity(pixels - 1)
    weights = inside.astype(np.float64, order="C")
    factorise(gram)
    substitute(gram, weights)
    residual = np.insert(weights / -weights.sum(axis=2, keepdims=True), centre, 1.0, axis=2)
    return np.multiply(residual, residual.swapaxes(1, 2), order="C")
