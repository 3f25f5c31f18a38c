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
_CLEARLY = 0.3  # the logarithm of how much better one way round must fit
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
    by_edges, by_colours = (
        np.log((measure(turned, colours) + 1e-6) / (measure(given, colours) + 1e-6))
        for measure in (_edges_followed, _colours_separated)
    )
    # Edges mislead less often, so colours may only confirm them.
    evidence = by_edges + by_colours * (by_edges * by_colours > 0)
    loose = 0.3 < given.max() < 0.7  # a trimap of smoke has no white, and its border follows no edge
    if loose or abs(evidence) < _CLEARLY:
        notify(
            f"{picture.name} is turned upright by its EXIF orientation, and {name} was taken to be upright too: "
            "if its tool ignores orientation, turn it to match",
            kind=Doubt,
        )
        return False
    return bool(evidence > 0)


def _small(pixels: NDArray[Any], rows: int, columns: int) -> Floats:
    step = max(len(pixels) // (4 * rows), 1)
    return resize(to_floats(pixels[::step, ::step]), rows, columns)


def _edges_followed(guide: Floats, colours: Floats) -> float:
    """How much the picture changes across the guide's outlines. A trimap's reach the edge only once blurred."""
    down, across = np.gradient(np.stack([guide, box_blur(guide, 3)])[..., None], axis=(1, 2))
    colours_down, colours_across = np.gradient(colours, axis=(0, 1))
    return float(np.linalg.norm(down * colours_down + across * colours_across, axis=-1).sum())


def _colours_separated(guide: Floats, colours: Floats) -> float:
    """The mutual information of the picture's colours and the guide's regions."""
    regions = np.rint(2 * (guide - guide.min()) / (np.ptp(guide) or 1)).astype(int)
    bins = (colours.clip(0, 1) * 5.999).astype(int) @ [36, 6, 1]
    joint = np.bincount((3 * bins + regions).ravel(), minlength=3 * 216).reshape(-1, 3) / guide.size
    apart, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    return float(joint[seen] @ np.log(joint[seen] / apart[seen]))
