"""Python's numbers as the scalars that travel with a dispatch."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from struct import Struct
from struct import error as StructError
from typing import Any

from .._dtypes import DType
from .._storage.operand import Scalar
from .._tracing.floats import TracedFloat
from .host_values import host_array

_new = tuple.__new__
_CODES = {"bool": "?", "float32": "f", "float64": "d"} | {
    f"{sign}int{8 << i}": code.upper() if sign else code
    for sign in ("", "u")
    for i, code in enumerate("bhiq")
}


@cache
def packer(dtype: DType) -> Callable[[Any], Scalar]:
    """Return the quickest function from a Python number to a scalar of a dtype."""
    if dtype.name not in _CODES:
        return partial(as_scalar, dtype=dtype)
    pack = Struct("<" + _CODES[dtype.name]).pack

    def quickly(number: Any) -> Scalar:
        try:
            return _new(Scalar, (pack(number), dtype))
        except (StructError, OverflowError):  # it is out of range: let NumPy's rules decide
            return as_scalar(number, dtype)

    return quickly


def varying_scalar(parameter: TracedFloat, dtype: DType) -> Scalar:
    """Return a scalar that has a jitted function's float on each call."""
    return Scalar(parameter.bits(_bits_of, dtype), dtype)


def _bits_of(number: Any, dtype: DType) -> bytes:
    return packer(dtype)(number).bits


def as_scalar(number: Any, dtype: DType) -> Scalar:
    array, _ = host_array(number, dtype)
    return Scalar(array.astype(dtype).tobytes(), dtype)
