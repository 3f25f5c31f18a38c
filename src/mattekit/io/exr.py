"""OpenEXR, whose colours are linear light, premultiplied by alpha."""

import atexit
import functools
import os
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, Final, TypeVar

import numpy as np

from mattekit.errors import InputError, needs_extra
from mattekit.io.samples import Samples, check_size
from mattekit.runtime.processes import Worker, WorkerDiedError
from mattekit.types import Floats

Result = TypeVar("Result")

MAGIC: Final = b"v/1\x01"


def library() -> Any:
    with needs_extra("exr", "EXR"):
        import OpenEXR
    return OpenEXR


def measure(file: Path | bytes, name: str) -> tuple[int, int]:
    """The height and width, from the header alone."""
    return _quietly(_measure, file, name)


def decode(file: Path | bytes, name: str) -> Samples:
    return _quietly(_decode, file, name)


def _quietly(function: Callable[..., Result], file: Path | bytes, name: str) -> Result:
    """The library prints what it finds wrong with a file, and can be silenced only in another process."""
    try:
        return _reader(os.getpid()).call(function, file, name)
    except (RuntimeError, ValueError, IndexError, WorkerDiedError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name} is a truncated or damaged EXR file") from error


@functools.cache
def _reader(owner: int) -> Worker:
    worker = Worker(quiet=True)

    @atexit.register
    def close() -> None:
        if os.getpid() == owner:  # a forked child has its own
            worker.close()

    return worker


def _first_part(file: Path | bytes, *, header_only: bool) -> Any:
    with BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        # A part that cannot be read is left out of the list.
        return library().File(stream, separate_channels=True, header_only=header_only).parts[0]


def _measure(file: Path | bytes, name: str) -> tuple[int, int]:
    return _placing(file, name)[0]


def _placing(file: Path | bytes, name: str) -> tuple[tuple[int, int], np.ndarray]:
    """The frame's height and width, and the row and column in it at which the stored pixels start."""
    header = _first_part(file, header_only=True).header
    stored, frame = (
        np.array(header[window], np.int64)[:, ::-1] for window in ("dataWindow", "displayWindow")
    )
    for first, last in (stored, frame):
        height, width = (last - first + 1).tolist()
        check_size(height, width, name)
    return (height, width), stored[0] - frame[0]


def _framed(pixels: Floats, size: tuple[int, int], start: np.ndarray) -> Floats:
    """Compositors store only the part of a frame that is not blank, or a margin beyond it."""
    if pixels.shape[:2] == size and not start.any():
        return pixels
    frame = np.zeros((*size, pixels.shape[2]), np.float32)
    (top, left), (bottom, right) = np.clip([start, start + pixels.shape[:2]], 0, size)
    frame[top:bottom, left:right] = pixels[top - start[0] :, left - start[1] :][
        : bottom - top, : right - left
    ]
    return frame


def _decode(file: Path | bytes, name: str) -> Samples:
    size, start = _placing(file, name)
    channels = _first_part(file, header_only=False).channels
    layouts = [*map(list, ("RGBA", "RGB", "YA", "Y")), *([list(channels)] if len(channels) == 1 else [])]
    layout = next((layout for layout in layouts if channels.keys() >= set(layout)), None)
    if layout is None:
        raise InputError(f"{name} has the channels {', '.join(channels)}: it needs R, G and B, or Y")
    pixels = np.stack([channels[channel].pixels for channel in layout], axis=2, dtype=np.float32)
    if len(layout) in (2, 4):
        colours, alpha = pixels[..., :-1], pixels[..., -1:]
        np.divide(colours, alpha, out=colours, where=alpha > 0)
    return Samples(_framed(pixels, size, start), linear=True)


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
