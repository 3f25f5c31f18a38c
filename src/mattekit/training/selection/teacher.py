"""A matte for training, from SAM's mask: a plain band, widened where its own matte shows hair."""

import cv2
import numpy as np

from mattekit.imaging.resampling import distance_across, distance_to, resize
from mattekit.imaging.trimaps import trimap_of
from mattekit.methods.manifold.options import ClosedForm
from mattekit.methods.transmatting.options import Auto
from mattekit.types import BACKGROUND, FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Mask, Trimap

_HARD_BAND, _HAIRY_BAND = 1 / 300, 1 / 200  # of the long side, each way
_WIDENINGS = 2


def teach(colours: Colours, logits: Floats, *, hairy: bool) -> Alpha:
    """`logits` may be of any size."""
    inside = resize(logits, *colours.shape[:2]) > 0
    if inside.all() or not inside.any():
        return inside.astype(np.float32)
    width = max(max(inside.shape) * (_HAIRY_BAND if hairy else _HARD_BAND), 2)
    depth = distance_across(inside)
    unknown = depth <= width
    # A thin part or a small hole keeps its core, or nothing would tell the method that it is there.
    core = (depth >= min(width, 2)) & (depth >= cv2.dilate(depth, np.ones((5, 5))) - 0.3) & unknown

    def trimap() -> Trimap:
        known = core | ~unknown
        return trimap_of(known & inside, known & ~inside)

    for _ in range(_WIDENINGS * hairy):
        if np.isin([BACKGROUND, FOREGROUND], so_far := trimap()).all():
            reach = distance_to(_hair(ClosedForm(iterations=7).matte(colours, so_far), so_far, width))
            unknown |= reach <= np.where(inside, 1.2 * width, 2.5 * width)
    return Auto().matte(colours, trimap())


def _hair(alpha: Alpha, trimap: Trimap, width: float) -> Mask:
    """Where the matte is broadly soft, or is still well above 0 at the band's outer limit."""
    window, unknown = (2 * round(width) + 1,) * 2, trimap == UNKNOWN
    soft = (alpha > 0.1) & (alpha < 0.9)
    broadly_soft = soft & (cv2.blur(soft.astype(np.float32), window) > 0.55)
    limit = unknown & (cv2.dilate((trimap == BACKGROUND).view(np.uint8), np.ones((3, 3))) > 0)
    cut_short = limit & (alpha > 0.15)
    return broadly_soft | (cut_short & (cv2.blur(cut_short.astype(np.float32), window) > 0.3 / window[0]))
