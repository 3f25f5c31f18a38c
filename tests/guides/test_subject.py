"""With no guide, on the real models."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mattekit
from mattekit.guides import PictureCache, subject
from mattekit.imaging.resampling import resize
from mattekit.io import read_matte
from mattekit.notices import Doubt, listening

EXAMPLES = Path(__file__).parents[2] / "examples"
Y, X = np.ogrid[:300, :400]


def ball(x, y, radius):
    return np.clip(radius - np.hypot(Y - y, X - x), 0, 1)


def product_shot(*centres):
    """Shaded red balls on paper, each with its shadow; and their matte."""
    picture, alpha = np.full((300, 400, 3), 0.92), np.zeros((300, 400))
    for x, y in centres:
        picture *= 1 - 0.5 * np.exp(-(((X - x - 35) / 70) ** 4) - ((Y - y - 62) / 14) ** 2)[..., None]
    for x, y in centres:
        light = 0.45 + 0.55 * np.exp(-((X - x + 20) ** 2 + (Y - y + 25) ** 2) / 3000)
        picture += ball(x, y, 65)[..., None] * (light[..., None] * [0.9, 0.15, 0.1] - picture)
        alpha += ball(x, y, 65)
    return picture.astype(np.float32), alpha


def overlap(alpha, truth):
    return np.minimum(alpha, truth).sum() / np.maximum(alpha, truth).sum()


@pytest.fixture(scope="module")
def pair():
    picture, alpha = product_shot((110, 140), (285, 140))
    return PictureCache.of(picture), alpha


def test_the_example_is_found_whole_and_the_flag_behind_is_not():
    alpha = mattekit.estimate_alpha(EXAMPLES / "photo.png")
    trimap = read_matte(EXAMPLES / "trimap.png")
    assert alpha[trimap == 1].mean() > 0.97 and alpha[trimap == 0].mean() < 0.03


def test_both_of_a_pair_are_kept_without_their_shadows_and_without_doubt(pair):
    heard = []
    with listening(heard.append):
        assert overlap(mattekit.estimate_alpha(pair[0]), pair[1]) > 0.98
    assert heard == []


def test_a_removing_click_alone_corrects_the_found_subject(pair):
    assert overlap(mattekit.estimate_alpha(pair[0], not_points=[(285, 140)]), ball(110, 140, 65)) > 0.97


def test_invert_keeps_the_rest(pair):
    assert overlap(1 - mattekit.estimate_alpha(pair[0], invert=True), pair[1]) > 0.97


def test_a_blank_picture_has_no_subject():
    with pytest.raises(mattekit.InputError, match="no subject was found in the picture"):
        mattekit.cutout(np.full((60, 80, 3), 0.8))


@pytest.mark.parametrize(
    ("peak", "spread", "doubt"), [(9, 0, None), (1, 0, "no clear subject"), (9, 60, "unclear what belongs")]
)
def test_doubt_follows_the_networks_own(peak, spread, doubt, monkeypatch):
    logits = np.full((256, 256), -9, np.float32)
    logits[50:150, 50:150], logits[50:150, 150 : 150 + spread] = peak, -0.3
    monkeypatch.setattr(
        subject, "subject_logits", lambda colours: (logits, np.full((64, 64), -9, np.float32))
    )
    heard = []
    with listening(heard.append):
        trimap = mattekit.make_trimap(resize(logits > 0, 512, 512))
    assert trimap[200, 200] == 255 and trimap[450, 450] == 0
    assert [isinstance(notice, Doubt) and doubt in notice for notice in heard] == ([True] if doubt else [])


@pytest.mark.parametrize(
    ("peak", "side", "edge", "opens"),
    [(9, 16, "auto", True), (1, 16, "auto", False), (9, 3, "auto", False), (9, 16, "hard", False)],
)
def test_only_a_large_and_sure_see_through_part_is_opened(peak, side, edge, opens, monkeypatch):
    logits, clear = np.full((256, 256), -9, np.float32), np.full((64, 64), -9, np.float32)
    logits[40:216, 88:160], clear[36 : 36 + side, 23 : 23 + side] = 9, peak
    monkeypatch.setattr(subject, "subject_logits", lambda colours: (logits, clear))
    trimap = mattekit.make_trimap(resize(logits > 0, 512, 512), edge=edge)
    assert trimap[150, 250] == 255 and trimap[350, 100] == 0
    assert (trimap[290:, :] != 255).all() if opens else trimap[300, 196] == 255


def test_glass_that_is_no_part_of_the_subject_changes_nothing(monkeypatch):
    logits, clear = np.full((256, 256), -9, np.float32), np.full((64, 64), -9, np.float32)
    logits[40:216, 140:220] = 9
    monkeypatch.setattr(subject, "subject_logits", lambda colours: (logits, clear))
    picture = resize(logits > 0, 256, 256)
    alone = mattekit.estimate_alpha(picture)
    clear[20:44, 4:20] = 9
    assert np.array_equal(mattekit.estimate_alpha(picture), alone)


@pytest.mark.parametrize("edge", ["auto", "hard"])
def test_a_click_opens_the_glass_of_its_own_object_alone(pair, edge, monkeypatch):
    everywhere = np.full((256, 256), 9, np.float32), np.full((64, 64), 9, np.float32)
    monkeypatch.setattr(subject, "subject_logits", lambda colours: everywhere)
    trimap = mattekit.make_trimap(pair[0], points=[(110, 140)], edge=edge)
    assert trimap[140, 110] == (128 if edge == "auto" else 255)
    assert not trimap[ball(285, 140, 65) > 0].any()


def test_a_folder_needs_no_guide_and_no_torch(tmp_path):
    (tmp_path / "in").mkdir()
    picture, alpha = product_shot((200, 140))
    mattekit.write_picture(tmp_path / "in/ball.png", picture)
    mattekit.write_picture(tmp_path / "in/blank.png", np.full((60, 80, 3), 0.8))
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    command = [sys.executable, "-m", "mattekit", "alpha", "in", "-o", "out", "--json", "-"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    outcomes = {Path(record["image"]).stem: record for record in map(json.loads, done.stdout.splitlines())}
    assert outcomes["ball"]["doubt"] is None and "no subject" in outcomes["blank"]["error"]
    assert overlap(read_matte(tmp_path / "out/ball.png"), alpha) > 0.98
