"""DistilGPT2 with its keys and values in Core ML states, for examples/generate.mjs."""

import json
from pathlib import Path

import coremltools as ct
import numpy as np
import torch
import transformers

from .case import PACKAGE
from .torch_case import convert

REPOSITORY = "distilbert/distilgpt2"
CONTEXT = 256
PROMPTS = ["The quickest way to learn a new language is", "Once upon a time, in a café by the sea,"]
NEW_TOKENS = 40


class CachedGpt2(torch.nn.Module):
    """Takes new tokens [1, new] and an additive mask [new, seen + new], and gives the next token's logits."""

    def __init__(self, network: transformers.GPT2LMHeadModel) -> None:
        super().__init__()
        self.network = network
        config = network.config
        self.heads = config.n_head
        self.head_size = config.n_embd // config.n_head
        for name in ("keys", "values"):
            self.register_buffer(name, torch.zeros(config.n_layer, self.heads, CONTEXT, self.head_size))
        self.eval().requires_grad_(False)

    def attend(self, layer: int, x: torch.Tensor, mask: torch.Tensor, begin: int, end: int) -> torch.Tensor:
        attention = self.network.transformer.h[layer].attn
        projected = attention.c_attn(x).reshape(-1, 3 * self.heads, self.head_size).transpose(0, 1)
        query, key, value = projected.split(self.heads)
        self.keys[layer, :, begin:end] = key
        self.values[layer, :, begin:end] = value
        mixed = torch.nn.functional.scaled_dot_product_attention(
            query, self.keys[layer, :, :end], self.values[layer, :, :end], mask
        )
        return attention.c_proj(mixed.transpose(0, 1).reshape(-1, self.heads * self.head_size))

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        transformer = self.network.transformer
        end = mask.shape[1]
        begin = end - tokens.shape[1]
        x = transformer.wte(tokens[0]) + transformer.wpe.weight[begin:end]
        for layer, block in enumerate(transformer.h):
            x = x + self.attend(layer, block.ln_1(x), mask, begin, end)
            x = x + block.mlp(block.ln_2(x))
        return self.network.lm_head(transformer.ln_f(x[-1:]))


def greedy_text(network: transformers.GPT2LMHeadModel, tokenizer: transformers.GPT2TokenizerFast, prompt: str) -> str:
    inputs = tokenizer(prompt, return_tensors="pt")
    tokens = network.generate(**inputs, max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=tokenizer.eos_token_id)
    return str(tokenizer.decode(tokens[0], skip_special_tokens=True, clean_up_tokenization_spaces=False))


def export(folder: Path) -> None:
    network = transformers.GPT2LMHeadModel.from_pretrained(REPOSITORY)
    module = CachedGpt2(network)
    new, total = ct.RangeDim(1, CONTEXT), ct.RangeDim(1, CONTEXT)
    model = convert(
        module,
        (torch.zeros(1, 2, dtype=torch.int32), torch.zeros(2, 5)),
        half=True,
        inputs=[ct.TensorType("tokens", (1, new), np.int32), ct.TensorType("mask", (new, total), np.float16)],
        outputs=[ct.TensorType("logits", dtype=np.float32)],
        states=[
            ct.StateType(ct.TensorType(shape=tuple(module.keys.shape), dtype=np.float16), name)
            for name in ("keys", "values")
        ],
    )
    model.user_defined_metadata["end_token"] = str(network.config.eos_token_id)
    model.save(str(folder / PACKAGE))

    tokenizer = transformers.GPT2TokenizerFast.from_pretrained(REPOSITORY)
    tokenizer.save_pretrained(folder / "tokenizer")
    texts = {prompt: greedy_text(network, tokenizer, prompt) for prompt in PROMPTS}
    (folder / "expected.json").write_text(json.dumps({"newTokens": NEW_TOKENS, "texts": texts}))
