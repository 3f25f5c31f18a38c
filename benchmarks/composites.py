"""Known subjects put before known backdrops, and photographed with noise."""

import io

import numpy as np
from PIL import Image

from mattekit.imaging.resampling import resize
from mattekit.io import read_picture, to_pil

SCREENS = (0.15, 0.75, 0.2), (0.1, 0.25, 0.8), (0.25, 0.6, 0.35), (0.2, 0.9, 0.05)
PAPERS = (0.93, 0.93, 0.94), (0.5, 0.5, 0.52), (0.9, 0.75, 0.7), (0.1, 0.1, 0.11), (0.85, 0.6, 0.2)


def sweep(colour, shape, rng):
    """A backdrop with a vignette of up to a half, and ripples of 3%."""
    y, x = np.indices(shape) / max(shape)
    light = 1 - rng.uniform(0.2, 0.5) * ((y - rng.random()) ** 2 + (x - rng.random()) ** 2)
    return (light + 0.03 * np.sin(7 * x + 5 * y + rng.uniform(0, 6)))[..., None] * colour


def shoot(colours, rng, jpeg=False):
    file = io.BytesIO()
    image = to_pil(np.clip(colours + rng.normal(0, 1.5 / 255, colours.shape), 0, 1))
    image.save(file, **({"format": "jpeg", "quality": 92} if jpeg else {"format": "bmp"}))
    return read_picture(Image.open(file)).colours


def mix(colours, alpha, backdrop):
    return alpha[..., None] * colours + (1 - alpha[..., None]) * backdrop


def hand_held(photo, shape, rng):
    """A scene, and the same after a turn of up to 3°, a shift of up to 3% and another exposure."""
    height, width = shape
    border = max(shape) // 10
    whole = to_pil(resize(read_picture(photo).colours, height + 2 * border, width + 2 * border))
    shift = tuple(rng.uniform(-0.03, 0.03, 2) * min(shape))
    moved = whole.rotate(rng.uniform(-3, 3), Image.Resampling.BICUBIC, translate=shift)
    scene, plate = (np.asarray(each)[border:-border, border:-border] / 255 for each in (whole, moved))
    return scene, plate ** rng.uniform(0.9, 1.1) * rng.uniform(0.8, 1) * rng.uniform(0.95, 1.05, 3)
