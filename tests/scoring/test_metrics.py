import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from scoring import reference

from mattekit import metrics
from mattekit.errors import InputError


def random_matte(rng, shape, blur):
    field = ndimage.gaussian_filter(rng.normal(size=shape), blur)
    return np.rint(np.clip(0.5 + 0.5 * field / np.abs(field).mean(), 0, 1) * 255).astype(np.uint8)


def random_case(seed, shape, blur):
    rng = np.random.default_rng(seed)
    trimap = rng.choice(np.array([0, 128, 128, 255], np.uint8), shape)
    trimap[1::5] = 0
    trimap[0, 0] = 128
    return random_matte(rng, shape, blur), random_matte(rng, shape, blur), trimap


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.tuples(st.integers(1, 40), st.integers(1, 40)), st.sampled_from([0, 1, 3]))
def test_all_four_follow_their_definitions(seed, shape, blur):
    alpha, truth, trimap = random_case(seed, shape, blur)
    expected = reference.score(alpha, truth, trimap == 128)
    assert metrics.score(alpha, truth, trimap) == pytest.approx(expected, rel=1e-9, abs=1e-12)


def test_each_function_scores_the_whole_of_a_picture_that_is_split_among_threads():
    alpha, truth, _ = random_case(1, (300, 1000), 6)
    found = [getattr(metrics, name)(alpha, truth) for name in metrics.Scores._fields]
    assert found == pytest.approx(reference.score(alpha, truth, np.ones(alpha.shape, bool)), rel=1e-9)


def test_sad_and_mse_by_hand():
    alpha, truth, trimap = np.array([[[255, 51, 0]], [[0, 0, 102]], [[0, 128, 128]]], np.uint8)
    assert metrics.sad(alpha, truth, trimap) == pytest.approx(0.6 / 1000)
    assert metrics.mse(alpha, truth, trimap) == pytest.approx((0.2**2 + 0.4**2) / 2)


def test_connectivity_by_hand():
    # The last pixel is cut off from 0.3 on, so its level is 0.2 and only the truth exceeds that by 0.15.
    alpha, truth = np.array([[[255, 255, 51, 77]], [[255, 255, 51, 204]]], np.uint8)
    assert metrics.connectivity(alpha, truth) == pytest.approx(0.6 / 1000)


def test_a_pixel_that_fell_outside_stays_outside_when_the_largest_component_moves():
    alpha, truth = np.array([[[51, 51, 51, 0, 204, 204]], [[51, 51, 51, 0, 230, 230]]], np.uint8)
    assert metrics.connectivity(alpha, truth) == pytest.approx(2 * 26 / 255 / 1000)


def test_connectivity_at_every_pair_of_levels_and_on_a_checkerboard():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    board = (np.indices((9, 9)).sum(axis=0) % 2 == 0).astype(np.uint8)
    for alpha, truth in ((ramp, ramp.T), (board * 255, board * 200)):
        expected = reference.connectivity(alpha, truth, np.ones(alpha.shape, bool))
        assert metrics.connectivity(alpha, truth) == pytest.approx(expected, rel=1e-9)


def test_gradient_ignores_contrast_and_takes_a_flat_matte():
    truth = random_case(2, (20, 20), 2)[1] // 4
    assert metrics.gradient(truth * 2 + 9, truth) == pytest.approx(0, abs=1e-20)
    flat = np.full_like(truth, 7)
    assert metrics.gradient(flat, truth) == pytest.approx(reference.gradient(flat, truth, flat > 0))


def test_every_kind_of_input_gives_the_same_scores(tmp_path):
    case = random_case(3, (24, 30), 1)
    paths = [tmp_path / f"{index}.png" for index in range(3)]
    for array, path in zip(case, paths, strict=True):
        Image.fromarray(array).convert("RGB").save(path)
        array.flags.writeable = False
    off_by_under_half_a_level = np.clip(case[0] / 255 + 0.0015, 0, 1)
    for inputs in (
        paths,
        map(Image.fromarray, case),
        (array.astype(np.uint16) * 257 for array in case),
        map(np.asfortranarray, case),
        (off_by_under_half_a_level, case[1] / 255, np.round(case[2] / 255, 1)),
    ):
        assert metrics.score(*inputs) == metrics.score(*case)


@pytest.mark.parametrize(
    ("alpha", "trimap", "message"),
    [
        (np.zeros((4, 5)), None, "matte is 5×4.*6×4"),
        (np.zeros((4, 6)), np.full((2, 3), 0.5), "trimap is 3×2.*6×4"),
        (np.zeros((4, 6)), np.ones((4, 6)), "no unknown pixels"),
        (np.zeros((4, 6)), np.arange(24, dtype=np.uint8).reshape(4, 6) % 3, "trimap"),
        (np.full((4, 6), np.nan), None, "finite|NaN"),
    ],
)
def test_bad_input_is_refused(alpha, trimap, message):
    with pytest.raises(InputError, match=message):
        metrics.score(alpha, np.zeros((4, 6)), trimap)
