"""What mattekit 0.1.0 wrote still opens, and means the same. The studio's painting is with the studio's tests.

`0.1.0/` holds that version's own files: the `paper` preset in miniature after 30 steps, with its settings and its
export; a batch's journal and output, and an evaluation, of `disc()`; and its matte of the example, at a quarter size.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import mattekit
from mattekit.batch.journal import JOURNAL_NAME
from mattekit.datasets import open_dataset
from mattekit.evaluation import evaluate
from mattekit.imaging.resampling import resize
from mattekit.io import read_matte
from mattekit.methods.transmatting import runner
from mattekit.methods.transmatting.model_file import open_model
from mattekit.training.checkpoints import LAST, read_checkpoint
from mattekit.training.config import PRESETS, changed, read_changes
from mattekit.training.loop import train
from mattekit.training.weights import load_network

RELEASED = Path(__file__).parent / "0.1.0"
EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL = RELEASED / "model.onnx"


def disc():
    distance = np.hypot(*np.ogrid[-48:48, -64:64])
    alpha = np.clip((33 - distance) / 6, 0, 1)[..., None]
    trimap = np.select([distance < 20, distance < 40], [255, 128]).astype(np.uint8)
    return {
        "image": alpha * [0.9, 0.5, 0.1] + (1 - alpha) * [0.1, 0.2, 0.7],
        "alpha": alpha,
        "trimap": trimap,
    }


@pytest.fixture
def dataset(tmp_path):
    for part, pixels in disc().items():
        (tmp_path / part).mkdir()
        mattekit.write_picture(tmp_path / part / "disc.png", pixels)
    return tmp_path


def test_the_shipped_model_gives_the_released_matte_of_the_example():
    colours = mattekit.read_picture(EXAMPLES / "photo.png").colours
    matte = mattekit.TransMatting().matte(colours, mattekit.make_trimap(colours, EXAMPLES / "trimap.png"))
    difference = np.abs(resize(matte, 128, 128) - read_matte(RELEASED / "example-matte.png"))
    assert difference.max() < 0.02
    assert difference.mean() < 0.0005


def test_the_exported_model_gives_what_it_gave():
    image, _, trimap = disc().values()
    matte = mattekit.TransMatting(weights=MODEL).matte(np.float32(image), trimap)
    assert matte[trimap == 128].mean() == pytest.approx(0.546681, abs=1e-3)


def test_the_checkpoint_its_settings_and_its_export_agree():
    checkpoint = read_checkpoint(RELEASED / LAST)
    assert checkpoint.progress.step == 30
    assert changed(PRESETS["compact"], read_changes(RELEASED / "settings.toml")) == checkpoint.config
    saved = {
        name: tensor for name, tensor in checkpoint.part("average").items() if tensor.is_floating_point()
    }
    for source in (RELEASED / LAST, MODEL):  # the export never held batch norm's counters
        loaded = load_network(source).state_dict()
        torch.testing.assert_close({name: loaded[name] for name in saved}, saved, rtol=0, atol=0)


def test_training_goes_on_from_the_checkpoint(dataset):
    (run := dataset / "run").mkdir()
    shutil.copy(RELEASED / LAST, run)
    config, threads = (
        changed(read_checkpoint(run / LAST).config, {"schedule": {"steps": 31}}),
        torch.get_num_threads(),
    )
    try:
        assert train(run, config, photos=dataset / "image", device="cpu", threads=1).step == 31
    finally:
        mattekit.set_threads(None)
        torch.set_num_threads(threads)


@pytest.mark.parametrize(("retouched", "statuses"), [(False, ["done", "skipped"]), (True, ["kept", "kept"])])
def test_the_journal_still_tells_its_outputs_from_peoples_work(dataset, retouched, statuses):
    (output := dataset / "out").mkdir()
    shutil.copy(RELEASED / "journal", output / JOURNAL_NAME)
    written = json.loads((RELEASED / "journal").read_text().splitlines()[-1])[3]
    os.utime(shutil.copy(RELEASED / "disc.png", output), ns=(written, written + retouched * 10**10))
    options = {"product": "trimap", "trimap": dataset / "trimap"}
    assert [
        mattekit.process_folder(dataset / "image", output, **options)[0].status for _ in statuses
    ] == statuses


def test_an_evaluation_still_has_every_figure_in_its_place(dataset):
    def check(old, new):
        if isinstance(old, dict):
            for key in old.keys() - {"format", "mattekit"}:
                check(old[key], new[key])
        else:
            assert new == pytest.approx(old)

    found = evaluate(open_dataset(dataset), predictions={"tool": dataset / "trimap"})
    check(json.loads((RELEASED / "evaluation.json").read_text()), json.loads(found.to_json()))


@pytest.mark.parametrize("method", [mattekit.Auto, mattekit.TransMatting])
def test_a_model_without_hints_that_pools_globally_runs_over_several_tiles(method, monkeypatch):
    metadata = open_model(MODEL).metadata
    assert metadata.pools_globally and not metadata.takes_hints
    image, _, trimap = (np.tile(np.atleast_3d(part), (11, 9, 1)) for part in disc().values())
    image, trimap = np.float32(image * np.linspace(0.3, 1, image.shape[1])[:, None]), trimap[..., 0]
    contexts, run = [], runner.Model.run

    def recorded(self, *inputs, context):
        contexts.append(context)
        return run(self, *inputs, context=context)

    monkeypatch.setattr(runner.Model, "run", recorded)
    tiled = method(weights=MODEL).matte(image, trimap)
    shared = [context for context in contexts if context is not None]
    assert len(shared) > 4
    assert all(context is shared[0] for context in shared)

    plan = runner.plan_tiles
    monkeypatch.setattr(runner, "plan_tiles", lambda trimap, most, **rest: plan(trimap, most=4096**2, **rest))
    whole, unknown = method(weights=MODEL).matte(image, trimap), trimap == 128
    assert np.array_equal(tiled[~unknown], trimap[~unknown] / 255)
    assert np.abs(tiled - whole)[unknown].mean() < 0.1 * whole[unknown].std()
