"""What follows from sorting: insertion points, membership and unique elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dtypes import bool_, complex128, float64, int64, kind_of, uint64
from .._kernels.elementwise import ops
from .._kernels.elementwise.casts import cast
from .._kernels.elementwise.copy import copy, fill
from .._kernels.elementwise.evaluation import evaluate
from .._kernels.elementwise.planner import Expression
from .._kernels.indexing.compaction import flat_nonzero
from .._kernels.indexing.gather import gather, int64_scalar, scatter
from .._kernels.scan.planner import scan
from .._kernels.sort import search
from .._kernels.sort.planner import sort_rows
from .._layout.geometry import Geometry, row_major
from .._layout.views import part
from .._promotion import result_type
from .._storage.operand import Operand, Scalar, scratch
from .._vulkan.device import Device
from .array_indexing import read
from .elementwise import apply, as_input, as_operand, device_of, joined
from .index_arrays import as_index_array
from .scalars import as_scalar
from .sorting import as_row_major
from .views import reshaped

_DIFFERENCE = Expression("return subtract64(x0, x1);", ("integer.glsl",), name="run_lengths")


def insertion_points(x1: Any, x2: Any, side: str, sorter: Any) -> Operand:
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    [x2] = joined([x2])
    device = device_of(x1, x2, sorter)
    table = as_operand(x1, device, x2)
    sizes = table.geometry.sizes
    if len(sizes) != 1:
        raise ValueError(f"searchsorted searches a vector, not a tensor of shape {sizes}")
    if sorter is not None:
        sorter = as_index_array(sorter, table)
        if sorter.dtype.kind not in "iu":
            raise TypeError(f"sorter must hold integers, not {sorter.dtype}")
        if sorter.shape != sizes:
            raise ValueError(f"sorter has shape {sorter.shape}, and the vector {sizes}")
        table = read(table, sorter)
    values = _values(x2, table, device)
    dtype = result_type(table.dtype, values.dtype, wide=True)
    return search.insertion_points(table, values, dtype, side == "right")


def membership(x1: Any, x2: Any, invert: bool) -> Operand:
    x1, x2 = joined((x1, x2))
    device = device_of(x1, x2)
    if isinstance(x2, (np.generic, int, float, complex)):
        equal = apply(ops.not_equal if invert else ops.equal, (x1, x2))
        return as_row_major(equal, bool_)
    table = _flat(as_operand(x2, device, x1))
    values = _values(x1, table, device)
    dtype = result_type(table.dtype, values.dtype, wide=True)
    if {table.dtype.kind, values.dtype.kind} != {"i", "u"} or dtype != float64:
        (table,) = sort_rows(table, descending=False, indexed=False)
        return search.members(table, values, dtype, invert)
    # A float would round these. They are equal where their 64 bits are, and the top one is clear.
    (table,) = sort_rows(as_row_major(table, int64), descending=False, indexed=False)
    found = search.members(table, values, int64, invert)
    top_bit = f"{cast('x1', values.dtype, int64)}.y >> 31"
    body = f"return {top_bit} == 0u ? x0 : {int(invert)}u;"
    evaluate(Expression(body, ("cast.glsl",), name="isin"), found, found, values)
    return found


class Runs:
    """A tensor's elements in order, as runs of equal ones. Making it waits for their count."""

    def __init__(self, x: Operand, *, indexed: bool, equal_nan: bool = False) -> None:
        """`indexed` is needed for `indices` and `inverse`."""
        self._sizes, self._size = x.geometry.sizes, x.geometry.size
        self._sorted, *self._order = sort_rows(_flat(x), descending=False, indexed=indexed)
        self._firsts = search.run_starts(self._sorted, equal_nan)
        self._starts = flat_nonzero(self._firsts)

    def values(self) -> Operand:
        return _at(self._sorted, self._starts)

    def indices(self) -> Operand:
        """Return where each value first occurs in the flattened tensor."""
        return as_row_major(_at(self._order[0], self._starts), int64)

    def inverse(self) -> Operand:
        """Return the number of each element's run, in the tensor's shape."""
        numbers, result = (scratch(self._sorted, (self._size,), int64) for _ in range(2))
        fill(_slice(numbers, 0, 1), int64_scalar(0))
        scan(ops.add, _slice(numbers, 1, None), _slice(self._firsts, 1, None), 0)
        places = as_row_major(self._order[0], int64)
        scatter(result.seen_as(Geometry((self._size,), (0,))), places, 1, numbers)
        return result.seen_as(row_major(self._sizes))

    def counts(self) -> Operand:
        ends = scratch(self._starts, self._starts.geometry.sizes, int64)
        copy(_slice(ends, 0, -1), _slice(self._starts, 1, None))
        fill(_slice(ends, -1, None), int64_scalar(self._size))
        evaluate(_DIFFERENCE, ends, ends, self._starts)
        return ends


def _values(value: Any, table: Operand, device: Device) -> Operand | Scalar:
    """A Python number takes a float dtype beside it, as in arithmetic; else it stays exact."""
    number, beside = as_input(value, device, table), table.dtype
    if isinstance(number, (Operand, Scalar)):
        return number
    if kind_of(beside) in "fc":
        return as_scalar(number, result_type(beside, type(number)))
    if type(number) is int and not -(2**63) <= number < 2**64:
        return as_scalar(np.inf if number > 0 else -np.inf, float64)
    if type(number) is int:  # the dtype that shares a 64-bit one with `beside`
        unsigned = number >= 2**63 or (beside == uint64 and number >= 0)
        return as_scalar(number, uint64 if unsigned else int64)
    return as_scalar(number, {bool: bool_, float: float64, complex: complex128}[type(number)])


def _flat(x: Operand) -> Operand:
    return reshaped(x, x.geometry.size, None)


def _slice(vector: Operand, start: int, stop: int | None) -> Operand:
    return vector.seen_as(part(vector.geometry, slice(start, stop)))


def _at(vector: Operand, places: Operand) -> Operand:
    """Gather from a new vector, at places that are known to be in it."""
    out = scratch(vector, places.geometry.sizes, vector.dtype)
    gather(out, vector.seen_as(Geometry(places.geometry.sizes, (0,))), places, 1)
    return out
