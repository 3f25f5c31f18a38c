"""Pixels to a file's bytes."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import OutputError
from mattekit.io import exr
from mattekit.io.atomic import write_bytes
from mattekit.io.fork import fork_safe
from mattekit.io.formats import Format, extension_of, format_named
from mattekit.io.picture import Picture
from mattekit.io.samples import to_depth
from mattekit.io.vips import MILLIMETRES_PER_INCH, first_line, libvips, to_image

_DEFAULT_RESOLUTION = (72.0, 72.0)


def write_picture(
    path: str | os.PathLike[str],
    pixels: NDArray[Any],
    *,
    like: Picture | None = None,
    depth: int | None = None,
) -> None:
    """Write the whole file or nothing, in the format that its name says. See `encode_picture`."""
    write_bytes(path, encode_picture(pixels, extension_of(path), like=like, depth=depth))


def encode_picture(
    pixels: NDArray[Any], format: str, *, like: Picture | None = None, depth: int | None = None
) -> bytes:
    """Encode a matte (H×W), colours (H×W×3) or colours with straight alpha (H×W×4).

    The file takes the resolution of `like`, its profile unless this is a matte, and its depth as far as the
    format can. Without `like` or `depth`, uint16 is written with 16 bits and all else with 8.
    """
    kind, pixels = format_named(format), np.atleast_3d(pixels)
    kind.check(depth, alpha=pixels.shape[2] == 4)
    if depth is None:
        wanted = like.depth if like else 16 if pixels.dtype == np.uint16 else 8
        depth = 32 if kind.name == "exr" else min(wanted, kind.depths[-1])
    if kind.name == "exr":
        return exr.encode(to_depth(pixels, 32), half=depth == 16)
    profile = like.profile if like and pixels.shape[2] > 1 else None
    return _encode(to_depth(pixels, depth), kind, profile, like.resolution if like else None)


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
