"""Matrix products: what NumPy's shapes and axes mean in terms of one kernel, and the operators."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import TYPE_CHECKING, Any

from .._kernels.elementwise import ops
from .._kernels.elementwise.evaluation import evaluate, expression_of, resolve
from .._kernels.matmul.contraction import contract
from .._layout.geometry import Geometry, Sizes, as_axes, as_axis
from .._layout.views import broadcast_sizes
from .._promotion import check_same_kind, result_type
from .._storage.operand import Operand, scratch
from .base import TensorBase, operand_of
from .elementwise import as_operand, device_of, joined
from .operators import OPERANDS
from .views import reshaped

if TYPE_CHECKING:
    from typing_extensions import Self


def matmul(x1: Any, x2: Any, out: Any = None) -> Operand:
    a, b = _operands(x1, x2, out)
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
    rows, columns = left[-2:-1], right[1:][-1:]
    if out is not None:  # as with any ufunc, it may have more batch dimensions than the result
        wanted = operand_of(out, "matmul's out=").geometry.sizes
        larger = wanted[: max(len(wanted) - len(rows + columns), 0)]
        pairs = zip(reversed(batch), reversed(larger), strict=False)
        if len(larger) >= len(batch) and all(n in (1, m) for n, m in pairs):
            batch = larger
    a = _with_new_axes(a, len(columns), before=1)
    b = _with_new_axes(b, len(rows), before=1 + len(columns))
    target = _destination("matmul", a, b, batch + rows + columns, out)
    contract(target, a, b)
    return target


def tensordot(x1: Any, x2: Any, axes: Any) -> Operand:
    a, b = _operands(x1, x2, None)
    left, right = a.geometry.sizes, b.geometry.sizes
    if isinstance(axes, Sequence) or getattr(axes, "shape", None):
        if len(axes) != 2:
            raise ValueError(f"tensordot's axes must be a number or a pair, not {axes!r}")
    elif index(axes) < 0:
        raise ValueError(f"tensordot cannot sum over a negative number of axes, {axes}")
    else:
        axes = range(-index(axes), 0), range(axes)
    return _over_axes("tensordot", a, b, as_axes(axes[0], len(left)), as_axes(axes[1], len(right)))


def dot(x1: Any, x2: Any, out: Any = None) -> Operand:
    a, b = _operands(x1, x2, out)
    left, right = a.geometry.sizes, b.geometry.sizes
    if not left or not right:
        return _multiplied("dot", a, b, left + right, out)
    return _over_axes("dot", a, b, (len(left) - 1,), (max(len(right) - 2, 0),), out)


def outer(x1: Any, x2: Any, out: Any = None) -> Operand:
    a, b = _operands(x1, x2, out)
    rows, columns = a.geometry.size, b.geometry.size
    a, b = reshaped(a, (rows, 1), None), reshaped(b, columns, None)
    return _multiplied("outer", a, b, (rows, columns), out)


def vecdot(x1: Any, x2: Any, axis: Any) -> Operand:
    a, b = _operands(x1, x2, None)
    left, right = a.geometry.sizes, b.geometry.sizes
    a, b = _last(a, [as_axis(axis, len(left))]), _last(b, [as_axis(axis, len(right))])
    _check_inner("vecdot", left, right, a.geometry.sizes[-1:], b.geometry.sizes[-1:])
    sizes = broadcast_sizes(a.geometry.sizes, b.geometry.sizes)[:-1]
    target = _destination("vecdot", a, b, sizes, None)
    contract(target, a, b, conjugate=a.dtype.kind == "c")
    return target


def _operands(x1: Any, x2: Any, out: Any) -> tuple[Operand, Operand]:
    x1, x2 = joined((x1, x2))
    device = device_of(x1, x2, out)
    return as_operand(x1, device, x2), as_operand(x2, device, x1)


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


def _over_axes(
    name: str, a: Operand, b: Operand, ours: Sizes, theirs: Sizes, out: Any = None
) -> Operand:
    """Sum over pairs of axes. The result has the other axes of `a`, and then those of `b`."""
    left, right = a.geometry.sizes, b.geometry.sizes
    inner = tuple(left[axis] for axis in ours)
    _check_inner(name, left, right, inner, tuple(right[axis] for axis in theirs))
    a, b = _last(a, ours), _last(b, theirs)
    rows, columns = (x.geometry.sizes[: len(x.geometry.sizes) - len(inner)] for x in (a, b))
    if not inner:
        a = _with_new_axes(a, len(columns), before=0)
        return _multiplied(name, a, b, rows + columns, out)
    target = _destination(name, a, b, rows + columns, out)
    contract(target, _with_new_axes(a, len(columns), before=len(inner)), b, len(inner))
    return target


def _destination(name: str, a: Operand, b: Operand, sizes: Sizes, out: Any) -> Operand:
    dtype = result_type(a.dtype, b.dtype)
    if out is None:
        return scratch(a, sizes, dtype)
    target = operand_of(out, f"{name}'s out=")
    if target.geometry.sizes != sizes:
        raise ValueError(
            f"{name}: the output has shape {target.geometry.sizes}, and the result {sizes}"
        )
    check_same_kind(name, dtype, target.dtype)
    return target


def _multiplied(name: str, a: Operand, b: Operand, sizes: Sizes, out: Any) -> Operand:
    target, dtypes = _destination(name, a, b, sizes, out), [a.dtype, b.dtype]
    expression = expression_of(ops.multiply, resolve(ops.multiply, dtypes), dtypes, target.dtype)
    evaluate(expression, target, a, b)
    return target


class Products(TensorBase):
    __slots__ = ()

    def __matmul__(self, other: Any, /) -> Self:
        if not isinstance(other, OPERANDS):
            return NotImplemented
        return self._wrap(matmul(self, other))

    def __rmatmul__(self, other: Any, /) -> Self:
        if not isinstance(other, OPERANDS):
            return NotImplemented
        return self._wrap(matmul(other, self))

    def __imatmul__(self, other: Any, /) -> Self:
        if not isinstance(other, OPERANDS):
            return NotImplemented
        right = as_operand(other, device_of(self, other), self)
        if len(right.geometry.sizes) < 2:
            raise ValueError(f"@= needs a matrix on the right, not shape {right.geometry.sizes}")
        matmul(self, self._wrap(right), self)
        return self

    def dot(self, b: Any, /, *, out: Self | None = None) -> Self:
        """Return `vkt.dot(self, b)`."""
        result = dot(self, b, out)
        return self._wrap(result) if out is None else out
