"""The parts of a subject that the background shows through: glass, clear plastic and spokes."""

import numpy as np

from mattekit.imaging.filling import filled
from mattekit.imaging.filters import colour_length
from mattekit.imaging.regions import region_areas, region_peaks, regions_touching
from mattekit.imaging.resampling import distance_to, resize
from mattekit.imaging.trimaps import scale_trimap
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Mask, Trimap

_SURE = 2.0  # a logit that a part must reach somewhere
_LEAST = 0.08  # of the subject's area
_REACH = 0.012  # of the long side
_LIKE_BACKDROP = 0.09


def sure_parts(logits: Floats, mask: Alpha) -> Mask | None:
    """At the mask's size. A hole in a solid thing is worse than solid glass, so only large and sure parts count."""
    large = region_areas(logits > 0) > _LEAST * mask.mean() * logits.size
    kept = large & (region_peaks(np.maximum(logits, 0)) > _SURE)
    if not kept.any():
        return None
    parts = regions_touching(resize(np.where(kept, logits, -np.abs(logits)), *mask.shape) > 0, mask > 0.5)
    return parts if parts.any() else None


def opened(colours: Colours, trimap: Trimap, see_through: Mask) -> tuple[Trimap, Mask]:
    """The trimap with some parts left unknown, and those parts at its size.

    The parts are only roughly placed. Any backdrop that is left beside them, and any sliver of foreground, would come
    out as a solid scrap, so those are opened too.
    """
    shape, reach = see_through.shape, _REACH * max(see_through.shape)
    small, labels = resize(colours, *shape), scale_trimap(trimap, *shape)
    backdrop = colour_length(small - filled(small, labels == BACKGROUND, 1)) < _LIKE_BACKDROP
    backdrop &= (labels != BACKGROUND) & (distance_to(see_through) < 7 * reach)
    distance = distance_to(regions_touching(see_through | backdrop, see_through))
    solid = (labels == FOREGROUND) & (distance > reach)
    sliver = (distance < 3 * reach) & (distance_to(distance_to(~solid) > reach) > reach + 2)
    doubted = resize((distance <= reach) | sliver, *trimap.shape) > 0.5
    parts = resize(see_through, *trimap.shape) > 0.5
    return np.where((doubted & (trimap == FOREGROUND)) | parts, np.uint8(UNKNOWN), trimap), parts
