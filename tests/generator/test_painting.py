import numpy as np
import pytest

from mattekit.training.generator import materials
from mattekit.training.generator.camera import photograph, through_lens
from mattekit.training.generator.painting import Brush, behind, draw, paint
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.shapes import fill
from mattekit.training.generator.stage import Stage

SIZE = 64
RED, BLUE = np.float32([0.9, 0.2, 0.1]), np.float32([0.1, 0.3, 0.8])


@pytest.fixture
def new_stage(photos):
    return lambda seed=0: Stage(np.random.default_rng(seed), Photos(photos), SIZE)


def stroke(stage, path, width, colour=RED):
    draw(stage, Brush(materials.flat(stage, colour)), path[None], width, 1, np.ones(3))
    return stage.layer[..., 3]


def supersampled(start, end, width, factor=24):
    """The share of each pixel's square within a rectangle."""
    steps = (np.arange(SIZE * factor) + 0.5) / factor - 0.5
    local = (steps + 1j * steps[:, None] - start) / (end - start) * abs(end - start)
    inside = (local.real >= 0) & (local.real <= abs(end - start)) & (np.abs(local.imag) <= width / 2)
    return inside.reshape(SIZE, factor, SIZE, factor).mean((1, 3))


@pytest.mark.parametrize("width", [0.15, 0.6, 1.5, 9])
@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4, np.pi / 2, 4])
def test_a_stroke_covers_what_supersampling_says(new_stage, width, angle):
    start, end = 31.8 + 32.1j + np.array([-22, 22]) * np.exp(1j * angle)
    alpha = stroke(new_stage(), np.linspace(start, end, 9), width)
    assert alpha.sum() == pytest.approx(44 * width, rel=0.08)
    assert np.abs(alpha - supersampled(start, end, width)).max() < 0.1


def test_joints_are_neither_doubled_nor_missed(new_stage):
    arc = 32 + 32j + 20 * np.exp(1j * np.linspace(0, 5, 30))
    stage = new_stage()
    draw(stage, Brush(materials.flat(stage, RED), opacity=stage.ones / 2), arc[None], 6, 1, np.ones(3))
    assert stage.layer[..., 3].max() == pytest.approx(0.5)
    assert stage.layer[..., 3].sum() == pytest.approx(0.5 * 6 * 100, rel=0.01)


def test_strokes_outside_the_picture_or_of_no_length_paint_nothing(new_stage):
    for path in ([-50 - 50j, -20 + 900j], [500, 500 + 40j], [9 + 9j, 9 + 9j]):
        assert not stroke(new_stage(), np.array(path), 5).any()


def test_paint_is_the_over_operator_in_front_and_behind(new_stage):
    stage = new_stage()
    first, second, third = stage.uniforms(0, 1, 3, SIZE, SIZE)
    paint(stage.layer, second, materials.flat(stage, RED), stage.ones)
    paint(stage.layer, third, materials.flat(stage, BLUE), stage.ones / 2)
    with behind(stage):
        paint(stage.layer, first, materials.flat(stage, BLUE), stage.ones)
    expected = np.zeros((SIZE, SIZE, 4))
    for cover, colour in ((first, BLUE), (second, RED), (third, BLUE / 2)):
        expected += cover[..., None] * (np.append(colour, 1) - expected)
    np.testing.assert_allclose(stage.layer, expected, atol=1e-6)


def test_a_filled_outline_has_its_area_and_centre(new_stage):
    stage = new_stage()
    cover = fill(stage, 30 + 33j + 20 * np.exp(1j * np.linspace(0, 2 * np.pi, 200)))
    assert cover.sum() == pytest.approx(np.pi * 400, rel=0.02)
    assert (cover * stage.grid()).sum() / cover.sum() == pytest.approx(30 + 33j, abs=0.05)


def test_the_lens_spreads_a_matte_without_fringing_its_colour(new_stage):
    for seed in range(60):
        stage = new_stage(seed)
        stage.background = materials.flat(stage, RED)  # so that light wrapped round the rim changes nothing
        area = stroke(stage, np.array([24 + 24j, 40 + 38j]), 3).sum()
        foreground, alpha = through_lens(stage)
        assert alpha.sum() == pytest.approx(area, rel=0.05)
        assert np.abs(foreground - RED).max() < 1e-3


@pytest.mark.parametrize(("linear", "low", "high"), [(False, 0.49, 0.51), (True, 0.64, 0.74)])
def test_half_of_white_over_black_is_brighter_in_linear_light(new_stage, linear, low, high):
    stage = new_stage()
    picture = photograph(stage, np.ones_like(stage.background), stage.ones / 2, linear=linear)
    assert low < picture.mean() < high
