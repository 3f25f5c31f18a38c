"""Painting is never lost: across reloads, restarts, tabs, browsers and versions."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.studio_driver import pixels_of, serving
from studio.studio_scene import disc, file, png

COLOURS, ALPHA, TRIMAP = disc()
# Saved by version 0.1.0's page, with the trimap that it exported: a loaded trimap, a Keep stroke,
# Transparent object, another Keep stroke and an Unknown dab.
RELEASED = Path(__file__).with_name("released-painting.json").read_text()
RELEASED_TRIMAP = pixels_of(Path(__file__).with_name("released-trimap.png").read_bytes())


def identity(data):
    return hashlib.sha256(data).hexdigest()[:32]


def dab(user, x):
    user.rest()
    user.press("Keep")
    user.drag((x + 0.5, 10.5))


def saving(user):
    return user.page.expect_response(lambda response: response.request.method == "PUT" and response.ok)


def dabs(user):
    row = user.trimap()[10]
    return [x for x in (10, 20, 30) if row[x] == 255]


def test_the_old_tab_cannot_replace_what_the_new_one_painted(visitor, new_visitor, photo, tmp_path):
    old = visitor
    with serving(tmp_path / "paintings", photo) as server:
        old.visit(server.address)
        with saving(old):
            dab(old, 10)
    with serving(tmp_path / "paintings", photo, server.port) as server:
        new = new_visitor(beside=old)
        new.visit(server.address)
        with saving(new):
            dab(new, 20)
        dab(old, 30)
        expect(old.page.get_by_role("alert")).to_contain_text("from an earlier run")
        new.visit(server.address)
        assert dabs(new) == [10, 20, 30]


def test_strokes_made_while_the_server_was_down_outlast_another_browser(
    visitor, new_visitor, photo, tmp_path
):
    first, second = visitor, new_visitor()
    with serving(tmp_path / "paintings", photo) as server:
        first.visit(server.address)
        with saving(first):
            dab(first, 10)
    dab(first, 20)
    expect(first.page.get_by_role("alert")).to_contain_text("The studio is not answering")
    with serving(tmp_path / "paintings", photo, server.port) as server:
        second.visit(server.address)
        assert dabs(second) == [10]
        with saving(second):
            dab(second, 30)
        with saving(first):
            first.visit(server.address)
        second.visit(server.address)
        assert dabs(second) == [10, 20, 30]


def test_two_tabs_on_one_picture_keep_both_their_strokes(user, new_visitor, server):
    other = new_visitor(beside=user)
    other.visit(server.address)
    other.rest()
    with saving(user):
        dab(user, 10)
    with saving(other):
        dab(other, 20)
    assert dabs(other) == [10, 20]
    other.press("Undo")
    assert dabs(other) == [10]


def test_undo_outlasts_a_visit_to_another_picture(user, photo):
    dab(user, 10)
    user.press("Start again")
    for picture in (file("other.png", png(COLOURS[:100])), file(photo.name, photo.read_bytes())):
        user.choose("Open…", picture)
        expect(user.page.locator("#name")).to_have_text(picture["name"])
    user.press("Undo")
    assert dabs(user) == [10]


def test_a_refused_trimap_changes_nothing(user):
    user.choose("Load trimap…", file("grey.png", png(np.full_like(TRIMAP, 128))))
    expect(user.page.get_by_role("alert")).to_contain_text("grey.png is all unknown")
    assert np.array_equal(user.trimap(), TRIMAP)


def test_an_empty_painting_file_is_set_aside_and_the_browsers_copy_is_used(user, server, tmp_path):
    with saving(user):
        dab(user, 10)
    [saved] = (tmp_path / "paintings").iterdir()
    saved.write_bytes(b"")
    with saving(user):
        user.visit(server.address)
        expect(user.page.locator("#messages")).to_contain_text("was damaged")
    assert dabs(user) == [10]


def test_a_reload_brings_back_each_tabs_own_picture_and_choices(user, new_visitor, server):
    page = user.page
    user.choose("Another picture", file("scene.png", png(COLOURS[::-1, :50])))
    user.rest()
    page.get_by_text("Advanced").click()
    page.get_by_label("Method").select_option("closed-form")
    user.choose_format("webp")
    user.press("Matte")
    user.press("Zoom in")
    corner = user.on_screen(0, 0)
    other = new_visitor(beside=user)
    other.visit(server.address)
    other.choose("Open…", file("other.png", png(COLOURS[:100])))
    expect(other.page.locator("#name")).to_have_text("other.png")
    other.press("Black")

    user.visit(server.address)
    expect(page.locator("#name")).to_have_text("disc.png")
    expect(page.get_by_label("Method")).to_have_value("closed-form")
    expect(page.locator("#format")).to_have_value("webp")
    for name in ("Matte", "Another picture"):
        expect(page.get_by_role("button", name=name, exact=True)).to_have_attribute("aria-pressed", "true")
    assert user.on_screen(0, 0) == corner


@pytest.mark.parametrize("where", ["server", "browser"])
def test_a_painting_saved_by_the_release_opens_whole(visitor, tmp_path, where):
    picture, record = png(disc(30, 40)[0]), json.loads(RELEASED)
    with serving(tmp_path) as server:
        visitor.visit(server.address)
        if where == "server":
            (tmp_path / f"{identity(picture)}.json").write_text(RELEASED)
        else:
            steps = [record["step"] | {"runs": [1, 1200]}, record["step"]]
            history = {"id": identity(picture), "time": record["time"], "steps": steps, "position": 1}
            script = "async records => (await import('/page/database.js')).write(records)"
            visitor.page.evaluate(script, {identity(picture): record, "history": history})
        visitor.choose("Choose a picture…", file("disc.png", picture))
        assert np.array_equal(visitor.trimap(), RELEASED_TRIMAP)
        visitor.page.get_by_label("Transparent object").uncheck()
        assert visitor.trimap()[[3, 15, 26], [5, 15, 20]].tolist() == [255, 255, 255]
        if where == "browser":
            visitor.press("Undo")
            visitor.press("Undo")
            assert not visitor.trimap().any()
