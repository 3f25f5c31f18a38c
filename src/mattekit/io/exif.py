"""EXIF, through Pillow. It is a TIFF directory, so TIFF's own tags are read here too."""

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import Any, BinaryIO, Final

from mattekit.io import icc
from mattekit.io.damage import MALFORMED

Tags = dict[int, Any]

ORIENTATION: Final = 274
ARTIST: Final = 315
COPYRIGHT: Final = 33432

_PHOTO, _PLACE, _INTEROPERABILITY = 34665, 34853, 40965  # directories of their own
# The rest of the first directory describes the stored pixels, and the second is the thumbnail.
_DESCRIPTIVE = {269, 270, 271, 272, 305, 306, ARTIST, 316, 18246, 18249, COPYRIGHT, *range(40091, 40096)}
# The maker's note hides a preview. The others give the old encoding, size and subject's position.
_OUTDATED = {37500, 37121, 37122, 37396, 40961, 40962, 40963, 40965, 41492, 42240, 59932, 59933}

_filters = threading.RLock()  # the filters are the whole process's


@contextmanager
def without_pillows_warnings() -> Iterator[None]:
    """Cameras write slightly wrong tags, of which Pillow warns although they do no harm."""
    with _filters, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        yield


def first_directory(stream: BinaryIO) -> Any:
    """Pillow's lazy view of a TIFF file or an EXIF block. Use it `without_pillows_warnings`."""
    from PIL import Image

    stream.seek(0)
    head, directory = stream.read(16), Image.Exif()
    stream.seek(0)
    if b"+" in head[2:4]:  # BigTIFF, whose header Pillow must be told
        directory.bigtiff, directory.endian = True, "<" if head.startswith(b"II") else ">"
        directory.load_from_fp(stream, struct.unpack(directory.endian + "Q", head[8:])[0])
    else:
        directory.load_from_fp(stream)
    return directory


def read(block: bytes) -> Tags:
    """The tags that still hold of a cut-out, as far as they can be read."""
    with suppress(*MALFORMED), without_pillows_warnings():
        return descriptive(_opened(block)) if block else {}
    return {}


def orientation(block: bytes) -> int:
    """1 to 8; 1 if the block does not say."""
    with suppress(*MALFORMED), without_pillows_warnings():
        if block and (stated := _opened(block).get(ORIENTATION)) in range(1, 9):
            return stated
    return 1


def implied_profile(block: bytes) -> bytes | None:
    """A camera that is set to Adobe RGB embeds no profile, and says so only here."""
    with suppress(*MALFORMED), without_pillows_warnings():
        if block and _opened(block).get_ifd(_INTEROPERABILITY).get(1) == "R03":
            return icc.build_profile(icc.ADOBE_RGB, 563 / 256)
    return None


def _opened(block: bytes) -> Any:
    return first_directory(BytesIO(block.removeprefix(b"Exif\0\0")))


def descriptive(directory: Any) -> Tags:
    """`read`, of a directory that is already open."""
    tags = {}
    for tag in _DESCRIPTIVE:
        with suppress(*MALFORMED):  # or absent
            tags[tag] = _as_stored(directory[tag])
    for group in (_PHOTO, _PLACE):
        with suppress(*MALFORMED):
            inner = directory.get_ifd(group).items()
            if kept := {tag: _as_stored(value) for tag, value in inner if tag not in _OUTDATED}:
                tags[group] = kept
    return tags


def _as_stored(value: Any) -> Any:
    """Pillow reads text as Latin-1 but writes it as ASCII, which would lose every accent."""
    return value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value


def write(tags: Tags) -> bytes:
    return b"Exif\0\0MM\0*\0\0\0\x08" + _directory(tags, ">", 8) if tags else b""


def add_to_tiff(tiff: bytes, block: bytes) -> bytes:
    """libvips writes no EXIF into TIFF. The file gains a directory with its own entries and the block's."""
    order = "<" if tiff.startswith(b"II") else ">"
    tiff += bytes(len(tiff) % 2)
    added = _directory(read(block), order, len(tiff))
    added += bytes(len(added) % 2)
    entries: dict[int, bytes] = {}
    for data, start in ((added, 0), (tiff, struct.unpack_from(order + "I", tiff, 4)[0])):
        (count,) = struct.unpack_from(order + "H", data, start)
        entries |= dict(struct.iter_unpack(order + "H10s", data[start + 2 : start + 2 + 12 * count]))
    merged = [struct.pack(order + "H10s", *entry) for entry in sorted(entries.items())]
    position, length = struct.pack(order + "I", len(tiff) + len(added)), struct.pack(order + "H", len(merged))
    return b"".join([tiff[:4], position, memoryview(tiff)[8:], added, length, *merged, bytes(4)])


def _directory(tags: Tags, order: str, offset: int) -> bytes:
    from PIL import Image

    def encoded(tags: Tags) -> bytes:
        directory = Image.Exif()
        directory.endian = order
        directory.update(tags)
        return directory.tobytes(offset)[14:]  # past "Exif" and the TIFF header

    def writable(tags: Tags) -> bool:  # not so where a camera gave a tag the wrong type
        with suppress(*MALFORMED, AttributeError):
            return bool(encoded(tags))
        return False

    with without_pillows_warnings():
        if not writable(tags):
            tags = {
                tag: {key: item for key, item in value.items() if writable({tag: {key: item}})}
                if isinstance(value, dict)
                else value
                for tag, value in tags.items()
                if isinstance(value, dict) or writable({tag: value})
            }
        return encoded(tags)
