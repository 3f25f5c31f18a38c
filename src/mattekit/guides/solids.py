"""The solid parts of a transparent subject: lids, labels, stems, hands, and what a jar holds.

Seen through its colours alone, a pale lid might be tinted glass. It takes a network that knows things by sight.
"""

from typing import Final

import numpy as np

from mattekit.guides.features import encoder
from mattekit.imaging.regions import extent, region_areas
from mattekit.imaging.resampling import resize, shape_within
from mattekit.models.converted import MATERIALS
from mattekit.models.session import Session, shared_session
from mattekit.models.table import SOLIDS
from mattekit.types import BACKGROUND, Colours, Floats, Mask, Trimap

SIDE: Final = 64
"""Of the network's `pixels`, and of its answer."""

_PIXELS = 500_000
_SURE = 2.0  # a logit; what is less sure is left to the matting network
_LEAST = 0.004  # of the subject's area; a smaller part is more likely a highlight
_LEAST_CLEAR = 0.04  # of the subject's area


def load_model() -> Session:
    encoder(MATERIALS)
    return shared_session(SOLIDS.path)


def close_look(colours: Colours, subject: Mask) -> tuple[tuple[slice, slice], dict[str, Floats]]:
    """The part of a picture that holds the subject, and the network's inputs: that part, squashed to a square."""
    part = extent(subject, max(subject.shape) // 16)
    square = resize(colours[part], MATERIALS.side, MATERIALS.side).clip(0, 1)
    (tokens,) = encoder(MATERIALS).run(["tokens"], {"picture": square})
    pixels = np.dstack([resize(square, SIDE, SIDE), resize(subject[part], SIDE, SIDE)])
    return part, {"tokens": tokens, "pixels": pixels}


def solid_parts(colours: Colours, trimap: Trimap, mask: Floats) -> Mask | None:
    """Those within a `mask` of any size, at the trimap's size, if there are any."""
    shape = shape_within(trimap.shape, _PIXELS)
    subject, inside = resize(trimap != BACKGROUND, *shape) > 0, resize(mask, *shape) > 0.5
    if not (subject & inside).any():
        return None
    part, inputs = close_look(resize(colours, *shape), subject)
    logits = np.zeros(shape, np.float32)
    logits[part] = resize(load_model().run(["logits"], inputs)[0], *logits[part].shape)
    return None if (solid := sure_solids(logits, inside)) is None else resize(solid, *trimap.shape) > 0.5


def sure_solids(logits: Floats, inside: Mask) -> Mask | None:
    """The user has said that something is see-through. If the network finds nothing that is, it is not believed."""
    area = np.count_nonzero(inside)
    if np.count_nonzero(inside & (logits < 0)) < _LEAST_CLEAR * area:
        return None
    solid = region_areas(inside & (logits > _SURE)) > _LEAST * area
    return solid if solid.any() else None
