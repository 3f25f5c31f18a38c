import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from mattekit.errors import InputError
from mattekit.imaging import filters
from mattekit.imaging.resampling import resize
from mattekit.pipeline import estimate_alpha, make_trimap

HEIGHT, WIDTH = 240, 320


def half_hairy():
    """A block whose left edge, at x = 80, is hard, and whose right edge frays from x = 200 to about 250."""
    rng, x = np.random.default_rng(0), np.arange(WIDTH)
    tips = resize(rng.uniform(215, 260, (HEIGHT // 2, 1)), HEIGHT, 1)
    alpha = (((tips - x) / (tips - 200)).clip(0, 1) * (x >= 80)).astype(np.float32)
    front, back = (
        colour + rng.normal(0, 0.01, (HEIGHT, WIDTH, 3)) for colour in ([0.7, 0.4, 0.1], [0.1, 0.4, 0.7])
    )
    return (back + alpha[..., None] * (front - back)).astype(np.float32), alpha


PHOTO, ALPHA = half_hairy()
MASK = resize(resize(ALPHA, HEIGHT // 8, WIDTH // 8), HEIGHT, WIDTH) > 0.5


def test_the_band_is_narrow_at_a_hard_edge_and_wide_in_hair():
    unknown = make_trimap(PHOTO, mask=MASK) == 128
    assert 4 <= unknown[:, :140].sum() / HEIGHT <= 10
    assert unknown[:, 140:].sum() / HEIGHT > 35
    mixed = (ALPHA > 0.1) & (ALPHA < 0.9)
    assert unknown[mixed].mean() > 0.8  # reaching the last tips by default makes holes in real portraits
    assert (make_trimap(PHOTO, mask=MASK, edge="soft") == 128)[mixed].mean() > 0.95


@pytest.mark.parametrize("shift", [0, -7, 7])
def test_the_matte_is_far_better_than_the_mask(shift):
    mask = np.roll(MASK, shift, axis=1)
    alpha = estimate_alpha(PHOTO, mask=mask, method="closed-form")
    assert np.abs(alpha - ALPHA).sum() < 0.6 * np.abs(mask - ALPHA).sum()


@pytest.mark.parametrize(
    "mask",
    [
        pytest.param(MASK.astype(np.uint8), id="0 and 1"),
        pytest.param(MASK * np.uint16(65535), id="16-bit"),
        pytest.param(MASK * 0.9 + 0.05, id="probabilities"),
        pytest.param(MASK[..., None] * np.uint8([128, 0, 0]), id="a colour on black"),
        pytest.param(np.dstack([PHOTO, MASK]), id="a cut-out"),
        pytest.param(MASK.repeat(2, 0).repeat(2, 1), id="twice the size"),
    ],
)
def test_every_form_of_a_mask_gives_the_same_trimap(mask):
    assert np.array_equal(make_trimap(PHOTO, mask=mask), make_trimap(PHOTO, mask=MASK))


def test_a_soft_mask_is_unknown_wherever_it_is_soft():
    trimap = make_trimap(PHOTO, mask=resize(ALPHA, HEIGHT // 4, WIDTH // 4))
    assert (trimap[:, 205:225] == 128).all()
    assert (trimap[:, :60] == 0).all() and (trimap[:, 100:160] == 255).all()


def test_a_thin_part_and_a_small_hole_keep_a_known_core():
    mask = MASK.copy()
    mask[100:105, 20:80], mask[50:56, 130:136] = True, False
    trimap = make_trimap(np.where(mask, 0.8, 0.3), mask=mask)
    assert (trimap[102, 25:70] == 255).all()
    assert (trimap[50:56, 130:136] == 0).any()


def test_a_wire_that_fades_out_of_the_mask_is_followed():
    shape = np.zeros((HEIGHT, WIDTH), bool)
    shape[60:180, 30:100] = shape[119:122, 100:280] = True
    mask = np.where(np.arange(WIDTH) < 130, shape, 0.3 * shape)
    alpha = estimate_alpha(np.where(shape, 0.1, 0.9), mask=mask)
    assert alpha[120, 100:275].min() > 0.9 and alpha[:110, 110:].max() < 0.05


def test_transparent_makes_the_inside_unknown():
    assert np.array_equal(
        make_trimap(PHOTO, mask=MASK, transparent=True), make_trimap(PHOTO, mask=MASK).clip(0, 128)
    )


def test_a_large_picture_gets_the_same_band_in_proportion():
    small, large = (make_trimap(resize(PHOTO, 600 * n, 800 * n), mask=MASK) for n in (1, 2))
    assert (large[::2, ::2] != small).mean() < 0.01


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 50), st.integers(2, 50), st.integers(0, 99))
def test_known_pixels_never_contradict_the_mask(height, width, seed):
    rng = np.random.default_rng(seed)
    mask = resize(rng.random((4, 4)), height, width) > 0.5
    mask[0, :2] = True, False
    trimap = make_trimap(rng.random((height, width, 3)), mask=mask)
    assert ((trimap == 128) | (trimap == 255 * mask)).all()


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (0 * ALPHA, "selects nothing"),
        (MASK | True, "selects everything"),
        (PHOTO, "not a mask"),
        (MASK[:99], "×99"),
    ],
)
def test_unusable_masks_are_explained(mask, message):
    with pytest.raises(InputError, match=message):
        make_trimap(PHOTO, mask=mask)


def test_hard_is_narrower_than_auto_and_soft_is_wider():
    hard, auto, soft = (make_trimap(PHOTO, mask=MASK, edge=edge) == 128 for edge in ("hard", "auto", "soft"))
    assert (
        hard[:, 140:].sum() < 0.5 * auto[:, 140:].sum() and (soft >= auto).all() and soft.sum() > auto.sum()
    )


def test_the_backgrounds_colour_inside_the_subject_makes_no_island():
    photo = PHOTO.copy()
    photo[100:130, 125:155] = PHOTO[100:130, :30]  # an eye, a logo or a stripe
    photo[20:40, 10:30] = PHOTO[20:40, 100:120]
    trimap = make_trimap(photo, mask=MASK)
    assert (trimap[:, 100:170] == 255).all() and (trimap[:, :60] == 0).all()


@pytest.mark.parametrize("radius", [1, 3])
def test_filters_match_scipy(radius):
    noise, size = np.random.default_rng(0).random((9, 14), np.float32), 2 * radius + 1
    assert np.array_equal(filters.dilate(noise, radius), ndimage.maximum_filter(noise, size))
    assert np.array_equal(filters.erode(noise, radius), ndimage.minimum_filter(noise, size))
    blurred = ndimage.uniform_filter(noise, size, mode="nearest")
    np.testing.assert_allclose(filters.box_blur(noise, radius), blurred, atol=1e-6)
