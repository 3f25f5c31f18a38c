"""Whole runs, with real worker processes."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
from scenes import COMMAND, load, names_in, save, save_scenes, scene, wait_until
from stand_ins import Fatal

import mattekit
from mattekit import process_folder
from mattekit.batch import fingerprint
from mattekit.batch.journal import JOURNAL_NAME, open_journal
from mattekit.guides import clicks
from mattekit.job import Job


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statuses(**options):
    outcomes = process_folder(
        "photos", "out", **{"product": "trimap", "trimap": "trimaps", "jobs": 1} | options
    )
    return [outcome.status for outcome in outcomes]


def test_outputs_equal_single_calls_and_failures_stop_nothing():
    save_scenes(Path(), 6)
    os.truncate("photos/1.png", 200)
    Path("trimaps/2.png").unlink()
    save(Path("trimaps/3.tif"), scene()[1])
    save(Path("trimaps/4.png"), scene()[1][::2, ::2])
    seen = []
    outcomes = process_folder(
        "photos",
        "out/new",
        trimap="trimaps",
        method="closed-form",
        progress=lambda _, total: seen.append(total),
    )
    assert seen == [6] * 6
    for index, cause in {1: "truncated", 2: "no guide", 3: "several guides"}.items():
        assert outcomes[index].status == "failed"
        assert cause in outcomes[index].error
    assert [bool(outcome.notices) for outcome in outcomes] == [False] * 4 + [True, False]
    assert names_in("out/new") == [JOURNAL_NAME, "0.png", "4.png", "5.png"]
    for name in ("0.png", "4.png", "5.png"):
        expected = mattekit.cutout(f"photos/{name}", f"trimaps/{name}", "closed-form")
        assert np.array_equal(load(Path("out/new", name)), np.rint(expected * 255))


def test_a_picture_that_kills_its_worker_fails_alone():
    save_scenes(Path(), 4)
    save(Path("photos/1.png"), np.zeros_like(scene()[0]))
    outcomes = process_folder("photos", "out", product="alpha", trimap="trimaps", method=Fatal(), jobs=2)
    assert [outcome.status for outcome in outcomes] == ["done", "failed", "done", "done"]
    assert "killed" in outcomes[1].error


def test_only_what_changed_is_done_again():
    save_scenes(Path(), 5)
    assert statuses() == ["done"] * 5
    assert statuses(jobs=2, threads=1, trimap=Path("trimaps").absolute()) == ["skipped"] * 5

    before = Path("photos/0.png").stat()
    Path("photos/0.png").write_bytes(Path("photos/0.png").read_bytes())
    os.utime("photos/0.png", ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` leaves it
    save(Path("trimaps/1.png"), np.roll(scene()[1], 1))
    Path("out/2.png").unlink()
    os.truncate("out/3.png", 50)
    assert statuses() == ["done"] * 4 + ["skipped"]
    assert statuses(transparent=True) == ["done"] * 5
    assert statuses() == ["done"] * 5
    assert statuses() == ["skipped"] * 5


def test_every_option_and_shared_file_changes_the_fingerprint(monkeypatch):
    for name in ("model.onnx", "shipped.onnx", "beach.png"):
        Path(name).write_text("first")
    monkeypatch.setattr(fingerprint, "SHIPPED_MODEL", Path("shipped.onnx"))

    def digest(**change):
        base = {"trimap": "t", "method": mattekit.Auto(weights="model.onnx"), "background": "beach.png"}
        return fingerprint.of_job(Job.of(**base | change))

    changes = [
        {},
        {"depth": 16},
        {"background": "red"},
        {"labels": "0,1,2"},
        {"invert": True},
        {"scribbles": "t"},
        {"trimap": None, "mask": "t"},
        {"trimap": None, "mask": "t", "edge": "hard"},
        {"trimap": None, "points": [(1, 2)]},
        {"points": [(1, 2)]},
        {"points": [(1, 3)]},
        {"method": mattekit.TransMatting(weights="model.onnx")},
        {"method": mattekit.Isomap()},
        {"method": mattekit.Isomap(window=5)},
    ]
    digests = [digest(**change) for change in changes]
    for name in ("model.onnx", "shipped.onnx", "beach.png"):
        Path(name).write_text("other")
        digests.append(digest())
    digests.append(digest(points=[(1, 2)]))
    monkeypatch.setenv(clicks.MODEL_VARIABLE, "another/model")
    digests.append(digest(points=[(1, 2)]))
    assert len(set(digests)) == len(digests)


def test_an_output_that_can_no_longer_be_made_is_called_out_of_date():
    save_scenes(Path(), 1)
    statuses()
    Path("trimaps/0.png").rename("trimaps/other.png")
    (outcome,) = process_folder("photos", "out", product="trimap", trimap="trimaps")
    assert "out/0.png is from an earlier run" in outcome.error


def test_the_journal_survives_a_torn_line_and_refuses_a_second_run_or_a_newer_format():
    save_scenes(Path(), 2)
    statuses()
    journal = Path("out", JOURNAL_NAME)
    os.truncate(journal, journal.stat().st_size - 9)
    assert statuses() == ["skipped", "done"]
    assert statuses() == ["skipped", "skipped"]
    with open_journal(Path("out")), pytest.raises(mattekit.OutputError, match="another run"):
        statuses()
    journal.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(mattekit.OutputError, match="newer mattekit"):
        statuses()


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_leaves_no_workers_and_goes_on_where_it_was(stop, status):
    save_scenes(Path(), 3)
    held = Path("photos/1.png").rename("held.png")
    os.mkfifo("photos/1.png")  # reading it waits for ever
    with subprocess.Popen(
        [*COMMAND, "trimap", "photos", "--trimap", "trimaps", "-o", "out", "--jobs", "1"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
    ) as process:
        try:
            wait_until(Path("out/0.png").exists)
            assert psutil.Process(process.pid).children()
            process.send_signal(stop)
            errors = process.communicate(timeout=60)[1]  # the workers hold this pipe open while they live
        finally:
            process.kill()
    assert process.returncode == status
    assert b"Traceback" not in errors
    assert stop == signal.SIGKILL or names_in("out") == [JOURNAL_NAME, "0.png"]

    held.replace("photos/1.png")
    assert statuses() == ["skipped", "done", "done"]
    assert names_in("out") == [JOURNAL_NAME, "0.png", "1.png", "2.png"]
