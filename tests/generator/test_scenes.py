import pickle
from dataclasses import astuple

import numpy as np
import pytest

from mattekit import io
from mattekit.errors import OptionError
from mattekit.training.generator import KINDS, Generator
from mattekit.training.generator.trimaps import TOLERANCE
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN


@pytest.fixture(scope="module")
def scenes(photos):
    generator = Generator(photos, 1)
    return [generator.sample(index, 128) for index in range(300)]


def check(scene, size):
    for colours in (scene.colours, scene.foreground, scene.background):
        assert colours.shape == (size, size, 3)
    assert scene.alpha.shape == scene.trimap.shape == (size, size)
    for values in (scene.colours, scene.foreground, scene.background, scene.alpha):
        assert values.dtype == np.float32 and values.flags.c_contiguous
        assert values.min() >= 0 and values.max() <= 1
    assert scene.trimap.dtype == np.uint8
    assert set(np.unique(scene.trimap)) <= {BACKGROUND, UNKNOWN, FOREGROUND}
    assert (scene.alpha[scene.trimap == FOREGROUND] >= 1 - TOLERANCE).all()
    assert (scene.alpha[scene.trimap == BACKGROUND] <= TOLERANCE).all()
    assert 6 * size < (scene.trimap == UNKNOWN).sum() < size**2


def test_scenes_are_well_formed_and_their_trimaps_are_right(scenes):
    for scene in scenes:
        check(scene, 128)


@pytest.mark.parametrize(("size", "count"), [(64, 200), (65, 50), (333, 20), (1024, 3)])
def test_any_size(photos, size, count):
    generator = Generator(photos, size)
    for index in range(count):
        check(generator.sample(index, size), size)


def test_every_kind_of_subject_and_trimap_occurs(scenes):
    assert {scene.kind for scene in scenes} == set(KINDS)
    known = {(FOREGROUND in scene.trimap, BACKGROUND in scene.trimap) for scene in scenes}
    assert known == {(True, True), (False, True), (True, False)}


def test_the_layers_add_up_to_the_picture(scenes):
    errors = []
    for scene in scenes:
        alpha = scene.alpha[..., None]
        errors.append(
            np.abs(alpha * scene.foreground + (1 - alpha) * scene.background - scene.colours).mean()
        )
    assert np.median(errors) < 0.01
    assert np.percentile(errors, 95) < 0.04


def test_a_scene_depends_only_on_its_seed_and_index(photos, scenes):
    again = pickle.loads(pickle.dumps(Generator(photos, 1)))
    for index in range(40, 0, -1):
        np.testing.assert_equal(astuple(again.sample(index, 128)), astuple(scenes[index]))
    assert not np.array_equal(Generator(photos, 2).sample(0, 128).alpha, scenes[0].alpha)


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_photograph_still_gives_scenes(tmp_path, level):
    io.write_picture(tmp_path / "blank.png", np.full((40, 40, 3), level, np.uint8))
    generator = Generator(tmp_path, 0)
    for index in range(40):
        check(generator.sample(index, 64), 64)


def test_a_negative_index_is_refused(photos):
    with pytest.raises(OptionError, match="index"):
        Generator(photos, 0).sample(-1, 64)
