"""Multi-scale global-guided fusion, MGF (Cai et al., section 4.6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mattekit.methods.transmatting.network.config import NEIGHBOURHOOD, NetworkConfig
from mattekit.methods.transmatting.network.layers import convolution, silenced


def pooled_everywhere(features: Tensor) -> Tensor:
    """The paper's global average, N×C×1×1."""
    return features.mean((2, 3), keepdim=True, dtype=torch.float32)


def pooled_nearby(features: Tensor, weights: Tensor, cell: int) -> Tensor:
    """For each `cell`×`cell` part of the features, their weighted mean over its neighbourhood.

    A network trained on small crops has never seen the mean of a whole picture, and does worse when given it.
    """

    def around(planes: Tensor) -> Tensor:
        cells = functional.avg_pool2d(planes, cell).float()
        # CUDA's gradient is wrong for padded pooling of channels-last input (pytorch issue 188344).
        return functional.avg_pool2d(cells.contiguous(), NEIGHBOURHOOD, 1, NEIGHBOURHOOD // 2)

    return around(features * weights.to(features.dtype)) / (around(weights) + 1e-6)


class Fusion(nn.Module):
    """Enrich T(n) with the non-background detail of T(n−1), as the pooled T(n+1) directs."""

    def __init__(self, finer: int, width: int, coarser: int, cell: int, config: NetworkConfig) -> None:
        """`cell` is how many positions of T(n) lie along one position of a context that is pooled nearby."""
        super().__init__()
        kernel, norm = config.link_kernel, config.batch_norm
        nearby = config.pool_over == "nearby"
        self.spread = nn.Upsample(scale_factor=cell, mode="bilinear") if nearby else nn.Identity()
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
            # As convolutions, and enlarged by a fixed factor, these keep onnxruntime's fast memory layout.
            gamma, beta = (
                functional.conv2d(context, layer.weight[:, :, None, None], layer.bias)
                for layer in (self.gamma, self.beta)
            )
            fused = torch.addcmul(self.spread(beta), fused, self.spread(gamma.sigmoid()))
        return self.fuse(fused).add_(features)
