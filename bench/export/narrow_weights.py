"""One vector through a chain of matrices that is far larger than any cache, at each stored width."""

from collections.abc import Callable
from typing import Any

import numpy as np
from coremltools.converters.mil import Builder as mb
from coremltools.converters.mil.mil import types

from scripts.export.case import Array

SIZE = 4096
LAYERS = 6
BLOCK = 32

# Every value is code * STEP - 8 * STEP for a 4-bit code, so that all forms hold the same matrix exactly.
STEP = np.float32(2**-8)


def values(codes: Array) -> Array:
    return (codes.astype(np.float32) - 8) * STEP


def palette(bits: int, codes: Array) -> Any:
    entries = values(np.arange(2**bits)).reshape(1, 1, -1, 1)
    return mb.constexpr_lut_to_dense(indices=codes.astype(types.np_uint4_dtype if bits == 4 else np.uint8), lut=entries)


def affine(dtype: Any, blocks: int, codes: Array) -> Any:
    data = (codes.astype(np.int8) - 8).astype(dtype)
    return mb.constexpr_blockwise_shift_scale(data=data, scale=np.full((SIZE, blocks), STEP))


FORMS: dict[str, Callable[[Array], Any]] = {
    "fp32": values,
    "fp16": lambda codes: mb.constexpr_cast(source_val=values(codes).astype(np.float16), output_dtype="fp32"),
    "int8": lambda codes: affine(np.int8, 1, codes),
    "int4-blocks": lambda codes: affine(types.np_int4_dtype, SIZE // BLOCK, codes),
    "palette8": lambda codes: palette(8, codes),
    "palette4": lambda codes: palette(4, codes),
}


def layer_codes() -> list[Array]:
    random = np.random.default_rng(1)
    return [random.integers(1, 16, (SIZE, SIZE), np.uint8) for _ in range(LAYERS)]
