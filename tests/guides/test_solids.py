"""The solid parts of a transparent subject, on the real models."""

from typing import NamedTuple

import numpy as np
import pytest
import skimage.data

import mattekit
from mattekit.guides import Guides, PictureCache, solids
from mattekit.imaging.resampling import distance_to
from mattekit.io import encode_picture
from mattekit.studio.cells import outlined
from mattekit.studio.editing import Editor
from mattekit.studio.library import Library
from mattekit.studio.rendering import Renderer
from mattekit.studio.requests import Output
from mattekit.studio.run_length import to_runs
from mattekit.training.generator.photos import Photos
from mattekit.training.rendering.objects import render
from mattekit.training.rendering.scenes import layer_of


class Jar(NamedTuple):
    picture: PictureCache
    solid: np.ndarray
    clear: np.ndarray


@pytest.fixture(scope="module")
def jar(tmp_path_factory):
    """Ray-traced, with a lid, and with a label that is as pale as the paper behind it."""
    room = tmp_path_factory.mktemp("room")
    mattekit.write_picture(room / "coffee.png", skimage.data.coffee())
    layer = np.pad(layer_of(render(Photos(room), 1234, 18, 224)[1]), [(30, 30), (40, 40), (0, 0)])
    alpha = layer[..., 3]
    return Jar(
        PictureCache.of(np.float32(layer[..., :3] + 0.85 * (1 - alpha[..., None]))),
        distance_to(alpha < 0.98) > 5,
        distance_to((alpha < 0.01) | (alpha > 0.4)) > 5,
    )


@pytest.mark.parametrize("guide", [{}, {"box": (38, 28, 236, 264)}], ids=["found", "boxed"])
def test_the_lid_and_the_label_are_solid_and_the_walls_are_clear(jar, guide):
    alpha = mattekit.estimate_alpha(jar.picture, transparent=True, **guide)
    assert alpha[jar.solid].mean() > 0.88 and alpha[jar.clear].mean() < 0.35


def test_the_studio_keeps_them_solid_too(jar):
    library = Library()
    opened = library.open(encode_picture(jar.picture.shown(), "png"), "jar.png")
    found = outlined(Guides.of().select(jar.picture))
    runs = to_runs(Editor(opened, subject=None).with_solid_parts(found))
    asked = Output(step={"runs": runs, "transparent": True}, look={"kind": "matte"})
    alpha, _ = Renderer(library).exact(opened, asked)
    assert alpha[jar.solid].mean() > 0.88 and alpha[jar.clear].mean() < 0.35


def test_the_written_trimap_has_the_solid_parts_and_the_option_opens_those_too(jar):
    trimap = mattekit.make_trimap(jar.picture, transparent=True)
    assert (trimap[jar.solid] == 255).mean() > 0.5 and (trimap[jar.clear] == 255).mean() < 0.02
    assert mattekit.make_trimap(jar.picture, trimap=trimap, transparent=True).max() == 128


def test_a_mask_fetches_nothing_and_a_background_has_no_lid(jar, monkeypatch):
    monkeypatch.setattr(solids, "encoder", lambda graph: pytest.fail("it would fetch a model"))
    for guide in ({"mask": distance_to(jar.solid | jar.clear) < 8}, {"invert": True}):
        assert mattekit.make_trimap(jar.picture, transparent=True, **guide).max() == 128


def test_only_sure_and_broad_parts_inside_the_subject_count():
    inside, lid = np.zeros((2, 100, 100), bool)
    inside[10:90, 20:80], lid[10:30, 20:80] = True, True
    logits = np.where(inside & ~lid, -3, 5).astype(np.float32)
    logits[40:42, 40:45], logits[60:80, 30:70] = 9, 1
    assert np.array_equal(solids.sure_solids(logits, inside), lid)


def test_the_user_is_believed_where_the_network_finds_nothing_clear():
    assert solids.sure_solids(np.full((50, 50), 5, np.float32), np.ones((50, 50), bool)) is None
