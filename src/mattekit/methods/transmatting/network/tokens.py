"""Tri-tokens (Cai et al., section 4.4): the trimap as three learnt vectors."""

from typing import Final

import torch
from torch import Tensor, nn
from torch.nn import functional

BACKGROUND_SHARE: Final = slice(0, 1)
UNKNOWN_SHARE: Final = slice(1, 2)


def region_shares(trimap: Tensor, levels: int) -> list[Tensor]:
    """How much of each cell is background, unknown and foreground: N×3×h×w at strides 2, 4, 8…"""
    background, foreground = (trimap < 0.25).to(trimap.dtype), (trimap > 0.75).to(trimap.dtype)
    background, foreground = functional.avg_pool2d(background, 2), functional.avg_pool2d(foreground, 2)
    shares = [torch.cat([background, 1 - background - foreground, foreground], 1)]
    while len(shares) < levels:
        shares.append(functional.avg_pool2d(shares[-1], 2))
    return shares


class TriToken(nn.Module):
    """Equation 2. A cell that covers several regions gets the mean of its pixels' tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.tokens = nn.Parameter(0.2 * torch.randn(3, width))

    def forward(self, shares: Tensor) -> Tensor:
        """N×3×h×w shares to the N×C×h×w tri-token map."""
        return functional.conv2d(shares, self.tokens.T[:, :, None, None])
