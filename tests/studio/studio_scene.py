"""An orange disc with a soft edge on a blue ground, whose true matte is known."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from mattekit.cli import app


def disc(height: int = 120, width: int = 160):
    """Colours (uint8), the true matte and a trimap."""
    y, x = np.mgrid[:height, :width]
    radius = np.hypot(y - height / 2, x - width / 2) / height
    alpha = np.clip((0.33 - radius) / 0.06, 0, 1)
    ground = np.dstack([np.full(x.shape, 20), 60 + 60 * x / width, np.full(x.shape, 200)])
    colours = alpha[..., None] * [240, 140, 30] + (1 - alpha[..., None]) * ground
    trimap = np.select([radius < 0.22, radius > 0.38], [255, 0], 128).astype(np.uint8)
    return colours.round().astype(np.uint8), alpha.astype(np.float32), trimap


def png(pixels) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return file.getvalue()


def command_output(output: Path, *arguments) -> bytes:
    app([*map(str, arguments), "-o", str(output)], standalone_mode=False)
    return output.read_bytes()


def file(name: str, data: bytes) -> dict:
    """What a file chooser is given."""
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}
