"""Colour casts that unmixing leaves in veils, nets and hair, where the backdrop is not known.

A matte that is a little too thin takes too much of the backdrop away, so a white net before a pink wall turns teal.
One that is too dense leaves it pink. Both errors lie along the backdrop's hue, and along that alone a mixed pixel is
held to what the subject's densest parts nearby allow.
"""

import numpy as np

from mattekit.backdrop.estimate import Grid
from mattekit.backdrop.points import chroma, colours_at, dot, for_each
from mattekit.imaging.filling import push_pull
from mattekit.types import Colours, Floats, Indices

_DENSITY = 20  # a pixel's weight is this power of its α, over the greatest
_CELLS = 2  # dense cells that make up one neighbourhood
_MOST_SPILL = 0.4  # of the chroma that the backdrop gave a pixel
_GREY = 0.01  # a backdrop with less chroma than this has no hue to speak of
_DIM = 0.1  # added to brightnesses, whose ratio is noise near black


def remove_casts(rgba: Floats, colours: Colours, *, linear: bool = False) -> None:
    """Correct a cut-out of `colours` in place. Opaque pixels keep theirs."""
    alpha, grid = rgba[..., 3], Grid(rgba.shape)
    sampled = grid.take(rgba)
    if not (shown := sampled[..., 3] > 0).any():
        return
    points = sampled[shown].T
    weights = np.maximum(points[3] / points[3].max(), 0.25) ** _DENSITY  # any less would underflow
    dense = np.ascontiguousarray(push_pull(grid.gather(points[:3], weights, shown), _CELLS)[..., :3])

    def correct(y: Indices, x: Indices) -> None:
        clear, seen, own = 1 - alpha[y, x], colours_at(colours, y, x), colours_at(rgba, y, x)
        usual, ceiling = grid.read(dense, y, x), np.maximum(own.max(axis=0), 1)
        behind = np.clip(own + (seen - own) / clear, 0, np.maximum(seen.max(axis=0), 1))
        if not linear:
            own = np.clip(usual, np.clip(seen, _in_linear_light(own, behind, clear), own), own)
        rgba[y, x, :3] = np.clip(own - _cast(own, seen, behind, usual, clear), 0, ceiling).T

    for_each((alpha > 0) & (alpha < 1), correct)


def _in_linear_light(own: Floats, behind: Floats, clear: Floats) -> Floats:
    """What the subject's brighter channels are if light was mixed, as by a lens, and not stored values.

    Light is taken for the square of a stored value. Darker channels would only move further from the picture's.
    """
    return np.sqrt(own * own - clear * np.maximum(own - behind, 0) ** 2)


def _cast(own: Floats, seen: Floats, behind: Floats, usual: Floats, clear: Floats) -> Floats:
    """The part of `own` that is the backdrop's hue or its opposite, and that `usual` does not account for."""
    tint = chroma(behind)
    strength = np.sqrt(dot(tint, tint) + _GREY**2)
    hue = tint / strength
    brighter = np.maximum((own.mean(axis=0) + _DIM) / (usual.mean(axis=0) + _DIM), 1)
    has, allowed = dot(own, hue), brighter * dot(usual, hue)
    opposite = np.minimum(has - np.minimum(np.minimum(allowed, dot(seen, hue)), 0), 0)
    return hue * (opposite + np.clip(has - np.maximum(allowed, 0), 0, _MOST_SPILL * clear * strength))
