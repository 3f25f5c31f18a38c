"""What is known of each pixel before anything is solved."""

from dataclasses import dataclass

import numpy as np

from mattekit.backdrop.estimate import Backdrop
from mattekit.backdrop.points import colours_at
from mattekit.imaging.filling import push_pull
from mattekit.imaging.resampling import distance_to
from mattekit.types import BACKGROUND, FOREGROUND, Alpha, Colours, Floats, Indices, Mask, Trimap

_ANCHOR, _BAND = 0.2, 0.03  # of the picture's longer side


@dataclass(frozen=True, eq=False)
class Pixels:
    """A list of pixels.

    Attributes:
        seen, behind: the picture's colours and the backdrop's.
        variance: of the error in `behind`.
        given: the method's α.
        anchored: from 1 at known foreground to 0 far from it, where a method can only guess how dense things are.
        banded: the same over the width of a trimap's band, where sharpening and JPEG bend the colours.
    """

    y: Indices
    x: Indices
    seen: Floats
    behind: Floats
    variance: Floats
    given: Floats
    anchored: Floats
    banded: Floats


class Scene:
    """A picture with its trimap, a method's matte and its backdrop.

    Attributes:
        sample: the grid's points that are not known background, from which the subject's colours are learnt.
        solid: which of those are known foreground.
    """

    def __init__(self, colours: Colours, trimap: Trimap, alpha: Alpha, backdrop: Backdrop) -> None:
        self.colours, self.trimap, self.alpha, self.backdrop = colours, trimap, alpha, backdrop
        grid = self.grid = backdrop.grid
        labels = grid.take(trimap)
        self._sampled = labels != BACKGROUND
        self._distance = np.minimum(distance_to(labels == FOREGROUND) / max(grid.shape), 2)[..., None]
        self.sample = self.pixels(grid.y[self._sampled.ravel()], grid.x[self._sampled.ravel()])
        self.solid = labels[self._sampled] == FOREGROUND

    def pixels(self, y: Indices, x: Indices) -> Pixels:
        distance, behind = self.grid.read(self._distance, y, x)[0], self.backdrop.at(y, x)
        return Pixels(
            y, x, colours_at(self.colours, y, x), behind, self.backdrop.variance(y, x), self.alpha[y, x],
            np.exp(distance / -_ANCHOR), np.exp(distance / -_BAND),
        )  # fmt: skip

    def nearby(self, values: np.ndarray, weights: Floats | Mask, full: float) -> Floats:
        """For each cell, the mean of the sample's C×N values over the nearest cells that together weigh `full`."""
        sums = self.grid.gather(values, weights + np.float32(1e-12), self._sampled)
        sums[..., -1] += np.float32(1e-20)
        return np.ascontiguousarray(push_pull(sums, full)[..., :-1])
