"""The layers that a benchmark network is written in, once, for every engine's format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from scripts.export.case import Array

INPUT = "x"
OUTPUT = "y"
LEAKY_SLOPE = 0.1
NORM_EPSILON = 1e-5

Shape = tuple[int, ...]
Activation = Literal["relu", "relu6", "leaky_relu", "tanh", "gelu", "softmax"]


@dataclass(frozen=True)
class Window:
    """Padded so that the output has ceil(input / stride) pixels, or input * stride when transposed."""

    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    depthwise: bool = False


class Net(ABC):
    """A feature map is [batch, channels, height, width] to its author. Each format keeps it in its own best layout,
    so only convolutions and elementwise layers may touch one between to_map and from_map."""

    def to_map(self, x: Any) -> Any:
        return x

    def from_map(self, x: Any) -> Any:
        return x

    @abstractmethod
    def conv(self, x: Any, weight: Array, bias: Array, window: Window) -> Any: ...

    @abstractmethod
    def conv_transpose(self, x: Any, weight: Array, bias: Array, window: Window) -> Any: ...

    @abstractmethod
    def mean_of_map(self, x: Any) -> Any: ...

    @abstractmethod
    def linear(self, x: Any, weight: Array, bias: Array) -> Any: ...

    @abstractmethod
    def layer_norm(self, x: Any, gain: Array, shift: Array) -> Any: ...

    @abstractmethod
    def activate(self, x: Any, kind: Activation) -> Any: ...

    @abstractmethod
    def add(self, x: Any, y: Any) -> Any: ...

    @abstractmethod
    def scale(self, x: Any, factor: float) -> Any: ...

    @abstractmethod
    def matmul(self, x: Any, y: Any) -> Any: ...

    @abstractmethod
    def reshape(self, x: Any, shape: Shape) -> Any: ...

    @abstractmethod
    def transpose(self, x: Any, order: Sequence[int]) -> Any: ...
