"""TransMatting (Cai et al., figure 1). T0…T5 are the encoder's features at strides 1…32."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mattekit.methods.transmatting.hints import HINT_CENTRES, HINT_CHANNELS, MATTE_CHANNEL
from mattekit.methods.transmatting.network.config import (
    COARSEST_STRIDE,
    IMAGE_DEVIATION,
    IMAGE_MEAN,
    STAGES,
    NetworkConfig,
)
from mattekit.methods.transmatting.network.decoder import DecoderLevel, Head
from mattekit.methods.transmatting.network.fusion import Fusion, pooled_everywhere, pooled_nearby
from mattekit.methods.transmatting.network.layers import convolution, residual_blocks
from mattekit.methods.transmatting.network.tokens import (
    BACKGROUND_SHARE,
    UNKNOWN_SHARE,
    TriToken,
    region_shares,
)
from mattekit.methods.transmatting.network.transformer import EncoderStage


class Prediction(NamedTuple):
    unclipped: Tensor
    """N×1×H×W alpha that may overshoot 0..1. It means nothing where the trimap is known."""
    context: Tensor
    """N×C: the pooled T2…T5 of these pictures themselves."""


def finished(unclipped: Tensor, trimap: Tensor) -> Tensor:
    """Alpha in 0..1, with known pixels as the trimap has them."""
    return torch.where((trimap - 0.5).abs() < 0.25, unclipped.clamp(0, 1), trimap)


class Extractor(nn.Module):
    """The CNN local extractor: ResNet-34's first two stages without their pooling, and a tri-token map."""

    def __init__(self, inputs: int, config: NetworkConfig) -> None:
        super().__init__()
        width, norm = config.extractor_width, config.batch_norm
        self.detail = convolution(inputs, config.detail_width, config.link_kernel, norm=norm)
        self.entry = convolution(inputs, width, config.extractor_kernel, stride=2, norm=norm)
        self.token = TriToken(width) if config.extractor_tokens else None
        self.blocks = residual_blocks(width, config.extractor_depth, norm=norm)

    def forward(self, inputs: Tensor, shares: Tensor) -> list[Tensor]:
        """T0 and T1."""
        features = self.entry(inputs)
        if self.token is not None:
            features = features.add_(self.token(shares))
        return [self.detail(inputs), self.blocks(features.relu_())]


class Network(nn.Module):
    hint_centres: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        inputs = 3 + config.hints * HINT_CHANNELS + config.concatenate_trimap
        self.blank_inputs = -inputs % 4  # onnxruntime's fast convolution takes channels in fours
        # A fourth axis would get strides that DDP cannot copy.
        centres = torch.tensor(HINT_CENTRES)[:, None, None]
        self.register_buffer("hint_centres", centres, persistent=False)
        self.extractor = Extractor(inputs + self.blank_inputs, config)
        self.stages = nn.ModuleList(EncoderStage(index, config) for index in range(STAGES))

        widths = (config.detail_width, config.extractor_width, *config.widths)
        self.fusions = nn.ModuleList(
            Fusion(widths[index], widths[index + 1], widths[index + 2], 2 ** (STAGES - index), config)
            for index in range(STAGES if config.fusion else 0)
        )
        decoded = (widths[-1], *config.decoder_widths)
        self.decoder = nn.ModuleList(
            DecoderLevel(decoded[index], widths[-2 - index], decoded[index + 1], depth, config)
            for index, depth in enumerate(config.decoder_depths)
        )
        self.head = Head(2 if config.hints else 1, config)

    def forward(
        self,
        image: Tensor,
        trimap: Tensor,
        hints: Tensor | None = None,
        context: Tensor | None = None,
        context_weight: Tensor | None = None,
    ) -> Prediction:
        """Matte N×3×H×W pictures of any size, given N×1×H×W trimaps of 0, 0.5 and 1.

        Where fusion pools over everything, tiles of one picture would disagree. They can share an N×C
        `context` instead, which replaces their own as far as the N×1 `context_weight` says.
        """
        height, width = image.shape[2:]
        shares = region_shares(_padded(trimap), STAGES + 1)
        features = self.extractor(_padded(self._inputs(image, trimap, hints)), shares[0])
        stream = features[-1]
        for stage, share in zip(self.stages, shares[1:], strict=True):
            stream, output = stage(stream, share)
            features.append(output)

        means = [
            pooled_nearby(level, share[:, UNKNOWN_SHARE], 2 ** (STAGES - 1 - index))
            if self.config.pool_over == "nearby"
            else pooled_everywhere(level)
            for index, (level, share) in enumerate(zip(features[2:], shares[1:], strict=True))
        ]
        guide = torch.cat(means, 1)
        own = guide.mean((2, 3))
        if context is not None and context_weight is not None:
            guide = guide + context_weight[:, :, None, None] * (context[:, :, None, None] - guide)

        skips, guides = features[1:-1], guide.split(list(self.config.widths), 1)
        for index, fusion in enumerate(self.fusions):
            non_background = 1 - shares[index][:, BACKGROUND_SHARE]
            skips[index] = fusion(features[index], skips[index], guides[index], non_background)
        decoded = features[-1]
        for level, skip in zip(self.decoder, reversed(skips), strict=True):
            decoded = level(decoded, skip)

        output = self.head(decoded, features[0]).narrow(2, 0, height).narrow(3, 0, width).float()
        if hints is None:
            return Prediction(output + 0.5, own)
        gate, correction = output.chunk(2, 1)
        matte = hints[:, MATTE_CHANNEL : MATTE_CHANNEL + 1]
        return Prediction(matte + gate * (matte - 0.5) + correction, own)

    def _inputs(self, image: Tensor, trimap: Tensor, hints: Tensor | None) -> Tensor:
        planes = [(image - IMAGE_MEAN) / IMAGE_DEVIATION]
        if hints is not None:
            planes.append(hints * 2 - self.hint_centres)
        if self.config.concatenate_trimap:
            planes.append(trimap * 2 - 1)
        inputs = torch.cat(planes + [torch.zeros_like(trimap)] * self.blank_inputs, 1)
        if torch.is_autocast_enabled(device := inputs.device.type):  # once, not in each convolution
            return inputs.to(torch.get_autocast_dtype(device), memory_format=torch.channels_last)
        return inputs


def _padded(planes: Tensor) -> Tensor:
    """Repeat the last rows and columns until every stride divides the size."""
    height, width = planes.shape[2:]
    below, beside = (
        (n + COARSEST_STRIDE - 1) // COARSEST_STRIDE * COARSEST_STRIDE - n for n in (height, width)
    )
    if not torch.compiler.is_exporting() and below == beside == 0:
        return planes
    return functional.pad(planes, (0, beside, 0, below), mode="replicate")
