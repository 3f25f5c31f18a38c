"""From prompts to mattes to the two networks' files."""

import json
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from mattekit import io
from mattekit.errors import InputError, OptionError
from mattekit.guides.features import features
from mattekit.models.hub import fetch
from mattekit.models.session import open_session
from mattekit.models.table import DINOV2, EDGES, FINDER, SAM, SOLIDS
from mattekit.training.generator.photos import Photos
from mattekit.training.generator.stage import Stage
from mattekit.training.machine import Machine
from mattekit.training.rendering.objects import write_object
from mattekit.training.selection import files, labels, run
from mattekit.training.selection.crops import Crops
from mattekit.training.selection.encoders import Encoders
from mattekit.training.selection.labelled import read_labelled
from mattekit.training.selection.lessons import FreshFinderLessons
from mattekit.training.selection.networks import EdgeNetwork, Finder, SolidsNetwork
from mattekit.training.selection.solid_views import SolidViews
from mattekit.training.selection.views import Views

Y, X = np.ogrid[:240, :320]
BALL, BLOCK = np.hypot(Y - 140, X - 90) < 60, (abs(Y - 90) < 50) & (abs(X - 240) < 40)
PHOTO = np.float32([[0.8, 0.8, 0.75], [0.8, 0.1, 0.1], [0.1, 0.2, 0.7]])[BALL + 2 * BLOCK]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    root = tmp_path_factory.mktemp("labelled")
    io.write_picture(root / "pair.png", PHOTO)
    parts = [{"box": [8, 32, 48, 85]}, {"points": [[75, 37]]}]
    (root / "labels.jsonl").write_text(
        json.dumps({"picture": "pair.png", "parts": parts, "fill": True, "hairy": True})
    )
    (label,) = labels.read_labels(root / "labels.jsonl")
    labels.write_matte(label, labels.find_pictures([label], [root])["pair.png"], root / "out")
    return root / "out"


def test_the_parts_of_a_label_are_united(labelled):
    assert np.abs(io.read_matte(labelled / "good/alpha/pair.png") - (BALL | BLOCK)).mean() < 0.003


def test_the_shipped_labels_can_be_read():
    shipped = labels.read_labels(Path(__file__).parents[2] / "recipes" / "subject-labels.jsonl")
    assert len({label.picture for label in shipped}) == len(shipped) > 1000


@pytest.mark.parametrize(
    ("line", "message"), [("{", "line 2 is not JSON"), ('{"picture": "a", "part": []}', "line 2: part")]
)
def test_a_bad_label_is_named(tmp_path, line, message):
    (tmp_path / "labels.jsonl").write_text(f"\n{line}")
    with pytest.raises(InputError, match=message):
        labels.read_labels(tmp_path / "labels.jsonl")


def test_views_are_repeatable_and_their_mattes_fit(labelled, photos):
    views = Views(read_labelled(labelled), Photos(photos), 0)
    for index in range(30):
        picture, alpha, *_ = views.view(index)
        assert np.array_equal(picture, views.view(index)[0]) and 0 <= alpha.min() <= alpha.max() <= 1.001
        if index % 5 < 3:  # the photograph itself, whose subject is darker than its backdrop
            assert ((picture.mean(axis=2) < 0.75 * picture.mean(axis=2).max()) != (alpha > 0.5)).mean() < 0.02


def test_spoiled_masks_are_wrong_but_not_far_wrong(labelled, photos):
    crops = Crops(read_labelled(labelled), photos, 0)
    errors = [np.abs(pixels[..., 3] - alpha).mean() for pixels, alpha in map(crops.crop, range(40))]
    assert 0.002 < np.median(errors) < 0.05


@pytest.mark.parametrize(("which", "shipped"), [("finder", FINDER), ("edges", EDGES)])
def test_training_goes_on_from_the_shipped_file(which, shipped, labelled, photos, tmp_path):
    options = {"minutes": 1e-3, "views": 2, "seed": 0, "device": "cpu", "threads": 1, "report": print}
    path = run.train(which, tmp_path, labelled=labelled, photos=photos, start="shipped", **options)
    before, after = (Finder() if which == "finder" else EdgeNetwork() for _ in range(2))
    files.start_from(before, shipped.path)
    files.start_from(after, path)
    assert 0 < (after.head.weight - before.head.weight).abs().max() < 0.01
    assert [one.name for one in open_session(path).get_inputs()] == [
        one.name for one in open_session(shipped.path).get_inputs()
    ]


@pytest.fixture(scope="module")
def glassy(labelled, photos, tmp_path_factory):
    """The same photograph twice, once with its ball called see-through; and a rendered object."""
    root = shutil.copytree(labelled, tmp_path_factory.mktemp("glassy") / "out")
    for part in ("image", "alpha"):
        shutil.copy(root / "good" / part / "pair.png", root / "good" / part / "glass.png")
    for folder in ("good/clear", "rendered"):
        (root / folder).mkdir()
    io.write_picture(root / "good/clear/glass.png", BALL.astype(np.float32))
    write_object(Photos(photos), 3, 1, 64, root / "rendered")
    return root


def test_a_solid_view_is_true_to_its_labels(glassy, photos, monkeypatch):
    views, choose = SolidViews(read_labelled(glassy), photos, glassy / "rendered", 0), Stage.choose
    monkeypatch.setattr(
        Stage, "choose", lambda self, among: "clear" if "clear" in among else choose(self, among)
    )
    inputs, targets = views.encoded(0)
    redness = (inputs["pixels"][..., 0] - inputs["pixels"][..., 2])[trusted := targets["trust"] > 200]
    solid = targets["solid"][trusted] / 255
    assert solid[redness > 0.2].mean() < 0.02 and solid[redness < -0.2].mean() > 0.9


def test_solids_go_on_from_the_shipped_file_and_need_glass(glassy, labelled, photos, tmp_path):
    options = {"minutes": 1e-3, "views": 4, "seed": 0, "device": "cpu", "threads": 1, "report": print}
    train = partial(run.train, "solids", tmp_path, photos=photos, start="shipped", **options)
    with pytest.raises(OptionError, match="give --rendered"):
        train(labelled=glassy)
    with pytest.raises(InputError, match="with and without see_through"):
        train(labelled=labelled, rendered=glassy / "rendered")
    before, after = SolidsNetwork(), SolidsNetwork()
    files.start_from(before, SOLIDS.path)
    files.start_from(after, train(labelled=glassy, rendered=glassy / "rendered"))
    assert 0 < (after.things.weight - before.things.weight).abs().max() < 0.01


def test_the_shipped_edge_network_is_what_torch_computes():
    network, pixels = EdgeNetwork().eval(), np.random.default_rng(0).random((48, 112, 4), np.float32)
    files.start_from(network, EDGES.path)
    with torch.no_grad():
        expected = network(torch.from_numpy(pixels)[None])[0][0].softmax(0)
    np.testing.assert_allclose(
        open_session(EDGES.path).run(["regions"], {"pixels": pixels})[0], expected, atol=1e-3
    )


def test_a_gpu_s_lessons_hold_the_features_that_users_get(labelled, photos):
    views, machine = (
        Views(read_labelled(labelled), Photos(photos), 0),
        Machine(torch.device("cpu"), torch.float32),
    )
    encoders = Encoders(fetch(DINOV2), fetch(SAM))
    lessons = FreshFinderLessons(lambda: views, encoders, 1, machine, batch=2)
    network = Finder().eval()
    files.start_from(network, FINDER.path)
    with closing(lessons.pool), torch.no_grad():
        assert lessons.loss(network, 0).isfinite()
    colours = io.read_picture(Path(__file__).parents[2] / "examples" / "photo.png").colours
    theirs = encoders(torch.from_numpy(255 * colours)[None])
    for name, ours in features(colours).items():
        assert np.linalg.norm(theirs[name][0].numpy() - ours) < 0.25 * np.linalg.norm(ours)
