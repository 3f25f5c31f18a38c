"""Guides from tools that ignore EXIF orientation, and so fit the photograph as it is stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.imaging.filters import box_blur
from mattekit.imaging.resampling import resize
from mattekit.io import Picture
from mattekit.io.samples import to_floats, upright
from mattekit.notices import Doubt, notify
from mattekit.types import Floats

_SIDE = 96
_CLEARLY = 1.35  # times the other way round's agreement
_SYMMETRIC = 0.02  # the share of a guide's contrast that turning it may move, and make no difference


def fits_stored_pixels(guide: NDArray[Any], name: str, picture: Picture) -> bool:
    """Whether a guide that has the picture's proportions either way round outlines it only once turned."""
    height, width = picture.colours.shape[:2]
    rows, columns = (max(round(side * min(_SIDE / max(height, width), 1)), 2) for side in (height, width))
    colours, given = _small(picture.colours, rows, columns), _small(guide, rows, columns)
    given = (
        given.mean(axis=2)
        if given.shape[2] in (1, 3)
        else (1 + given[..., :-1].mean(axis=2)) * given[..., -1]
    )
    turned = resize(upright(given, picture.orientation), rows, columns)
    if np.abs(given - turned).sum() <= _SYMMETRIC * np.abs(given - given.mean()).sum():
        return False
    # A mask is told best as it is. A trimap's borders reach the subject's edge only once they are blurred.
    as_given, as_turned = (
        _agreement(way, colours) + _agreement(box_blur(way, 3), colours) for way in (given, turned)
    )
    loose = 0.3 < given.max() < 0.7  # a trimap of smoke has no white, and its border follows no edge
    if loose or max(as_given, as_turned) <= _CLEARLY * min(as_given, as_turned):
        notify(
            f"{picture.name} is turned upright by its EXIF orientation, and {name} was taken to be upright too: "
            "if its tool ignores orientation, turn it to match",
            kind=Doubt,
        )
        return False
    return as_turned > as_given


def _small(pixels: NDArray[Any], rows: int, columns: int) -> Floats:
    step = max(len(pixels) // (4 * rows), 1)
    return resize(to_floats(pixels[::step, ::step]), rows, columns)


def _agreement(guide: Floats, colours: Floats) -> float:
    """How much the picture changes across the guide's outlines."""
    (down, across), (colours_down, colours_across) = (np.gradient(a, axis=(0, 1)) for a in (guide, colours))
    return float(
        np.linalg.norm(down[..., None] * colours_down + across[..., None] * colours_across, axis=2).sum()
    )
