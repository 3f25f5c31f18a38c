"""The public functions: one picture from its guide to its trimap, matte and cut-out.

Every picture, guide and matte may be a path, a file's bytes, a PIL image or an array. An array's scale
follows its type: uint8 0..255, uint16 0..65535, float 0..1. Nothing given is changed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mattekit.errors import InputError, OptionError
from mattekit.guides import Guide
from mattekit.io import Picture, Source, read_matte, read_picture
from mattekit.io.background import read_background
from mattekit.io.picture import name_of
from mattekit.methods import resolve
from mattekit.methods.base import Method
from mattekit.methods.manifold.base import PatchMethod
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import FOREGROUND, UNKNOWN, Alpha, Colours, Floats, Trimap

Points = Sequence[Sequence[float]]
Labels = str | Sequence[Any]


def make_trimap(
    image: Source,
    trimap: Source = None,
    *,
    mask: Source = None,
    scribbles: Source = None,
    points: Points | None = None,
    not_points: Points | None = None,
    box: Sequence[float] | None = None,
    transparent: bool = False,
    labels: Labels | None = None,
) -> Trimap:
    """The trimap that a guide becomes: H×W uint8, 0 background, 128 unknown, 255 foreground.

    Args:
        image: the picture.
        trimap: black is background, white is foreground, any grey is unknown.
        mask: a rough mask or another tool's cut-out, at any size with the picture's proportions.
        scribbles: white strokes keep and black ones remove, on a clear layer or over the picture.
        points: (x, y) clicks on the object. They go with `not_points`, off it, and `box`, (x0, y0, x1, y1).
        transparent: the object is glass, smoke or a veil, so its inside is unknown too.
        labels: a trimap's background, unknown and foreground, as in "0,1,2".
    """
    guide = Guide(
        trimap=trimap, mask=mask, scribbles=scribbles, points=points, not_points=not_points, box=box,
        transparent=transparent, labels=labels,
    )  # fmt: skip
    return guide.to_trimap(read_picture(image))


def estimate_alpha(
    image: Source,
    trimap: Source = None,
    method: str | Method = "auto",
    *,
    mask: Source = None,
    scribbles: Source = None,
    points: Points | None = None,
    not_points: Points | None = None,
    box: Sequence[float] | None = None,
    transparent: bool = False,
    labels: Labels | None = None,
) -> Alpha:
    """The matte: H×W float32 in 0..1. `method` is a name or an options object; guides: `make_trimap`."""
    guide = Guide(
        trimap=trimap, mask=mask, scribbles=scribbles, points=points, not_points=not_points, box=box,
        transparent=transparent, labels=labels,
    )  # fmt: skip
    chosen = resolve(method)
    return guided_alpha(read_picture(image), guide, chosen)


def cutout(
    image: Source,
    trimap: Source = None,
    method: str | Method = "auto",
    *,
    mask: Source = None,
    scribbles: Source = None,
    points: Points | None = None,
    not_points: Points | None = None,
    box: Sequence[float] | None = None,
    transparent: bool = False,
    labels: Labels | None = None,
) -> Floats:
    """The object's own colours with straight alpha: H×W×4 float32. Arguments are as for `estimate_alpha`."""
    guide = Guide(
        trimap=trimap, mask=mask, scribbles=scribbles, points=points, not_points=not_points, box=box,
        transparent=transparent, labels=labels,
    )  # fmt: skip
    chosen = resolve(method)
    return guided_cutout(read_picture(image), guide, chosen)


def estimate_foreground(image: Source, alpha: Source) -> Colours:
    """The object's colours, free of the old background: H×W×3 float32. Opaque pixels keep theirs exactly."""
    from mattekit import foreground

    return foreground.estimate_foreground(*_colours_and_matte(image, alpha))


def estimate_background(image: Source, alpha: Source) -> Colours:
    """The colours behind the object: H×W×3 float32. Clear pixels keep theirs exactly."""
    from mattekit import foreground

    return foreground.estimate_colours(*_colours_and_matte(image, alpha))[1]


def composite(cutout: Source, background: Source, *, like: Picture | None = None) -> Colours:
    """A cut-out over a new background: H×W×3 float32.

    Args:
        cutout: a picture with straight alpha.
        background: a colour ("white", "#ff8800", "255,136,0", or three numbers) or a picture, which is
            scaled to cover the cut-out and cropped about its centre.
        like: the picture that the cut-out came from, into whose colour space the background is converted.
    """
    layer = read_picture(cutout, "the cut-out")
    behind = read_background(background, like or layer)
    return blend(
        layer.colours, np.ones(behind.shape[:2], np.float32) if layer.alpha is None else layer.alpha, behind
    )


def guided_alpha(picture: Picture, guide: Guide, method: Method) -> Alpha:
    """`estimate_alpha` of arguments that are already read and checked."""
    return _keeping_holes(_matte(picture, guide, method), picture)


def guided_cutout(picture: Picture, guide: Guide, method: Method) -> Floats:
    """`cutout` of arguments that are already read and checked."""
    from mattekit import foreground

    matte = _matte(picture, guide, method)
    colours, alpha = foreground.estimate_foreground(picture.colours, matte), _keeping_holes(matte, picture)
    rgba = np.empty((*alpha.shape, 4), np.float32)

    def interleave(start: int, stop: int) -> None:
        for channel in range(3):  # numpy is slow over a last axis of three
            rgba[start:stop, :, channel] = colours[start:stop, :, channel]
        rgba[start:stop, :, 3] = alpha[start:stop]

    parallel_ranges(interleave, len(rgba), rows_per_piece(rgba.shape[1]))
    return rgba


def blend(colours: Colours, alpha: Alpha, background: Colours) -> Colours:
    """αF + (1 − α)B, which is exact where α is 0 or 1."""
    out = np.empty(colours.shape, np.float32)

    def mix(start: int, stop: int) -> None:
        cover = alpha[start:stop, :, None]
        out[start:stop] = cover * colours[start:stop] + (1 - cover) * background[start:stop]

    parallel_ranges(mix, len(out), rows_per_piece(alpha.shape[1]))
    return out


def check_pairing(guide: Guide, method: Method) -> None:
    """Refuse a guide and a method that cannot work together on any picture."""
    if guide.transparent and isinstance(method, PatchMethod):
        raise OptionError(
            f"--transparent leaves no known foreground, so {method.name} could only return a constant: "
            "use the method auto"
        )


def _matte(picture: Picture, guide: Guide, method: Method) -> Alpha:
    check_pairing(guide, method)
    trimap = guide.to_trimap(picture)
    unknown = np.count_nonzero(trimap == UNKNOWN)
    if unknown == 0:
        return (trimap == FOREGROUND).astype(np.float32)
    if unknown == trimap.size:
        name = name_of(guide.trimap, "the trimap")
        raise InputError(
            f"{name} has no background, so with --transparent it is all unknown: mark some background"
            if guide.transparent
            else f"{name} is all unknown: mark some background in black and some foreground in white"
        )
    return method.matte(picture.shown(), trimap)


def _keeping_holes(matte: Alpha, picture: Picture) -> Alpha:
    """What was transparent stays so. Its colours were never mixed with a background, so this comes last."""
    return matte if picture.alpha is None else matte * picture.alpha


def _colours_and_matte(image: Source, alpha: Source) -> tuple[Colours, Alpha]:
    picture, matte = read_picture(image), read_matte(alpha)
    (height, width), (rows, columns) = picture.colours.shape[:2], matte.shape
    if (height, width) != (rows, columns):
        raise InputError(
            f"{name_of(alpha, 'the matte')} is {columns}×{rows} but {picture.name} is {width}×{height}: "
            "they must be the same size"
        )
    return picture.colours, matte
