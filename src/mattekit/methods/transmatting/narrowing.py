"""A loose trimap or a few strokes, drawn again close round the outline that a small copy shows.

Far from known pixels the network keeps patches and haze, and PAMM's matte has not settled. Most of that region is
plainly one side or the other once the outline is found, and a second look at the rest is both better and quicker.
"""

from typing import Final

import numpy as np

from mattekit.imaging.regions import regions_touching
from mattekit.imaging.resampling import distance_to, resize
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Trimap

LEAST_LOOSE: Final = 17.0
"""The mean distance from an unknown pixel to a known one, under which a trimap is tight enough."""

# A trimap may be wide because it holds that much hair or wire. These are the shares of it that may be mixed if it is
# to count as loose: at first, and from twice that depth.
_MOST_MIXED = 0.2, 0.6
_MARGIN = 0.015  # of the long side, on each side of the outline
_FAINT = 0.1  # a matte this far from 0 or 1 may be hair
_THICKEST = 0.04  # of the long side: half the width of a stroke
_HAZE = 3  # margins, beyond which what strokes leave faint is haze


def narrowed(
    trimap: Trimap, small_trimap: Trimap, small_matte: Alpha, depth: float, *, strokes: bool
) -> Trimap:
    """Known pixels stay as they are. A trimap that cannot be narrowed is itself returned.

    Whoever draws a trimap means what it leaves unknown, so there every island and all that is faint is kept.
    """
    side, inside = max(small_matte.shape), small_matte > 0.5
    margin, reach = _MARGIN * side, np.inf
    if strokes and distance_to(small_trimap != BACKGROUND).max() < _THICKEST * side:
        inside, reach = regions_touching(inside, small_trimap == FOREGROUND), _HAZE * margin
    elif _holds_detail(small_matte[small_trimap == UNKNOWN], depth):
        return trimap
    if inside.all() or not inside.any():
        return trimap
    result, unknown = trimap.copy(), trimap == UNKNOWN
    for label, other, share in ((BACKGROUND, inside, small_matte), (FOREGROUND, ~inside, 1 - small_matte)):
        distance, mixed = distance_to(other), regions_touching(other | (share > _FAINT), other)
        sure = (distance > margin) & ((distance_to(mixed) > 2) | (distance > reach))
        result[unknown & (resize(sure, *trimap.shape) > 0.5)] = label
    return result


def _holds_detail(unknown: Alpha, depth: float) -> bool:
    mixed = np.count_nonzero(np.abs(unknown - 0.5) < 0.45)
    return bool(mixed >= _MOST_MIXED[int(depth > 2 * LEAST_LOOSE)] * unknown.size)
