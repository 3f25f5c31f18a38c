"""An example as one stack of planes, so that one crop or flip moves all of them together."""

from typing import Final, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mattekit.imaging.resampling import resize
from mattekit.methods.transmatting.hints import COLOUR_TRIPLES, MATTE_CHANNEL, REFINING_CHANNEL, compute_hints
from mattekit.types import BACKGROUND, FOREGROUND, Alpha, Colours, Floats, Trimap

TRIMAP_PLANE: Final = 3
_ALPHA_PLANE: Final = 4
_FIRST_HINT: Final = 6


class Minibatch(NamedTuple):
    """Each is N×C×H×W."""

    image: Tensor
    trimap: Tensor
    alpha: Tensor
    contrast: Tensor
    """The mean of |foreground − background| over the channels: all that the composition loss needs."""
    hints: Tensor | None


def stack_planes(colours: Colours, trimap: Trimap, alpha: Alpha, contrast: Floats, *, hints: bool) -> Tensor:
    """C×H×W in the order of `Minibatch`. Half precision is finer than 8 bits, and halves the cache."""
    labels = ((trimap != BACKGROUND).astype(np.float32) + (trimap == FOREGROUND)) / 2
    parts = [colours.clip(0, 1).transpose(2, 0, 1), np.stack([labels, alpha, contrast])]
    if hints:
        parts.append(compute_hints(colours, trimap))
    return torch.cat([torch.from_numpy(part).half() for part in parts]).contiguous()


def as_batch(planes: Tensor) -> Minibatch:
    """Name the parts of N stacks."""
    image, trimap, alpha, contrast, hints = planes.float().tensor_split([3, 4, 5, _FIRST_HINT], dim=1)
    return Minibatch(image, trimap, alpha, contrast, hints if hints.shape[1] else None)


def shuffled(planes: Tensor, rng: np.random.Generator) -> Tensor:
    """Flip, turn and swap colour channels at random. Hints follow all three, so need no solving again."""
    order, channels = np.arange(len(planes)), rng.permutation(3)
    for first in (0, *(_FIRST_HINT + triple for triple in COLOUR_TRIPLES)):
        if first < len(planes):
            order[first : first + 3] = first + channels
    planes = planes.flip([axis for axis in (1, 2) if rng.random() < 0.5])[order]
    return planes.transpose(1, 2) if rng.random() < 0.5 else planes


def as_refinement(planes: Tensor, rng: np.random.Generator) -> Tensor:
    """Change a crop's hints in place to those of a second pass, whose first matte came from a smaller copy.

    The network's own matte is not at hand, so the truth stands in for it, with a part of PAMM's error and
    some of its own.
    """
    labels, truth, pamm = planes[[TRIMAP_PLANE, _ALPHA_PLANE, _FIRST_HINT + MATTE_CHANNEL]].float().numpy()
    side, cells = len(truth), int(rng.integers(3, 12))
    drift = rng.uniform(0, 0.3) * resize(rng.standard_normal((cells, cells)), side, side)
    rough = truth + drift * np.sqrt(truth * (1 - truth))
    if np.ptp(pamm):
        rough += rng.uniform(0, 0.5) * (pamm - truth)
    small = round(side / 2 ** rng.uniform(0.6, 2.2))
    enlarged = resize(resize(rough.clip(0, 1), small, small), side, side)
    planes[_FIRST_HINT + MATTE_CHANNEL] = torch.from_numpy(np.where(labels == 0.5, enlarged, labels))
    planes[_FIRST_HINT + REFINING_CHANNEL] = 1
    return planes
