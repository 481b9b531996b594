"""Values that follow from an element's index.

Ranges take the very steps that NumPy takes, so that they round as its do.
"""

from __future__ import annotations

from math import ceil, floor, isfinite
from typing import Any

import numpy as np

from .._dtypes import DType, float32, float64, kind_of, part_of
from .._kernels.elementwise import patterns
from .._kernels.elementwise.copy import fill
from .._kernels.elementwise.patterns import count, progression
from .._storage.operand import Operand, Scalar, complex_part
from .._tracing.tape import primitive
from .bfloat16_rounding import ready_for
from .scalars import as_scalar

triangle = primitive(writes="out")(patterns.triangle)


def range_length(start: float, stop: float, step: float) -> int:
    if step == 0:
        raise ZeroDivisionError("arange's step is zero")
    if all(isinstance(value, int) for value in (start, stop, step)):
        return max(-int((start - stop) // step), 0)
    steps = (stop - start) / step
    if not isfinite(steps):
        raise ValueError(f"arange({start}, {stop}, {step}) has no finite length")
    # A step so large that the quotient vanishes still leaves the start.
    return max(ceil(steps), int(stop != start and (stop > start) == (step > 0)))


def arange(out: Operand, start: float, step: float, *, in_double: bool) -> None:
    """The first two elements are converted to the dtype, and their difference gives the rest."""
    size, dtype = out.geometry.size, out.dtype
    if dtype.kind == "b" and size > 2:
        raise TypeError(f"a range of bools has at most 2 elements, not {size}")
    if dtype.kind == "c":
        fill(complex_part(out, 1), as_scalar(0, part_of(dtype)))
        out, dtype = complex_part(out, 0), part_of(dtype)
    if not size:
        return
    ends = [start, start + step if size > 1 else start]
    if kind_of(dtype) != "f":
        a, b = (int(_value(as_scalar(end, dtype))) for end in ends)
        count(out, a, b - a)
        return
    precision = float64 if in_double or dtype == float64 else float32
    with np.errstate(all="ignore"):
        first, second = (as_scalar(float(end), dtype) for end in ends)
        if not in_double:
            ends = [_value(first), _value(second)]
        low, high = np.array(ends, precision)
        progression(out, float(low), float(high - low), precision, first=first, pinned=(1, second))


def linspace(out: Operand, start: complex, stop: complex, *, endpoint: bool) -> None:
    """These are computed in double precision, and rounded to the dtype once."""
    size = out.geometry.size
    gaps = max(size - endpoint, 1)
    is_complex = isinstance(start, complex) or isinstance(stop, complex)
    # NumPy divides a complex number by multiplying with the reciprocal.
    step = (stop - start) * (1 / gaps) if is_complex else (float(stop.real) - start.real) / gaps
    parts = [(out, start.real, stop.real, step.real)]
    if out.dtype.kind == "c":
        parts = [
            (complex_part(out, 0), start.real, stop.real, step.real),
            (complex_part(out, 1), start.imag, stop.imag, step.imag),
        ]
    for row, low, high, gap in parts:
        first = _rounded(0 * gap + low, row.dtype)
        pinned = (size - 1, _rounded(high, row.dtype)) if endpoint and size > 1 else (0, first)
        progression(row, low, gap, float64, first=first, pinned=pinned)


def _rounded(value: float, dtype: DType) -> Scalar:
    if dtype.kind in "iu" and isfinite(value):
        return Scalar((floor(value) % 2**64).to_bytes(8, "little")[: dtype.itemsize], dtype)
    with np.errstate(all="ignore"):
        return Scalar(ready_for(dtype, np.array(value, float64)).astype(dtype).tobytes(), dtype)


def _value(scalar: Scalar) -> Any:
    return np.frombuffer(scalar.bits, scalar.dtype).item()
