"""What a picture says of itself, and the part of it that an output keeps."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from mattekit.io import exif, xmp
from mattekit.io.exif import Tags

# The IPTC's own mapping from its older records to XMP.
_IPTC = {
    5: "dc:title", 25: "dc:subject", 40: "photoshop:Instructions", 80: "dc:creator",
    85: "photoshop:AuthorsPosition", 90: "photoshop:City", 92: "Iptc4xmpCore:Location", 95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode", 101: "photoshop:Country", 103: "photoshop:TransmissionReference",
    105: "photoshop:Headline", 110: "photoshop:Credit", 115: "photoshop:Source", 116: "dc:rights",
    120: "dc:description", 122: "photoshop:CaptionWriter",
}  # fmt: skip
_IPTC_IN_JPEG = re.compile(rb"8BIM\x04\x04.*?(?=\x1c[\x01\x02])", re.DOTALL)


@dataclass(frozen=True)
class Metadata:
    """A file's records as it stored them.

    Attributes:
        creator, rights: from formats that have plain fields for them, as PNG and EXR do.
    """

    exif: bytes = b""
    xmp: bytes = b""
    iptc: bytes = b""
    creator: str = ""
    rights: str = ""

    def kept(self, everything: bool) -> "Metadata":
        """The creator and copyright alone, or else all that still holds of a cut-out.

        Whichever record stated the first two, the result has them in EXIF, in XMP and as plain text.
        """
        if self == Metadata():
            return self
        tags = exif.read(self.exif)
        packet = xmp.Packet(self.xmp)
        for field, values in self._older_fields(tags):
            packet.add_if_absent(field, values)
        packet.prune(everything)
        creator, rights = "; ".join(packet.values("dc:creator")), "".join(packet.values("dc:rights")[:1])
        tags = tags if everything else {}
        tags |= {
            tag: text.encode() for tag, text in ((exif.ARTIST, creator), (exif.COPYRIGHT, rights)) if text
        }
        return Metadata(exif.write(tags), packet.to_bytes(), creator=creator, rights=rights)

    def _older_fields(self, tags: Tags) -> Iterator[tuple[str, list[str]]]:
        records = list(_iptc_records(self.iptc))
        for number, field in _IPTC.items():
            yield field, [_decoded(value) for kind, value in records if kind == number]
        for field, tag, text in (
            ("dc:creator", exif.ARTIST, self.creator),
            ("dc:rights", exif.COPYRIGHT, self.rights),
        ):
            yield field, [_decoded(tags.get(tag, b""))]
            yield field, [text]


def _iptc_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    start = found.end() if (found := _IPTC_IN_JPEG.search(data)) else 0
    while data[start : start + 1] == b"\x1c" and start + 5 <= len(data):
        record, number, length = struct.unpack_from(">BBH", data, start + 1)
        start += 5 + length
        if record == 2:
            yield number, data[start - length : start]


def _decoded(value: object) -> str:
    """Both records are meant to be ASCII. Programs write UTF-8, and older ones Latin-1."""
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")
