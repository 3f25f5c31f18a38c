"""Foregrounds pulled from photographs, and how training uses them."""

import numpy as np
import pytest
import torch
from training.toys import tiny

from mattekit import io
from mattekit.cli import foregrounds
from mattekit.errors import InputError, OptionError
from mattekit.training.data import Crops
from mattekit.training.losses import losses
from mattekit.training.planes import as_batch
from mattekit.training.real.pulling import pull
from mattekit.training.real.scenes import RealScenes
from mattekit.training.sources import Sources


def test_a_matte_is_trusted_before_a_plain_backdrop_and_not_before_a_busy_one():
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:128, :256]
    truth = np.clip((y - 58 - 3 * np.sin(x / 2)) / 12, 0, 1).astype(np.float32)
    behind = np.where(
        (x < 128)[..., None], [0.2, 0.4, 0.8], rng.random((64, 128, 3)).repeat(2, 0).repeat(2, 1)
    )
    colours = (behind + truth[..., None] * ([0.7, 0.5, 0.2] - behind)).astype(np.float32)
    alpha, trust = pull(colours, np.select([y < 48, y > 80], [0, 255], 128).astype(np.uint8))
    assert np.abs(alpha - truth)[55:73, :100].mean() < 0.02 and trust[55:73, :100].min() > 0.9
    assert trust[58:70, 156:].mean() < 0.3 and trust[-20:].min() > 0.99


@pytest.fixture(scope="module")
def pulled(discs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pulled")
    foregrounds.pull([discs / "image"], folder, discs / "alpha")
    return folder


def test_the_command_recovers_the_matte(pulled, discs):
    for name in ("14.png", "20.png"):
        assert (
            np.abs(io.read_matte(pulled / "alpha" / name) - io.read_matte(discs / "alpha" / name)).mean()
            < 0.01
        )


def test_it_never_writes_over_its_photographs(pulled):
    with pytest.raises(OptionError, match="would be overwritten"):
        foregrounds.pull([pulled / "image"], pulled)


def test_scenes_show_the_photograph_or_move_its_subject(pulled, photos):
    scenes = RealScenes(pulled, photos, 0, sheer_share=0)
    samples = [scenes.sample(index, 64) for index in range(10)]
    assert {sample.kind for sample in samples} == {"photograph", "moved"}
    for sample in samples:
        red, _, blue = sample.colours[sample.alpha > 0.9].mean(axis=0)
        assert red >= blue and sample.trust.shape == sample.alpha.shape


def test_a_keyed_subject_is_see_through_and_left_unknown(pulled, photos):
    scenes = RealScenes(pulled, photos, 0, sheer_share=1)
    keyed = [sample for index in range(12) if (sample := scenes.sample(index, 96)).kind == "keyed"]
    assert len(keyed) > 3
    for sample in keyed:
        veiled = (sample.alpha > 0.02) & (sample.alpha < 0.98)
        assert sample.sheer and veiled.sum() > 0.4 * (sample.alpha > 0.02).sum()
        assert (sample.trimap[veiled] == 128).all() and sample.colours.dtype == np.float32


def test_a_folder_with_nothing_to_trust_is_named(tmp_path, photos):
    for part in ("image", "alpha", "trust"):
        (tmp_path / part).mkdir()
        io.write_picture(tmp_path / part / "a.png", np.zeros((8, 8), np.uint8))
    with pytest.raises(InputError, match="has an edge to trust"):
        RealScenes(tmp_path, photos, 0)


def test_sources_take_their_shares_and_untrusted_pixels_teach_nothing(pulled, photos):
    config, rng = tiny(data={"pulled_share": 0.25}), np.random.default_rng(0)
    sources = Sources(config, photos, pulled=pulled)
    assert np.mean([isinstance(sources.choose(rng), RealScenes) for _ in range(800)]) == pytest.approx(
        0.25, abs=0.05
    )
    batch = as_batch(Crops(config, sources).crop(0, 0)[None])
    wrong = 1 - batch.alpha
    assert sum(losses(wrong, batch, config.loss).values()) > 0.01
    assert sum(losses(wrong, batch._replace(trust=torch.zeros_like(wrong)), config.loss).values()) == 0
