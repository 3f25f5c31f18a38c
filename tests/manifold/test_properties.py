"""What holds for every PAMM method, on ordinary and degenerate input."""

import dataclasses
import itertools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from manifold.windows import awkward, blocks, generic
from solvers.systems import problem

import mattekit
from mattekit import LE, LLE, LTSA, MVU, CasISO, ClosedForm, CustomEmbedding, Isomap

DEFAULTS = [ClosedForm(), LLE(), LTSA(), LE(), MVU(), Isomap(), CasISO()]
EXTREMES = [
    LLE(regularisation=1e-9, epsilon=1e-12),
    LLE(window=5),
    LTSA(dimensions=1, window=9),
    LE(neighbours=1, dimensions=7, bandwidth=1e-3),
    LE(window=5, bandwidth=1e3),
    MVU(neighbours=1, dimensions=7),
    Isomap(neighbours=1, dimensions=7, epsilon=1e-12),
    CasISO(window=5, neighbours=2, dimensions=(5, 1)),
]


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda method: method.name)


@pytest.fixture(params=["multigrid", "nesterov"])
def solver(request):
    return request.param


@each(DEFAULTS + EXTREMES)
def test_blocks_are_symmetric_and_semi_definite_with_rows_summing_to_zero(method):
    pixels = method.window**2
    found = blocks(method, np.concatenate([generic(0, pixels), awkward(0, pixels), 1e3 * generic(1, pixels)]))
    np.testing.assert_array_equal(found, found.swapaxes(1, 2))
    np.testing.assert_allclose(found.sum(axis=2), 0, atol=1e-7)
    assert np.linalg.eigvalsh(found).min() > -1e-9


@each(DEFAULTS)
def test_a_block_does_not_depend_on_the_other_windows_of_its_batch(method):
    windows = np.concatenate([generic(2), awkward(2)])
    order = np.random.default_rng(0).permutation(len(windows))
    together = blocks(method, windows)
    np.testing.assert_array_equal(blocks(method, windows[order]), together[order])
    np.testing.assert_array_equal(blocks(method, windows[[3] * 16])[0], together[3])


@each([method for method in DEFAULTS if method.name != "lle"])
def test_a_flat_window_asks_for_a_flat_alpha(method):
    np.testing.assert_allclose(blocks(method, np.full((16, 9, 3), 0.3))[0], np.eye(9) - 1 / 9, atol=1e-9)


@each(DEFAULTS)
def test_two_flat_colours_are_cut_at_their_edge(method):
    truth = np.repeat([np.arange(16) >= 6], 12, axis=0)
    colours = np.where(truth[..., None], [0.9, 0.2, 0.1], [0.1, 0.3, 0.8]).astype(np.float32)
    trimap = np.repeat([[0] * 2 + [128] * 12 + [255] * 2], 12, axis=0).astype(np.uint8)
    assert np.abs(method.matte(colours, trimap) - truth).max() < 0.02


def test_each_default_has_a_matte_of_its_own():
    colours, trimap = problem(0)
    mattes = [method.matte(colours, trimap)[trimap == 128] for method in DEFAULTS]
    for one, other in itertools.combinations(mattes, 2):
        assert 0.25 / 255 < np.abs(one - other).mean() < 0.1


@each(DEFAULTS)
def test_swapping_the_labels_gives_the_complement(method, solver):
    method = dataclasses.replace(method, solver=solver)
    colours, trimap = problem(1, 24, 30, band=4)
    alpha = method.matte(colours, trimap)
    swapped = np.where(trimap == 128, trimap, 255 - trimap)
    np.testing.assert_allclose(method.matte(colours, swapped), 1 - alpha, atol=1e-6)
    np.testing.assert_array_equal(alpha[trimap != 128], trimap[trimap != 128] / 255)


@each(DEFAULTS)
def test_threads_do_not_change_the_matte(method):
    colours, trimap = problem(2, 100, 20, band=5)
    trimap[:, 9:12] = np.where(trimap[:, 9:12] == 0, 128, trimap[:, 9:12])  # reach every band of windows
    try:
        mattekit.set_threads(1)
        alone = method.matte(colours, trimap)
        mattekit.set_threads(3)
        with ThreadPoolExecutor(2) as callers:
            for alpha in callers.map(method.matte, [colours] * 2, [trimap] * 2):
                np.testing.assert_array_equal(alpha, alone)
    finally:
        mattekit.set_threads(None)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_pool_works_after_a_call_in_the_parent():
    colours, trimap = problem(3, 24, 30, band=4)
    calls = [(colours, trimap, method) for method in DEFAULTS]
    expected = list(itertools.starmap(mattekit.estimate_alpha, calls))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        np.testing.assert_array_equal(pool.starmap_async(mattekit.estimate_alpha, calls).get(60), expected)


def degenerate_problems():
    colours, trimap = problem(4, 18, 20, band=2)
    yield np.full_like(colours, 0.5), trimap
    yield np.round(colours), trimap
    yield colours * 1e4, trimap
    yield colours * 1e-30, trimap
    yield colours[9:10], trimap[9:10]
    yield colours[:, 10:11], trimap[:, 10:11]
    yield colours[:1, :3], np.array([[0, 128, 255]], np.uint8)
    yield colours, np.where(trimap == 128, 0, trimap)
    two_pixels = np.full_like(trimap, 128)
    two_pixels[0, 0], two_pixels[9, 10] = 0, 255
    yield colours, two_pixels


@each([*DEFAULTS, LLE(spacing=3), Isomap(spacing=3), Isomap(window=5, spacing=2)])
def test_degenerate_pictures_give_a_matte(method, solver):
    for colours, trimap in degenerate_problems():
        alpha = dataclasses.replace(method, solver=solver).matte(
            *map(np.ascontiguousarray, (colours, trimap))
        )
        assert alpha.dtype == np.float32
        assert ((alpha >= 0) & (alpha <= 1)).all()
        np.testing.assert_array_equal(alpha[trimap != 128], trimap[trimap != 128] / 255)


@each(DEFAULTS)
def test_unusable_input_is_refused_in_one_line(method):
    colours, trimap = problem(5, 18, 20, band=3)
    spoiled = colours.copy()
    spoiled[9, 9] = np.nan
    for arguments in [(spoiled, trimap), (colours, trimap[:-5]), (colours, np.full_like(trimap, 128))]:
        with pytest.raises(mattekit.InputError, match=r"\A[^\n]+\Z"):
            mattekit.estimate_alpha(*arguments, method)


def test_an_own_embedding_sees_each_window_in_row_order():
    windows, seen = generic(3), []
    blocks(CustomEmbedding(function=lambda colours: seen.append(colours) or colours[..., :1]), windows)
    np.testing.assert_array_equal(seen[0], windows)
