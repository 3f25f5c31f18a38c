"""Runs, previews, and the part of a sheet that is in view."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from studio.studio_scene import disc, png

from mattekit.errors import InputError
from mattekit.imaging.resampling import resize
from mattekit.studio import rendering
from mattekit.studio.cells import cells_of
from mattekit.studio.library import Library
from mattekit.studio.requests import Matting, View
from mattekit.studio.run_length import from_runs, to_runs
from mattekit.studio.views import Sheet, in_view


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=st.integers(0, 15)))
def test_runs_round_trip(cells):
    assert np.array_equal(from_runs(to_runs(cells), cells.shape), cells)


@pytest.mark.parametrize("runs", [[], [0], [0, 5], [0, 10**15], [0, 8, 3, -2], [16, 6], [-1, 6]])
def test_runs_that_are_no_selection_of_the_picture_are_refused(runs):
    with pytest.raises(InputError, match="the selection"):
        from_runs(runs, (2, 3))


def test_the_preview_is_close_to_the_truth_and_smaller_when_most_is_unknown(monkeypatch):
    monkeypatch.setattr(rendering, "PREVIEW_PIXELS", (20_000, 10_000))
    (colours, alpha, trimap), library = disc(600, 800), Library()
    opened = library.open(png(colours), "disc.png")

    def preview():
        asked = Matting(step={"runs": to_runs(cells_of(trimap))}, method="closed-form")
        return rendering.Renderer(library).preview(opened, asked).pixels

    assert np.abs(preview()[..., 3] - resize(alpha, 122, 163)).max() < 0.05
    trimap[20:][trimap[20:] == 0] = 128
    assert preview().shape == (87, 115, 4)


def test_a_view_of_a_frame_is_given_in_the_pictures_pixels():
    pixels = np.random.default_rng(0).random((40, 60, 3), np.float32)
    shown = in_view(pixels, Sheet(60, 40, x=-10, y=5, scale=2), View(region=(10, -9, 20.2, 5), scale=2))
    assert shown.region == (10, 0, 31, 15)
    assert np.array_equal(shown.pixels, pixels[:15, 10:31])


def test_colours_that_cannot_be_seen_leave_no_fringe_from_afar():
    pixels = np.float32([[[1, 0, 0, 1], [0, 1, 0, 0]]] * 2)
    shown = in_view(pixels, Sheet(2, 2), View(region=(0, 0, 2, 2), scale=0.5))
    assert shown.pixels.tolist() == [[[1, 0, 0, 0.5]]]
