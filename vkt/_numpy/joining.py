"""Joining and splitting.

Each part is copied once, into a view of the result, so host arrays need no tensor of their own.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import prod
from typing import Any, SupportsIndex, TypeGuard

from .._dtypes import DType, DTypeLike, as_dtype
from .._layout.axes import along, move
from .._layout.geometry import Geometry, Sizes, as_axis, as_integers, row_major
from .._primitives.inputs import device_of
from .._promotion import result_type
from .._storage.operand import allocate
from .._tensor.copies import assign, joined
from .._tensor.parts import Part, one_shape
from .._tensor.tensor import vTensor, wrap
from . import data_types
from .arguments import Axis, Out, Value, as_tensor, check_cast, stored
from .registry import export


@export
def concatenate(
    arrays: Sequence[Value] | vTensor,
    axis: Axis = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> vTensor:
    """Join tensors along an axis that they have.

    Args:
        arrays: The tensors to join, whose other axes must match. Arrays and lists may be among
            them.
        axis: The axis to join along. None joins all their elements in one row.
        out: A tensor of the result's shape to write it into.
        dtype: The result's dtype; by default the one that all the parts promote to.
        casting: NumPy's rule for which casts are allowed.

    Returns:
        A new row-major buffer, or `out`.

    Examples:
        >>> vkt.concatenate([vkt.arange(2), [7, 8]])
        vTensor([0, 1, 7, 8], dtype=int64)
    """
    if _is_stack(arrays) and arrays.ndim > 1:
        arrays = [_joined_rows(arrays, axis)]
    parts = parts_of(arrays, "concatenate", dtype, casting)
    return stored(concatenated(parts, axis, out), out, "concatenate", casting)


def _is_stack(arrays: Any) -> TypeGuard[vTensor]:
    """Tell whether the parts are the subarrays of one tensor, which then need no loop."""
    return isinstance(arrays, vTensor) and arrays.ndim > 0 and len(arrays) > 0


def _joined_rows(x: vTensor, axis: Axis) -> vTensor:
    if axis is None:
        return x
    axis, sizes = as_axis(axis, x.ndim - 1), list(x.shape[1:])
    sizes[axis] *= len(x)
    return x._view(move(x._operand.geometry, 0, axis)).reshape(sizes)


concat = export(concatenate, "concat")


@export
def stack(
    arrays: Sequence[Value] | vTensor,
    axis: SupportsIndex = 0,
    out: Out = None,
    *,
    dtype: DTypeLike | None = None,
    casting: str = "same_kind",
) -> vTensor:
    """Join tensors along a new axis.

    Args:
        arrays: The tensors to join, all of one shape. Arrays and lists may be among them.
        axis: The new axis's position in the result.
        out: A tensor of the result's shape to write it into.
        dtype: The result's dtype; by default the one that all the parts promote to.
        casting: NumPy's rule for which casts are allowed.

    Returns:
        A new row-major buffer, or `out`.

    Examples:
        >>> vkt.stack([vkt.arange(2), [7, 8]], axis=1)
        vTensor([[0, 7],
                 [1, 8]], dtype=int64)
    """
    if _is_stack(arrays):
        moved = arrays._view(move(arrays._operand.geometry, 0, axis))
        return concatenate([moved], 0, out, dtype=dtype, casting=casting)
    parts = parts_of(arrays, "stack", dtype, casting)
    sizes = one_shape([part.sizes for part in parts])
    axis = as_axis(axis, len(sizes) + 1)
    result = _room_for(parts, (*sizes[:axis], len(parts), *sizes[axis:]), out)
    for number, part in enumerate(parts):
        _put(part, result, along(result._operand.geometry, axis, number))
    return stored(result, out, "stack", casting)


@export
def hstack(
    tup: Sequence[Value] | vTensor, *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> vTensor:
    """Join tensors along their second axis, or vectors and numbers end to end.

    Args:
        tup: The tensors to join. Arrays and lists may be among them.
        dtype: The result's dtype; by default the one that all the parts promote to.
        casting: NumPy's rule for which casts are allowed.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.hstack([vkt.arange(2), 9])
        vTensor([0, 1, 9], dtype=int64)
    """
    if _is_stack(tup) and tup.ndim > 1:
        return concatenate(tup, 1 if tup.ndim > 2 else None, dtype=dtype, casting=casting)
    parts = _of_rank(1, parts_of(tup, "hstack", dtype, casting))
    return concatenated(parts, 0 if len(parts[0].sizes) == 1 else 1)


@export
def vstack(
    tup: Sequence[Value] | vTensor, *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> vTensor:
    """Join tensors along their first axis. A vector counts as one row.

    Args:
        tup: The tensors to join. Arrays and lists may be among them.
        dtype: The result's dtype; by default the one that all the parts promote to.
        casting: NumPy's rule for which casts are allowed.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.vstack([vkt.arange(2), [7, 8]])
        vTensor([[0, 1],
                 [7, 8]], dtype=int64)
    """
    if _is_stack(tup) and tup.ndim > 1:
        return (stack if tup.ndim == 2 else concatenate)(tup, dtype=dtype, casting=casting)
    return concatenated(_of_rank(2, parts_of(tup, "vstack", dtype, casting)), 0)


@export
def split(ary: vTensor, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[vTensor]:
    """Cut a tensor into sections along an axis.

    Args:
        ary: A tensor.
        indices_or_sections: A number of equal sections, or the indices to cut before. A tensor
            makes the call wait for it.
        axis: The axis to cut.

    Returns:
        A view of each section.

    Examples:
        >>> [t.tolist() for t in vkt.split(vkt.arange(5), [1, 3])]
        [[0], [1, 2], [3, 4]]
    """
    x = as_tensor(ary, "split", indices_or_sections)
    axis = as_axis(axis, x.ndim)
    size = x.shape[axis]
    if is_listed(indices_or_sections):
        cuts = as_integers(_on_host(indices_or_sections), "indices_or_sections")
    else:
        sections = int(indices_or_sections)
        if sections <= 0 or size % sections:
            raise ValueError(
                f"axis {axis} of shape {x.shape} does not split into {sections} equal sections"
            )
        cuts = tuple(size // sections * i for i in range(1, sections))
    geometry = x._operand.geometry
    return [x._view(along(geometry, axis, slice(*ends))) for ends in pairwise((0, *cuts, size))]


def is_listed(value: Any) -> bool:
    return isinstance(value, Sequence) or bool(getattr(value, "ndim", 0))


def _on_host(value: Any) -> Any:
    return value.tolist() if isinstance(value, vTensor) else value


@export
def unstack(x: vTensor, /, *, axis: SupportsIndex = 0) -> tuple[vTensor, ...]:
    """Take a tensor apart along an axis.

    Args:
        x: A tensor.
        axis: The axis, which the results lack.

    Returns:
        A view for each index along it.

    Examples:
        >>> [t.tolist() for t in vkt.unstack(vkt.eye(2))]
        [[1.0, 0.0], [0.0, 1.0]]
    """
    x = as_tensor(x, "unstack")
    geometry = x._operand.geometry
    axis = as_axis(axis, x.ndim)
    return tuple(x._view(along(geometry, axis, i)) for i in range(x.shape[axis]))


def parts_of(
    arrays: Any, function: str, dtype: Any = None, casting: str = "same_kind"
) -> list[Part]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"{function} takes a sequence of tensors, not {type(arrays).__name__}")
    if not len(arrays):
        raise ValueError(f"{function} needs at least one tensor")
    parts = [Part.of(array) for array in joined(arrays)]
    if dtype is None and casting in ("same_kind", "unsafe"):
        return parts
    dtype = result_type(*(part.dtype for part in parts)) if dtype is None else as_dtype(dtype)
    for part in parts:
        check_cast(function, part.dtype, dtype, casting)
    return [part._replace(dtype=dtype) for part in parts]


def promoted(values: Iterable[Any]) -> DType:
    """Return the dtype that some values promote to, where Python's numbers have no width."""
    return data_types.result_type(
        *(Part.of(x).dtype if isinstance(x, Sequence) else x for x in joined(values))
    )


def _of_rank(least: int, parts: list[Part]) -> list[Part]:
    return [part._replace(sizes=(1,) * (least - len(part.sizes)) + part.sizes) for part in parts]


def concatenated(parts: Sequence[Part], axis: Axis, beside: Out = None) -> vTensor:
    start = 0
    if axis is None:
        result = _room_for(parts, (sum(prod(part.sizes) for part in parts),), beside)
        for part in parts:
            _put(part, result, row_major(part.sizes)._replace(offset=start))
            start += prod(part.sizes)
        return result
    first = parts[0].sizes
    if not first:
        raise ValueError("0-d tensors cannot be concatenated; use stack, or axis=None")
    axis = as_axis(axis, len(first))
    before, after = first[:axis], first[axis + 1 :]
    for number, (_, sizes, _) in enumerate(parts):
        if len(sizes) != len(first) or (sizes[:axis], sizes[axis + 1 :]) != (before, after):
            raise ValueError(
                f"the shapes must match except along axis {axis}, "
                f"but tensor 0 has shape {first} and tensor {number} has {sizes}"
            )
    result = _room_for(parts, (*before, sum(part.sizes[axis] for part in parts), *after), beside)
    for part in parts:
        stop = start + part.sizes[axis]
        _put(part, result, along(result._operand.geometry, axis, slice(start, stop)))
        start = stop
    return result


def _room_for(parts: Sequence[Part], sizes: Sizes, beside: Out) -> vTensor:
    device = device_of(*(part.value for part in parts), beside)
    return wrap(allocate(device, row_major(sizes), result_type(*(part.dtype for part in parts))))


def _put(part: Part, result: vTensor, view: Geometry) -> None:
    assign(result._operand.seen_as(view), part.value, across_devices=False)
