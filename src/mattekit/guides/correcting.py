"""Changing part of a selection, and leaving its trimap as it was elsewhere."""

import numpy as np

from mattekit.guides.base import Selection
from mattekit.guides.cache import PictureCache
from mattekit.imaging.resampling import distance_to, resize
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Trimap


def outline_of(selection: Selection, cache: PictureCache) -> Alpha:
    if selection.mask is not None:
        return selection.mask
    return selection.trimap / np.float32(FOREGROUND)


def redrawn(trimap: Trimap, before: Alpha, after: Selection) -> Selection:
    assert after.mask is not None
    changed = (resize(before, *trimap.shape) > 0.5) != (resize(after.mask, *trimap.shape) > 0.5)
    near = distance_to(changed) <= max(trimap.shape) / 100
    return Selection(np.where(near, after.trimap, trimap), after.mask)


def with_strokes(selection: Selection, strokes: Trimap, cache: PictureCache) -> Selection:
    return Selection(np.where(strokes == UNKNOWN, selection.trimap, strokes))
