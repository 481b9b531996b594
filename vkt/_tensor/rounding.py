"""Rounding to a number of decimals."""

from __future__ import annotations

from math import prod
from operator import index
from typing import SupportsIndex

import numpy as np

from .._dtypes import int64, uint64
from .._kernels.elementwise import ops
from .._kernels.elementwise.casts import cast
from .._kernels.elementwise.copy import copy
from .._kernels.elementwise.evaluation import evaluate
from .._kernels.elementwise.planner import HEAVY, Expression
from .._storage.operand import Operand, scratch
from .base import TensorBase
from .elementwise import apply
from .scalars import as_scalar
from .views import complex_part

# The first powers of ten that float64 and uint64 cannot hold.
_PAST_FLOATS, _PAST_INTEGERS = 309, 20


def rounded(x: TensorBase, decimals: SupportsIndex, out: object) -> Operand:
    digits, kind = index(decimals), x.dtype.kind
    if not digits or (digits > 0 and kind in "iu"):
        return apply(ops.round_, (x,), out)
    if kind == "b":
        raise TypeError(f"bools cannot be rounded to {digits} decimals; convert them with astype")
    if kind in "iu":
        result = _integers(x, -digits)
    elif kind == "c":
        result = scratch(x._operand, x.shape, x.dtype)
        for which in 0, 1:
            part = x._wrap(complex_part(x._operand, which))
            copy(complex_part(result, which), _floats(part, digits, None))
    else:
        return _floats(x, digits, out)
    return result if out is None else apply(ops.positive, (x._wrap(result),), out)


def _floats(x: TensorBase, digits: int, out: object) -> Operand:
    """Take NumPy's steps, each rounded to the dtype, since its results are not the nearest ones."""
    there, back = (ops.multiply, ops.divide) if digits > 0 else (ops.divide, ops.multiply)
    with np.errstate(over="ignore"):
        scale = float(x.dtype.type(prod([10.0] * min(abs(digits), _PAST_FLOATS))))
    scaled = x._wrap(apply(there, (x, scale)))
    apply(ops.round_, (scaled,), scaled)
    return apply(back, (scaled, scale), scaled if out is None else out)


def _integers(x: TensorBase, zeros: int) -> Operand:
    """Return the nearest multiples of a power of ten, exactly."""
    result = apply(ops.positive, (x,))
    body = f"""
        uvec2 a = {cast("x0", x.dtype, int64)};
        bool negative = {"is_negative64(a)" if x.dtype.kind == "i" else "false"};
        uvec4 parts = divide64(negative ? negate64(a) : a, x1);
        uvec2 short_by = subtract64(x1, parts.zw);
        bool up = short_by == parts.zw ? (parts.x & 1u) != 0u : below64(short_by, parts.zw);
        a = multiply64(add64(parts.xy, uvec2(up, 0)), negative ? negate64(x1) : x1);
        return {cast("a", int64, x.dtype)};"""
    step = as_scalar(10**zeros if zeros < _PAST_INTEGERS else 0, uint64)
    evaluate(Expression(body, ("values.glsl",), HEAVY, "round"), result, result, step)
    return result
