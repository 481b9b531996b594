"""The checks' inputs. Dtypes go by name, so that listing the checks does not import ml_dtypes."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from ..._dtypes import Array, as_dtype, kind_of, part_of
from ..comparison import float_info
from .check import Rng

INTEGERS = "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"
FLOATS = "float16", "bfloat16", "float32", "float64"
DTYPES = "bool", *INTEGERS, *FLOATS, "complex64", "complex128"


def special_values(name: str, *, subnormal: bool = True) -> Array:
    """Return a real dtype's extremes, zeros and small numbers, and its infinities and NaN."""
    dtype = as_dtype(name)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        values = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, bits - 1, bits, 2**32 - 1, 2**32, high - 1]
        return np.array([n for n in values if low <= n < high] + [high], dtype)
    info = float_info(dtype)
    sizes = [0, float(info.tiny), 0.5, 1, 1.5, 2, 2.5, 3, float(info.max), np.inf]
    sizes += [float(info.smallest_subnormal), 0.75 * float(info.tiny)] * subnormal
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan]).astype(dtype)


def random_bits(rng: Rng, shape: tuple[int, ...], name: str) -> Array:
    """Return any bit patterns, so NaNs with payloads too. A quarter are special values."""
    dtype = as_dtype(name)
    if dtype.kind == "c":
        return random_bits(rng, (*shape, 2), part_of(dtype).name).view(dtype)[..., 0]
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    values = np.frombuffer(bytearray(rng.bytes(prod(shape) * dtype.itemsize)), dtype)
    chosen = rng.random(values.size) < 0.25
    values[chosen] = rng.choice(special_values(name), np.count_nonzero(chosen))
    return values.reshape(shape)


def whole_numbers(rng: Rng, shape: tuple[int, ...], name: str, most: int = 3) -> Array:
    """Return small integers, whose sums are exact in any order."""
    dtype = as_dtype(name)
    values: Any = rng.integers(0 if dtype.kind in "bu" else -most, most + 1, shape)
    if dtype.kind == "c":
        values = values + 1j * rng.integers(-most, most + 1, shape)
    return np.asarray(values.astype(dtype))


def complex_of(real: Array, imaginary: Array) -> Array:
    """Unlike `real + 1j * imaginary`, this keeps infinities and the signs of zeros."""
    return np.stack([real, imaginary], -1).view(f"c{2 * real.itemsize}")[..., 0]


def ordinary_values(rng: Rng, count: int, name: str) -> Array:
    """Return numbers of either sign: half of them everyday ones, and half of many sizes."""
    dtype = as_dtype(name)
    if dtype.kind == "c":
        return complex_of(*rng.uniform(-4, 4, (2, count)).astype(part_of(dtype)))
    if kind_of(dtype) != "f":
        small = whole_numbers(rng, (count,), name, 70)
        return np.where(rng.random(count) < 0.5, small, random_bits(rng, (count,), name))
    most = min(float_info(dtype).maxexp - 4, 40)
    exponents = rng.integers(-most, most, count) * (rng.random(count) < 0.5)
    return np.asarray(np.ldexp(rng.uniform(-4, 4, count), exponents.astype("i4")), dtype)


def operands(rng: Rng, name: str, count: int, specials: Array) -> list[Array]:
    """Return `count` vectors: every combination of the special values, and then ordinary ones."""
    grids = [grid.ravel() for grid in np.meshgrid(*[specials] * count)]
    kept = rng.permutation(grids[0].size)[:2000]
    return [np.concatenate([grid[kept], ordinary_values(rng, 1001, name)]) for grid in grids]
