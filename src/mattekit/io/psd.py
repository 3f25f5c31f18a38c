"""Photoshop documents, through psd-tools."""

import logging
import struct
import zlib
from collections.abc import Iterable
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError, OutputError
from mattekit.io import icc
from mattekit.io.colour import cmyk_to_srgb, lab_to_srgb
from mattekit.io.damage import damaged
from mattekit.io.layers import Layer
from mattekit.io.metadata import Metadata
from mattekit.io.samples import Samples, check_size, stated_resolution, to_depth

_RESOLUTION, _IPTC, _PROFILE, _EXIF, _XMP = 1005, 1028, 1039, 1058, 1060
_CHANNELS = {"BITMAP": 1, "GRAYSCALE": 1, "INDEXED": 3, "RGB": 3, "LAB": 3, "CMYK": 4}
_LARGEST_FILE = 2**31

# It remarks on each block that it does not know.
logging.getLogger("psd_tools").addHandler(logging.NullHandler())


def measure(head: bytes) -> tuple[int, int]:
    """The height and width."""
    return int.from_bytes(head[14:18]), int.from_bytes(head[18:22])


def decode(data: bytes, name: str) -> Samples:
    """The merged picture, which is the document as it looked when it was saved."""
    from psd_tools import PSDImage
    from psd_tools.api.utils import has_transparency

    check_size(*measure(data), name)
    try:
        document = PSDImage.open(BytesIO(data), max_alloc_bytes="unlimited")
        _check_length(document.low_level)
        merged = document.toarray()
    except (OSError, ValueError, LookupError, AssertionError, struct.error, zlib.error) as error:
        raise damaged(name, error) from error
    mode, resource = document.color_mode.name, document.image_resources.get_data
    if not document.has_preview():
        raise InputError(f"{name} holds no merged picture: save it again with Maximize Compatibility on")
    if mode not in _CHANNELS:
        raise InputError(f"{name} is in Photoshop's {mode.lower()} mode: convert it to RGB")
    depth, profile = max(document.depth, 8), resource(_PROFILE)
    colours, extras = merged[..., : _CHANNELS[mode]], merged[..., _CHANNELS[mode] :]
    if mode == "CMYK":
        colours, profile = cmyk_to_srgb(to_depth(1 - colours, depth), profile), None
    elif mode == "LAB":
        lab = colours * np.array([100, 255, 255], np.float32) - [0, 128, 128]
        colours, profile = lab_to_srgb(lab, depth), None
    if depth == 32 and not icc.is_linear(profile):  # such a document is linear whatever its profile's curve
        profile = icc.build_profile(icc.primaries_of(profile), 1) if profile else None
    # Transparency comes first. Other channels are saved selections.
    alpha = [to_depth(extras[..., :1], depth)] if extras.size and has_transparency(document) else []
    dots = resource(_RESOLUTION)
    return Samples(
        np.dstack([to_depth(colours, depth), *alpha]),
        profile,
        stated_resolution((dots.horizontal / 65536, dots.vertical / 65536)) if dots else None,
        linear=depth == 32,
        metadata=Metadata(resource(_EXIF, b""), resource(_XMP, b""), resource(_IPTC, b"")),
    )


def _check_length(stored: Any) -> None:
    """psd-tools would fill the missing rows of a truncated file with black."""
    header, merged = stored.header, stored.image_data
    if merged.compression.name == "RLE":
        lengths = np.frombuffer(merged.data, f">u{2 * header.version}", header.height * header.channels)
        if lengths.nbytes + lengths.sum() > len(merged.data):
            raise ValueError("it ends too soon")


def encode(
    merged: NDArray[Any],
    layers: Iterable[Layer],
    depth: int,
    profile: bytes | None,
    resolution: tuple[float, float],
    metadata: Metadata,
) -> bytes:
    """An RGB document. `merged` is what the layers, lowest first, add up to."""
    from psd_tools import PSDImage
    from psd_tools.api.layers import PixelLayer
    from psd_tools.constants import Compression
    from psd_tools.psd.image_resources import ImageResource

    document = PSDImage.fromarray(merged, depth=depth, compression=Compression.RLE)  # type: ignore[arg-type]
    for layer in layers:
        added = PixelLayer.fromarray(
            layer.pixels, document, layer.name, layer.top, layer.left, Compression.RLE
        )
        if layer.mask is not None:
            added.create_mask_from_array(layer.mask)
        added.clipping = layer.clipped
    _finish_as_photoshop_does(document.low_level)
    across, down = (round(dots * 65536) for dots in resolution)
    resources = {
        _RESOLUTION: struct.pack(">I2HI2H", across, 1, 1, down, 1, 1),
        _PROFILE: profile,
        _EXIF: metadata.exif.removeprefix(b"Exif\0\0"),
        _XMP: metadata.xmp,
    }
    for key, content in resources.items():
        if content:
            document.image_resources[key] = ImageResource(key=key, data=content)
    stream = BytesIO()
    try:
        document.low_level.write(stream)  # `save` would work out the merged picture again
    except struct.error:
        stream.seek(_LARGEST_FILE)
    if stream.tell() >= _LARGEST_FILE:
        raise OutputError(
            "the layers take more than the 2 GiB that PSD holds: lower the depth, or write TIFF"
        )
    return stream.getvalue()


def _finish_as_photoshop_does(stored: Any) -> None:
    """A negative count says that the fourth channel is transparency. Deep layers go in a block of their own."""
    from psd_tools.constants import Tag
    from psd_tools.psd.layer_and_mask import LayerInfo, LayerInfoBlock
    from psd_tools.psd.tagged_blocks import TaggedBlock

    section, header = stored.layer_and_mask_information, stored.header
    layers, clear = section.layer_info, header.channels in (2, 4)
    layers.layer_count = len(layers.layer_records) * (-1 if clear else 1)
    if header.depth > 8:
        if clear:
            section.tagged_blocks.set_data(Tag(b"Mt%d" % header.depth))
        key = Tag(b"Lr%d" % header.depth)
        block: Any = LayerInfoBlock(layers.layer_count, layers.layer_records, layers.channel_image_data)
        section.tagged_blocks[key], section.layer_info = TaggedBlock(key=key, data=block), LayerInfo()
