"""OpenEXR, whose colours are linear light, premultiplied by alpha."""

import atexit
import functools
import math
import os
import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mattekit.errors import InputError, needs_extra
from mattekit.imaging.layers import straighten
from mattekit.io import icc
from mattekit.io.metadata import Metadata
from mattekit.io.samples import Samples, check_size
from mattekit.runtime.processes import Worker, WorkerDiedError
from mattekit.types import Floats

Result = TypeVar("Result")

_WINDOWS = ("dataWindow", "displayWindow")
_LAYOUTS = (("R", "G", "B"), ("Y", "RY", "BY"), ("Y",))
# Of a finished picture, best first.
_TITLES = r"Composite\.Combined", r"(?i)|rgba?|beauty|(.*\.)?(combined|image)"
_DEPTH = r"(?i)(.*\.)?(z|depth)(\.\w)?"


def library() -> Any:
    with needs_extra("exr", "EXR"):
        import OpenEXR
    return OpenEXR


def count_pixels(file: Path | bytes, name: str) -> int:
    """Those of the largest part or frame, from the header alone."""
    return _quietly(_count_pixels, file, name)


def decode(file: Path | bytes, name: str) -> Samples:
    return _quietly(_decode, file, name)


def _quietly(function: Callable[..., Result], file: Path | bytes, name: str) -> Result:
    """The library prints what it finds wrong with a file, and can be silenced only in another process."""
    try:
        return _reader(os.getpid()).call(function, file, name)
    except (RuntimeError, ValueError, TypeError, LookupError, WorkerDiedError) as error:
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


def _parts(file: Path | bytes, *, header_only: bool) -> Any:
    with BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        return library().File(stream, separate_channels=True, header_only=header_only).parts


def _count_pixels(file: Path | bytes, name: str) -> int:
    windows = [part.header[window] for part in _parts(file, header_only=True) for window in _WINDOWS]
    return max(math.prod((np.subtract(last, first, dtype=np.int64) + 1).tolist()) for first, last in windows)


def _placing(header: dict[str, Any], name: str) -> tuple[tuple[int, int], np.ndarray]:
    """The frame's height and width, and the row and column in it at which the stored pixels start."""
    stored, frame = (np.array(header[window], np.int64)[:, ::-1] for window in _WINDOWS)
    for first, last in (stored, frame):
        height, width = (last - first + 1).tolist()
        check_size(height, width, name)
    return (height, width), stored[0] - frame[0]


def _picture_among(headers: list[dict[str, Any]], name: str) -> tuple[int, list[str]]:
    """The part that holds the finished picture, and its channels. Renderers store other passes beside it."""
    flat = [index for index, header in enumerate(headers) if "deep" not in str(header.get("type"))]
    if not flat:
        raise InputError(f"{name} is a deep EXR, with many samples in each pixel: flatten it first")
    found, everything = [], []
    for index in flat:
        channels = [channel.name for channel in headers[index]["channels"]]
        everything += channels
        for layer in dict.fromkeys(channel[: channel.rfind(".") + 1] for channel in channels):
            title = layer.rstrip(".") or headers[index].get("name", "")
            for rank, layout in enumerate(_LAYOUTS):
                wanted = [layer + channel for channel in layout]
                # In a layer, Y is a vector's component unless it stands alone.
                if set(wanted) <= set(channels) and not (layout == ("Y",) and layer + "X" in channels):
                    alpha = [channel for channel in (layer + "A", "A") if channel in channels][:1]
                    standing = next((n for n, form in enumerate(_TITLES) if re.fullmatch(form, title)), None)
                    if standing is None:
                        standing = len(_TITLES) + bool(layer)
                    found.append(((rank == 2, standing), title, index, wanted + alpha))
                    break
    found = [entry for entry in found if not re.fullmatch(_DEPTH, entry[1])]
    if not found and len(everything) == 1 and not re.fullmatch(_DEPTH, everything[0]):
        return flat[0], everything
    if not found:
        raise InputError(f"{name} has the channels {', '.join(everything)}: it needs R, G and B, or Y")
    best = min(entry[0] for entry in found)
    equals = [entry for entry in found if entry[0] == best]
    if len(equals) > 1 and best[1] > len(_TITLES):
        titles = ", ".join(entry[1] for entry in equals)
        raise InputError(
            f"{name} has the layers {titles}, and none is the main one: save the one to cut out alone"
        )
    return equals[0][2:]


def _framed(pixels: Floats, size: tuple[int, int], start: np.ndarray) -> Floats:
    """Compositors store only the part of a frame that is not blank, or a margin beyond it."""
    if pixels.shape[:2] == size and not start.any():
        return pixels
    frame = np.zeros((*size, pixels.shape[2]), np.float32)
    (top, left), (bottom, right) = np.clip([start, start + pixels.shape[:2]], 0, size)
    inside = pixels[top - start[0] :, left - start[1] :]
    frame[top:bottom, left:right] = inside[: bottom - top, : right - left]
    return frame


def _decode(file: Path | bytes, name: str) -> Samples:
    headers = [dict(part.header) for part in _parts(file, header_only=True)]
    index, layout = _picture_among(headers, name)
    size, start = [_placing(header, name) for header in headers][index]
    parts = _parts(file, header_only=False)
    if len(parts) < len(headers):  # one that cannot be read is left out of the list
        raise IndexError(index)
    header, planes = headers[index], [parts[index].channels[channel].pixels for channel in layout]
    primaries = _primaries(header, name)
    if layout[1:] and layout[1].endswith("RY"):
        planes[:3] = _from_chroma(planes[0], planes[1], planes[2], primaries)
    pixels = np.stack(planes, axis=2, dtype=np.float32)
    if len(layout) in (2, 4):
        straighten(pixels)
    profile = None if icc.is_srgb(primaries) else icc.stated_profile(primaries, 1, name)
    metadata = Metadata(rights=str(header.get("owner", "")))
    return Samples(_framed(pixels, size, start), profile, linear=True, metadata=metadata)


def _primaries(header: dict[str, Any], name: str) -> icc.Primaries:
    space = header.get("colorInteropID", "unknown")
    stated = library().colorInteropIDToChromaticities(space) or header.get("chromaticities")
    if stated is None and space not in ("unknown", "data", ""):
        raise InputError(f"{name} is in the colour space {space}: save it as linear Rec. 709 or ACES")
    return icc.SRGB if stated is None else np.ravel(stated).tolist()


def _from_chroma(luminance: Floats, red: Floats, blue: Floats, primaries: icc.Primaries) -> list[Floats]:
    """The file holds Y, (R − Y) / Y and (B − Y) / Y, the last two often for every second row and column."""
    luminance = luminance.astype(np.float32)
    red, blue = ((_filled_in(chroma, luminance.shape) + 1) * luminance for chroma in (red, blue))
    weights = icc.to_xyz(primaries)[1].astype(np.float32)
    return [red, (luminance - weights[0] * red - weights[2] * blue) / weights[1], blue]


def _filled_in(plane: Floats, shape: tuple[int, ...]) -> Floats:
    plane = plane.astype(np.float32)
    for axis, (have, want) in enumerate(zip(plane.shape, shape, strict=True)):
        if have < want:
            left, share = np.divmod(np.arange(want, dtype=np.float32) / (want // have), 1)
            low, high = (plane.take(left.astype(int) + step, axis, mode="clip") for step in (0, 1))
            plane = low + np.expand_dims(share, 1 - axis) * (high - low)
    return plane


def encode(pixels: Floats, profile: bytes | None, metadata: Metadata, *, half: bool) -> bytes:
    """Linear light under `profile`. Of the metadata, EXR has a place only for the owner."""
    exr, number = library(), np.float16 if half else np.float32
    planes = dict(zip({1: "Y", 3: "RGB", 4: "RGBA"}[pixels.shape[2]], np.moveaxis(pixels, 2, 0), strict=True))
    channels = {}
    for channel, plane in planes.items():
        values = plane * planes["A"] if "A" in planes and channel != "A" else plane
        channels[channel] = np.minimum(values, np.finfo(number).max).astype(number, order="C", copy=False)
    header, stream = {"compression": exr.ZIP_COMPRESSION, "type": exr.scanlineimage}, BytesIO()
    if not icc.is_srgb(primaries := icc.primaries_of(profile)):
        header["chromaticities"] = tuple(primaries)
    if owner := metadata.rights or metadata.creator:
        header["owner"] = owner
    exr.File(header, channels).write(stream)
    return stream.getvalue()
