"""A case is a folder that holds model.mlpackage, the same network as twin.onnx and twin.data, one raw little-endian
NAME.bin per input and expected output, and case.json, which lists them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

PACKAGE = "model.mlpackage"

Array = NDArray[Any]


def as_stored(array: Array) -> Array:
    return np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else np.int32)


def write_twin(folder: Path, model: onnx.ModelProto) -> None:
    onnx.save(model, folder / "twin.onnx", save_as_external_data=True, location="twin.data")


def write_case(folder: Path, inputs: Mapping[str, Array], outputs: Mapping[str, Array], tolerance: float) -> None:
    """`tolerance` is a share of each output's largest magnitude."""

    def write(tensors: Mapping[str, Array]) -> dict[str, object]:
        stored = {name: as_stored(array) for name, array in tensors.items()}
        for name, array in stored.items():
            array.tofile(folder / f"{name}.bin")
        return {name: {"dtype": array.dtype.name, "shape": array.shape} for name, array in stored.items()}

    index = {"model": PACKAGE, "tolerance": tolerance, "inputs": write(inputs), "outputs": write(outputs)}
    (folder / "case.json").write_text(json.dumps(index, indent=2))
