"""An ONNX graph written a layer at a time, from named weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from mattekit.models.session import simplified

Value = str
"""The name of a tensor in the graph."""

_RUNTIME = "com.microsoft"
MEAN = np.array([0.485, 0.456, 0.406], np.float32)  # ImageNet's, which both DINOv2 and SAM expect
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
# Seven bits and no more: CPUs without VNNI add pairs of products in sixteen bits, which eight would overflow.
_LARGEST_WEIGHT = 63


class Graph:
    """With `quantised`, dense layers multiply in int8, which is several times faster."""

    def __init__(self, weights: Mapping[str, np.ndarray], *, quantised: bool = False) -> None:
        self.weights, self._quantised = weights, quantised
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []

    def input(self, name: str, shape: Sequence[int | str], dtype: int = TensorProto.FLOAT) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node. Arrays, and lists of integers, become constants."""
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, list(map(self._value, inputs)), [output], **attributes))
        return output

    def _value(self, value: Any) -> Value:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def picture(self, side: int) -> Value:
        """The input `picture`, side×side×3 in 0..1, as normalised planes."""
        scaled = self.op("Mul", self.op("Sub", self.input("picture", [side, side, 3]), MEAN), 1 / DEVIATION)
        return self.op("Unsqueeze", self.op("Transpose", scaled, perm=[2, 0, 1]), [0])

    def layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def product(self, x: Value, weight: np.ndarray, bias: np.ndarray | None = None) -> Value:
        """x·weightᵀ + bias, over the last axis."""
        weight, biases = weight.reshape(len(weight), -1), [] if bias is None else [bias]
        if not self._quantised:
            x = self.op("MatMul", x, weight.T)
            return self.op("Add", x, *biases) if biases else x
        steps = np.abs(weight).max(axis=1).clip(1e-12) / _LARGEST_WEIGHT
        whole = np.rint(weight.T / steps).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, whole, steps, "", *biases, domain=_RUNTIME)

    def dense(self, x: Value, name: str) -> Value:
        return self.product(x, *self.layer(name))

    def norm(self, x: Value, name: str, epsilon: float) -> Value:
        return self.op("LayerNormalization", x, *self.layer(name), epsilon=epsilon)

    def gelu(self, x: Value) -> Value:
        return self.op("Gelu", x, domain=_RUNTIME)

    def attention(self, q: Value, k: Value, v: Value, heads: int) -> Value:
        """Each is batch×tokens×channels."""
        return self.op("MultiHeadAttention", q, k, v, num_heads=heads, domain=_RUNTIME)

    def bicubic(self, planes: np.ndarray, side: int) -> Value:
        return self.op("Resize", planes, "", "", [*planes.shape[:2], side, side], mode="cubic")

    def finished(self, **outputs: Value) -> bytes:
        """The model's file."""
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "mattekit", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        return simplified(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
