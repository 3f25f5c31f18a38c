"""Glass, plates, and where the network gives way to PAMM."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import skimage.data

import mattekit
from mattekit.guides import Selection
from mattekit.guides.see_through import grey_parts
from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import trimap_of
from mattekit.io import read_matte
from mattekit.methods.base import Clues
from mattekit.methods.transmatting.choosing import GLASS, VAPOUR
from mattekit.methods.transmatting.hints import pamm_matte
from mattekit.methods.transmatting.inputs import compute_hints
from mattekit.methods.transmatting.scales import is_see_through, survey
from mattekit.models.table import MATTING, SHEER

EXAMPLES = Path(__file__).parents[2] / "examples"
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "model.onnx"
COFFEE, ROCKET = (np.float32(each / 255) for each in (skimage.data.coffee(), skimage.data.rocket()))


def jar(size):
    """Clear walls with a bright rim and a highlight, under a wooden lid, before a photograph."""
    y, x = np.mgrid[:size, :size] / size
    across, body, lid = np.abs(x - 0.5), (y > 0.25) & (y < 0.9), (y > 0.1) & (y <= 0.25)
    walls = body * (across < 0.25) * (0.1 + 0.6 * np.maximum((across / 0.25) ** 24, np.exp((y - 0.9) * 90)))
    walls = np.maximum(walls, 0.9 * (np.abs(x - 0.38) < 0.01) * (np.abs(y - 0.55) < 0.2))
    lid = lid & (across < 0.27)
    truth = np.maximum(walls, lid).astype(np.float32)
    own = np.where(lid[..., None], resize(COFFEE[300:, :200], size, size), 0.9)
    behind = resize(ROCKET[:, 100:527], size, size)
    trimap = np.where(distance_to(truth > 0) < size / 60, 128, 0).astype(np.uint8)
    return np.float32(behind + truth[..., None] * (own - behind)), trimap, truth, behind


@pytest.mark.parametrize("size", [288, 900])
def test_a_jar_is_clear_and_its_lid_is_dense_at_any_size(size):
    colours, trimap, truth, _ = jar(size)
    alpha = mattekit.estimate_alpha(colours, trimap)
    assert alpha[truth == 1].mean() > 0.7 and alpha[(truth > 0) & (truth < 0.15)].mean() < 0.3
    assert alpha[np.abs(truth - 0.9) < 1e-3].mean() > 0.5


@pytest.mark.parametrize(("solid", "clear", "expected"), [(0, 170, True), (30, 170, True), (130, 170, False)])
def test_a_deep_unknown_body_is_see_through_and_a_band_is_not(solid, clear, expected):
    distance = np.hypot(*np.ogrid[-200:200, -200:200])
    trimap = trimap_of(distance < solid, distance > clear)
    assert is_see_through(trimap, survey(COFFEE[:, :400], trimap)) == expected


@pytest.mark.parametrize("choice", [VAPOUR, GLASS], ids=["vapour", "glass"])
def test_the_choices_were_fitted_to_the_networks_that_ship(choice):
    digests = [hashlib.sha256(each.path.read_bytes()).hexdigest() for each in (MATTING, SHEER)]
    assert json.loads(choice.path.read_bytes())["networks"] == digests, "run recipes/fit_choices.py"


def test_a_loose_trimap_round_a_person_is_not_taken_for_glass():
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours
    inside = read_matte(EXAMPLES / "mask.png") > 0.5
    trimap = trimap_of(distance_to(~inside) > 70, distance_to(inside) > 50)
    assert is_see_through(trimap, survey(colours, trimap))
    assert mattekit.Auto().solve(colours, trimap, Clues()).glass == 0


def test_a_loose_trimap_is_shrunk_to_find_an_outline_but_not_for_glass():
    distance = np.hypot(*np.ogrid[-200:200, -200:200])
    found = survey(COFFEE[:, :400], trimap_of(distance < 30, distance > 190))
    assert found.reduction() == 1
    assert found.reduction(seeks_outline=True) > 1.5


def test_a_jar_whose_lid_is_marked_is_still_taken_for_glass():
    colours, trimap, truth, _ = jar(288)
    trimap[distance_to(truth < 1) > 4] = 255
    assert mattekit.Auto().solve(colours, trimap, Clues()).glass == 1


@pytest.mark.parametrize("is_glass", [True, False])
def test_a_broad_part_of_a_thin_subject_is_judged_by_itself(is_glass):
    small, labels, truth, behind = jar(288)
    if not is_glass:
        small = np.where(truth[..., None] > 0, resize(COFFEE[:, :400], 288, 288), small)
    across = np.abs(np.indices((288, 576))[0] % 24 - 12)
    wires = np.where(across[..., None] < 2, np.float32(0.1), np.tile(behind, (1, 2, 1)))
    colours, trimap = np.hstack([small, wires]), np.hstack([labels, trimap_of(across < 1, across > 7)])
    alpha, glass = mattekit.Auto().solve(colours, trimap, Clues())
    if is_glass:
        assert glass[170, 144] == 1 and not glass[:, 320:].any()
        guided = mattekit.Auto().solve(
            colours, trimap, Clues(see_through=np.pad(truth > 0, [(0, 0), (0, 576)]))
        )
        assert np.abs(alpha - guided.alpha)[120:240, 125:180].mean() < 0.05
    else:
        assert glass == 0


def test_smoke_is_told_from_glass():
    colours, trimap, _, behind = jar(288)
    smoke = 0.9 * np.exp(-((np.hypot(*np.ogrid[-144:144, -144:144]) / 70) ** 3))
    smoky = np.float32(behind + smoke[..., None] * (0.85 - behind))
    assert VAPOUR.sheer_share(colours, trimap, "cpu") == 1
    assert VAPOUR.sheer_share(smoky, np.where(smoke > 0.002, 128, 0).astype(np.uint8), "cpu") == 0


def test_only_a_part_that_a_guide_calls_see_through_is_judged_as_glass():
    colours, trimap, truth, _ = jar(288)
    trimap[distance_to(truth < 1) > 4], part = 255, np.zeros((144, 144), bool)
    part[70:130, 36:108] = True
    alpha, glass = mattekit.Auto().solve(colours, trimap, Clues(see_through=part))
    assert (glass[140:260, 72:216] == 1).all() and not glass[:100].any()
    assert alpha[160:240, 125:180].mean() < 0.3 and (alpha[trimap == 255] == 1).all()


def test_clear_glass_before_white_paper_does_not_vanish():
    _, trimap, truth, _ = jar(288)
    colours = np.float32(
        0.92 + truth[..., None] * (np.where(truth[..., None] == 1, [0.6, 0.4, 0.2], 0.8) - 0.92)
    )
    trimap[distance_to(truth < 1) > 4] = 255
    alpha = mattekit.estimate_alpha(colours, Selection(trimap, see_through=(truth > 0) & (truth < 1)))
    assert 0.04 < alpha[120:240, 125:180].mean() < 0.4


def test_a_plate_replaces_only_the_background_s_hints():
    colours, trimap, _, behind = jar(96)
    plain, given = (compute_hints(colours, trimap, plate) for plate in (None, behind))
    assert np.array_equal(plain[[0, 1, 2, 6, 7, 9, 10, 12]], given[[0, 1, 2, 6, 7, 9, 10, 12]])
    difference = colours - behind
    expected = 1.5 * difference / (0.15 + np.linalg.norm(difference, axis=2, keepdims=True))
    np.testing.assert_allclose(given[3:6].transpose(1, 2, 0), expected, atol=1e-4)
    np.testing.assert_allclose(given[8], plain[8] + 1, atol=1e-5)


def test_a_plate_lets_the_network_see_through_smoke_on_a_busy_scene():
    behind, distance = COFFEE[60:348, 150:438], np.hypot(*np.ogrid[-144:144, -144:144])
    truth = 0.8 * np.exp(-((distance / 70) ** 3)) * (0.7 + 0.3 * np.sin(np.arange(288) / 15))
    colours, trimap = np.float32(behind + truth[..., None] * (0.8 - behind)), np.where(distance < 130, 128, 0)
    alone, helped = (
        np.abs(mattekit.Auto().solve(colours, trimap.astype(np.uint8), clues).alpha - truth).sum()
        for clues in (Clues(), Clues(lambda: behind))
    )
    assert helped < 0.8 * alone


def test_a_released_model_is_never_shown_a_plate():
    colours, trimap, *_ = jar(96)
    method = mattekit.Auto(weights=RELEASED)
    assert np.array_equal(
        method.solve(colours, trimap, Clues(pytest.fail)).alpha, method.matte(colours, trimap)
    )


@pytest.mark.parametrize("plain", [True, False])
def test_pamm_s_matte_stands_in_hair_only_before_a_smooth_backdrop(plain):
    y, x = np.mgrid[:192, :192]
    truth = np.clip((y - 70 - 8 * np.sin(x / 1.5)) / 40, 0, 1)[..., None]
    behind = np.float32([0.8, 0.8, 0.85]) if plain else COFFEE[200:392, 20:212]
    colours = np.float32(behind + truth * ([0.2, 0.1, 0.05] - behind))
    trimap = trimap_of(y > 128, y < 52)
    other = pamm_matte(colours, trimap) if plain else mattekit.TransMatting().matte(colours, trimap)
    assert np.abs(mattekit.Auto().matte(colours, trimap) - other)[80:100].mean() < 1e-3


def test_grain_does_not_hide_that_a_picture_is_soft():
    colours = resize(COFFEE[:, :400], 2000, 2000)
    distance = np.hypot(*np.ogrid[-1000:1000, -1000:1000])
    trimap, grain = (
        trimap_of(distance < 700, distance > 800),
        np.random.default_rng(0).standard_normal(colours.shape),
    )
    assert (
        survey(np.float32(colours + 6 / 255 * grain), trimap).reduction()
        == survey(colours, trimap).reduction()
        > 3
    )


def test_a_mask_that_is_grey_on_glass_is_opened_and_not_torn():
    colours, _, truth, _ = jar(288)
    walls = (truth > 0) & (truth < 0.15)
    mask = np.where(truth == 1, 1, (truth > 0) * np.linspace(0.1, 0.9, 288)).astype(np.float32)
    alpha = mattekit.estimate_alpha(colours, mask=mask)
    assert alpha[truth == 1].mean() > 0.95 and np.quantile(alpha[walls], 0.95) < 0.5
    assert (mattekit.make_trimap(colours, mask=mask)[walls] == 128).mean() > 0.98
    assert (mattekit.make_trimap(colours, mask=mask, edge="hard")[walls] == 128).mean() < 0.2


def test_a_mask_that_is_grey_on_a_solid_thing_is_only_unsure():
    colours, _, truth, _ = jar(288)
    colours = np.where(truth[..., None] > 0, resize(COFFEE[:, :400], 288, 288), colours)
    mask = np.where(truth == 1, 1, 0.7 * (truth > 0)).astype(np.float32)
    assert mattekit.estimate_alpha(colours, mask=mask)[truth > 0].mean() > 0.95


def test_a_feathered_mask_is_not_taken_for_glass():
    colours, _, truth, _ = jar(288)
    colours = np.where(truth[..., None] > 0, resize(COFFEE[:, :400], 288, 288), colours)
    assert grey_parts(colours, resize(resize(truth > 0, 12, 12), 288, 288)) is None


def test_a_method_that_needs_foreground_keeps_grey_glass_solid():
    colours, _, truth, _ = jar(288)
    mask = np.where(truth == 1, 0, (truth > 0) * 0.6).astype(np.float32)
    mask[150:153, 108:111] = 1
    assert mattekit.make_trimap(colours, mask=mask).max() == 128
    assert mattekit.estimate_alpha(colours, mask=mask, method="closed-form")[mask > 0].mean() > 0.5
