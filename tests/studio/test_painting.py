"""Brushes, fills and the order of edits, in real Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.studio_scene import disc, file, png

from mattekit.studio.run_length import to_runs

COLOURS, ALPHA, TRIMAP = disc()


def hold(user, path):
    """Keeps the requests to a path from the server until they are let go."""
    held = []
    user.page.route(f"**/{path}", lambda route: held.append(route))
    return held


def waiting_click(user):
    held = hold(user, "click")
    user.press("Select")
    with user.page.expect_request("**/click"):
        user.drag((150, 110))
    user.press("Keep")
    return held


def test_an_outline_is_filled_with_keep_and_the_hints_are_about_filling(user):
    user.press("Start again")
    user.press("Hair")
    user.page.keyboard.press("]")
    user.drag((40, 20), (120, 20), (120, 100), (40, 100), (40, 20))
    user.press("Fill")
    expect(user.page.locator("#next")).to_have_text("Fill the inside of your outline with Keep")
    user.drag((80, 60))
    expect(user.page.locator("#next")).to_have_text("Now fill the outside with Remove")
    user.alt_drag((5, 5))
    assert user.trimap()[60].tolist() == [0] * 36 + [128] * 8 + [255] * 72 + [128] * 8 + [0] * 36


def test_keep_painted_on_a_transparent_object_stays_solid(user):
    switch = user.page.get_by_label("Transparent object")
    switch.check()
    assert np.array_equal(user.trimap(), np.minimum(TRIMAP, 128))
    user.page.get_by_text("Advanced").click()
    user.page.get_by_label("Method").select_option("closed-form")
    expect(user.page.get_by_role("alert")).to_contain_text("paint one with Keep")
    user.drag((80, 60))
    expect(user.page.get_by_role("alert")).to_have_count(0)
    switch.uncheck()
    assert np.array_equal(user.trimap(), TRIMAP)
    switch.check()
    assert user.trimap()[[60, 50], 80].tolist() == [255, 128]


def test_a_transparent_objects_lid_stays_solid_until_that_is_undone(user, monkeypatch):
    lid = np.indices(TRIMAP.shape)[0] < 50
    monkeypatch.setattr("mattekit.studio.editing.solid_parts", lambda *_: lid)
    user.page.get_by_label("Transparent object").check()
    assert np.array_equal(user.trimap(), np.where(lid, TRIMAP, np.minimum(TRIMAP, 128)))
    user.press("Undo")
    assert np.array_equal(user.trimap(), np.minimum(TRIMAP, 128))


def test_the_hair_brush_reaches_into_the_background_and_the_see_through_brush_does_not(user):
    user.press("See-through")
    user.drag((80, 60), (155, 60))
    user.press("Hair")
    user.drag((80, 50), (155, 50))
    trimap = user.trimap()
    assert [trimap[60, [80, 150]].tolist(), trimap[50, [80, 150]].tolist()] == [[128, 0], [128, 128]]


def test_undo_during_a_stroke_takes_back_only_that_stroke(user):
    user.drag((10, 10))
    user.page.mouse.move(*user.on_screen(20, 10))
    user.page.mouse.down()
    user.page.keyboard.press("Control+z")
    user.page.mouse.up()
    assert user.trimap()[10, [10, 20]].tolist() == [255, 0]


def test_undo_takes_back_the_last_thing_done_while_a_click_waits(user):
    user.drag((10, 10))
    waiting_click(user)
    user.drag((20, 10))
    user.page.keyboard.press("Control+z")
    expect(user.page.locator("#stage")).to_have_attribute("aria-busy", "true")
    user.page.keyboard.press("Control+z")
    user.rest()
    assert user.trimap()[10, [10, 20]].tolist() == [255, 0]


def test_a_stroke_made_while_a_click_waits_comes_after_it(user):
    held = waiting_click(user)
    user.drag((10, 10))
    held[0].fulfill(json={"runs": [1, 160 * 60, 3, 160 * 60]})
    assert user.trimap()[[10, 110], [10, 150]].tolist() == [255, 255]
    user.press("Undo")
    assert user.trimap()[[10, 110], [10, 150]].tolist() == [0, 255]
    user.press("Undo")
    assert np.array_equal(user.trimap(), TRIMAP)


@pytest.mark.parametrize("later", ["Start again", "Load trimap…"])
def test_a_late_answer_does_not_overwrite_a_later_action(user, later):
    user.drag((10, 10))
    held = hold(user, "strokes")
    with user.page.expect_request("**/strokes"):
        user.press("Find the edge")
    expected = np.roll(TRIMAP, 20, axis=1)
    if later == "Start again":
        user.press(later)
        user.drag((10.5, 10.5))
    else:
        user.choose(later, file("trimap.png", png(expected)))
    user.rest()
    held[0].fulfill(json={"runs": [1, TRIMAP.size]})
    trimap = user.trimap()
    assert (trimap[20:] == (128 if later == "Start again" else expected[20:])).all()


def test_painting_does_not_wait_and_the_last_stroke_wins(user):
    user.press("Matte")
    user.wait_until_shown("exact")
    held = hold(user, "preview")
    for x in (10, 20, 30):
        user.drag((x, 10))
    assert user.trimap()[10, [10, 20, 30]].tolist() == [255] * 3
    assert len(held) == 1
    with user.page.expect_request("**/preview"):
        held[0].continue_()
    assert user.page.locator("#picture").get_attribute("data-shows") == "old"
    held[1].continue_()
    user.wait_until_shown("exact")
    assert len(held) == 2


def test_history_and_merging_match_their_definitions(user):
    script = """async (cells) => {
        const { advanced, merged, startingAt, stepped } = await import('/page/history.js');
        const [base, mine, theirs] = cells.map((runs) => ({ runs }));
        const both = merged(base, startingAt(mine), advanced(startingAt(base), theirs));
        const back = stepped(both, 'undo');
        return [both, back, stepped(back, 'undo'), stepped(back, 'redo')].map(({ step }) => step.runs);
    }"""
    random = np.random.default_rng(0)
    for _ in range(10):
        base, mine, theirs = random.choice(np.uint8([1, 1, 1, 3, 9, 11]), (3, 60))
        their_paint = (theirs != base) & (theirs >= 8) & (mine < 8)
        both = np.where((mine == base) | their_paint, theirs, mine)
        results = user.page.evaluate(script, [to_runs(each) for each in (base, mine, theirs)])
        assert results == [to_runs(each) for each in (both, theirs, base, both)]


def test_the_brush_and_the_run_coder_match_their_definitions(user):
    script = """async ([from, to, radius]) => {
        const { drawSegment } = await import('/page/cells.js');
        const { toRuns } = await import('/page/runs.js');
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
    assert user.trimap()[[60, 100, 60], [100, 20, 40]].tolist() == [255, 255, TRIMAP[60, 40]]
    assert user.on_screen(80, 60) == pytest.approx(further, abs=2)
