"""What a file is, by its first bytes."""

import re
from typing import Final

from mattekit.errors import InputError

HEAD: Final = 512
"""How many bytes it takes to tell."""

RAW: Final = "a camera's raw file: develop it first, and save it as TIFF or JPEG"

_READ = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8",
    "animated avif": rb"....ftypavis",
    "heif": rb"....ftyp(avif|hei[cxms]|hev[cxms]|m[is]f1)",
    "exr": rb"v/1\x01",
    "psd": rb"8BPS",
    "bmp": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "ppm": rb"P[1-6]\s",
    "tga": rb".(\0[\x02\x03\x0a\x0b]|\x01[\x01\x09]).{13}[\x01\x08\x0f\x10\x18\x20]",  # it has no signature
}
_EXPORT = ": export it as PNG or TIFF"
_REFUSED = {
    RAW: rb"II\*\0....CR|....ftypcrx |FUJIFILM|II(R[OS]|U\0|\x1a\0\0\0HEAP)|MMOR|\0MRM|FOVb",
    "a video: save one frame of it as PNG": (
        rb"....(ftyp(iso|mp4|qt  |M4V|3g|avc1|dash|XAVC|MSNV)|moov|mdat)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01"
        rb"|\0\0\x01[\xb3\xba]|0&\xb2\x75"
    ),
    "a JPEG XL picture" + _EXPORT: rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a JPEG 2000 picture" + _EXPORT: rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "a Radiance HDR picture: export it as EXR": rb"#\?(RADIANCE|RGBE)",
    "a PDF or PostScript document" + _EXPORT: rb"%PDF|%!PS|\xc5\xd0\xd3\xc6",
    "a web page, not the picture on it: save the picture itself": rb"(?i)\s*<(!doctype html|html)",
    "an SVG drawing" + _EXPORT: rb"(\xef\xbb\xbf)?\s*(<[?!].*)?<svg",
    "a GIMP document" + _EXPORT: rb"gimp xcf",
    "a Krita or OpenRaster document" + _EXPORT: rb"PK\x03\x04.*(x-krita|openraster)",
    "a ZIP archive: unpack it first": rb"PK\x03\x04",
    "an icon" + _EXPORT: rb"\0\0\x01\0[^\0]\0|icns",
    "a DDS texture" + _EXPORT: rb"DDS ",
    "a DPX frame" + _EXPORT: rb"SDPX|XPDS",
    "a Git LFS pointer, not the picture itself: run git lfs pull": rb"version https://git-lfs",
}


def kind_of(head: bytes, name: str) -> str:
    """The format of a file that starts so. One that cannot be read is refused by its name."""
    if not head:
        raise InputError(f"{name} is empty")
    for cause, signature in _REFUSED.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"{name} is {cause}")
    for kind, signature in _READ.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    raise InputError(
        f"{name} is damaged, or is not PNG, JPEG, TIFF, WebP, GIF, HEIC, AVIF, EXR, PSD, BMP, TGA or PPM"
    )
