"""Runsing, and the previews against the full matte."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from studio.studio_scene import disc

import mattekit
from mattekit.errors import InputError
from mattekit.imaging.resampling import resize
from mattekit.io import read_picture
from mattekit.methods import resolve
from mattekit.studio import views
from mattekit.studio.run_length import from_runs, to_runs
from mattekit.studio.views import Region, Views

METHOD = resolve("closed-form")
trimaps = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=st.sampled_from([0, 128, 255])
)
seeded = settings(derandomize=True, deadline=None, max_examples=50, database=None)


@seeded
@given(trimaps)
def test_runs_round_trip(trimap):
    assert np.array_equal(from_runs(to_runs(trimap), *trimap.shape), trimap)


@pytest.mark.parametrize("runs", [[], [0], [0, 5], [0, 10**15], [0, 8, 255, -2], [7, 6]])
def test_runs_that_are_no_trimap_of_the_picture_are_refused(runs):
    with pytest.raises(InputError, match="the guide"):
        from_runs(runs, 2, 3)


@pytest.fixture
def large(monkeypatch):
    """A picture that is large by the studio's measure."""
    monkeypatch.setattr(views, "PREVIEW_PIXELS", (20_000, 10_000))
    monkeypatch.setattr(views, "EXACT_PIXELS", 50_000)
    colours, alpha, trimap = disc(600, 800)
    return Views(read_picture(colours)), alpha, trimap


def test_the_preview_is_small_and_close_to_the_truth(large):
    picture, alpha, trimap = large
    pixels, region = picture.preview(trimap, METHOD)
    assert region == (0, 0, 800, 600)
    assert pixels.shape == (123, 164, 4)
    assert np.abs(pixels[..., 3] - resize(alpha, 123, 164)).max() < 0.05


def test_the_preview_is_smaller_when_most_is_unknown(large):
    picture, _, trimap = large
    trimap[20:][trimap[20:] == 0] = 128
    assert picture.preview(trimap, METHOD).pixels.shape == (87, 116, 4)


def test_detail_solves_only_around_the_view_at_full_size(large):
    picture, alpha, trimap = large
    pixels, region = picture.detail(trimap, METHOD, Region(540, 260, 620, 340), 1)
    assert region == (444, 164, 716, 436)
    assert np.abs(pixels[..., 3] - alpha[region.slices]).max() < 0.05


def test_detail_far_from_any_stroke_follows_the_whole_picture(large):
    picture, alpha, _ = large
    strokes = np.full(alpha.shape, 128, np.uint8)
    strokes[290:310, 260:300], strokes[:, :30] = 255, 0
    pixels, region = picture.detail(strokes, METHOD, Region(560, 280, 600, 320), 1)
    assert region.area < picture.whole.area / 4
    assert np.abs(pixels[..., 3] - alpha[region.slices]).mean() < 0.05


def test_detail_widens_until_it_sees_both_kinds_of_known_pixel(large):
    picture, alpha, trimap = large
    trimap[:40, :40] = 128
    pixels, region = picture.detail(trimap, METHOD, Region(0, 0, 40, 40), 1)
    assert (trimap[region.slices] == 255).any()
    assert np.abs(pixels[..., 3] - alpha[region.slices]).mean() < 0.02


def test_a_small_pictures_detail_is_its_export():
    colours, _, trimap = disc()
    pixels, _ = Views(read_picture(colours)).detail(trimap, METHOD, Region(0, 0, 10, 10), 0.5)
    assert np.array_equal(pixels, mattekit.cutout(colours, trimap, METHOD))
