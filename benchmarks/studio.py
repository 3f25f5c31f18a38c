"""Time the studio in real Chromium: python benchmarks/studio.py IMAGE TRIMAP [--megapixels 12] [--method auto]

The picture and its trimap are enlarged to the given size. A stroke is timed inside the page, from the lift of
the pointer to the frame in which its result is drawn.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import mattekit
from mattekit.imaging.resampling import resize
from mattekit.io import read_picture, write_picture
from mattekit.runtime.threads import thread_count

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "studio"))
from studio_driver import Retoucher, chromium, serving

STOPWATCH = """() => {
    const picture = document.getElementById('picture');
    let lifted;
    addEventListener('pointerup', (event) => { lifted = event.timeStamp; window.shown = {}; }, true);
    new MutationObserver(() => {
        if (lifted) window.shown[picture.dataset.shows] ??= performance.now() - lifted;
    }).observe(picture, { attributeFilter: ['data-shows'] });
}"""


def enlarge(image, trimap, megapixels, folder):
    colours, labels = read_picture(image).colours, mattekit.make_trimap(image, trimap)
    scale = (megapixels * 1e6 / labels.size) ** 0.5
    height, width = (round(side * scale) for side in labels.shape)
    rows, columns = np.arange(height) * labels.shape[0] // height, np.arange(width) * labels.shape[1] // width
    write_picture(folder / "photo.jpg", resize(colours, height, width))
    write_picture(folder / "trimap.png", labels := labels[np.ix_(rows, columns)])
    return labels


def report(name, milliseconds):
    print(f"{name:<52}{statistics.median(milliseconds):>8.0f}{max(milliseconds):>8.0f}", flush=True)


def time_strokes(user, name, count, until, *, during_detail=False):
    """Short strokes about the middle of the stage, with keep and remove in turn so that each changes the guide."""
    page, times = user.page, []
    for _ in range(count + 1):
        page.keyboard.press("x")
        page.mouse.move(560, 380)
        page.mouse.down()
        page.mouse.move(620, 400, steps=4)
        if during_detail:
            with page.expect_request("**/detail"):
                page.mouse.up()
        else:
            page.mouse.up()
        user.wait_until_shown(until, "detail")
        times.append(page.evaluate("shown"))
    for result in dict.fromkeys(["preview", until]):
        report(f"stroke to {result}, {name}", [shown[result] for shown in times[1:]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("trimap")
    parser.add_argument("--megapixels", type=float, default=12)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--strokes", type=int, default=8)
    given = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as name,
        serving(folder := Path(name)) as server,
        chromium() as browser,
    ):
        trimap = enlarge(given.image, given.trimap, given.megapixels, folder)
        height, width = trimap.shape
        print(
            f"{width}×{height}, {(trimap == 128).mean():.0%} unknown, {given.method}, {thread_count()} threads"
        )
        print(f"{'milliseconds':<52}{'median':>8}{'worst':>8}")
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(180_000)
        user = Retoucher(page)
        user.visit(server.address)
        page.evaluate(STOPWATCH)

        start = time.perf_counter()
        user.choose("Choose a picture…", folder / "photo.jpg")
        user.wait_until_shown("photo")
        report("opening", [1000 * (time.perf_counter() - start)])
        page.get_by_label("Method").select_option(given.method)
        user.press("Remove")
        user.drag((0.03 * width, 0.9 * height), (0.03 * width, 0.05 * height), (0.97 * width, 0.05 * height))
        user.press("Keep")
        user.drag((0.5 * width, 0.6 * height), (0.5 * width, 0.8 * height))
        time_strokes(user, "scribbles only", given.strokes, "preview")

        with page.expect_response("**/guides/trimap?*"):
            user.choose("Load trimap…", folder / "trimap.png")
        page.locator("[data-action=findEdge]:disabled").wait_for()
        time_strokes(user, "trimap", given.strokes, "preview")
        user.press("Cut-out")
        time_strokes(user, "whole picture in view", given.strokes, "detail")
        time_strokes(user, "while detail is being made", given.strokes, "preview", during_detail=True)

        rows, columns = np.nonzero(trimap[::16, ::16] == 128)
        page.keyboard.press("Control+1")
        x, y = user.on_screen(16 * int(columns[len(rows) // 4]), 16 * int(rows[len(rows) // 4]))
        page.mouse.wheel(x - 590, y - 390)
        time_strokes(user, "at 100% on the edge", given.strokes, "detail")

        for kind in ("trimap", "matte", "cutout"):
            start = time.perf_counter()
            user.export(kind)
            report(f"export of the {kind}", [1000 * (time.perf_counter() - start)])


if __name__ == "__main__":
    main()
