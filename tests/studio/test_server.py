"""The HTTP interface, on a real server."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from studio.studio_driver import serving
from studio.studio_scene import command_output, disc, pixels_of, png

from mattekit.errors import InputError, UnavailableError
from mattekit.io import encode_picture, write_picture
from mattekit.studio import server as server_module
from mattekit.studio.guard import UPLOAD_LIMIT
from mattekit.studio.run_length import from_runs, to_runs
from mattekit.studio.server import Server

COLOURS, ALPHA, TRIMAP = disc()
RUNS = to_runs(TRIMAP)


def client_of(server):
    address = f"http://127.0.0.1:{server.port}"
    return httpx.Client(base_url=address, headers={"X-Token": server.token}, timeout=120, trust_env=False)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("paintings")) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    with client_of(server) as connected:
        yield connected


def upload(client, data, name="disc.png"):
    response = client.post("/api/pictures", params={"name": name}, content=data)
    return f"/api/pictures/{response.raise_for_status().json()['id']}"


@pytest.fixture
def picture(client):
    return upload(client, png(COLOURS))


@pytest.mark.parametrize("path", ["/", "/api/settings", "/api/argument", f"/api/paintings/{'0' * 32}"])
@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_the_token_is_needed(client, path, token):
    assert client.get(path, headers={"X-Token": ""}, params={"token": token}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(client, headers):
    assert client.get("/api/settings", headers=headers).status_code == 403


def test_the_printed_address_gives_a_page_confined_to_itself(server, client):
    response = client.get(server.address, headers={"X-Token": ""})
    assert "<title>mattekit studio" in response.text
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")


@pytest.mark.parametrize(
    "path", ["/page/%2e%2e/app.py", "/page/..%2fapp.py", "/api/paintings/..%2fx", "/docs"]
)
def test_nothing_but_the_page_is_served(client, path):
    assert client.get(path).status_code == 404


def test_a_background_cannot_name_a_file(client, picture, tmp_path):
    (tmp_path / "other.png").write_bytes(png(COLOURS))
    asked = {"runs": RUNS, "kind": "cutout", "colour": str(tmp_path / "other.png")}
    assert client.post(f"{picture}/export", json=asked).status_code == 422


@pytest.mark.parametrize(
    ("header", "status"),
    [({"Content-Length": UPLOAD_LIMIT + 1}, 413), ({"Transfer-Encoding": "chunked"}, 411)],
)
def test_an_upload_past_the_limit_is_refused_before_its_body(server, header, status):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("POST", "/api/pictures?name=big", headers={"X-Token": server.token, **header})
        assert connection.getresponse().status == status


@pytest.mark.parametrize(
    ("path", "asked", "words"),
    [
        ("preview", {"runs": [0, 5]}, "The guide does not cover the picture's 160×120 pixels."),
        ("preview", {"runs": RUNS, "method": "magic"}, "There is no method 'magic'"),
        ("preview", {"runs": "none"}, "The request is malformed at body.runs"),
        ("photo", {"region": [200, 0, 300, 10], "scale": 1}, "The view is outside the picture."),
        ("export", {"runs": RUNS, "kind": "cutout", "format": "jpg"}, "JPEG has no transparency"),
    ],
)
def test_a_bad_request_gets_a_plain_sentence(client, picture, path, asked, words):
    response = client.post(f"{picture}/{path}", json=asked)
    assert response.is_client_error
    assert response.text.startswith(words)


@pytest.mark.parametrize("format", ["png", "tif", "webp"])
@pytest.mark.parametrize(
    ("kind", "command"), [("cutout", "cutout"), ("matte", "alpha"), ("trimap", "trimap")]
)
def test_each_export_is_the_commands_file(client, tmp_path, kind, command, format):
    write_picture(tmp_path / "deep.tif", COLOURS.astype(np.uint16) * 256)
    (tmp_path / "trimap.png").write_bytes(png(TRIMAP))
    picture = upload(client, (tmp_path / "deep.tif").read_bytes())
    exported = client.post(f"{picture}/export", json={"runs": RUNS, "kind": kind, "format": format}).content
    arguments = command, tmp_path / "deep.tif", "--trimap", tmp_path / "trimap.png"
    assert exported == command_output(tmp_path / f"out.{format}", *arguments)


def test_a_guides_notice_reaches_the_page(client, picture):
    response = client.post(
        f"{picture}/guides/trimap?name=hard.png", content=png(np.uint8(255) * (ALPHA > 0.5))
    )
    assert "has no unknown region" in response.headers["X-Notices"]


def test_an_export_reports_clipping_but_not_its_own_working_files(client):
    picture = upload(client, encode_picture(COLOURS / np.float32(100), "tif", depth=32))
    asked = {"runs": to_runs(np.uint8(255) * (ALPHA > 0.5)), "kind": "cutout"}
    [notice] = json.loads(client.post(f"{picture}/export", json=asked).headers["X-Notices"])
    assert "clipped" in notice


def test_rough_strokes_become_a_band_around_the_edge(client, picture):
    strokes = np.full(TRIMAP.shape, 128, np.uint8)
    strokes[50:70, 70:90], strokes[:, :10], strokes[:, -10:] = 255, 0, 0
    asked = {"runs": to_runs(strokes), "method": "closed-form"}
    trimap = from_runs(client.post(f"{picture}/edge", json=asked).json()["runs"], *TRIMAP.shape)
    assert (trimap == 128).mean() < 0.5
    assert ALPHA[trimap == 255].mean() > 0.98
    assert ALPHA[trimap == 0].mean() < 0.02


def test_a_picture_is_encoded_once_for_many_clicks(client, monkeypatch):
    encoded = []

    class Segmenter:
        def __init__(self, colours):
            encoded.append(colours)

        def mask(self, points, not_points, box):
            return ALPHA

    monkeypatch.setattr("mattekit.guides.clicks.Segmenter", Segmenter)
    picture = upload(client, png(COLOURS // 2))
    for points in ([[80, 60]], [[80, 60], [70, 50]]):
        runs = client.post(f"{picture}/selection", json={"points": points}).json()["runs"]
        assert from_runs(runs, *TRIMAP.shape)[[0, 60], [0, 80]].tolist() == [0, 255]
    assert len(encoded) == 1


def test_only_the_last_few_pictures_are_held(client):
    pictures = [upload(client, png(np.full((4, 4), grey, np.uint8))) for grey in range(4)]
    answers = [client.post(f"{path}/photo", json={"region": [0, 0, 4, 4], "scale": 1}) for path in pictures]
    assert [answer.status_code for answer in answers] == [410, 200, 200, 200]
    assert (pixels_of(answers[3].content) == 3).all()


def test_a_folder_that_cannot_hold_paintings_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with serving(tmp_path / "file" / "paintings") as server, client_of(server) as client:
        assert client.get(f"/api/paintings/{'0' * 32}").json() is None
        response = client.put(f"/api/paintings/{'0' * 32}", json={"version": 1, "time": 0, "step": {}})
    assert response.text.startswith("Cannot keep your painting in")


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UnavailableError, match=f"cannot listen on port {port}"):
            Server(None, port, tmp_path)
        monkeypatch.setattr(server_module, "USUAL_PORT", port)
        with serving(tmp_path, port=None) as server:
            assert server.port != port


def test_a_bad_picture_is_refused_before_listening(tmp_path):
    (tmp_path / "notes.png").write_text("notes")
    with pytest.raises(InputError, match=r"notes\.png is .*not PNG"):
        Server(tmp_path / "notes.png", 0, tmp_path)
    with pytest.raises(InputError, match=r"cannot read .*absent\.png"):
        Server(tmp_path / "absent.png", 0, tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_the_command_prints_its_address_and_ctrl_c_stops_it_even_during_an_export(tmp_path):
    endless = (
        "import time, mattekit.cli; from mattekit.job import Job;"
        "Job.render = lambda *_: (print('exporting', flush=True), time.sleep(600)); mattekit.cli.main()"
    )
    command = [sys.executable, "-c", endless, "studio", "--port", "0", "--no-browser"]
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        try:
            port, token = re.fullmatch(
                r"http://127.0.0.1:(\d+)/\?token=(.+)\n", run.stdout.readline()
            ).groups()
            with client_of(SimpleNamespace(port=port, token=token)) as client, ThreadPoolExecutor() as pool:
                pool.submit(
                    client.post,
                    f"{upload(client, png(COLOURS))}/export",
                    json={"runs": RUNS, "kind": "matte"},
                )
                assert run.stdout.readline() == "exporting\n"
                run.send_signal(signal.SIGINT)
                errors = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 0
    assert len(errors.splitlines()) == 1
    assert not list(tmp_path.glob("mattekit-*"))
