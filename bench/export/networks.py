"""Well-known architectures at their published sizes, with seeded weights."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from scripts.export.case import Array

from .net import Net, Shape, Window


class Layers:
    """Draws weights that keep activations near unit scale. Every format asks in the same order, so gets the same."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.random = np.random.default_rng(1)

    def draw(self, shape: Shape, deviation: float) -> Array:
        return self.random.standard_normal(shape, np.float32) * np.float32(deviation)

    def conv(self, x: Any, shape: Shape, window: Window | None = None, gain: float = 1) -> Any:
        weight = self.draw(shape, gain / math.sqrt(math.prod(shape[1:])))
        return self.net.conv(x, weight, self.draw(shape[:1], 0.1), window or Window())

    def linear(self, x: Any, inputs: int, outputs: int) -> Any:
        return self.net.linear(x, self.draw((outputs, inputs), inputs**-0.5), self.draw((outputs,), 0.1))

    def layer_norm(self, x: Any, size: int) -> Any:
        return self.net.layer_norm(x, 1 + self.draw((size,), 0.1), self.draw((size,), 0.1))


def hifigan(net: Net, x: Any) -> Any:
    layers = Layers(net)
    leaky = partial(net.activate, kind="leaky_relu")

    def residual_stack(x: Any, channels: int, taps: int) -> Any:
        shape = (channels, channels, 1, taps)
        for dilation in (1, 3, 5):
            inner = layers.conv(leaky(x), shape, Window(dilation=(1, dilation)))
            x = net.add(x, layers.conv(leaky(inner), shape, gain=0.5))
        return x

    x = layers.conv(net.to_map(x), (512, 80, 1, 7))
    for channels, rate in ((256, 8), (128, 8), (64, 2), (32, 2)):
        weight = layers.draw((2 * channels, channels, 1, 2 * rate), (4 * channels) ** -0.5)
        x = net.conv_transpose(leaky(x), weight, layers.draw((channels,), 0.1), Window(stride=(1, rate)))
        x = net.scale(reduce(net.add, [residual_stack(x, channels, taps) for taps in (3, 7, 11)]), 1 / 3)
    return net.from_map(net.activate(layers.conv(leaky(x), (1, 32, 1, 7)), "tanh"))


def speaker_resnet34(net: Net, x: Any) -> Any:
    layers = Layers(net)
    relu = partial(net.activate, kind="relu")
    width = 32
    x = relu(layers.conv(net.to_map(x), (width, 1, 3, 3)))
    for channels, blocks in ((32, 3), (64, 4), (128, 6), (256, 3)):
        for _ in range(blocks):
            window = Window(stride=(1, 1) if channels == width else (2, 2))
            inner = relu(layers.conv(x, (channels, width, 3, 3), window))
            shortcut = x if channels == width else layers.conv(x, (channels, width, 1, 1), window)
            x = relu(net.add(layers.conv(inner, (channels, channels, 3, 3), gain=0.5), shortcut))
            width = channels
    return layers.linear(net.mean_of_map(x), 256, 256)


def mobilenet_v2(net: Net, x: Any) -> Any:
    layers = Layers(net)

    def activated(x: Any, shape: Shape, window: Window | None = None) -> Any:
        return net.activate(layers.conv(x, shape, window, gain=math.sqrt(2)), "relu6")

    width = 32
    x = activated(net.to_map(x), (width, 3, 3, 3), Window(stride=(2, 2)))
    stages = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for channels, blocks, stride in stages:
        for block in range(blocks):
            wide = width if channels == 16 else 6 * width
            inner = x if wide == width else activated(x, (wide, width, 1, 1))
            step = 1 if block > 0 else stride
            inner = activated(inner, (wide, 1, 3, 3), Window(stride=(step, step), depthwise=True))
            inner = layers.conv(inner, (channels, wide, 1, 1))
            x = net.add(x, inner) if block > 0 else inner
            width = channels
    return layers.linear(net.mean_of_map(activated(x, (1280, width, 1, 1))), 1280, 1000)


def transformer(net: Net, x: Any, tokens: int, depth: int, heads: int) -> Any:
    layers = Layers(net)
    size = 384

    def by_head(x: Any, order: Shape) -> Any:
        return net.transpose(net.reshape(layers.linear(x, size, size), (1, tokens, heads, size // heads)), order)

    for _ in range(depth):
        normed = layers.layer_norm(x, size)
        scores = net.matmul(by_head(normed, (0, 2, 1, 3)), by_head(normed, (0, 2, 3, 1)))
        weights = net.activate(net.scale(scores, (size // heads) ** -0.5), "softmax")
        mixed = net.transpose(net.matmul(weights, by_head(normed, (0, 2, 1, 3))), (0, 2, 1, 3))
        x = net.add(x, layers.linear(net.reshape(mixed, (1, tokens, size)), size, size))
        hidden = net.activate(layers.linear(layers.layer_norm(x, size), size, 4 * size), "gelu")
        x = net.add(x, layers.linear(hidden, 4 * size, size))
    return x


NETWORKS: dict[str, tuple[Shape, Callable[[Net, Any], Any]]] = {
    "hifigan-1s": ((1, 80, 1, 86), hifigan),
    "speaker-resnet34-10s": ((1, 1, 80, 1000), speaker_resnet34),
    "mobilenet-v2": ((1, 3, 224, 224), mobilenet_v2),
    "transformer-128": ((1, 128, 384), partial(transformer, tokens=128, depth=6, heads=12)),
    "transformer-1500": ((1, 1500, 384), partial(transformer, tokens=1500, depth=4, heads=6)),
}
