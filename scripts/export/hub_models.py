"""Networks of different architectures, with flexible shapes or compressed weights.

Weights that are to be compressed are first rounded in PyTorch to values that the compression keeps exactly, so the
comparison with PyTorch stays as tight as for plain weights.
"""

from collections.abc import Callable
from pathlib import Path

import coremltools as ct
import coremltools.optimize.coreml as optimize
import timm
import torch
import transformers

from .conversation import RATE, read_sample
from .photograph import as_tensor, normalize, photograph
from .torch_case import Wrapper, export_case


def round_linear_weights(network: torch.nn.Module, rounded: Callable[[torch.Tensor], torch.Tensor]) -> None:
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.weight.data = rounded(layer.weight.data)


def to_steps(groups: torch.Tensor, largest_code: int) -> torch.Tensor:
    """Rounds each row to multiples of its largest magnitude divided by `largest_code`."""
    step = groups.abs().amax(-1, keepdim=True) / largest_code
    return (groups / step).round() * step


def export_dinov2(folder: Path) -> None:
    """A vision transformer, with 6-bit palettes and enumerated batch sizes."""
    network = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
    round_linear_weights(network, lambda weight: to_steps(weight.flatten(), 31).reshape(weight.shape) + 0.0)
    pixels = normalize(as_tensor(photograph(224, 224)))
    # MIL has no bicubic resize, and for one size of picture the resized position table is a constant.
    embeddings = network.embeddings
    positions = embeddings.interpolate_pos_encoding(torch.zeros(1, 257, network.config.hidden_size), 224, 224).detach()
    embeddings.interpolate_pos_encoding = lambda *_: positions
    config = optimize.OptimizationConfig(op_type_configs={"linear": optimize.OpPalettizerConfig(mode="unique")})
    export_case(
        folder,
        Wrapper(network, lambda x: network(x).last_hidden_state),
        {"pixels": torch.cat([pixels, pixels.flip(-1)])},
        "states",
        shapes={"pixels": ct.EnumeratedShapes([(batch, 3, 224, 224) for batch in (1, 2, 4)])},
        compress=lambda model: optimize.palettize_weights(model, config),
    )


def export_mobilenet(folder: Path) -> None:
    """Depthwise convolutions, with a ranged height and width."""
    network = timm.create_model("mobilenetv3_small_100.lamb_in1k", pretrained=True)
    export_case(
        folder,
        Wrapper(network, network),
        {"pixels": normalize(as_tensor(photograph(301, 227)))},
        "logits",
        shapes={"pixels": (1, 3, ct.RangeDim(64, 512, 224), ct.RangeDim(64, 512, 224))},
    )


def export_t5_encoder(folder: Path) -> None:
    """A text transformer with relative positions, with 4-bit weights in blocks of 32 and a ranged length."""
    name = "google-t5/t5-small"
    network = transformers.T5EncoderModel.from_pretrained(name)
    round_linear_weights(network, lambda weight: to_steps(weight.reshape(-1, 32), 7).reshape(weight.shape))
    text = "translate English to German: The model runs in the browser, and the audio never leaves your machine."
    quantizer = optimize.OpLinearQuantizerConfig(dtype="int4", granularity="per_block", block_size=32)
    config = optimize.OptimizationConfig(op_type_configs={"linear": quantizer})
    export_case(
        folder,
        Wrapper(network, lambda tokens: network(tokens).last_hidden_state),
        {"tokens": transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids},
        "states",
        shapes={"tokens": (1, ct.RangeDim(1, 512, 8))},
        compress=lambda model: optimize.linear_quantize_weights(model, config),
    )


def export_wav2vec2(folder: Path) -> None:
    """Speech recognition from samples, with fp16 weights and a ranged length."""
    network = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    audio = torch.from_numpy(read_sample()[: 3 * RATE]).unsqueeze(0)
    export_case(
        folder,
        Wrapper(network, lambda x: network(x).logits),
        {"audio": (audio - audio.mean()) / audio.std()},
        "logits",
        half=True,
        shapes={"audio": (1, ct.RangeDim(400, 30 * RATE, RATE))},
    )
