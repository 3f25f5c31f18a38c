"""Pixels to a file's bytes, in the depth and the colour space that suit its format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import OutputError
from mattekit.io import exif, exr, icc, png, psd
from mattekit.io.colour import linear_to_srgb, to_linear_srgb
from mattekit.io.damage import first_line
from mattekit.io.fork import fork_safe
from mattekit.io.formats import Format, format_named
from mattekit.io.layers import Layer, subject_layers
from mattekit.io.metadata import Metadata
from mattekit.io.picture import Picture
from mattekit.io.samples import to_depth
from mattekit.io.vips import MILLIMETRES_PER_INCH, libvips, to_image
from mattekit.messages import Detail
from mattekit.notices import notify

_DEFAULT_RESOLUTION = (72.0, 72.0)
_JPEG_SEGMENT = 60_000


def encode_picture(
    pixels: NDArray[Any],
    format: str,
    *,
    like: Picture | None = None,
    depth: int | None = None,
    keep_metadata: bool = False,
    layers: Sequence[Layer] | None = None,
) -> bytes:
    """Encode a matte (H×W), colours (H×W×3) or colours with straight alpha (H×W×4). See `write_picture`.

    Without `like` or `depth`, uint16 is written with 16 bits and all else with 8. `layers`, lowest first, are
    what the pixels are made of; only PSD holds them.
    """
    kind, pixels = format_named(format), np.atleast_3d(pixels)
    kind.check(depth, alpha=pixels.shape[2] == 4)
    kind.check_size(*pixels.shape[:2])
    if depth is None:
        wanted = like.depth if like else 16 if pixels.dtype == np.uint16 else 8
        depth = 32 if kind.name == "exr" else min(wanted, kind.depths[-1])
    metadata = like.metadata.kept(keep_metadata) if like else Metadata()
    resolution = (like and like.resolution) or _DEFAULT_RESOLUTION
    if kind.name == "exr":
        return exr.encode(*_as_linear_light(pixels, like), metadata, half=depth == 16)
    if kind.layered:
        return _encode_layers(
            pixels, layers or _evident_layers(pixels, like), like, depth, resolution, metadata
        )
    if kind.name == "jpeg" and like and max(len(metadata.exif), len(metadata.xmp)) > _JPEG_SEGMENT:
        notify(f"{like.name} has more metadata than JPEG holds, so only its creator and copyright were kept")
        metadata = like.metadata.kept(everything=False)
    return _encode(*_fitting_profile(*for_display(pixels, like, depth), kind), kind, resolution, metadata)


def _evident_layers(pixels: NDArray[Any], like: Picture | None) -> list[Layer]:
    """A cut-out that is still the size of its picture lies over it."""
    if like and pixels.shape == (*like.colours.shape[:2], 4):
        return subject_layers(like.pixels(), to_depth(pixels, 32))
    return [Layer("Picture", pixels)]


def _encode_layers(
    pixels: NDArray[Any],
    layers: Sequence[Layer],
    like: Picture | None,
    depth: int,
    resolution: tuple[float, float],
    metadata: Metadata,
) -> bytes:
    def stored(pixels: NDArray[Any], notice: bool = False) -> tuple[NDArray[Any], bytes | None]:
        # Photoshop takes floats for linear light.
        return _as_linear_light(pixels, like) if depth == 32 else for_display(pixels, like, depth, notice)

    merged, profile = stored(pixels, notice=True)
    converted = (replace(layer, pixels=stored(layer.pixels)[0]) for layer in layers)
    return psd.encode(
        merged, converted, depth, profile if icc.describes(profile, b"RGB ") else None, resolution, metadata
    )


def for_display(
    pixels: NDArray[Any], like: Picture | None, depth: int, notice: bool = True
) -> tuple[NDArray[Any], bytes | None]:
    """The values to store at this depth, and the profile under which they look as `like` did."""
    if like is None or pixels.shape[2] == 1:
        return to_depth(pixels, depth), None
    profile = like.profile
    if notice and depth < like.depth == 32 and to_depth(pixels, 32).max() > 1.002:
        notify(f"colours above 1 are clipped at {depth} bits: write TIFF or EXR to keep them")
    if like.linear and depth < like.depth:  # too few levels would be left for the shadows
        pixels, profile = linear_to_srgb(to_depth(pixels, 32)), like.shown_profile()
    elif not profile and (like.linear or like.depth < depth == 32):  # viewers differ over untagged floats
        profile = icc.build_profile(icc.SRGB, 1 if like.linear else None)
    return to_depth(pixels, depth), profile


def _as_linear_light(pixels: NDArray[Any], like: Picture | None) -> tuple[NDArray[Any], bytes | None]:
    """Floats in proportion to light, and their profile if it is not linear sRGB's."""
    pixels = to_depth(pixels, 32)
    if like is None or pixels.shape[2] == 1:
        return pixels, None
    if like.linear:
        return pixels, like.profile
    return to_linear_srgb(pixels, like.profile), None


def _fitting_profile(
    pixels: NDArray[Any], profile: bytes | None, kind: Format
) -> tuple[NDArray[Any], bytes | None]:
    """A grey picture's profile fits only a grey file, which a grey cut-out can be."""
    if icc.describes(profile, b"GRAY") and kind.name != "webp":
        red, green, blue = (pixels[..., channel] for channel in range(3))
        if np.array_equal(red, green) and np.array_equal(red, blue):
            return np.ascontiguousarray(pixels[..., 2:]), profile
    return pixels, profile if icc.describes(profile, b"RGB ") else None


@fork_safe
def _encode(
    pixels: NDArray[Any],
    profile: bytes | None,
    kind: Format,
    resolution: tuple[float, float],
    metadata: Metadata,
) -> bytes:
    across, down = (side / MILLIMETRES_PER_INCH for side in resolution)
    image = to_image(pixels, profile).copy(xres=across, yres=down)
    for field, block in (("exif-data", metadata.exif), ("xmp-data", metadata.xmp)):
        if block:
            image.set_type(libvips().GValue.blob_type, field, block)
    # WebP has only EXIF for its resolution.
    keep = "icc" + ",exif" * bool(metadata.exif or kind.name == "webp") + ",xmp" * (kind.name != "png")
    try:
        data = getattr(image, f"{kind.name}save_buffer")(keep=keep, **kind.options)
    except libvips().Error as error:
        raise OutputError(f"cannot encode {kind.name.upper()}", Detail(f": {first_line(error)}")) from error
    if kind.name == "png" and metadata.xmp:
        return png.with_xmp(data, metadata.xmp)
    return exif.add_to_tiff(data, metadata.exif) if kind.name == "tiff" and metadata.exif else data
