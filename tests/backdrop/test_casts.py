"""Colour casts in a veil before a background that is not plain."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mattekit
from mattekit.backdrop.casts import remove_casts
from mattekit.foreground import estimate_cutout

Y, X = np.indices((120, 160))
VEIL, HEM = (abs(X - 80) < 50) & (Y < 95), (abs(X - 80) < 50) & (Y < 20)
BODY = (abs(X - 80) < 40) & (abs(Y - 60) < 25)
PINK = np.array([0.65, 0.2, 0.3])


def veil(opacity):
    return np.where(HEM, 1, VEIL * opacity).astype(np.float32)


def before(wall, colour, gamma=1.0):
    alpha = veil(0.6)[..., None]
    return np.float32((alpha * np.power(colour, gamma) + (1 - alpha) * wall**gamma) ** (1 / gamma))


def colours_of_body(picture, alpha):
    """Without the step, and with it."""
    rgba = estimate_cutout(picture, alpha)
    plain = rgba[BODY, :3].mean(axis=0)
    remove_casts(rgba, picture)
    return plain, rgba[BODY, :3].mean(axis=0)


@pytest.mark.parametrize(("gamma", "opacity"), [(1, 0.45), (1, 0.7), (2.2, 0.6)])
def test_a_grey_veil_stays_grey_though_its_matte_is_wrong_or_a_lens_mixed_it(gamma, opacity):
    plain, corrected = colours_of_body(before(PINK, 0.7, gamma), veil(opacity))
    assert np.ptp(plain) > 0.04 and np.ptp(corrected) < 0.35 * np.ptp(plain)


@pytest.mark.parametrize("colour", [(0.2, 0.6, 0.55), (0.9, 0.5, 0.6), (0.95, 0.95, 0.95)])
def test_a_veil_keeps_the_colour_of_its_hem(colour):
    _, corrected = colours_of_body(before(PINK, colour), veil(0.6))
    assert corrected == pytest.approx(colour, abs=0.02)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 8]), st.booleans())
def test_only_mixed_pixels_change_and_they_stay_in_range(height, width, brightest, linear):
    rng = np.random.default_rng([height, width])
    picture = brightest * rng.random((height, width, 3), np.float32)
    alpha = rng.choice(np.float32([0, 1e-30, 0.3, 1 - 1e-7, 1]), (height, width))
    rgba = (plain := estimate_cutout(picture, alpha)).copy()
    remove_casts(rgba, picture, linear=linear)
    whole = np.isin(alpha, [0, 1])
    assert np.array_equal(rgba[whole], plain[whole]) and np.array_equal(rgba[..., 3], alpha)
    assert 0 <= rgba.min() <= rgba.max() <= max(plain.max(), 1)


def test_the_default_cutout_has_less_of_a_cast_than_its_matte_alone_gives():
    wall = np.where((X // 9 + Y // 9)[..., None] % 2, PINK, 0.5 * PINK)
    picture, trimap = before(wall, 0.7, 2.2), np.uint8(np.where(HEM, 255, 128 * VEIL))
    rgba = mattekit.cutout(picture, trimap)
    plain = mattekit.estimate_foreground(picture, rgba[..., 3])
    assert np.ptp(rgba[BODY, :3], axis=1).mean() < 0.6 * np.ptp(plain[BODY], axis=1).mean()
