"""What the vocoders' exports share."""

from pathlib import Path

import coremltools as ct
import numpy as np
import torch

from .case import PACKAGE, write_case
from .torch_case import convert

BANDS = 80
# createVocoder reads this key.
PRESET_KEY = "milrun.preset"


def export_vocoder(
    folder: Path, module: torch.nn.Module, shape: tuple[int | ct.RangeDim, ...], output: str, preset: str, source: str
) -> None:
    """Writes the package, and PyTorch's output for a seeded mel to check it by."""
    sizes = [size if isinstance(size, int) else size.default for size in shape]
    mel = torch.randn(sizes, generator=torch.Generator().manual_seed(0)) - 3
    inputs = [ct.TensorType("mel", shape, np.float32)]
    model = convert(module, (mel,), half=False, inputs=inputs, outputs=[ct.TensorType(output, dtype=np.float32)])
    model.short_description = f"A vocoder for {preset} mels. From {Path(source).name}."
    model.user_defined_metadata[PRESET_KEY] = preset
    model.save(str(folder / PACKAGE))
    write_case(folder, {"mel": mel.numpy()}, {output: module(mel).numpy()}, tolerance=1e-3)
