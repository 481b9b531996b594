"""Reductions and scans."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

import vkt

from ..._dtypes import as_dtype, kind_of
from ..comparison import assert_close, assert_same
from .check import Check, Rng, plain
from .samples import random_bits, whole_numbers

_DTYPES = {
    "sum": ["bool", "int8", "uint64", "float16", "bfloat16", "float32", "float64", "complex64"],
    "prod": ["int64", "float32", "complex128"],
    "max": ["uint8", "int64", "float16", "float32"],
    "min": ["int32", "float64"],
    "argmax": ["float32", "uint64"],
    "argmin": ["int16", "float16"],
    "any": ["float32"],
    "all": ["bool"],
    "count_nonzero": ["uint16"],
    "mean": ["uint32", "float32"],
    "var": ["int16", "float32"],
    "std": ["float64"],
    "cumsum": ["int8", "uint64", "float16", "float32", "float64", "complex64"],
    "cumprod": ["int32", "float32"],
}


def of_rows(name: str, rng: Rng, dtype: str) -> None:
    """Integers have any bits, and overflow. Some rows of floats have infinities or a NaN."""
    kind, shape = kind_of(as_dtype(dtype)), (29, 37)
    a = whole_numbers(rng, shape, dtype) if kind in "fc" else random_bits(rng, shape, dtype)
    if name.endswith("prod"):
        a = a | 1 if kind in "iu" else rng.choice([-2, -1, 0.5, 1], shape).astype(dtype)
    if name in ("any", "all"):
        a[::2], a[::4, 20] = name == "all", name != "all"
    if kind == "f":
        a[1, 5], a[3, 30], a[5, 9], a[5, 20], a[7, 36] = np.nan, np.inf, np.inf, -np.inf, -np.inf
    rounded = name in ("mean", "var", "std")
    wide = a.astype("f8") if kind == "f" or rounded else a
    expected = getattr(np, name)(wide, axis=1)
    if expected.dtype.kind == "f":
        expected = expected.astype(a.dtype if kind == "f" else "f4")
    elif kind in "biu" and name.endswith(("sum", "prod")):  # NumPy's default may have 32 bits
        expected = getattr(np, name)(a, axis=1, dtype="u8" if kind == "u" else "i8")
    result = getattr(vkt, name)(vkt.asarray(a), axis=1)
    assert_close(result, expected, name, ulps=8 * rounded, signed_zeros=False)


def compensation(rng: Rng) -> None:
    """A driver that reassociates would cancel the term that holds a sum's rounding error."""
    a = np.full(4001, rng.uniform(0.1, 0.2), "f4")
    x, exact = vkt.asarray(a), np.cumsum(a, dtype="f8").astype("f4")
    assert_close(x.sum(), exact[-1], "sum", ulps=2)
    assert_close(x.cumsum(), exact, "cumsum", ulps=2)


def of_textures(rng: Rng) -> None:
    a = whole_numbers(rng, (5, 7, 11), "float32")
    x = vkt.asarray(a, storage_type="texture_3d")
    assert_same(x.max(axis=0), a.max(axis=0), "max across the lanes of texels")
    assert_same(x.cumsum(axis=1), a.cumsum(axis=1), "cumsum")


def running_maximum(rng: Rng) -> None:
    a = whole_numbers(rng, (5003,), "float32", 99) + np.arange(5003, dtype="f4")
    assert_same(vkt.maximum.accumulate(vkt.asarray(a)), np.maximum.accumulate(a), "accumulate")


def left_fold(rng: Rng) -> None:
    a = whole_numbers(rng, (301, 7), "float32") + np.float32(0.1)
    assert_same(vkt.subtract.accumulate(vkt.asarray(a)), np.subtract.accumulate(a), "accumulate")


def segments(rng: Rng) -> None:
    a, starts = whole_numbers(rng, (5003,), "int32"), rng.integers(5003, size=101)
    expected = np.add.reduceat(a, starts, dtype="i4")
    assert_same(vkt.add.reduceat(vkt.asarray(a), starts, dtype="i4"), expected, "reduceat")


def checks() -> Iterator[Check]:
    for name, dtypes in _DTYPES.items():
        family = "scans" if name.startswith("cum") else "reductions"
        yield from (Check(family, partial(of_rows, name), (dtype,), name) for dtype in dtypes)
    yield from plain("reductions", compensation, of_textures)
    yield from plain("scans", running_maximum, left_fold, segments)
