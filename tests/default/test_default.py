"""The shipped weights, through the public functions."""

from pathlib import Path

import numpy as np
import pytest
import skimage.data

import mattekit
from mattekit.imaging.resampling import distance_to, resize
from mattekit.io import read_matte
from mattekit.methods.transmatting.scales import shrunk, survey
from mattekit.models.table import SHIPPED
from mattekit.training.generator import Generator

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    photos = tmp_path_factory.mktemp("photos")
    for name in ("chelsea", "coffee", "rocket"):
        mattekit.write_picture(photos / f"{name}.png", getattr(skimage.data, name)())
    generator = Generator(photos, seed=2027)
    return [generator.sample(index, 224) for index in range(40)]


@pytest.fixture(scope="module")
def disc():
    """A solid, hard-edged disc of one photograph over another."""
    y, x = np.mgrid[:288, :384]
    inside = 100 - np.hypot(y - 144, x - 192)
    truth = np.clip(inside / 1.5 + 0.5, 0, 1).astype(np.float32)
    front, back = (picture[:288, :384] / 255 for picture in (skimage.data.chelsea(), skimage.data.rocket()))
    colours = (back + truth[..., None] * (front - back)).astype(np.float32)
    return colours, np.select([inside > 14, inside < -14], [255, 0], 128).astype(np.uint8), truth, inside


def error(alpha, truth, trimap):
    return np.abs(alpha - truth)[trimap == 128].mean()


def total_error(scenes, matte):
    return sum(error(matte(scene), scene.alpha, scene.trimap) for scene in scenes)


def by(method):
    return lambda scene: mattekit.estimate_alpha(scene.colours, scene.trimap, method)


def test_the_weights_fit_their_budget():
    assert sum(network.path.stat().st_size for network in SHIPPED) < 25_000_000


def test_it_is_far_better_than_closed_form(scenes):
    solvable = [scene for scene in scenes if {0, 255} <= set(np.unique(scene.trimap))]
    assert total_error(solvable, by("auto")) < 0.65 * total_error(solvable, by("closed-form"))


def test_without_known_foreground_it_is_far_better_than_any_constant(scenes):
    glassy = [scene for scene in scenes if scene.trimap.max() < 255]
    assert len(glassy) >= 4
    constant = total_error(glassy, lambda scene: np.median(scene.alpha[scene.trimap == 128]))
    assert total_error(glassy, by("auto")) < 0.6 * constant


@pytest.mark.parametrize("method", ["auto", "transmatting"])
def test_solid_is_solid_and_clear_is_clear(disc, method):
    colours, trimap, truth, inside = disc
    alpha = mattekit.estimate_alpha(colours, trimap, method)
    assert np.array_equal(alpha[trimap != 128], trimap[trimap != 128] / 255)
    assert np.mean(alpha[(inside > 3) & (trimap == 128)] == 1) > 0.95
    assert np.mean(alpha[(inside < -3) & (trimap == 128)] == 0) > 0.95
    assert error(alpha, truth, trimap) < 0.02


@pytest.mark.parametrize("label", [0, 255], ids=["no background", "no foreground"])
def test_one_known_region_is_enough(disc, label):
    colours, trimap, truth, _ = disc
    trimap = np.where(trimap == label, np.uint8(128), trimap)
    assert error(mattekit.estimate_alpha(colours, trimap), truth, trimap) < 0.2


def test_a_trimap_that_says_nothing_is_refused(disc):
    with pytest.raises(mattekit.InputError, match="all unknown"):
        mattekit.estimate_alpha(disc[0], np.full_like(disc[1], 128))


@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (1, 900), (700, 2), (33, 31)])
def test_any_shape_gives_a_matte(shape):
    trimap = np.full(shape, 128, np.uint8)
    trimap[0, 0], trimap[-1, -1] = 0, 255
    alpha = mattekit.estimate_alpha(np.random.default_rng(0).random((*shape, 3)), trimap)
    assert alpha[0, 0] == alpha.min() == 0 and alpha[-1, -1] == alpha.max() == 1


def test_tiles_agree_with_one_pass(disc):
    colours, trimap, truth, _ = disc
    single = error(mattekit.estimate_alpha(colours, trimap), truth, trimap)
    colours, trimap, truth = np.tile(colours, (3, 4, 1)), np.tile(trimap, (3, 4)), np.tile(truth, (3, 4))
    assert survey(colours, trimap).reduction() < 1.5
    assert error(mattekit.estimate_alpha(colours, trimap), truth, trimap) < 1.15 * single


def test_hair_thinner_than_the_small_copy_s_pixels_survives():
    y, x = np.mgrid[:1280, :640]
    truth = ((y > 1160) | ((x % 50 == 25) & (y > 150))).astype(np.float32)
    colours = np.float32([0.6, 0.75, 0.9]) + truth[..., None] * np.float32([-0.35, -0.6, -0.8])
    trimap = np.select([y > 1180, y < 100], [255, 0], 128).astype(np.uint8)
    assert survey(colours, trimap).reduction() > 4
    alpha = mattekit.estimate_alpha(colours, trimap)[200:480]
    assert alpha[:, 25::50].mean() > 0.5 and alpha[:, 28::50].mean() < 0.05


def test_a_soft_large_picture_is_matted_from_a_smaller_copy():
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours
    mask = read_matte(EXAMPLES / "mask.png") > 0.5
    trimap = np.select([distance_to(~mask) > 6, distance_to(mask) > 6], [255, 0], 128).astype(np.uint8)
    assert survey(colours, trimap).reduction() == 1
    assert (
        2 < survey(resize(colours, 2048, 2048), np.kron(trimap, np.ones((4, 4), np.uint8))).reduction() <= 4
    )


def test_shrinking_keeps_thin_strokes():
    trimap = np.full((400, 400), 128, np.uint8)
    trimap[50, 50:350], trimap[300, 200] = 255, 0
    _, small = shrunk(np.zeros((400, 400, 3), np.float32), trimap, 4)
    assert (small[12, 13:87] == 255).all() and small[75, 50] == 0 and np.sum(small != 128) < 80


def test_threads_do_not_change_the_answer(disc):
    try:
        mattes = []
        for threads in (1, 3):
            mattekit.set_threads(threads)
            mattes.append(mattekit.estimate_alpha(*disc[:2]))
    finally:
        mattekit.set_threads(None)
    np.testing.assert_array_equal(*mattes)


@pytest.mark.parametrize("row", range(100, 104))
def test_thin_strokes_call_for_a_small_copy_wherever_they_lie(row):
    trimap = np.full((1200, 1200), 128, np.uint8)
    trimap[row], trimap[row + 1000] = 0, 255
    assert survey(np.zeros((1200, 1200, 3), np.float32), trimap).reduction() > 4


def test_shrinking_keeps_a_thin_unknown_band():
    trimap = np.zeros((400, 400), np.uint8)
    trimap[201:204], trimap[204:] = 128, 255
    assert (shrunk(np.zeros((400, 400, 3), np.float32), trimap, 8)[1][25] == 128).all()


@pytest.mark.parametrize("exposure", [0.1, 16])
def test_a_picture_that_is_dark_or_brighter_than_white_is_matted_as_well(disc, exposure):
    colours, trimap, truth, _ = disc
    plain, exposed = (
        error(mattekit.estimate_alpha(colours * gain, trimap), truth, trimap) for gain in (1, exposure)
    )
    assert exposed < 1.3 * plain


def test_linear_light_gives_the_matte_of_its_png(tmp_path):
    picture = mattekit.read_picture(EXAMPLES / "photo.png")
    mattekit.write_picture(tmp_path / "photo.exr", picture.colours, like=picture)
    shown, linear = (
        mattekit.estimate_alpha(source, mask=EXAMPLES / "mask.png")
        for source in (picture, tmp_path / "photo.exr")
    )
    assert np.abs(shown - linear).mean() < 1e-4
