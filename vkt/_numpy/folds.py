"""The methods `reduce`, `accumulate` and `reduceat` of ufuncs.

An associative operation takes the parallel kernels. Any other is folded from the left, by one
invocation for each result.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dtypes import DType, float32, int64, kind_of
from .._layout.axes import move
from .._layout.geometry import as_axes
from .._primitives import ops
from .._primitives.checks import raise_later_if
from .._primitives.folding import fold, reduce_in_order, scan_in_order
from .._primitives.reduction import axes_of, no_identity
from .._primitives.scan import scan
from .._tensor.index_arrays import as_integer_array
from .._tensor.tensor import vTensor
from .arguments import Out, as_tensor, cast, stored
from .reducing import initial_and_mask, loop_dtype, reduced_shape, reduction
from .surrogates import is_taped


def reduce(
    op: ops.Op, a: Any, axis: Any, dtype: Any, out: Out, keepdims: bool, initial: Any, where: Any
) -> vTensor:
    name = f"{op.name}.reduce"
    if op.is_associative:
        return reduction(name, op, a, axis, dtype, out, keepdims, initial, where)
    a = as_tensor(a, name, out, initial, where)
    loop, axes = loop_dtype(op, a, dtype, out), axes_of(a._operand, axis)
    if len(axes) > 1:
        raise ValueError(f"{op.name} is not reorderable, so it reduces one axis, not {len(axes)}")
    start, mask = initial_and_mask(name, op, a, loop, initial, where)
    rows = _as_rows(cast(a, loop), axes)
    if start is None and not len(rows):
        raise no_identity(op, a._operand, axis)
    totals = _new(rows, (1, *rows.shape[1:]), loop).copyfrom(rows[0] if start is None else start)
    taken = mask if mask is None else _as_rows(mask, axes)._operand  # it comes with a start
    reduce_in_order(op, totals._operand, (rows[1:] if start is None else rows)._operand, taken)
    return stored(totals.reshape(reduced_shape(a, axes, keepdims)), out, name, "unsafe")


def accumulate(op: ops.Op, a: Any, axis: Any, dtype: Any, out: Out) -> vTensor:
    name = f"{op.name}.accumulate"
    a = as_tensor(a, name, out)
    a = a if a.ndim else a.reshape(1)
    loop, axis = loop_dtype(op, a, dtype, out), _one_axis(name, a, axis)
    if op.is_associative and not op.iterations(loop):
        result = a._wrap(scan(op, a._operand, axis, loop))
        if op is ops.hypot:  # its identity drops a sign, and NumPy starts from the first element
            _as_rows(result, (axis,))[:1] = _as_rows(a, (axis,))[:1]
    else:
        result = a._wrap(scan_in_order(op, cast(a, loop)._operand, axis))
    return stored(result, out, name, "unsafe")


def reduceat(op: ops.Op, a: Any, indices: Any, axis: Any, dtype: Any, out: Out) -> vTensor:
    name = f"{op.name}.reduceat"
    a = as_tensor(a, name, indices, out)
    if not a.ndim:
        raise TypeError(f"{name} needs a tensor with at least one dimension")
    loop, axis = loop_dtype(op, a, dtype, out), _one_axis(name, a, axis)
    rows = cast(_as_rows(cast(a, loop), (axis,)), step_dtype(op, loop))
    given = as_integer_array(indices, rows._operand, "indices", TypeError)
    starts = _as_starts(name, given, rows)
    ends = _new(a, starts.shape, int64).copyfrom(len(rows))
    ends[:-1] = starts[1:]
    totals = rows[starts]
    covered = None
    if is_taped() and isinstance(given, np.ndarray):
        covered = int(np.diff(given.astype(int64), append=len(rows)).clip(0).sum())
    in_order = not op.is_associative
    fold_between(op, totals, starts + 1, ends, rows, in_order=in_order, covered=covered)
    result = totals._view(move(totals._operand.geometry, 0, axis))
    return stored(cast(result.contiguous(), loop), out, name, "unsafe")


def step_dtype(op: ops.Op, dtype: DType) -> DType:
    """Where the order is free, half floats are rounded only once."""
    return float32 if op.is_associative and kind_of(dtype) == "f" and dtype.itemsize < 4 else dtype


def fold_between(
    op: ops.Op,
    totals: vTensor,
    begins: vTensor,
    ends: vTensor,
    rows: vTensor,
    *,
    in_order: bool,
    covered: int | None,
    unary: bool = False,
) -> None:
    """Fold `rows[begins[i] : ends[i]]` into each `totals[i]`. A unary op only counts them."""
    if not totals.size:
        return
    low, high = (each[(..., *[None] * (totals.ndim - 1))]._operand for each in (begins, ends))
    elements = None if unary else rows._operand
    fold(op, totals._operand, low, high, elements, len(rows), in_order=in_order, covered=covered)


def _as_rows(a: vTensor, axes: tuple[int, ...]) -> vTensor:
    """Return the view that has an axis in front; with none, a new one."""
    return a._view(move(a._operand.geometry, axes[0], 0)) if axes else a[None]


def _new(like: vTensor, shape: tuple[int, ...], dtype: DType) -> vTensor:
    return like._wrap(vTensor(shape, dtype, device=like.device)._operand)


def _one_axis(name: str, a: vTensor, axis: Any) -> int:
    axes = range(a.ndim) if axis is None else as_axes(axis, a.ndim)
    if len(axes) != 1:
        raise ValueError(f"{name} takes one axis of shape {a.shape}, not axis={axis}")
    return axes[0]


def _as_starts(name: str, given: Any, rows: vTensor) -> vTensor:
    """Return a vector of int64 that are in range. A tensor's faults are raised by the next wait."""
    length = len(rows)
    if given.ndim != 1:
        raise ValueError(f"{name} takes a vector of indices, not shape {given.shape}")
    outside, message = (given < 0) | (given >= length), f"an index is out of bounds in {name}"
    if isinstance(given, np.ndarray) and outside.any():
        raise IndexError(f"{message}: {given[outside][0]} is not in [0, {length})")
    if isinstance(given, vTensor):
        raise_later_if(outside._operand, IndexError, message)
    starts: vTensor = cast(as_tensor(given, name, rows), int64).clip(0, max(length - 1, 0))
    return starts
