from pathlib import Path

import numpy as np
import pytest

from mattekit.errors import InputError, OptionError, UnavailableError
from mattekit.guides import Guides, clicks
from mattekit.io import read_picture
from mattekit.pipeline import make_trimap

Y, X = np.ogrid[:120, :200]
BALL, BLOCK = np.hypot(Y - 70, X - 50) < 30, (abs(Y - 45) < 25) & (abs(X - 150) < 25)
PHOTO = np.float32([[0.8, 0.8, 0.75], [0.8, 0.1, 0.1], [0.1, 0.2, 0.7]])[BALL + 2 * BLOCK]


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ({"points": (1, 2)}, "list of pairs"),
        ({"points": 5}, "list of pairs"),
        ({"points": [(1, np.nan)]}, "list of pairs"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": (5, 2, 5, 9)}, "no area"),
    ],
)
def test_malformed_clicks_are_wrong_usage(prompt, message):
    with pytest.raises(OptionError, match=message):
        Guides.of(**prompt)


@pytest.mark.parametrize(
    "prompt",
    [{"points": [(200, 5)]}, {"points": [(5, 5)], "not_points": [(5, -1)]}, {"box": (0, 0, 50, 121)}],
)
def test_clicks_outside_the_picture_are_refused_before_the_model_loads(prompt, monkeypatch):
    monkeypatch.delattr(clicks, "Segmenter")
    with pytest.raises(InputError, match="outside the picture, which is 200×120"):
        make_trimap(PHOTO, **prompt)


def test_a_missing_model_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv(clicks.MODEL_VARIABLE, str(tmp_path))
    with pytest.raises(UnavailableError, match="there is no model in"):
        make_trimap(PHOTO, points=[(5, 5)])


def test_a_damaged_model_is_named(monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setenv("MATTEKIT_MODELS", str(tmp_path))
    (tmp_path / "model.safetensors").write_text("a download that was cut short")
    monkeypatch.setenv(clicks.MODEL_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match="is damaged"):
        make_trimap(PHOTO, points=[(5, 5)])


def test_the_real_model_answers_many_prompts_from_one_encoding(monkeypatch, capfd):
    segmenter = clicks.Segmenter(PHOTO)
    monkeypatch.setattr(clicks, "Segmenter", lambda colours: segmenter)
    for prompt, wanted in [
        ({"points": np.array([[50, 70]])}, BALL),
        ({"box": (178, 73, 122, 17)}, BLOCK),
        ({"points": [(150, 45)], "not_points": [(50, 70)]}, BLOCK),
    ]:
        assert ((segmenter.mask(**prompt) > 0.5) != wanted).sum() < 0.1 * wanted.sum()
        trimap = make_trimap(PHOTO, **prompt)
        assert ((trimap == 128) | (trimap == 255 * wanted)).all()
        assert (trimap == 255).sum() > 0.5 * wanted.sum()
    assert capfd.readouterr().out == ""


def test_a_further_click_only_adds_and_a_removing_one_only_removes():
    segmenter = clicks.Segmenter(read_picture(Path(__file__).parents[2] / "examples/photo.png").colours)
    face = (225, 120)
    first = segmenter.mask(points=[face])
    assert first[350, 150] > 0.5  # the whole person
    for point in np.random.default_rng(0).uniform(0, 511, (6, 2)).tolist():
        assert (segmenter.mask(points=[face, point]) >= first).all()
        assert (segmenter.mask(points=[face], not_points=[point]) <= first).all()
