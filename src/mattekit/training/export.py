"""From torch to the ONNX file that users run, and back, so that training can start from any such file."""

import copy
import dataclasses
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import numpy as np
import torch
from onnxscript import ir, optimizer
from torch import Tensor, nn

from mattekit.errors import MattingError
from mattekit.io.atomic import atomic_path
from mattekit.methods.transmatting.hints import HINT_CHANNELS
from mattekit.methods.transmatting.model_file import METADATA_KEY, Metadata, open_model
from mattekit.methods.transmatting.network.model import Network, finished
from mattekit.models.stored import PARAMETER_PREFIX, StoredModel

TOLERANCE: Final = 1e-3


class _Graph(nn.Module):
    """The network as `model_file` describes it."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        image: Tensor,
        trimap: Tensor,
        context: Tensor,
        context_weight: Tensor,
        hints: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        unclipped, own_context = self.network(image, trimap, hints, context, context_weight)
        return finished(unclipped, trimap), own_context


def export_network(network: Network, path: Path, *, half: bool = False) -> float:
    """Write the network, and return how far its alpha is from torch's at sizes that it was not traced at.

    With `half`, the weights are rounded to 16 bits and stored so. They are still computed with in 32.
    """
    config, graph = network.config, _Graph(copy.deepcopy(network).half().float() if half else network).eval()
    model = _traced(graph)
    if half:
        _store_in_half(model.graph)
    model.metadata_props[METADATA_KEY] = Metadata(
        hints_version=config.hints_version,
        pools_globally=config.pool_over == "everything",
        context_size=sum(config.widths),
        network=dataclasses.asdict(config),
    ).to_json()
    with atomic_path(path) as temporary:
        temporary.write_bytes(ir.to_proto(model).SerializeToString())
        difference = _difference(graph, temporary)
        if not difference <= TOLERANCE:
            raise MattingError(
                f"the exported model differs from torch's by {difference:.2g}; nothing was written"
            )
    return difference


def exported_weights(path: Path) -> dict[str, Tensor]:
    """An exported network's parameters and running statistics, by their names in torch."""
    return {name: torch.tensor(values) for name, values in StoredModel(path).parameters().items()}


def _example(network: Network, count: int, height: int, width: int) -> dict[str, Tensor]:
    random = torch.Generator().manual_seed(0)
    inputs = {
        "image": torch.rand(count, 3, height, width, generator=random),
        "trimap": torch.randint(3, (count, 1, height, width), generator=random) / 2,
        "context": torch.rand(count, sum(network.config.widths), generator=random),
        "context_weight": torch.full((count, 1), 0.5),
    }
    if network.config.hints:
        inputs["hints"] = torch.rand(count, HINT_CHANNELS, height, width, generator=random)
    return inputs


def _traced(graph: _Graph) -> ir.Model:
    # Tracing treats a length of 1 as special, so the example has several windows at every stride.
    side = graph.network.config.tile_alignment
    example = _example(graph.network, 2, 2 * side + 5, 3 * side + 7)
    axes = {0: "count", 2: "height", 3: "width"}
    shapes = {name: {k: v for k, v in axes.items() if k < value.ndim} for name, value in example.items()}
    return traced(graph, example, shapes, ["alpha", "own_context"])


def traced(
    graph: nn.Module, example: dict[str, Tensor], shapes: dict[str, Any] | None, outputs: list[str]
) -> ir.Model:
    """A module as ONNX. The weights under its attribute `network` can be read back by `exported_weights`."""
    with _quiet_exporter(), torch.no_grad():
        program = torch.onnx.export(
            graph,
            kwargs=example,
            dynamic_shapes=shapes,
            output_names=outputs,
            opset_version=20,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    _simplify(program.model)
    return program.model


def _simplify(model: ir.Model) -> None:
    """Fold the graph's constants but not its weights, which must keep their names and values."""
    graph = model.graph
    weights = {
        name: value.const_value
        for name, value in graph.initializers.items()
        if name.startswith(PARAMETER_PREFIX)
    }
    values = [graph.initializers.pop(name) for name in weights]
    for value in values:
        value.const_value = None
    graph.inputs.extend(values)
    optimizer.optimize(model)
    for value, tensor in zip(values, weights.values(), strict=True):
        graph.inputs.remove(value)
        value.const_value = tensor
        value.metadata_props.clear()
        if value.uses():
            graph.register_initializer(value)
    # The exporter's notes hold stack traces, with the paths of the machine that exported.
    graph.metadata_props.clear()
    for node in graph:
        node.metadata_props.clear()
        for output in node.outputs:
            output.metadata_props.clear()


def _store_in_half(graph: ir.Graph) -> None:
    """Round the weights to 16 bits. onnxruntime widens them again as it opens the file."""
    for name, weight in list(graph.initializers.items()):
        if (
            name.startswith(PARAMETER_PREFIX)
            and weight.dtype == ir.DataType.FLOAT
            and weight.const_value is not None
        ):
            uses, cast = list(weight.uses()), ir.node("Cast", [weight], {"to": int(ir.DataType.FLOAT)})
            cast.outputs[0].name = f"widened.{name}"
            graph.insert_before(graph[0], cast)
            for node, place in uses:
                node.replace_input_with(place, cast.outputs[0])
            weight.const_value = ir.tensor(weight.const_value.numpy().astype(np.float16), name=name)
            weight.dtype = ir.DataType.FLOAT16


def _difference(graph: _Graph, path: Path) -> float:
    model, differences = open_model(path), []
    for size in [(1, 1, 1), (2, 45, 150), (1, 259, 128)]:
        inputs = _example(graph.network, *size)
        with torch.no_grad():
            expected = graph(**inputs)[0].numpy()
        alpha = model.session.run(["alpha"], {name: value.numpy() for name, value in inputs.items()})[0]
        differences.append(np.abs(alpha - expected).max())
    return float(np.max(differences))


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter reports its own deprecations and the absence of torchvision; users can act on neither."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
