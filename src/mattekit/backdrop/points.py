"""Arithmetic on lists of pixels. Their colours are 3×N, since numpy is slow over a last axis of three."""

from collections.abc import Callable

import numpy as np

from mattekit.runtime.threads import parallel_ranges
from mattekit.types import Colours, Floats, Indices, Mask

_PIECE = 16_384  # pixels, so that the work on them stays in the cache


def for_each(chosen: Mask, work: Callable[[Indices, Indices], None]) -> None:
    """Call `work(y, x)` on the chosen pixels, a piece at a time."""
    places, width = np.flatnonzero(chosen), chosen.shape[1]
    parallel_ranges(lambda start, stop: work(*np.divmod(places[start:stop], width)), len(places), _PIECE)


def colours_at(colours: Colours, y: Indices, x: Indices) -> Floats:
    """As 3×N, from a picture with or without alpha."""
    _, width, channels = colours.shape
    return np.ascontiguousarray(colours.reshape(-1, channels).take(y * width + x, axis=0).T[:3])


def dot(first: Floats, second: Floats) -> Floats:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def length(vectors: np.ndarray) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def chroma(colours: Floats) -> Floats:
    """What is left of colours without their grey."""
    return colours - (colours[0] + colours[1] + colours[2]) / 3
