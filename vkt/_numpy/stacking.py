"""Stacking and splitting along a fixed axis, and block matrices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import index
from typing import Any, SupportsIndex

from .._dtypes import DTypeLike
from .._layout.geometry import Sizes, SizesLike, as_axis
from .._primitives.host_values import tensors_in
from .._primitives.inputs import device_of
from .._promotion import result_type
from .._tensor.parts import Part
from .._tensor.tensor import vTensor
from .arguments import Value, as_tensor, as_tensors
from .creation import empty
from .joining import concatenated, is_listed, parts_of, split, vstack
from .registry import export


@export
def atleast_3d(*arys: Value) -> Any:
    """Give tensors at least three axes: shape (N,) becomes (1, N, 1), and (M, N) becomes (M, N, 1).

    Args:
        *arys: Tensors, arrays, numbers or nested lists.

    Returns:
        A view, or for several arguments a tuple of them.

    Examples:
        >>> vkt.atleast_3d(vkt.arange(2)).shape
        (1, 2, 1)
    """
    results = [x if x.ndim > 2 else x.reshape(_in_3d(x.shape)) for x in as_tensors(arys)]
    return results[0] if len(results) == 1 else tuple(results)


def _in_3d(sizes: Sizes) -> Sizes:
    return sizes if len(sizes) > 2 else (1,) * (2 - len(sizes)) + sizes + (1,)


def _with_shape(part: Part, sizes: Sizes) -> Part:
    return Part(part.value.reshape(sizes), sizes, part.dtype)


@export
def column_stack(tup: Sequence[Value]) -> vTensor:
    """Join tensors along their second axis. A vector counts as one column.

    Args:
        tup: The tensors to join. Arrays and lists may be among them.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.column_stack([vkt.arange(2), [7, 8]])
        vTensor([[0, 7],
                 [1, 8]], dtype=int64)
    """
    parts = parts_of(tup, "column_stack")
    return concatenated([_with_shape(x, x.sizes + (1,) * (2 - len(x.sizes))) for x in parts], 1)


@export
def row_stack(
    tup: Sequence[Value], *, dtype: DTypeLike | None = None, casting: str = "same_kind"
) -> vTensor:
    """Join tensors along their first axis. This is NumPy 1's other name for `vstack`.

    Args:
        tup: The tensors to join. A vector counts as one row.
        dtype: The result's dtype; by default the one that all the parts promote to.
        casting: NumPy's rule for which casts are allowed.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.row_stack([vkt.arange(3), vkt.arange(3)]).shape
        (2, 3)
    """
    return vstack(tup, dtype=dtype, casting=casting)


@export
def dstack(tup: Sequence[Value]) -> vTensor:
    """Join tensors along their third axis, which those with fewer get as in `atleast_3d`.

    Args:
        tup: The tensors to join. Arrays and lists may be among them.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.dstack([vkt.zeros((4, 5))] * 3).shape
        (4, 5, 3)
    """
    return concatenated([_with_shape(x, _in_3d(x.sizes)) for x in parts_of(tup, "dstack")], 2)


@export
def block(arrays: Any) -> vTensor:
    """Assemble a tensor from nested lists of blocks.

    The innermost lists are joined along the last axis, those around them along the one before, and
    so on. Each block is copied once.

    Args:
        arrays: Lists, all nested equally deep, of tensors, arrays and numbers.

    Returns:
        A new row-major buffer.

    Examples:
        >>> vkt.block([[vkt.eye(1, dtype=int), 2], [3, 4]])
        vTensor([[1, 2],
                 [3, 4]], dtype=int64)
    """
    blocks = dict(_blocks(arrays, ()))
    depth, *others = {len(path) for path in blocks}
    if others:
        raise ValueError(f"block's lists are nested both {depth} and {others[0]} deep")
    rank = max(depth, *(len(part.sizes) for part in blocks.values()))

    def arranged(item: Any, path: Sizes) -> tuple[list[int], list[tuple[list[int], Part]]]:
        """Return the shape of an item, and the corner at which each of its blocks starts."""
        if path in blocks:
            part = blocks[path]
            sizes = (1,) * (rank - len(part.sizes)) + part.sizes
            return list(sizes), [([0] * rank, part._replace(sizes=sizes))]
        axis, length, placed, shapes = rank - depth + len(path), 0, [], []
        for number, each in enumerate(item):
            shape, inner = arranged(each, (*path, number))
            for corner, _ in inner:
                corner[axis] += length
            length += shape[axis]
            placed += inner
            shapes.append(tuple(shape))
        if len({each[:axis] + each[axis + 1 :] for each in shapes}) > 1:
            raise ValueError(f"block's shapes {shapes} must match except along axis {axis}")
        return [*shape[:axis], length, *shape[axis + 1 :]], placed

    shape, placed = arranged(arrays, ())
    dtype = result_type(*(part.dtype for part in blocks.values()))
    result = empty(shape, dtype, device=device_of(*tensors_in(arrays)))
    for corner, (value, sizes, _) in placed:
        result[tuple(slice(at, at + n) for at, n in zip(corner, sizes, strict=True))] = value
    return result


def _blocks(item: Any, path: Sizes) -> Iterator[tuple[Sizes, Part]]:
    if isinstance(item, tuple):
        raise TypeError("block arranges blocks in lists, and takes no tuple")
    if not isinstance(item, list):
        yield path, Part.of(item)
        return
    if not item:
        raise ValueError("block takes no empty list")
    for number, each in enumerate(item):
        yield from _blocks(each, (*path, number))


@export
def array_split(ary: Value, indices_or_sections: Any, axis: SupportsIndex = 0) -> list[vTensor]:
    """Cut a tensor into sections along an axis, of which the first may be longer by one.

    Args:
        ary: A tensor.
        indices_or_sections: A number of sections, or the indices to cut before.
        axis: The axis to cut.

    Returns:
        A view of each section.

    Examples:
        >>> [t.tolist() for t in vkt.array_split(vkt.arange(5), 3)]
        [[0, 1], [2, 3], [4]]
    """
    x = as_tensor(ary, "array_split", indices_or_sections)
    if is_listed(indices_or_sections):
        return split(x, indices_or_sections, axis)
    sections = int(indices_or_sections)
    if sections <= 0:
        raise ValueError(f"the number of sections must be positive, not {sections}")
    length, longer = divmod(x.shape[as_axis(axis, x.ndim)], sections)
    return split(x, [i * length + min(i, longer) for i in range(1, sections)], index(axis))


@export
def vsplit(ary: Value, indices_or_sections: SizesLike) -> list[vTensor]:
    """Cut a tensor into sections along its first axis.

    Args:
        ary: A tensor with at least two axes.
        indices_or_sections: A number of equal sections, or the indices to cut before.

    Returns:
        A view of each section.

    Examples:
        >>> [t.shape for t in vkt.vsplit(vkt.zeros((4, 6)), 2)]
        [(2, 6), (2, 6)]
    """
    return split(_with_rank(ary, 2, "vsplit"), indices_or_sections, 0)


@export
def hsplit(ary: Value, indices_or_sections: SizesLike) -> list[vTensor]:
    """Cut a tensor into sections along its second axis, or a vector along its only one.

    Args:
        ary: A tensor with at least one axis.
        indices_or_sections: A number of equal sections, or the indices to cut before.

    Returns:
        A view of each section.

    Examples:
        >>> [t.shape for t in vkt.hsplit(vkt.zeros((4, 6)), [1])]
        [(4, 1), (4, 5)]
    """
    x = _with_rank(ary, 1, "hsplit")
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


@export
def dsplit(ary: Value, indices_or_sections: SizesLike) -> list[vTensor]:
    """Cut a tensor into sections along its third axis.

    Args:
        ary: A tensor with at least three axes.
        indices_or_sections: A number of equal sections, or the indices to cut before.

    Returns:
        A view of each section.

    Examples:
        >>> [t.shape for t in vkt.dsplit(vkt.zeros((4, 6, 2)), 2)]
        [(4, 6, 1), (4, 6, 1)]
    """
    return split(_with_rank(ary, 3, "dsplit"), indices_or_sections, 2)


def _with_rank(value: Value, least: int, function: str) -> vTensor:
    x = as_tensor(value, function)
    if x.ndim < least:
        raise ValueError(f"{function} needs {least} or more dimensions, and the shape is {x.shape}")
    return x
