"""The neighbour graph of a window's colours. A graph is its matrix of edge lengths, infinite where none is.

Ties are the usual case in 8-bit pictures. Every tied edge is kept, so the graph does not depend on the order
of the pixels and equal colours have equal neighbours.
"""

from typing import Final

import numpy as np

from mattekit.methods.manifold.matrices import row_products
from mattekit.runtime.compiler import kernel
from mattekit.runtime.lanes import LANES, load, maximum, minimum, splat, sqrt, store, where
from mattekit.types import Doubles

TIE: Final = 5e-7
"""Above the rounding of float32 colours, and below the least gap between two distances of 8-bit ones."""


def pairwise_distances(points: Doubles) -> Doubles:
    """From batches × dimensions × pixels × LANES to batches × pixels × pixels × LANES."""
    batches, _, pixels, _ = points.shape
    distances = np.empty((batches, pixels, pixels, LANES))
    _pairwise_distances(points, distances)
    return distances


def neighbour_graph(distances: Doubles, neighbours: int) -> Doubles:
    """Link each point with its nearest others, then join any pieces by minimum-spanning-tree edges."""
    pixels = distances.shape[1]
    graph = np.empty_like(distances)
    _link_nearest(distances, neighbours, np.empty((pixels, LANES)), graph)
    if 2 * (neighbours + 1) > pixels:  # no room for two pieces
        return graph
    # With travel inside a piece free, an edge is in a minimum spanning tree of the pieces when no path
    # between its ends has a shorter longest hop.
    longest_hop = np.where(np.isfinite(graph), 0.0, distances)
    _floyd_warshall(longest_hop, False)
    return np.where((longest_hop > 0.0) & (distances <= longest_hop + TIE), distances, graph)


def shortest_paths(graph: Doubles) -> Doubles:
    """Overwrite a connected graph with the length of the shortest path between each two points."""
    _floyd_warshall(graph, True)
    return graph


def merge_repeats(embedding: Doubles, distances: Doubles) -> Doubles:
    """Move all copies of a colour to their mean place, so that nothing but colour tells pixels apart."""
    same = (distances <= TIE).astype(np.float64)
    return row_products(embedding, same) / same.sum(axis=1, keepdims=True)


@kernel
def _pairwise_distances(points: Doubles, distances: Doubles) -> None:
    batches, dimensions, pixels, _ = points.shape
    for batch in range(batches):
        for i in range(pixels):
            for j in range(i + 1):
                square = splat(0.0)
                for d in range(dimensions):
                    difference = load(points, batch, d, i) - load(points, batch, d, j)
                    square += difference * difference
                distance = sqrt(square)
                store(distances, distance, batch, i, j)
                store(distances, distance, batch, j, i)


@kernel
def _link_nearest(distances: Doubles, neighbours: int, reach: Doubles, graph: Doubles) -> None:
    batches, pixels, _, _ = distances.shape
    for batch in range(batches):
        for i in range(pixels):
            furthest = splat(0.0)
            for j in range(pixels):
                distance = load(distances, batch, i, j)
                nearer = splat(0.0)  # the point itself counts as one
                for k in range(pixels):
                    nearer += where(load(distances, batch, i, k) < distance, 1.0, 0.0)
                furthest = where(nearer <= neighbours, maximum(furthest, distance), furthest)
            store(reach, furthest + TIE, i)
        for i in range(pixels):
            for j in range(pixels):
                distance = load(distances, batch, i, j)
                linked = distance <= maximum(load(reach, i), load(reach, j))
                store(graph, where(linked, distance, np.inf), batch, i, j)


@kernel
def _floyd_warshall(lengths: Doubles, additive: bool) -> None:
    """A path costs the sum of its hops if `additive`, and otherwise its longest hop."""
    batches, pixels, _, _ = lengths.shape
    for batch in range(batches):
        for via in range(pixels):
            for i in range(pixels):
                first = load(lengths, batch, i, via)
                for j in range(pixels):
                    second = load(lengths, batch, via, j)
                    detour = first + second if additive else maximum(first, second)
                    store(lengths, minimum(load(lengths, batch, i, j), detour), batch, i, j)
