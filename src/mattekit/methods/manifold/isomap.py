"""ISOMAP part modelling (Li et al., section III-C; Tenenbaum et al. 2000). CasISO applies it twice."""

from mattekit.methods.manifold.eigen import gram_matrix, principal_coordinates
from mattekit.methods.manifold.graph import neighbour_graph, pairwise_distances, shortest_paths
from mattekit.types import Doubles


def embed(points: Doubles, neighbours: int, dimensions: int) -> Doubles:
    """Place a window's points so that their geodesic distances are kept."""
    geodesics = shortest_paths(neighbour_graph(pairwise_distances(points), neighbours))
    return principal_coordinates(gram_matrix(geodesics * geodesics), dimensions)
