"""The stream of crops, and scenes from a user's own foregrounds."""

import itertools
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import torch
from training.toys import tiny

from mattekit import io
from mattekit.datasets import Cutout, open_dataset, open_foregrounds
from mattekit.errors import InputError
from mattekit.methods.transmatting.hints import MATTE_CHANNEL, REFINING_CHANNEL
from mattekit.training.augmentation import Compositor, eroded_trimap, merged
from mattekit.training.config import PRESETS
from mattekit.training.data import Crops, batches
from mattekit.training.generator import Generator
from mattekit.training.planes import as_batch, shuffled, stack_planes
from mattekit.training.sources import Sources
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN


def crops_of(config, *sources):
    return Crops(config, Sources(config, *sources))


def take(crops, first_step, slots, workers, count):
    with closing(batches(crops, first_step, slots, workers)) as stream:
        return torch.stack(list(itertools.islice(stream, count)))


def test_crops_depend_on_the_seed_step_and_slot_alone(photos, discs):
    def crops(seed=0):
        return crops_of(tiny(run={"seed": seed}), photos, [discs])

    whole = take(crops(), 0, range(4), 0, 6)
    assert torch.equal(take(crops(), 3, range(1, 4), 2, 3), whole[3:, 1:])
    assert not torch.equal(take(crops(1), 0, range(4), 0, 1), whole[:1])
    assert (as_batch(whole.flatten(0, 1)).trimap == 0.5).flatten(1).any(1).all()


def test_a_scene_feeds_one_slot_at_spread_out_steps(photos):
    crops, uses = crops_of(PRESETS["compact"], photos), {}
    data = PRESETS["compact"].data
    for step, slot in itertools.product(range(2000), range(data.batch)):
        uses.setdefault(crops.scene_index(step, slot), []).append((step, slot))
    steps, slots = np.transpose(uses[1000])
    assert len(steps) == data.reuse and len(set(slots)) == 1 and np.diff(steps).min() > data.reuse


def test_each_scene_is_made_once_and_then_let_go(photos, monkeypatch):
    made, sample = Counter(), Generator(photos, 0).sample(0, 64)
    monkeypatch.setattr(Generator, "sample", lambda self, index, size: made.update([index]) or sample)
    crops = crops_of(tiny(network={"hints": False}), photos)
    take(crops, 0, range(4), 0, 50)
    assert set(made.values()) == {1} and len(made) > 48 and len(crops._scenes) <= 16


def test_shuffled_hints_are_the_hints_of_the_shuffled_picture(discs):
    scene = open_dataset(discs)[0].load()
    colours, trimap, alpha = (np.ascontiguousarray(part[2:50, 9:57]) for part in scene[:1] + scene[2:0:-1])
    planes, pictures = stack_planes(colours, trimap, alpha, alpha, hints=True), set()
    for seed in range(6):
        moved = shuffled(planes, np.random.default_rng(seed))
        colours = np.ascontiguousarray(moved[:3].float().permute(1, 2, 0).numpy())
        trimap = np.ascontiguousarray((moved[3].float() * 255).round().byte().numpy())
        again = stack_planes(colours, trimap, alpha, alpha, hints=True)
        assert (again[7:] - moved[7:]).float().abs().mean((1, 2)).max() < 0.02  # they sample a chequerboard
        pictures.add(colours.tobytes())
    assert len(pictures) >= 5


def test_a_refining_crop_has_a_rough_copy_of_the_truth_for_its_matte(photos):
    first, second = (
        as_batch(crops_of(tiny(data={"refining_share": share}), photos).crop(0, 0)[None]) for share in (0, 1)
    )
    assert (first.hints[:, REFINING_CHANNEL] == 0).all() and (second.hints[:, REFINING_CHANNEL] == 1).all()
    assert torch.equal(first.image, second.image) and torch.equal(first.alpha, second.alpha)
    assert 0 < (second.hints[:, [MATTE_CHANNEL]] - second.alpha).abs().mean() < 0.25


@pytest.mark.parametrize("plates", [False, True])
def test_only_a_network_that_takes_plates_is_shown_some(photos, plates):
    crops = crops_of(tiny(network={"plates": plates}), photos)
    nearness = as_batch(torch.stack([crops.whole(index).planes for index in range(25)])).hints[:, 8]
    assert (0 < (nearness.amax((1, 2)) > 1.5).sum() < 12) == plates


def test_own_scenes_are_exact_composites_with_true_trimaps(photos, discs):
    compositor = Compositor(open_foregrounds(discs), photos, 0, photographic=0)
    for index in range(10):
        sample = compositor.sample(index, 64)
        alpha = sample.alpha[..., None]
        composite = alpha * sample.foreground + (1 - alpha) * sample.background
        np.testing.assert_allclose(sample.colours, composite, atol=1e-6)
        assert (sample.alpha[sample.trimap == FOREGROUND] > 0.998).all()
        assert (sample.alpha[sample.trimap == BACKGROUND] < 0.002).all()
        assert (sample.trimap == UNKNOWN).any() and sample.colours.dtype == np.float32


def test_the_camera_changes_the_picture_a_little_and_the_matte_not_at_all(photos, discs):
    clean, shot = (Compositor(open_foregrounds(discs), photos, 0, share).sample(0, 64) for share in (0, 1))
    assert (
        np.array_equal(clean.alpha, shot.alpha) and 0.002 < np.abs(clean.colours - shot.colours).mean() < 0.05
    )


def test_merging_puts_one_object_over_the_other():
    half, red, blue = np.full((1, 1), 0.5, "f4"), np.array([[[1, 0, 0]]], "f4"), np.array([[[0, 0, 1]]], "f4")
    colours, alpha = merged(Cutout(red, half), Cutout(blue, half))
    assert alpha.item() == 0.75 and colours.ravel() == pytest.approx([2 / 3, 0, 1 / 3])


def test_trimaps_erode_each_side_by_its_own_kernel():
    alpha = np.repeat(np.float32([[0] * 6 + [1] * 6]), 9, 0)
    assert eroded_trimap(alpha, 7, 3)[4].tolist() == [BACKGROUND] * 5 + [UNKNOWN] * 4 + [FOREGROUND] * 3


def test_an_empty_matte_is_named(tmp_path, photos):
    for part in ("foreground", "alpha"):
        (tmp_path / part).mkdir()
        io.write_picture(tmp_path / part / "void.png", np.zeros((8, 8), np.uint8))
    crops = crops_of(tiny(data={"generated_share": 0}), photos, [tmp_path])
    with pytest.raises(InputError, match=r"^[^\n]*void.png is all clear"):
        take(crops, 0, range(4), 0, 1)
