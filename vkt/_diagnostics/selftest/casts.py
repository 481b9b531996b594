"""Casts, with every dtype as a source and as a target."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import vkt

from ..._dtypes import as_dtype, kind_of
from ..comparison import assert_close, assert_same
from .check import Check, Rng
from .samples import ordinary_values, random_bits

_TARGETS = {
    "bool": "float16",
    "int8": "uint64",
    "uint8": "float32",
    "int16": "bfloat16",
    "uint16": "int8",
    "int32": "float32",
    "uint32": "float32",
    "int64": "float32 int16",
    "uint64": "float64",
    "float16": "float32 uint16",
    "bfloat16": "float32",
    "float32": "bool uint8 int32 uint32 int64 float16 bfloat16 float64 complex64",
    "float64": "int64 float16 float32",
    "complex64": "complex128",
    "complex128": "complex64",
}


def astype(rng: Rng, source: str, target: str) -> None:
    a = np.concatenate([random_bits(rng, (2000,), source), ordinary_values(rng, 1001, source)])
    dtype = as_dtype(target)
    if kind_of(a.dtype) == "f" and dtype.kind in "iu":  # out of range, the processor decides
        wide, info = a.astype("f8"), np.iinfo(dtype)
        a = a[(wide >= info.min) & (wide < info.max)]
    result, expected = vkt.asarray(a).astype(dtype).numpy(), a.astype(dtype)
    assert_close(result, expected, "astype", [a])
    numbers = ~np.isnan(expected)  # a cast may not flush subnormals
    assert_same(result[numbers], expected[numbers], "astype, without the NaNs", [a[numbers]])


def checks() -> Iterator[Check]:
    for source, targets in _TARGETS.items():
        yield from (Check("casts", astype, (source, target)) for target in targets.split())
