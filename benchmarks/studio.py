"""Time the studio in real Chromium: python benchmarks/studio.py IMAGE [--add X,Y] [--megapixels 12]

The picture is enlarged to the given size. An edit is timed inside the page, from the lift of the pointer to the frame
in which its result is drawn. `--add` is a thing beside the subject, in the pixels of IMAGE;
by default it is the example's shuttle.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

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


def report(name, milliseconds):
    print(f"{name:<52}{statistics.median(milliseconds):>8.0f}{max(milliseconds):>8.0f}", flush=True)


@contextmanager
def timed(name):
    start = time.perf_counter()
    yield
    report(name, [1000 * (time.perf_counter() - start)])


def time_edits(user, name, count, until, *points):
    """The same drag again and again, keeping and removing in turn so that each changes the selection."""
    times = []
    for turn in range(count + 1):
        if until == "preview":
            user.page.locator("#picture[data-shows=preview], #picture[data-shows=exact]").wait_for()
            user.page.wait_for_timeout(500)  # into the work at full size, which this edit must interrupt
        (user.alt_drag if turn % 2 else user.drag)(*points)
        user.wait_until_shown(until, "exact")
        times.append(user.page.evaluate("shown"))
    for result in dict.fromkeys(["preview", until]):
        report(
            f"{name}, to the {result} pixels", [shown.get(result) or shown["exact"] for shown in times[1:]]
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("--add", default="395,160")
    parser.add_argument("--megapixels", type=float, default=12)
    parser.add_argument("--edits", type=int, default=7)
    given = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as name,
        serving(folder := Path(name)) as server,
        chromium() as browser,
    ):
        colours = read_picture(given.image).colours
        scale = (given.megapixels * 1e6 / colours[..., 0].size) ** 0.5
        height, width = (round(side * scale) for side in colours.shape[:2])
        write_picture(folder / "photo.jpg", resize(colours, height, width))
        print(f"{width}×{height}, {thread_count()} threads\n{'milliseconds':<52}{'median':>8}{'worst':>8}")
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(600_000)
        user = Retoucher(page)
        user.visit(server.address)
        page.evaluate(STOPWATCH)

        with page.expect_response("**/study"):
            with timed("opening, to the preview pixels"):
                user.choose("Choose a picture…", folder / "photo.jpg")
                user.wait_until_shown("preview", "exact")
            page.mouse.move(600, 400)
        thing = [scale * float(place) for place in given.add.split(",")]
        stroke = (0.45 * width, 0.6 * height), (0.5 * width, 0.62 * height)
        for tool, edit, points in (("Select", "click", [thing]), ("Keep", "stroke", stroke)):
            user.press(tool)
            time_edits(user, edit, given.edits, "exact", *points)
            time_edits(user, f"{edit} while finishing", given.edits, "preview", *points)
        user.wait_until_shown("exact")
        with timed("export of the cut-out"):
            user.export("cutout")


if __name__ == "__main__":
    main()
