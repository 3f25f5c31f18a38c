"""The main path in Firefox, with the real models."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from studio.studio_driver import Retoucher, pixels_of, serving

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Firefox lacks the command by which Playwright would set these.
UNEMULATED = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")
PHOTO = Path(__file__).parents[2] / "examples" / "photo.png"


@pytest.mark.skipif(FIREFOX is None, reason="Firefox is not on PATH")
def test_open_click_paint_reload_and_export(tmp_path):
    faults = []
    with serving(tmp_path, PHOTO) as server, sync_playwright() as playwright:
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        page = browser.new_page(viewport={"width": 1024, "height": 720}, **UNEMULATED)
        page.set_default_timeout(240_000)
        page.on("pageerror", lambda error: faults.append(error))
        user = Retoucher(page)
        user.visit(server.address)
        user.wait_until_shown("exact")
        user.drag((395, 160))
        user.press("Remove")
        user.drag((100, 330), (140, 330))
        user.press("Black")
        user.wait_until_shown("exact")
        page.keyboard.press("Control+1")

        user.visit(server.address)
        user.wait_until_shown("exact")
        screen, composite = user.screen(), pixels_of(user.export("composite"))
        browser.close()
    assert not faults
    assert np.array_equal(screen, composite)
    face, shuttle, stroke, wall = composite[[115, 160, 330, 60], [225, 395, 120, 330]].max(axis=1)
    assert min(face, shuttle) > 100
    assert stroke == wall == 0
