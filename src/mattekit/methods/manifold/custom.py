"""A part model from a user's own function, which sees plain arrays and not lanes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mattekit.errors import OptionError
from mattekit.runtime.lanes import LANES
from mattekit.types import Doubles


def embed(windows: Doubles, function: Callable[[Doubles], ArrayLike]) -> Doubles:
    """Give `function` windows × pixels × 3, and check that it returns windows × pixels × dimensions."""
    batches, channels, pixels, _ = windows.shape
    count = batches * LANES
    points = np.asarray(function(windows.transpose(0, 3, 2, 1).reshape(count, pixels, channels)))
    if points.ndim != 3 or points.shape[:2] != (count, pixels) or not 1 <= points.shape[2] <= pixels - 2:
        raise OptionError(
            f"the embedding returned shape {points.shape} for colours of shape {(count, pixels, channels)}: "
            f"return ({count}, {pixels}, d), with d from 1 to {pixels - 2}"
        )
    if points.dtype.kind not in "biuf" or not np.isfinite(points).all():
        raise OptionError(
            "the embedding returned values that are not finite real numbers: "
            "check what it does with a window of one colour"
        )
    return np.array(points.reshape(batches, LANES, pixels, -1).transpose(0, 3, 2, 1), np.float64, order="C")
