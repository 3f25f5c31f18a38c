"""Any source to a picture or a matte."""

import os
import sys
from dataclasses import dataclass, field
from io import TextIOBase
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.imaging.layers import with_alpha
from mattekit.io import icc
from mattekit.io.arrays import from_array
from mattekit.io.colour import linear_to_srgb
from mattekit.io.decoding import decode
from mattekit.io.metadata import Metadata
from mattekit.io.pillow import from_pil
from mattekit.io.samples import Samples, check_finite, to_floats
from mattekit.types import Alpha, Colours, Floats

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = Union[
    str, os.PathLike[str], bytes, bytearray, memoryview, IO[bytes], "Image", NDArray[Any], "Picture"
]
"""A path, a file's bytes, a binary file object, a PIL image, an array or a `Picture`."""


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture, and what its cut-out should keep.

    Attributes:
        colours: in the picture's own colour space.
        alpha: its own transparency, or `None` if it is opaque.
        depth: 8, 16, or 32 for floats.
        profile: the ICC profile.
        resolution: pixels per inch, across and down.
        linear: whether the colours are known to be linear light, as in EXR.
        name: what messages call it.
        orientation: the EXIF orientation by which the stored pixels were turned.
        metadata: its creator, copyright and the rest.
    """

    colours: Colours
    alpha: Alpha | None = None
    depth: int = 8
    profile: bytes | None = None
    resolution: tuple[float, float] | None = None
    linear: bool = False
    name: str = "the picture"
    orientation: int = 1
    metadata: Metadata = field(default_factory=Metadata)

    def pixels(self) -> Floats:
        """The colours, with alpha as a fourth channel if there is any."""
        return self.colours if self.alpha is None else with_alpha(self.colours, self.alpha)

    def shown(self) -> Colours:
        """The colours as a display is sent them. Guides and methods are tuned to those, not to linear light."""
        return linear_to_srgb(self.colours) if self.linear else self.colours

    def shown_profile(self) -> bytes | None:
        """The profile of `shown()`."""
        return icc.with_srgb_curve(self.profile) if self.linear else self.profile


def name_of(source: object, otherwise: str) -> str:
    """What messages call a source: its path, if it has one."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    path = getattr(source, "name", None) if hasattr(source, "read") else None
    return path if isinstance(path, str) else otherwise


def read_samples(source: Source, name: str = "the picture") -> Samples:
    """A source's finite pixels in their own type: lighter than a `Picture` for 8-bit and grey files."""
    name, pil = name_of(source, name), sys.modules.get("PIL.Image")
    if isinstance(source, str | os.PathLike):
        samples = decode(_seekable(Path(source), name), name)
    elif isinstance(source, bytes | bytearray | memoryview):
        samples = decode(bytes(source), name)
    elif isinstance(source, Picture):
        samples = Samples(
            source.pixels(), source.profile, source.resolution, source.linear, source.orientation
        )
    elif hasattr(source, "read"):
        samples = decode(_contents(source, name), name)
    elif pil and isinstance(source, pil.Image):
        samples = from_pil(source, name)
    else:
        samples = from_array(source, name)
    check_finite(samples.pixels, name)
    return samples


def _contents(file: Any, name: str) -> bytes:
    """All of a file object, from its start if it can go back there, as Pillow reads one."""
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        data = "" if isinstance(file, TextIOBase) else file.read()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from error
    if not isinstance(data, bytes | bytearray):
        raise InputError(f"{name} does not give bytes when it is read: open it in binary mode")
    return bytes(data)


def _seekable(path: Path, name: str) -> Path | bytes:
    try:
        return path.absolute() if path.is_file() else path.read_bytes()  # a pipe can be read only once
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error


def read_picture(source: Source, name: str = "the picture") -> Picture:
    """A picture, upright, with what its cut-out should keep.

    Args:
        source: a path, a file's bytes, a binary file object, a PIL image or an array.
        name: what messages call a source that is not a path.

    Example:
        >>> photo = mattekit.read_picture("photo.png")
        >>> photo.colours.shape, photo.depth
        ((512, 512, 3), 8)
    """
    if isinstance(source, Picture):
        return source
    samples = read_samples(source, name)
    return Picture(
        colours=to_floats(_colour_channels(samples), channels=3),
        alpha=_transparency(samples),
        depth=samples.depth,
        profile=samples.profile,
        resolution=samples.resolution,
        linear=samples.linear,
        name=name_of(source, name),
        orientation=samples.orientation,
        metadata=samples.metadata,
    )


def read_matte(source: Source, name: str = "the matte") -> Alpha:
    """A cut-out's alpha channel, or an opaque picture's grey level."""
    samples = read_samples(source, name)
    matte = _transparency(samples)
    if matte is None:
        channels = _colour_channels(samples)
        matte = to_floats(channels[..., 0])
        if not all(np.array_equal(channels[..., 0], channels[..., c]) for c in range(1, channels.shape[2])):
            matte = to_floats(channels).mean(axis=2)
    return np.minimum(matte, 1, out=matte)


def _colour_channels(samples: Samples) -> Any:
    return samples.pixels[..., : 1 if samples.pixels.shape[2] < 3 else 3]


def _transparency(samples: Samples) -> Alpha | None:
    if samples.pixels.shape[2] in (1, 3):
        return None
    alpha = to_floats(samples.pixels[..., -1])
    return np.minimum(alpha, 1, out=alpha) if alpha.min() < 1 else None
