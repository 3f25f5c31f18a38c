"""Networks and runs small enough to test."""

import torch

from mattekit.methods.transmatting.hints import HINT_CHANNELS
from mattekit.methods.transmatting.network.model import Network
from mattekit.training.config import PRESETS, changed

TINY_NETWORK = {
    "detail_width": 4,
    "extractor_width": 8,
    "extractor_depth": 0,
    "widths": [8, 8, 8, 8],
    "depths": [0, 2, 0, 0],
    "heads": [1, 2, 1, 1],
    "decoder_widths": [8, 8, 8, 4],
    "decoder_depths": [0, 0, 0, 1],
}


def tiny(**tables):
    """The compact preset in miniature, with further changes by table."""
    base = {
        "network": TINY_NETWORK,
        "data": {"batch": 4, "scene_size": 64, "crop_size": 32, "reuse": 4, "window": 16},
        "schedule": {"steps": 6, "warm_up_steps": 1},
        "run": {"workers": 0, "precision": "float32", "save_every": 2},
    }
    return changed(changed(PRESETS["compact"], base), tables)


def stirred(module, scale=0.1):
    """New branches start at zero, and would hide their faults."""
    torch.manual_seed(0)
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += scale * torch.randn_like(parameter)
    return module.eval()


def tiny_network(**changes):
    torch.manual_seed(0)
    return stirred(Network(tiny(network=changes).network))


def random_inputs(count, height, width, hints=True):
    random = torch.Generator().manual_seed(height)
    image = torch.rand(count, 3, height, width, generator=random)
    trimap = torch.randint(3, (count, 1, height, width), generator=random) / 2
    return image, trimap, torch.rand(count, HINT_CHANNELS, height, width, generator=random) if hints else None
