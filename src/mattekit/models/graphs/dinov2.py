"""DINOv2's vision transformer (Oquab et al., 2023)."""

import math
from collections.abc import Mapping
from typing import Any, Final

import numpy as np

from mattekit.models.graphs.builder import Graph, Value

LAYERS: Final = (6, 9, 12)


def encoder(
    config: Mapping[str, Any], weights: Mapping[str, np.ndarray], side: int, quantised: bool
) -> bytes:
    """`picture` to `tokens`: the class token and then each patch, as `LAYERS` leave them, side by side."""
    graph, width, epsilon = (
        Graph(weights, quantised=quantised),
        config["hidden_size"],
        config["layer_norm_eps"],
    )
    patch, positions = config["patch_size"], weights["embeddings.position_embeddings"]
    learnt_side = math.isqrt(positions.shape[1])
    grid = positions[:, 1:].reshape(1, learnt_side, learnt_side, width).transpose(0, 3, 1, 2)

    projection = graph.layer("embeddings.patch_embeddings.projection")
    x = graph.op("Conv", graph.picture(side), *projection, strides=[patch, patch])
    x = graph.op("Add", x, graph.bicubic(grid, side // patch))
    x = graph.op("Transpose", graph.op("Reshape", x, [1, width, -1]), perm=[0, 2, 1])
    x = graph.op("Concat", weights["embeddings.cls_token"] + positions[:, :1], x, axis=1)
    kept = []
    for index in range(max(LAYERS)):
        x = _block(graph, x, f"encoder.layer.{index}", config["num_attention_heads"], epsilon)
        if index + 1 in LAYERS:
            kept.append(graph.norm(x, "layernorm", epsilon))
    return graph.finished(tokens=graph.op("Squeeze", graph.op("Concat", *kept, axis=2), [0]))


def _block(graph: Graph, x: Value, name: str, heads: int, epsilon: float) -> Value:
    def add_scaled(x: Value, change: Value, layer: str, scale: str) -> Value:
        (weight, bias), gain = graph.layer(f"{name}.{layer}"), graph.weights[f"{name}.{scale}.lambda1"]
        return graph.op("Add", x, graph.product(change, weight * gain[:, None], bias * gain))

    normed = graph.norm(x, f"{name}.norm1", epsilon)
    q, k, v = (
        graph.dense(normed, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")
    )
    x = add_scaled(x, graph.attention(q, k, v, heads), "attention.output.dense", "layer_scale1")
    hidden = graph.gelu(graph.dense(graph.norm(x, f"{name}.norm2", epsilon), f"{name}.mlp.fc1"))
    return add_scaled(x, hidden, "mlp.fc2", "layer_scale2")
