"""A real server and a real browser, for the tests and the benchmark."""

import base64
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from mattekit.studio.server import Server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
STAGE_PIXELS = """async () => {
    await new Promise(requestAnimationFrame);
    return document.getElementById('picture').toDataURL().split(',')[1];
}"""
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def pixels_of(data: bytes):
    return np.array(Image.open(BytesIO(data)))


def drawn_part(stage: bytes) -> np.ndarray:
    """The stage's own pixels under the sheet, without any marks."""
    pixels = pixels_of(stage)
    rows, columns = (np.flatnonzero(pixels[..., 3].any(axis=axis)) for axis in (1, 0))
    return pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1, :3]


@contextmanager
def serving(folder: Path, image: Path | None = None, port: int | None = 0) -> Iterator[Server]:
    server = Server(image, port, folder)
    server.start()
    try:
        yield server
    finally:
        server.stop()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


class Retoucher:
    """Uses the page as a person does. Positions are in the picture's pixels."""

    def __init__(self, page: Page) -> None:
        self.page = page

    def visit(self, address: str) -> None:
        self.page.goto(address)
        self.page.locator("body:not(.starting)").wait_for()

    def forget(self) -> None:
        """Leave the page, and clear all that it stored."""
        origin = self.page.evaluate("location.origin")
        self.page.evaluate("() => { Storage.prototype.setItem = () => {}; sessionStorage.clear(); }")
        self.page.goto("about:blank")
        self.page.unroute_all()
        device = self.page.context.new_cdp_session(self.page)
        device.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
        device.detach()

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, button: str, file) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(file)

    def drop(self, *paths: Path) -> None:
        """Files and folders, as from a file manager."""
        device = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for event in ("dragEnter", "dragOver", "drop"):
            device.send("Input.dispatchDragEvent", {"type": event, "x": 400, "y": 300, "data": data})
        device.detach()

    def on_screen(self, x: float, y: float) -> tuple[float, float]:
        across, down = self.page.evaluate("async at => (await import('/page/camera.js')).toStage(at)", [x, y])
        stage = self.page.locator("#stage").bounding_box()
        return stage["x"] + across, stage["y"] + down

    def drag(self, *points: tuple[float, float]) -> None:
        self.page.mouse.move(*self.on_screen(*points[0]))
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*self.on_screen(*point))
        self.page.mouse.up()

    def alt_drag(self, *points: tuple[float, float]) -> None:
        self.page.keyboard.down("Alt")
        self.drag(*points)
        self.page.keyboard.up("Alt")

    def rest(self) -> None:
        """Wait until all that was asked for has been done."""
        self.page.locator("#stage[aria-busy=false]").wait_for()

    def wait_until_shown(self, *results: str) -> None:
        """Wait for the current selection's "preview" or "exact" pixels."""
        self.rest()
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.locator(",".join(f"#picture[data-shows={result}]" for result in results)).wait_for()

    def screen(self) -> np.ndarray:
        return drawn_part(base64.b64decode(self.page.evaluate(STAGE_PIXELS)))

    def trimap(self) -> np.ndarray:
        return pixels_of(self.export("trimap"))

    def matte(self) -> np.ndarray:
        return pixels_of(self.export("matte")) / 255

    def choose_format(self, format: str) -> None:
        self.press("Export")
        self.page.get_by_label("Format").select_option(format)
        self.page.keyboard.press("Escape")

    def export(self, kind: str) -> bytes:
        self.press("Export")
        with self.page.expect_download() as download:
            self.page.locator(f"[data-export={kind}]").click()
        self.downloaded = download.value.suggested_filename
        return Path(download.value.path()).read_bytes()
