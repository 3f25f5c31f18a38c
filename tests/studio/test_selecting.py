"""The main path and the corrections, on the example, with the real models."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.studio_driver import pixels_of, serving
from studio.studio_scene import command_output, file, png

EXAMPLES = Path(__file__).parents[2] / "examples"
PLACES = {
    "face": (225, 115),
    "arm": (90, 400),
    "flag": (30, 200),
    "shuttle": (395, 160),
    "wall": (330, 60),
}
PERSON, STRAP = ["face", "arm"], (262, 400)
ROUND_PERSON, ROUND_SHUTTLE = [(15, 8), (366, 510)], [(350, 1), (475, 290)]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """One server for all, so that the models look at the picture once."""
    folder = tmp_path_factory.mktemp("paintings")
    with serving(folder, EXAMPLES / "photo.png") as server:
        yield server, folder


@pytest.fixture
def user(visitor, example):
    server, folder = example
    for painting in folder.iterdir():
        painting.unlink()
    visitor.visit(server.address)
    visitor.rest()
    return visitor


def kept(user):
    matte = user.matte()
    return [name for name, (x, y) in PLACES.items() if matte[y - 3 : y + 4, x - 3 : x + 4].mean() > 0.5]


def test_a_picture_opens_on_the_commands_own_cutout(user, tmp_path):
    user.wait_until_shown("exact")
    expect(user.page.get_by_label("Undo")).to_be_disabled()
    with user.page.expect_download() as download:
        user.page.keyboard.press("Control+s")
    assert download.value.suggested_filename == "photo-cutout.png"
    expected = command_output(tmp_path / "out.png", "cutout", EXAMPLES / "photo.png")
    assert Path(download.value.path()).read_bytes() == expected
    assert set(PERSON) <= set(kept(user))


def test_further_clicks_only_correct(user):
    user.press("Start again")
    user.drag(PLACES["face"])
    first = user.trimap()
    user.drag(STRAP)
    assert (user.trimap() >= first).all()
    assert user.matte()[STRAP[::-1]] > 0.9
    user.drag(PLACES["flag"])
    assert kept(user) == [*PERSON, "flag"]
    user.alt_drag(PLACES["flag"])
    assert kept(user) == PERSON


def test_a_click_adds_to_a_loaded_trimap_and_spares_what_was_painted(user):
    user.choose("Load trimap…", EXAMPLES / "trimap.png")
    user.press("Remove")
    user.drag((395, 210))
    user.press("Select")
    user.drag(PLACES["shuttle"])
    assert kept(user) == [*PERSON, "shuttle"]
    trimap = user.trimap()
    assert trimap[210, 395] == 0
    assert np.array_equal(trimap[:, :320], pixels_of((EXAMPLES / "trimap.png").read_bytes())[:, :320])


def test_a_click_mends_a_hole_or_a_scrap_that_lies_in_the_unknown(user):
    trimap = pixels_of((EXAMPLES / "trimap.png").read_bytes())
    trimap[360:410, 150:200] = trimap[130:190, 380:410] = 128
    user.choose("Load trimap…", file("trimap.png", png(trimap)))
    user.drag((175, 385))
    user.alt_drag(PLACES["shuttle"])
    assert user.trimap()[[385, 160], [175, 395]].tolist() == [255, 0]


def test_boxes_add_and_subtract(user):
    user.press("Start again")
    user.drag(*ROUND_PERSON)
    user.drag(*ROUND_SHUTTLE)
    assert kept(user) == [*PERSON, "shuttle"]
    user.press("Subtract")
    user.drag(*ROUND_SHUTTLE)
    assert kept(user) == PERSON
    assert not user.trimap()[:270, 360:].any()


def test_a_click_corrects_a_selection_that_was_all_painted(user):
    user.press("Start again")
    user.press("Keep")
    user.drag(PLACES["face"])
    user.press("Fill")
    user.alt_drag(PLACES["wall"])
    user.press("Select")
    user.drag(PLACES["shuttle"])
    assert kept(user) == ["face", "shuttle"]


@pytest.mark.parametrize(
    ("afresh", "keep", "remove", "expected"),
    [
        (True, [(150, 320), (120, 450)], [(330, 40), (330, 150)], PERSON),
        (True, [(395, 110), (395, 220)], [(330, 40), (330, 150)], ["shuttle"]),
        (False, [(395, 110), (395, 220)], [(25, 150), (25, 230)], [*PERSON, "shuttle"]),
    ],
)
def test_two_strokes_and_find_the_edge_give_what_they_lie_on(user, afresh, keep, remove, expected):
    if afresh:
        user.press("Start again")
    user.press("Keep")
    user.drag(*keep)
    user.alt_drag(*remove)
    user.press("Find the edge")
    assert kept(user) == expected


def test_two_strokes_that_agree_with_the_found_subject_give_exactly_that(user):
    found = user.trimap()
    user.press("Start again")
    user.press("Keep")
    user.drag((150, 320), (120, 400))
    user.alt_drag((330, 40), (330, 100))
    user.press("Find the edge")
    assert np.array_equal(user.trimap(), found)


def test_the_edge_setting_draws_the_commands_band_and_spares_what_was_painted(user, tmp_path):
    mask = pixels_of((EXAMPLES / "mask.png").read_bytes()) > 127
    (tmp_path / "mask.png").write_bytes(png(mask))
    user.choose("Load mask…", tmp_path / "mask.png")
    user.press("Hair")
    user.drag(PLACES["wall"])
    unknown = {}
    for edge in ("hard", "soft"):
        user.press(edge.title())
        arguments = "trimap", EXAMPLES / "photo.png", "--mask", tmp_path / "mask.png", "--edge", edge
        trimap, expected = user.trimap(), pixels_of(command_output(tmp_path / f"{edge}.png", *arguments))
        assert trimap[PLACES["wall"][::-1]] == 128
        assert (trimap != expected).mean() < 0.005
        unknown[edge] = (trimap == 128).mean()
    assert unknown["hard"] < unknown["soft"] / 2
