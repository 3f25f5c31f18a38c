from pathlib import Path

import numpy as np
import pytest

import mattekit
from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import trimap_of
from mattekit.io import read_matte
from mattekit.methods.transmatting.narrowing import narrowed

EXAMPLES = Path(__file__).parents[2] / "examples"
Y, X = np.ogrid[:200, :200]
DISTANCE = np.hypot(Y - 100, X - 100)
ISLAND = np.hypot(Y - 25, X - 25) < 8
DISC = np.float32((DISTANCE < 40) | ISLAND)
LOOSE = trimap_of(DISTANCE < 5, (X > 180) & (Y >= 0))
STROKES = trimap_of(DISTANCE < 3, (np.abs(X - 180) < 2) & (Y >= 0))


def test_a_loose_trimap_closes_on_the_outline_and_keeps_what_was_known():
    result = narrowed(LOOSE, LOOSE, DISC, 60, strokes=False)
    assert (result[np.abs(DISTANCE - 40) < 2] == 128).all() and (result[DISTANCE < 35] == 255).all()
    assert (result == 128).mean() < 0.06 and np.array_equal(result[LOOSE != 128], LOOSE[LOOSE != 128])


@pytest.mark.parametrize(("trimap", "kept"), [(LOOSE, True), (STROKES, False)])
def test_only_thin_strokes_drop_an_island_that_none_of_them_touches(trimap, kept):
    assert narrowed(trimap, trimap, DISC, 60, strokes=True)[ISLAND].all() == kept


def test_thin_strokes_clear_a_haze_that_fills_the_picture():
    result = narrowed(STROKES, STROKES, np.maximum(DISC, np.float32(0.3)), 60, strokes=True)
    assert not result[DISTANCE > 52].any()


def test_a_faint_strand_stays_unknown_for_all_its_length():
    matte = DISC.copy()
    matte[100, 140:178] = 0.2
    assert (narrowed(LOOSE, LOOSE, matte, 60, strokes=False)[100, 140:178] == 128).all()


@pytest.mark.parametrize(
    ("radius", "depth", "changed"), [(45, 20, True), (75, 20, False), (75, 60, True), (140, 60, False)]
)
def test_a_trimap_that_is_full_of_hair_or_wire_is_left(radius, depth, changed):
    matte = np.maximum(DISC, np.float32(0.3) * (radius > DISTANCE))
    assert (narrowed(LOOSE, LOOSE, matte, depth, strokes=False) != LOOSE).any() == changed


def test_nothing_beyond_a_stroke_round_the_subject_is_kept():
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours
    scene = np.pad(resize(colours, 300, 300), [(300, 0), (300, 300), (0, 0)], mode="symmetric")
    inside = np.pad(resize(read_matte(EXAMPLES / "mask.png"), 300, 300) > 0.5, [(300, 0), (300, 300)])
    away = distance_to(inside)
    alpha = mattekit.Auto().matte(
        scene, trimap_of(np.abs(distance_to(~inside) - 15) < 2, np.abs(away - 25) < 2)
    )
    assert not alpha[away > 50].any() and alpha[inside].mean() > 0.85


def test_haze_over_the_whole_picture_hardly_changes_the_matte():
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours
    trimap = mattekit.make_trimap(colours, EXAMPLES / "trimap.png")
    clear, hazy = (mattekit.Auto().matte(each, trimap) for each in (colours, 0.6 + 0.3 * colours))
    assert np.abs(clear - hazy)[trimap == 128].mean() < 0.005
