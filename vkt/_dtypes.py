"""The dtypes that a tensor can have. They are NumPy's own objects."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ._errors import UnsupportedError
from ._precision import current_mode

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = "np.dtype[Any] | type | str"
Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

bool_: DType = np.dtype("bool")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float16: DType = np.dtype("float16")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")

INTEGERS = (int8, int16, int32, int64, uint8, uint16, uint32, uint64)
# The dtypes that need the device's float64, and what to use without it.
DOUBLES = {float64: float32, complex128: complex64}

# Every spelling that is known without parsing, to the one object that stands for it.
KNOWN: dict[object, DType] = {
    spelling: dtype
    for dtype in (bool_, *INTEGERS, float16, float32, float64, complex64, complex128)
    for spelling in (dtype, dtype.type, dtype.name)
}


def bfloat16() -> DType:
    """Return bfloat16. `ml_dtypes` takes longer to import than NumPy, so it waits until now."""
    if "bfloat16" not in KNOWN:
        import ml_dtypes

        dtype = np.dtype(ml_dtypes.bfloat16)
        KNOWN.update({dtype: dtype, dtype.type: dtype, "bfloat16": dtype})
    return KNOWN["bfloat16"]


def default_float() -> DType:
    """Return the dtype of Python's floats, and of the floats that are made from integers."""
    return float64 if current_mode() == "double" else float32


def default_complex() -> DType:
    return complex128 if current_mode() == "double" else complex64


def as_dtype(spelling: Any) -> DType:
    """Return the dtype that a tensor gets for `spelling`, in the current precision mode."""
    dtype = named_dtype(spelling)
    return DOUBLES.get(dtype, dtype) if current_mode() == "single" else dtype


def named_dtype(spelling: Any) -> DType:
    """Return the dtype that `spelling` names, in native byte order."""
    try:
        return KNOWN[spelling]
    except (KeyError, TypeError):
        pass
    if spelling is None:
        raise TypeError("a dtype is needed here, not None")
    if isinstance(spelling, str) and spelling == "bfloat16":
        return bfloat16()
    if spelling is int or (isinstance(spelling, str) and spelling == "int"):
        return int64  # NumPy 1 makes it C's long, which has 32 bits on Windows
    dtype = np.dtype(spelling)
    if dtype.name == "bfloat16":
        return bfloat16()
    if dtype.kind in "biufc" and dtype.name in KNOWN:
        return KNOWN[dtype.name]
    raise UnsupportedError(
        f"a tensor cannot have dtype {dtype}; the dtypes are bool, int8 to int64, uint8 to uint64, "
        "float16, bfloat16, float32, float64, complex64 and complex128"
    )


def kind_of(dtype: DType) -> str:
    """Return NumPy's kind letter, with bfloat16 (which NumPy calls void) among the floats."""
    return dtype.kind if dtype.kind in "biuc" else "f"


def complex_of(dtype: DType) -> DType:
    """Return the narrowest complex dtype whose parts hold a float or complex dtype's values."""
    return complex128 if dtype in DOUBLES else complex64


def part_of(dtype: DType) -> DType:
    """Return the dtype of the real part."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)
