"""Finding damage in a JPEG, which has no checksum and decodes to garbage without complaint."""

import re

from mattekit.errors import InputError

_PADDING = 8  # some cameras leave a few spare bytes before a marker


def check_whole(data: bytes, name: str) -> None:
    """Refuse data that do not add up to the picture.

    libvips stops at the last row, so it misses the commonest sign of damage, which is data left over. Its
    strict mode also refuses the harmless quirks in some phones' headers.
    """
    import simplejpeg

    try:
        simplejpeg.decode_jpeg(
            data, "CMYK" if _has_inks(data) else "GRAY", min_height=1, min_width=1, strict=True
        )
    except ValueError as error:
        if "Corrupt JPEG data" in (complaint := str(error)) and not _is_harmless(complaint, data):
            cause = complaint.partition("Corrupt JPEG data: ")[2]
            raise InputError(f"{name} is damaged, and part of the picture is wrong ({cause})") from error


def _has_inks(data: bytes) -> bool:
    import simplejpeg

    return simplejpeg.decode_jpeg_header(data)[2] in ("CMYK", "YCCK")


def _is_harmless(complaint: str, data: bytes) -> bool:
    if spare := re.search(r"(\d+) extraneous bytes before marker 0x(..)", complaint):
        count, marker = int(spare[1]), bytes.fromhex("ff" + spare[2])
        return count <= _PADDING or bytes(count) + marker in data
    return "ICC" in complaint
