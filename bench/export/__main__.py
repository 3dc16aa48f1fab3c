"""python -m bench.export SUITE FOLDER: writes the suite's cases that FOLDER lacks."""

import shutil
import sys
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path

import numpy as np
import onnxruntime
from coremltools.converters.mil import Builder as mb

from scripts.export.case import Array, write_case, write_twin

from . import narrow_weights
from .mil_net import MilNet, save_program
from .net import INPUT, OUTPUT, Shape
from .networks import NETWORKS
from .onnx_net import OnnxNet
from .op_families import OP_CASES, OpCase
from .tflite_net import TfliteNet

TOLERANCE = 2e-4


def seeded_input(shape: Shape) -> Array:
    return np.random.default_rng(2).standard_normal(shape, np.float32)


def export_pair(case: OpCase, folder: Path) -> None:
    shape, mil, onnx = case
    save_program(folder, shape, mil)
    graph = OnnxNet()
    twin = graph.model(shape, onnx(graph, INPUT))
    inputs = {INPUT: seeded_input(shape)}
    (expected,) = onnxruntime.InferenceSession(twin.SerializeToString()).run(None, inputs)
    write_twin(folder, twin)
    write_case(folder, inputs, {OUTPUT: expected}, TOLERANCE)


def export_network(name: str, folder: Path) -> None:
    shape, network = NETWORKS[name]
    tflite = TfliteNet(shape)
    (folder / "twin.tflite").write_bytes(tflite.serialized(network(tflite, tflite.input)))
    export_pair((shape, partial(network, MilNet()), network), folder)


def export_narrow(form: str, folder: Path) -> None:
    layers = narrow_weights.layer_codes()
    x = seeded_input((1, narrow_weights.SIZE))
    weight = narrow_weights.FORMS[form]
    save_program(folder, x.shape, lambda x: reduce(lambda y, codes: mb.linear(x=y, weight=weight(codes)), layers, x))
    expected = reduce(lambda y, codes: y @ narrow_weights.values(codes).T, layers, x)
    write_case(folder, {INPUT: x}, {OUTPUT: expected}, TOLERANCE)


SUITES: dict[str, dict[str, Callable[[Path], None]]] = {
    "networks": {name: partial(export_network, name) for name in NETWORKS},
    "ops": {name: partial(export_pair, case) for name, case in OP_CASES.items()},
    "weights": {form: partial(export_narrow, form) for form in narrow_weights.FORMS},
}


def main(suite: str, root: Path) -> None:
    for name, export in SUITES[suite].items():
        folder = root / name
        # case.json is written last.
        if not (folder / "case.json").exists():
            print(f"Exporting {name}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            export(folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
