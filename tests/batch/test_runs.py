"""Whole runs, with real worker processes."""

import dataclasses
import json
import os
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scenes import COMMAND, load, names_in, save, save_scenes, scene, wait_until
from stand_ins import Fatal, Unsure

import mattekit
from mattekit import process_folder
from mattekit.batch import fingerprint
from mattekit.batch.journal import JOURNAL_NAME, open_journal
from mattekit.guides import clicks
from mattekit.job import Job
from mattekit.models.table import EDGES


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
    os.utime("out/3.png", (1, 1))  # as syncing a folder may
    assert statuses() == ["done"] * 3 + ["skipped"] * 2
    assert statuses(transparent=True) == ["done"] * 5
    assert statuses() == ["done"] * 5
    assert statuses() == ["skipped"] * 5


def test_a_retouched_output_and_the_users_own_file_are_kept_until_overwritten():
    save_scenes(Path(), 3)
    Path("out").mkdir()
    Path("out/2.png").write_text("mine")
    assert statuses() == ["done", "done", "failed"]
    made = Path("out/1.png").read_bytes()
    Path("out/1.png").write_bytes(made[::-1])
    assert statuses() == ["skipped", "kept", "failed"]

    first, retouched, own = process_folder("photos", "out", product="trimap", trimap="trimaps", invert=True)
    assert first.status == "done"
    assert retouched.notices[0].endswith("kept, though it is out of date: replace it with overwrite=True")
    assert "out/2.png is no batch's output, so it was kept" in own.error
    assert (Path("out/1.png").read_bytes(), Path("out/2.png").read_text()) == (made[::-1], "mine")
    assert statuses(overwrite=True) == ["done"] * 3
    assert Path("out/1.png").read_bytes() == Path("out/2.png").read_bytes() == made


def test_a_file_that_appears_during_the_run_is_kept():
    save_scenes(Path(), 2)
    assert statuses(progress=lambda *_: Path("out/1.png").write_text("mine")) == ["done", "failed"]
    assert Path("out/1.png").read_text() == "mine"


def test_a_kill_between_the_record_and_the_move_does_not_look_like_retouching():
    save_scenes(Path(), 1)
    statuses()
    for _ in range(5):  # enough for the journal to be compacted on the way
        with open_journal(Path("out")):
            pass
        with Path("out", JOURNAL_NAME).open("a") as journal:
            journal.write("\n" + json.dumps(["0.png", "newer", 1, 2, "contents", None]))
    assert statuses(invert=True) == ["done"]


def test_an_earlier_output_folder_among_the_pictures_is_left_alone():
    save_scenes(Path(), 2)
    for output in ("photos/first", "photos/second/deep", "photos/third"):
        outcomes = process_folder("photos", output, product="trimap", trimap="trimaps/0.png", jobs=1)
        assert [outcome.image.as_posix() for outcome in outcomes] == ["photos/0.png", "photos/1.png"]


def test_a_doubt_is_remembered_with_its_output():
    save_scenes(Path(), 2)
    save(Path("photos/1.png"), np.zeros_like(scene()[0]))
    for status in ("done", "skipped"):
        outcomes = process_folder("photos", "out", product="alpha", trimap="trimaps", method=Unsure(), jobs=1)
        assert [(each.status, each.doubt) for each in outcomes] == [
            (status, None),
            (status, "it is all black"),
        ]


def test_windows_judges_a_picture_by_its_contents(monkeypatch):
    monkeypatch.setattr(fingerprint, "sys", SimpleNamespace(platform="win32"))
    digests = []
    for text in ("first", "first", "other"):
        Path("a.png").write_text(text)
        digests.append(fingerprint.of_item("job", Path("a.png"), {}))
    assert digests[0] == digests[1] != digests[2]


def test_every_option_and_shared_file_changes_the_fingerprint(monkeypatch):
    for name in ("model.onnx", "shipped.onnx", "beach.png"):
        Path(name).write_text("first")
    monkeypatch.setattr(fingerprint, "SHIPPED", [dataclasses.replace(EDGES, path=Path("shipped.onnx"))])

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
    Path("out/1.png").unlink()  # a file is moved into place only after its line is whole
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
