"""The small pictures of the report, encoded as each example is scored so that its arrays can be freed."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mattekit import io
from mattekit.datasets import Scene
from mattekit.foreground import estimate_foreground
from mattekit.imaging.resampling import resize
from mattekit.types import Alpha, Floats

_BACKDROP = np.array([0.2, 0.6, 0.4], np.float32)  # shows both dark hair and pale smoke
_TOO_OPAQUE = np.array([0.8, 0.1, 0.1], np.float32)
_TOO_CLEAR = np.array([0.1, 0.3, 0.9], np.float32)


class Panels(NamedTuple):
    """JPEGs: the picture, trimap, true matte and its composite; each method's matte, error and composite."""

    height: int
    width: int
    reference: list[bytes]
    methods: dict[str, list[bytes]]


def panel_side(pictures: int) -> int:
    """The longest side of a panel. Past a hundred pictures it shrinks, to keep the page's weight down."""
    return round(np.clip(400 * (100 / pictures) ** 0.5, 160, 400))


def draw_panels(scene: Scene, mattes: Mapping[str, Alpha], side: int) -> Panels:
    scale = min(side / max(scene.alpha.shape), 1)
    height, width = (max(round(length * scale), 1) for length in scene.alpha.shape)
    colours = resize(scene.colours, height, width)

    def matte_and_composite(alpha: Alpha) -> tuple[bytes, bytes]:
        small = resize(alpha, height, width).clip(0, 1)
        foreground = estimate_foreground(colours, small)
        return _jpeg(small), _jpeg(_BACKDROP + small[..., None] * (foreground - _BACKDROP))

    methods = {}
    for name, alpha in mattes.items():
        matte, composite = matte_and_composite(alpha)
        methods[name] = [matte, _jpeg(error_map(alpha - scene.alpha, height, width)), composite]
    trimap = resize(scene.trimap, height, width) / np.float32(255)
    return Panels(height, width, [_jpeg(colours), _jpeg(trimap), *matte_and_composite(scene.alpha)], methods)


def error_map(error: Floats, height: int, width: int) -> Floats:
    """White where a matte is right, red where it is too opaque, and blue where it is too clear."""
    picture = np.ones((height, width, 3), np.float32)
    # Each sign shrinks apart, or neighbouring errors would cancel. The root keeps small ones visible.
    for part, colour in ((error, _TOO_OPAQUE), (-error, _TOO_CLEAR)):
        strength = np.sqrt(resize(np.maximum(part, 0), height, width).clip(0, 1))
        picture *= 1 - strength[..., None] * (1 - colour)
    return picture


def _jpeg(pixels: Floats) -> bytes:
    return io.encode_picture(pixels.clip(0, 1), "jpg")
