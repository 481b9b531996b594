"""Fourier transforms."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import vkt

from ..._dtypes import Array
from ..._kernels.launch.variants import CPU, GPU
from ..comparison import assert_within
from .check import Check, Rng
from .samples import whole_numbers


def _check(name: str, a: Array, **options: Any) -> None:
    exact = getattr(np.fft, name)(a.astype(np.promote_types(a.dtype, "f8")), **options)
    dtype = a.real.dtype if exact.dtype.kind == "f" else np.promote_types(a.dtype, "c8")
    bound = 16 * np.finfo(dtype).eps * np.sqrt(np.mean(abs(exact) ** 2))
    result = getattr(vkt.fft, name)(vkt.asarray(a), **options)
    assert_within(result, exact.astype(dtype), name, bound)


def mixed_radix(rng: Rng, dtype: str = "complex64") -> None:
    _check("fft", whole_numbers(rng, (5, 420), dtype))


def real(rng: Rng) -> None:
    _check("rfft", whole_numbers(rng, (5, 72), "float32"))
    _check("irfft", whole_numbers(rng, (5, 37), "complex64"))


def prime(rng: Rng) -> None:
    _check("ifft", whole_numbers(rng, (17, 5), "complex64"), axis=0)


def long_row(rng: Rng) -> None:
    _check("fft", whole_numbers(rng, (2**14,), "complex64"))


def checks() -> Iterator[Check]:
    yield from (Check("fft", mixed_radix, (dtype,)) for dtype in ("complex64", "complex128"))
    yield from (Check("fft", function) for function in (real, prime, long_row))
    yield Check("variants/gpu", mixed_radix, (), "fft", GPU)
    yield Check("variants/cpu", mixed_radix, (), "fft", CPU)
