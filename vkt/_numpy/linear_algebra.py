"""Matrix and tensor products.

Each moves the axes that it sums over to the end, and calls the primitive `contract`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import index
from typing import Any

from .._layout.geometry import Geometry, Sizes, as_axes, as_axis
from .._layout.views import broadcast, broadcast_sizes
from .._primitives.contraction import contract
from .._primitives.inputs import as_operand, device_of
from .._storage.operand import Operand
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import reshaped
from .._tracing.tape import recorders
from .arguments import Out, Value, as_arguments, as_output, wrap_like
from .manipulation import expand_dims, moveaxis
from .registry import export
from .ufuncs import with_keywords


@export
def matmul(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Return the matrix product over the last two axes, as `x1 @ x2` does.

    The axes before those broadcast. A vector counts as a row on the left and as a column on the
    right, and the result lacks that axis.

    Args:
        x1: A tensor, an array or nested lists.
        x2: Another.
        out: A tensor of the result's shape to write it into. It may overlap an operand.
        **kwargs: NumPy's `axes`, `dtype`, `casting` and `order`, and beside `out` its `where`.

    Returns:
        The product, in the dtype that the operands promote to.

    Examples:
        >>> vkt.matmul(vkt.asarray([[1, 2], [3, 4]]), vkt.asarray([1, 10]))
        vTensor([21, 43], dtype=int64)
    """
    if kwargs:
        product = partial(over_core_axes, "matmul", matmul, None, kwargs.pop("axes", None))
        return with_keywords("matmul", product, (x1, x2), out, **kwargs)
    a, b, out = _operands("matmul", x1, x2, out)
    left, right = a.geometry.sizes, b.geometry.sizes
    if not left or not right:
        raise ValueError(f"matmul takes no 0-d operand, and the shapes are {left} and {right}")
    b = _last(b, [max(len(right) - 2, 0)])
    _check_inner("matmul", left, right, left[-1:], b.geometry.sizes[-1:])
    try:
        batch = broadcast_sizes(left[:-2], right[:-2])
    except ValueError:
        raise ValueError(
            f"matmul: the batch dimensions of shapes {left} and {right} could not be broadcast"
        ) from None
    rows, columns = len(left) > 1, len(right) > 1
    a = _with_new_axes(a, columns, before=1)
    b = _with_new_axes(b, rows, before=1 + columns)
    if out is not None:  # as with any ufunc, it may have more batch dimensions than the result
        larger = out.shape[: max(out.ndim - rows - columns, 0)]
        pairs = zip(reversed(batch), reversed(larger), strict=False)
        if larger != batch and len(larger) >= len(batch) and all(n in (1, m) for n, m in pairs):
            a = a.seen_as(broadcast(a.geometry, larger + a.geometry.sizes[-1 - rows - columns :]))
    return _contracted("matmul", a, b, 1, out, x1, x2)


@export
def dot(a: Value, b: Value, out: Out = None) -> vTensor:
    """Sum products over the last axis of `a` and the last but one of `b`, or its only one.

    With a 0-d operand this is `a * b`. As in NumPy, a number counts as one, with its own dtype.

    Args:
        a: A tensor, an array or nested lists.
        b: Another.
        out: A tensor of the result's shape to write it into. It may overlap an operand.

    Returns:
        The product, with the other axes of `a` and then those of `b`.

    Examples:
        >>> vkt.dot(vkt.asarray([1, 2, 3]), [1, 10, 100])
        vTensor(321, dtype=int64)
    """
    x, y, out = _operands("dot", a, b, out)
    left, right = len(x.geometry.sizes), len(y.geometry.sizes)
    axes = ((left - 1,), (max(right - 2, 0),)) if left and right else ((), ())
    return _over_axes("dot", x, y, *axes, out, a, b)


@export
def outer(a: Value, b: Value, out: Out = None) -> vTensor:
    """Return the outer product of two vectors. Other shapes are flattened.

    Args:
        a: A tensor, an array or nested lists.
        b: Another.
        out: A tensor of the result's shape to write it into. It may overlap an operand.

    Returns:
        The matrix of each element of `a` times each of `b`.

    Examples:
        >>> vkt.outer(vkt.asarray([1, 2]), [1, 10, 100])
        vTensor([[  1,  10, 100],
                 [  2,  20, 200]], dtype=int64)
    """
    x, y, out = _operands("outer", a, b, out)
    column, row = reshaped(x, (x.geometry.size, 1), None), reshaped(y, y.geometry.size, None)
    return _contracted("outer", column, row, 0, out)


@export
def tensordot(a: Value, b: Value, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> vTensor:
    """Sum products over pairs of axes.

    Args:
        a: A tensor, an array or nested lists.
        b: Another.
        axes: The axes of `a`, and those of `b` that they pair with. A number pairs that many last
            axes of `a` with the first ones of `b`.

    Returns:
        The product, with the other axes of `a` and then those of `b`.

    Examples:
        >>> vkt.tensordot(vkt.ones((2, 3, 4)), vkt.ones((3, 4, 5))).shape
        (2, 5)
    """
    x, y, _ = _operands("tensordot", a, b, None)
    pair: Any = axes
    if isinstance(axes, Sequence) or getattr(axes, "shape", None):
        if len(pair) != 2:
            raise ValueError(f"tensordot's axes must be a number or a pair, not {axes!r}")
    elif index(pair) < 0:
        raise ValueError(f"tensordot cannot sum over a negative number of axes, {axes}")
    else:
        pair = range(-index(pair), 0), range(pair)
    ours, theirs = as_axes(pair[0], len(x.geometry.sizes)), as_axes(pair[1], len(y.geometry.sizes))
    return _over_axes("tensordot", x, y, ours, theirs, None)


@export
def vecdot(
    x1: Value,
    x2: Value,
    /,
    out: Out = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    **kwargs: Any,
) -> vTensor:
    """Return the dot products of vectors, the first of which are conjugated.

    Args:
        x1: A tensor, an array or nested lists.
        x2: Another.
        out: A tensor of the result's shape to write it into. It may overlap an operand.
        axis: The axis that the vectors lie along. The other axes broadcast.
        keepdims: Keep that axis, with size 1.
        **kwargs: NumPy's `axes`, `dtype`, `casting` and `order`, and beside `out` its `where`.

    Returns:
        The sums of `conj(x1) * x2` along that axis.

    Examples:
        >>> vkt.vecdot(vkt.asarray([[1, 2], [3, 4]]), [1, 10])
        vTensor([21, 43], dtype=int64)
    """
    if kwargs or keepdims or out is not None:
        axes = kwargs.pop("axes", None) or [axis] * 3

        def product(*factors: Value) -> vTensor:
            result = over_core_axes("vecdot", vecdot, (1, 1, 0), axes, *factors)
            return expand_dims(result, axes[2] if len(axes) > 2 else -1) if keepdims else result

        return with_keywords("vecdot", product, (x1, x2), out, **kwargs)
    a, b, _ = _operands("vecdot", x1, x2, None)
    left, right = a.geometry.sizes, b.geometry.sizes
    a, b = _last(a, [as_axis(axis, len(left))]), _last(b, [as_axis(axis, len(right))])
    _check_inner("vecdot", left, right, a.geometry.sizes[-1:], b.geometry.sizes[-1:])
    return wrap(contract("vecdot", a, b, 1, None, conjugate=a.dtype.kind == "c"))


def over_core_axes(
    name: str, product: Callable[..., vTensor], ranks: Sizes | None, axes: Any, *inputs: Value
) -> vTensor:
    """Call a product that works on the last axes, on those that a generalised ufunc's `axes` lists.

    `ranks` counts those axes in each input and in the result. With None they are `matmul`'s.
    """
    factors = as_factors(inputs)
    if ranks is None:
        left, right = (min(x.ndim, 2) for x in factors)
        ranks = left, right, max(left + right - 2, 0)
    for x, rank in zip(factors, ranks, strict=False):
        if x.ndim < rank:
            raise ValueError(f"{name} needs {rank} or more dimensions, and a shape is {x.shape}")
    if axes is None:
        return product(*factors)
    if not isinstance(axes, list):
        raise TypeError(f"{name}'s axes must be a list, not {axes!r}")
    if len(axes) != 3 and (len(axes) != 2 or ranks[2]):
        raise ValueError(f"{name}'s axes need an entry for each input and the output: {axes}")
    *ours, own = (range(-rank, 0) for rank in ranks)
    result = product(*map(moveaxis, factors, axes, ours))
    return moveaxis(result, own, axes[2]) if own else result


def summed_product(x: Operand, y: Operand, shape: Sizes, strides: Sizes) -> vTensor:
    """Return `x * y`, summed over the axes that `shape` broadcasts along, as one contraction.

    That is the cotangent of a factor of that shape, and its axes lie in memory in the order of
    `strides`. Both operands have the full size along the axes that are summed over.
    """
    sizes = broadcast_sizes(x.geometry.sizes, y.geometry.sizes)
    missing = len(sizes) - len(shape)
    own, steps = (1,) * missing + shape, (0,) * missing + strides
    summed = [axis for axis, size in enumerate(sizes) if size != own[axis]]
    kept = sorted((i for i, size in enumerate(own) if size != 1), key=lambda i: -abs(steps[i]))
    a, b = (_only(each, [axis - len(sizes) for axis in kept + summed]) for each in (x, y))
    if kept and b.geometry.sizes[len(kept) - 1] == 1:  # the kernels' columns come from `b`
        a, b = b, a
    result = contract("grad", a, b, len(summed), None)
    placed = dict(zip(kept, result.geometry.strides, strict=True))
    view = Geometry(shape, tuple(placed.get(i, 0) for i in range(missing, len(sizes))))
    return wrap(result.seen_as(view))


def as_factors(values: Sequence[Any], out: Out = None) -> list[vTensor]:
    """Return values as tensors. Beside double precision, a list keeps its floats unrounded."""
    arguments = as_arguments(values)
    device = device_of(*arguments, out)
    return [wrap(as_operand(each, device, *arguments)) for each in arguments]


def _operands(name: str, x1: Any, x2: Any, out: Out) -> tuple[Operand, Operand, Out]:
    out = None if out is None else as_output(out, name)
    x1, x2 = as_arguments((x1, x2))
    device = device_of(x1, x2, out)
    return as_operand(x1, device, x2), as_operand(x2, device, x1), out


def _over_axes(
    name: str, a: Operand, b: Operand, ours: Sizes, theirs: Sizes, out: Out, *inputs: Any
) -> vTensor:
    """Sum over pairs of axes. The result has the other axes of `a`, and then those of `b`."""
    left, right, inner = a.geometry.sizes, b.geometry.sizes, len(ours)
    _check_inner(name, left, right, tuple(left[i] for i in ours), tuple(right[i] for i in theirs))
    a = _with_new_axes(_last(a, ours), len(right) - inner, before=inner)
    return _contracted(name, a, _last(b, theirs), inner, out, *inputs)


def _contracted(name: str, a: Operand, b: Operand, inner: int, out: Out, *inputs: Any) -> vTensor:
    if recorders:
        a = _without_repeats(a, b, inner)
        b = _without_repeats(b, a, inner)
    result = contract(name, a, b, inner, None if out is None else out._operand)
    return wrap_like(inputs, result) if out is None else out


def _without_repeats(x: Operand, other: Operand, inner: int) -> Operand:
    """Undo a broadcast that `other` implies, so that the gradient has no matrix for each repeat."""
    sizes, theirs = list(x.geometry.sizes), other.geometry.sizes
    for axis in range(-min(len(sizes), len(theirs)), -inner):
        if not x.geometry.strides[axis] and sizes[axis] == theirs[axis] > 1:
            sizes[axis] = 1
    return x.seen_as(x.geometry._replace(sizes=tuple(sizes)))


def _check_inner(name: str, left: Sizes, right: Sizes, ours: Sizes, theirs: Sizes) -> None:
    if ours != theirs:
        raise ValueError(
            f"{name}: shapes {left} and {right} are not aligned: "
            f"the sizes to sum over are {ours} and {theirs}"
        )


def _last(operand: Operand, axes: Sequence[int]) -> Operand:
    """Return the view with these axes moved to the end."""
    sizes, strides, offset, packing = operand.geometry
    order = [*(axis for axis in range(len(sizes)) if axis not in axes), *axes]
    sizes, strides = tuple([sizes[i] for i in order]), tuple([strides[i] for i in order])
    return operand.seen_as(Geometry(sizes, strides, offset, packing))


def _with_new_axes(operand: Operand, count: int, *, before: int) -> Operand:
    """Return the view with `count` axes of size 1 ahead of the last `before`."""
    sizes, strides, offset, packing = operand.geometry
    at = len(sizes) - before
    sizes = sizes[:at] + (1,) * count + sizes[at:]
    strides = strides[:at] + (0,) * count + strides[at:]
    return operand.seen_as(Geometry(sizes, strides, offset, packing))


def _only(operand: Operand, axes: Sequence[int]) -> Operand:
    """Return the view with just these axes, which count from the end and may lie before its own."""
    sizes, strides, offset, packing = operand.geometry
    return operand.seen_as(
        Geometry(
            tuple(sizes[i] if i >= -len(sizes) else 1 for i in axes),
            tuple(strides[i] if i >= -len(sizes) else 0 for i in axes),
            offset,
            packing,
        )
    )
