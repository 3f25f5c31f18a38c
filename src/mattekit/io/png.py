"""What a PNG says besides its pixels and profile, where libvips falls short."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

from mattekit.errors import InputError
from mattekit.io import icc
from mattekit.io.damage import MALFORMED
from mattekit.io.metadata import Metadata
from mattekit.io.samples import Samples

_HEADER = 33  # the signature and IHDR
_SRGB_GAMMA = 1 / 2.2  # what writers put beside sRGB pixels, and readers take to mean them


def interpreted(samples: Samples, stream: BinaryIO, name: str) -> Samples:
    """With the file's texts, and its colour in the standard's order: cICP, the profile, sRGB, gAMA and cHRM."""
    stated = _stated(stream)
    if len(code := stated.get(b"cICP", b"")) != 4:
        profile = samples.profile or legacy_profile(stated, name)
    elif code[3]:
        profile = icc.coded_profile(code[0], code[1], name)
    else:
        raise InputError(f"{name} holds video levels, which few viewers show rightly: save it at full range")
    exif, xmp = (
        block if isinstance(block := stated.get(record), bytes) else b"" for record in ("exif", "xmp")
    )
    metadata = Metadata(exif, xmp or samples.metadata.xmp, b"", *credits(stated))
    return replace(samples, profile=profile, metadata=metadata)


def legacy_profile(stated: Mapping[str, Any], name: str) -> bytes | None:
    """The profile for gAMA and cHRM, under the names that Pillow gives them."""
    if "srgb" in stated:
        return None
    gamma, corners = stated.get("gamma") or _SRGB_GAMMA, stated.get("chromaticity", ())
    primaries = (*corners[2:], *corners[:2]) if any(corners) else icc.SRGB  # PNG puts white first
    plain = abs(gamma - _SRGB_GAMMA) < 0.005 and icc.is_srgb(primaries)
    return None if plain else icc.stated_profile(primaries, 1 / gamma, name)


def credits(texts: Mapping[str, Any]) -> tuple[str, str]:
    """The creator and the copyright among a PNG's text fields."""
    return str(texts.get("Author") or texts.get("Artist") or ""), str(texts.get("Copyright") or "")


def with_xmp(file: bytes, packet: bytes) -> bytes:
    """libvips would compress the packet, and then Photoshop and Pillow do not find it."""
    chunk = b"iTXtXML:com.adobe.xmp" + bytes(5) + packet
    length, checksum = (len(chunk) - 4).to_bytes(4), zlib.crc32(chunk).to_bytes(4)
    return b"".join([file[:_HEADER], length, chunk, checksum, memoryview(file)[_HEADER:]])


def _stated(stream: BinaryIO) -> dict[Any, Any]:
    """Pillow's reading of the small chunks. By itself it knows no cICP, and decodes the pixels to get past them."""
    from PIL.PngImagePlugin import PngStream

    chunks, position = PngStream(stream), stream.seek(8)
    while len(head := stream.read(8)) == 8 and head[4:] != b"IEND":
        length, kind = int.from_bytes(head[:4]), head[4:]
        if kind == b"cICP":
            chunks.im_info[kind] = stream.read(4)  # type: ignore[index]
        elif kind in (b"sRGB", b"gAMA", b"cHRM", b"tEXt", b"zTXt", b"iTXt", b"eXIf"):
            with suppress(*MALFORMED):  # viewers skip a damaged one too
                chunks.call(kind, position + 8, length)
        position = stream.seek(position + length + 12)
    return chunks.im_info
