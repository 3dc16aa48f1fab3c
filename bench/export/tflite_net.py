from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from scripts.export.case import Array

from .net import INPUT, LEAKY_SLOPE, NORM_EPSILON, OUTPUT, Activation, Net, Shape, Window


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: Shape


def filled(table: Any, **fields: Any) -> Any:
    for name, value in fields.items():
        setattr(table, name, value)
    return table


class TfliteNet(Net):
    """Feature maps are channels-last, and every op is one that LiteRT hands to XNNPACK."""

    def __init__(self, shape: Shape) -> None:
        self.graph = filled(schema.SubGraphT(), tensors=[], operators=[], inputs=[0])
        self.buffers = [schema.BufferT()]
        self.codes: list[int] = []
        self.input = self.tensor(shape)

    def tensor(self, shape: Shape, values: Array | None = None) -> Tensor:
        index = len(self.graph.tensors)
        entry = filled(schema.TensorT(), shape=list(shape), name=f"t{index}")
        if values is not None:
            is_float = values.dtype.kind == "f"
            data = np.frombuffer(values.astype("f" if is_float else "i").tobytes(), np.uint8)
            filled(
                entry, buffer=len(self.buffers), type=schema.TensorType.FLOAT32 if is_float else schema.TensorType.INT32
            )
            self.buffers.append(filled(schema.BufferT(), data=data))
        self.graph.tensors.append(entry)
        return Tensor(index, shape)

    def op(self, kind: str, inputs: Sequence[Any], shape: Shape, options: str = "", **fields: Any) -> Tensor:
        tensors = [x if isinstance(x, Tensor) else self.tensor(np.shape(x), np.asarray(x)) for x in inputs]
        code = getattr(schema.BuiltinOperator, kind)
        if code not in self.codes:
            self.codes.append(code)
        result = self.tensor(shape)
        operator = filled(
            schema.OperatorT(),
            opcodeIndex=self.codes.index(code),
            inputs=[x.index for x in tensors],
            outputs=[result.index],
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = filled(getattr(schema, f"{options}OptionsT")(), **fields)
        self.graph.operators.append(operator)
        return result

    def serialized(self, result: Tensor) -> bytes:
        self.graph.outputs = [result.index]
        self.graph.tensors[self.input.index].name = INPUT
        self.graph.tensors[result.index].name = OUTPUT
        codes = [
            filled(schema.OperatorCodeT(), builtinCode=code, deprecatedBuiltinCode=min(code, 127))
            for code in self.codes
        ]
        model = filled(schema.ModelT(), version=3, subgraphs=[self.graph], buffers=self.buffers, operatorCodes=codes)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def to_map(self, x: Any) -> Any:
        return self.transpose(x, (0, 2, 3, 1))

    def from_map(self, x: Any) -> Any:
        return self.transpose(x, (0, 3, 1, 2))

    def conv(self, x: Any, weight: Array, bias: Array, window: Window) -> Any:
        (down, across), (batch, height, width, _) = window.stride, x.shape
        shape = (batch, -(-height // down), -(-width // across), len(weight))
        fields = dict(
            strideH=down, strideW=across, dilationHFactor=window.dilation[0], dilationWFactor=window.dilation[1]
        )
        if window.depthwise:
            inputs = [x, weight.transpose(1, 2, 3, 0), bias]
            return self.op("DEPTHWISE_CONV_2D", inputs, shape, "DepthwiseConv2D", depthMultiplier=1, **fields)
        return self.op("CONV_2D", [x, weight.transpose(0, 2, 3, 1), bias], shape, "Conv2D", **fields)

    def conv_transpose(self, x: Any, weight: Array, bias: Array, window: Window) -> Any:
        (down, across), (batch, height, width, _) = window.stride, x.shape
        shape = (batch, height * down, width * across, len(bias))
        inputs = [shape, weight.transpose(1, 2, 3, 0), x, bias]
        return self.op("TRANSPOSE_CONV", inputs, shape, "TransposeConv", strideH=down, strideW=across)

    def mean_of_map(self, x: Any) -> Any:
        return self.op("MEAN", [x, (1, 2)], (x.shape[0], x.shape[3]), "Reducer")

    def linear(self, x: Any, weight: Array, bias: Array) -> Any:
        shape = (*x.shape[:-1], len(weight))
        return self.op("FULLY_CONNECTED", [x, weight, bias], shape, "FullyConnected", keepNumDims=True)

    def arithmetic(self, kind: str, x: Tensor, y: Any) -> Tensor:
        return self.op(kind.upper(), [x, y], x.shape, kind)

    def layer_norm(self, x: Any, gain: Array, shift: Array) -> Any:
        def mean(values: Tensor) -> Tensor:
            return self.op("MEAN", [values, (len(x.shape) - 1,)], (*x.shape[:-1], 1), "Reducer", keepDims=True)

        centred = self.arithmetic("Sub", x, mean(x))
        variance = self.add(mean(self.arithmetic("Mul", centred, centred)), NORM_EPSILON)
        normed = self.arithmetic("Mul", centred, self.op("RSQRT", [variance], variance.shape))
        return self.add(self.arithmetic("Mul", normed, gain), shift)

    def activate(self, x: Any, kind: Activation) -> Any:
        options: dict[str, dict[str, Any]] = {
            "leaky_relu": {"options": "LeakyRelu", "alpha": LEAKY_SLOPE},
            "softmax": {"options": "Softmax", "beta": 1.0},
            "gelu": {"options": "Gelu"},
        }
        return self.op(kind.upper(), [x], x.shape, **options.get(kind, {}))

    def add(self, x: Any, y: Any) -> Any:
        return self.arithmetic("Add", x, y)

    def scale(self, x: Any, factor: float) -> Any:
        return self.arithmetic("Mul", x, factor)

    def matmul(self, x: Any, y: Any) -> Any:
        return self.op("BATCH_MATMUL", [x, y], (*x.shape[:-1], y.shape[-1]), "BatchMatMul")

    def reshape(self, x: Any, shape: Shape) -> Any:
        return self.op("RESHAPE", [x, shape], shape)

    def transpose(self, x: Any, order: Sequence[int]) -> Any:
        return self.op("TRANSPOSE", [x, tuple(order)], tuple(x.shape[axis] for axis in order))
