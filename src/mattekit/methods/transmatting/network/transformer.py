"""The tri-token guided transformer block, TGTB (Cai et al., section 4.5), built on Swin (Liu et al.).

Inside a stage, features are N×H×W×C.
"""

from typing import Final

import torch
from torch import Tensor, nn
from torch.nn import functional

from mattekit.methods.transmatting.network.config import NetworkConfig
from mattekit.methods.transmatting.network.layers import ChannelNorm, convolution
from mattekit.methods.transmatting.network.tokens import TriToken

TOKEN_PERIOD: Final = 5
"""Every fifth block of a stage uses the tri-token, starting with the first."""

_NEVER: Final = -1e4  # a logit that softmax turns into 0, and that float16 can hold


class WindowAttention(nn.Module):
    """softmax((Q + token)Kᵀ/√d + position bias)V inside each window (equations 3 and 4).

    Swin shifts its windows by rolling the picture and masking what wrapped round. Padding the picture
    and masking the padding makes the same windows, and holds for any size in an exported graph.
    """

    offsets: Tensor

    def __init__(self, width: int, heads: int, window: int, *, shifted: bool) -> None:
        super().__init__()
        self.heads, self.window = heads, window
        self.margin = window - window // 2 if shifted else 0
        self.qkv = nn.Linear(width, 3 * width)
        self.proj = nn.Linear(width, width)
        self.position_bias = nn.Parameter(torch.zeros((2 * window - 1) ** 2, heads))
        cells = torch.cartesian_prod(torch.arange(window), torch.arange(window))
        down, across = (cells[:, None] - cells[None] + window - 1).unbind(-1)
        self.register_buffer("offsets", down * (2 * window - 1) + across, persistent=False)

    def forward(self, features: Tensor, tokens: Tensor | None = None) -> Tensor:
        count, height, width, channels = features.shape
        side, margin, depth = self.window, self.margin, channels // self.heads
        rows, columns = (height + margin + side - 1) // side, (width + margin + side - 1) // side
        padding = (0, 0, margin, columns * side - width - margin, margin, rows * side - height - margin)

        def windows(grid: Tensor, heads: int, depth: int, fill: float = 0) -> Tensor:
            grid = functional.pad(grid, padding, value=fill).reshape(-1, side, columns, side, heads, depth)
            return grid.permute(0, 2, 4, 1, 3, 5).reshape(-1, rows * columns, heads, side * side, depth)

        # Three products rather than one: slicing the weights is free, and slicing the result is not.
        query, key, value = (
            functional.linear(features, weight, bias)
            for weight, bias in zip(self.qkv.weight.chunk(3), self.qkv.bias.chunk(3), strict=True)
        )
        if tokens is not None:
            query = query + tokens
        query, key, value = (windows(part, self.heads, depth) for part in (query, key, value))
        outside = windows(features.new_zeros(1, height, width, 1), 1, 1, _NEVER).transpose(-1, -2)
        bias = self.position_bias[self.offsets].permute(2, 0, 1) + outside
        with torch.autocast("cpu", enabled=False):  # a CPU multiplies small matrices faster in float32
            if query.is_cpu:
                query, key, value = query.float(), key.float(), value.float()
            logits = query @ key.transpose(-1, -2) * depth**-0.5 + bias
            mixed = (logits.softmax(-1) @ value).to(features.dtype)

        mixed = mixed.reshape(-1, columns, self.heads, side, side, depth).permute(0, 3, 1, 4, 2, 5)
        mixed = mixed.reshape(count, rows * side, columns * side, channels)
        return self.proj(mixed.narrow(1, margin, height).narrow(2, margin, width))


class Block(nn.Module):
    def __init__(self, width: int, heads: int, config: NetworkConfig, *, shifted: bool) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width)
        self.attn = WindowAttention(width, heads, config.window, shifted=shifted)
        self.norm2 = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, config.mlp_ratio * width)
        self.fc2 = nn.Linear(config.mlp_ratio * width, width)
        for last in (self.attn.proj, self.fc2):
            nn.init.zeros_(last.weight)
            nn.init.zeros_(last.bias)

    def forward(self, features: Tensor, tokens: Tensor | None) -> Tensor:
        features = features + self.attn(self.norm1(features), tokens)
        return features + self.fc2(functional.gelu(self.fc1(self.norm2(features))))


class PatchMerging(nn.Module):
    """Swin's way to halve a picture: each 2×2 patch becomes one position."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * inputs)
        self.reduction = nn.Linear(4 * inputs, outputs, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        count, channels, height, width = features.shape
        patches = features.reshape(count, channels, height // 2, 2, width // 2, 2).permute(0, 2, 4, 5, 3, 1)
        return self.reduction(self.norm(patches.flatten(3))).permute(0, 3, 1, 2)


class EncoderStage(nn.Module):
    """One TGTB: halve the picture, then attend in plain and shifted windows by turns."""

    def __init__(self, index: int, config: NetworkConfig) -> None:
        super().__init__()
        inputs, width = (config.extractor_width, *config.widths)[index : index + 2]
        self.downsample = (
            PatchMerging(inputs, width)
            if config.merging == "patches"
            else convolution(inputs, width, 3, stride=2, norm=False).append(ChannelNorm(width))
        )
        depth = config.depths[index]
        self.token = TriToken(width) if depth and index + 1 in config.token_stages else None
        self.blocks = nn.ModuleList(
            Block(width, config.heads[index], config, shifted=number % 2 == 1) for number in range(depth)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, features: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """What the next stage takes and what the decoder takes, both N×C×h×w."""
        features = self.downsample(features).permute(0, 2, 3, 1)
        tokens = None if self.token is None else self.token(shares).permute(0, 2, 3, 1)
        for number, block in enumerate(self.blocks):
            features = block(features, None if number % TOKEN_PERIOD else tokens)
        return features.permute(0, 3, 1, 2), self.norm(features).permute(0, 3, 1, 2)
