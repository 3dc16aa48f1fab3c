"""One large case or more for each family of ops, as MIL and as ONNX, and one tiny model for the cost of a call."""

from collections.abc import Callable
from typing import Any

import numpy as np
from coremltools.converters.mil import Builder as mb

from scripts.export.case import Array

from .net import Shape
from .onnx_net import OnnxNet

OpCase = tuple[Shape, Callable[[Any], Any], Callable[[OnnxNet, str], str]]

MATRIX = (2048, 1024)
MAP = (1, 64, 160, 160)


def seeded(*shape: int, deviation: float = 0.05) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32) * np.float32(deviation)


def indices(count: int, limit: int) -> Array:
    return np.random.default_rng(count).permutation(limit)[:count]


def unary(mil: str, onnx: str) -> OpCase:
    return MATRIX, lambda x: getattr(mb, mil)(x=x), lambda g, x: g.node(onnx, x)


def of_magnitude(mil: str, onnx: str, *operand: float) -> OpCase:
    return (
        MATRIX,
        lambda x: getattr(mb, mil)(x=mb.abs(x=x), **dict(zip("y", operand, strict=False))),
        lambda g, x: g.node(onnx, g.node("Abs", x), *operand),
    )


def reduction(mil: str, onnx: str, axis: int) -> OpCase:
    return MATRIX, lambda x: getattr(mb, mil)(x=x, axes=[axis], keep_dims=True), lambda g, x: g.node(onnx, x, [axis])


def conv(shape: Shape, weight_shape: Shape, groups: int = 1) -> OpCase:
    weight = seeded(*weight_shape)
    return (
        shape,
        lambda x: mb.conv(x=x, weight=weight, groups=groups, pad_type="same"),
        lambda g, x: g.node("Conv", x, weight, group=groups, auto_pad="SAME_UPPER"),
    )


def pool(mil: str, onnx: str, size: int) -> OpCase:
    return (
        MAP,
        lambda x: getattr(mb, mil)(x=x, kernel_sizes=[size, size], strides=[2, 2], pad_type="valid"),
        lambda g, x: g.node(onnx, x, kernel_shape=[size, size], strides=[2, 2]),
    )


def recurrent(kind: str, shape: Shape, size: int, onnx_gates: list[int]) -> OpCase:
    gates = len(onnx_gates)
    inputs, hidden = seeded(gates * size, shape[2]), seeded(gates * size, size)
    zeros = np.zeros((shape[1], size), np.float32)
    states = {"initial_h": zeros, "initial_c": zeros} if kind == "lstm" else {"initial_h": zeros}

    def for_onnx(weight: Array) -> Array:
        return weight.reshape(gates, size, -1)[onnx_gates].reshape(1, gates * size, -1)

    return (
        shape,
        lambda x: getattr(mb, kind)(x=x, weight_ih=inputs, weight_hh=hidden, output_sequence=True, **states)[0],
        lambda g, x: g.node(
            "Squeeze", g.node(kind.upper(), x, for_onnx(inputs), for_onnx(hidden), hidden_size=size), [1]
        ),
    )


def tiny_model() -> OpCase:
    """Sized like a voice-activity detector that takes 32 ms of audio a call."""
    filters = [seeded(258, 1, 256), seeded(128, 258, 3), seeded(64, 128, 3), seeded(128, 64, 3)]
    strides = [128, 1, 2, 2]
    _, mil_lstm, onnx_lstm = recurrent("lstm", (1, 1, 128), 128, [0, 2, 1, 3])

    def mil(x: Any) -> Any:
        for weight, stride in zip(filters, strides, strict=True):
            x = mb.relu(x=mb.conv(x=x, weight=weight, strides=[stride], pad_type="same"))
        return mil_lstm(mb.transpose(x=x, perm=[2, 0, 1]))

    def onnx(g: OnnxNet, x: str) -> str:
        for weight, stride in zip(filters, strides, strict=True):
            x = g.node("Relu", g.node("Conv", x, weight, strides=[stride], auto_pad="SAME_UPPER"))
        return onnx_lstm(g, g.node("Transpose", x, perm=[2, 0, 1]))

    return (1, 1, 512), mil, onnx


OP_CASES: dict[str, OpCase] = {
    "relu": unary("relu", "Relu"),
    "gelu": unary("gelu", "Gelu"),
    "sigmoid": unary("sigmoid", "Sigmoid"),
    "exp": unary("exp", "Exp"),
    "sin": unary("sin", "Sin"),
    "atan": unary("atan", "Atan"),
    "sinh": unary("sinh", "Sinh"),
    "sqrt": of_magnitude("sqrt", "Sqrt"),
    "pow": of_magnitude("pow", "Pow", 0.3),
    "add": (MATRIX, lambda x: mb.add(x=x, y=seeded(1024)), lambda g, x: g.node("Add", x, seeded(1024))),
    "select": (
        MATRIX,
        lambda x: mb.select(cond=mb.greater(x=x, y=0.0), a=x, b=seeded(1024)),
        lambda g, x: g.node("Where", g.node("Greater", x, 0.0), x, seeded(1024)),
    ),
    "quantize": (
        MATRIX,
        lambda x: mb.dequantize(input=mb.quantize(input=x, scale=0.0625, output_dtype="int8"), scale=0.0625),
        lambda g, x: g.node("DequantizeLinear", g.node("QuantizeLinear", x, 0.0625, np.int8(0)), 0.0625),
    ),
    "sum-rows": reduction("reduce_sum", "ReduceSum", 1),
    "max-columns": reduction("reduce_max", "ReduceMax", 0),
    "argmax": (
        MATRIX,
        lambda x: mb.cast(x=mb.reduce_argmax(x=x, axis=1), dtype="fp32"),
        lambda g, x: g.node("Cast", g.node("ArgMax", x, axis=1, keepdims=0), to=1),
    ),
    "cumsum": (MATRIX, lambda x: mb.cumsum(x=x, axis=1), lambda g, x: g.node("CumSum", x, 1)),
    "topk": (MATRIX, lambda x: mb.topk(x=x, k=20)[0], lambda g, x: g.node("TopK", x, [20], results=2)),
    "softmax": unary("softmax", "Softmax"),
    "layer-norm": (
        MATRIX,
        lambda x: mb.layer_norm(x=x, axes=[1], gamma=seeded(1024)),
        lambda g, x: g.node("LayerNormalization", x, seeded(1024)),
    ),
    "instance-norm": (
        MAP,
        lambda x: mb.instance_norm(x=x, gamma=seeded(64), beta=seeded(64)),
        lambda g, x: g.node("InstanceNormalization", x, seeded(64), seeded(64)),
    ),
    "transpose": (MATRIX, lambda x: mb.transpose(x=x, perm=[1, 0]), lambda g, x: g.node("Transpose", x)),
    "concat": (MATRIX, lambda x: mb.concat(values=[x, x], axis=1), lambda g, x: g.node("Concat", x, x, axis=1)),
    "pad": (
        MAP,
        lambda x: mb.pad(x=x, pad=[3, 3, 3, 3], mode="reflect"),
        lambda g, x: g.node("Pad", x, [0, 0, 3, 3] * 2, mode="reflect"),
    ),
    "pixel-shuffle": (
        MAP,
        lambda x: mb.pixel_shuffle(x=x, upscale_factor=2),
        lambda g, x: g.node("DepthToSpace", x, blocksize=2, mode="CRD"),
    ),
    "gather": (
        MATRIX,
        lambda x: mb.gather(x=x, indices=indices(700, 1024).astype("i"), axis=1),
        lambda g, x: g.node("Gather", x, indices(700, 1024), axis=1),
    ),
    "scatter": (
        MATRIX,
        lambda x: mb.scatter(data=x, indices=indices(700, 2048).astype("i"), updates=seeded(700, 1024), mode="update"),
        lambda g, x: g.node("ScatterND", x, indices(700, 2048)[:, None], seeded(700, 1024)),
    ),
    "resize": (
        MAP,
        lambda x: mb.upsample_bilinear(x=x, scale_factor_height=2, scale_factor_width=2, align_corners=False),
        lambda g, x: g.node("Resize", x, "", [1.0, 1, 2, 2], mode="linear"),
    ),
    "max-pool": pool("max_pool", "MaxPool", 3),
    "average-pool": pool("avg_pool", "AveragePool", 2),
    "matmul": (
        (16, 256, 256),
        lambda x: mb.matmul(x=x, y=x),
        lambda g, x: g.node("MatMul", x, x),
    ),
    "conv-3d": conv((1, 16, 16, 32, 32), (32, 16, 3, 3, 3)),
    "conv-grouped": conv((1, 128, 56, 56), (128, 4, 3, 3), groups=32),
    "conv-depthwise": conv(MAP, (64, 1, 5, 5), groups=64),
    "conv-transpose": (
        (1, 64, 80, 80),
        lambda x: mb.conv_transpose(x=x, weight=seeded(64, 32, 4, 4), strides=[2, 2]),
        lambda g, x: g.node("ConvTranspose", x, seeded(64, 32, 4, 4), strides=[2, 2]),
    ),
    "lstm": recurrent("lstm", (300, 1, 256), 256, [0, 2, 1, 3]),
    "gru": recurrent("gru", (100, 16, 256), 256, [2, 0, 1]),
    "tiny-model": tiny_model(),
}
