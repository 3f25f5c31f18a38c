"""Trimaps whose values or colours mean what the user says they mean."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from mattekit.errors import InputError, OptionError
from mattekit.guides.canvas import Canvas
from mattekit.imaging.trimaps import trimap_of
from mattekit.io.background import parse_colour
from mattekit.io.samples import to_floats
from mattekit.messages import Keyword
from mattekit.types import Trimap

Label = float | tuple[int, ...]
"""A value as the file stores it, or an 8-bit colour."""

_STRAYS = 0.002  # the share of pixels that compression may have moved far from every label


def parse_labels(labels: str | Sequence[Any]) -> list[Label]:
    """The background's, the unknown region's and the foreground's label."""
    try:
        parsed = [_parse(label) for label in (labels.split(",") if isinstance(labels, str) else labels)]
    except (TypeError, ValueError):
        parsed = []
    if len(parsed) != 3 or len(set(parsed)) != 3:
        raise OptionError(
            Keyword("labels"),
            " takes three different values or colours, for background, unknown and foreground, "
            f"as in 0,1,2 or red,blue,#00ff00, not {labels!r}",
        )
    return parsed


def _parse(label: Any) -> Label:
    if np.shape(label) == (3,):
        return tuple(bytes(map(int, label)))
    if isinstance(label, str) and (colour := parse_colour(label)):
        return colour
    if not 0 <= float(label) < math.inf:
        raise ValueError(label)
    return float(label)


def labelled_trimap(canvas: Canvas, labels: str | Sequence[Any]) -> Trimap:
    """Each pixel takes the nearest label. Clear pixels are unknown."""
    white = np.iinfo(canvas.paint.dtype).max if canvas.paint.dtype.kind in "iu" else 1
    targets = [
        np.divide(label, 255) if isinstance(label, tuple) else np.full(3, label / white)
        for label in parse_labels(labels)
    ]
    planes = [to_floats(canvas.paint[..., channel]) for channel in range(canvas.paint.shape[2])]
    background, unknown, foreground = (
        sum(np.square(planes[c % len(planes)] - np.float32(target[c])) for c in range(3))
        for target in targets
    )
    gap = min(np.square(first - second).sum() for first, second in combinations(targets, 2))
    matched = np.minimum(np.minimum(background, unknown), foreground) < 0.6**2 * gap
    painted = np.True_ if canvas.opacity is None else canvas.opacity > 127
    if (painted & ~matched).mean() > _STRAYS:
        raise InputError(
            f"{canvas.name} holds {canvas.main_values()}, which ", Keyword("labels"), " does not cover"
        )
    matched &= painted
    return trimap_of(
        matched & (foreground < np.minimum(background, unknown)),
        matched & (background < np.minimum(foreground, unknown)),
    )
