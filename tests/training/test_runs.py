"""Whole runs: resuming, sharing among processes, validating and budgets."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training.toys import tiny

from mattekit import io
from mattekit.errors import InputError, MattingError, OptionError, UnavailableError
from mattekit.methods.transmatting.network.model import Network
from mattekit.training.checkpoints import BEST, LAST, read_checkpoint
from mattekit.training.config import as_toml
from mattekit.training.loop import train
from mattekit.training.machine import Machine
from mattekit.training.trainer import Trainer
from mattekit.training.validation import ValidationSet
from mattekit.training.weights import load_network, weights_file

CPU = Machine(torch.device("cpu"), torch.float32)


@pytest.fixture
def run(photos):
    return lambda folder, config, **options: train(
        folder, config, photos=photos, device="cpu", threads=1, **options
    )


@pytest.fixture
def command(tmp_path, photos):
    def arguments(folder, config):
        (tmp_path / "run.toml").write_text(as_toml(config))
        options = ["--photos", photos, "--config", tmp_path / "run.toml", "--device", "cpu", "--threads", "1"]
        return ["-m", "mattekit", "train", folder, *options]

    return arguments


def tensors(folder):
    return read_checkpoint(folder / LAST).tensors


def test_a_killed_run_resumes_exactly(tmp_path, run, command):
    config, killed = tiny(schedule={"steps": 24}, run={"precision": "bfloat16"}), tmp_path / "killed"
    with subprocess.Popen([sys.executable, *command(killed, config)]) as process:
        while not (killed / LAST).exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert read_checkpoint(killed / LAST).progress.step < 24
    assert run(killed, config).step == run(tmp_path / "whole", config).step == 24
    torch.testing.assert_close(tensors(killed), tensors(tmp_path / "whole"), rtol=0, atol=0)


@pytest.mark.parametrize("batch_norm", [False, True])
def test_two_processes_give_what_one_does(tmp_path, run, command, discs, batch_norm):
    config = tiny(network={"batch_norm": batch_norm}, optimiser={"rate": 1e-4}, schedule={"steps": 3})
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    arguments = ["--nproc-per-node", "2", *command(tmp_path / "two", config), "--validate", discs]
    subprocess.run(torchrun + arguments, check=True, timeout=600)
    one = run(tmp_path / "one", config, validate=[str(discs)])
    torch.testing.assert_close(tensors(tmp_path / "two"), tensors(tmp_path / "one"), rtol=1e-3, atol=1e-5)
    assert read_checkpoint(tmp_path / "two" / LAST).progress.best_sad == pytest.approx(one.best_sad, rel=0.01)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch SIGTERM")
def test_a_signal_saves_the_step_in_hand(tmp_path, run, monkeypatch):
    step = Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda *given: os.kill(os.getpid(), signal.SIGTERM) or step(*given))
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, tiny())
    assert read_checkpoint(tmp_path / LAST).progress.step == 1


def test_a_pause_changes_nothing_and_a_time_budget_ends_the_run(tmp_path, run):
    config = tiny(optimiser={"muon": False}, schedule={"steps": 3})
    assert [run(tmp_path / "paused", config, pause_after=0).step for _ in range(4)] == [1, 2, 3, 3]
    run(tmp_path / "whole", config)
    torch.testing.assert_close(tensors(tmp_path / "paused"), tensors(tmp_path / "whole"), rtol=0, atol=0)
    assert [run(tmp_path / "brief", tiny(schedule={"minutes": 1e-9})).step for _ in range(2)] == [1, 1]


def test_the_best_checkpoint_by_all_the_sets_is_kept_and_curves_are_drawn(tmp_path, run, discs, monkeypatch):
    scores = iter([3.0, 1.0, 4.0, 0.5, 2.5, 9.0])
    monkeypatch.setattr(ValidationSet, "sad", lambda self, network: next(scores))
    run(tmp_path, tiny(run={"validate_every": 2, "log_every": 3}), validate=[str(discs)] * 2)
    assert weights_file(tmp_path) == tmp_path / BEST and read_checkpoint(tmp_path / BEST).progress.step == 4
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [point.step for point in curves.Scalars("loss/total")] == [3, 6]
    assert io.read_picture(tmp_path / "samples.png").colours.shape == (4 * 32, 4 * 32, 3)


def test_validation_gives_the_sad_of_the_matte(discs):
    truths = io.read_matte(discs / "alpha" / "14.png"), io.read_matte(discs / "alpha" / "20.png")
    bands = [abs(io.read_matte(path) - 0.5) < 0.1 for path in sorted((discs / "trimap").iterdir())]
    expected = (
        sum(abs(alpha - 128 / 255)[band].sum() for alpha, band in zip(truths, bands, strict=True)) / 2000
    )
    untrained = Network(tiny(network={"hints": False}).network)
    assert ValidationSet(str(discs), CPU, hints=False).sad(untrained) == pytest.approx(expected, rel=1e-4)


def test_a_run_can_start_from_another_with_its_network_and_resume_without_it(tmp_path, run, discs, caplog):
    run(tmp_path / "first", tiny(network={"detail_width": 6}, schedule={"steps": 2}))
    first, config = load_network(tmp_path / "first"), tiny(optimiser={"rate": 0}, schedule={"steps": 2})
    options = {"start": str(tmp_path / "first"), "data": [discs]}
    run(tmp_path / "second", config, pause_after=0, **options)
    (tmp_path / "first" / LAST).unlink()
    assert run(tmp_path / "second", config, **options).step == 2
    torch.testing.assert_close(load_network(tmp_path / "second").state_dict(), first.state_dict())
    assert "brings its own network.detail_width" in caplog.text


def test_resuming_may_lengthen_a_run_but_not_change_its_network(tmp_path, run, caplog):
    run(tmp_path, tiny(schedule={"steps": 1}))
    with pytest.raises(OptionError, match=r"network\.fusion = True, not False"):
        run(tmp_path, tiny(network={"fusion": False}))
    assert run(tmp_path, tiny(schedule={"steps": 2})).step == 2
    assert "schedule.steps was 1 and is now 2" in caplog.text


def test_a_run_that_diverges_stops_and_says_so(tmp_path, run):
    with pytest.raises(MattingError, match="diverged at step"):
        run(tmp_path, tiny(optimiser={"rate": 1e20}))


def test_unusable_checkpoints_get_one_line(tmp_path, run):
    with pytest.raises(InputError, match="holds no checkpoint"):
        load_network(tmp_path)
    (tmp_path / LAST).write_bytes(b"not a checkpoint")
    with pytest.raises(InputError, match="damaged"):
        run(tmp_path, tiny())
    save_file({}, tmp_path / LAST, {"mattekit": json.dumps({"version": 2})})
    with pytest.raises(InputError, match="newer mattekit"):
        run(tmp_path, tiny())


def test_a_batch_must_divide_among_the_processes():
    with pytest.raises(OptionError, match="cannot be shared equally by 3"):
        Machine(CPU.device, CPU.precision, processes=3).slots(16)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_is_refused_where_there_is_none(tmp_path, photos):
    with pytest.raises(UnavailableError, match="no CUDA device"):
        train(tmp_path, tiny(), photos=photos, device="cuda")
