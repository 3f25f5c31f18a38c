"""Convolutional pieces that the extractor, the fusion modules and the decoder share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def convolution(inputs: int, outputs: int, kernel: int, *, stride: int = 1, norm: bool) -> nn.Sequential:
    """A convolution that keeps the signal's variance, with BatchNorm after it if `norm`."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=not norm)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs)) if norm else nn.Sequential(layer)


def silenced(layers: nn.Sequential) -> nn.Sequential:
    """Start a branch at zero, so that a deep network begins as a shallow one."""
    for parameter in layers[-1].parameters():
        nn.init.zeros_(parameter)
    return layers


@torch.compiler.disable  # compiled, its gradient becomes a scatter, on which the CPU back end fails
def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")


class ChannelNorm(nn.LayerNorm):
    """LayerNorm at each position of N×C×H×W features, so that it does not depend on the batch or the tile."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class ResidualBlock(nn.Module):
    """ResNet-34's block (He et al.). Without BatchNorm, a ReLU after the sum can die and cut the path."""

    def __init__(self, width: int, *, norm: bool) -> None:
        super().__init__()
        self.first = convolution(width, width, 3, norm=norm)
        self.second = silenced(convolution(width, width, 3, norm=norm))
        self.activation = nn.ReLU(inplace=True) if norm else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.activation(self.second(self.first(features).relu_()).add_(features))


def residual_blocks(width: int, depth: int, *, norm: bool) -> nn.Sequential:
    return nn.Sequential(*(ResidualBlock(width, norm=norm) for _ in range(depth)))
