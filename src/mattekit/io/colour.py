"""Conversions between colour spaces. A picture is matted in its own; these are for when two spaces meet."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.errors import InputError
from mattekit.imaging.filters import channel_range
from mattekit.io import icc
from mattekit.io.damage import first_line
from mattekit.io.fork import fork_safe
from mattekit.io.samples import to_depth, to_floats
from mattekit.io.vips import libvips, to_image
from mattekit.messages import Detail
from mattekit.runtime.threads import parallel_ranges, rows_per_piece
from mattekit.types import Floats


@fork_safe
def cmyk_to_srgb(inks: NDArray[Any], profile: bytes | None) -> NDArray[Any]:
    """Through the profile, or else a press's usual one."""
    depth = 8 if inks.dtype == np.uint8 else 16
    image = to_image(to_depth(inks, depth), profile).copy(interpretation="cmyk")
    light = image.icc_transform("srgb", embedded=True, input_profile="cmyk", intent="perceptual", depth=depth)
    return light.numpy().reshape(*inks.shape[:2], 3)


@fork_safe
def lab_to_srgb(lab: NDArray[Any], depth: int) -> NDArray[Any]:
    """Lab as Photoshop and ICC have it, under D50. libvips's own conversion would assume D65."""
    image = to_image(np.ascontiguousarray(lab, np.float32)).copy(interpretation="lab")
    return image.icc_export(output_profile="srgb", pcs="lab", depth=depth).numpy().reshape(lab.shape)


def change_profile(colours: Floats, old: bytes | None, new: bytes | None) -> Floats:
    """The values that look the same under another profile. No RGB profile means sRGB."""
    old, new = (profile if icc.describes(profile, b"RGB ") else None for profile in (old, new))
    return colours if old == new else to_floats(_transform(to_depth(colours, 16), old, new))


def to_linear_srgb(pixels: Floats, profile: bytes | None) -> Floats:
    """Of the first three channels. Nothing is clipped: a colour that sRGB lacks has a negative part."""
    if not profile:
        return srgb_to_linear(pixels)
    own = icc.with_srgb_curve(profile)
    # Profiles stop at white, so each highlight goes through at its own hue.
    peak = np.maximum(channel_range(pixels[..., :3])[1], 1)[..., None]
    light = srgb_to_linear(change_profile(pixels[..., :3] / peak, profile, own) * peak)
    if own:
        light = light @ icc.to_srgb(icc.primaries_of(own)).T.astype(np.float32)
    return np.dstack([light, pixels[..., 3:]])


@fork_safe
def _transform(colours: NDArray[Any], old: bytes | None, new: bytes | None) -> NDArray[Any]:
    from tempfile import TemporaryDirectory

    try:
        with TemporaryDirectory() as folder:  # libvips takes the new profile only as a file
            target = Path(folder, "new.icc")
            target.write_bytes(new or b"")
            image = to_image(colours, old).icc_transform(
                str(target) if new else "srgb", embedded=True, input_profile="srgb", depth=16
            )
        return image.numpy().reshape(colours.shape)  # the slow part: Ctrl-C here must leave no folder
    except libvips().Error as error:
        raise InputError(
            "the picture's colour profile cannot be used", Detail(f" ({first_line(error)})")
        ) from error


def srgb_to_linear(pixels: Floats) -> Floats:
    """Undo sRGB's curve on the first three channels."""
    return _curved(pixels, lambda v: np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4))


def linear_to_srgb(pixels: Floats) -> Floats:
    """Apply sRGB's curve to the first three channels."""
    return _curved(pixels, lambda v: np.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055))


def _curved(pixels: Floats, curve: Callable[[Floats], Floats]) -> Floats:
    out = pixels.copy()

    def apply(start: int, stop: int) -> None:
        out[start:stop, :, :3] = curve(np.maximum(pixels[start:stop, :, :3], 0))

    parallel_ranges(apply, len(out), rows_per_piece(out.shape[1]))
    return out
