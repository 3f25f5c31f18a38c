"""The prompt encoder and mask decoder of Segment Anything 2 (Ravi et al., 2024)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto

from mattekit.models.graphs.builder import Graph, Value

_DECODER, _PROMPT = "mask_decoder", "prompt_encoder"


def decoder(
    config: Mapping[str, Any], weights: Mapping[str, np.ndarray], side: int, quantised: bool
) -> bytes:
    """The encoder's maps and a prompt to `logits`, four candidate masks at stride 4, and their `scores`.

    The prompt is `places`, N×2 in 0..1, and their `roles`: 0 off the object, 1 on it, 2 and 3 a box's
    corners, and 4 the blank that must come last.
    """
    graph, cells, settings = Graph(weights, quantised=quantised), side // 16, config["mask_decoder_config"]
    width, heads, masks = settings["hidden_size"], settings["num_attention_heads"], 4
    fine = graph.input("fine", [4 * cells, 4 * cells, width // 8])
    middle = graph.input("middle", [2 * cells, 2 * cells, width // 4])
    pixels = graph.op("Reshape", graph.input("coarse", [cells, cells, width]), [1, -1, width])
    pixels = graph.op(
        "Add", pixels, weights["no_memory_embedding"] + weights[f"{_PROMPT}.no_mask_embed.weight"]
    )
    centres = (np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells
    tokens, pixels = _two_way(graph, _tokens(graph), pixels, _fourier(graph, centres), settings, heads)

    x = graph.op("Add", _doubled(graph, pixels, "upscale_conv1", cells), middle)
    x = graph.gelu(graph.norm(x, f"{_DECODER}.upscale_layer_norm", 1e-6))
    x = graph.gelu(graph.op("Add", _doubled(graph, x, "upscale_conv2", 2 * cells), fine))

    def head(token: int, name: str) -> Value:
        return _mlp(graph, graph.op("Gather", tokens, token, axis=1), f"{_DECODER}.{name}")

    readers = [head(2 + index, f"output_hypernetworks_mlps.{index}") for index in range(masks)]
    rows = graph.op("Reshape", x, [-1, width // 8])
    logits = graph.op("Gemm", graph.op("Concat", *readers, axis=0), rows, transB=1)
    return graph.finished(
        logits=graph.op("Reshape", logits, [masks, 4 * cells, 4 * cells]),
        scores=graph.op("Reshape", graph.op("Sigmoid", head(1, "iou_prediction_head")), [masks]),
    )


def _fourier(graph: Graph, places: Value | np.ndarray) -> Value:
    waves = 4 * np.pi * graph.weights["shared_image_embedding.positional_embedding"]
    phases = graph.op("MatMul", graph.op("Sub", places, 0.5), waves)
    return graph.op("Concat", graph.op("Sin", phases), graph.op("Cos", phases), axis=1)


def _tokens(graph: Graph) -> Value:
    def stacked(module: str, *names: str) -> np.ndarray:
        return np.concatenate([graph.weights[f"{module}.{name}.weight"] for name in names])

    places, roles = graph.input("places", ["count", 2]), graph.input("roles", ["count"], TensorProto.INT64)
    placed = graph.op("Gather", np.array([[1.0], [1], [1], [1], [0]]), roles)
    meanings = graph.op("Gather", stacked(_PROMPT, "point_embed", "not_a_point_embed"), roles)
    prompt = graph.op("Add", graph.op("Mul", _fourier(graph, places), placed), meanings)
    outputs = stacked(_DECODER, "obj_score_token", "iou_token", "mask_tokens")
    return graph.op("Unsqueeze", graph.op("Concat", outputs, prompt, axis=0), [0])


def _two_way(
    graph: Graph, prompt: Value, pixels: Value, grid: Value, settings: Mapping[str, Any], heads: int
) -> tuple[Value, Value]:
    """The tokens and the pixels attend to each other in turn."""

    def attend(name: str, *sources: Value) -> Value:
        q, k, v = (graph.dense(x, f"{name}.{part}_proj") for x, part in zip(sources, "qkv", strict=True))
        return graph.dense(graph.attention(q, k, v, heads), f"{name}.o_proj")

    def add(x: Value, y: Value) -> Value:
        return graph.op("Add", x, y)

    tokens, root = prompt, f"{_DECODER}.transformer"
    for index in range(settings["num_hidden_layers"]):
        name, placed_pixels = f"{root}.layers.{index}", add(pixels, grid)
        placed = add(tokens, prompt) if index else tokens
        change = attend(f"{name}.self_attn", placed, placed, tokens)
        tokens = graph.norm(add(tokens, change) if index else change, f"{name}.layer_norm1", 1e-5)
        change = attend(f"{name}.cross_attn_token_to_image", add(tokens, prompt), placed_pixels, pixels)
        tokens = graph.norm(add(tokens, change), f"{name}.layer_norm2", 1e-5)
        tokens = graph.norm(add(tokens, _mlp(graph, tokens, f"{name}.mlp")), f"{name}.layer_norm3", 1e-5)
        change = attend(f"{name}.cross_attn_image_to_token", placed_pixels, add(tokens, prompt), tokens)
        pixels = graph.norm(add(pixels, change), f"{name}.layer_norm4", 1e-5)
    change = attend(f"{root}.final_attn_token_to_image", add(tokens, prompt), add(pixels, grid), pixels)
    return graph.norm(add(tokens, change), f"{root}.layer_norm_final_attn", 1e-5), pixels


def _mlp(graph: Graph, x: Value, name: str) -> Value:
    for layer in ("proj_in", "layers.0"):
        if f"{name}.{layer}.weight" in graph.weights:
            x = graph.op("Relu", graph.dense(x, f"{name}.{layer}"))
    return graph.dense(x, f"{name}.proj_out")


def _doubled(graph: Graph, x: Value, name: str, side: int) -> Value:
    """A 2×2 transposed convolution, as a dense layer whose outputs are then laid out in their places."""
    weight, bias = graph.layer(f"{_DECODER}.{name}")
    x = graph.product(x, weight.transpose(2, 3, 1, 0).reshape(-1, len(weight)), np.tile(bias, 4))
    x = graph.op("Transpose", graph.op("Reshape", x, [side, side, 2, -1]), perm=[0, 2, 1, 3])
    return graph.op("Reshape", x, [2 * side, 2 * side, -1])
