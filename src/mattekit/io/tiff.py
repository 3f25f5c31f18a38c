"""What a TIFF's channels mean, which libvips only guesses."""

from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np

from mattekit.errors import InputError
from mattekit.io import exif
from mattekit.io.pillow import damaged
from mattekit.io.signatures import RAW

_KIND, _BITS, _COMPRESSION, _PHOTOMETRIC, _CHANNELS = 254, 258, 259, 262, 277
_SUBDIRECTORIES, _EXTRA_CHANNELS, _SUBSAMPLING, _DNG_VERSION = 330, 338, 530, 50706
_YCBCR, _LAB, _SENSOR = 6, 8, (32803, 34892)
_READABLE = (0, 1, 2, 3, 5, _YCBCR, _LAB, 32845)  # before those: grey both ways, RGB, palette and CMYK
_JPEG, _THUMBNAIL = (6, 7), 1


@dataclass(frozen=True)
class Layout:
    """A TIFF's first page.

    Attributes:
        alpha: which of the channels after the colours is transparency. Others are saved selections or inks.
        needs_pillow: libvips fails on eight-bit Lab, and takes YCbCr at full size for RGB.
        exif: the descriptive tags, as other formats hold them.
    """

    alpha: int | None
    needs_pillow: bool
    exif: bytes

    @classmethod
    def read(cls, stream: BinaryIO, name: str) -> Self:
        """Refuses the files that are TIFF only in their structure."""
        try:
            with exif.without_pillows_warnings():
                tags = exif.first_directory(stream)
                # OpenCV writes alpha without the tag that says so.
                photometric, extras = (
                    tags.get(_PHOTOMETRIC, 1),
                    np.ravel(tags.get(_EXTRA_CHANNELS, 2)).tolist(),
                )
                raw = _DNG_VERSION in tags or (tags.get(_KIND) == _THUMBNAIL and _SUBDIRECTORIES in tags)
                small_lab = (
                    photometric == _LAB and tags.get(_BITS) in (8, (8, 8, 8)) and tags.get(_CHANNELS) == 3
                )
                full_ycbcr = photometric == _YCBCR and tags.get(_SUBSAMPLING) == (1, 1)
                needs_pillow = small_lab or (full_ycbcr and tags.get(_COMPRESSION) not in _JPEG)
                block = exif.write(exif.descriptive(tags))
        except exif.MALFORMED as error:
            raise damaged(name, error) from error
        if raw or photometric in _SENSOR:
            raise InputError(f"{name} is {RAW}")
        if photometric not in _READABLE:
            raise InputError(f"{name} is a TIFF in a rare colour model ({photometric}): save it as RGB")
        return cls(
            next((index for index, use in enumerate(extras) if use in (1, 2)), None), needs_pillow, block
        )
