"""The trimap around a mask: narrow at a hard edge, wide in hair, and open where the subject is see-through.

A small network sees the picture and the mask, and says of each pixel how likely it is to be background, mixed or
foreground. Whatever it is not sure of is left for the method.
"""

from typing import Final, NamedTuple

import numpy as np

from mattekit.guides.base import Edge
from mattekit.imaging.filters import dilate, erode
from mattekit.imaging.regions import regions_touching
from mattekit.imaging.resampling import distance_across, distance_to, resize, shape_within
from mattekit.imaging.trimaps import scale_trimap, trimap_of
from mattekit.models.session import Session, shared_session
from mattekit.models.table import EDGES
from mattekit.runtime.threads import thread_count
from mattekit.types import Alpha, Colours, Floats, Mask, Trimap

JUDGED_PIXELS: Final = 500_000  # a larger picture is judged at this size, so that lengths below grow with it
STRIDE: Final = 16


class _Search(NamedTuple):
    """How readily a pixel is left unknown. Lengths are in pixels of the judged copy.

    Attributes:
        sure: how well the network must agree with the mask for a pixel to be known.
        surer: the same, in hair and where the mask is itself in doubt.
        broad: the radius of a mixed place that is taken for hair.
        reach: from the mask's edge, beyond which the mask is believed; four times as far in hair.
        margin: added all round.
    """

    sure: float
    surer: float
    broad: int
    reach: float
    margin: float


_SEARCHES: Final = {"auto": _Search(0.6, 0.9, 6, 8, 1), "soft": _Search(0.85, 0.95, 4, 16, 3)}
_PURE = 0.1  # how near to 0 or 1 the alpha of a core must be
_HARD = 1.5  # pixels on each side of a hard edge


def load_model() -> Session:
    return shared_session(EDGES.path, threads=thread_count())


def trimap_from_mask(colours: Colours, mask: Alpha, edge: Edge = "auto") -> Trimap:
    """The trimap, at the picture's size, for a hard or soft mask of any size."""
    size = shape_within(colours.shape, JUDGED_PIXELS)
    mask = resize(mask, *size)
    regions, alpha = _judged(resize(colours, *size), mask)
    return scale_trimap(_drawn(regions, alpha, mask, edge), *colours.shape[:2])


def _judged(colours: Colours, mask: Alpha) -> tuple[Floats, Alpha]:
    """The network's chances of background, mixed and foreground, 3×H×W, and its own estimate of the matte."""
    height, width = mask.shape
    padding = [(0, -height % STRIDE), (0, -width % STRIDE), (0, 0)]
    pixels = np.pad(np.dstack([colours, mask]).clip(0, 1), padding, mode="edge")
    regions, alpha = load_model().run(["regions", "alpha"], {"pixels": pixels})
    return regions[:, :height, :width], alpha[:height, :width]


def _drawn(regions: Floats, alpha: Alpha, mask: Alpha, edge: Edge) -> Trimap:
    """The mask says what the subject is: only what is joined to its outline can change."""
    inside = mask > 0.5
    depth = distance_across(inside)
    if edge == "hard":  # so narrow a band cannot hold the mask's error, so the outline itself is moved
        inside ^= regions_touching((alpha > 0.5) != inside, depth <= 2)
        depth = distance_across(inside)
        unknown = depth <= _HARD
    else:
        unknown = _doubted(regions, alpha, mask, depth, _SEARCHES[edge])
    # A thin part or a small hole keeps its core, or nothing would tell the method that it is there.
    unknown &= ~((depth >= 2) & (depth >= dilate(depth, 2)) & (np.abs(alpha - inside) < _PURE))
    return trimap_of(~unknown & inside, ~unknown & ~inside)


def _doubted(regions: Floats, alpha: Alpha, mask: Alpha, depth: Floats, search: _Search) -> Mask:
    agreement, near = np.where(mask > 0.5, regions[2], regions[0]), depth <= search.reach
    # Hair thins out gradually, so around a broadly mixed place a slighter doubt is enough.
    hairy = np.maximum(distance_to(erode(regions[1] > 0.5, search.broad)), depth) <= 4 * search.reach
    wary = hairy | (np.abs(mask - 0.5) < 0.3)
    # A wire fades out of a coarse mask, so one that the network sees is followed while any trace of it is left.
    seen = alpha > 0.5
    wires = dilate(seen & ~dilate(erode(seen, 2), 4) & (mask > 0.1), 2)
    doubted = (agreement < np.where(wary, search.surer, search.sure)) & (near | hairy | wires)
    joined = regions_touching(doubted | (depth <= 1), depth <= 2)
    return distance_to(joined) <= search.margin
