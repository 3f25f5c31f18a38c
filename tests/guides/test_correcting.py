"""Guides that combine, and the options that qualify them."""

from types import SimpleNamespace

import numpy as np
import pytest

import mattekit
from mattekit.batch.pairing import Pairing, job_for_each
from mattekit.guides import Guides, PictureCache, Selection, band

Y, X = np.ogrid[:200, :320]
BALL_RADIUS = np.hypot(Y - 110, X - 80)
BALL, BLOCK = BALL_RADIUS < 50, (abs(Y - 80) < 30) & (abs(X - 240) < 30)
NOISE = np.random.default_rng(0).normal(0, 0.01, (200, 320, 3))
PHOTO = np.float32([[0.8, 0.8, 0.75], [0.8, 0.1, 0.1], [0.1, 0.2, 0.7]])[BALL + 2 * BLOCK] + np.float32(NOISE)
BALL_TRIMAP = np.select([BALL_RADIUS < 30, BALL_RADIUS < 72], [255, 128]).astype(
    np.uint8
)  # wider than a band
BOTH_TRIMAP = np.where((abs(Y - 80) < 35) & (abs(X - 240) < 35), np.where(BLOCK, 255, 128), BALL_TRIMAP)
LEFT = np.s_[:, :180]


def stroke(colour, rows, columns):
    layer = np.zeros((200, 320, 4), np.uint8)
    layer[rows, columns] = (colour, colour, colour, 255)
    return layer


ON_THE_BLOCK = np.s_[76:82, 225:250]


class Segmenter:
    """Takes the block for any click, and both shapes for any box, as a real one may overreach."""

    def __init__(self, colours):
        pass

    def mask(self, points, not_points, box):
        return self.corrected(np.zeros(BLOCK.shape, np.float32), points, not_points, box)

    def corrected(self, mask, points, not_points, box):
        assert mask.shape == BLOCK.shape
        return np.float32(mask * ~BLOCK if not_points else np.maximum(mask, BALL | BLOCK if box else BLOCK))


@pytest.fixture(autouse=True)
def _stand_in(monkeypatch):
    monkeypatch.setattr("mattekit.guides.clicks.Segmenter", Segmenter)


def error(wanted, **guides):
    return np.count_nonzero((mattekit.estimate_alpha(PHOTO, method="closed-form", **guides) > 0.5) != wanted)


@pytest.mark.parametrize("first", [{"mask": BALL}, {"trimap": BALL_TRIMAP}], ids=["mask", "trimap"])
@pytest.mark.parametrize(
    "adding", [{"points": [(240, 80)]}, {"scribbles": stroke(255, *ON_THE_BLOCK)}], ids=["click", "stroke"]
)
def test_an_addition_takes_the_whole_thing_and_changes_nothing_else(first, adding):
    before, after = mattekit.make_trimap(PHOTO, **first), mattekit.make_trimap(PHOTO, **first, **adding)
    assert np.array_equal(before[LEFT], after[LEFT])
    assert (after >= before).all()
    assert error(BALL | BLOCK, **first, **adding) < 20


@pytest.mark.parametrize("first", [{"mask": BALL | BLOCK}, {"trimap": BOTH_TRIMAP}], ids=["mask", "trimap"])
@pytest.mark.parametrize(
    "removing",
    [{"not_points": [(240, 80)]}, {"scribbles": stroke(0, *ON_THE_BLOCK)}],
    ids=["click", "stroke"],
)
def test_a_removal_takes_the_things_band_with_it(first, removing):
    before, after = mattekit.make_trimap(PHOTO, **first), mattekit.make_trimap(PHOTO, **first, **removing)
    assert np.array_equal(before[LEFT], after[LEFT])
    assert not after[:, 180:].any()


def test_a_removal_leaves_no_specks_of_a_very_wide_band():
    trimap = np.where((X > 185) & (Y < 170) & ~BLOCK, 128, BOTH_TRIMAP).astype(np.uint8)
    after = mattekit.make_trimap(PHOTO, trimap, not_points=[(240, 80)])
    assert np.array_equal(after, BALL_TRIMAP)


def test_a_point_off_the_subject_corrects_the_found_one(monkeypatch):
    found = SimpleNamespace(mask=np.float32(BALL | BLOCK), doubt=None, see_through=None)
    monkeypatch.setattr(PictureCache, "subject", lambda cache: found)
    assert error(BALL, not_points=[(240, 80)]) < 20


def test_a_stroke_that_contradicts_nothing_only_makes_its_pixels_known():
    expected = BALL_TRIMAP.copy()
    expected[108:112, 100:120] = 255
    found = mattekit.make_trimap(PHOTO, BALL_TRIMAP, scribbles=stroke(255, slice(108, 112), slice(100, 120)))
    assert np.array_equal(found, expected)


def test_strokes_come_after_clicks():
    assert error(BALL, mask=BALL, points=[(240, 80)], scribbles=stroke(0, *ON_THE_BLOCK)) < 20


def test_nothing_is_kept_outside_a_box_unless_it_was_there_or_is_clicked():
    box, outside = (30, 60, 120, 160), np.ones(BALL.shape, bool)
    outside[60:160, 30:120] = False
    assert not mattekit.cutout(PHOTO, box=box)[outside, 3].any()
    assert mattekit.make_trimap(PHOTO, box=box, points=[(240, 80)])[80, 240] == 255
    before = mattekit.make_trimap(PHOTO, mask=BLOCK)
    after = mattekit.make_trimap(PHOTO, mask=BLOCK, box=box)
    assert np.array_equal(before[outside], after[outside])
    assert after[110, 80] == 255


def test_a_mask_whose_subject_is_black():
    assert np.array_equal(
        mattekit.make_trimap(PHOTO, mask=~BALL, invert=True), mattekit.make_trimap(PHOTO, mask=BALL)
    )
    assert error(~BLOCK, points=[(240, 80)], invert=True) < 20


def test_a_correction_takes_the_edge_and_shows_the_network_only_its_own_surroundings(monkeypatch):
    seen, draw = [], band.trimap_from_mask
    monkeypatch.setattr(band, "trimap_from_mask", lambda *given: seen.append(given[1:]) or draw(*given))
    mattekit.make_trimap(PHOTO, mask=BALL, points=[(240, 80)], edge="hard")
    (whole, first_edge), (part, second_edge) = seen
    assert first_edge == second_edge == "hard"
    assert part.size < 0.4 * whole.size


@pytest.mark.parametrize("judged", [BALL.size, BALL.size // 5], ids=["small", "large"])
def test_a_correction_draws_the_band_that_the_whole_mask_would_have(monkeypatch, judged):
    monkeypatch.setattr(band, "JUDGED_PIXELS", judged)
    both = mattekit.make_trimap(PHOTO, mask=BALL | BLOCK)
    added = mattekit.make_trimap(PHOTO, mask=BALL, points=[(240, 80)])
    assert np.count_nonzero(added != both) < 0.05 * np.count_nonzero(both == 128)
    assert not mattekit.make_trimap(PHOTO, BOTH_TRIMAP, not_points=[(240, 80)])[:, 180:].any()


def test_a_kept_cache_encodes_once_and_a_ready_selection_is_left_alone():
    cache, painting = PictureCache.of(PHOTO), BALL_TRIMAP.copy()
    segmenter = cache.segmenter()
    assert Guides.of(Selection(painting), points=[(240, 80)]).finished(cache).trimap[80, 240] == 255
    assert cache.segmenter() is segmenter
    assert np.array_equal(painting, BALL_TRIMAP)


def test_each_picture_of_a_batch_takes_its_own_box(tmp_path):
    (table := tmp_path / "boxes.csv").write_text(
        "image,x0,y0,x1,y1\nball.png,20,50,140,170\nblock,200,40,280,120"
    )
    pairing, job = Pairing({}, {}, table), job_for_each({}, table)
    for stem, wanted in {"ball": BALL, "block": BLOCK}.items():
        own = job.with_options(**pairing.options(tmp_path / f"{stem}.png", stem))
        assert np.count_nonzero((own.matte(PHOTO) > 0.5) != wanted) < 20
