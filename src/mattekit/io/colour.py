"""Conversions between colour spaces. A picture is matted in its own; these are for when two spaces meet."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mattekit.io.fork import fork_safe
from mattekit.io.vips import to_image, with_profile


@fork_safe
def cmyk_to_srgb(inks: NDArray[Any], profile: bytes | None) -> NDArray[Any]:
    image = with_profile(to_image(np.ascontiguousarray(inks)).copy(interpretation="cmyk"), profile)
    return image.icc_transform("srgb", embedded=True, input_profile="cmyk", intent="perceptual").numpy()
