"""Writing at indices and through masks."""

from __future__ import annotations

from typing import Any

from .._dtypes import bool_
from .._layout import views
from .._layout.geometry import as_axis
from .._tensor.index_arrays import as_integer_array, as_integers_or_bools
from .._tensor.tensor import vTensor
from .arguments import Axis, Value, as_target, raise_if
from .creation import asarray
from .indexing import Mode, in_range
from .manipulation import copyto
from .ranges import arange
from .registry import export
from .tiling import cycled


@export
def put(a: vTensor, ind: Value, v: Value, mode: Mode = "raise") -> None:
    """Write values at flat indices, which number the elements in row-major order.

    Args:
        a: The tensor to write to.
        ind: The indices. Among duplicates the last wins.
        v: The values, which are repeated or cut to fit.
        mode: What becomes of an index that is out of range, as in `take`.

    Examples:
        >>> t = vkt.arange(5)
        >>> vkt.put(t, [0, 2, 9], [-1, -2], mode="clip")
        >>> t
        vTensor([-1,  1, -2,  3, -1], dtype=int64)
    """
    a = as_target(a, "put")
    flat = as_integers_or_bools(ind, a._operand, "put's indices").reshape(-1)
    indices = in_range(flat, a.size, mode)
    values = asarray(v, a.dtype, device=a.device)
    if values.size and indices.size:
        _put_flat(a, indices, cycled(values, indices.size))


def _put_flat(a: vTensor, indices: Any, values: Any) -> None:
    row = a.reshape(-1)
    row[indices] = values
    if not views.reshape(a._operand.geometry, row.shape):  # so the row is a copy
        a[...] = row.reshape(a.shape)


@export
def put_along_axis(arr: vTensor, indices: Value, values: Value, axis: Axis) -> None:
    """Write to each line along an axis at its own line of indices, as `take_along_axis` reads.

    Args:
        arr: The tensor to write to.
        indices: Integers with as many axes as `arr`. Along the other axes the two broadcast.
        values: The values, which broadcast to the indices.
        axis: The axis to index. With None the indices are flat.

    Examples:
        >>> t = vkt.asarray([[3, 1], [2, 4]])
        >>> vkt.put_along_axis(t, vkt.argmax(t, axis=1, keepdims=True), 0, axis=1)
        >>> t.tolist()
        [[0, 1], [2, 0]]
    """
    arr = as_target(arr, "put_along_axis")
    chosen = as_integer_array(indices, arr._operand, "put_along_axis's indices", IndexError)
    if chosen.ndim != (rank := 1 if axis is None else arr.ndim):
        raise ValueError(f"the indices need {rank} dimensions, and have shape {chosen.shape}")
    if axis is None:
        _put_flat(arr, chosen, values)
        return
    axis = as_axis(axis, rank)
    key = [
        chosen if i == axis else arange(n, device=arr.device).reshape(n, *[1] * (rank - 1 - i))
        for i, n in enumerate(arr.shape)
    ]
    arr[tuple(key)] = values


@export
def putmask(a: vTensor, /, mask: Value, values: Value) -> None:
    """Where a mask is true, write the value that has the same flat index.

    Args:
        a: The tensor to write to.
        mask: As many elements as `a` has.
        values: The values, which are repeated or cut to the size of `a`.

    Examples:
        >>> t = vkt.arange(5)
        >>> vkt.putmask(t, t > 1, [10, 20])
        >>> t
        vTensor([ 0,  1, 10, 20, 10], dtype=int64)
    """
    chosen, new = _mask_and_values(a, mask, values, "putmask")
    if new.size:
        copyto(a, cycled(new, a.size).reshape(a.shape), where=chosen)


@export
def place(arr: vTensor, mask: Value, vals: Value) -> None:
    """Write values, one after the other, to the elements where a mask is true.

    Args:
        arr: The tensor to write to.
        mask: As many elements as `arr` has.
        vals: The values, which are repeated or cut to fit. With none, the call waits to check that
            the mask is all false.

    Examples:
        >>> t = vkt.arange(5)
        >>> vkt.place(t, t % 2 == 0, [10, 20])
        >>> t
        vTensor([10,  1, 20,  3, 10], dtype=int64)
    """
    chosen, new = _mask_and_values(arr, mask, vals, "place")
    if not new.size:
        raise_if(chosen, ValueError, "place has no values for the elements that its mask selects")
        return
    turns = (chosen.cumsum() - 1) % new.size
    copyto(arr, new.take(turns).reshape(arr.shape), where=chosen)


def _mask_and_values(a: vTensor, mask: Value, values: Value, name: str) -> tuple[vTensor, vTensor]:
    device = as_target(a, name).device
    chosen = asarray(mask, bool_, device=device)
    if chosen.size != a.size:
        raise ValueError(f"{name}: a mask of shape {chosen.shape} does not fit shape {a.shape}")
    return chosen.reshape(a.shape), asarray(values, a.dtype, device=device)
