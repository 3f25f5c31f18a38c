"""The public functions: one picture from its guide to its trimap, matte and cut-out.

Every picture, guide and matte may be a path, a file's bytes, a binary file, a PIL image or an array. An array's scale
follows its type: uint8 0..255, uint16 0..65535, float 0..1. Nothing given is changed.
"""

import functools
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar, Unpack, get_args

import numpy as np

from mattekit.errors import InputError
from mattekit.framing import Framing
from mattekit.guides import GuideOptions
from mattekit.imaging.layers import blend, with_alpha
from mattekit.io import Picture, Source, read_matte, read_picture
from mattekit.io.background import is_transparent, read_background
from mattekit.io.picture import name_of
from mattekit.job import CutoutOptions, Job, MatteOptions
from mattekit.methods.base import Method
from mattekit.types import Alpha, Colours, Floats, Trimap

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _strict(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse a keyword that the annotations do not list. A job would take `background`, say, and never use it here."""
    hints = function.__annotations__
    listed = {
        *hints,
        *(
            key
            for hint in hints.values()
            for options in get_args(hint)
            for key in getattr(options, "__optional_keys__", ())
        ),
    }

    @functools.wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for name in kwargs.keys() - listed:
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        return function(*args, **kwargs)

    return checked


@_strict
def make_trimap(image: Source, trimap: Source | None = None, **guides: Unpack[GuideOptions]) -> Trimap:
    """The trimap that the guides become: H×W uint8, 0 background, 128 unknown, 255 foreground.

    A trimap or a mask starts the selection. Clicks and then scribbles correct it, or start it if they are first.
    With none of them, or with only `not_points`, the picture's subject is found.

    Args:
        image: the picture.
        trimap: black is background, white is foreground, any grey is unknown.
        mask: a rough mask or another tool's cut-out, at any size with the picture's proportions.
        points: (x, y) clicks on the subject.
        not_points: (x, y) clicks off it.
        box: (x0, y0, x1, y1) around it.
        scribbles: white strokes keep and black ones remove, on a clear layer or over the picture.
        edge: "hard" keeps a crisp outline, "soft" searches wide for hair, and "auto" judges each place.
        invert: the guide that starts the selection gives what to remove, as a mask whose subject is black does.
        transparent: the subject is glass, smoke or a veil, so its inside is unknown too. A found or clicked subject
            keeps its solid parts, such as a lid.
        labels: a trimap's background, unknown and foreground, as in "0,1,2".

    Example:
        >>> np.unique(mattekit.make_trimap("photo.png", mask="mask.png")).tolist()
        [0, 128, 255]
    """
    return Job.of(trimap, product="trimap", **guides).trimap(image)


@_strict
def estimate_alpha(
    image: Source,
    trimap: Source | None = None,
    method: str | Method = "auto",
    **options: Unpack[MatteOptions],
) -> Alpha:
    """The matte: H×W float32 in 0..1.

    Args:
        image: the picture.
        trimap, options: what to cut out, as for `make_trimap`; `crop`, `size` and `margin`, as for `frame`.
        plate: the same view without the subject. The camera may have moved a little, or changed its exposure.
        method: a name such as "closed-form", or an options object such as `Isomap(neighbours=7)`.

    Example:
        >>> alpha = mattekit.estimate_alpha("photo.png", "trimap.png")
        >>> float(alpha.min()), float(alpha.max())
        (0.0, 1.0)
    """
    return Job.of(trimap, method, **options).matte(image)


@_strict
def cutout(
    image: Source,
    trimap: Source | None = None,
    method: str | Method = "auto",
    **options: Unpack[CutoutOptions],
) -> Floats:
    """The subject's own colours with straight alpha: H×W×4 float32.

    Args:
        image: the picture.
        trimap, method, options: as for `estimate_alpha`.
        shadow: keep the shadow that the subject casts on a plain backdrop or a plate, as black with alpha.
        despill: take a coloured backdrop's hue out of opaque pixels too.

    Example:
        >>> rgba = mattekit.cutout("photo.png", mask="mask.png")
        >>> mattekit.write_picture("cutout.png", rgba)
    """
    return Job.of(trimap, method, **options).cutout(image)


def frame(
    cutout: Source, *, size: str | Sequence[int] | None = None, margin: str | float | None = None
) -> Floats:
    """A cut-out trimmed to its subject, or centred on a canvas: H×W×4 float32. Specks outside its bounds go.

    Args:
        cutout: a picture with straight alpha.
        size: the canvas's width and height, which the subject is scaled to fit. Without it nothing is scaled.
        margin: on each side of the tighter direction: whole pixels, or a share of the canvas as 0.05 or "5%".

    Example:
        >>> rgba = mattekit.cutout("photo.png", "trimap.png")
        >>> mattekit.frame(rgba, size=(300, 200), margin=0.05).shape
        (200, 300, 4)
    """
    framing, layer = Framing.of(size, margin), read_picture(cutout, "the cut-out")
    alpha = np.ones(layer.colours.shape[:2], np.float32) if layer.alpha is None else layer.alpha
    return framing.place(alpha, name=layer.name).cutout(with_alpha(layer.colours, alpha))


def estimate_foreground(image: Source, alpha: Source) -> Colours:
    """The object's colours, free of the old background: H×W×3 float32. Opaque pixels keep theirs exactly.

    Args:
        image: the picture.
        alpha: its matte, of the same size.

    Example:
        >>> alpha = mattekit.estimate_alpha("photo.png", "trimap.png")
        >>> mattekit.estimate_foreground("photo.png", alpha).shape == (*alpha.shape, 3)
        True
    """
    from mattekit import foreground

    return foreground.estimate_foreground(*_colours_and_matte(image, alpha))


def estimate_background(image: Source, alpha: Source) -> Colours:
    """The colours behind the object: H×W×3 float32. Clear pixels keep theirs exactly.

    Args:
        image: the picture.
        alpha: its matte, of the same size.

    Example:
        >>> alpha = mattekit.estimate_alpha("photo.png", "trimap.png")
        >>> mattekit.estimate_background("photo.png", alpha).shape == (*alpha.shape, 3)
        True
    """
    from mattekit import foreground

    return foreground.estimate_colours(*_colours_and_matte(image, alpha))[1]


def composite(
    cutout: Source, background: Source | Sequence[float], *, like: Picture | None = None
) -> Colours:
    """A cut-out over a new background: H×W×3 float32.

    Args:
        cutout: a picture with straight alpha.
        background: a colour ("white", "#ff8800", "255,136,0", or three numbers) or a picture, which is
            scaled to cover the cut-out and cropped about its centre. "transparent" leaves it as it is, H×W×4.
        like: the picture that the cut-out came from, into whose colour space the background is converted.

    Example:
        >>> rgba = mattekit.cutout("photo.png", "trimap.png")
        >>> mattekit.write_picture("on-white.jpg", mattekit.composite(rgba, "white"))
    """
    layer = read_picture(cutout, "the cut-out")
    alpha = np.ones(layer.colours.shape[:2], np.float32) if layer.alpha is None else layer.alpha
    if is_transparent(background):
        return with_alpha(layer.colours, alpha)
    return blend(layer.colours, alpha, read_background(background, like or layer))


def _colours_and_matte(image: Source, alpha: Source) -> tuple[Colours, Alpha]:
    picture, matte = read_picture(image), read_matte(alpha)
    (height, width), (rows, columns) = picture.colours.shape[:2], matte.shape
    if (height, width) != (rows, columns):
        raise InputError(
            f"{name_of(alpha, 'the matte')} is {columns}×{rows} but {picture.name} is {width}×{height}: "
            "they must be the same size"
        )
    return picture.colours, matte
