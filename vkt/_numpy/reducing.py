"""What reductions share: their dtype, and the options `initial`, `where` and `out`."""

from __future__ import annotations

from typing import Any

from .._dtypes import DType, DTypeLike, as_dtype, bool_
from .._layout.views import broadcast
from .._primitives import ops
from .._primitives.elementwise import apply, resolve
from .._primitives.reduction import axes_of, reduce_by
from .._promotion import accumulated, result_type
from .._tensor.tensor import vTensor
from .arguments import Out, as_arguments, as_output, as_tensor, cast, stored, unsupported

_EXTREMES = ops.maximum, ops.minimum, ops.fmax, ops.fmin


def reduction(
    name: str,
    op: ops.Op,
    a: Any,
    axis: Any,
    dtype: DTypeLike | None,
    out: Out,
    keepdims: bool,
    initial: Any = None,
    where: Any = True,
) -> vTensor:
    """Reduce by an associative row of the op table."""
    a = a if isinstance(a, vTensor) else as_tensor(a, name, out, initial, where)
    loop = loop_dtype(op, a, dtype, out)
    if initial is None and where is True:
        result = a._wrap(reduce_by(op, a._operand, axis, loop, keepdims))
    else:
        result = _with_options(name, op, a, axis, loop, keepdims, initial, where)
    return stored(result, out, name, "unsafe")


def _with_options(
    name: str, op: ops.Op, a: vTensor, axis: Any, dtype: DType, keep: bool, initial: Any, where: Any
) -> vTensor:
    start, mask = initial_and_mask(name, op, a, dtype, initial, where)
    if mask is not None:
        ignored: Any
        if op.identity is None:  # these are extremes, which may meet their start many times
            a, ignored = cast(a, dtype), start
        elif op.identity in (0, 1):  # which any dtype holds
            ignored = bool(op.identity)
        else:
            a = cast(a, dtype)
            ignored = cast(as_tensor(op.identity, name, a), dtype)
        a = a._wrap(apply(ops.where, as_arguments((mask, a, ignored))))
    if start is not None and not a.size:
        shape = reduced_shape(a, axes_of(a._operand, axis), keep)
        return vTensor(shape, dtype, device=a.device).copyfrom(start)
    result = reduce_by(op, a._operand, axis, dtype, keep)
    return a._wrap(result if start is None else apply(op, (start._operand, result), result))


def initial_and_mask(
    name: str, op: ops.Op, a: vTensor, dtype: DType, initial: Any, where: Any
) -> tuple[vTensor | None, vTensor | None]:
    """Return `initial` as a 0-d tensor of a dtype, and `where` in the shape of `a`."""
    mask = as_mask(name, a, where)
    if initial is not None:
        start = vTensor((), dtype, device=a.device)
        start[...] = initial
        return start, mask
    if mask is not None and op.identity is None:
        raise ValueError(f"{op.name} has no identity, so {name} takes where= only with initial=")
    return None, mask


def as_mask(name: str, a: vTensor, where: Any) -> vTensor | None:
    """Return a reduction's `where` as bools in the shape of `a`, or None if all elements count."""
    if where is True:
        return None
    if where is None:  # which NumPy would read as False
        raise unsupported(name, "where", where)
    mask = as_tensor(where, name, a)
    if mask.dtype != bool_ and hasattr(where, "dtype"):
        raise TypeError(f"the where= of {name} must be bools, not {mask.dtype}")
    mask = cast(mask, bool_)
    return mask._view(broadcast(mask._operand.geometry, a.shape))


def reduced_shape(a: vTensor, axes: tuple[int, ...], keepdims: bool) -> tuple[int, ...]:
    return tuple(1 if k in axes else n for k, n in enumerate(a.shape) if keepdims or k not in axes)


def accumulator(a: vTensor, dtype: DTypeLike | None, out: Out) -> DTypeLike | None:
    """Without a dtype, NumPy accumulates in that of `out`, where it is the wider."""
    if out is None or dtype is not None:
        return dtype
    return result_type(a.dtype, as_output(out, "a reduction").dtype)


def loop_dtype(op: ops.Op, a: vTensor, dtype: DTypeLike | None, out: Out) -> DType:
    """Return the dtype of both operands and of the result, in each step of a reduction or scan."""
    if op is ops.add or op is ops.multiply:
        return accumulated(a.dtype, accumulator(a, dtype, out))
    if dtype is None and (op.is_logical or op in _EXTREMES):
        return bool_ if op.is_logical else a.dtype
    wanted = accumulator(a, dtype, out)
    wanted = a.dtype if wanted is None else as_dtype(wanted)
    inputs, result, _ = resolve(op, (wanted, wanted))
    if inputs != (result, result) or (dtype is not None and result != wanted):
        raise TypeError(f"{op.name} cannot accumulate in dtype={wanted}: it gives {result}")
    return result
