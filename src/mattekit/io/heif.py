"""What HEIC and AVIF say of their samples, which libvips does not pass on (ISO/IEC 23008-12)."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError, needs_extra
from mattekit.imaging.layers import straighten
from mattekit.io import icc
from mattekit.io.samples import Samples, to_depth, to_floats


def decode_hevc(data: bytes) -> NDArray[Any]:
    """HEIC's codec is the one that libvips's wheel lacks."""
    with needs_extra("heic", "HEIC"):
        import pi_heif

    return np.atleast_3d(np.array(pi_heif.open_heif(data, convert_hdr_to_8bit=False)))


def interpreted(samples: Samples, bits: int, data: bytes, name: str) -> Samples:
    """Decoded samples at their type's full scale, with straight alpha and a profile."""
    pixels = samples.pixels
    if 8 < bits < 16:
        pixels = pixels | pixels >> bits  # decoders only shift, which leaves white and opaque short of 1
    if pixels.shape[2] in (2, 4) and _related(data, b"prem"):
        pixels = to_depth(straighten(to_floats(pixels)), samples.depth)
    return replace(samples, pixels=pixels, profile=samples.profile or coded_profile(data, name))


def coded_profile(data: bytes, name: str) -> bytes | None:
    """The profile for the main picture's nclx, or its first tile's."""
    meta = _meta(data)
    try:
        groups = dict(_boxes(meta.get(b"iprp", b"")))
        properties = list(_boxes(groups.get(b"ipco", b"")))
        indices = _associations(groups.get(b"ipma", bytes(8)))
        items = [_main_item(meta), *_related(data, b"dimg")[:1]]
        owned = [properties[index - 1] for item in items for index in indices.get(item, ()) if index]
        codes = [struct.unpack_from(">HH", body, 4) for kind, body in owned if kind + body[:4] == b"colrnclx"]
    except (IndexError, struct.error) as error:
        raise InputError(f"{name} has a damaged header") from error
    return icc.coded_profile(codes[0][0], codes[0][1], name) if codes else None


def _related(data: bytes, relation: bytes) -> list[int]:
    """The items to which the main picture refers in this way."""
    meta = _meta(data)
    references = meta.get(b"iref", bytes(4))
    size = 4 if references[0] else 2
    for kind, body in _boxes(references[4:]):
        if kind == relation and int.from_bytes(body[:size]) == _main_item(meta):
            return [int.from_bytes(body[at : at + size]) for at in range(size + 2, len(body), size)]
    return []


def _meta(data: bytes) -> dict[bytes, bytes]:
    return dict(_boxes(next((body for kind, body in _boxes(data) if kind == b"meta"), b"")[4:]))


def _main_item(meta: dict[bytes, bytes]) -> int:
    return int.from_bytes(meta.get(b"pitm", b"")[4:])


def _associations(body: bytes) -> dict[int, list[int]]:
    """Each item's properties, counted from 1."""
    item_size, index_size, at, found = 4 if body[0] else 2, 2 if body[3] & 1 else 1, 8, {}
    essential = 1 << 8 * index_size - 1
    for _ in range(int.from_bytes(body[4:8])):
        item, first = int.from_bytes(body[at : at + item_size]), at + item_size + 1
        at = first + body[first - 1] * index_size
        found[item] = [
            int.from_bytes(body[i : i + index_size]) % essential for i in range(first, at, index_size)
        ]
    return found


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        head, size = (
            (16, int.from_bytes(data[at + 8 : at + 16])) if size == 1 else (8, size or len(data) - at)
        )
        yield kind, data[at + head : at + size]
        at += max(size, head)
