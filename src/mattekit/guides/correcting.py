"""Changing part of a selection, and leaving its trimap as it was elsewhere."""

import math
from collections.abc import Sequence

import numpy as np

from mattekit.guides import band
from mattekit.guides.base import Edge, Selection
from mattekit.imaging.filters import dilate, erode
from mattekit.imaging.regions import extent, regions_touching
from mattekit.imaging.resampling import distance_to, resize, shape_within
from mattekit.imaging.trimaps import scale_trimap, trimap_of
from mattekit.methods.manifold.options import ClosedForm
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Mask, Trimap

_ROUGH_PIXELS = 160_000  # the size at which an outline is worked out
_BAND_REACH = 1 / 25  # of the long side: how far from a change its band, or the band that it ends, may lie
_CONTEXT = 32  # pixels that the edge network is shown beyond that
_STROKE_REACH = 1 / 4  # of the long side: how far a stroke spreads over its own colours
_COLOUR_CELLS = 32  # along each channel. A stroke's colours are its own cells and those next to them


def outline_of(selection: Selection, colours: Colours) -> Alpha:
    """The selection as a mask of any size. A trimap has none of its own, so it is matted roughly."""
    if selection.mask is not None:
        return selection.mask
    shape = shape_within(selection.trimap.shape, _ROUGH_PIXELS)
    return _rough_mask(resize(colours, *shape), scale_trimap(selection.trimap, *shape))


def redrawn(trimap: Trimap, before: Alpha, after: Alpha, colours: Colours, edge: Edge) -> Selection:
    """`trimap`, whose outline was `before`, with a new band around the places where `after` has moved that.

    Around an addition no pixel becomes less foreground, and around a removal none becomes more.
    """
    shape = shape_within(trimap.shape, band.JUDGED_PIXELS)
    mask = resize(after, *shape)
    was, now = resize(before, *shape) > 0.5, mask > 0.5
    if np.array_equal(was, now):
        return Selection(trimap, after)
    reach = _BAND_REACH * max(shape)
    part = extent(was != now, math.ceil(reach) + _CONTEXT, band.STRIDE)
    old, new = scale_trimap(trimap, *shape), trimap_of(now, ~now)
    new[part] = band.trimap_from_mask(resize(colours, *shape)[part], mask[part], edge)
    # An edge that has not moved keeps its own band, however near it is to one that has.
    limit = np.minimum(distance_to(_edge(now[part]) & _edge(was[part])), reach)
    for side, label, combine in ((now, FOREGROUND, np.maximum), (~now, BACKGROUND, np.minimum)):
        if (changed := side & (was != now)).any():
            near = np.zeros(shape, bool)
            near[part] = distance_to(changed[part]) <= limit
            old[near] = combine(old[near], new[near])
            # What is left of a wide band, now cut off from the other side, would come out as specks.
            others = old != label
            stranded = _joined(others, others & dilate(near, 1)) & ~_joined(others, others & ~side)
            taken = near | (dilate(stranded, 1) & (new == label))
            bound = np.where(taken, new, np.uint8(FOREGROUND - label))
            trimap = combine(trimap, scale_trimap(bound, *trimap.shape))
    return Selection(trimap, after)


def confined(selection: Selection, box: Sequence[float], elsewhere: Selection | None = None) -> Selection:
    """With no more outside the box than `elsewhere` has there, which by default is nothing."""
    assert selection.mask is not None
    shape = selection.trimap.shape
    inside = slice(math.floor(box[1]), math.ceil(box[3])), slice(math.floor(box[0]), math.ceil(box[2]))
    mask = resize(selection.mask, *shape)
    most_trimap, most_mask = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
    if elsewhere is not None and elsewhere.mask is not None:
        most_trimap, most_mask = elsewhere.trimap.copy(), resize(elsewhere.mask, *shape)
    most_trimap[inside], most_mask[inside] = FOREGROUND, 1
    return Selection(
        np.minimum(selection.trimap, most_trimap), np.minimum(mask, most_mask), selection.see_through
    )


def spread_strokes(trimap: Trimap, outline: Alpha, strokes: Trimap, colours: Colours) -> Alpha | None:
    """The outline once each stroke that contradicts the trimap has taken what it lies on; `None` if none does.

    A stroke opens the pixels of its own colours that are joined to it, and a rough matte then shares those out.
    """
    shape = shape_within(trimap.shape, _ROUGH_PIXELS)
    contrary = np.where((trimap != UNKNOWN) & (trimap != strokes), strokes, np.uint8(UNKNOWN))
    if (contrary == UNKNOWN).all():
        return None
    small = resize(colours, *shape)
    trial, strokes, contrary = (scale_trimap(each, *shape) for each in (trimap, strokes, contrary))
    seeds = {label: contrary == label for label in (FOREGROUND, BACKGROUND) if (contrary == label).any()}
    opened = {label: _like_the_stroke(small, seed, trial != label) for label, seed in seeds.items()}
    for label, region in opened.items():
        trial[region & (trial != label)] = UNKNOWN
    kept = _rough_mask(small, np.where(strokes == UNKNOWN, trial, strokes)) > 0.5
    for label, seed in seeds.items():
        taken = _joined(opened[label] & (kept == (label == FOREGROUND)), seed)
        # A pixel more, or a seam would stay along the old edge.
        share = resize(dilate(taken, 1), *outline.shape)
        outline = np.maximum(outline, share) if label == FOREGROUND else np.minimum(outline, 1 - share)
    return outline


def _edge(mask: Mask) -> Mask:
    return dilate(mask, 1) ^ erode(mask, 1)


def _rough_mask(colours: Colours, trimap: Trimap) -> Alpha:
    """Without both known regions, as with glass, the unknown region stands for the missing one."""
    if trimap.max() != FOREGROUND:
        return (trimap != BACKGROUND).astype(np.float32)
    if trimap.min() != BACKGROUND:
        return (trimap == FOREGROUND).astype(np.float32)
    return (ClosedForm().matte(colours, trimap) > 0.5).astype(np.float32)


def _like_the_stroke(colours: Colours, stroke: Mask, allowed: Mask) -> Mask:
    """The pixels of a stroke's colours that are joined to it, with a rim and without pinholes."""
    cells = tuple((colours.clip(0, 1) * (_COLOUR_CELLS - 1)).round().astype(np.intp).transpose(2, 0, 1) + 1)
    palette = np.zeros((_COLOUR_CELLS + 2,) * 3, bool)
    palette[tuple(channel[stroke] for channel in cells)] = True
    for axis in range(3):
        palette |= np.roll(palette, 1, axis) | np.roll(palette, -1, axis)
    near = distance_to(stroke) <= _STROKE_REACH * max(stroke.shape)
    return dilate(_joined(palette[cells] & near & allowed, stroke), 2)


def _joined(region: Mask, seeds: Mask) -> Mask:
    """The seeds, and the parts of a region that touch them."""
    return regions_touching(region | seeds, seeds)
