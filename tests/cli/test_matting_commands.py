"""`cutout`, `alpha` and `trimap`, as a person types them."""

import dataclasses
import json
import logging
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import COMMAND, load, names_in, run_python, save, save_scenes, scene
from stand_ins import Unsure

import mattekit
from mattekit.cli import main, progress
from mattekit.cli.request import Request
from mattekit.guides.base import Manner
from mattekit.job import Job, JobOptions
from mattekit.methods import METHODS

PHOTO, TRIMAP, TRUTH = scene()
GUIDED = "photo.png --trimap trimap.png --method closed-form"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line beside photo.png and trimap.png, and gives its status, output and errors."""
    save(tmp_path / "photo.png", PHOTO)
    save(tmp_path / "trimap.png", TRIMAP)
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["mattekit", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    yield run
    logging.getLogger("mattekit").setLevel(logging.NOTSET)
    mattekit.set_threads(None)


def test_the_three_commands_write_what_the_functions_return(command):
    expected = np.rint(mattekit.cutout(PHOTO, TRIMAP, "closed-form") * 255)
    assert command(f"cutout {GUIDED} -o cutout.png") == (0, "", "")
    assert command(f"alpha {GUIDED} -o alpha.TIF --threads 1") == (0, "", "")
    assert command("trimap photo.png --trimap trimap.png -o made.png") == (0, "", "")
    assert np.array_equal(load(Path("cutout.png")), expected)
    assert np.array_equal(load(Path("alpha.TIF")), expected[..., 3])
    assert np.array_equal(load(Path("made.png")), TRIMAP)


def test_labels_and_depth(command):
    save(Path("labels.png"), np.select([TRIMAP == 255, TRIMAP == 128], [1, 2]).astype(np.uint8))
    status, _, errors = command("alpha photo.png --trimap labels.png -o a.png")
    assert status == 1
    assert "--labels" in errors
    command("alpha photo.png --trimap labels.png --labels 0,2,1 --method closed-form --depth 16 -o a.png")
    assert np.array_equal(
        load(Path("a.png")), np.rint(mattekit.estimate_alpha(PHOTO, TRIMAP, "closed-form") * 65535)
    )


def test_backgrounds(command):
    save(Path("beach.png"), np.full((9, 9, 3), (250, 220, 90), np.uint8))
    for background, corner in (("white", [255, 255, 255]), ("beach.png", [250, 220, 90])):
        assert command(f"cutout {GUIDED} --background {background} -o a.png")[0] == 0
        assert load(Path("a.png"))[0, 0].tolist() == corner
        assert np.array_equal(load(Path("a.png"))[TRIMAP == 255], PHOTO[TRIMAP == 255])
    assert command(f"cutout {GUIDED} --background white -o a.jpg")[0] == 0


def test_one_picture_may_take_its_guide_from_a_folder_and_go_into_one(command):
    save_scenes(Path(), 2)
    Path("out").mkdir()
    assert command("trimap photos/1.png --trimap trimaps -o out --format tif")[0] == 0
    assert np.array_equal(load(Path("out/1.tif")), TRIMAP)


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("cutout missing.png --trimap trimap.png -o a.jpg", 2, "JPEG has no transparency"),
        ("cutout missing.png --trimap trimap.png -o a.png", 1, "missing.png: No such file"),
        ("cutout 'two\nlines.png' --trimap trimap.png -o a.png", 1, r"two\nlines.png"),
        (f"cutout {'n' * 300} --trimap trimap.png -o a.png", 1, "name too long"),
        ("cutout photo.png --trimap missing.png -o a.png", 1, "missing.png: No such file"),
        ("cutout photo.png --point 3 -o a.png", 2, "--point takes X,Y"),
        ("cutout photo.png --point 300,3 -o a.png", 1, "photo.png"),
        ("cutout . --trimap trimap.png -o a.png", 2, "must be one too"),
        (
            "cutout photo.png trimap.png --box 1,1,9,9 -o a.png",
            2,
            "2 pictures, so the output must be a folder",
        ),
        ("cutout photo.png trimap.png --box 1,1,9,9 -o -", 2, "must be a folder"),
        ("cutout photo.png - --box 1,1,9,9 -o out", 2, "must be the only picture"),
        ("cutout - --mask . -o a.png", 2, "standard input has no name"),
        ("cutout - --mask trimap.png -o .", 2, "standard input has no name"),
        ("cutout photo.png --box 1,1,9,9 --boxes b.csv -o a.png", 2, "either --box or --boxes"),
        (f"cutout {GUIDED} -o a.png --edge hard", 2, "--edge sets the band"),
        ("cutout photso --mask . -o cutouts --jobs 2", 1, "photso: No such file"),
        (f"cutout {GUIDED} -o a.png --transparent", 2, "--transparent leaves no known foreground"),
        (f"cutout {GUIDED} -o a", 2, "must end in"),
        (f"cutout {GUIDED} -o a.png --format tif", 2, "does not match"),
        (f"cutout {GUIDED} -o a.png --depth 32", 2, "8 or 16"),
        (f"cutout {GUIDED} -o a.png --threads 0", 2, "at least 1"),
        (f"cutout {GUIDED} -o a.png --jobs 2", 2, "is for a folder"),
        (f"cutout {GUIDED} -o a.png --background whiet", 2, "neither a file nor a colour"),
        (f"cutout {GUIDED} -o nowhere/a.png", 1, "the folder nowhere does not exist"),
        (f"cutout {GUIDED} -o photo.png", 2, "also an input"),
        (f"cutout {GUIDED} -o ./trimap.png", 2, "also an input"),
        (f"cutout {GUIDED} -o .", 2, "also an input"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, line, status, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, output, errors = command(line)
    assert (code, output, errors.count("\n")) == (status, "", 1)
    assert cause in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_folder_reports_failures_a_summary_and_json_lines(command):
    save_scenes(Path(), 3)
    Path("photos/1.png").write_text("not a picture")
    status, output, errors = command("trimap photos --trimap trimaps -o out --json - --jobs 1")
    assert status == 1
    assert "photos/1.png is damaged" in errors
    assert errors.splitlines()[-1].startswith("2 done, 0 skipped as up to date, 1 failed")
    statuses = {line["image"]: line["status"] for line in map(json.loads, output.splitlines())}
    assert statuses == {"photos/0.png": "done", "photos/1.png": "failed", "photos/2.png": "done"}

    Path("photos/1.png").unlink()
    assert command("trimap photos --trimap trimaps -o out --json out/log.jsonl")[0] == 0
    assert Path("out/log.jsonl").read_text().count('"skipped"') == 2
    assert command("trimap photos --trimap trimaps -o out --json photos/0.png")[0] == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--trimap trimaps --weights damaged", "not an ONNX model"),
        ("--trimap trimaps --weights damaged --device cuda", "CUDA|not an ONNX model"),
        ("--trimap trimaps --background damaged", "damaged is damaged"),
        ("--trimap damaged", "damaged is damaged"),
        ("--trimap trimaps --transparent --method lle", "use the method auto"),
        ("--trimap trimaps --format exr", "'exr' extra"),
    ],
)
def test_what_would_fail_every_picture_of_a_folder_is_said_once(command, monkeypatch, options, cause):
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    save_scenes(Path(), 3)
    Path("damaged").write_text("neither a model nor a picture")
    status, _, errors = command(f"cutout photos -o out --jobs 1 {options}")
    assert status
    assert re.fullmatch(f"error: .*({cause}).*\n", errors)
    assert not list(Path("out").glob("*.png"))


def test_several_files_are_a_batch_and_so_is_one_that_goes_into_a_batchs_folder(command):
    save_scenes(Path(), 3)
    status, _, errors = command("trimap photos/0.png photos/2.png --trimap trimaps -o out --jobs 1")
    assert (status, errors.split(",")[0]) == (0, "2 done")
    Path("out/0.png").write_text("retouched")
    status, _, errors = command("trimap photos/0.png --trimap trimaps -o out")
    assert (status, Path("out/0.png").read_text()) == (0, "retouched")
    assert "kept: replace it with --overwrite\n0 done, 0 skipped as up to date, 1 kept" in errors
    assert command("trimap photos/0.png --trimap trimaps -o out --overwrite")[0] == 0
    assert np.array_equal(load(Path("out/0.png")), TRIMAP)


def test_doubts_are_told_at_once_for_one_picture_and_together_after_a_batch(command, monkeypatch):
    monkeypatch.setitem(METHODS, "unsure", Unsure)
    save_scenes(Path(), 2)
    save(Path("photos/1.png"), PHOTO * 0)
    options = "--trimap trimaps --method unsure"
    assert command(f"alpha photos/1.png {options} -o a.png") == (0, "", "check: it is all black\n")
    for _ in ("afresh", "resumed"):
        status, output, errors = command(f"alpha photos {options} -o out --jobs 1 --json -")
        assert status == 0
        assert errors.splitlines()[-3:-1] == ["1 to check:", "  out/1.png: it is all black"]
        assert [json.loads(line)["doubt"] for line in output.splitlines()] == [None, "it is all black"]


def test_standard_input_and_output(command):
    def piped(line, given=b"", **more):
        return subprocess.run([*COMMAND, *line.split()], input=given, stderr=subprocess.PIPE, **more)

    command("trimap photo.png --trimap trimap.png -o made.webp")
    line = "trimap - --trimap trimap.png -o -"
    result = piped(f"{line} --format webp", Path("photo.png").read_bytes(), stdout=subprocess.PIPE)
    assert (result.stdout, result.stderr) == (Path("made.webp").read_bytes(), b"")
    assert piped(line, stdout=subprocess.PIPE).stderr.startswith(b"error: standard input is empty")
    reading, writing = os.pipe()
    os.close(reading)
    result = piped(line, Path("photo.png").read_bytes(), stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (1, b"error: cannot write standard output: Broken pipe\n")


def test_help_has_the_everyday_options_first_and_the_papers_last(command):
    output = command("cutout --help")[1]
    order = ["--output", "--background", "--point", "--trimap", "--jobs", "The papers' methods", "--solver"]
    assert sorted(order, key=output.index) == order


def test_every_option_of_the_job_reaches_python_and_the_command():
    fields = {field.name for part in (Job, Manner) for field in dataclasses.fields(part)} - {"guides"}
    assert fields <= JobOptions.__optional_keys__
    flags = {field.name for field in dataclasses.fields(Request)} | {"points", "not_points", "product"}
    assert JobOptions.__optional_keys__ <= flags


def test_the_command_leaves_the_collector_as_it_found_it(command):
    script = (
        "import gc; before = gc.get_threshold(); from mattekit.cli import app;"
        f"app('alpha {GUIDED} -o a.png'.split(), standalone_mode=False); print(gc.get_threshold() == before)"
    )
    assert run_python(script, Path()).stdout == "True\n"


def test_the_time_left_ignores_start_up_and_skipped_pictures(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)

    def outcomes():
        yield from [mattekit.Outcome(Path("a"), Path("b"), "skipped")] * 8
        for clock.now in (100, 102):
            yield mattekit.Outcome(Path("a"), Path("b"), "done", seconds=2)

    assert progress.follow(outcomes(), 40, None) == 0
    assert capsys.readouterr().err.startswith("10/40, 0:01:00 left\n")


def test_help_loads_nothing_heavy(tmp_path):
    script = (
        "import atexit, sys; from mattekit.cli import main; sys.argv[1:] = ['cutout', '--help'];"
        "atexit.register(lambda: print({'numpy', 'numba', 'pyvips', 'rich', 'torch'} & set(sys.modules))); main()"
    )
    output = run_python(script, tmp_path).stdout
    assert "--trimap" in output
    assert output.endswith("set()\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_write_that_the_disk_cuts_short_leaves_nothing(command):
    import resource

    result = subprocess.run(
        [*COMMAND, *shlex.split("trimap photo.png --trimap trimap.png -o a.png")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, "error: cannot write a.png: File too large\n")
    assert names_in(".") == ["photo.png", "trimap.png"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_ctrl_c_stops_without_a_trace(command):
    os.mkfifo("slow.png")
    with (
        subprocess.Popen(
            [*COMMAND, *shlex.split("cutout slow.png --trimap trimap.png -o a.png")],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            stderr=subprocess.PIPE,
        ) as process,
        Path("slow.png").open("wb"),  # returns once the command has started to read
    ):
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (None, b"")
    assert process.returncode == -signal.SIGINT
    assert names_in(".") == ["photo.png", "slow.png", "trimap.png"]
