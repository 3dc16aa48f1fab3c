"""The project's speech sample. `.venv/bin/python -m scripts.export.conversation` synthesises it again."""

import json
import wave
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from .case import Array

SAMPLE = Path(__file__).resolve().parents[2] / "demos" / "conversation.wav"
RATE = 16000
SECONDS = 10

# When each line starts, its Piper voice, and its words as the phonemes that Piper reads.
LINES = [
    # Did you get the model running in the browser?
    (0.2, "ljspeech", "dˈɪd juː ɡɛt ðə mˈɑːdəl ɹˈʌnɪŋ ɪnðə bɹˈaʊzɚ?"),
    # Yes, and it was faster than I expected.
    (3.2, "john", "jˈɛs, ænd ɪt wʌz fˈæstɚ ðɐn aɪ ɛkspˈɛktᵻd."),
    # Then show me after lunch.
    (6.4, "ljspeech", "ðˈɛn ʃˈoʊ mˌiː ˈæftɚ lˈʌntʃ."),
    # I will be there.
    (8.5, "john", "aɪ wɪl biː ðˈɛɹ."),
]


def read_sample() -> Array:
    with wave.open(str(SAMPLE)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / 32768


def speak(voice: str, phonemes: str) -> Array:
    path = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", f"{path}.json")).read_text("utf-8"))
    symbols = "^_" + "".join(f"{phoneme}_" for phoneme in phonemes) + "$"
    ids = [number for symbol in symbols for number in config["phoneme_id_map"][symbol]]
    scales = [config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]
    feeds = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array(scales, np.float32)}
    audio = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", path)).run(None, feeds)[0].ravel()
    # Cutting the spectrum off resamples without aliasing.
    resampled: Array = np.fft.irfft(np.fft.rfft(audio), len(audio) * RATE // config["audio"]["sample_rate"])
    resampled *= 0.7 / np.abs(resampled).max()
    return resampled


def main() -> None:
    onnxruntime.set_seed(1)
    mix = np.zeros(RATE * SECONDS)
    for start, voice, phonemes in LINES:
        speech = speak(voice, phonemes)
        first = round(start * RATE)
        mix[first : first + len(speech)] += speech
        print(f"{start:.2f} to {start + len(speech) / RATE:.2f} s: {voice}")
    with wave.open(str(SAMPLE), "wb") as file:
        file.setparams((1, 2, RATE, len(mix), "NONE", ""))
        file.writeframes(np.round(mix * 32767).astype("<i2").tobytes())


if __name__ == "__main__":
    main()
