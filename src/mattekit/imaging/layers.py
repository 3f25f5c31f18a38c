"""Putting colours and alpha together."""

import numpy as np

from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Alpha, Colours, Floats


def with_alpha(colours: Colours, alpha: Alpha) -> Floats:
    """H×W×4."""
    rgba = np.empty((*alpha.shape, 4), np.float32)

    def fill(start: int, stop: int) -> None:
        interleave(colours[start:stop], alpha[start:stop], rgba[start:stop])

    parallel_ranges(fill, len(rgba), rows_per_piece(rgba.shape[1]))
    return rgba


def interleave(colours: Colours, alpha: Alpha, rgba: Floats) -> None:
    """`with_alpha` into a given array, on this thread."""
    for channel in range(3):  # numpy is slow over a last axis of three
        rgba[..., channel] = colours[..., channel]
    rgba[..., 3] = alpha


def premultiplied(rgba: Floats) -> Floats:
    """What to filter, so that colours which cannot be seen leave no fringe."""
    weighted = rgba * rgba[..., 3:]
    weighted[..., 3] = rgba[..., 3]
    return weighted


def straighten(pixels: Floats) -> Floats:
    """Divide premultiplied colours by the last channel, in place."""
    colours, alpha = pixels[..., :-1], pixels[..., -1:]
    np.divide(colours, alpha, out=colours, where=alpha > 0)
    return pixels


def over_shadow(rgba: Floats, shadow: Alpha) -> Floats:
    """A cut-out over a black layer, as one layer with straight alpha. Opaque pixels stay exactly as they are."""
    out = np.empty_like(rgba)

    def merge(start: int, stop: int) -> None:
        own = rgba[start:stop, :, 3]
        both = own + (1 - own) * shadow[start:stop]
        share = np.divide(own, both, out=np.ones_like(own), where=both > 0)
        np.multiply(rgba[start:stop], share[..., None], out=out[start:stop])
        out[start:stop, :, 3] = both

    parallel_ranges(merge, len(out), rows_per_piece(shadow.shape[1]))
    return out


def blend(colours: Colours, alpha: Alpha, background: Colours) -> Colours:
    """αF + (1 − α)B, which is exact where α is 0 or 1."""
    out = np.empty(colours.shape, np.float32)

    def mix(start: int, stop: int) -> None:
        cover = alpha[start:stop, :, None]
        out[start:stop] = cover * colours[start:stop] + (1 - cover) * background[start:stop]

    parallel_ranges(mix, len(out), rows_per_piece(alpha.shape[1]))
    return out
