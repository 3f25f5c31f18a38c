"""ImageNet weights for the `paper` preset's encoder, read from timm's safetensors without timm itself."""

import re
from collections.abc import Mapping
from typing import Final

import torch
from safetensors.torch import load_file
from torch import Tensor

from mattekit.errors import OptionError, UnavailableError, needs_extra
from mattekit.methods.transmatting.network.model import Network

RESNET: Final = "timm/resnet34.a1_in1k"
SWIN: Final = "timm/swin_tiny_patch4_window7_224.ms_in1k"

_ENTRY: Final = "extractor.entry.0.weight"

# Our names and theirs. Swin's own first layer embeds pixels rather than features, so it has no place here.
_NAMES: Final = (
    (r"extractor\.entry\.0\.", RESNET, "conv1."),
    (r"extractor\.entry\.1\.", RESNET, "bn1."),
    (r"extractor\.blocks\.(\d+)\.first\.0\.", RESNET, r"layer1.\1.conv1."),
    (r"extractor\.blocks\.(\d+)\.first\.1\.", RESNET, r"layer1.\1.bn1."),
    (r"extractor\.blocks\.(\d+)\.second\.0\.", RESNET, r"layer1.\1.conv2."),
    (r"extractor\.blocks\.(\d+)\.second\.1\.", RESNET, r"layer1.\1.bn2."),
    (r"stages\.([123])\.downsample\.", SWIN, r"layers.\1.downsample."),
    (r"stages\.(\d\.blocks\.\d+)\.attn\.position_bias", SWIN, r"layers.\1.attn.relative_position_bias_table"),
    (r"stages\.(\d\.blocks\.\d+)\.fc", SWIN, r"layers.\1.mlp.fc"),
    (r"stages\.(\d\.blocks\.)", SWIN, r"layers.\1"),
    (r"stages\.3\.norm\.", SWIN, "norm."),
)


def load_imagenet(network: Network) -> None:
    """Fetch ResNet-34 and Swin-T from Hugging Face, or from its cache, into the extractor and the stages."""
    copy_weights(network, {name: _fetched(name) for name in (RESNET, SWIN)})


def copy_weights(network: Network, sources: Mapping[str, Mapping[str, Tensor]]) -> None:
    state = network.state_dict()
    for name, ours in state.items():
        if (origin := original_name(name)) is None:
            continue
        theirs = sources[origin[0]].get(origin[1])
        if name == _ENTRY and theirs is not None:  # further inputs start with no effect
            theirs = torch.cat(
                [theirs, theirs.new_zeros(len(theirs), ours.shape[1] - 3, *theirs.shape[2:])], 1
            )
        if theirs is None or theirs.shape != ours.shape:
            raise OptionError(
                f"ImageNet's weights fit only the paper preset's encoder, and its {name} differs"
            )
        state[name] = theirs
    network.load_state_dict(state)


def original_name(name: str) -> tuple[str, str] | None:
    """The model that holds one of our tensors, and its name there."""
    for ours, source, theirs in _NAMES:
        if re.match(ours, name):
            return source, re.sub(ours, theirs, name)
    return None


def _fetched(name: str) -> dict[str, Tensor]:
    with needs_extra("train", "starting from ImageNet"):
        from huggingface_hub import hf_hub_download
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except Exception as error:  # the hub's, its HTTP client's and safetensors' errors share no base class
        raise UnavailableError(f"cannot fetch {name} from Hugging Face: {error}") from error
