import numpy as np
import pytest
from backdrop.sets import X, Y, busy, smoke
from scipy import ndimage

from mattekit.backdrop.alignment import align, project, to_pixels, to_unit
from mattekit.backdrop.unmixing import solve_symmetric
from mattekit.imaging.filling import Surface
from mattekit.imaging.resampling import cubic_taps, resample
from mattekit.imaging.sampling import sample


def test_sampling_agrees_with_scipy_and_with_the_cubic_filter():
    rng = np.random.default_rng(0)
    array, y, x = rng.random((9, 12, 2), np.float32), rng.uniform(-3, 12, 50), rng.uniform(-3, 15, 50)
    expected = [ndimage.map_coordinates(array[..., c], [y, x], order=1, mode="nearest") for c in range(2)]
    assert np.allclose(sample(array, y, x), expected, atol=1e-5)
    y, x = rng.uniform(1, 7, 50), rng.uniform(1, 10, 50)
    expected = resample(array, cubic_taps(y, 1, 9), cubic_taps(x, 1, 12)).diagonal()
    assert np.allclose(sample(array, y, x, cubic=True), expected, atol=1e-5)


def test_a_surface_carries_a_vignette_across_a_hole():
    light = (1 - ((X - 90) ** 2 + (Y - 60) ** 2) / 40000)[..., None].astype(np.float32)
    known = (smoke()[1] == 0).astype(np.float32)
    assert np.abs(Surface(known.shape, 6, 1e-4).fit(light * known[..., None], known) - light).max() < 0.005


def test_symmetric_systems():
    rng = np.random.default_rng(0)
    roots, vectors = rng.normal(size=(20, 3, 5)), rng.normal(size=(20, 3))
    matrices = roots @ roots.transpose(0, 2, 1)
    packed = matrices[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].T
    assert np.allclose(
        solve_symmetric(packed, vectors.T).T, np.linalg.solve(matrices, vectors[..., None])[..., 0]
    )


@pytest.mark.parametrize(("turn", "zoom", "shift"), [(0, 1, 0), (0, 1, 0.4), (5, 1.04, 12), (-7, 0.95, -20)])
def test_alignment_finds_the_cameras_move(turn, zoom, shift):
    cos, sin = zoom * np.cos(np.radians(turn)), zoom * np.sin(np.radians(turn))
    x, y = cos * (X - 100) - sin * (Y - 75) + 100 + shift, sin * (X - 100) + cos * (Y - 75) + 75 - shift / 2
    picture = np.dstack([ndimage.map_coordinates(busy()[..., c], [y, x], mode="nearest") for c in range(3)])
    known = smoke()[1] == 0
    matrix = align((0.7 * picture * known[..., None]).astype("f4"), known, busy().astype("f4"))
    across, down = project(matrix, to_unit(X, 200), to_unit(Y, 150))
    assert np.hypot(to_pixels(across, 200) - x, to_pixels(down, 150) - y)[~known].max() < 0.15
