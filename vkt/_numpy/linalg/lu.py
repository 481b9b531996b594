"""Solving equations and inverting matrices, by LU with partial pivoting."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import index

from ..._dtypes import DType, int32
from ..._layout.geometry import Sizes, as_axis
from ..._layout.views import broadcast_sizes
from ..._primitives import factorization
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.tape import differentiable
from ..arguments import Value, cast, raise_if
from ..creation import ascontiguousarray, empty
from ..indexing import take_along_axis
from ..linear_algebra import summed_product
from ..manipulation import broadcast_to, moveaxis
from ..ranges import arange
from .arguments import LinAlgError, as_inexact, as_matrices, check_matrices, public
from .blocks import PANEL, WHOLE, middle, solve_triangular, subtract_product, working_copy
from .cotangents import Cotangents, Wanted


@public
def solve(a: Value, b: Value) -> vTensor:
    """Solve `a @ x = b`. This waits, to raise `LinAlgError` if a matrix is exactly singular.

    Args:
        a: A square matrix, or a stack of them.
        b: One vector, or a matrix or a stack of them whose columns are the right-hand sides. The
            two stacks broadcast.

    Returns:
        The solutions: vectors if `b` is one, and else matrices of the shape of those in `b`.

    Examples:
        >>> vkt.linalg.solve([[2, 0], [1, 4]], [6, 11])
        vTensor([3., 2.], dtype=float32)
    """
    a, b = as_inexact("solve", a, b)
    check_matrices(a, square=True)
    sides = b[:, None] if b.ndim == 1 else b
    if not b.ndim or sides.shape[-2] != a.shape[-1]:
        raise ValueError(
            f"solve: matrices of shape {a.shape[-2:]} need a vector or matrices with "
            f"{a.shape[-1]} rows, and b has shape {b.shape}"
        )
    x = solution(a, sides, check=True)
    return x[..., 0] if b.ndim == 1 else x


@public
def inv(a: Value) -> vTensor:
    """Invert matrices. This waits, to raise `LinAlgError` if one is exactly singular.

    Args:
        a: A square matrix, or a stack of them.

    Returns:
        The inverses.

    Examples:
        >>> vkt.linalg.inv([[1, 2], [0, 4]])
        vTensor([[ 1.  , -0.5 ],
                 [ 0.  ,  0.25]], dtype=float32)
    """
    x, zero_pivots = inverse_and_zero_pivots(as_matrices(a, "inv", square=True))
    _check_regular(zero_pivots)
    return x


@public
def tensorsolve(a: Value, b: Value, axes: Sequence[int] | None = None) -> vTensor:
    """Solve `tensordot(a, x, x.ndim) = b`. This waits, as `solve` does.

    Args:
        a: The coefficients. Its first axes are those of `b`, and the others have as many elements.
        b: The right-hand side.
        axes: Axes of `a` to move to its end first.

    Returns:
        The solution, whose shape is that of the other axes of `a`.

    Examples:
        >>> vkt.linalg.tensorsolve(vkt.eye(6).reshape(6, 2, 3), vkt.ones(6)).shape
        (2, 3)
    """
    a, b = as_inexact("tensorsolve", a, b)
    if axes is not None:
        order = list(range(a.ndim))
        for axis in axes:
            order.append(order.pop(order.index(as_axis(axis, a.ndim))))
        a = a.transpose(order)
    # Where `a` has no more axes than `b`, NumPy gives the solution all of them.
    shape = a.shape[b.ndim - a.ndim :]
    size = prod(shape)
    if a.size != size * size:
        raise LinAlgError(
            "tensorsolve needs prod(a.shape[b.ndim:]) == prod(a.shape[:b.ndim]), "
            f"and the shapes are {a.shape} and {b.shape}"
        )
    return solve(a.reshape(size, size), b.ravel()).reshape(shape)


@public
def tensorinv(a: Value, ind: int = 2) -> vTensor:
    """Return the inverse of a tensor under `tensordot(x, a, ind)`. This waits, as `inv` does.

    Args:
        a: A tensor whose first `ind` axes have as many elements as its others.
        ind: The number of those axes.

    Returns:
        The inverse, whose shape is `a.shape[ind:] + a.shape[:ind]`.

    Examples:
        >>> vkt.linalg.tensorinv(vkt.eye(6).reshape(2, 3, 6)).shape
        (6, 2, 3)
    """
    [a] = as_inexact("tensorinv", a)
    if index(ind) <= 0:
        raise ValueError(f"Invalid ind argument: tensorinv needs a positive one, not {ind}")
    first, others = a.shape[:ind], a.shape[ind:]
    return inv(a.reshape(-1, prod(others))).reshape(others + first)


def _check_regular(zero_pivots: vTensor) -> None:
    raise_if(zero_pivots, LinAlgError, "Singular matrix")


def _inverse_pullback(
    cotangents: tuple[vTensor, None], result: tuple[vTensor, vTensor], wanted: Wanted, a: vTensor
) -> Cotangents:
    xt = result[0].mT
    return [-(xt @ cotangents[0] @ xt)]


@differentiable(_inverse_pullback)
def inverse_and_zero_pivots(a: vTensor) -> tuple[vTensor, vTensor]:
    """A matrix with a zero among its pivots is singular, and its inverse means nothing."""
    size = a.shape[-1]
    if factorization.fits_registers(size, size, a.dtype):
        x, pivots = map(wrap, factorization.small_inverse(a._operand))
    else:
        factors, pivots, order = factor(a)
        x = permutation(order, a.dtype)
        _substitute(factors, x)
    return x, pivots == 0


def permutation(order: vTensor, dtype: DType) -> vTensor:
    """Return the matrices that put rows in an order."""
    columns = arange(order.shape[-1], dtype=int32, device=order.device)
    return cast(order[..., None] == columns, dtype)


def _solution_pullback(
    cotangent: vTensor, x: vTensor, wanted: Wanted, a: vTensor, b: vTensor, *, check: bool
) -> Cotangents:
    of_a, of_b = None, solution(a.mT, cotangent, check=False)
    if wanted[0]:
        rows, columns, like = (-of_b)[..., None, :], x[..., None, :, :], a[..., None]
        of_a = summed_product(rows._operand, columns._operand, like.shape, like.strides)[..., 0]
    return [of_a, of_b if wanted[1] else None]


@differentiable(_solution_pullback)
def solution(a: vTensor, b: vTensor, *, check: bool) -> vTensor:
    """Solve for matrices of one dtype. To `check` for singular ones waits."""
    stack = broadcast_sizes(a.shape[:-2], b.shape[:-2])
    if 0 in stack or not a.size:
        return empty((*stack, *b.shape[-2:]), a.dtype, device=a.device)
    if factorization.fits_registers(a.shape[-1], 1, a.dtype) and b.size:
        x, pivots = map(wrap, factorization.small_solution(a._operand, b._operand, stack))
    else:
        x, pivots = _solve_broadcast(a, b, stack)
    if check:
        _check_regular(pivots == 0)
    return x


def _solve_broadcast(a: vTensor, b: vTensor, stack: Sizes) -> tuple[vTensor, vTensor]:
    """Factor each matrix once: the right-hand sides that share it become its columns."""
    a = a[(None,) * (len(stack) + 2 - a.ndim)]
    b = broadcast_to(b, (*stack, *b.shape[-2:]))
    shared = [axis for axis, size in enumerate(stack) if a.shape[axis] != size]
    if not shared:
        return _solve_paired(a, b)
    last = list(range(-len(shared) - 1, -1))
    b = moveaxis(b, shared, last)
    own = b.shape[: -len(shared) - 1]
    columns = b.reshape(*own, prod(b.shape[len(own) :]))
    x, pivots = _solve_paired(a.reshape(*own, own[-1]), columns)
    return ascontiguousarray(moveaxis(x.reshape(b.shape), last, shared)), pivots


def _solve_paired(a: vTensor, b: vTensor) -> tuple[vTensor, vTensor]:
    factors, pivots, order = factor(a)
    x = take_along_axis(b, order[..., None], axis=-2)
    _substitute(factors, x)
    return x, pivots


def _substitute(factors: vTensor, x: vTensor) -> None:
    solve_triangular(factors, x, lower=True, unit_diagonal=True)
    solve_triangular(factors, x, lower=False)


def factor(a: vTensor) -> tuple[vTensor, vTensor, vTensor]:
    """Return L and U in one matrix, the pivots, and the order for which `a[order] = L U`."""
    a, size = working_copy(a), a.shape[-1]
    pivots, order = (empty(a.shape[:-1], dtype, device=a.device) for dtype in (a.dtype, int32))
    _eliminate(a, pivots, order, range(size))
    return a, pivots, order


def _eliminate(a: vTensor, pivots: vTensor, order: vTensor, columns: range) -> None:
    """Toledo's recursion, in which most of the work is a few large products."""
    if len(columns) <= PANEL or a.shape[-1] <= WHOLE:
        factorization.eliminate_panel(a._operand, pivots._operand, order._operand, columns)
        return
    cut = columns.start + middle(len(columns))
    left, right = slice(columns.start, cut), slice(cut, columns.stop)
    _eliminate(a, pivots, order, range(columns.start, cut))
    solve_triangular(a[..., left, left], a[..., left, right], lower=True, unit_diagonal=True)
    subtract_product(a[..., cut:, right], a[..., cut:, left], a[..., left, right])
    _eliminate(a, pivots, order, range(cut, columns.stop))
