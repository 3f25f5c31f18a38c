"""Folders that arrive by drop or by button, in real Chromium."""

import zipfile
from io import BytesIO

import pytest
from playwright.sync_api import expect
from studio.studio_scene import disc, png

from mattekit.io import list_pictures
from mattekit.studio.library import Library

COLOURS = disc(60, 80)[0]


def folder_of(folder, *names):
    """Each is a picture of its own, whatever it is called."""
    for index, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(png(COLOURS[:, index:]))
    return folder


def expect_strip(user, names):
    expect(user.page.locator("#pictures button")).to_have_text(names)


def export_every_picture(user):
    user.press("Export")
    user.page.get_by_label("Every picture").check()
    user.page.keyboard.press("Escape")
    return sorted(zipfile.ZipFile(BytesIO(user.export("cutout"))).namelist())


@pytest.fixture(params=["drop", "button"])
def open_folder(request, user):
    return user.drop if request.param == "drop" else lambda folder: user.choose("Folder…", folder)


def test_a_folder_holds_the_pictures_that_the_command_would_find(user, open_folder, tmp_path):
    pictures = ["2.png", "10.PNG", "back/2.png"]
    others = ["notes.txt", "._2.png", ".thumbnails/2.png", "@eaDir/2.png/small.png", "2.psd"]
    folder = folder_of(tmp_path / "shoot", *pictures, *others)
    assert set(list_pictures(folder)) == {folder / name for name in pictures}
    open_folder(folder)
    expect_strip(user, pictures)
    expect(user.page.locator("#name")).to_have_text("2.png")
    assert export_every_picture(user) == ["10.png", "2.png", "back/2.png"]

    open_folder(folder_of(tmp_path / "papers", "notes.txt"))
    expect(user.page.locator("#messages")).to_contain_text("There are no pictures in that folder.")
    expect_strip(user, pictures)

    open_folder(folder_of(tmp_path / "single", "only.png"))
    expect(user.page.locator("#name")).to_have_text("only.png")
    expect(user.page.locator("#strip")).to_be_hidden()
    user.export("cutout")
    assert user.downloaded == "only-cutout.png"


def test_namesakes_that_are_dropped_together_are_all_exported(user, tmp_path):
    root = folder_of(tmp_path / "all", "front/a.png", "back/a.png", "x/b.png", "y/B.png")
    user.drop(root / "front", root / "back", root / "x/b.png", root / "y/B.png")
    expect_strip(user, ["b.png", "B.png", "back/a.png", "front/a.png"])
    assert export_every_picture(user) == ["B (2).png", "b.png", "back/a.png", "front/a.png"]


def test_a_picture_that_is_half_marked_is_left_out_of_the_batch_and_named(user, tmp_path):
    user.drop(folder_of(tmp_path / "shoot", "a.png", "b.png"))
    expect(user.page.locator("#name")).to_have_text("a.png")
    user.rest()
    user.press("Start again")
    user.drag((40, 30))
    assert export_every_picture(user) == ["b.png"]
    expect(user.page.get_by_role("alert")).to_contain_text("a.png: Mark something to keep")


def test_a_damaged_painting_is_not_set_aside_in_silence(user, tmp_path):
    folder = folder_of(tmp_path / "shoot", "a.png", "b.png")
    identity = Library().open((folder / "b.png").read_bytes(), "b.png").id
    (tmp_path / "paintings").mkdir(exist_ok=True)
    (tmp_path / "paintings" / f"{identity}.json").write_text("{")
    user.drop(folder)
    expect(user.page.locator("#messages")).to_contain_text("b.png: This picture's saved painting was damaged")
