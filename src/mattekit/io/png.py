"""What a PNG says besides its pixels and profile, where libvips falls short."""

import struct
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

from mattekit.errors import InputError
from mattekit.io import icc

_HEADER = 33  # the signature and IHDR
_SRGB_GAMMA = 1 / 2.2  # what writers put beside sRGB pixels, and readers take to mean them


def profile(stream: BinaryIO, embedded: bytes | None, name: str) -> bytes | None:
    """In the standard's order: cICP, then the profile, then sRGB, then gAMA and cHRM."""
    chunks = _colour_chunks(stream)
    if len(code := chunks.get(b"cICP", b"")) == 4:
        if not code[3]:
            raise InputError(
                f"{name} holds video levels, which few viewers show rightly: save it at full range"
            )
        return icc.coded_profile(code[0], code[1], name)
    stated: dict[str, Any] = {"srgb": True} if b"sRGB" in chunks else {}
    if len(chunks.get(b"gAMA", b"")) == 4:
        stated["gamma"] = int.from_bytes(chunks[b"gAMA"]) / 100_000
    if len(chunks.get(b"cHRM", b"")) == 32:
        stated["chromaticity"] = [value / 100_000 for value in struct.unpack(">8I", chunks[b"cHRM"])]
    return embedded or legacy_profile(stated, name)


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


def _colour_chunks(stream: BinaryIO) -> dict[bytes, bytes]:
    chunks, position = {}, stream.seek(8)
    while len(head := stream.read(8)) == 8 and head[4:] != b"IDAT":
        length = int.from_bytes(head[:4])
        if head[4:] in (b"cICP", b"sRGB", b"gAMA", b"cHRM"):
            chunks[head[4:]] = stream.read(min(length, 32))
        position = stream.seek(position + length + 12)
    return chunks
