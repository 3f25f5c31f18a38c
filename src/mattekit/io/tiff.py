"""What a TIFF's channels mean, which libvips only guesses."""

from dataclasses import dataclass, replace
from typing import BinaryIO, Self

import numpy as np

from mattekit.errors import InputError
from mattekit.io import exif
from mattekit.io.damage import MALFORMED, damaged
from mattekit.io.samples import Samples, to_depth, to_floats
from mattekit.io.signatures import RAW

_KIND, _BITS, _COMPRESSION, _PHOTOMETRIC, _CHANNELS = 254, 258, 259, 262, 277
_SUBDIRECTORIES, _EXTRA_CHANNELS, _SUBSAMPLING, _DNG_VERSION = 330, 338, 530, 50706
_YCBCR, _LAB, _SENSOR = 6, 8, (32803, 34892)
_READABLE = (0, 1, 2, 3, 5, _YCBCR, _LAB, 32845)  # before those: grey both ways, RGB, palette and CMYK
_JPEG, _THUMBNAIL = (6, 7), 1
_NEUTRAL = np.array([0, 128 / 255, 128 / 255], np.float32)
# TIFF's default coefficients.
_YCBCR_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


@dataclass(frozen=True)
class Layout:
    """A TIFF's first page.

    Attributes:
        alpha: which of the channels after the colours is transparency. Others are saved selections or inks.
        needs_pillow: libvips fails on eight-bit Lab.
        ycbcr: libvips converts it only if it is subsampled or JPEG.
        exif: the descriptive tags, as other formats hold them.
    """

    alpha: int | None
    needs_pillow: bool
    ycbcr: bool
    exif: bytes

    @classmethod
    def read(cls, stream: BinaryIO, name: str) -> Self:
        """Refuses the files that are TIFF only in their structure."""
        try:
            with exif.without_pillows_warnings():
                tags = exif.first_directory(stream)
                photometric = tags.get(_PHOTOMETRIC, 1)
                # OpenCV writes alpha without the tag that says so.
                extras = np.ravel(tags.get(_EXTRA_CHANNELS, 2)).tolist()
                raw = _DNG_VERSION in tags or (tags.get(_KIND) == _THUMBNAIL and _SUBDIRECTORIES in tags)
                small_lab = (
                    photometric == _LAB and tags.get(_BITS) in (8, (8, 8, 8)) and tags.get(_CHANNELS) == 3
                )
                full_ycbcr = photometric == _YCBCR and tags.get(_SUBSAMPLING) == (1, 1)
                ycbcr = full_ycbcr and tags.get(_COMPRESSION) not in _JPEG
                block = exif.write(exif.descriptive(tags))
        except MALFORMED as error:
            raise damaged(name, error) from error
        if raw or photometric in _SENSOR:
            raise InputError(f"{name} is {RAW}")
        if photometric not in _READABLE:
            raise InputError(f"{name} is a TIFF in a rare colour model ({photometric}): save it as RGB")
        alpha = next((index for index, use in enumerate(extras) if use in (1, 2)), None)
        return cls(alpha, small_lab, ycbcr, block)

    def interpreted(self, samples: Samples) -> Samples:
        """What libvips decoded, as RGB and with the tags."""
        pixels = samples.pixels
        if self.ycbcr and pixels.shape[2] > 2:
            floats = to_floats(pixels)
            floats[..., :3] = (floats[..., :3] - _NEUTRAL) @ _YCBCR_TO_RGB
            pixels = to_depth(floats, samples.depth)
        return replace(samples, pixels=pixels, metadata=replace(samples.metadata, exif=self.exif))
