"""Norms of vectors and matrices."""

from __future__ import annotations

from math import inf
from typing import Any

from ..._dtypes import float32, part_of
from ..._layout.geometry import Sizes, as_axes, as_axis
from ..._primitives.contraction import contract
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.tape import differentiable
from ..arguments import Axes, Value, as_floats, cast
from ..exponents import sqrt
from ..manipulation import expand_dims, moveaxis
from ..searching import where
from .arguments import check_numbers, conjugate, public
from .cotangents import Cotangents, Wanted
from .svd import svdvals


@public
def norm(
    x: Value, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> vTensor:
    """Return the norms of vectors or of matrices. Those made of singular values wait.

    The gradient at a zero vector is zero, as PyTorch's is.

    Args:
        x: A tensor.
        ord: An order of `vector_norm` or of `matrix_norm`. By default, the root of the sum of the
            squares.
        axis: The axis of the vectors, or the two of the matrices. By default all the axes, of which
            there must be one or two if there is an `ord`.
        keepdims: Keep those axes, with size 1.

    Returns:
        The norms, which are real.

    Examples:
        >>> vkt.linalg.norm([[3, 4], [5, 12]], axis=1)
        vTensor([ 5., 13.], dtype=float32)
    """
    x = _as_float(x, "norm")
    if axis is None:
        axes = tuple(range(x.ndim))
    elif isinstance(axis, tuple):
        axes = tuple(as_axis(each, x.ndim) for each in axis)
    elif isinstance(axis, list):
        raise TypeError("'axis' must be None, an integer or a tuple of integers")
    else:
        axes = (as_axis(axis, x.ndim),)
    if len(axes) == 1 or (axis is None and ord is None):
        return _finished(_of_vectors(_widened(x), ord, axes), x, axes, keepdims)
    if len(axes) != 2:
        raise ValueError(f"Improper number of dimensions to norm: {len(axes)}, and not 1 or 2")
    if axes[0] == axes[1]:
        raise ValueError(f"Duplicate axes given: {axis}")
    return _finished(_of_matrices(moveaxis(_widened(x), axes, (-2, -1)), ord), x, axes, keepdims)


@public
def vector_norm(
    x: Value, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> vTensor:
    """Return the norms of vectors.

    Args:
        x: A tensor.
        axis: The axes whose elements make up a vector; by default all.
        keepdims: Keep those axes, with size 1.
        ord: The p of `sum(abs(x) ** p) ** (1 / p)`. With inf and -inf the norm is the greatest and
            the least absolute value, and with 0 the number of elements that are not zero.

    Returns:
        The norms, which are real.

    Examples:
        >>> vkt.linalg.vector_norm([[1, -2], [3, -4]], ord=1).item()
        10.0
    """
    x = _as_float(x, "vector_norm")
    axes = tuple(range(x.ndim)) if axis is None else as_axes(axis, x.ndim)
    return _finished(_of_vectors(_widened(x), ord, axes), x, axes, keepdims)


@public
def matrix_norm(x: Value, /, *, keepdims: bool = False, ord: float | str = "fro") -> vTensor:
    """Return the norms of matrices. Those made of singular values wait, as `svdvals` does.

    Args:
        x: A matrix, or a stack of them.
        keepdims: Keep the last two axes, with size 1.
        ord: "fro" for the root of the sum of the squares, or "nuc" for the sum of the singular
            values. With 1 the norm is the greatest sum of a column's absolute values, with inf that
            of a row's, and with 2 the greatest singular value. Their negatives give the least.

    Returns:
        The norms, which are real.

    Examples:
        >>> vkt.linalg.matrix_norm([[1, -2], [3, -4]], ord=vkt.inf).item()
        7.0
    """
    return norm(_as_float(x, "matrix_norm"), ord, (-2, -1), keepdims)


def _as_float(x: Any, function: str) -> vTensor:
    check_numbers(x, function)
    return as_floats([x])[0]


def _widened(x: vTensor) -> vTensor:
    """The squares of half floats would soon overflow."""
    return cast(x, float32) if x.dtype.itemsize == 2 else x


def _finished(norms: vTensor, x: vTensor, axes: Sizes, keepdims: bool) -> vTensor:
    norms = cast(norms, part_of(x.dtype))
    return expand_dims(norms, axes) if keepdims else norms


def _of_vectors(x: vTensor, order: Any, axes: Sizes) -> vTensor:
    if isinstance(order, str):
        raise ValueError(f"Invalid norm order {order!r} for vectors")
    if order is None or order == 2:
        return _euclidean(x, axes=axes)
    if order == 0:
        return (x != 0).sum(axes)
    sizes = abs(x)
    if order in (inf, -inf):
        return _greatest(sizes, axes) if order > 0 else sizes.min(axes)
    if order == 1:
        return sizes.sum(axes)
    return _p_norm(sizes, p=float(order), axes=axes)


def _of_matrices(x: vTensor, order: Any) -> vTensor:
    last = (x.ndim - 2,)
    if order in (None, "fro", "f"):
        return _euclidean(x, axes=(x.ndim - 2, x.ndim - 1))
    if order in (1, -1, inf, -inf):
        sizes = abs(x).sum(-2 if order in (1, -1) else -1)
    elif order in (2, -2, "nuc"):
        sizes = svdvals(x)
    else:
        raise ValueError(f"Invalid norm order for matrices: {order!r}")
    if order == "nuc":
        return sizes.sum(last)
    return _greatest(sizes, last) if order > 0 else sizes.min(last)


def _euclidean_pullback(
    cotangent: vTensor, norms: vTensor, wanted: Wanted, x: vTensor, *, axes: Sizes
) -> Cotangents:
    return [conjugate(x) * expand_dims(cotangent / _as_divisors(norms), axes)]


@differentiable(_euclidean_pullback)
def _euclidean(x: vTensor, *, axes: Sizes) -> vTensor:
    """As a contraction, this stores no squares."""
    x = moveaxis(x, axes, tuple(range(-len(axes), 0))) if axes else x[..., None]
    inner, conjugate = max(len(axes), 1), x.dtype.kind == "c"
    sums = contract("norm", x._operand, x._operand, inner, None, conjugate=conjugate)
    return sqrt(wrap(sums).real)


def _p_norm_pullback(
    cotangent: vTensor, norms: vTensor, wanted: Wanted, sizes: vTensor, *, p: float, axes: Sizes
) -> Cotangents:
    ratios = sizes / expand_dims(_as_divisors(norms), axes)
    is_zero = ratios == 0
    slopes = where(is_zero, 0, where(is_zero, 1, ratios) ** (p - 1))
    return [slopes * expand_dims(cotangent, axes)]


@differentiable(_p_norm_pullback)
def _p_norm(sizes: vTensor, *, p: float, axes: Sizes) -> vTensor:
    return (sizes**p).sum(axes) ** (1 / p)


def _as_divisors(norms: vTensor) -> vTensor:
    """A norm has a kink at zero, where the least subgradient is zero."""
    return where(norms == 0, inf, norms)


def _greatest(sizes: vTensor, axes: Sizes) -> vTensor:
    """The greatest of no sizes is 0, as their sum is."""
    return sizes.max(axes) if sizes.size else sizes.sum(axes)
