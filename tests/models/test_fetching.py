import dataclasses
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mattekit.errors import InputError, UnavailableError
from mattekit.models import converted, hub
from mattekit.models.table import DINOV2, HOSTED, SHIPPED

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def offline(tmp_path):
    """Runs the command on a machine with an empty home and no network."""
    (home := tmp_path / "home").mkdir()
    dropped = ("HF_", "XDG_", "ORT_", "MATTEKIT_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    environment |= {"HOME": str(home), "HF_HUB_OFFLINE": "1"}

    def run(*arguments, **variables):
        command = [sys.executable, "-m", "mattekit", *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, text=True, env=environment | variables, cwd=tmp_path
        )

    return run


def test_a_mask_needs_no_download_and_leaves_no_telemetry(offline, tmp_path):
    done = offline("cutout", EXAMPLES / "photo.png", "--mask", EXAMPLES / "mask.png", "-o", "out.png")
    assert (done.returncode, done.stderr) == (0, "")
    assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == []


def test_without_the_models_one_line_says_how_to_get_them(offline, tmp_path):
    done = offline("cutout", EXAMPLES / "photo.png", "-o", "out.png")
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
    assert "mattekit models fetch" in done.stderr and not (tmp_path / "out.png").exists()
    listed = offline("models").stdout
    assert all(network.name in listed for network in (*SHIPPED, *HOSTED)) and "no (88 MB)" in listed


def test_the_fetched_folder_is_all_that_a_machine_with_no_network_needs(offline, tmp_path):
    subprocess.run([sys.executable, "-m", "mattekit", "models", "fetch"], check=True, capture_output=True)
    done = offline("cutout", EXAMPLES / "photo.png", "-o", "out.png", MATTEKIT_MODELS=str(converted.folder()))
    assert done.returncode == 0 and (tmp_path / "out.png").exists()


def test_weights_that_are_not_the_pinned_ones_are_refused():
    with pytest.raises(InputError, match="is not the published dinov2-small"):
        hub.fetch(dataclasses.replace(DINOV2, checksums={hub.CONFIG: "0" * 64}))


def test_workers_that_start_together_build_a_model_once(tmp_path, monkeypatch):
    builds = []
    monkeypatch.setenv(converted.CACHE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(
        converted.Converted, "_build", lambda self: (builds.append(1), time.sleep(0.2), b"whole")[2]
    )
    with ThreadPoolExecutor(4) as pool:
        contents = list(pool.map(lambda _: converted.THINGS.file().read_bytes(), range(4)))
    assert contents == [b"whole"] * 4 and len(builds) == 1


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(converted.CACHE_VARIABLE, str(tmp_path / "file" / "models"))
    with pytest.raises(UnavailableError, match=converted.CACHE_VARIABLE):
        converted.THINGS.file()


def test_the_shipped_weights_stay_small():
    assert sum(network.path.stat().st_size for network in SHIPPED) < 25_000_000
