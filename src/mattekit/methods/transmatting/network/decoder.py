"""The ResNet-34 U-Net decoder (Cai et al., section 4.2): four levels and a head, each doubling the size."""

from torch import Tensor, nn
from torch.nn import functional

from mattekit.methods.transmatting.network.config import NetworkConfig
from mattekit.methods.transmatting.network.layers import (
    ChannelNorm,
    convolution,
    doubled,
    residual_blocks,
    silenced,
)


class DecoderLevel(nn.Module):
    def __init__(self, coarser: int, skip: int, width: int, depth: int, config: NetworkConfig) -> None:
        super().__init__()
        kernel, norm = config.link_kernel, config.batch_norm
        self.project = convolution(coarser, width, kernel, norm=norm)
        self.shortcut = nn.Identity() if skip == width else convolution(skip, width, kernel, norm=norm)
        self.norm = nn.Identity() if norm else ChannelNorm(coarser)
        self.blocks = residual_blocks(width, depth, norm=norm)

    def forward(self, coarser: Tensor, skip: Tensor) -> Tensor:
        return self.blocks(doubled(self.project(self.norm(coarser))).add_(self.shortcut(skip)))


class Head(nn.Module):
    """The only work at full resolution.

    Alpha is locally an affine function of colour whose slope depends on the surroundings. Sums of
    features learn that product slowly, so `head_gain` lets the coarser features scale the detail.
    """

    def __init__(self, outputs: int, config: NetworkConfig) -> None:
        super().__init__()
        coarser, width, norm = config.decoder_widths[-1], config.detail_width, config.batch_norm
        self.project = convolution(coarser, width, config.link_kernel, norm=norm)
        self.gain = silenced(convolution(coarser, width, 1, norm=False)) if config.head_gain else None
        self.layers = nn.ModuleList(convolution(width, width, 3, norm=norm) for _ in range(config.head_depth))
        self.output = silenced(convolution(width, outputs, config.link_kernel, norm=False))

    def forward(self, coarser: Tensor, detail: Tensor) -> Tensor:
        if self.gain is not None:
            weight, bias = self.gain.parameters()  # adding 1 to the result would slow onnxruntime's enlarging
            detail = detail * doubled(functional.conv2d(coarser, weight, bias + 1))
        features = doubled(self.project(coarser)).add_(detail).relu_()
        for layer in self.layers:
            features = layer(features).relu_()
        return self.output(features)
