"""A small scene with a known matte, as arrays and as files."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

COMMAND = [sys.executable, "-m", "mattekit"]
RED, BLUE = np.array([0.9, 0.2, 0.1]), np.array([0.1, 0.4, 0.8])


def scene(seed=0, height=40, width=56):
    """A soft red disc on blue: the uint8 picture, its trimap and its true matte."""
    y, x = np.mgrid[:height, :width]
    radius = np.hypot(y - height / 2, x - width / 2) / min(height, width)
    alpha = np.clip((0.35 - radius) / 0.1, 0, 1)
    colours = alpha[..., None] * RED + (1 - alpha[..., None]) * BLUE
    photo = np.rint(colours * 255 + np.random.default_rng(seed).uniform(-1, 1, colours.shape))
    trimap = np.select([radius < 0.2, radius < 0.4], [255, 128])
    return photo.astype(np.uint8), trimap.astype(np.uint8), alpha


def save(path: Path, pixels, **options) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def save_scenes(root: Path, count: int, **size) -> None:
    """Write photos/0.png, trimaps/0.png and so on."""
    for index in range(count):
        photo, trimap, _ = scene(index, **size)
        save(root / f"photos/{index}.png", photo)
        save(root / f"trimaps/{index}.png", trimap)


def load(path: Path):
    with Image.open(path) as image:
        return np.asarray(image)


def run_python(script: str, folder: Path, **options):
    return subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, timeout=300, **options
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())
