import base64
import json
import shutil
import sys
from dataclasses import dataclass
from html.parser import HTMLParser
from io import BytesIO, TextIOWrapper
from itertools import count

import numpy as np
import pytest
from scoring import miniatures, reference
from scoring.miniatures import matte, save, trimap

import mattekit
from mattekit import cli, io
from mattekit.datasets import open_dataset
from mattekit.evaluation import evaluate, timing
from mattekit.evaluation.guiding import GUIDES
from mattekit.evaluation.panels import error_map
from mattekit.guides import Selection
from mattekit.job import Job
from mattekit.methods import METHODS
from mattekit.methods.base import Method
from mattekit.runtime.compiler import kernel


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run `mattekit evaluate` in a folder with a plain set, and predictions that are worst for b."""
    monkeypatch.chdir(tmp_path)
    miniatures.photographs(tmp_path / "set")
    save(tmp_path / "tool/a.png", matte(1))
    save(tmp_path / "tool/b.tif", matte(9))

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["mattekit", "evaluate", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or 0, *capsys.readouterr()

    return command


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.headings = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        if self.tags[-1:] == ["h2"]:
            self.headings.append(text.strip())


@pytest.mark.parametrize(
    ("options", "region"), [((), trimap() == 128), (("--region", "whole"), trimap() >= 0)]
)
def test_predictions_give_the_reference_figures(run, tmp_path, options, region):
    status, table, notices = run("set", "--predictions", "tool", "--json", "out.json", *options)
    assert (status, notices) == (0, "")
    methods = json.loads((tmp_path / "out.json").read_text())["methods"]
    assert list(methods) == ["tool"]
    expected = [reference.score(matte(1), matte(0), region), reference.score(matte(9), matte(1), region)]
    keys, mean = ("sad", "mse", "gradient", "connectivity"), np.mean(expected, axis=0)
    assert methods["tool"]["images"]["b"] == pytest.approx(dict(zip(keys, expected[1], strict=True)))
    assert methods["tool"]["mean"] == pytest.approx(dict(zip(keys, mean, strict=True)))
    assert table.splitlines()[-1].split()[:4] == ["tool", "2", f"{mean[0]:.2f}", f"{mean[1] * 1000:.2f}"]


def test_a_method_is_scored_and_timed_beside_a_folder_of_its_name(run, tmp_path):
    (tmp_path / "tool").rename(tmp_path / "closed-form")
    assert run("set", "--method", "closed-form", "--predictions", "closed-form", "--json", "out.json")[0] == 0
    methods = json.loads((tmp_path / "out.json").read_text())["methods"]
    assert methods["closed-form"]["mean"]["mse"] < 1e-3 < methods["closed-form/"]["mean"]["mse"]
    assert methods["closed-form"]["seconds_per_picture"] > 0
    assert methods["closed-form/"]["seconds_per_picture"] is None


def test_each_option_reaches_the_methods_that_take_it(run, monkeypatch):
    seen = set()

    @dataclass(frozen=True, kw_only=True)
    class Weighted(Method):
        weights: object = None

        def matte(self, colours, trimap):
            seen.add(str(self.weights))
            return trimap / np.float32(255)

    monkeypatch.setitem(METHODS, "weighted", Weighted)
    assert run("set", "--method", "closed-form", "--method", "weighted", "--weights", "w.onnx")[0] == 0
    assert seen == {"w.onnx"}


def test_transparent_objects_are_reported_apart(run, tmp_path):
    miniatures.aim_500(tmp_path / "aim")
    for name in ("o_1", "o_2", "o_3"):
        save(tmp_path / f"tool/{name}.png", matte(0))
    _, table, _ = run("aim", "--predictions", "tool", "--json", "out.json")
    found = json.loads((tmp_path / "out.json").read_text())["methods"]["tool"]
    assert found["groups"]["partly transparent"] == {"pictures": 1, "mean": found["images"]["o_1"]}
    assert found["groups"]["totally transparent"]["mean"]["sad"] == pytest.approx(found["mean"]["sad"] * 1.5)
    assert "totally transparent" in table


def test_a_set_that_is_scored_whole_says_so(tmp_path):
    dataset = open_dataset(miniatures.distinctions_646(tmp_path))
    for example in dataset:
        save(tmp_path / f"tool/{example.name}.png", np.zeros_like(matte()))
    found = evaluate(dataset, predictions={"tool": tmp_path / "tool"})
    assert found.title == "Distinctions-646, whole picture"
    assert found.pictures[0].results["tool"].scores.sad == pytest.approx(matte().sum() / 255_000)


def test_the_report_stands_alone_shows_the_worst_first_and_keeps_names_as_text(run, tmp_path):
    name = "<b onclick='x'>&amp; [red]{{ 1 }}"
    for path in tmp_path.rglob("b.*"):
        path.rename(path.with_stem(name))
    (tmp_path / "tool").rename(tmp_path / name)
    status, table, _ = run("set", "--predictions", name, "--report", "out.html")
    page = Page(tmp_path / "out.html")
    assert status == 0 and name in table
    assert page.headings == [name, "a"]
    assert not {"b", "script", "link"} & set(page.tags)
    assert len(page.sources) == 2 * 7
    for source in page.sources:
        picture = io.read_picture(base64.b64decode(source.removeprefix("data:image/jpeg;base64,")))
        assert picture.colours.shape[:2] == matte().shape


def test_error_maps_are_signed_and_opposite_errors_do_not_cancel():
    error = np.array([[0, 0, 1, 1, -1, -1, 1, -1]], np.float32)
    right, opaque, clear, mixed = error_map(error, 1, 4)[0]
    assert right.min() == 1 and opaque.argmax() == 0 and clear.argmax() == 2 and mixed.max() < 0.5


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda root: (root / "tool/a.png").unlink(), "tool has no picture for a"),
        (lambda root: (root / "tool/b.tif").write_bytes(b"text"), "b.tif"),
        (lambda root: save(root / "tool/b.tif", matte()[::2, ::2]), "b.tif is 22×15"),
        (
            lambda root: save(root / "set/trimap/b.png", np.where(trimap() > 0, 255, 0).astype(np.uint8)),
            "b.png",
        ),
    ],
)
def test_one_bad_file_fails_the_run_with_its_name_and_no_figures(run, tmp_path, spoil, named):
    spoil(tmp_path)
    status, table, message = run("set", "--predictions", "tool", "--json", "out.json", "--report", "out.html")
    assert (status, table, message.count("\n")) == (1, "", 1)
    assert named in message
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method nothing", "no method"),
        ("--method closed-form --weights w.onnx", "takes no weights"),
        ("--predictions tool --solver nesterov", "finished mattes"),
        ("--json set/alpha/a.png", "also an input"),
        ("--predictions tool --report tool/a.png", "also an input"),
        ("--json out --report ./out", "its own file"),
    ],
)
def test_wrong_usage(run, options, message):
    status, _, said = run("set", *options.split())
    assert status == 2 and message in said


def test_a_run_that_compiles_is_not_the_one_that_is_timed():
    halve, calls = kernel(lambda value: value / 2), count(1)

    class Compiling(Method):
        def matte(self, colours, trimap):
            halve(1)
            next(calls)
            return trimap / np.float32(255)

    job, picture = Job.of(Selection(trimap()), Compiling()), io.read_picture(matte())
    timing.timed_matte(job, picture)
    assert next(calls) == 3
    timing.timed_matte(job, picture)
    assert next(calls) == 5


def test_masks_are_scored_over_the_whole_picture_as_the_command_would_matte_them(run, tmp_path):
    shutil.rmtree(tmp_path / "set/trimap")
    for name in "ab":
        save(tmp_path / f"set/mask/{name}_mask.png", np.where(matte() > 127, 255, 0).astype(np.uint8))
    status, table, _ = run("set", "--guide", "mask", "--method", "closed-form", "--json", "out.json")
    assert (status, table.splitlines()[0]) == (0, "plain folders, guided by mask, whole picture")
    found = json.loads((tmp_path / "out.json").read_text())
    assert (found["format"], found["guide"], found["region"]) == (2, "mask", "whole")
    example = open_dataset("set", needs_trimaps=False)[1]
    alpha = mattekit.estimate_alpha(example.image, mask="set/mask/b_mask.png", method="closed-form")
    truth = io.read_matte(example.alpha)
    assert found["methods"]["closed-form"]["whole"]["images"]["b"] == {
        "mad": pytest.approx(np.abs(np.rint(alpha * 255) / 255 - truth).mean(), rel=1e-4),
        "iou": pytest.approx(((alpha > 0.5) & (truth > 0.5)).sum() / ((alpha > 0.5) | (truth > 0.5)).sum()),
        "doubt": None,
    }
    assert run("set", "--method", "closed-form")[0] == 1  # trimaps are never made up unasked


def test_the_table_survives_a_pipe_with_a_narrow_code_page(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := TextIOWrapper(BytesIO(), "cp1251"))
    assert run("set", "--predictions", "tool")[0] == 0
    assert rb"MSE \xd71000" in pipe.detach().getvalue()


def test_a_box_and_a_point_come_from_the_true_matte():
    truth = np.zeros((20, 30), np.float32)
    truth[:9, 10:19], truth[12, 25] = 0.4, 0.1
    assert GUIDES["box"](truth, None, None) == {"box": (10, 0, 26, 13)}
    assert GUIDES["point"](truth, None, None) == {"points": [(14, 4)]}


def test_a_linear_picture_is_matted_as_the_command_mattes_it(tmp_path):
    miniatures.photographs(tmp_path)
    for path in list((tmp_path / "image").iterdir()):
        picture = io.read_picture(path)
        io.write_picture(path.with_suffix(".exr"), picture.colours, like=picture)
        path.unlink()
    dataset = open_dataset(tmp_path)
    alpha = mattekit.estimate_alpha(dataset[0].image, dataset[0].trimap, "closed-form")
    scores = evaluate(dataset, {"ours": "closed-form"}).pictures[0].results["ours"].scores
    assert scores == mattekit.metrics.score(alpha, dataset[0].alpha, dataset[0].trimap)
