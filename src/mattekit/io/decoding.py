"""A file's bytes to samples. Formats are known by their content, never by their names."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np

from mattekit.errors import InputError
from mattekit.io import exr
from mattekit.io.fork import fork_safe
from mattekit.io.samples import Samples, check_size
from mattekit.io.vips import MILLIMETRES_PER_INCH, first_line, libvips

_LOADERS = ("png", "jpeg", "tiff", "webp", "gif", "heif", "uhdr")  # libvips would also take SVG and text
_READABLE = "PNG, JPEG, TIFF, WebP, GIF, HEIC, AVIF or EXR"


@fork_safe
def decode(data: bytes, name: str) -> Samples:
    """The first frame of a file, upright, as grey or RGB with or without straight alpha."""
    if data.startswith(exr.MAGIC):
        return exr.decode(data, name)
    image = _open(data, name)
    check_size(image.height, image.width, name)
    with _blaming(name):
        if _field(image, "heif-compression") == "hevc":  # the one codec that libvips's wheel lacks
            return _decode_heic(data)
        return _decode_with_vips(image)


@fork_safe
def measure(data: bytes, name: str) -> tuple[int, int]:
    """The stored height and width, from the header alone."""
    if data.startswith(exr.MAGIC):
        return exr.measure(data, name)
    image = _open(data, name)
    return image.height, image.width


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (libvips().Error, ValueError, EOFError, SyntaxError, RuntimeError) as error:  # pi-heif's four
        raise InputError(f"{name} is truncated or damaged ({first_line(error)})") from error


def _open(data: bytes, name: str) -> Any:
    if not data:
        raise InputError(f"{name} is empty")
    vips = libvips()
    loader = vips.vips_lib.vips_foreign_find_load_buffer(data, len(data))
    kind = vips.ffi.string(loader).decode().lower().removeprefix("vipsforeignload") if loader else ""
    if not kind.startswith(_LOADERS):
        vips.vips_lib.vips_error_clear()
        raise InputError(f"{name} is not a picture that mattekit reads: save it as {_READABLE}")
    with _blaming(name):
        return vips.Image.new_from_buffer(data, "", access="sequential", fail_on="error")


def _field(image: Any, field: str) -> Any:
    return image.get(field) if image.get_typeof(field) else None


def _decode_with_vips(image: Any) -> Samples:
    profile, orientation = _field(image, "icc-profile-data"), _field(image, "orientation") or 1
    resolution = (image.xres * MILLIMETRES_PER_INCH, image.yres * MILLIMETRES_PER_INCH)
    unstated = image.xres == image.yres == 1 or min(resolution) < 1
    deep = image.format != "uchar"
    if image.interpretation == "cmyk":
        image = image.icc_transform(
            "srgb", embedded=True, input_profile="cmyk", intent="perceptual", depth=16 if deep else 8
        )
        profile = None
    elif image.interpretation in ("lab", "labs", "labq", "xyz"):
        image, profile = image.colourspace("rgb16"), None
    if orientation > 1:
        image = image.copy_memory().autorot()  # turning reads the rows out of order
        resolution = resolution[::-1] if orientation > 4 else resolution
    pixels = image.numpy().reshape(image.height, image.width, image.bands)
    most = 2 if image.interpretation in ("b-w", "grey16") and image.bands != 3 else 4
    return Samples(pixels[..., :most], profile, None if unstated else resolution)


def _decode_heic(data: bytes) -> Samples:
    import pi_heif

    picture = pi_heif.open_heif(BytesIO(data), convert_hdr_to_8bit=False)  # libheif turns it upright
    return Samples(np.atleast_3d(np.array(picture)), picture.info.get("icc_profile"))
