"""White strokes keep and black ones remove. They lie on a clear layer, a flat canvas or the picture."""

import numpy as np

from mattekit.errors import InputError
from mattekit.guides.canvas import COLOURFUL, Bytes, Canvas, fit_trimap
from mattekit.imaging.filters import channel_range, count_around, dilate, erode
from mattekit.imaging.resampling import resize
from mattekit.imaging.trimaps import trimap_of
from mattekit.io import Picture, Source
from mattekit.io.samples import to_depth
from mattekit.types import Floats, Mask, Trimap

_INK = 40  # how far from pure black or white a stroke may be, out of 255


def read_scribbles(source: Source, picture: Picture, transparent: bool = False) -> Trimap:
    """A trimap of the picture's size in which the strokes are known. They must mark both sides."""
    return _read(source, picture, ("black",) if transparent else ("black", "white"))


def read_strokes(source: Source, picture: Picture) -> Trimap:
    """The same for strokes that correct a selection, of which one colour is enough."""
    return _read(source, picture, ())


def _read(source: Source, picture: Picture, needed: tuple[str, ...]) -> Trimap:
    canvas = Canvas.read(source, "the scribbled picture", picture, outlines=False)
    tones = canvas.tones()
    if canvas.opacity is None or _is_the_pictures(canvas.opacity, picture):
        white, black = _strokes_over(picture, tones, canvas)
    else:
        white, black = _strokes_on_layer(tones, canvas.opacity > 127, canvas.name)
    for strokes, colour, role in ((black, "black", "remove"), (white, "white", "keep")):
        if not strokes.any() and colour in needed:
            raise InputError(
                f"no {colour} strokes were found in {canvas.name}: mark what to {role} in {colour}, "
                f"on a clear layer if the picture is {colour} there"
            )
    if not (white.any() or black.any()):
        raise InputError(f"no strokes were found in {canvas.name}: paint white to keep and black to remove")
    return fit_trimap(trimap_of(white, black), canvas.name, picture)


def _like(array: Floats, other: Bytes) -> Bytes:
    """Part of the picture, at the size and depth of the scribbles."""
    return to_depth(array if array.shape[:2] == other.shape[:2] else resize(array, *other.shape[:2]), 8)


def _difference(first: Bytes, second: Bytes) -> Bytes:
    return np.maximum(first, second) - np.minimum(first, second)


def _is_the_pictures(opacity: Bytes, picture: Picture) -> bool:
    """Whether the transparency came with the picture that was painted over."""
    if picture.alpha is None:
        return False
    return bool(
        (_difference(_like(picture.alpha, opacity), opacity) > 127).mean() < (opacity < 128).mean() / 2
    )


def _strokes_on_layer(tones: Bytes, painted: Mask, name: str) -> tuple[Mask, Mask]:
    lowest, highest = channel_range(tones)
    if np.count_nonzero(painted & (highest - lowest > COLOURFUL)) > 0.02 * np.count_nonzero(painted):
        raise InputError(f"{name} has coloured strokes: paint white to keep and black to remove")
    return painted & (lowest >= 255 - _INK), painted & (highest <= _INK)


def _strokes_over(picture: Picture, tones: Bytes, canvas: Canvas) -> tuple[Mask, Mask]:
    """A stroke is black or white that the picture itself does not have there."""
    lowest, highest = channel_range(tones)
    white, black = lowest >= 255 - _INK, highest <= _INK
    bare = ~dilate(white | black, 2)
    shown = np.True_ if canvas.opacity is None else canvas.opacity > 127
    bare &= shown
    change = channel_range(_difference(tones, _like(picture.colours, tones)))[1]
    sample = (change[bare] if bare.any() else change.ravel())[:: change.size // 50_000 + 1]
    typical, noise = np.percentile(sample, [50, 95])
    if typical > _INK / 2:
        if not bare.any() or np.percentile(highest[bare], 95) - np.percentile(lowest[bare], 5) > _INK:
            raise InputError(
                f"{canvas.name} is not {picture.name} with strokes on it: "
                "paint them on that picture, a clear layer or flat grey"
            )
        return white, black
    slack = int(min(2 * noise, _INK))
    white, black = shown & (lowest >= 255 - slack), shown & (highest <= slack)
    return _whole_strokes(white, change > slack, slack), _whole_strokes(black, change > slack, slack)


def _whole_strokes(inked: Mask, changed: Mask, slack: int) -> Mask:
    """Close the gaps where a stroke crossed its own colour, and drop the specks that compression left."""
    strokes = inked & changed
    if slack:
        strokes &= count_around(strokes, 2) > 4
    return inked & erode(dilate(strokes, 1), 1)
