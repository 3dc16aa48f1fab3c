from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from scripts.export.case import Array

from .net import INPUT, LEAKY_SLOPE, NORM_EPSILON, OUTPUT, Activation, Net, Shape, Window


class OnnxNet(Net):
    """A value is a tensor's name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: Any, results: int = 1, **attributes: Any) -> str:
        """An input that is not a name becomes a constant. Gives the first result."""
        names = [value if isinstance(value, str) else self.constant(np.asarray(value)) for value in inputs]
        outputs = [f"t{len(self.nodes)}_{index}" for index in range(results)]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0]

    def constant(self, values: Array) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values.astype("f") if values.dtype.kind == "f" else values, name))
        return name

    def model(self, shape: Shape, result: str) -> onnx.ModelProto:
        nodes = [*self.nodes, helper.make_node("Identity", [result], [OUTPUT])]
        inputs = [helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, shape)]
        outputs = [helper.make_tensor_value_info(OUTPUT, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(nodes, "twin", inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def conv(self, x: Any, weight: Array, bias: Array, window: Window) -> Any:
        group = len(weight) if window.depthwise else 1
        if window.dilation == (1, 1):
            return self.node("Conv", x, weight, bias, strides=window.stride, group=group, auto_pad="SAME_UPPER")
        pads = [(taps - 1) * dilation // 2 for taps, dilation in zip(weight.shape[2:], window.dilation, strict=True)]
        return self.node("Conv", x, weight, bias, dilations=window.dilation, group=group, pads=2 * pads)

    def conv_transpose(self, x: Any, weight: Array, bias: Array, window: Window) -> Any:
        return self.node("ConvTranspose", x, weight, bias, strides=window.stride, auto_pad="SAME_UPPER")

    def mean_of_map(self, x: Any) -> Any:
        return self.node("Flatten", self.node("GlobalAveragePool", x))

    def linear(self, x: Any, weight: Array, bias: Array) -> Any:
        return self.node("Add", self.node("MatMul", x, weight.T), bias)

    def layer_norm(self, x: Any, gain: Array, shift: Array) -> Any:
        return self.node("LayerNormalization", x, gain, shift, epsilon=NORM_EPSILON)

    def activate(self, x: Any, kind: Activation) -> Any:
        if kind == "relu6":
            return self.node("Clip", x, 0.0, 6.0)
        return self.node("LeakyRelu", x, alpha=LEAKY_SLOPE) if kind == "leaky_relu" else self.node(kind.title(), x)

    def add(self, x: Any, y: Any) -> Any:
        return self.node("Add", x, y)

    def scale(self, x: Any, factor: float) -> Any:
        return self.node("Mul", x, factor)

    def matmul(self, x: Any, y: Any) -> Any:
        return self.node("MatMul", x, y)

    def reshape(self, x: Any, shape: Shape) -> Any:
        return self.node("Reshape", x, shape)

    def transpose(self, x: Any, order: Sequence[int]) -> Any:
        return self.node("Transpose", x, perm=order)
