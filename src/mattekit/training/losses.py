"""The alpha, composition and Laplacian losses (Cai et al., section 4.7), and a gradient loss.

All four are linear in the matte before their absolute value, so each is taken of the error alone.
"""

from functools import cache
from typing import Final

import torch
from torch import Tensor

from mattekit.training.config import LossConfig
from mattekit.training.planes import Minibatch

PYRAMID_LEVELS: Final = 5
_BINOMIAL: Final = (1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16)


def losses(unclipped: Tensor, batch: Minibatch, config: LossConfig) -> dict[str, Tensor]:
    """Each weighted term. A crop's term is a mean over its own unknown pixels, so a batch can be split."""
    unknown = batch.trimap == 0.5
    clear, solid = batch.alpha == 0, batch.alpha == 1

    def error_from(target: Tensor) -> Tensor:
        # Clipping will make an overshoot right. Clipping here would lose the pull on wrongly saturated pixels.
        error = unclipped - target
        return error * batch.trust * (unknown & ~(clear & (error < 0)) & ~(solid & (error > 0)))

    error = error_from(batch.alpha)
    terms = {
        "alpha": lambda: _total(error_from(batch.alpha + config.margin * (solid.float() - clear.float()))),
        "composition": lambda: _total(error * batch.contrast),
        "laplacian": lambda: _laplacian(error),
        "gradient": lambda: _total(error.diff(dim=2)) + _total(error.diff(dim=3)),
    }
    area = (unknown.sum((1, 2, 3)) + config.area_floor * unknown[0].numel()).clamp(min=1)
    weights = {name: getattr(config, name) for name in terms}
    return {name: weights[name] * (term() / area).mean() for name, term in terms.items() if weights[name]}


def _total(errors: Tensor) -> Tensor:
    return errors.abs().sum((1, 2, 3))


def _laplacian(error: Tensor) -> Tensor:
    """Level i weighs 2ⁱ (Hou and Liu, 2019), and each of its pixels stands for 4ⁱ of the picture's."""
    total = error.new_zeros(len(error))
    for level in range(PYRAMID_LEVELS):
        (shrink_rows, grow_rows), (shrink_columns, grow_columns) = (
            _pyramid_step(length, error.device) for length in error.shape[2:]
        )
        coarser = shrink_rows @ error @ shrink_columns.T
        total = total + 8**level * _total(error - grow_rows @ coarser @ grow_columns.T)
        error = coarser
    return total


@cache
def _pyramid_step(length: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Burt and Adelson's reduce and expand along one axis, as matrices: faster than one-channel filters."""
    offsets = torch.arange(length) - torch.arange(0, length, 2)[:, None]
    taps = torch.tensor(_BINOMIAL)[(offsets + 2).clamp(0, 4)] * (offsets.abs() <= 2)
    return (taps / taps.sum(1, keepdim=True)).to(device), (taps / taps.sum(0)).T.to(device)
