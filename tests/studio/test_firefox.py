"""The main path in Firefox, with the real models. Playwright cannot drive Debian's, so this speaks WebDriver BiDi."""

import base64
import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from studio.studio_driver import STAGE_PIXELS, drawn_part, pixels_of, serving
from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr")
PHOTO = Path(__file__).parents[2] / "examples" / "photo.png"


def wait_for(look):
    deadline = time.monotonic() + 240
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return seen


class Tab:
    def __init__(self, socket):
        self.socket, self.faults = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.id = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(240)))["type"] == "event":
            self.faults.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def evaluate(self, script):
        expression = f"(async () => JSON.stringify(await ({script})))()"
        answer = self.call(
            "script.evaluate", expression=expression, target={"context": self.id}, awaitPromise=True
        )
        return json.loads(answer["result"]["value"])

    def visit(self, address):
        self.call("browsingContext.navigate", context=self.id, url=address, wait="complete")
        self.wait_until_done()

    def wait_until_done(self):
        frame = "await new Promise(requestAnimationFrame)"
        wait_for(lambda: self.evaluate(f"{frame} && picture.dataset.shows === 'exact'"))

    def act(self, kind, actions):
        self.call(
            "input.performActions", context=self.id, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def drag(self, *points):
        """From one place on the window to the next."""
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        self.act(
            "pointer",
            [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}],
        )

    def on_picture(self, x, y):
        place = self.evaluate(f"(await import('/page/camera.js')).toStage([{x}, {y}])")
        return np.add(place, self.evaluate("[stage.offsetLeft, stage.offsetTop]")).tolist()

    def press(self, selector):
        box = self.evaluate(f"document.querySelector('{selector}').getBoundingClientRect()")
        self.drag((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))


@contextmanager
def firefox(profile):
    profile.mkdir()
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(profile)}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    )
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            notice = profile / "WebDriverBiDiServer.json"
            port = json.loads(wait_for(lambda: notice.exists() and notice.read_text()))["ws_port"]
            with connect(
                f"ws://127.0.0.1:{port}/session",
                max_size=None,
                proxy=None,
                open_timeout=240,
                ping_interval=None,
            ) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


@pytest.mark.skipif(FIREFOX is None, reason="firefox-esr is not on PATH")
def test_open_click_paint_reload_and_export(tmp_path):
    with serving(tmp_path / "paintings", PHOTO) as server, firefox(tmp_path / "profile") as tab:
        tab.visit(server.address)
        tab.drag(tab.on_picture(395, 160))
        tab.press("[data-action=removeBrush]")
        tab.drag(tab.on_picture(100, 330), tab.on_picture(140, 330))
        tab.press("[data-backdrop=black]")
        tab.wait_until_done()
        tab.press("[data-action=actualSize]")
        tab.visit(server.address)
        screen = drawn_part(base64.b64decode(tab.evaluate(f"({STAGE_PIXELS})()")))

        tab.press("[popovertarget=exports]")
        tab.press("[data-export=composite]")
        exported = tmp_path / "profile" / "photo-composite.png"
        wait_for(lambda: exported.exists() and exported.read_bytes()[-8:-4] == b"IEND")
    composite = pixels_of(exported.read_bytes())
    assert not tab.faults
    assert np.array_equal(screen, composite)
    face, shuttle, stroke, wall = composite[[115, 160, 330, 60], [225, 395, 120, 330]].max(axis=1)
    assert min(face, shuttle) > 100
    assert stroke == wall == 0
