"""Pixels to a file's bytes."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import OutputError
from mattekit.io import exr
from mattekit.io.arrays import from_array
from mattekit.io.atomic import write_bytes
from mattekit.io.colour import change_profile, describes, linear_to_srgb, srgb_to_linear
from mattekit.io.fork import fork_safe
from mattekit.io.formats import Format, extension_of, format_named
from mattekit.io.picture import Picture
from mattekit.io.samples import check_finite, to_depth
from mattekit.io.vips import MILLIMETRES_PER_INCH, first_line, libvips, to_image
from mattekit.notices import notify
from mattekit.types import Floats

_DEFAULT_RESOLUTION = (72.0, 72.0)


def write_picture(
    path: str | os.PathLike[str],
    pixels: NDArray[Any],
    *,
    like: Picture | None = None,
    depth: int | None = None,
) -> None:
    """Write the whole file or nothing, in the format that its name says. See `encode_picture`."""
    extension, name = extension_of(path), f"the array for {path}"
    highlights = extension == "exr" or 32 in (depth, like and like.depth)
    pixels = from_array(pixels, name, highlights=highlights).pixels
    check_finite(pixels, name)
    if pixels.shape[2] == 2:  # grey and alpha
        pixels = pixels[..., [0, 0, 0, 1]]
    write_bytes(path, encode_picture(pixels, extension, like=like, depth=depth))


def encode_picture(
    pixels: NDArray[Any], format: str, *, like: Picture | None = None, depth: int | None = None
) -> bytes:
    """Encode a matte (H×W), colours (H×W×3) or colours with straight alpha (H×W×4).

    The file takes the resolution of `like`, its profile unless this is a matte, and its depth as far as the
    format can. Without `like` or `depth`, uint16 is written with 16 bits and all else with 8.
    """
    kind, pixels = format_named(format), np.atleast_3d(pixels)
    kind.check(depth, alpha=pixels.shape[2] == 4)
    kind.check_size(*pixels.shape[:2])
    if depth is None:
        wanted = like.depth if like else 16 if pixels.dtype == np.uint16 else 8
        depth = 32 if kind.name == "exr" else min(wanted, kind.depths[-1])
    coloured = like if pixels.shape[2] > 1 else None
    if kind.name == "exr":
        return exr.encode(_as_linear_light(to_depth(pixels, 32), coloured), half=depth == 16)
    if coloured and coloured.depth == 32 and depth < 32:
        if to_depth(pixels, 32).max() > 1.002:
            notify(f"colours above 1 are clipped at {depth} bits: write TIFF or EXR to keep them")
        if coloured.linear:
            pixels = linear_to_srgb(to_depth(pixels, 32))
    pixels, profile = _with_profile(to_depth(pixels, depth), coloured.profile if coloured else None, kind)
    return _encode(pixels, kind, profile, like.resolution if like else None)


def _as_linear_light(pixels: Floats, like: Picture | None) -> Floats:
    """Whole-number pictures are encoded for a display. Floats are taken to be linear already."""
    if like is None or like.depth == 32:
        return pixels
    if like.profile:  # EXR holds none
        pixels = np.dstack([change_profile(pixels[..., :3], like.profile, None), pixels[..., 3:]])
    return srgb_to_linear(pixels)


def _with_profile(
    pixels: NDArray[Any], profile: bytes | None, kind: Format
) -> tuple[NDArray[Any], bytes | None]:
    """A grey picture's profile fits only a grey file, which a grey cut-out can be."""
    if describes(profile, b"GRAY") and kind.name != "webp":
        red, green, blue = (pixels[..., channel] for channel in range(3))
        if np.array_equal(red, green) and np.array_equal(red, blue):
            return np.ascontiguousarray(pixels[..., 2:]), profile
    return pixels, profile if describes(profile, b"RGB ") else None


@fork_safe
def _encode(
    pixels: NDArray[Any], kind: Format, profile: bytes | None, resolution: tuple[float, float] | None
) -> bytes:
    across, down = (side / MILLIMETRES_PER_INCH for side in resolution or _DEFAULT_RESOLUTION)
    image = to_image(pixels, profile).copy(xres=across, yres=down)
    keep = "icc,exif" if kind.name == "webp" else "icc"  # WebP has only EXIF for its resolution
    try:
        return getattr(image, f"{kind.name}save_buffer")(keep=keep, **kind.options)
    except libvips().Error as error:
        raise OutputError(f"cannot encode {kind.name.upper()}: {first_line(error)}") from error
