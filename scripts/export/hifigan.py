"""A HiFi-GAN in transformers' SpeechT5HifiGan class, which takes [1, frames, 80] and gives samples."""

import math
from pathlib import Path

import coremltools as ct
import transformers

from .torch_case import Wrapper
from .vocoder import BANDS, export_vocoder

REPOSITORY = "microsoft/speecht5_hifigan"
HOP = 256
# A configuration does not describe its mel, so only the published networks are recognised, by rate and upsampling.
KNOWN_PRESETS = {(16000, (4, 4, 4, 4)): "speecht5", (22050, (8, 8, 2, 2)): "hifigan"}


def export(folder: Path, source: str = REPOSITORY, preset: str | None = None) -> None:
    try:
        network, report = transformers.SpeechT5HifiGan.from_pretrained(source, output_loading_info=True)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Cannot load {source}: {error}\nName a hub model or a folder with --from.") from error
    config = network.config
    if report["missing_keys"]:
        raise SystemExit(f"{source} is not a SpeechT5HifiGan: it lacks {report['missing_keys'][0]}.")
    hop = math.prod(config.upsample_rates)
    if (config.model_in_dim, hop) != (BANDS, HOP):
        raise SystemExit(f"{source} has {config.model_in_dim} bands and a hop of {hop}; the presets have 80 and {HOP}.")
    preset = preset or KNOWN_PRESETS.get((config.sampling_rate, tuple(config.upsample_rates)))
    if preset is None:
        raise SystemExit(f"{source} does not say which mel it takes: add --preset hifigan or --preset speecht5.")
    export_vocoder(folder, Wrapper(network, network), (1, ct.RangeDim(1, 2000, 100), BANDS), "audio", preset, source)
