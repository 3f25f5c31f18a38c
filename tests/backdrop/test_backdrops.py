import numpy as np
import pytest
from backdrop.sets import BLUE, GREEN, PAPER, SHAPE, X, Y, ball, busy, clouds, shadow, shoot, smoke, sweep
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import mattekit
from mattekit.io.colour import srgb_to_linear
from mattekit.notices import listening

RED = np.array([0.7, 0.15, 0.2])


def sad(alpha, truth):
    return np.abs(alpha - truth).sum()


def own_matte(method, photo, trimap):
    return method.matte(mattekit.read_picture(photo).colours, trimap)


@pytest.mark.parametrize("screen", [GREEN, BLUE])
@pytest.mark.parametrize("grey", [1, 0.6])
def test_smoke_over_an_uneven_screen_is_free_of_its_colour(screen, grey):
    alpha, trimap = smoke()
    rgba = mattekit.cutout(shoot(grey, alpha, sweep(screen)), trimap)
    assert np.quantile(np.abs(rgba[..., 3] - alpha)[trimap == 128], 0.99) < 0.03
    colour = np.average(rgba[..., :3], axis=(0, 1), weights=rgba[..., 3])
    assert np.ptp(colour) < 3 / 255
    assert colour.mean() == pytest.approx(grey, abs=0.03)


def test_opaque_pixels_keep_their_spill_unless_it_is_removed():
    alpha, trimap = ball()
    photo = shoot(np.where(X[..., None] > 95, (0.5, 0.6, 0.5), (0.9, 0.85, 0.1)), alpha, sweep(GREEN))
    rgba, cleaned = mattekit.cutout(photo, trimap), mattekit.cutout(photo, trimap, despill=True)
    opaque, colours = rgba[..., 3] == 1, mattekit.read_picture(photo).colours
    assert opaque[own_matte(mattekit.Auto(), photo, trimap) == 1].all()
    assert np.array_equal(rgba[opaque, :3], colours[opaque])
    assert np.array_equal(cleaned[..., 3], rgba[..., 3])
    assert np.ptp(cleaned[opaque & (X > 95), :3].mean(axis=0)) < 0.01
    assert np.abs(cleaned[..., :3] - colours)[(alpha == 1) & opaque & (X <= 95)].max() < 0.02  # yellow stays


@pytest.mark.parametrize(
    ("own", "behind"), [((0.1, 0.45, 0.1), GREEN), ((0.8, 0.5, 0.35), (0.9, 0.55, 0.15))]
)
def test_a_subject_with_the_backdrops_hue_stays_solid(own, behind):
    alpha, trimap = ball()
    matte = mattekit.estimate_alpha(shoot(np.array(own), alpha, sweep(behind)), trimap)
    assert matte[ndimage.binary_erosion(alpha == 1)].min() > 0.97


def test_other_methods_and_busy_backgrounds_are_left_alone():
    alpha, trimap = ball()
    for method, behind in [
        (mattekit.ClosedForm(), sweep(GREEN)),
        (mattekit.TransMatting(), sweep(GREEN)),
        (mattekit.Auto(), busy()),
    ]:
        photo = shoot(RED, alpha, behind)
        assert np.array_equal(
            mattekit.estimate_alpha(photo, trimap, method), own_matte(method, photo, trimap)
        )


def test_linear_light_is_keyed_as_it_is_shown():
    alpha, trimap = smoke()
    photo = mattekit.read_picture(shoot(0.8, alpha, sweep(GREEN)))
    linear = mattekit.Picture(srgb_to_linear(photo.colours), depth=32, linear=True)
    assert np.allclose(
        mattekit.cutout(linear, trimap)[alpha > 0.1],
        srgb_to_linear(mattekit.cutout(photo, trimap))[alpha > 0.1],
        atol=0.01,
    )


def moved(plate):
    """As after a turn of 2°, a step aside and a darker, warmer exposure."""
    turned = ndimage.shift(
        ndimage.rotate(plate, 2, reshape=False, mode="nearest"), (4.5, -7.3, 0), mode="nearest"
    )
    return shoot(0, np.zeros(SHAPE), turned.clip(0, 1) ** 1.1 * (0.85, 0.8, 0.75), seed=1)


def test_a_moved_plate_cuts_the_error_over_a_busy_scene():
    alpha, trimap = smoke()
    photo = shoot(np.array([0.9, 0.8, 0.6]), alpha, busy())
    matte = mattekit.estimate_alpha(photo, trimap, plate=moved(busy()))
    assert sad(matte, alpha) < 0.7 * sad(mattekit.estimate_alpha(photo, trimap), alpha)
    assert not matte[trimap == 0].any()


def test_a_plate_of_another_size_corrects_a_papers_method_too():
    alpha, trimap = ball(band=15)
    photo, plate = shoot(0.2 + 0.6 * clouds(5, 4, (3,)), alpha, busy()), ndimage.zoom(busy(), (2, 2, 1))
    with_plate = mattekit.estimate_alpha(photo, trimap, "closed-form", plate=plate)
    assert sad(with_plate, alpha) < 0.7 * sad(mattekit.estimate_alpha(photo, trimap, "closed-form"), alpha)


def test_wrong_plates_are_refused():
    alpha, trimap = ball()
    photo, screened = shoot(RED, alpha, busy()), shoot(RED, alpha, sweep(GREEN))
    for picture, guide, plate, cause in [
        (photo, trimap, busy(7), "does not match"),
        (photo, trimap, sweep((0.5, 0.5, 0.5)), "does not match"),
        (screened, trimap, busy(), "does not match"),
        (screened, trimap, sweep(BLUE), "does not match"),
        (photo, trimap, photo, "shows the subject too"),
        (photo, trimap, busy()[:100], "is 200×100 but"),
        (photo, np.maximum(trimap, 128), busy(), "too little is marked as background"),
    ]:
        with pytest.raises(mattekit.InputError, match=cause):
            mattekit.cutout(picture, guide, plate=plate, labels="0,128,255")


@pytest.mark.parametrize("band", [4, 45])
@pytest.mark.parametrize("colour", [PAPER, GREEN])
def test_a_shadow_is_black_with_alpha_or_gone(colour, band):
    alpha, trimap = ball(band)
    behind = sweep(colour) * (1 - shadow()[..., None])
    behind[10:14, 180:186] *= 0.5  # a mark on the paper
    photo, beside = shoot(RED, alpha, behind), ~ndimage.binary_dilation(alpha > 0, iterations=3)
    assert mattekit.cutout(photo, trimap)[beside, 3].max() < 0.02
    rgba = mattekit.cutout(photo, trimap, shadow=True)
    assert np.abs(rgba[..., 3] - shadow())[beside].max() < 0.05
    assert (rgba[..., :3] * rgba[..., 3:])[beside].max() < 0.01
    assert not rgba[beside & (shadow() < 0.002), 3].any()


def test_a_plate_gives_the_shadow_on_a_busy_floor():
    alpha, trimap = ball()
    photo = shoot(RED, alpha, busy() * (1 - shadow()[..., None]))
    rgba = mattekit.cutout(photo, trimap, plate=busy(), shadow=True)
    assert np.abs(rgba[..., 3] - shadow())[trimap == 0].max() < 0.06


def test_what_needs_a_backdrop_says_so_when_there_is_none():
    alpha, trimap = ball()
    photo, heard = shoot(RED, alpha, busy()), []
    with listening(heard.append):
        rgba = mattekit.cutout(photo, trimap, shadow=True, despill=True)
    assert [notice.split(" was ")[0] for notice in heard] == ["no spill", "no shadow"]
    assert np.array_equal(rgba, mattekit.cutout(photo, trimap))


def test_a_blurred_edge_is_no_shadow():
    alpha = ndimage.gaussian_filter(1.0 * (np.hypot(X - 100, Y - 75) < 40), 7)
    trimap = np.select([alpha > 0.99, alpha > 0.002], [255, 128]).astype("u1")
    photo = shoot(0.1, alpha, sweep(PAPER))
    assert sad(mattekit.estimate_alpha(photo, trimap), alpha) <= sad(
        own_matte(mattekit.Auto(), photo, trimap), alpha
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(1, 90), st.integers(3, 90), st.sampled_from([GREEN, PAPER, (0, 0, 0), (1, 1, 1), (0, 4, 0)]),
    st.sampled_from([0, 0.5, 1]), st.booleans(), st.booleans(),
)  # fmt: skip
def test_any_small_scene_gives_a_valid_cutout(height, width, colour, own, solid, plated):
    plate = np.full((height, width, 3), colour, np.float32)
    photo, trimap = plate.copy(), np.zeros((height, width), np.uint8)
    photo[:, -1 - width // 5 :], trimap[:, -1 - width // 3 :], trimap[:, -1] = own, 128, 255 if solid else 128
    try:
        with listening([].append):
            rgba = mattekit.cutout(photo, trimap, plate=plate if plated else None, shadow=True, despill=True)
    except mattekit.InputError as error:
        assert plated and ("the subject too" in str(error) or "too little" in str(error))
    else:
        assert rgba.dtype == np.float32 and np.isfinite(rgba).all() and rgba.min() >= 0
        assert rgba[..., 3].max() <= 1 and (rgba[trimap == 255, 3] == 1).all()
