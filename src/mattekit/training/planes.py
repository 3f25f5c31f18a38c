"""An example as one stack of planes, so that one crop or flip moves all of them together."""

from functools import cache
from itertools import permutations
from typing import Final, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mattekit.imaging.resampling import resize
from mattekit.methods.transmatting.hints import COLOUR_TRIPLES, MATTE_CHANNEL, REFINING_CHANNEL
from mattekit.methods.transmatting.inputs import compute_hints
from mattekit.types import BACKGROUND, FOREGROUND, Alpha, Colours, Floats, Trimap

TRIMAP_PLANE: Final = 3
_ALPHA_PLANE: Final = 4
_FIRST_HINT: Final = 7


class Minibatch(NamedTuple):
    """Each is N×C×H×W."""

    image: Tensor
    trimap: Tensor
    alpha: Tensor
    contrast: Tensor
    """The mean of |foreground − background| over the channels: all that the composition loss needs."""
    trust: Tensor
    """From 0 to 1, how much each pixel's error counts."""
    hints: Tensor | None


def stack_planes(
    colours: Colours,
    trimap: Trimap,
    alpha: Alpha,
    contrast: Floats,
    *,
    hints: bool,
    trust: Alpha | None = None,
    plate: Colours | None = None,
) -> Tensor:
    """C×H×W in the order of `Minibatch`. Half precision is finer than 8 bits, and halves the cache."""
    labels = ((trimap != BACKGROUND).astype(np.float32) + (trimap == FOREGROUND)) / 2
    trust = np.ones_like(alpha) if trust is None else trust
    parts = [colours.clip(0, 1).transpose(2, 0, 1), np.stack([labels, alpha, contrast, trust])]
    if hints:
        parts.append(compute_hints(colours, trimap, plate))
    return torch.cat([torch.from_numpy(part).half() for part in parts]).contiguous()


def as_batch(planes: Tensor) -> Minibatch:
    """Name the parts of N stacks."""
    image, trimap, alpha, contrast, trust, hints = planes.float().tensor_split(
        [3, 4, 5, 6, _FIRST_HINT], dim=1
    )
    return Minibatch(image, trimap, alpha, contrast, trust, hints if hints.shape[1] else None)


@cache
def colour_orders(depth: int, device: torch.device) -> Tensor:
    """The planes of a stack in each of the six orders of red, green and blue, starting with their own."""
    orders = torch.arange(depth).repeat(6, 1)
    for first in (0, *(_FIRST_HINT + triple for triple in COLOUR_TRIPLES)):
        if first < depth:
            orders[:, first : first + 3] = first + torch.tensor(list(permutations(range(3))))
    return orders.to(device)


def shuffled(planes: Tensor, rng: np.random.Generator) -> Tensor:
    """Flip, turn and swap colour channels at random. Hints follow all three, so need no solving again."""
    order = colour_orders(len(planes), planes.device)[rng.integers(6)]
    planes = planes.flip([axis for axis in (1, 2) if rng.random() < 0.5])[order]
    return planes.transpose(1, 2) if rng.random() < 0.5 else planes


def as_refinement(planes: Tensor, rng: np.random.Generator, *, sheer: bool = False) -> Tensor:
    """Change a crop's hints in place to those of a second pass, whose first matte came from a smaller copy.

    The network's own matte is not at hand, so the truth stands in for it, with a part of PAMM's error and
    some of its own. Of a `sheer` thing the first pass saw the whole, so its density is to be believed.
    """
    labels, truth, pamm = planes[[TRIMAP_PLANE, _ALPHA_PLANE, _FIRST_HINT + MATTE_CHANNEL]].float().numpy()
    side, cells = len(truth), int(rng.integers(3, 12))
    drift = rng.uniform(0, 0.12 if sheer else 0.3) * resize(rng.standard_normal((cells, cells)), side, side)
    rough = truth + drift * np.sqrt(truth * (1 - truth))
    if np.ptp(pamm) and not sheer:
        rough += rng.uniform(0, 0.5) * (pamm - truth)
    small = round(side / 2 ** rng.uniform(0.4, 2.3))
    enlarged = resize(resize(rough.clip(0, 1), small, small), side, side)
    planes[_FIRST_HINT + MATTE_CHANNEL] = torch.from_numpy(np.where(labels == 0.5, enlarged, labels))
    planes[_FIRST_HINT + REFINING_CHANNEL] = 1
    return planes
