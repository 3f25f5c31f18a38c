"""The picture encoder of Segment Anything 2 (Ravi et al., 2024): Hiera, and the pyramid on top of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mattekit.models.graphs.builder import Graph, Value

_BACKBONE, _NECK = "vision_encoder.backbone", "vision_encoder.neck.convs"


def encoder(
    config: Mapping[str, Any], weights: Mapping[str, np.ndarray], side: int, quantised: bool
) -> bytes:
    """`picture` to `fine`, `middle` and `coarse`: H×W×C maps at strides of 4, 8 and 16."""
    graph, hiera = Graph(weights, quantised=quantised), config["vision_config"]["backbone_config"]
    side //= 4
    projection = graph.layer(f"{_BACKBONE}.patch_embed.projection")
    x = graph.op("Conv", graph.picture(4 * side), *projection, strides=[4, 4], pads=[3] * 4)
    tile = weights[f"{_BACKBONE}.pos_embed_window"]
    positions = graph.op("Tile", tile, [1, 1, side // tile.shape[2], side // tile.shape[3]])
    positions = graph.op("Add", graph.bicubic(weights[f"{_BACKBONE}.pos_embed"], side), positions)
    x = graph.op("Transpose", graph.op("Squeeze", graph.op("Add", x, positions), [0]), perm=[1, 2, 0])

    stages, index = [], 0
    for stage, blocks in enumerate(hiera["blocks_per_stage"]):
        for block in range(blocks):
            halves = stage > 0 and block == 0
            window = hiera["window_size_per_stage"][stage - halves]
            window = side if index in hiera["global_attention_blocks"] else window
            heads = hiera["num_attention_heads_per_stage"][stage]
            x = _block(graph, x, f"{_BACKBONE}.blocks.{index}", side, window, heads, halves)
            side, index = side >> halves, index + 1
        stages.append(x)

    def narrowed(stage: int) -> Value:  # two 1×1 convolutions in a row are one
        (first, offset), (second, bias) = map(
            graph.layer, (f"{_NECK}.{3 - stage}", f"mask_decoder.conv_s{stage}")
        )
        return graph.product(
            stages[stage], second.squeeze() @ first.squeeze(), second.squeeze() @ offset + bias
        )

    top = graph.op("Resize", graph.dense(stages[3], f"{_NECK}.0"), "", np.array([2.0, 2, 1]), mode="nearest")
    coarse = graph.op("Add", graph.dense(stages[2], f"{_NECK}.1"), top)
    return graph.finished(fine=narrowed(0), middle=narrowed(1), coarse=coarse)


def _block(graph: Graph, x: Value, name: str, side: int, window: int, heads: int, halves: bool) -> Value:
    normed = graph.norm(x, f"{name}.layer_norm1", 1e-6)
    weights, biases = (np.split(array, 3) for array in graph.layer(f"{name}.attn.qkv"))
    q, k, v = (graph.product(normed, weight) for weight in weights)
    if halves:
        x, q = _halved(graph, graph.dense(normed, f"{name}.proj"), side), _halved(graph, q, side)
    # The padding is attended to, and holds the biases alone, so they are added after it.
    q = graph.op("Add", _windows(graph, q, side >> halves, window >> halves), biases[0])
    k = graph.op("Add", _windows(graph, k, side, window), biases[1])
    v = graph.op("Add", _windows(graph, v, side, window), biases[2])
    attended = _joined(graph, graph.attention(q, k, v, heads), side >> halves, window >> halves)
    x = graph.op("Add", x, graph.dense(attended, f"{name}.attn.proj"))
    hidden = graph.gelu(graph.dense(graph.norm(x, f"{name}.layer_norm2", 1e-6), f"{name}.mlp.proj_in"))
    return graph.op("Add", x, graph.dense(hidden, f"{name}.mlp.proj_out"))


def _halved(graph: Graph, x: Value, side: int) -> Value:
    """2×2 max pooling, an axis at a time, which onnxruntime does much faster than both at once."""
    for pairs in (side // 2, side * side // 4):
        x = graph.op("ReduceMax", graph.op("Reshape", x, [pairs, 2, -1]), [1], keepdims=0)
    return graph.op("Reshape", x, [side // 2, side // 2, -1])


def _windows(graph: Graph, x: Value, side: int, window: int) -> Value:
    count, extra = -(-side // window), -side % window
    x = graph.op("Pad", x, [0, 0, 0, extra, extra, 0]) if extra else x
    x = graph.op("Transpose", graph.op("Reshape", x, [count, window, count, -1]), perm=[0, 2, 1, 3])
    return graph.op("Reshape", x, [count * count, window * window, -1])


def _joined(graph: Graph, x: Value, side: int, window: int) -> Value:
    count = -(-side // window)
    x = graph.op("Transpose", graph.op("Reshape", x, [count, count, window, -1]), perm=[0, 2, 1, 3])
    x = graph.op("Reshape", x, [count * window, count * window, -1])
    return graph.op("Slice", x, [0, 0], [side, side]) if side % window else x
