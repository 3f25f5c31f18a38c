"""Masks as other tools save them."""

import numpy as np

from mattekit.errors import InputError
from mattekit.guides.canvas import COLOURFUL, Canvas
from mattekit.imaging.filters import channel_range
from mattekit.io import Picture, Source
from mattekit.io.samples import to_floats
from mattekit.types import Alpha


def read_mask(source: Source, picture: Picture) -> Alpha:
    """How far each pixel belongs to the object, at the mask's own size.

    The strongest value is the object, so a mask of 0 and 1, or of one colour on black, needs no option.
    """
    canvas = Canvas.read(source, "the mask", picture)
    mask = to_floats(_levels(canvas))
    if mask.max() > 1:
        np.minimum(mask, 1, out=mask)
    weakest, strongest = mask.min(), mask.max()
    if weakest >= strongest / 2:
        content = "everything" if strongest else "nothing"
        raise InputError(f"{canvas.name} selects {content}: make the object white and the rest black")
    return (mask - weakest) / (strongest - weakest) if weakest or strongest < 1 else mask


def _levels(canvas: Canvas) -> np.ndarray:
    if canvas.opacity is not None and canvas.opacity.min() < 128:
        return canvas.opacity
    if canvas.paint.shape[2] == 1:
        return canvas.paint[..., 0]
    lowest, highest = channel_range(canvas.tones())
    flat = (highest < COLOURFUL) | (highest > int(highest.max()) - COLOURFUL // 2)
    if (highest - lowest > COLOURFUL).mean() > 0.01 and (flat.mean() < 0.9 or highest.min() >= COLOURFUL):
        raise InputError(
            f"{canvas.name} is in colour and has no transparency, so it is not a mask: "
            "give white on black, or a cut-out that kept its alpha channel"
        )
    return channel_range(canvas.paint)[1]
