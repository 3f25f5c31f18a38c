import sys
from pathlib import Path

import numpy as np
import pytest

from mattekit import cli
from mattekit.datasets import open_dataset
from mattekit.runtime.threads import set_threads
from mattekit.training.generator import Generator


@pytest.fixture
def run(monkeypatch, capsys, tmp_path, photos):
    monkeypatch.chdir(tmp_path)

    def command(out, *arguments):
        usual = ["--photos", str(photos), "--count", "4", "--size", "64"]
        monkeypatch.setattr(sys, "argv", ["mattekit", "synthesize", out, *usual, *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or 0, capsys.readouterr().err

    yield command
    set_threads(None)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_set_reads_back_as_the_generator_made_it(run, photos):
    assert run("new/set", "--seed", "7") == (0, "")
    examples = open_dataset("new/set")
    assert len(examples) == 4
    for index, example in enumerate(examples):
        scene, read = Generator(photos, 7).sample(index, 64), example.load()
        assert example.name == f"{index:06d}-{scene.kind}"
        np.testing.assert_array_equal(read.trimap, scene.trimap)
        np.testing.assert_allclose(read.colours, scene.colours, atol=1e-6)
        np.testing.assert_allclose(read.alpha, scene.alpha, atol=1e-5)
        np.testing.assert_allclose(read.foreground, scene.foreground, atol=0.002)
        np.testing.assert_allclose(read.background, scene.background, atol=0.002)


def test_threads_change_nothing(run):
    run("one", "--threads", "1")
    run("three", "--threads", "3")
    assert len(contents("one")) == 20
    assert contents("one") == contents("three")


def test_an_existing_set_is_left_alone(run):
    run("set")
    before = contents("set")
    status, message = run("set", "--seed", "1")
    assert status == 2 and "already exists" in message
    assert contents("set") == before


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--count", "0"], 2, "--count"),
        (["--seed", "-1"], 2, "seed"),
        (["--size", "63"], 2, "64 to 1024"),
        (["--size", "1025"], 2, "64 to 1024"),
        (["--photos", "missing"], 1, "missing"),
        (["--photos", "empty"], 1, "no pictures"),
        (["--photos", "damaged"], 1, "broken.jpg"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_files(run, arguments, status, cause):
    Path("empty").mkdir()
    Path("damaged").mkdir()
    Path("damaged/broken.jpg").write_text("not a picture")
    found, message = run("set", *arguments)
    assert found == status and cause in message and message.count("\n") == 1
    assert not list(Path("set").glob("*"))


def test_a_file_in_the_way_is_reported(run):
    Path("set").write_text("notes")
    status, message = run("set")
    assert status == 1 and "cannot write to set" in message
