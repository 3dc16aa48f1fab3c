"""Converts a PyTorch network as a user of coremltools would, and writes it as a case."""

import io
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
import onnx
import torch

from .case import PACKAGE, as_stored, write_case, write_twin

# Tracing warns of each test on a shape inside the hub's models. The cases check that the traced graph is right.
warnings.filterwarnings("ignore", category=torch.jit.TracerWarning)


class Wrapper(torch.nn.Module):
    """A function of tensors as a module, which owns the network that the function calls."""

    def __init__(self, network: torch.nn.Module, function: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.network = network
        self.function = function
        self.eval().requires_grad_(False)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.function(*inputs)


def convert(
    module: torch.nn.Module, examples: tuple[torch.Tensor, ...], *, half: bool, **options: Any
) -> ct.models.MLModel:
    """`options` go to ct.convert."""
    return ct.convert(
        torch.jit.trace(module, examples, check_trace=False),
        minimum_deployment_target=ct.target.iOS18,
        compute_precision=ct.precision.FLOAT16 if half else ct.precision.FLOAT32,
        skip_model_load=True,
        **options,
    )


def write_reference(
    folder: Path, module: torch.nn.Module, inputs: Mapping[str, torch.Tensor], output: str, *, half: bool
) -> None:
    """Writes all of a case but its Core ML model. `half` says that the model's weights are rounded to fp16."""
    examples = tuple(inputs.values())
    arrays = {name: tensor.numpy() for name, tensor in inputs.items()}
    write_case(folder, arrays, {output: module(*examples).numpy()}, tolerance=1e-2 if half else 5e-4)
    twin = io.BytesIO()
    torch.onnx.export(module, examples, twin, input_names=list(inputs), output_names=[output], opset_version=17)
    write_twin(folder, onnx.load_from_string(twin.getvalue()))


def export_case(
    folder: Path,
    module: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    output: str,
    *,
    half: bool = False,
    shapes: Mapping[str, object] | None = None,
    compress: Callable[[ct.models.MLModel], ct.models.MLModel] | None = None,
) -> None:
    """`shapes` gives flexible shapes in coremltools' terms. `compress` must not change the weights' values."""
    input_types = [
        ct.TensorType(name, (shapes or {}).get(name, tuple(tensor.shape)), as_stored(tensor.numpy()).dtype.type)
        for name, tensor in inputs.items()
    ]
    outputs = [ct.TensorType(output, dtype=np.float32)]
    model = convert(module, tuple(inputs.values()), half=half, inputs=input_types, outputs=outputs)
    (compress(model) if compress else model).save(str(folder / PACKAGE))
    write_reference(folder, module, inputs, output, half=half)
