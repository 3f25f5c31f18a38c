"""What reading, writing and colour conversion share of libvips, which is loaded on first use."""

import functools
from typing import Any, Final

from numpy.typing import NDArray

MILLIMETRES_PER_INCH: Final = 25.4


@functools.cache
def libvips() -> Any:
    import pyvips

    pyvips.cache_set_max(0)  # no picture is read twice, so the cache would only hold memory
    return pyvips


def to_image(pixels: NDArray[Any], profile: bytes | None = None) -> Any:
    """A libvips view of a contiguous H×W×C array of uint8, uint16 or float32."""
    height, width, bands = pixels.shape
    number, grey, colour = {
        1: ("uchar", "b-w", "srgb"),
        2: ("ushort", "grey16", "rgb16"),
        4: ("float", "b-w", "scrgb"),
    }[pixels.itemsize]
    image = libvips().Image.new_from_memory(pixels.data, width, height, bands, number)
    image = image.copy(interpretation=grey if bands < 3 else colour)
    if profile:
        image.set_type(libvips().GValue.blob_type, "icc-profile-data", profile)
    return image
