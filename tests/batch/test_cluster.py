"""A real scheduler with worker processes, on the loopback interface."""

import logging
import os
import signal
import socket
from contextlib import closing
from pathlib import Path

import dask
import distributed
import pytest
from scenes import names_in, save, save_scenes, scene, wait_until
from stand_ins import Fatal, KilledOnce

from mattekit import Auto, InputError, UnavailableError, process_folder
from mattekit.batch import cluster, fingerprint
from mattekit.batch.task import Task
from mattekit.job import Job
from mattekit.notices import listening

IMPATIENT = {"distributed.scheduler.allowed-failures": 1, "distributed.comm.timeouts.connect": "5s"}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with (
        dask.config.set(IMPATIENT),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(tmp_path_factory.mktemp("dask")),
            silence_logs=logging.CRITICAL,
        ) as local,
    ):
        yield local.scheduler_address


@pytest.fixture(autouse=True)
def _in_a_folder_that_the_workers_did_not_start_in(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_output_equals_a_local_runs_though_a_worker_is_killed_part_way(address):
    save_scenes(Path(), 16)
    fuse, seen = Path("fuse").absolute(), []

    def light_the_fuse(outcome, total):
        seen.append(outcome)
        if len(seen) == 3:
            fuse.touch()

    options = {"trimap": "trimaps", "method": KilledOnce(fuse=str(fuse)), "scheduler": address}
    outcomes = process_folder("photos", "remote", progress=light_the_fuse, **options)
    assert not fuse.exists()
    assert [outcome.status for outcome in outcomes] == ["done"] * 16
    for outcome in process_folder("photos", "local", trimap="trimaps", method="closed-form", jobs=1):
        assert Path("remote", outcome.output.name).read_bytes() == outcome.output.read_bytes()
    assert names_in("remote") == names_in("local")
    assert {outcome.status for outcome in process_folder("photos", "remote", **options)} == {"skipped"}


def test_a_result_that_is_lost_with_its_worker_is_made_again(address):
    photo, trimap, _ = scene()
    job = Job.of(save(Path("trimap.png").absolute(), trimap), product="trimap")
    staged = Path("staged").absolute()
    with closing(cluster.ClusterWorkers(address, None, None)) as workers:
        future = workers.submit(Task(job, save(Path("photo.png").absolute(), photo), staged, staged))
        wait_until(future.done)
        staged.unlink()
        (holder,) = future.client.who_has([future])[future.key]
        os.kill(future.client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
        assert workers.report(future).error is None
    assert staged.exists()


def test_a_picture_that_kills_every_worker_fails_alone(address):
    save_scenes(Path(), 4)
    save(Path("photos/1.png"), scene()[0] * 0)
    outcomes = process_folder(
        "photos", "out", product="alpha", trimap="trimaps", method=Fatal(), scheduler=address
    )
    assert [outcome.status for outcome in outcomes] == ["done", "failed", "done", "done"]
    assert "died" in outcomes[1].error


def test_workers_with_another_model_are_refused(address, monkeypatch):
    save_scenes(Path(), 1)
    monkeypatch.setattr(fingerprint, "of_installation", lambda: "another")
    with pytest.raises(UnavailableError, match="another version"):
        process_folder("photos", "out", trimap="trimaps", scheduler=address)


def test_damaged_weights_stop_the_run(address):
    save_scenes(Path(), 2)
    Path("model.onnx").write_text("not a model")
    with pytest.raises(InputError, match=r"model\.onnx is damaged"):
        process_folder(
            "photos", "out", trimap="trimaps", method=Auto(weights="model.onnx"), scheduler=address
        )


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    save_scenes(Path(), 1)
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # and never listens
        silent = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=f"cannot reach a Dask scheduler at {silent}"):
            process_folder("photos", "out", trimap="trimaps", scheduler=silent)


def test_a_cluster_with_no_workers_says_so_for_as_long_as_it_waits(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_RECOUNT_SECONDS", 0)
    monkeypatch.setattr(cluster, "_REMINDER_SECONDS", 0)
    heard = []
    with (
        distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as empty,
        listening(heard.append),
        closing(cluster.ClusterWorkers(empty.scheduler_address, None, None)) as workers,
    ):
        workers.capacity()
    assert len(heard) == 2
    assert "has no workers: start one with dask worker tcp://127.0.0.1" in heard[1]
