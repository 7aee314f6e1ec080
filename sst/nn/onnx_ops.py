"""`Ops` that record an ONNX graph. A tensor is the name of a node's output."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from sst.nn.ops import LARGE_LAYER, Array, Network, Precision

_CONTRIB = "com.microsoft"
_LAST = 2**62
# Without VNNI, x86 adds pairs of u8 x s8 products in 16 bits; wider weights would saturate.
_WEIGHT_LIMIT = 64
_BLOCK = 128


def trace(network: Network, weights: Mapping[str, Array], precision: Precision) -> onnx.ModelProto:
    ops, inputs = OnnxOps(weights, precision), _Inputs()
    outputs = network(ops, inputs)
    ops.nodes += [helper.make_node("Identity", [x], [f"out.{name}"]) for name, x in outputs.items()]
    graph = helper.make_graph(
        ops.nodes,
        "network",
        [_declare(name) for name in inputs],
        [_declare(f"out.{name}") for name in outputs],
        ops.constants,
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def _declare(name: str) -> onnx.ValueInfoProto:
    kind = TensorProto.INT64 if name == "rows" else TensorProto.FLOAT
    return helper.make_tensor_value_info(name, kind, None)


class _Inputs(dict[str, str]):
    """Declares each input when the network first asks for it."""

    def __missing__(self, name: str) -> str:
        return self.setdefault(name, name)


class OnnxOps:
    def __init__(self, weights: Mapping[str, Array], precision: Precision) -> None:
        self._weights, self._precision = weights, precision
        self._quantised: dict[str, tuple[str, str]] = {}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def has(self, name: str) -> bool:
        return f"{name}.weight" in self._weights

    def linear(self, x: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"]
        if self._precision == "float32" or weight.size < LARGE_LAYER:
            y = self._node("MatMul", x, weight.T)
        elif self._precision == "int8-blocks":
            y = self._blockwise_product(x, weight)
        else:
            y = self._int8_product(x, weight)
        bias = self._weights.get(f"{name}.bias")
        return y if bias is None else self._node("Add", y, bias)

    def conv(self, x: str, name: str, stride: int) -> str:
        x = self._node("Transpose", x, perm=[1, 2, 0])
        y = self._node("Conv", x, *self._affine(name), strides=[stride])
        return self._node("Transpose", y, perm=[2, 0, 1])

    def layer_norm(self, x: str, name: str) -> str:
        return self._node("LayerNormalization", x, *self._affine(name), epsilon=1e-5)

    def rms_norm(self, x: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"]
        return self._node("SimplifiedLayerNormalization", x, weight, epsilon=1e-6, axis=-1)

    def gelu(self, x: str) -> str:
        return self._node("Gelu", x)

    def relu(self, x: str) -> str:
        return self._node("Relu", x)

    def sqrt(self, x: str) -> str:
        return self._node("Sqrt", x)

    def softmax(self, x: str) -> str:
        return self._node("Softmax", x)

    def add(self, x: str, y: str) -> str:
        return self._node("Add", x, y)

    def scale(self, x: str, factor: float) -> str:
        return self._node("Mul", x, np.float32(factor))

    def concat(self, parts: Sequence[str], axis: int) -> str:
        return self._node("Concat", *parts, axis=axis)

    def split_heads(self, x: str, heads: int) -> str:
        return self._node("Reshape", x, [0, 0, heads, -1])

    def rows(self, x: str, indices: str) -> str:
        return self._node("Gather", self._node("Flatten", x, axis=2), indices)

    def column(self, x: str, index: int) -> str:
        return self._slice(x, index, index + 1)

    def largest(self, x: str, count: int) -> str:
        values = self._node("TopK", x, [count])
        self.nodes[-1].output.append(f"{values}.indices")
        return values

    def attend(
        self, q: str, k: str, v: str, bias: str, scale: float, sinks: str | None = None
    ) -> str:
        return self.attend_watched(q, k, v, bias, scale, sinks)[0]

    def attend_watched(
        self, q: str, k: str, v: str, bias: str, scale: float, sinks: str | None = None
    ) -> tuple[str, str]:
        q = self._node("Transpose", q, perm=[1, 2, 0, 3])
        # transBatchB reads the time-major caches in place.
        scores = self.add(self._product(q, k, alpha=scale, transB=1, transBatchB=1), bias)
        if f"{sinks}.key" not in self._weights:
            weights = self.softmax(scores)
            return self._time_major(self._product(weights, v, transBatchB=1)), weights
        key, value, prior = (self._weights[f"{sinks}.{part}"] for part in ("key", "value", "prior"))
        sunk = self._node("Add", self._product(q, key, alpha=scale, transB=1), prior)
        both = self.softmax(self.concat([sunk, scores], -1))
        count = key.shape[-2]
        weights = self._slice(both, count, _LAST)
        from_sinks = self._product(self._slice(both, 0, count), value)
        mixed = self.add(self._product(weights, v, transBatchB=1), from_sinks)
        return self._time_major(mixed), weights

    def pool(self, weights: str, bins: str) -> str:
        return self._time_major(self._node("MatMul", weights, bins))

    def _int8_product(self, x: str, weight: Array) -> str:
        """Each row of `x` and of `weight` has its own scale, so rows never affect one another."""
        unit, zero = np.float32(1 / 127), np.uint8(128)
        if x not in self._quantised:
            peak = self._node("ReduceMax", self._node("Abs", x), [-1])
            peak = self._node("Add", peak, np.float32(1e-12))
            steps = self._node("QuantizeLinear", self._node("Div", x, peak), unit, zero)
            self._quantised[x] = steps, peak
        steps, peak = self._quantised[x]
        scales = np.maximum(np.abs(weight).max(1), 1e-12) / _WEIGHT_LIMIT
        rounded = np.rint(weight / scales[:, None]).astype(np.int8).T
        y = self._node("MatMulIntegerToFloat", steps, rounded, unit, scales, zero, domain=_CONTRIB)
        return self._node("Mul", y, peak)

    def _blockwise_product(self, x: str, weight: Array) -> str:
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(2), 1e-12) / 127
        rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        sizes = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": _BLOCK}
        # Accuracy level 4 rounds `x` to int8 too, in the same blocks.
        return self._node(
            "MatMulNBits", x, rounded, scales, domain=_CONTRIB, accuracy_level=4, **sizes
        )

    def _affine(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _product(self, x: str, y: str | Array, **attributes: Any) -> str:
        return self._node("FusedMatMul", x, y, domain=_CONTRIB, **attributes)

    def _slice(self, x: str, start: int, stop: int) -> str:
        return self._node("Slice", x, [start], [stop], [-1])

    def _time_major(self, x: str) -> str:
        return self._node("Reshape", self._node("Transpose", x, perm=[2, 0, 1, 3]), [0, 0, -1])

    def _node(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Add a node. Operands that are not names become constants."""
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        output = f"{kind}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant.{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
