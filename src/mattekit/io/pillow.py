"""PIL images, and the formats that libvips's wheel lacks."""

from dataclasses import replace
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np

from mattekit.io import exif, icc, png
from mattekit.io.arrays import from_array
from mattekit.io.colour import cmyk_to_srgb, lab_to_srgb
from mattekit.io.damage import MALFORMED, damaged
from mattekit.io.metadata import Metadata
from mattekit.io.samples import Samples, check_size, stated_resolution, to_depth

_FAILURES = (*MALFORMED, RuntimeError, EOFError)


def open_as(plugin: str, stream: BinaryIO, name: str) -> Any:
    """The header, by "Bmp" or another of Pillow's plugins. `Image.open` has a lower size limit than ours."""
    stream.seek(0)
    try:
        with exif.without_pillows_warnings():
            return getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(stream)
    except _FAILURES as error:
        raise damaged(name, error) from error


def decode(plugin: str, stream: BinaryIO, name: str) -> Samples:
    image = open_as(plugin, stream, name)
    check_size(image.height, image.width, name)
    if plugin == "Ppm" and image.mode == "RGB" and image.tile[0].codec_name == "ppm":
        return _deep_ppm(image, stream, name)
    samples = from_pil(image, name)
    if plugin == "Tga" and image.mode == "RGBA" and not samples.pixels[..., 3].any():
        return replace(samples, pixels=samples.pixels[..., :3])  # the fourth byte is only padding
    return samples


def _deep_ppm(image: Any, stream: BinaryIO, name: str) -> Samples:
    """Pillow would cut these to eight bits, one pixel at a time."""
    white = image.tile[0].args[-1]
    stream.seek(image.tile[0].offset)
    try:
        stored = np.frombuffer(stream.read(), ">u2" if white > 255 else "u1", image.height * image.width * 3)
    except ValueError as error:
        raise damaged(name, error) from error
    return Samples(to_depth(stored.reshape(image.height, image.width, 3) / np.float32(white), 16))


def from_pil(image: Any, name: str) -> Samples:
    from PIL import ImageOps

    check_size(image.height, image.width, name)
    try:
        with exif.without_pillows_warnings():
            orientation = image.getexif().get(exif.ORIENTATION, 1)
            metadata = Metadata(
                exif.write(exif.descriptive(image.getexif())),
                image.info.get("xmp") or b"",
                image.info.get("photoshop", {}).get(0x0404, b""),
                *png.credits(image.info),
            )
            image = ImageOps.exif_transpose(image)
    except _FAILURES as error:  # PIL decodes on first use
        raise damaged(name, error) from error
    profile = image.info.get("icc_profile") or png.legacy_profile(image.info, name)
    if not profile and image.mode == "RGB":
        profile = exif.implied_profile(image.info.get("exif", b""))
    if image.mode == "CMYK":
        pixels, profile = cmyk_to_srgb(np.asarray(image), profile), None
    elif image.mode == "LAB":
        stored = np.asarray(image)
        lab = np.dstack([stored[..., 0] / np.float32(2.55), stored[..., 1:].view(np.int8)])
        pixels, profile = lab_to_srgb(lab, 8), None
    elif image.mode.startswith("I"):
        pixels = np.clip(np.asarray(image), 0, 65535).astype(np.uint16)
    elif image.mode in ("1", "L", "F") and not image.has_transparency_data:
        pixels = np.asarray(image)
    else:
        pixels = np.asarray(
            image.convert("RGBA" if image.has_transparency_data or image.mode == "RGBa" else "RGB")
        )
    orientation = orientation if orientation in range(1, 9) else 1
    resolution = stated_resolution(image.info.get("dpi", (0, 0)), orientation)
    return Samples(
        from_array(pixels, name).pixels, profile, resolution, icc.is_linear(profile), orientation, metadata
    )
