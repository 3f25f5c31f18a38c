"""Where the network gives way to PAMM: in hair before a smooth backdrop of another colour.

There the colours lie on a line, as PAMM assumes, and its matte is what recomposes the picture. The network can only
add its own guess at the hair's density. It keeps hard edges, beside which PAMM leaves a haze.
"""

import numpy as np

from mattekit.imaging.filling import filled
from mattekit.imaging.filters import box_blur, colour_length, erode, ramp
from mattekit.imaging.resampling import resize
from mattekit.methods.transmatting.hints import Surroundings
from mattekit.methods.transmatting.tiling import cropped
from mattekit.runtime.lanes import BRICK
from mattekit.types import Alpha, Colours

# Each pair is where a condition begins to hold, and where it holds fully.
_SMOOTH = 0.028, 0.01  # the backdrop's roughness, over its distance from the subject's colour
_FLAT = 0.012, 0.005  # the same, where even a single strand is better left to PAMM
_MIXED = 0.2, 0.45  # the share of nearby pixels that are neither clear nor solid
_STRAND = 0.08, 0.25
_ANCHORED = 0.02, 0.1  # nearness to both known regions, far from which PAMM drifts


class Deference:
    """How plain the backdrop is around each cell of a picture."""

    def __init__(self, colours: Colours, surroundings: Surroundings) -> None:
        subject, backdrop = surroundings.nearby
        roughness = colour_length(colours[::BRICK, ::BRICK] - box_blur(backdrop[..., :3], 1))
        roughness = filled(roughness[..., None], erode(backdrop[..., 3] == 1, 1), 4)[..., 0]
        ratio = box_blur(roughness, 1) / (colour_length(subject[..., :3] - backdrop[..., :3]) + 1e-6)
        anchored = ramp(np.minimum(subject[..., 3], backdrop[..., 3]), *_ANCHORED)
        self._plainness = np.dstack([anchored * ramp(ratio, *limits) for limits in (_SMOOTH, _FLAT)])

    def blend(self, own: Alpha, pamm: Alpha, rows: slice, columns: slice) -> Alpha:
        """The network's matte of a part whose edges are multiples of 4, given PAMM's of the whole."""
        cells = (slice(span.start // BRICK, span.stop // BRICK) for span in (rows, columns))
        smooth, flat = np.moveaxis(cropped(self._plainness, *cells), 2, 0)
        if not smooth.any():
            return own
        mixed = box_blur(resize((own > 0.03) & (own < 0.97), *smooth.shape), 1)
        share = np.maximum(smooth * ramp(mixed, *_MIXED), flat * ramp(mixed, *_STRAND))
        # What the network finds wholly clear stays so: there PAMM has only haze, or a shadow.
        return own + resize(share, *own.shape) * ramp(own, 0, 0.02) * (cropped(pamm, rows, columns) - own)
