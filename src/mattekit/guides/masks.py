"""Masks as other tools save them."""

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.guides.canvas import COLOURFUL, Bytes, Canvas
from mattekit.imaging.filters import channel_range, dilate
from mattekit.imaging.resampling import resize
from mattekit.imaging.trimaps import trimap_of
from mattekit.io import Picture, Source
from mattekit.io.samples import to_depth, to_floats
from mattekit.notices import notify
from mattekit.types import Alpha, Trimap

_STRAYS = 2e-5  # the share of pixels, beyond two, that may lie outside a mask's levels
_PLATEAU = 0.1  # of a side's pixels, at one value
_LAST_LABEL = 32  # an integer up to this is a class's number, since as a grey it could hardly be seen


def read_mask(source: Source, picture: Picture) -> Alpha:
    """How far each pixel belongs to the object, at the mask's own size.

    The brighter level is the object, so a mask of 0 and 1, or of one colour on black, needs no option.
    """
    canvas = Canvas.read(source, "the mask", picture)
    cutout = canvas.opacity is not None and _is_a_cutout(canvas.paint, canvas.opacity, picture)
    levels = canvas.opacity if canvas.opacity is not None and cutout else _brightness(canvas)
    values, counts = np.unique(_sample(levels), return_counts=True)
    if len(values) < 2:  # the object may be too small for the sample
        values, counts = np.unique(levels, return_counts=True)
    if not cutout and (labelled := _from_labels(levels, values, counts, canvas)) is not None:
        return labelled
    black, white = _ends(np.minimum(to_floats(values[None])[0], 1), counts)
    if black >= white / 2:
        content = "everything" if white else "nothing"
        raise InputError(f"{canvas.name} selects {content}: make the object white and the rest black")
    mask = to_floats(levels)
    if black or white < 1:
        mask -= black
        mask /= white - black
    return mask.clip(0, 1, out=mask)


def own_trimap(mask: Alpha, picture: Picture) -> Trimap | None:
    """All that can be seen of a cut-out that is given as its own mask; `None` for any other mask.

    Its colours hold no background to matte against, and a second matte would multiply the first.
    """
    if picture.alpha is None or not picture.alpha.any():
        return None
    own = _sample(resize(picture.alpha, *mask.shape)) / picture.alpha.max()
    if (np.abs(_sample(mask) - own) > 0.05).mean() > 0.001:
        return None
    notify(
        f"{picture.name} is already cut out by this mask, so it stays as it is: to refine it, give the photograph"
    )
    return trimap_of(picture.alpha > 0, picture.alpha == 0)


def _sample(pixels: NDArray) -> NDArray:
    step = max(int((pixels.shape[0] * pixels.shape[1] / 250_000) ** 0.5), 1)
    return pixels[::step, ::step]


def _is_a_cutout(paint: NDArray, opacity: Bytes, picture: Picture) -> bool:
    """Whether the transparency is the mask, and not a gap in a mask painted in black and white."""
    if opacity.min() >= 128:
        return False
    seen, tones = _sample(opacity) > 127, to_depth(_sample(paint), 8)
    if not seen.any():
        return True
    brightness = channel_range(tones)[1][seen]
    top = int(brightness.max())
    dark, light = (brightness < COLOURFUL).mean(), (brightness > max(top - COLOURFUL, 2 * COLOURFUL)).mean()
    # The less that is clear, the less likely it is to be all that should go.
    if min(dark, light) < 0.001 or dark + light < (0.5 if seen.mean() > 0.95 else 0.9):
        return True
    photograph = to_depth(resize(_sample(picture.colours), *seen.shape), 8)
    return bool(
        (np.abs(channel_range(photograph)[1][seen] - brightness.astype(int)) < COLOURFUL).mean() > 0.9
    )


def _brightness(canvas: Canvas) -> NDArray:
    if canvas.paint.shape[2] > 1:
        lowest, highest = channel_range(to_depth(_sample(canvas.paint), 8))
        flat = (highest < COLOURFUL) | (highest > int(highest.max()) - COLOURFUL // 2)
        few = len(np.unique(highest)) <= 4
        if (highest - lowest > COLOURFUL).mean() > 0.01 and (
            (flat.mean() < 0.9 and not few) or highest.min() >= COLOURFUL
        ):
            raise InputError(
                f"{canvas.name} is in colour and has no transparency, so it is not a mask: "
                "give white on black, or a cut-out that kept its alpha channel"
            )
    brightness = channel_range(canvas.paint)[1]
    return brightness if canvas.opacity is None else brightness * (canvas.opacity > 127)


def _from_labels(levels: NDArray, values: NDArray, counts: NDArray, canvas: Canvas) -> Alpha | None:
    """A data set's mask: 0, the objects' numbers or colours, and a brighter outline where nobody is sure."""
    common = values[counts > _STRAYS * counts.sum() + 2]
    if levels.dtype.kind == "f" or not 2 < len(common) <= 8 or common[0] != 0:
        return None
    lowest, highest = channel_range(_sample(canvas.tones()))
    if common[-2] > _LAST_LABEL and not (highest - lowest > COLOURFUL).any():
        return None
    outline, nothing = levels == common[-1], levels == 0
    objects, beside_nothing = ~(outline | nothing), dilate(nothing, 1)
    if common[-1] > _LAST_LABEL:
        if np.count_nonzero(objects & beside_nothing) < 0.25 * np.count_nonzero(outline & beside_nothing):
            return objects + outline * np.float32(0.5)
        if np.count_nonzero(objects) < 0.1 * np.count_nonzero(outline):
            return None  # a white object, with a trace of something else
    raise InputError(
        f"{canvas.name} holds {canvas.main_values()}, and any of them might be the object: "
        "make the object white and the rest black"
    )


def _ends(values: NDArray, counts: NDArray) -> tuple[float, float]:
    """The levels that were meant as black and white. Ringing and stray pixels lie beyond them."""
    ranks, strays = counts.cumsum(), _STRAYS * counts.sum() + 2
    low, high = values[np.searchsorted(ranks, [strays + 1, ranks[-1] - strays]).clip(0, len(values) - 1)]
    if low >= high:
        return float(values[0]), float(values[-1])
    position = (values - low) / (high - low)
    dark, light = (
        values[near & (counts >= _PLATEAU * counts[side].sum())]
        for near, side in ((position < 0.25, position < 0.5), (position > 0.75, position >= 0.5))
    )
    return float(dark[0] if len(dark) else low), float(light[-1] if len(light) else high)
