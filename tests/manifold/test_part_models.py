"""Each part model, and the kernels under them, against an independent implementation."""

import cvxpy
import numpy as np
import pytest
from manifold.windows import awkward, blocks, embeddings, from_lanes, generic, lanes_of, to_lanes
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist
from sklearn import decomposition, manifold, neighbors
from sklearn.manifold._locally_linear import barycenter_weights

from mattekit import LE, LLE, LTSA, MVU, CasISO, ClosedForm, CustomEmbedding, Isomap
from mattekit.methods.manifold import eigen, graph, matrices, mvu, semidefinite


def assert_same_up_to_sign(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=tolerance)


def plain_links(points, neighbours):
    links = neighbors.kneighbors_graph(points, neighbours).toarray() > 0
    return links | links.T


def our_graphs(windows, neighbours):
    return from_lanes(graph.neighbour_graph(graph.pairwise_distances(lanes_of(windows)), neighbours))


@pytest.mark.parametrize("size", [1, 3, 9, 25])
def test_eigenvectors_are_lapacks(size):
    stack = np.random.default_rng(size).normal(size=(16, size, size))
    stack += stack.swapaxes(1, 2).copy()
    stack[0], stack[1], stack[2] = 0, 1, np.eye(size)  # repeated eigenvalues
    values, vectors = map(from_lanes, eigen.leading_eigenvectors(to_lanes(stack), size))
    np.testing.assert_allclose(values[..., 0], np.linalg.eigvalsh(stack)[:, ::-1], atol=1e-9)
    np.testing.assert_allclose(vectors @ stack, values * vectors, atol=1e-9)
    np.testing.assert_allclose(vectors @ vectors.swapaxes(1, 2) - np.eye(size), 0, atol=1e-12)


@pytest.mark.parametrize("size", [1, 8, 9])
def test_linear_solves_are_lapacks(size):
    rng = np.random.default_rng(size)
    tall, rows = rng.normal(size=(16, size, size + 3)), rng.normal(size=(16, 2, size))
    factors, solutions = matrices.row_products(to_lanes(tall), to_lanes(tall)), to_lanes(rows)
    matrices.factorise(factors)
    matrices.substitute(factors, solutions)
    np.testing.assert_allclose(
        from_lanes(solutions), rows @ np.linalg.inv(tall @ tall.swapaxes(1, 2)), atol=1e-9
    )


@pytest.mark.parametrize("neighbours", [1, 2, 5])
def test_pieces_of_the_graph_are_joined_by_a_minimum_spanning_tree(neighbours):
    windows = generic(0)
    windows[:8, :4] += 5
    for points, found in zip(windows, our_graphs(windows, neighbours), strict=True):
        links, distances = plain_links(points, neighbours), cdist(points, points)
        tree = csgraph.minimum_spanning_tree(np.where(links, 1e-6, distances)).toarray() > 0
        expected = np.where(links | tree | tree.T | np.eye(9, dtype=bool), distances, np.inf)
        np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("neighbours", [1, 3, 7])
def test_tied_graphs_are_connected_whatever_the_order_and_rounding(neighbours):
    windows, order = awkward(0), np.random.default_rng(0).permutation(9)
    graphs = our_graphs(windows, neighbours)
    assert np.isfinite(graph.shortest_paths(to_lanes(graphs))).all()
    unrounded = our_graphs(np.round(windows[:, order] * 255) / 255, neighbours)
    np.testing.assert_array_equal(np.isfinite(unrounded), np.isfinite(graphs)[:, order][:, :, order])


@pytest.mark.parametrize("dimensions", [1, 2])
def test_ltsa_is_principal_components(dimensions):
    windows = generic(1)
    for points, found in zip(windows, embeddings(LTSA(dimensions=dimensions), windows), strict=True):
        assert_same_up_to_sign(found, decomposition.PCA(dimensions).fit_transform(points))


@pytest.mark.parametrize("window", [3, 5])
def test_lle_has_scikit_learns_weights(window):
    pixels = window * window
    windows, centre = generic(2, pixels), pixels // 2
    others = np.delete(np.arange(pixels), centre)
    method = LLE(window=window, regularisation=1e-3, epsilon=1e-12, anchor=1e-9)
    for points, found in zip(windows, blocks(method, windows), strict=True):
        weights = barycenter_weights(points[[centre]], points, others[None], reg=1e-3)[0]
        residual = np.insert(-weights, centre, 1)
        np.testing.assert_allclose(found, np.outer(residual, residual), atol=1e-8)


def plain_isomap(points, neighbours, dimensions):
    model = manifold.Isomap(n_neighbors=neighbours, n_components=dimensions, eigen_solver="dense")
    return model.fit_transform(points)


@pytest.mark.parametrize(("window", "neighbours", "dimensions"), [(3, 7, 3), (3, 4, 2), (5, 12, 4)])
def test_isomap_is_scikit_learns(window, neighbours, dimensions):
    windows = generic(3, window * window)
    method = Isomap(window=window, neighbours=neighbours, dimensions=dimensions)
    for points, found in zip(windows, embeddings(method, windows), strict=True):
        assert_same_up_to_sign(found, plain_isomap(points, neighbours, dimensions))


def test_casiso_is_isomap_twice():
    windows = generic(4)
    for points, found in zip(
        windows, embeddings(CasISO(neighbours=5, dimensions=(3, 2)), windows), strict=True
    ):
        assert_same_up_to_sign(found, plain_isomap(plain_isomap(points, 5, 3), 5, 2))


@pytest.mark.parametrize(("neighbours", "bandwidth"), [(4, 0.5), (7, 1.0)])
def test_le_is_scikit_learns(neighbours, bandwidth):
    windows = generic(5)
    method = LE(neighbours=neighbours, bandwidth=bandwidth)
    for points, found in zip(windows, embeddings(method, windows), strict=True):
        squares = cdist(points, points, "sqeuclidean")
        weights = np.exp(-squares / (bandwidth * squares.mean())) * plain_links(points, neighbours)
        expected = manifold.spectral_embedding(weights, n_components=3, random_state=0)
        assert_same_up_to_sign(*(each / np.linalg.norm(each, axis=0) for each in (found, expected)), 1e-6)


def assert_feasible(grams, squares, links):
    lengths, edges = np.einsum("wii->wi", grams), np.triu(links, 1)
    kept = lengths[:, None] + lengths[..., None] - 2 * grams
    np.testing.assert_allclose(kept[edges], squares[edges], atol=1e-6)
    np.testing.assert_allclose(grams.sum(axis=2), 0, atol=1e-8)
    assert np.linalg.eigvalsh(grams).min() > -1e-9


def plain_unfolding(squares, links):
    """The Gram matrix is sought in a basis of the centred vectors, where it can be definite."""
    basis = np.linalg.svd(np.eye(9) - 1 / 9)[0][:, :8]
    inner = cvxpy.Variable((8, 8), PSD=True)
    first, second = np.nonzero(np.triu(links, 1))
    edges = basis[first] - basis[second]
    kept = cvxpy.sum(cvxpy.multiply(edges @ inner, edges), axis=1) == squares[first, second]
    cvxpy.Problem(cvxpy.Maximize(cvxpy.trace(inner)), [kept]).solve(solver="SCS", eps=1e-8)
    return basis @ inner.value @ basis.T


@pytest.mark.parametrize("neighbours", [2, 3, 5])
def test_the_semidefinite_programme_reaches_cvxpys_optimum(neighbours):
    windows = generic(6)
    # cvxpy's solver needs more room inside the cone than mvu's lift gives.
    squares = np.array([cdist(points, points, "sqeuclidean") for points in windows]) * 2 + 1e-2
    links = np.isfinite(our_graphs(windows, neighbours))
    grams = from_lanes(semidefinite.widest_gram_matrix(to_lanes(squares), to_lanes(links)))
    assert_feasible(grams, squares, links)
    for found, expected in zip(grams, map(plain_unfolding, squares, links), strict=True):
        assert np.trace(found) == pytest.approx(np.trace(expected), abs=2e-5)  # hinges allow many optima


def test_mvu_is_cvxpys_where_the_colours_have_room_without_a_lift():
    windows = generic(6)
    found = embeddings(MVU(neighbours=2, dimensions=7), windows)
    for points, unfolded, edges in zip(windows, found, our_graphs(windows, 2), strict=True):
        expected = plain_unfolding(cdist(points, points, "sqeuclidean"), np.isfinite(edges))
        assert np.square(unfolded).sum() == pytest.approx(np.trace(expected), rel=1e-4)


def test_mvu_straightens_a_chain():
    angles = np.cumsum(np.linspace(0.2, 0.4, 9))
    arc = np.stack([np.cos(angles), np.sin(angles), angles / 4], axis=1) / 2
    along = np.cumsum([0, *np.linalg.norm(np.diff(arc, axis=0), axis=1)])[:, None]
    found = embeddings(MVU(neighbours=1, dimensions=1), np.repeat(arc[None], 16, axis=0))[0]
    assert_same_up_to_sign(found, along - along.mean(), 1e-4)


@pytest.mark.parametrize("neighbours", [1, 3, 5, 8])
def test_mvu_keeps_distances_in_windows_with_no_strictly_feasible_point(neighbours):
    windows = awkward(1)[8:40]
    squares = np.array([cdist(points, points, "sqeuclidean") for points in windows])
    squares = squares / squares.mean(axis=(1, 2), keepdims=True) + mvu.LIFT * (1 - np.eye(9))
    links = np.isfinite(our_graphs(windows, neighbours))
    grams = from_lanes(semidefinite.widest_gram_matrix(to_lanes(squares), to_lanes(links)))
    assert_feasible(grams, squares, links)
    assert (
        np.einsum("wii->w", grams) > squares.sum(axis=(1, 2)) / 18 - 1e-4
    ).all()  # no narrower than it began


@pytest.mark.parametrize(
    ("method", "tolerance"),
    [
        (Isomap(neighbours=8), 1e-7),
        (CasISO(neighbours=8), 1e-7),
        (LTSA(dimensions=3), 1e-7),
        (MVU(neighbours=8), 1e-4),
        (CustomEmbedding(function=lambda colours: colours), 0),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_an_embedding_that_loses_nothing_is_closed_form(method, tolerance):
    np.testing.assert_allclose(blocks(method, generic(7)), blocks(ClosedForm(), generic(7)), atol=tolerance)
