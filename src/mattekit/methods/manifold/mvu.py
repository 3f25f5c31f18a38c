"""Maximum variance unfolding (Li et al., section III-E; Weinberger and Saul 2006)."""

from typing import Final

import numpy as np

from mattekit.methods.manifold.eigen import principal_coordinates
from mattekit.methods.manifold.graph import TIE, merge_repeats, neighbour_graph, pairwise_distances
from mattekit.methods.manifold.semidefinite import widest_gram_matrix
from mattekit.types import Doubles

LIFT: Final = 1e-6
"""Added to every squared distance, as a share of their mean.

Five linked colours, or two equal ones, pin the Gram matrix to the boundary of the semidefinite cone, where an
interior-point method has no room and the dual has no optimum. The lift moves each colour a little way into a
dimension of its own, which makes the colours themselves a strictly feasible point.
"""


def embed(windows: Doubles, neighbours: int, dimensions: int) -> Doubles:
    """Pull a window's colours as far apart as they go while neighbours keep their distances."""
    distances = pairwise_distances(windows)
    linked = np.isfinite(neighbour_graph(distances, neighbours))
    squares = np.square(distances)
    unit = squares.mean(axis=(1, 2), keepdims=True) + TIE**2
    gram = widest_gram_matrix(squares / unit + LIFT, linked)
    return merge_repeats(principal_coordinates(gram * unit, dimensions), distances)
