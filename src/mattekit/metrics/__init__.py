"""The four errors of the matting literature, by the conventions of Deep Image Matting (Xu et al., 2017).

Each function takes a matte, the true matte and a trimap, as paths, PIL images or arrays. The mattes are
rounded to 8 bits. The trimap's unknown pixels are scored, or the whole picture if there is no trimap.
"""

from typing import NamedTuple

import numpy as np

from mattekit.io import Source
from mattekit.metrics.comparison import Comparison, compare
from mattekit.metrics.components import connectivity_error
from mattekit.metrics.gradients import gradient_error

__all__ = ["Scores", "connectivity", "gradient", "mse", "sad", "score"]

_THOUSAND = 1000


class Scores(NamedTuple):
    sad: float
    mse: float
    gradient: float
    connectivity: float


def sad(alpha: Source, truth: Source, trimap: Source | None = None) -> float:
    """The sum of absolute differences, divided by 1000.

    Args:
        alpha, truth: the matte and the true one.
        trimap: its unknown pixels are scored; without it, all are.

    Example:
        >>> mattekit.metrics.sad("mask.png", "mask.png", "trimap.png")
        0.0
    """
    return _sad(compare(alpha, truth, trimap))


def mse(alpha: Source, truth: Source, trimap: Source | None = None) -> float:
    """The mean squared difference, unscaled. Published tables show it multiplied by 1000.

    Args:
        alpha, truth: the matte and the true one.
        trimap: its unknown pixels are scored; without it, all are.

    Example:
        >>> mattekit.metrics.mse("mask.png", "mask.png", "trimap.png")
        0.0
    """
    return _mse(compare(alpha, truth, trimap))


def gradient(alpha: Source, truth: Source, trimap: Source | None = None) -> float:
    """The sum of squared differences between gradient magnitudes, divided by 1000.

    Args:
        alpha, truth: the matte and the true one.
        trimap: its unknown pixels are scored; without it, all are.

    Example:
        >>> round(mattekit.metrics.gradient("mask.png", "mask.png", "trimap.png"), 6)
        0.0
    """
    return gradient_error(compare(alpha, truth, trimap)) / _THOUSAND


def connectivity(alpha: Source, truth: Source, trimap: Source | None = None) -> float:
    """The sum of differences in how firmly pixels join the main body, divided by 1000.

    Args:
        alpha, truth: the matte and the true one.
        trimap: its unknown pixels are scored; without it, all are.

    Example:
        >>> mattekit.metrics.connectivity("mask.png", "mask.png", "trimap.png")
        0.0
    """
    return connectivity_error(compare(alpha, truth, trimap)) / _THOUSAND


def score(alpha: Source, truth: Source, trimap: Source | None = None) -> Scores:
    """All four errors, reading the inputs once.

    Args:
        alpha, truth: the matte and the true one.
        trimap: its unknown pixels are scored; without it, all are.

    Example:
        >>> mattekit.metrics.score("mask.png", "mask.png").sad
        0.0
    """
    pair = compare(alpha, truth, trimap)
    return Scores(
        _sad(pair), _mse(pair), gradient_error(pair) / _THOUSAND, connectivity_error(pair) / _THOUSAND
    )


def _sad(pair: Comparison) -> float:
    return int(pair.differences().sum(dtype=np.int64)) / 255 / _THOUSAND


def _mse(pair: Comparison) -> float:
    return float(np.square(pair.differences(), dtype=np.uint16).mean(dtype=np.float64)) / 255**2
