"""Every description of an RGB space becomes an ICC profile, the one kind that all formats and viewers share."""

import functools
import struct
from collections.abc import Sequence
from io import BytesIO
from typing import Any, Final

import numpy as np

from mattekit.errors import InputError
from mattekit.types import Doubles

Primaries = Sequence[float]
"""The x and y of red, green, blue and white."""

_D65 = (0.3127, 0.3290)
SRGB: Final = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, *_D65)
ADOBE_RGB: Final = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *_D65)

# The code points of ITU-T H.273, in which 2 is "unspecified". Browsers show video's curves as sRGB's.
_CODED_PRIMARIES = {
    **dict.fromkeys((0, 1, 2), SRGB),
    4: (0.67, 0.33, 0.21, 0.71, 0.14, 0.08, 0.310, 0.316),
    5: (0.64, 0.33, 0.29, 0.60, 0.15, 0.06, *_D65),
    **dict.fromkeys((6, 7), (0.630, 0.340, 0.310, 0.595, 0.155, 0.070, *_D65)),
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, *_D65),
    11: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, 0.314, 0.351),
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060, *_D65),
    22: (0.630, 0.340, 0.295, 0.605, 0.155, 0.077, *_D65),
}
_CODED_GAMMAS = {**dict.fromkeys((0, 1, 2, 6, 7, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_HIGH_DYNAMIC_RANGE = {16: "PQ", 18: "HLG"}

_D50 = np.array([0.9642, 1, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def describes(profile: bytes | None, space: bytes) -> bool:
    """Whether an ICC profile is for b"RGB " or b"GRAY" pixels."""
    return profile is not None and profile[16:20] == space


def is_srgb(primaries: Primaries) -> bool:
    return bool(np.allclose(primaries, SRGB, rtol=0, atol=0.001))


def stated_profile(primaries: Primaries, gamma: float | None, name: str) -> bytes | None:
    """The profile for what a file says of its colours; `None` for plain sRGB. No gamma is sRGB's curve."""
    if gamma is None and is_srgb(primaries):
        return None
    try:
        with np.errstate(all="raise"):
            return build_profile(primaries, gamma)
    except (ArithmeticError, ValueError, struct.error) as error:
        raise InputError(f"{name} states an impossible gamma or primaries: save it again as sRGB") from error


def coded_profile(primaries: int, transfer: int, name: str) -> bytes | None:
    """The profile for PNG's cICP, or the nclx of HEIC and AVIF."""
    if transfer in _HIGH_DYNAMIC_RANGE:
        raise InputError(
            f"{name} is an HDR picture ({_HIGH_DYNAMIC_RANGE[transfer]}), and its cut-out would look flat: "
            "export it as an SDR picture or as EXR"
        )
    if primaries not in _CODED_PRIMARIES or transfer not in _CODED_GAMMAS:
        raise InputError(
            f"{name} is in a colour space that cannot be kept (primaries {primaries}, transfer {transfer}): "
            "export it with an ICC profile"
        )
    return stated_profile(_CODED_PRIMARIES[primaries], _CODED_GAMMAS[transfer], name)


def to_xyz(primaries: Primaries) -> Doubles:
    """The matrix from linear RGB to XYZ, in which white has a Y of 1."""
    xy = np.reshape(primaries, (4, 2)).T
    xyz = np.vstack([xy, 1 - xy.sum(axis=0)])
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3] / xyz[1, 3])


def to_srgb(primaries: Primaries) -> Doubles:
    """The matrix from linear RGB to linear sRGB, in which white stays white."""
    matrix: Doubles = np.linalg.inv(_colorants(SRGB)) @ _colorants(primaries)
    return matrix


def build_profile(primaries: Primaries, gamma: float | None) -> bytes:
    """A version 4 display profile (ICC.1:2010, section 8.4.3). No gamma is sRGB's curve."""
    adaptation, colorants = _adaptation(to_xyz(primaries).sum(axis=1)), _colorants(primaries)
    curve = struct.pack(">H2x", 0 if gamma else 3) + _fixed([gamma] if gamma else _SRGB_CURVE)
    space = "sRGB primaries" if is_srgb(primaries) else "RGB " + " ".join(f"{v:.3f}" for v in primaries)
    tags = {
        b"desc": (b"mluc", _text(f"{space}, " + (f"gamma {gamma:.3g}" if gamma else "sRGB curve"))),
        b"cprt": (b"mluc", _text("No copyright")),
        b"wtpt": (b"XYZ ", _fixed(_D50)),
        b"chad": (b"sf32", _fixed(adaptation)),
    }
    for letter, colorant in zip((b"r", b"g", b"b"), colorants.T, strict=True):
        tags |= {letter + b"XYZ": (b"XYZ ", _fixed(colorant)), letter + b"TRC": (b"para", curve)}
    start, table, data = 132 + 12 * len(tags), b"", b""
    for tag, (kind, content) in tags.items():
        table += struct.pack(">4sII", tag, start + len(data), 8 + len(content))
        data += kind + bytes(4) + content + bytes(-len(content) % 4)
    identity = struct.pack(">I4xI12s", start + len(data), 0x04300000, b"mntrRGB XYZ ")
    date = struct.pack(">6H", 2010, 1, 1, 0, 0, 0)  # always the same, so that outputs are
    return identity + date + struct.pack(">4s28x12s48xI", b"acsp", _fixed(_D50), len(tags)) + table + data


def primaries_of(profile: bytes | None) -> Primaries:
    """Those of a profile that is a matrix and curves, as a linear picture's always is; otherwise sRGB's."""
    if (opened := _opened(profile)) is None or not opened.is_matrix_shaper:
        return SRGB
    corners = [opened.red_colorant[0], opened.green_colorant[0], opened.blue_colorant[0], _D50]
    if opened.chromatic_adaptation:
        adaptation = np.array(opened.chromatic_adaptation[0])
    else:
        adaptation = _adaptation(np.array(opened.media_white_point[0]) if opened.media_white_point else _D50)
    xyz = np.linalg.solve(adaptation, np.transpose(corners))
    return (xyz[:2] / xyz.sum(axis=0)).T.ravel().round(4).tolist()


def with_srgb_curve(profile: bytes | None) -> bytes | None:
    """The profile of the same primaries with sRGB's curve."""
    return stated_profile(primaries_of(profile), None, "the profile")


@functools.lru_cache(maxsize=8)
def is_linear(profile: bytes | None) -> bool:
    """Whether this is an RGB matrix profile whose values are in proportion to light."""
    if (opened := _opened(profile)) is None or not opened.is_matrix_shaper:
        return False
    from PIL import Image, ImageCms

    greys = Image.frombytes("L", (2, 1), bytes([32, 128])).convert("RGB")
    try:
        shown = ImageCms.profileToProfile(greys, opened, ImageCms.createProfile("sRGB"))
    except ImageCms.PyCMSError:
        return False
    return bool(np.allclose(np.asarray(shown)[0, :, 1], [99, 188], rtol=0, atol=1))


def _opened(profile: bytes | None) -> Any:
    """`None` unless it is a sound RGB profile. Viewers ignore a damaged one too."""
    if not profile or not describes(profile, b"RGB "):
        return None
    from PIL import ImageCms

    try:
        return ImageCms.getOpenProfile(BytesIO(profile)).profile
    except ImageCms.PyCMSError:
        return None


def _colorants(primaries: Primaries) -> Doubles:
    """`to_xyz`, with the white moved to D50."""
    matrix = to_xyz(primaries)
    return _adaptation(matrix.sum(axis=1)) @ matrix


def _adaptation(white: Doubles) -> Doubles:
    return np.linalg.solve(_BRADFORD, ((_BRADFORD @ _D50) / (_BRADFORD @ white))[:, None] * _BRADFORD)


def _fixed(values: Any) -> bytes:
    return b"".join(struct.pack(">i", round(value * 65536)) for value in np.ravel(values).tolist())


def _text(text: str) -> bytes:
    encoded = text.encode("utf-16-be")
    return struct.pack(">II4sII", 1, 12, b"enUS", len(encoded), 28) + encoded
