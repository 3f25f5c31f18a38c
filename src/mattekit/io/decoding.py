"""A file to samples. Formats are known by their content, never by their names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mattekit.errors import InputError, MattingError
from mattekit.io import exr
from mattekit.io.colour import ink_to_light
from mattekit.io.fork import fork_safe
from mattekit.io.samples import Samples, check_size
from mattekit.io.vips import MILLIMETRES_PER_INCH, first_line, libvips

_LOADERS = ("png", "jpeg", "tiff", "webp", "nsgif", "heif", "uhdr")  # libvips would also take SVG and text
_READABLE = "PNG, JPEG, TIFF, WebP, GIF, HEIC, AVIF or EXR"


@fork_safe
def decode(file: Path | bytes, name: str) -> Samples:
    """The first frame of a file, upright, as grey or RGB with or without straight alpha."""
    with _opened(file, name) as stream:
        if _is_exr(stream, name):
            return exr.decode(file, name)
        image = _header(file, stream, name)
        check_size(image.height, image.width, name)
        if _field(image, "heif-compression") == "hevc":  # the one codec that libvips's wheel lacks
            return _decode_heic(stream, name)
        return _decode_with_vips(image)


@fork_safe
def count_pixels(file: Path) -> int:
    """A file's size in pixels, from its header alone; 0 if it is no picture."""
    name = str(file)
    try:
        if not file.is_file():  # a pipe would wait for its writer
            return 0
        with _opened(file, name) as stream:
            if _is_exr(stream, name):
                height, width = exr.measure(file, name)
                return height * width
            image = _header(file, stream, name)
            return image.height * image.width
    except (MattingError, OSError):
        return 0


@contextmanager
def _opened(file: Path | bytes, name: str) -> Iterator[BinaryIO]:
    try:
        with BytesIO(file) if isinstance(file, bytes) else file.open("rb", buffering=0) as stream:
            yield stream
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except libvips().Error as error:
        raise _damaged(name, error) from error


def _damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name} is truncated, damaged or of an unusual kind ({first_line(error)})")


def _is_exr(stream: BinaryIO, name: str) -> bool:
    start = stream.read(len(exr.MAGIC))
    if not start:
        raise InputError(f"{name} is empty")
    stream.seek(0)
    return start == exr.MAGIC


def _header(file: Path | bytes, stream: BinaryIO, name: str) -> Any:
    vips = libvips()
    if isinstance(file, bytes):
        source = vips.Source.new_from_memory(file)
    else:
        source = vips.Source.new_from_descriptor(stream.fileno())
    found = vips.vips_lib.vips_foreign_find_load_source(source.pointer)
    vips.vips_lib.vips_error_clear()  # the loaders that declined would be quoted in the next error
    loader = vips.ffi.string(found).decode() if found else ""
    kind = loader.lower().removeprefix("vipsforeignload")
    if not kind.startswith(_LOADERS):
        raise InputError(f"{name} is damaged, or is not {_READABLE}")
    # libvips's own limits refuse ordinary files: a phone's many tiles, a TIFF in one strip, long metadata.
    limits = {"unlimited": True} if kind.startswith(("heif", "tiff", "png")) else {}
    return vips.Operation.call(loader, source, access="sequential", fail_on="error", **limits)


def _field(image: Any, field: str) -> Any:
    return image.get(field) if image.get_typeof(field) else None


def _resolution(image: Any) -> tuple[float, float] | None:
    across, down = image.xres * MILLIMETRES_PER_INCH, image.yres * MILLIMETRES_PER_INCH
    if image.xres == image.yres == 1:  # libvips's value for none, which it also gives a WebP that has one
        unit = 2.54 if _field(image, "resolution-unit") == "cm" else 1
        texts = (_field(image, f"exif-ifd0-{axis}Resolution") or "" for axis in "XY")
        ratios = (re.match(r"(\d+)/([1-9]\d*)", text) for text in texts)
        across, down = (unit * int(ratio[1]) / int(ratio[2]) if ratio else 0 for ratio in ratios)
    return (across, down) if min(across, down) > 1 else None


def _decode_with_vips(image: Any) -> Samples:
    profile, orientation = _field(image, "icc-profile-data"), _field(image, "orientation") or 1
    resolution = _resolution(image)
    if image.interpretation == "cmyk":
        image, profile = ink_to_light(image), None
    elif image.interpretation in ("lab", "labs", "labq", "xyz"):
        image, profile = image.colourspace("rgb16"), None
    if orientation > 1:
        image = image.copy_memory().autorot()  # turning reads the rows out of order
        resolution = resolution[::-1] if resolution and orientation > 4 else resolution
    pixels = image.numpy().reshape(image.height, image.width, image.bands)
    return Samples(pixels[..., :4], profile, resolution)


def _decode_heic(stream: BinaryIO, name: str) -> Samples:
    import pi_heif

    stream.seek(0)
    try:
        picture = pi_heif.open_heif(stream.read(), convert_hdr_to_8bit=False)  # libheif turns it upright
        return Samples(np.atleast_3d(np.array(picture)), picture.info.get("icc_profile"))
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise _damaged(name, error) from error
