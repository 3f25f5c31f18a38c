"""Pixels for the screen: a part of a sheet, at no more pixels than the screen shows."""

import math
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from mattekit.imaging.layers import premultiplied, straighten
from mattekit.imaging.resampling import resize
from mattekit.io import Picture, encode_picture
from mattekit.notices import listening
from mattekit.studio.requests import View
from mattekit.types import Floats

_MOST_PIXELS: Final = 40_000_000  # more than any screen has


class Sheet(NamedTuple):
    """The picture, or a frame round its subject. Its pixel is the picture's × `scale` + (`x`, `y`)."""

    width: int
    height: int
    x: float = 0
    y: float = 0
    scale: float = 1


@dataclass(frozen=True, eq=False)
class Shown:
    """Pixels that stand for a `region` of a sheet: its left, top, right and bottom."""

    pixels: Floats
    sheet: Sheet
    region: tuple[int, int, int, int]

    @classmethod
    def whole(cls, pixels: Floats, sheet: Sheet) -> "Shown":
        return cls(pixels, sheet, (0, 0, sheet.width, sheet.height))

    def png(self, like: Picture) -> bytes:
        with listening(lambda _: None):  # that the screen has only 8 bits is no news
            return encode_picture(self.pixels, "png", like=like, depth=8)


def in_view(pixels: Floats, sheet: Sheet, view: View) -> Shown:
    """The sheet's own pixels or, from further away, their mean under each pixel of the screen."""
    left, right = _span(view.region[::2], sheet.scale, sheet.x, sheet.width)
    top, bottom = _span(view.region[1::2], sheet.scale, sheet.y, sheet.height)
    part = pixels[top:bottom, left:right]
    zoom = min(view.scale / sheet.scale, math.sqrt(_MOST_PIXELS / (part.shape[0] * part.shape[1])), 1)
    # Rounded as the page rounds, so that it need not resample them again.
    shape = [
        max(int(end * zoom + 0.5) - int(start * zoom + 0.5), 1)
        for start, end in ((top, bottom), (left, right))
    ]
    if part.shape[:2] != tuple(shape):
        part = _shrunk(part, *shape)
    return Shown(np.ascontiguousarray(part), sheet, (left, top, right, bottom))


def _span(ends: tuple[float, ...], scale: float, offset: float, length: int) -> tuple[int, int]:
    start = min(max(math.floor(ends[0] * scale + offset), 0), length - 1)
    return start, min(max(math.ceil(ends[1] * scale + offset), start + 1), length)


def _shrunk(pixels: Floats, height: int, width: int) -> Floats:
    if pixels.shape[2:] != (4,):
        return resize(pixels, height, width)
    return straighten(resize(premultiplied(pixels), height, width))
