"""Exports models into models/NAME."""

import argparse
import importlib
import logging
import os
import shutil
import tempfile
from pathlib import Path

MODELS_FOLDER = Path(__file__).resolve().parents[2] / "models"

# Each is a module here and its function that fills a folder. They are imported on demand, as most need PyTorch.
EXPORTERS = {
    "segmenter": ("segmenter", "export"),
    "resnet50": ("classifier", "export"),
    "distilgpt2": ("language_model", "export"),
    "dinov2": ("hub_models", "export_dinov2"),
    "mobilenet": ("hub_models", "export_mobilenet"),
    "t5-encoder": ("hub_models", "export_t5_encoder"),
    "wav2vec2": ("hub_models", "export_wav2vec2"),
}


def export(name: str) -> None:
    """The folder appears only once it is whole, so an interrupted export is never mistaken for a model."""
    module, function = EXPORTERS[name]
    exporter = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    MODELS_FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=MODELS_FOLDER) as scratch:
        folder = Path(scratch, name)
        folder.mkdir()
        exporter(folder)
        shutil.rmtree(MODELS_FOLDER / name, ignore_errors=True)
        folder.rename(MODELS_FOLDER / name)


def main() -> None:
    parser = argparse.ArgumentParser(prog="npm run export --", description=__doc__)
    parser.add_argument("names", nargs="+", choices=EXPORTERS)
    parser.add_argument("--check", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.check:
        return
    # Away from macOS, coremltools warns about each of Apple's libraries that it cannot load.
    logging.getLogger("coremltools").setLevel(logging.ERROR)
    os.environ.setdefault("TQDM_DISABLE", "1")
    for name in arguments.names:
        export(name)


if __name__ == "__main__":
    main()
