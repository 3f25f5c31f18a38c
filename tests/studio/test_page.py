"""The page in real Chromium, from opening a picture to the exported file's pixels."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.studio_driver import CHROMIUM, Retoucher, chromium, serving
from studio.studio_scene import command_output, disc, pixels_of, png

from mattekit.studio import views
from mattekit.studio.run_length import to_runs

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
expect.set_options(timeout=60_000)

COLOURS, ALPHA, TRIMAP = disc()


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "disc.png").write_bytes(png(COLOURS))
    return tmp_path / "disc.png"


@pytest.fixture
def visitor(browser):
    """A new browser profile. Any script error, or request to another host, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1024, "height": 640}, has_touch=True) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield Retoucher(page)
    assert not faults


@pytest.fixture
def user(visitor, photo, tmp_path):
    """Someone with the disc open and the keep brush in hand."""
    with serving(tmp_path / "paintings", photo) as server:
        visitor.visit(server.address)
        visitor.press("Keep")
        yield visitor
        visitor.page.close()


def scribble(user):
    user.press("Keep")
    user.drag((65, 60), (95, 60))
    user.press("Remove")
    user.drag((10, 110), (10, 10), (150, 10), (150, 110))


def load_trimap(user):
    user.choose("Load trimap…", file("trimap.png", png(TRIMAP)))
    user.wait_until_shown("preview", "detail")


def guide(user):
    return pixels_of(user.export("trimap"))


def shown_at(user, x, y):
    """The colour on the stage, under any marks."""
    script = """async at => {
        await new Promise(requestAnimationFrame);
        const [x, y] = (await import('/page/camera.js')).toStage(at);
        return [...document.getElementById('picture').getContext('2d').getImageData(x, y, 1, 1).data];
    }"""
    return user.page.evaluate(script, [x, y])[:3]


def test_from_an_empty_page_to_the_commands_own_cutout(visitor, photo, tmp_path):
    with serving(tmp_path / "paintings") as server:
        visitor.visit(server.address)
        visitor.choose("Choose a picture…", photo)
        scribble(visitor)
        visitor.drag((80, 30), (80, 90))  # a slip, straight through the subject
        assert guide(visitor)[60, 80] == 0
        visitor.page.keyboard.press("Control+z")
        visitor.page.keyboard.press("Control+Shift+z")
        assert guide(visitor)[60, 80] == 0
        visitor.press("Undo")
        visitor.page.get_by_label("Method").select_option("closed-form")
        trimap, matte, cutout = (visitor.export(kind) for kind in ("trimap", "matte", "cutout"))

    assert visitor.downloaded == "disc-cutout.png"
    assert pixels_of(trimap)[[60, 10, 35], [80, 80, 80]].tolist() == [255, 0, 128]
    assert np.abs(pixels_of(cutout)[..., 3] / 255 - ALPHA).mean() < 0.02
    (tmp_path / "trimap.png").write_bytes(trimap)
    arguments = photo, "--trimap", tmp_path / "trimap.png", "--method", "closed-form"
    assert cutout == command_output(tmp_path / "cutout.png", "cutout", *arguments)
    assert matte == command_output(tmp_path / "matte.png", "alpha", *arguments)


def test_each_view_and_background(user, photo, tmp_path):
    load_trimap(user)
    assert np.array_equal(guide(user), TRIMAP)
    user.press("Matte")
    user.wait_until_shown("preview", "detail")
    assert [shown_at(user, 80, 60), shown_at(user, 5, 5)] == [[255] * 3, [0] * 3]
    user.press("White")
    assert [shown_at(user, 80, 60), shown_at(user, 5, 5)] == [[240, 140, 30], [255] * 3]
    user.press("Before and after")
    assert [shown_at(user, 5.5, 5), shown_at(user, 155, 5)] == [COLOURS[5, 5].tolist(), [255] * 3]
    user.page.get_by_role("slider", name="Before and after").drag_to(user.page.locator("#tools"))
    assert shown_at(user, 5, 5) == [255] * 3

    (tmp_path / "scene.png").write_bytes(png(np.full((50, 90, 3), (0, 200, 0), np.uint8)))
    (tmp_path / "trimap.png").write_bytes(png(TRIMAP))
    user.choose("Another picture", tmp_path / "scene.png")
    expect(user.page.get_by_label("Another picture")).to_have_attribute("aria-pressed", "true")
    assert shown_at(user, 5, 5) == [0, 200, 0]
    arguments = "cutout", photo, "--trimap", tmp_path / "trimap.png", "--background", tmp_path / "scene.png"
    assert user.export("composite") == command_output(tmp_path / "out.png", *arguments)


def test_outline_fill_and_the_transparent_switch(user):
    keys = user.page.keyboard
    keys.press("2")
    keys.press("]")
    expect(user.page.locator("#size-text")).to_have_text("8 px")
    user.drag((40, 20), (120, 20), (120, 100), (40, 100), (40, 20))
    for key, place in (("g", None), ("1", (80, 60)), ("x", (5, 5))):
        keys.press(key)
        if place:
            user.drag(place)
    solid = guide(user)
    assert solid[60].tolist() == [0] * 36 + [128] * 8 + [255] * 72 + [128] * 8 + [0] * 36

    user.page.get_by_label("Transparent object").check()
    assert np.array_equal(guide(user), np.minimum(solid, 128))
    user.page.get_by_label("Method").select_option("closed-form")
    expect(user.page.get_by_role("alert")).to_contain_text("no known foreground")
    user.page.get_by_label("Transparent object").uncheck()
    expect(user.page.get_by_role("alert")).to_have_count(0)
    assert np.array_equal(guide(user), solid)


def test_the_brush_and_the_run_coder_match_their_definitions(user):
    script = """async ([from, to, radius]) => {
        const { drawSegment, toRuns } = await import('/page/cells.js');
        const cells = new Uint8Array(31 * 23);
        drawSegment({ cells, width: 31, height: 23 }, from, to, radius, 1);
        return toRuns(cells);
    }"""
    random = np.random.default_rng(0)
    centres = np.dstack(np.mgrid[:23, :31][::-1]) + 0.5
    for case in range(30):
        start, end, radius = random.uniform(-5, 35, 2), random.uniform(-5, 35, 2), random.uniform(0.7, 9)
        end[: case % 3] = start[: case % 3]  # also upright strokes and dots
        along = np.clip((centres - start) @ (end - start) / max(np.sum((end - start) ** 2), 1e-9), 0, 1)
        inside = np.linalg.norm(centres - start - along[..., None] * (end - start), axis=2) <= radius
        assert user.page.evaluate(script, [[*start], [*end], radius]) == to_runs(inside.astype(np.uint8))


def test_clicks_and_a_box_go_under_what_was_painted(user):
    asked = []

    def answer(route):
        asked.append(route.request.post_data_json)
        route.fulfill(json={"runs": to_runs(TRIMAP)})

    user.page.route("**/api/settings", lambda r: r.fulfill(json=r.fetch().json() | {"can_select": True}))
    user.page.route("**/selection", answer)
    user.drag((8, 8))
    user.visit(user.page.url)
    user.press("Select")
    user.drag((30, 10), (130, 110))
    user.drag((80.5, 60.5))
    user.page.keyboard.down("Alt")
    user.drag((140.5, 60.5))
    user.page.keyboard.up("Alt")
    user.wait_until_shown("preview")
    expect(user.page.locator("#stage")).to_have_attribute("aria-busy", "false")
    assert asked[-1] == {"points": [[80, 60]], "not_points": [[140, 60]], "box": [30, 10, 130, 110]}
    trimap = guide(user)
    assert trimap[8, 8] == 255
    assert np.array_equal(trimap[15:], TRIMAP[15:])


def test_painting_does_not_wait_and_the_last_stroke_wins(user):
    load_trimap(user)
    user.press("Matte")
    held = []
    user.page.route("**/preview", lambda route: held.append(route))
    for x in (10, 20, 30):
        user.drag((x, 10))
    assert guide(user)[10, [10, 20, 30]].tolist() == [255] * 3
    assert len(held) == 1
    with user.page.expect_request("**/preview"):
        held[0].continue_()
    assert user.page.locator("#picture").get_attribute("data-shows") == "old"
    held[1].continue_()
    user.wait_until_shown("preview")
    assert shown_at(user, 30, 10) == [255] * 3
    assert len(held) == 2


def test_detail_follows_for_what_is_in_view(visitor, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "PREVIEW_PIXELS", (10_000,))
    monkeypatch.setattr(views, "EXACT_PIXELS", 10_000)
    colours, _, trimap = disc(600, 800)
    trimap[300:304, 380:384] = 0  # too small for the preview to show
    (tmp_path / "large.png").write_bytes(png(colours))
    with serving(tmp_path / "paintings", tmp_path / "large.png") as server:
        visitor.visit(server.address)
        visitor.choose("Load trimap…", file("trimap.png", png(trimap)))
        for key in ("Control+1", *["Control+="] * 6):
            visitor.page.keyboard.press(key)
        with visitor.page.expect_request("**/detail") as request:
            visitor.press("Matte")
        visitor.wait_until_shown("detail")
    left, top, right, bottom = request.value.post_data_json["view"]["region"]
    assert 350 < left < 380 < right < 450 and 250 < top < 300 < bottom < 350
    assert [shown_at(visitor, x, 301)[0] for x in (379.5, 380.5, 383.5, 384.5)] == [255, 0, 0, 255]


def test_one_finger_or_a_pen_paints_and_two_fingers_zoom(user):
    device = user.page.context.new_cdp_session(user.page)

    def touch(kind, *points):
        fingers = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(points)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    first, second, further = (user.on_screen(x, 60) for x in (40, 80, 120))
    for kind, *points in [("touchStart", second), ("touchMove", further), ("touchEnd",)]:
        touch(kind, *points)
    x, y = user.on_screen(20, 100)
    for kind in ("mousePressed", "mouseReleased"):
        event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1, "pointerType": "pen"}
        device.send("Input.dispatchMouseEvent", event)
    for kind, *points in [
        ("touchStart", first),
        ("touchStart", first, second),
        ("touchMove", first, further),
    ]:
        touch(kind, *points)
    touch("touchEnd")
    assert guide(user)[[60, 100, 60], [100, 20, 40]].tolist() == [255, 255, 128]
    assert user.on_screen(80, 60) == pytest.approx(further, abs=2)


def test_painting_survives_a_reload_a_failed_request_and_a_restart(visitor, photo, tmp_path):
    page = visitor.page
    with serving(tmp_path / "paintings", photo) as server:
        visitor.visit(server.address)
        scribble(visitor)
        visitor.visit(server.address)
        assert guide(visitor)[[60, 10], [80, 80]].tolist() == [255, 0]
        expect(page.get_by_label("Undo")).to_be_enabled()

        page.route("**/preview", lambda route: route.abort(), times=1)
        with page.expect_event("requestfailed"):
            visitor.drag((80, 45))
        visitor.wait_until_shown("preview")
        expect(page.get_by_role("alert")).to_have_count(0)
    visitor.drag((80, 75))
    expect(page.get_by_role("alert")).to_contain_text("The studio is not answering")

    with serving(tmp_path / "paintings", port=server.port) as server:
        expect(page.get_by_role("alert")).to_contain_text("from an earlier run")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            visitor.visit(server.address)
        painted = guide(visitor)
    assert painted[[45, 75, 10], 80].tolist() == [255, 255, 0]

    with serving(
        tmp_path / "paintings", photo
    ) as server:  # another port, so the browser's copy is out of reach
        visitor.visit(server.address)
        assert np.array_equal(guide(visitor), painted)


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_files_arrive_by_drop_or_paste_and_their_names_stay_text(user, event):
    script = """([type, name, data]) => {
        const files = new DataTransfer();
        files.items.add(new File([Uint8Array.from(atob(data), letter => letter.charCodeAt(0))], name));
        const Kind = type === 'drop' ? DragEvent : ClipboardEvent;
        document.dispatchEvent(new Kind(type, { dataTransfer: files, clipboardData: files }));
    }"""
    name = '<img src=x> "é" & 猫.png'
    user.page.evaluate(script, [event, name, base64.b64encode(b"notes").decode()])
    expect(user.page.get_by_role("alert")).to_contain_text(f"{name} is ")
    user.page.evaluate(script, [event, name, base64.b64encode(png(COLOURS[:100])).decode()])
    expect(user.page.locator("#name")).to_have_text(name)
    expect(user.page.locator("#dimensions")).to_have_text("160 × 100")
    expect(user.page.get_by_role("alert")).to_have_count(0)
