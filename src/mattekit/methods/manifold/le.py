"""Laplacian eigenmaps (Li et al., section III-E; Belkin and Niyogi 2003)."""

from typing import Final

import numpy as np

from mattekit.methods.manifold.eigen import leading_eigenvectors
from mattekit.methods.manifold.graph import TIE, merge_repeats, neighbour_graph, pairwise_distances
from mattekit.methods.manifold.matrices import identity
from mattekit.types import Doubles

_WEAKEST_EDGE: Final = 1e-9  # an edge that underflowed would cut the graph


def embed(windows: Doubles, neighbours: int, dimensions: int, bandwidth: float) -> Doubles:
    """The smoothest non-constant solutions of `L·y = λ·D·y` on the colours' heat-kernel graph."""
    pixels = windows.shape[2]
    distances = pairwise_distances(windows)
    mean_square = np.square(distances).mean(axis=(1, 2), keepdims=True)
    heat = np.exp(np.square(distances) / -(bandwidth * mean_square + TIE**2))
    linked = np.isfinite(neighbour_graph(distances, neighbours)) & (identity(pixels) == 0.0)
    weights = np.maximum(heat, _WEAKEST_EDGE) * linked

    # The same problem in symmetric form, with the constant solution moved from the top of the spectrum
    # (which spans −1..1) to below its foot.
    degrees = weights.sum(axis=1, keepdims=True)
    volume = degrees.sum(axis=2, keepdims=True)
    roots = np.sqrt(degrees)
    scales = roots * roots.swapaxes(1, 2)
    _, vectors = leading_eigenvectors(weights / scales - scales * (3.0 / volume), dimensions)

    # Eigenvectors have no units. Given the spread of the colours, they meet epsilon as other embeddings do.
    return merge_repeats(vectors / roots * np.sqrt(volume * mean_square / 2.0), distances)
