from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse.linalg
import skimage.data
from solvers.systems import pack, plain_laplacian, problem, spread, unpacked

import mattekit
from mattekit.methods.manifold.alignment import align
from mattekit.solvers import cg
from mattekit.solvers.multigrid import Multigrid
from mattekit.solvers.stencil import System


def closed_form_system(colours, trimap, window=3, spacing=1):
    return align(colours, trimap, mattekit.ClosedForm().blocks, window, spacing)


def plain_system(colours, trimap, *sizes):
    matrix, unknown = plain_laplacian(colours, *sizes), trimap.ravel() == 128
    return matrix[unknown][:, unknown], -matrix[unknown][:, ~unknown] @ (trimap.ravel()[~unknown] / 255 - 0.5)


@pytest.mark.parametrize(("window", "spacing"), [(3, 1), (3, 2), (5, 1), (7, 3)])
def test_the_stencil_is_the_plain_matrix(window, spacing):
    colours, trimap = problem(window, 22, 27, band=5)
    system = closed_form_system(colours, trimap, window, spacing)
    matrix, rhs = plain_system(colours, trimap, window, spacing)
    vector = np.random.default_rng(0).normal(size=system.rhs.shape) * system.unknown
    field, product = spread(system, vector), np.empty_like(vector)
    energy = system.multiply(field, product)
    plain = unpacked(system, vector)
    np.testing.assert_allclose(unpacked(system, system.rhs), rhs, atol=1e-8)
    np.testing.assert_allclose(unpacked(system, product), matrix @ plain, atol=1e-8)
    assert energy == pytest.approx(plain @ matrix @ plain)


@pytest.mark.parametrize("window", [3, 5, 7])
def test_the_matte_is_the_direct_solution(window):
    colours, trimap = problem(window, 30, 37)
    exact = np.clip(scipy.sparse.linalg.spsolve(*plain_system(colours, trimap, window)) + 0.5, 0, 1)
    alpha = mattekit.ClosedForm(window=window).matte(colours, trimap)
    assert np.abs(alpha[trimap == 128] - exact).mean() < 0.25 / 255


def test_the_laplacian_and_matte_are_pymattings():
    import pymatting

    colours, trimap = problem(1)
    assert (
        abs(pymatting.cf_laplacian(colours.astype(float), epsilon=1e-7) - plain_laplacian(colours)).max()
        < 1e-7
    )
    theirs = pymatting.estimate_alpha_cf(colours.astype(float), trimap / 255)
    assert np.abs(mattekit.ClosedForm().matte(colours, trimap) - theirs)[trimap == 128].mean() < 0.25 / 255


@pytest.mark.parametrize("window", [3, 5])
@pytest.mark.parametrize("size", [(45, 58), (400, 420)], ids=["one band", "several bands"])
def test_the_cycle_is_symmetric_and_positive(size, window):
    colours, trimap = problem(2, *size, band=size[0] / 6)
    system = closed_form_system(colours, trimap, window)
    multigrid = Multigrid(system, colours)
    vectors = np.random.default_rng(0).normal(size=(2, *system.rhs.shape)) * system.unknown
    images = []
    for vector in vectors:
        multigrid.residual[...], multigrid.correction[...] = vector, 0
        assert multigrid.cycle() > 0
        images.append(pack(system, multigrid.correction))
    products = np.einsum("iab,jab->ij", vectors, images)
    assert abs(products[0, 1] - products[1, 0]) < 1e-5 * np.trace(products)


@pytest.mark.parametrize("side", [64, 256, 640])
@pytest.mark.parametrize("content", ["colour", "grey", "flat"])
def test_iterations_do_not_grow_with_the_picture(side, content):
    colours, trimap = problem(3, side, side, band=side / 6)
    if content != "colour":
        colours = np.repeat(colours[..., :1], 3, axis=2) if content == "grey" else np.full_like(colours, 0.3)
    system = closed_form_system(colours, trimap)
    multigrid = Multigrid(system, colours)
    result = cg.solve(system, multigrid)
    assert result.iterations <= 20
    converged = cg.solve(system, multigrid, iterations=40).solution
    assert np.abs(result.solution - converged)[system.unknown > 0].mean() < 0.5 / 255


def test_threads_do_not_change_a_banded_solve():
    colours, trimap = problem(4, 500, 520, band=90)
    assert len(closed_form_system(colours, trimap).bands.ranges) > 1
    try:
        mattes = []
        for threads in (1, 3):
            mattekit.set_threads(threads)
            mattes.append(mattekit.ClosedForm().matte(colours, trimap))
    finally:
        mattekit.set_threads(None)
    np.testing.assert_array_equal(*mattes)


def test_flat_artwork_is_cut_exactly_at_its_edge():
    y, x = np.mgrid[:200, :200]
    distance = np.hypot(y - 100, x - 100)
    truth = np.clip(60.5 - distance, 0, 1).astype(np.float32)
    colours = np.repeat(truth[..., None], 3, axis=2)
    trimap = np.select([distance < 5, distance > 98], [255, 0], 128).astype(np.uint8)
    assert np.abs(mattekit.ClosedForm().matte(colours, trimap) - truth).max() < 1 / 255


@pytest.mark.parametrize("kind", ["two known pixels", "posterised", "highlight"])
def test_it_does_not_stop_on_a_plateau(kind):
    colours = skimage.data.astronaut()[20:116, 130:226] / np.float32(255)
    trimap = np.tile(np.repeat(np.uint8([0, 128, 128, 128, 128, 255]), 16), (96, 1))
    if kind == "two known pixels":
        trimap[...] = 128
        trimap[5, 5], trimap[80, 80] = 0, 255
    elif kind == "posterised":
        colours = np.round(colours * 3) / 3
    else:
        colours[40:50, 30:50] = 20
    exact = np.clip(scipy.sparse.linalg.spsolve(*plain_system(colours, trimap)) + 0.5, 0, 1)
    alpha = mattekit.ClosedForm().matte(colours, trimap)
    assert np.abs(alpha[trimap == 128] - exact).mean() < 0.5 / 255


def test_a_system_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2**30))
    with pytest.raises(mattekit.InputError, match=r"1\.0 GiB are free"):
        System.empty(np.full((2400, 2400), 128, np.uint8), radius=2)
