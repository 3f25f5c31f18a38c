"""The parts of a subject that the background shows through: glass, clear plastic and spokes."""

import numpy as np

from mattekit.imaging.filling import filled
from mattekit.imaging.filters import colour_length, dilate, erode
from mattekit.imaging.regions import extent, region_areas, region_peaks, regions_touching
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.imaging.trimaps import scale_trimap
from mattekit.methods.transmatting.runner import Runner
from mattekit.models.table import SHEER
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Mask, Trimap

_SURE = 2.0  # a logit that a part must reach somewhere
_LEAST = 0.08  # of the subject's area
_REACH = 0.012  # of the long side
_LIKE_BACKDROP = 0.09

_GREY_PIXELS, _JUDGED_PIXELS = 500**2, 224**2  # of the picture, and of the subject
_FAINT, _SOLID = 0.06, 0.9  # a mask is grey between these
_BROAD = 3  # pixels of the judged copy
_LEAST_GREY, _LEAST_VEILED = 0.2, 0.5  # of the subject, and of its grey
_DENSEST = 0.6  # the mean of that grey


def sure_parts(logits: Floats, mask: Alpha) -> Mask | None:
    """At the mask's size. A hole in a solid thing is worse than solid glass, so only large and sure parts count."""
    large = region_areas(logits > 0) > _LEAST * mask.mean() * logits.size
    kept = large & (region_peaks(np.maximum(logits, 0)) > _SURE)
    if not kept.any():
        return None
    parts = regions_touching(resize(np.where(kept, logits, -np.abs(logits)), *mask.shape) > 0, mask > 0.5)
    return parts if parts.any() else None


def grey_parts(colours: Colours, mask: Alpha) -> Mask | None:
    """Where a soft mask is broadly grey, if the network for glass sees through most of that too.

    Neither is to be believed alone. A mask is also grey where its maker was unsure, and the network takes a shirt of
    the wall's colour for glass.
    """
    mask = resize(mask, *shape_within(colours.shape, _GREY_PIXELS))
    if not (mask > _FAINT).any():
        return None
    part = extent(mask > _FAINT, max(mask.shape) // 20)
    shape = shape_within(mask[part].shape, _JUDGED_PIXELS)
    small = resize(mask[part], *shape)
    subject = small > _FAINT
    grey = dilate(erode(subject & (small < _SOLID), _BROAD), _BROAD)
    if np.count_nonzero(grey) <= _LEAST_GREY * np.count_nonzero(subject) or small[grey].mean() > _DENSEST:
        return None
    # Such a mask fades to nothing in the clearest places, which are enclosed by the rest.
    whole = erode(dilate(subject, 2 * _BROAD), 2 * _BROAD)
    if dilate(whole, _BROAD).all():  # there is no backdrop to compare it with
        return None
    trimap = np.where(dilate(subject, _BROAD), UNKNOWN, BACKGROUND).astype(np.uint8)
    alpha = Runner(SHEER.path, "cpu").matte(resize(resize(colours, *mask.shape)[part], *shape), trimap)
    veiled = (alpha > _FAINT) & (alpha < 0.5)  # what a feathered edge covers is clear or solid
    if veiled[grey].mean() < _LEAST_VEILED:
        return None
    found = regions_touching(dilate(erode(whole & (small < _SOLID), 2), 2), grey)
    parts = np.zeros(mask.shape, bool)
    parts[part] = resize(found, *mask[part].shape) > 0.5
    return parts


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
