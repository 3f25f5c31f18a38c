"""The guides' networks as the ONNX files that ship, and back, so that training can go on from those."""

from pathlib import Path

import torch
from onnxscript import ir
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from mattekit.errors import InputError
from mattekit.io.atomic import write_bytes
from mattekit.models.session import open_session
from mattekit.training.export import exported_weights, traced
from mattekit.training.weights import load_weights


class _FinderGraph(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, fine: Tensor, middle: Tensor, coarse: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(tokens[None], fine[None], middle[None], coarse[None])
        return tuple(output[0, 0] for output in outputs)


class _SolidsGraph(_FinderGraph):
    def forward(self, tokens: Tensor, pixels: Tensor) -> Tensor:  # type: ignore[override]
        return self.network(tokens[None], pixels[None])[0][0, 0]


class _EdgeGraph(_FinderGraph):
    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        regions, alpha = self.network(pixels[None])
        return regions[0].softmax(0), alpha[0, 0].sigmoid()


def export_finder(network: nn.Module, path: Path) -> None:
    """It takes what `guides.features` gives."""
    shapes = {"tokens": (1025, 1152), "fine": (128, 128, 32), "middle": (64, 64, 64), "coarse": (32, 32, 256)}
    example = {name: torch.zeros(shape) for name, shape in shapes.items()}
    _write(traced(_FinderGraph(_plain(network)).eval(), example, None, ["logits", "clear", "rough"]), path)


def export_edges(network: nn.Module, path: Path) -> None:
    """It takes `pixels`, H×W×4, with sides that are multiples of 16."""
    sides = {axis: 16 * torch.export.Dim(name, min=2) for axis, name in enumerate(["rows", "columns"])}
    graph = _EdgeGraph(_plain(network)).eval()
    _write(traced(graph, {"pixels": torch.zeros(64, 96, 4)}, {"pixels": sides}, ["regions", "alpha"]), path)


def export_solids(network: nn.Module, path: Path) -> None:
    """It takes what `guides.solids.close_look` gives."""
    example = {"tokens": torch.zeros(257, 1152), "pixels": torch.zeros(64, 64, 4)}
    _write(traced(_SolidsGraph(_plain(network)).eval(), example, None, ["logits"]), path)


def start_from(network: nn.Module, path: Path) -> None:
    """Load a run's checkpoint, or an exported file."""
    if path.suffix != ".safetensors":
        open_session(path)  # it names the cause if the file is missing or damaged
    try:
        load_weights(
            network, load_file(path) if path.suffix == ".safetensors" else exported_weights(path), path
        )
    except SafetensorError as error:
        raise InputError(f"{path} is damaged") from error


def _plain(network: nn.Module) -> nn.Module:
    return network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]


def _write(model: ir.Model, path: Path) -> None:
    model.metadata_props["mattekit_weights_version"] = "1"
    write_bytes(path, ir.to_proto(model).SerializeToString())
