"""A real server and a real browser, for the tests and the benchmark."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from mattekit.studio.server import Server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, button: str, file) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(file)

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

    def wait_until_shown(self, *results: str) -> None:
        """Wait for the current guide's "preview" or "detail"."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.locator(",".join(f"#picture[data-shows={result}]" for result in results)).wait_for()

    def export(self, kind: str) -> bytes:
        self.press("Export")
        with self.page.expect_download() as download:
            self.page.locator(f"[data-export={kind}]").click()
        self.downloaded = download.value.suggested_filename
        return Path(download.value.path()).read_bytes()
