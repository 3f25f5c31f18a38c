"""Pixels to a file's bytes, or to a PIL image."""

import os
from collections.abc import Sequence
from dataclasses import replace
from io import TextIOBase
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mattekit.errors import OptionError, OutputError
from mattekit.io import exif, exr, icc, png, psd
from mattekit.io.arrays import from_array
from mattekit.io.atomic import write_bytes, writing
from mattekit.io.colour import change_profile, linear_to_srgb, srgb_to_linear
from mattekit.io.fork import fork_safe
from mattekit.io.formats import Format, extension_of, format_named
from mattekit.io.layers import Layer, subject_layers
from mattekit.io.metadata import Metadata
from mattekit.io.picture import Picture, name_of
from mattekit.io.samples import check_finite, to_depth
from mattekit.io.vips import MILLIMETRES_PER_INCH, first_line, libvips, to_image
from mattekit.messages import Detail
from mattekit.notices import notify

if TYPE_CHECKING:
    from PIL import Image

_DEFAULT_RESOLUTION = (72.0, 72.0)
_JPEG_SEGMENT = 60_000


def write_picture(
    path: str | os.PathLike[str] | IO[bytes],
    pixels: ArrayLike,
    *,
    like: Picture | None = None,
    depth: int | None = None,
    format: str | None = None,
    keep_metadata: bool = False,
) -> None:
    """Write a matte, a picture or a cut-out. A path gets the whole file or nothing.

    Args:
        path: a path, or a binary file object, which is left open.
        pixels: H×W, H×W×3, or H×W×4 with straight alpha.
        like: the picture that they came from. The file takes its depth, profile, resolution, creator and
            copyright. A cut-out written as PSD also takes its pixels, under a layer mask.
        depth: 8, 16, or 32 for floats.
        format: "png", "jpg" and so on. By default the name's extension, or PNG for a file object without one.
        keep_metadata: also keep the camera, the time, the place and the rest of `like`'s metadata.

    Example:
        >>> from io import BytesIO
        >>> file = BytesIO()
        >>> write_picture(file, np.zeros((2, 3, 4)), format="webp")
        >>> file.getvalue()[8:12]
        b'WEBP'
    """
    named = isinstance(path, str | os.PathLike)
    if not named and (isinstance(path, TextIOBase) or not hasattr(path, "write")):
        raise OptionError(
            f"cannot write to {type(path).__name__}: give a path, or a file opened in binary mode"
        )
    name = name_of(path, "the file")
    format = format or (extension_of(name) if named or os.path.splitext(name)[1] else "png")  # noqa: PTH122
    highlights = format_named(format).name == "exr" or 32 in (depth, like and like.depth)
    array = _checked(pixels, f"the array for {name}", highlights)
    data = encode_picture(array, format, like=like, depth=depth, keep_metadata=keep_metadata)
    if isinstance(path, str | os.PathLike):
        write_bytes(path, data)
        return
    with writing(name):
        try:
            while (written := path.write(data)) and written < len(data):  # an unbuffered file may take a part
                data = data[written:]
        except ValueError as error:  # it is closed
            raise OSError(error) from error


def to_pil(pixels: ArrayLike, *, like: Picture | None = None) -> "Image.Image":
    """A matte, a picture or a cut-out as an eight-bit PIL image, in the mode L, RGB or RGBA.

    Args:
        pixels: H×W, H×W×3, or H×W×4 with straight alpha.
        like: the picture that they came from. Its profile and resolution go into the image's `info`.

    Example:
        >>> to_pil(np.full((2, 3, 4), 0.2)).getpixel((0, 0))
        (51, 51, 51, 51)
    """
    from PIL import Image

    array, profile = _for_display(_checked(pixels, "the array", bool(like and like.depth == 32)), like, 8)
    image = Image.fromarray(array[..., 0].copy() if array.shape[2] == 1 else array.copy())
    if icc.describes(profile, b"RGB "):
        image.info["icc_profile"] = profile
    if like and like.resolution:
        image.info["dpi"] = like.resolution
    return image


def _checked(pixels: ArrayLike, name: str, highlights: bool) -> NDArray[Any]:
    array = from_array(pixels, name, highlights=highlights).pixels
    check_finite(array, name)
    return array[..., [0, 0, 0, 1]] if array.shape[2] == 2 else array  # grey and alpha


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
    return _encode(*_fitting_profile(*_for_display(pixels, like, depth), kind), kind, resolution, metadata)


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
        return _as_linear_light(pixels, like) if depth == 32 else _for_display(pixels, like, depth, notice)

    merged, profile = stored(pixels, notice=True)
    converted = (replace(layer, pixels=stored(layer.pixels)[0]) for layer in layers)
    return psd.encode(
        merged, converted, depth, profile if icc.describes(profile, b"RGB ") else None, resolution, metadata
    )


def _for_display(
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
    if like.profile:
        # Profiles stop at white, so each highlight goes through at its own hue.
        peak = (
            np.maximum(pixels[..., :3].max(axis=2, keepdims=True), 1) if like.depth == 32 else np.float32(1)
        )
        pixels = np.dstack(
            [change_profile(pixels[..., :3] / peak, like.profile, None) * peak, pixels[..., 3:]]
        )
    return srgb_to_linear(pixels), None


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
