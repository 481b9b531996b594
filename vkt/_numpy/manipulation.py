"""Shapes, axes and views."""

from __future__ import annotations

from math import prod
from typing import Any, SupportsIndex

import numpy as np

from .._errors import Error
from .._layout import axes as axis_views
from .._layout import views
from .._layout.geometry import Sizes, SizesLike, as_axes, as_sizes, check_countable, is_row_major
from .._layout.overlap import EXACT
from .._primitives import ops
from .._primitives.host_values import tensors_in
from .._storage.operand import shares_bytes
from .._tensor.options import Order
from .._tensor.parts import nested
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import raveled, reshaped_in_order
from .._tracing import tracer
from .._tracing.floats import TracedFloat
from .arguments import (
    Axes,
    Value,
    as_output,
    as_tensor,
    as_tensors,
    check_cast,
    operand_of,
)
from .creation import asarray, zeros
from .data_types import result_type
from .registry import export
from .ufuncs import call


@export
def shape(a: Any) -> Sizes:
    """Return the size of each axis.

    Args:
        a: A tensor, an array, a number or nested lists.

    Returns:
        The shape.

    Examples:
        >>> vkt.shape(vkt.zeros((2, 3)))
        (2, 3)
    """
    if isinstance(a, vTensor):
        return a.shape
    if type(a) is TracedFloat:
        return ()
    # NumPy also gives a shape to what no tensor can hold, such as None or a list of strings.
    return nested(a, None)[0] if tensors_in(a) else np.shape(a)


@export
def ndim(a: Value) -> int:
    """Return the number of axes.

    Args:
        a: A tensor, an array, a number or nested lists.

    Returns:
        The length of its shape.

    Examples:
        >>> vkt.ndim([[1, 2]])
        2
    """
    return len(shape(a))


@export
def size(a: Value, axis: Axes = None) -> int:
    """Return the number of elements.

    Args:
        a: A tensor, an array, a number or nested lists.
        axis: Count only along these axes.

    Returns:
        The product of their sizes.

    Examples:
        >>> vkt.size(vkt.zeros((2, 3)))
        6
    """
    sizes = shape(a)
    return prod(sizes if axis is None else (sizes[i] for i in as_axes(axis, len(sizes))))


@export
def reshape(
    a: vTensor,
    shape: SizesLike | None = None,
    order: Order = "C",
    *,
    newshape: SizesLike | None = None,
    copy: bool | None = None,
) -> vTensor:
    """Return the elements in another shape.

    Args:
        a: A tensor.
        shape: The new shape. One size may be -1, to take up the rest.
        order: The order in which elements are read and placed: "C" for row-major, or "F" for
            column-major. "A" is "F" if `a` is column-major in memory, and else "C".
        newshape: NumPy 1's name for `shape`.
        copy: True always copies, and False raises a `ValueError` where a copy is needed.

    Returns:
        A view where the strides allow one, else a copy.

    Examples:
        >>> vkt.reshape(vkt.arange(6), (2, -1))
        vTensor([[0, 1, 2],
                 [3, 4, 5]], dtype=int64)
    """
    if (shape is None) is (newshape is None):
        raise TypeError("reshape takes one shape, as shape or as newshape")
    sizes = newshape if shape is None else shape
    return wrap(reshaped_in_order(operand_of(a, "reshape"), sizes, order, copy))


def resize_in_place(self: vTensor, *new_shape: Any, refcheck: bool = True) -> None:
    """Give this tensor another shape. Its elements are cut off, or filled up with zeros.

    The tensor must be row-major or column-major, and stays so. This does not work under `jit`.

    Args:
        *new_shape: The new shape, as one sequence or as separate arguments.
        refcheck: Has no effect. With another size the tensor gets a new buffer, and its earlier
            views keep the old one.

    Examples:
        >>> t = vkt.arange(3)
        >>> t.resize(2, 2)
        >>> t.tolist()
        [[0, 1], [2, 0]]
    """
    if not new_shape or new_shape[0] is None:
        return
    if tracer():
        raise Error("jit cannot trace t.resize, which changes what t is; use vkt.resize or vkt.pad")
    sizes = as_sizes(new_shape[0] if len(new_shape) == 1 else new_shape)
    by_columns = views.is_only_column_major(self._operand.geometry)
    if not by_columns and not is_row_major(self._operand.geometry):
        raise ValueError("only a row-major or column-major tensor can be resized in place")
    row = old = ravel(self, "A")
    if prod(sizes) != old.size:
        row = zeros(prod(sizes), old.dtype, device=old.device)
        row[: old.size] = old[: row.size]
    self._become(row.reshape(sizes, order="F" if by_columns else "C")._operand)


@export
def ravel(a: vTensor, order: Order = "C") -> vTensor:
    """Return the elements in one row.

    Args:
        a: A tensor.
        order: "C" for row-major order, or "F" for column-major. "A" is "F" if `a` is column-major
            in memory, and else "C". "K" takes the axes in the order of their strides.

    Returns:
        A view if they lie next to each other in that order, else a copy.

    Examples:
        >>> vkt.ravel(vkt.eye(2))
        vTensor([1., 0., 0., 1.], dtype=float32)
    """
    a = as_tensor(a, "ravel")
    return a._wrap(raveled(a._operand, order, copy=False))


@export
def transpose(a: vTensor, axes: SizesLike | None = None) -> vTensor:
    """Permute the axes.

    Args:
        a: A tensor.
        axes: For each axis of the result, the axis of `a` that it is. By default they are reversed.

    Returns:
        A view.

    Examples:
        >>> vkt.transpose(vkt.zeros((2, 3, 4)), (2, 0, 1)).shape
        (4, 2, 3)
    """
    return as_tensor(a, "transpose").transpose(axes)


permute_dims = export(transpose, "permute_dims")


@export
def matrix_transpose(x: vTensor, /) -> vTensor:
    """Swap the last two axes.

    Args:
        x: A matrix, or a stack of them.

    Returns:
        A view, the same as `x.mT`.

    Examples:
        >>> vkt.matrix_transpose(vkt.zeros((5, 2, 3))).shape
        (5, 3, 2)
    """
    return as_tensor(x, "matrix_transpose").mT


@export
def swapaxes(a: vTensor, axis1: SupportsIndex, axis2: SupportsIndex) -> vTensor:
    """Swap two axes.

    Args:
        a: A tensor.
        axis1: One axis.
        axis2: The other.

    Returns:
        A view.

    Examples:
        >>> vkt.swapaxes(vkt.zeros((2, 3, 4)), 0, 1).shape
        (3, 2, 4)
    """
    a = as_tensor(a, "swapaxes")
    operand = a._operand
    return a._wrap(operand.seen_as(axis_views.swap(operand.geometry, axis1, axis2)))


@export
def moveaxis(a: vTensor, source: SizesLike, destination: SizesLike) -> vTensor:
    """Move some axes to new positions. The others keep their order.

    Args:
        a: A tensor.
        source: The axes to move.
        destination: Their positions in the result.

    Returns:
        A view.

    Examples:
        >>> vkt.moveaxis(vkt.zeros((2, 3, 4)), 0, -1).shape
        (3, 4, 2)
    """
    operand = operand_of(a, "moveaxis")
    return wrap(operand.seen_as(axis_views.move(operand.geometry, source, destination)))


@export
def flip(m: vTensor, axis: SizesLike | None = None) -> vTensor:
    """Reverse the order of the elements along some axes.

    Args:
        m: A tensor.
        axis: The axes to reverse; by default all.

    Returns:
        A view, with negative strides.

    Examples:
        >>> vkt.flip(vkt.arange(3))
        vTensor([2, 1, 0], dtype=int64)
    """
    operand = operand_of(m, "flip")
    return wrap(operand.seen_as(axis_views.flip(operand.geometry, axis)))


@export
def expand_dims(a: vTensor, axis: SizesLike) -> vTensor:
    """Insert axes of size 1.

    Args:
        a: A tensor.
        axis: Their positions in the result.

    Returns:
        A view.

    Examples:
        >>> vkt.expand_dims(vkt.zeros(3), (0, -1)).shape
        (1, 3, 1)
    """
    operand = operand_of(a, "expand_dims")
    return wrap(operand.seen_as(axis_views.expand(operand.geometry, axis)))


@export
def squeeze(a: vTensor, axis: SizesLike | None = None) -> vTensor:
    """Remove axes of size 1.

    Args:
        a: A tensor.
        axis: The axes to remove; by default all that have size 1.

    Returns:
        A view.

    Examples:
        >>> vkt.squeeze(vkt.zeros((1, 3, 1))).shape
        (3,)
    """
    a = as_tensor(a, "squeeze")
    operand = a._operand
    return a._wrap(operand.seen_as(axis_views.squeeze(operand.geometry, axis)))


@export
def atleast_1d(*arys: Value) -> Any:
    """Give 0-d tensors an axis.

    Args:
        *arys: Tensors, arrays, numbers or nested lists.

    Returns:
        A tensor with at least one axis, or for several arguments a tuple of them.

    Examples:
        >>> vkt.atleast_1d(vkt.asarray(5))
        vTensor([5], dtype=int64)
    """
    return _at_least(1, arys)


@export
def atleast_2d(*arys: Value) -> Any:
    """Put axes of size 1 in front of tensors that have fewer than two.

    Args:
        *arys: Tensors, arrays, numbers or nested lists.

    Returns:
        A tensor with at least two axes, or for several arguments a tuple of them.

    Examples:
        >>> vkt.atleast_2d(vkt.arange(3))
        vTensor([[0, 1, 2]], dtype=int64)
    """
    return _at_least(2, arys)


def _at_least(rank: int, values: tuple[Value, ...]) -> Any:
    results = [x[(None,) * (rank - x.ndim)] if x.ndim < rank else x for x in as_tensors(values)]
    return results[0] if len(results) == 1 else tuple(results)


@export
def broadcast_to(array: vTensor, shape: SizesLike, subok: bool = False) -> vTensor:
    """Repeat a tensor to fill a shape, without a copy.

    Args:
        array: A tensor.
        shape: The shape to fill.
        subok: Has no effect.

    Returns:
        A view. If it repeats an element, writing to it is a `ValueError`.

    Examples:
        >>> vkt.broadcast_to(vkt.arange(3), (2, 3)).strides
        (0, 1)
    """
    operand = operand_of(array, "broadcast_to")
    return wrap(operand.seen_as(views.broadcast(operand.geometry, as_sizes(shape))))


@export
def broadcast_arrays(*args: vTensor, subok: bool = False) -> tuple[vTensor, ...]:
    """Broadcast tensors against each other.

    Args:
        *args: The tensors.
        subok: Has no effect.

    Returns:
        A view of each, all of one shape, as `broadcast_to` gives them.

    Examples:
        >>> [t.shape for t in vkt.broadcast_arrays(vkt.zeros((2, 1)), vkt.zeros(3))]
        [(2, 3), (2, 3)]
    """
    tensors = [as_tensor(x, "broadcast_arrays", *args) for x in args]
    sizes = views.broadcast_sizes(*(x.shape for x in tensors))
    return tuple(broadcast_to(x, sizes) for x in tensors)


@export
def broadcast_shapes(*args: SizesLike) -> Sizes:
    """Broadcast shapes against each other.

    Args:
        *args: The shapes.

    Returns:
        The shape that they all broadcast to.

    Examples:
        >>> vkt.broadcast_shapes((2, 1), 3)
        (2, 3)
    """
    sizes = views.broadcast_sizes(*map(as_sizes, args))
    check_countable(sizes)
    return sizes


@export
def copyto(dst: vTensor, src: Value, casting: str = "same_kind", where: Any = True) -> None:
    """Copy values into a tensor, with broadcasting.

    Args:
        dst: The tensor to write to.
        src: A tensor, an array, a number or nested lists. It may overlap `dst`.
        casting: NumPy's rule for which casts are allowed.
        where: A mask of the elements to write.

    Examples:
        >>> t = vkt.arange(4)
        >>> vkt.copyto(t, -1, where=t > 1)
        >>> t
        vTensor([ 0,  1, -1, -1], dtype=int64)
    """
    dst = as_output(dst, "copyto")
    if isinstance(src, (int, float, complex)):
        dtype = result_type(dst, src)
    else:
        [src] = as_tensors([src], dst)
        dtype = src.dtype
    check_cast("copyto", dtype, dst.dtype, casting)
    if where is not True:
        src = call(ops.where, (where, asarray(src, dst.dtype, device=dst.device), dst), None, {})
    dst[...] = src


@export
def shares_memory(a: vTensor, b: vTensor, max_work: int | None = -1) -> bool:
    """Tell whether two tensors have a byte in common.

    Args:
        a: A tensor.
        b: Another.
        max_work: Has no effect: the answer is always exact.

    Returns:
        Whether they do. Interleaved views of one storage do not.

    Examples:
        >>> t = vkt.arange(6)
        >>> vkt.shares_memory(t[::2], t[1::2]), vkt.shares_memory(t[:3], t[2:])
        (False, True)
    """
    a, b = as_tensor(a, "shares_memory", b), as_tensor(b, "shares_memory", a)
    return shares_bytes(a._operand, b._operand, EXACT)


may_share_memory = export(shares_memory, "may_share_memory")
