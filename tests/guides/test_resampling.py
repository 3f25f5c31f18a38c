import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from mattekit.imaging.resampling import distance_to, resize

sides = st.integers(1, 40)
quick = settings(max_examples=60, deadline=None, derandomize=True)


def plain_resize_axis(array, new, axis):
    array = np.moveaxis(array, axis, -1)
    old = array.shape[-1]
    if new < old:
        result = np.repeat(array, new, axis=-1).reshape(*array.shape[:-1], new, old).mean(axis=-1)
    else:
        centres = (np.arange(new) + 0.5) * old / new - 0.5
        result = np.apply_along_axis(lambda line: np.interp(centres, np.arange(old), line), -1, array)
    return np.moveaxis(result, -1, axis)


@quick
@given(sides, sides, sides, sides, st.sampled_from([(), (1,), (3,), (4,)]))
def test_resize_matches_the_plain_version(old_height, old_width, height, width, channels):
    array = np.random.default_rng(0).random((old_height, old_width, *channels))
    result = resize(array, height, width)
    assert result.dtype == np.float32
    expected = plain_resize_axis(plain_resize_axis(array, height, 0), width, 1)
    np.testing.assert_allclose(result, expected, atol=1e-5)


@quick
@given(sides, sides, sides, sides)
def test_resize_keeps_flat_regions_exactly(old_height, old_width, height, width):
    assert (resize(np.ones((old_height, old_width), bool), height, width) == 1).all()


@quick
@given(sides, sides, st.sampled_from([0.002, 0.05, 0.5, 0.95]), st.integers(0, 99))
def test_distances_match_scipy(height, width, density, seed):
    mask = np.random.default_rng(seed).random((height, width)) < density
    expected = ndimage.distance_transform_edt(~mask) if mask.any() else np.full(mask.shape, np.inf)
    np.testing.assert_allclose(distance_to(mask), expected, rtol=1e-6)


def test_pieces_join_up_on_a_large_picture():
    noise = np.random.default_rng(1).random((600, 500))
    expected = ndimage.distance_transform_edt(noise > 1e-4)
    np.testing.assert_allclose(distance_to(noise <= 1e-4), expected, rtol=1e-6)
    np.testing.assert_allclose(resize(noise, 300, 250), noise.reshape(300, 2, 250, 2).mean((1, 3)), atol=1e-6)
