"""Multi-scale global-guided fusion, MGF (Cai et al., section 4.6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mattekit.methods.transmatting.network.config import NetworkConfig
from mattekit.methods.transmatting.network.layers import convolution, silenced


def pooled(features: Tensor, weights: Tensor | None) -> Tensor:
    """The N×C mean of the features, weighted by N×1×h×w `weights` if they are given."""
    if weights is None:
        return features.mean((2, 3), dtype=torch.float32)
    weights = weights / weights.sum((2, 3), keepdim=True).clamp(min=1e-6)
    return (weights.flatten(2) @ features.flatten(2).transpose(1, 2)).squeeze(1).float()


class Fusion(nn.Module):
    """Enrich T(n) with the non-background detail of T(n−1), as the global mean of T(n+1) directs."""

    def __init__(self, finer: int, width: int, coarser: int, config: NetworkConfig) -> None:
        super().__init__()
        kernel, norm = config.link_kernel, config.batch_norm
        self.detail = convolution(finer, finer, kernel, norm=norm) if config.fusion_local else None
        self.align = convolution(finer * config.fusion_local + width, width, kernel, norm=norm)
        self.gamma = nn.Linear(coarser, width) if config.fusion_global else None
        self.beta = nn.Linear(coarser, width) if config.fusion_global else None
        self.fuse = silenced(convolution(width, width, kernel, norm=norm))

    def forward(self, finer: Tensor, features: Tensor, context: Tensor, non_background: Tensor) -> Tensor:
        fused = features
        if self.detail is not None:
            detail = self.detail(functional.avg_pool2d(finer, 2))
            fused = torch.cat([detail * non_background.to(detail.dtype), features], 1)
        fused = self.align(fused).relu_()
        if self.gamma is not None and self.beta is not None:
            fused = (
                fused * self.gamma(context).sigmoid()[:, :, None, None] + self.beta(context)[:, :, None, None]
            )
        return self.fuse(fused).add_(features)
