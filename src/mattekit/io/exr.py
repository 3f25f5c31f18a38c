"""OpenEXR, whose colours are linear light, premultiplied by alpha."""

from io import BytesIO
from typing import Any, BinaryIO, Final

import numpy as np

from mattekit.errors import InputError, needs_extra
from mattekit.io.samples import Samples, check_size
from mattekit.types import Floats

MAGIC: Final = b"v/1\x01"


def library() -> Any:
    with needs_extra("exr", "EXR"):
        import OpenEXR
    return OpenEXR


def _first_part(stream: BinaryIO, name: str, *, header_only: bool) -> Any:
    stream.seek(0)
    try:
        return library().File(stream, separate_channels=True, header_only=header_only).parts[0]
    except (RuntimeError, ValueError, IndexError) as error:  # a part that cannot be read is left out
        raise InputError(f"{name} is a truncated or damaged EXR file") from error


def measure(stream: BinaryIO, name: str) -> tuple[int, int]:
    first, last = _first_part(stream, name, header_only=True).header["dataWindow"]
    return int(last[1]) - int(first[1]) + 1, int(last[0]) - int(first[0]) + 1


def decode(stream: BinaryIO, name: str) -> Samples:
    check_size(*measure(stream, name), name)
    channels = _first_part(stream, name, header_only=False).channels
    layouts = [*map(list, ("RGBA", "RGB", "YA", "Y")), *([list(channels)] if len(channels) == 1 else [])]
    layout = next((layout for layout in layouts if channels.keys() >= set(layout)), None)
    if layout is None:
        raise InputError(f"{name} has the channels {', '.join(channels)}: it needs R, G and B, or Y")
    pixels = np.stack([channels[channel].pixels for channel in layout], axis=2, dtype=np.float32)
    if len(layout) in (2, 4):
        colours, alpha = pixels[..., :-1], pixels[..., -1:]
        np.divide(colours, alpha, out=colours, where=alpha > 0)
    return Samples(pixels, linear=True)


def encode(pixels: Floats, *, half: bool) -> bytes:
    exr, number = library(), np.float16 if half else np.float32
    planes = dict(zip({1: "Y", 3: "RGB", 4: "RGBA"}[pixels.shape[2]], np.moveaxis(pixels, 2, 0), strict=True))
    channels = {}
    for channel, plane in planes.items():
        values = plane * planes["A"] if "A" in planes and channel != "A" else plane
        channels[channel] = np.minimum(values, np.finfo(number).max).astype(number, order="C", copy=False)
    stream = BytesIO()
    exr.File({"compression": exr.ZIP_COMPRESSION, "type": exr.scanlineimage}, channels).write(stream)
    return stream.getvalue()
