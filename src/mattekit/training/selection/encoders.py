"""The two frozen encoders in torch, so that a GPU can encode fresh views as the finder learns."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model, Sam2Model

from mattekit.models.converted import THINGS
from mattekit.models.graphs.builder import DEVIATION, MEAN
from mattekit.models.graphs.dinov2 import LAYERS


class Encoders(nn.Module):
    """What `guides.features` gives, for N×H×W×3 views in eight bits."""

    def __init__(self, dinov2: Path, sam: Path) -> None:
        super().__init__()
        self.things, self.outlines = Dinov2Model.from_pretrained(dinov2), Sam2Model.from_pretrained(sam)

    @torch.no_grad()
    def forward(self, views: Tensor) -> dict[str, Tensor]:
        mean, deviation = (torch.as_tensor(each, device=views.device) for each in (MEAN, DEVIATION))
        planes = ((views / 255 - mean) / deviation).permute(0, 3, 1, 2).float()
        small = functional.interpolate(planes, THINGS.side, mode="bilinear", antialias=True)
        states = self.things(small, output_hidden_states=True).hidden_states
        fine, middle, coarse = self.outlines.vision_encoder(planes).fpn_hidden_states
        decoder = self.outlines.mask_decoder
        maps = {"fine": decoder.conv_s0(fine), "middle": decoder.conv_s1(middle), "coarse": coarse}
        tokens = torch.cat([self.things.layernorm(states[layer]) for layer in LAYERS], 2)
        return {"tokens": tokens} | {name: each.permute(0, 2, 3, 1) for name, each in maps.items()}
