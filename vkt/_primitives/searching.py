"""Binary search. Values are compared exactly, even in a dtype that the device lacks."""

from __future__ import annotations

from math import inf
from typing import Any

from .._dtypes import bool_, complex128, float64, int64, kind_of, uint64
from .._kernels.elementwise.casts import cast
from .._kernels.elementwise.evaluation import evaluate
from .._kernels.elementwise.planner import Expression
from .._kernels.sort import search
from .._promotion import result_type
from .._storage.operand import Operand, Scalar
from .._tracing.tape import primitive
from .copying import as_row_major
from .inputs import as_input
from .scalars import as_scalar
from .sorting import sort


@primitive()
def searchsorted(table: Operand, values: Any, *, right: bool) -> Operand:
    """Return the int64 insertion points of values in a sorted vector, in the values' shape."""
    values = _as_searched(values, table)
    dtype = result_type(table.dtype, values.dtype, wide=True)
    return search.insertion_points(table, values, dtype, right)


@primitive()
def isin(values: Any, table: Operand, *, invert: bool) -> Operand:
    """Return whether each value is in a vector, which need not be sorted."""
    values = _as_searched(values, table)
    dtype = result_type(table.dtype, values.dtype, wide=True)
    if {table.dtype.kind, values.dtype.kind} != {"i", "u"} or dtype != float64:
        return search.members(sort(table, 0)[0], values, dtype, invert)
    # A float would round these. They are equal where their 64 bits are, and the top one is clear.
    found = search.members(sort(as_row_major(table, int64), 0)[0], values, int64, invert)
    top_bit = f"{cast('x1', values.dtype, int64)}.y >> 31"
    body = f"return {top_bit} == 0u ? x0 : {int(invert)}u;"
    evaluate(Expression(body, ("cast.glsl",), name="isin"), found, found, values)
    return found


def _as_searched(value: Any, table: Operand) -> Operand | Scalar:
    """A Python number takes a float dtype beside it, as in arithmetic; else it stays exact."""
    number, beside = as_input(value, table.storage._device, table), table.dtype
    if isinstance(number, (Operand, Scalar)):
        return number
    if kind_of(beside) in "fc":
        return as_scalar(number, result_type(beside, type(number)))
    if type(number) is int and not -(2**63) <= number < 2**64:
        return as_scalar(inf if number > 0 else -inf, float64)
    if type(number) is int:  # the dtype that shares a 64-bit one with `beside`
        unsigned = number >= 2**63 or (beside == uint64 and number >= 0)
        return as_scalar(number, uint64 if unsigned else int64)
    return as_scalar(number, {bool: bool_, float: float64, complex: complex128}[type(number)])
