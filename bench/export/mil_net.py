from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
from coremltools.converters.mil import Builder as mb

from scripts.export.case import PACKAGE, Array

from .net import LEAKY_SLOPE, NORM_EPSILON, OUTPUT, Activation, Net, Shape, Window


def save_program(folder: Path, shape: Shape, body: Callable[[Any], Any]) -> None:
    """In fp32 and with no rewriting, so that all engines get the same graph."""

    @mb.program(input_specs=[mb.TensorSpec(shape)], opset_version=ct.target.iOS18)  # type: ignore[untyped-decorator]
    def program(x: Any) -> Any:
        return mb.identity(x=body(x), name=OUTPUT)

    ct.convert(
        program,
        minimum_deployment_target=ct.target.iOS18,
        compute_precision=ct.precision.FLOAT32,
        pass_pipeline=ct.PassPipeline.EMPTY,
        skip_model_load=True,
    ).save(str(folder / PACKAGE))


class MilNet(Net):
    def conv(self, x: Any, weight: Array, bias: Array, window: Window) -> Any:
        groups = len(weight) if window.depthwise else 1
        return mb.conv(
            x=x,
            weight=weight,
            bias=bias,
            strides=window.stride,
            dilations=window.dilation,
            groups=groups,
            pad_type="same",
        )

    def conv_transpose(self, x: Any, weight: Array, bias: Array, window: Window) -> Any:
        return mb.conv_transpose(x=x, weight=weight, bias=bias, strides=window.stride, pad_type="same")

    def mean_of_map(self, x: Any) -> Any:
        return mb.reduce_mean(x=x, axes=[2, 3])

    def linear(self, x: Any, weight: Array, bias: Array) -> Any:
        return mb.linear(x=x, weight=weight, bias=bias)

    def layer_norm(self, x: Any, gain: Array, shift: Array) -> Any:
        return mb.layer_norm(x=x, axes=[-1], gamma=gain, beta=shift, epsilon=NORM_EPSILON)

    def activate(self, x: Any, kind: Activation) -> Any:
        return mb.leaky_relu(x=x, alpha=LEAKY_SLOPE) if kind == "leaky_relu" else getattr(mb, kind)(x=x)

    def add(self, x: Any, y: Any) -> Any:
        return mb.add(x=x, y=y)

    def scale(self, x: Any, factor: float) -> Any:
        return mb.mul(x=x, y=np.float32(factor))

    def matmul(self, x: Any, y: Any) -> Any:
        return mb.matmul(x=x, y=y)

    def reshape(self, x: Any, shape: Shape) -> Any:
        return mb.reshape(x=x, shape=shape)

    def transpose(self, x: Any, order: Sequence[int]) -> Any:
        return mb.transpose(x=x, perm=order)
