"""Keys, menus, messages and cancelling, in real Chromium."""

import base64
import threading
import time
from concurrent.futures import CancelledError

import numpy as np
import pytest
from playwright.sync_api import expect
from studio.studio_scene import disc, file, png

from mattekit.job import Job
from mattekit.runtime.threads import parallel_map
from mattekit.studio import rendering

COLOURS, ALPHA, TRIMAP = disc()


@pytest.fixture
def endless(monkeypatch):
    """Makes a function run until it is cancelled. Gives the events for its start and its end."""
    began, stopped = threading.Event(), threading.Event()

    def work(*_):
        began.set()
        try:
            parallel_map(time.sleep, [0.02] * 5000, most=1)
        except CancelledError:
            stopped.set()
            raise

    return lambda owner, name: (monkeypatch.setattr(owner, name, work), began, stopped)[1:]


def test_holding_the_export_key_starts_one_export_which_shows_and_can_be_cancelled(user, endless):
    began, stopped = endless(Job, "render")
    exports = []
    user.page.on("request", lambda request: request.url.endswith("/export") and exports.append(request))
    for key in ("Control", "s", "s", "s"):
        user.page.keyboard.down(key)
    user.page.keyboard.up("s")
    user.page.keyboard.press("s")
    user.page.keyboard.up("Control")
    expect(user.page.locator("#messages")).to_contain_text("An export is already under way.")
    assert began.wait(60)
    user.page.locator(".task", has_text="Exporting").get_by_text("Cancel").click()
    user.rest()
    assert stopped.wait(60)
    assert len(exports) == 1
    expect(user.page.get_by_role("alert")).to_have_count(0)


def test_the_work_at_full_size_can_be_cancelled_and_taken_up_again(user, endless, monkeypatch):
    user.wait_until_shown("exact")
    working = rendering._finished
    began, stopped = endless(rendering, "_finished")
    user.drag((10, 10))
    assert began.wait(60)
    user.page.keyboard.press("Escape")
    assert stopped.wait(60)
    expect(user.page.locator("#fidelity")).to_contain_text("Preview only")
    monkeypatch.setattr(rendering, "_finished", working)
    user.press("Finish")
    expect(user.page.locator("#fidelity")).to_contain_text("exactly as exported")


def test_keys_pan_and_leave_lists_and_the_focus_alone(user):
    page, (x, y) = user.page, user.on_screen(0, 0)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowUp")
    assert user.on_screen(0, 0) == (x + 80, y + 80)

    page.mouse.move(400, 300)
    page.keyboard.down("Space")
    user.drag((80, 60), (60, 60))
    page.keyboard.up("Space")
    assert user.on_screen(0, 0)[0] < x + 80

    page.get_by_label("Transparent object").focus()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_label("Transparent object")).to_be_checked()
    expect(page.get_by_label("Transparent object")).to_be_focused()

    user.press("Export")
    page.get_by_label("Format").focus()
    page.keyboard.press("t")
    expect(page.get_by_label("Format")).to_have_value("tif")
    expect(page.get_by_label("White")).to_have_attribute("aria-pressed", "false")


def test_the_click_that_closes_a_menu_paints_nothing(user):
    user.press("Export")
    user.drag((10, 100))
    expect(user.page.locator("#exports")).to_be_hidden()
    assert np.array_equal(user.trimap(), TRIMAP)


def test_a_button_that_cannot_act_says_why(user):
    button = user.page.get_by_role("button", name="Find the edge")
    expect(button).to_be_disabled()
    expect(button).to_have_attribute("title", "Paint a Keep or a Remove stroke first.")
    button.click(force=True)
    expect(user.page.locator("#messages")).to_contain_text("Paint a Keep or a Remove stroke first.")
    user.press("Export")
    expect(user.page.locator("[data-export=composite]")).to_contain_text("Choose a colour or a picture")


def test_an_error_neither_blinks_nor_outlives_its_picture(user):
    user.wait_until_shown("exact")
    user.page.route("**/preview", lambda route: route.fulfill(status=400, body="No."), times=2)
    user.drag((10, 10))
    shown = user.page.get_by_role("alert").element_handle()
    with user.page.expect_response("**/preview"):
        user.drag((20, 10))
    user.choose("Load mask…", file("notes.png", b"notes"))
    expect(user.page.get_by_role("alert")).to_have_count(2)
    assert shown.evaluate("message => message.isConnected")
    user.choose("Open…", file("other.png", png(COLOURS[::-1])))
    expect(user.page.get_by_role("alert")).to_have_count(0)


def test_shortcuts_work_on_a_keyboard_for_another_script(user):
    user.drag((10, 10))
    user.page.dispatch_event("body", "keydown", {"key": "я", "code": "KeyZ", "ctrlKey": True})
    assert np.array_equal(user.trimap(), TRIMAP)


def test_a_browser_that_blocks_site_data_says_so_and_works(server, new_visitor):
    user = new_visitor()
    user.page.add_init_script("""for (const name of ['localStorage', 'sessionStorage', 'indexedDB'])
        Object.defineProperty(window, name, { get() { throw new DOMException('Denied', 'SecurityError'); } });""")
    user.visit(server.address)
    expect(user.page.get_by_role("alert")).to_contain_text("its storage is full or switched off")
    assert np.array_equal(user.trimap(), TRIMAP)


def test_a_browser_without_coalesced_events_paints(user):
    user.page.evaluate("delete PointerEvent.prototype.getCoalescedEvents")
    user.drag((10, 10), (40, 10))
    assert user.trimap()[10, 25] == 255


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
