"""The tracer against optics, and the scenes that are made from its objects."""

import numpy as np
import pytest

from mattekit.cli import foregrounds
from mattekit.errors import InputError
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.stage import Stage
from mattekit.training.rendering import glassware, tresses, wirework
from mattekit.training.rendering.files import read_render
from mattekit.training.rendering.room import Room
from mattekit.training.rendering.scenes import RenderedScenes, matte_of
from mattekit.training.rendering.surfaces import Material, Medium, Surface, ball
from mattekit.training.rendering.tracer import Camera, fresnel, trace
from mattekit.types import BACKGROUND, FOREGROUND


def stage_for(photos):
    return Stage(np.random.default_rng(0), Photos(photos), 64)


def traced(photos, surfaces):
    return trace(surfaces, np.eye(3), Room(stage_for(photos)), Camera(20, 3, 0.5, 81, 1))


def test_fresnel_gives_the_textbook_s_values():
    assert fresnel(np.float32([1]), np.float32(1 / 1.5))[0] == pytest.approx(0.04)
    brewster = np.cos(np.arctan([1.5]))
    assert fresnel(brewster, np.float32(1 / 1.5))[0] == pytest.approx(0.074, abs=1e-3)
    assert fresnel(np.cos(np.radians([43])), np.float32(1.5))[0] == 1  # past the critical angle


def test_a_glass_ball_loses_two_reflections_and_what_it_absorbs_and_turns_the_scene_over(photos):
    render = traced(photos, [Surface(ball(1), Material(kind="boundary", inside=Medium(1.5, (0, 0.5, 1))))])
    y, x = np.array(render.light.shape[:2]) // 2
    assert render.through[y, x] == pytest.approx(0.96**2 * np.exp([0, -1, -2]), abs=0.01)
    assert render.shift[y, x + 10, 0] < -10 and render.shift[y + 10, x, 1] < -10
    assert (render.through[0, 0] == 1).all() and not render.light[0, 0].any() and render.clear


def test_a_solid_ball_hides_its_own_area(photos):
    render = traced(photos, [Surface(ball(1), Material(kind="solid"))])
    assert (1 - render.through[..., 0]).sum() == pytest.approx(np.pi * 81**2 / 4, rel=0.02)
    assert not render.clear and np.abs(render.shift).max() < 0.01


def test_a_highlight_is_opaque_and_clear_glass_is_not():
    light = np.float32([[[0.01] * 3, [1] * 3, [0] * 3]])
    clear, highlight, nothing = matte_of(light, np.float32([[[0.85] * 3, [0.85] * 3, [1] * 3]]))[0]
    assert 0.05 < clear < 0.15 and highlight == 1 and nothing == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        *(getattr(glassware, name) for name in ("vessel", "bulb", "bag", "lumps", "spectacles")),
        *(getattr(wirework, name) for name in ("sieve", "net", "wheel", "seed_head")),
        tresses.head,
    ],
)
def test_each_kind_is_seen_and_makes_no_light_of_the_backdrop_s(photos, make):
    render = traced(photos, make(stage_for(photos)))
    assert all(np.isfinite(plane).all() for plane in render[:3])
    assert 0.2 < render.through.mean() < 0.995 and render.light.max() > 0.02


def test_the_command_resumes_and_its_objects_make_true_scenes(photos, tmp_path):
    foregrounds.render(tmp_path / "new", photos, count=2, size=64)
    first = {path: path.stat().st_mtime_ns for path in (tmp_path / "new").iterdir()}
    foregrounds.render(tmp_path / "new", photos, count=4, size=64)
    assert len(list((tmp_path / "new").iterdir())) == 4
    assert all(path.stat().st_mtime_ns == written for path, written in first.items())
    scenes = RenderedScenes(tmp_path / "new", photos, 0)
    for index in range(8):
        sample = scenes.sample(index, 64)
        assert (sample.alpha[sample.trimap == FOREGROUND] > 0.99).all()
        assert (sample.alpha[sample.trimap == BACKGROUND] < 0.01).all()
        mixed = sample.background + sample.alpha[..., None] * (sample.foreground - sample.background)
        assert np.abs(sample.colours - mixed).mean() < 0.05 and sample.alpha.max() > 0.1
    assert np.array_equal(scenes.sample(7, 64).colours, sample.colours)


def test_other_files_are_named(tmp_path, photos):
    with pytest.raises(InputError, match="holds no rendered objects"):
        RenderedScenes(tmp_path, photos, 0)
    (tmp_path / "cut.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match=r"cut.npz is not a file that mattekit render wrote"):
        read_render(tmp_path / "cut.npz")
    np.savez(tmp_path / "new.npz", version=2)
    with pytest.raises(InputError, match="has version 2"):
        read_render(tmp_path / "new.npz")
