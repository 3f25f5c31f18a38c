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
from studio.studio_driver import pixels_of, serving
from studio.studio_scene import command_output, disc, png

from mattekit.errors import InputError, UnavailableError
from mattekit.io import encode_picture, write_picture
from mattekit.methods.transmatting.options import Auto
from mattekit.notices import listening
from mattekit.studio import server as server_module
from mattekit.studio.cells import cells_of
from mattekit.studio.guard import UPLOAD_LIMIT
from mattekit.studio.paintings import Paintings
from mattekit.studio.run_length import to_runs
from mattekit.studio.server import Server

COLOURS, ALPHA, TRIMAP = disc()
STEP = {"runs": to_runs(cells_of(TRIMAP))}
WHOLE = {"region": [0, 0, 160, 120], "scale": 1}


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


@pytest.mark.parametrize(
    "path", ["/", "/api/settings", "/api/given/0", f"/api/paintings/{'0' * 32}", f"/api/archive/{'0' * 32}"]
)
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
    asked = {"step": STEP, "look": {"kind": "cutout", "colour": str(tmp_path / "other.png")}}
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
        ("preview", {"step": {"runs": [0, 5]}}, "The selection does not cover the picture."),
        ("preview", {"step": {"runs": [2, 19200]}}, "The selection is all unknown"),
        ("preview", {"step": STEP, "method": "magic"}, "There is no method 'magic'"),
        ("preview", {"step": {"runs": "none"}}, "The request is malformed at body.step.runs"),
        ("click", {"step": STEP, "point": [200, 0]}, "That is outside the picture."),
        ("export", {"step": STEP, "look": {"kind": "cutout"}, "format": "jpg"}, "JPEG has no transparency"),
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
    asked = {"step": STEP, "look": {"kind": kind}, "format": format}
    exported = client.post(f"{picture}/export", json=asked).content
    arguments = command, tmp_path / "deep.tif", "--trimap", tmp_path / "trimap.png"
    assert exported == command_output(tmp_path / f"out.{format}", *arguments)


def test_a_guides_notice_reaches_the_page(client, picture):
    response = client.post(
        f"{picture}/guides/trimap?name=hard.png", content=png(np.uint8(255) * (ALPHA > 0.5))
    )
    [notice] = json.loads(response.headers["X-Notices"])
    assert "has no unknown region" in notice
    assert notice.endswith("use Load mask.")


def test_an_export_reports_clipping_and_a_view_does_not(client):
    picture = upload(client, encode_picture(COLOURS / np.float32(100), "tif", depth=32))
    asked = {"step": STEP, "look": {"kind": "cutout"}, "view": WHOLE}
    assert "X-Notices" not in client.post(f"{picture}/exact", json=asked).raise_for_status().headers
    [notice] = json.loads(client.post(f"{picture}/export", json=asked).headers["X-Notices"])
    assert "clipped" in notice


def test_errors_hold_no_flags_and_no_other_librarys_words(client, picture):
    stripes = np.uint8([[200, 90, 0], [0, 90, 200], [90, 0, 200]])[np.arange(120) // 40, None].repeat(160, 1)
    refusals = [
        client.post(f"{picture}/guides/trimap?name=t.png", content=png(stripes)),
        client.post("/api/pictures?name=half.png", content=png(COLOURS)[:-400]),
    ]
    assert [(response.status_code, re.findall(r"--|=|\(|vips", response.text)) for response in refusals] == [
        (400, [])
    ] * 2


def test_the_views_and_the_exports_of_one_selection_share_one_matte(client, monkeypatch):
    sizes, solve = [], Auto.solve
    monkeypatch.setattr(Auto, "solve", lambda *given: sizes.append(given[2].shape) or solve(*given))
    picture = upload(client, png(COLOURS // 2))
    for look in ({"kind": "matte"}, {"kind": "cutout"}, {"kind": "cutout", "colour": "#ffffff"}):
        for path in ("exact", "export"):
            client.post(
                f"{picture}/{path}", json={"step": STEP, "look": look, "view": WHOLE}
            ).raise_for_status()
    assert [size for size in sizes if size != (96, 96)] == [
        TRIMAP.shape
    ]  # the server may still be warming up


def test_only_the_last_few_pictures_are_held_and_passing_ones_push_none_out(client):
    pictures = [upload(client, png(np.full((4, 4), grey, np.uint8))) for grey in range(5)]
    for grey in range(5, 9):
        client.post("/api/pictures?name=a&passing=true", content=png(np.full((4, 4), grey, np.uint8)))
    answers = [client.post(f"{path}/photo", json={"region": [0, 0, 4, 4], "scale": 1}) for path in pictures]
    assert [answer.status_code for answer in answers] == [410, 200, 200, 200, 200]
    assert (pixels_of(answers[3].content) == 3).all()


def test_a_folder_that_cannot_hold_paintings_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with serving(tmp_path / "file" / "paintings") as server, client_of(server) as client:
        nothing = client.get(f"/api/paintings/{'0' * 32}?pixels=4")
        response = client.put(nothing.url, json={}, headers={"If-Match": nothing.headers["ETag"]})
    assert nothing.json() is None
    assert response.text.startswith("Cannot keep your painting in")


@pytest.mark.parametrize(
    "contents", ["", "{", "[]", '{"version": 2}', '{"version":1,"time":0,"step":{"runs":[1,3]}}']
)
def test_a_damaged_painting_is_set_aside_and_a_later_versions_is_not(tmp_path, contents):
    for name, text in (("old", contents), ("new", '{"version": 3}')):
        (tmp_path / f"{name}.json").write_text(text)
    with listening((heard := []).append):
        assert Paintings(tmp_path).load("old", pixels=4) == b"null"
        assert Paintings(tmp_path).load("new", pixels=4) == b'{"version": 3}'
    [aside] = tmp_path.glob("old.*")
    assert aside.read_text() == contents
    assert [str(aside) in notice for notice in heard] == [True]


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
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="there are no pictures in"):
        Server(tmp_path / "empty", 0, tmp_path)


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
                    json={"step": STEP, "look": {"kind": "matte"}},
                )
                assert run.stdout.readline() == "exporting\n"
                run.send_signal(signal.SIGINT)
                errors = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 0
    assert len(errors.splitlines()) == 1
    assert not list(tmp_path.glob("mattekit-*"))
