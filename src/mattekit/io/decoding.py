"""A file to samples. Formats are known by their content, never by their names."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError, MattingError
from mattekit.io import exif, exr, heif, icc, jpeg, pillow, png, psd, tiff
from mattekit.io.colour import cmyk_to_srgb, lab_to_srgb
from mattekit.io.damage import damaged
from mattekit.io.fork import fork_safe
from mattekit.io.metadata import Metadata
from mattekit.io.samples import Samples, check_size, stated_resolution, to_depth, upright
from mattekit.io.signatures import HEAD, kind_of
from mattekit.io.vips import MILLIMETRES_PER_INCH, libvips

_PILLOW_PLUGINS = {"bmp": "Bmp", "tga": "Tga", "ppm": "Ppm", "animated avif": "Avif"}


@fork_safe
def decode(file: Path | bytes, name: str) -> Samples:
    """The first frame of a file, upright, as grey or RGB with or without straight alpha."""
    with _opened(file, name) as stream:
        samples = _decode(kind_of(stream.read(HEAD), name), file, stream, name)
    return replace(samples, linear=samples.linear or icc.is_linear(samples.profile))


@fork_safe
def count_pixels(file: Path | bytes) -> int:
    """A file's size in pixels, from its header alone; 0 if it is no picture."""
    name = "the picture"
    try:
        if isinstance(file, Path) and not file.is_file():  # a pipe would wait for its writer
            return 0
        with _opened(file, name) as stream:
            kind = kind_of(head := stream.read(HEAD), name)
            if kind in ("exr", "psd"):
                return exr.count_pixels(file, name) if kind == "exr" else math.prod(psd.measure(head))
            if kind == "tiff" and tiff.Layout.read(stream, name).needs_pillow:
                image = pillow.open_as("Tiff", stream, name)
            elif kind in _PILLOW_PLUGINS:
                image = pillow.open_as(_PILLOW_PLUGINS[kind], stream, name)
            else:
                image = _header(kind, file, stream)
            return image.height * image.width
    except (MattingError, OSError):
        return 0


def _decode(kind: str, file: Path | bytes, stream: BinaryIO, name: str) -> Samples:
    match kind:
        case "exr":
            return exr.decode(file, name)
        case "psd":
            return psd.decode(_whole(stream), name)
        case "bmp" | "tga" | "ppm":
            return pillow.decode(_PILLOW_PLUGINS[kind], stream, name)
        case "animated avif":
            samples = pillow.decode(_PILLOW_PLUGINS[kind], stream, name)
            return replace(samples, profile=samples.profile or heif.coded_profile(_whole(stream), name))
        case "tiff":
            layout = tiff.Layout.read(stream, name)
            if layout.needs_pillow:
                return pillow.decode("Tiff", stream, name)
            return layout.interpreted(_samples(_header(kind, file, stream), name, layout.alpha))
        case "heif":
            return _decode_heif(_whole(stream), stream, name)
        case "jpeg":
            samples = _samples(_header(kind, data := _whole(stream), stream), name)
            jpeg.check_whole(data, name)
            return samples
        case "png":
            return png.interpreted(_samples(_header(kind, file, stream), name), stream, name)
    return _samples(_header(kind, file, stream), name)


def _decode_heif(data: bytes, stream: BinaryIO, name: str) -> Samples:
    image = _header("heif", data, stream)
    if _field(image, "heif-compression") == "hevc":
        check_size(image.height, image.width, name)
        resolution = stated_resolution(_resolution(image))
        try:
            samples = Samples(heif.decode_hevc(data), _profile(image), resolution, metadata=_metadata(image))
        except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
            raise damaged(name, error) from error
    else:
        samples = _samples(image, name)
    # libheif has turned it upright, so only the EXIF block still says how it was stored.
    samples = replace(samples, orientation=exif.orientation(samples.metadata.exif))
    return heif.interpreted(samples, _field(image, "bits-per-sample") or 8, data, name)


@contextmanager
def _opened(file: Path | bytes, name: str) -> Iterator[BinaryIO]:
    try:
        with BytesIO(file) if isinstance(file, bytes) else file.open("rb", buffering=0) as stream:
            yield stream
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except libvips().Error as error:
        raise damaged(name, error) from error


def _whole(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read()


def _header(kind: str, file: Path | bytes, stream: BinaryIO) -> Any:
    vips = libvips()
    stream.seek(0)
    if isinstance(file, bytes):
        source = vips.Source.new_from_memory(file)
    else:
        source = vips.Source.new_from_descriptor(stream.fileno())
    # libvips's own limits refuse ordinary files: a phone's many tiles, a TIFF in one strip, long metadata.
    limits = {"unlimited": True} if kind in ("heif", "tiff", "png") else {}
    return vips.Operation.call(f"{kind}load_source", source, access="sequential", fail_on="error", **limits)


def _field(image: Any, field: str) -> Any:
    return image.get(field) if image.get_typeof(field) else None


def _profile(image: Any) -> bytes | None:
    if (profile := _field(image, "icc-profile-data")) or image.interpretation != "srgb":
        return profile
    return exif.implied_profile(_field(image, "exif-data") or b"")


def _metadata(image: Any) -> Metadata:
    exif_block, xmp, iptc = (_field(image, f"{record}-data") or b"" for record in ("exif", "xmp", "iptc"))
    return Metadata(exif_block, xmp, iptc)


def _resolution(image: Any) -> tuple[float, float]:
    if image.xres == image.yres == 1:  # libvips's value for none, which it also gives a WebP that has one
        unit = 2.54 if _field(image, "resolution-unit") == "cm" else 1
        texts = (_field(image, f"exif-ifd0-{axis}Resolution") or "" for axis in "XY")
        ratios = (re.match(r"(\d+)/([1-9]\d*)", text) for text in texts)
        across, down = (unit * int(ratio[1]) / int(ratio[2]) if ratio else 0 for ratio in ratios)
        return across, down
    return image.xres * MILLIMETRES_PER_INCH, image.yres * MILLIMETRES_PER_INCH


def _samples(image: Any, name: str, alpha: int | None = 0) -> Samples:
    """`alpha` says which of the channels after the colours is transparency, if there are any."""
    check_size(image.height, image.width, name)
    if image.interpretation == "xyz":
        image = image.colourspace("rgb16")
    space, profile, orientation = image.interpretation, _profile(image), _field(image, "orientation") or 1
    pixels = image.numpy().reshape(image.height, image.width, image.bands)
    count = 4 if space == "cmyk" else 1 if space in ("b-w", "grey16") or image.bands < 3 else 3
    colours, extras = pixels[..., :count], pixels[..., count:]
    opacity = extras[..., :0] if alpha is None else extras[..., alpha : alpha + 1]
    if space == "cmyk":
        pixels, profile = _joined(cmyk_to_srgb(colours, profile), opacity), None
    elif space == "labs":
        lab = colours * np.array([100 / 32767, 1 / 256, 1 / 256], np.float32)
        pixels, profile = _joined(lab_to_srgb(lab, 16), opacity.view(np.uint16)), None
    elif space == "lab":
        pixels, profile = _joined(lab_to_srgb(colours, 16), opacity), None
    elif count + opacity.shape[2] < image.bands:
        pixels = np.dstack([colours, opacity])
    resolution = stated_resolution(_resolution(image), orientation)
    return Samples(upright(pixels, orientation), profile, resolution, False, orientation, _metadata(image))


def _joined(colours: NDArray[Any], opacity: NDArray[Any]) -> NDArray[Any]:
    return np.dstack([colours, to_depth(opacity, 8 * colours.itemsize)]) if opacity.size else colours
