"""Products of vectors, and the Kronecker product."""

from __future__ import annotations

from functools import partial
from typing import Any, SupportsIndex

from .._tensor.tensor import vTensor
from .arguments import Axis, Out, Value
from .joining import stack
from .linear_algebra import as_factors, dot, matmul, over_core_axes, tensordot, vecdot
from .manipulation import moveaxis
from .registry import export
from .ufuncs import with_keywords


@export
def inner(a: Value, b: Value, /) -> vTensor:
    """Sum products over the last axis of both operands. With a 0-d operand this is `a * b`.

    Args:
        a: A tensor, an array or nested lists.
        b: Another.

    Returns:
        The product, with the other axes of `a` and then those of `b`.

    Examples:
        >>> vkt.inner([1, 10], [[1, 2], [3, 4]])
        vTensor([21, 43], dtype=int64)
    """
    a, b = as_factors((a, b))
    return tensordot(a, b, ([-1], [-1])) if a.ndim and b.ndim else dot(a, b)


@export
def vdot(a: Value, b: Value, /) -> vTensor:
    """Return the dot product of two flattened tensors, the first of which is conjugated.

    Args:
        a: A tensor, an array or nested lists.
        b: Another, with as many elements.

    Returns:
        A 0-d tensor.

    Examples:
        >>> vkt.vdot([1j, 2], [1j, 2]).item()
        (5+0j)
    """
    a, b = as_factors((a, b))
    if a.size != b.size:
        raise ValueError(f"vdot: shapes {a.shape} and {b.shape} differ in size")
    return vecdot(a.reshape(-1), b.reshape(-1))


@export
def matvec(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Multiply matrices by vectors. The axes before theirs broadcast.

    Args:
        x1: The matrices, in the last two axes.
        x2: The vectors, in the last axis.
        out: A tensor of the result's shape to write it into. It may overlap an operand.
        **kwargs: NumPy's `axes`, `dtype`, `casting` and `order`.

    Returns:
        A vector for each pair.

    Examples:
        >>> vkt.matvec([[1, 2], [3, 4]], [[1, 0], [1, 10]])
        vTensor([[ 1,  3],
                 [21, 43]], dtype=int64)
    """
    product = partial(over_core_axes, "matvec", _matvec, (2, 1, 1), kwargs.pop("axes", None))
    return with_keywords("matvec", product, (x1, x2), out, **kwargs)


def _matvec(matrices: vTensor, vectors: vTensor) -> vTensor:
    return matmul(matrices, vectors[..., None])[..., 0]


@export
def vecmat(x1: Value, x2: Value, /, out: Out = None, **kwargs: Any) -> vTensor:
    """Multiply conjugated vectors by matrices. The axes before theirs broadcast.

    Args:
        x1: The vectors, in the last axis.
        x2: The matrices, in the last two axes.
        out: A tensor of the result's shape to write it into. It may overlap an operand.
        **kwargs: NumPy's `axes`, `dtype`, `casting` and `order`.

    Returns:
        A vector for each pair.

    Examples:
        >>> vkt.vecmat([1, 10], [[1, 2], [3, 4]])
        vTensor([31, 42], dtype=int64)
    """
    product = partial(over_core_axes, "vecmat", _vecmat, (1, 2, 1), kwargs.pop("axes", None))
    return with_keywords("vecmat", product, (x1, x2), out, **kwargs)


def _vecmat(vectors: vTensor, matrices: vTensor) -> vTensor:
    return vecdot(vectors[..., None], matrices, axis=-2)


@export
def cross(
    a: Value,
    b: Value,
    axisa: SupportsIndex = -1,
    axisb: SupportsIndex = -1,
    axisc: SupportsIndex = -1,
    axis: Axis = None,
) -> vTensor:
    """Return the cross products of vectors. The other axes broadcast.

    Args:
        a: Vectors of three components, or of two, whose third then counts as 0.
        b: More of them.
        axisa: The axis that the vectors of `a` lie along.
        axisb: That of `b`.
        axisc: That of the result.
        axis: One axis for all three.

    Returns:
        The products; only their third components, if both operands have two.

    Examples:
        >>> vkt.cross([1, 0, 0], [0, 1, 0])
        vTensor([0, 0, 1], dtype=int64)
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = as_factors((a, b))
    if not a.ndim or not b.ndim:
        raise ValueError(f"cross takes no 0-d operand, and the shapes are {a.shape} and {b.shape}")
    u, v = moveaxis(a, axisa, 0), moveaxis(b, axisb, 0)
    if not {len(u), len(v)} <= {2, 3}:
        raise ValueError(f"cross takes vectors of 2 or 3 components, not {len(u)} and {len(v)}")
    z = u[0] * v[1] - u[1] * v[0]
    if len(u) == len(v) == 2:
        return z
    # An absent component is left out, since 0 times infinity would be NaN.
    if len(u) == 2:
        x, y = u[1] * v[2], -(u[0] * v[2])
    elif len(v) == 2:
        x, y = -(u[2] * v[1]), u[2] * v[0]
    else:
        x, y = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2]
    return stack([x, y, z], axisc)


@export
def kron(a: Value, b: Value) -> vTensor:
    """Return the Kronecker product: a block for each element of `a`, which is `b` times it.

    Args:
        a: A tensor, an array or nested lists.
        b: Another. The one with fewer axes gets some of size 1 in front.

    Returns:
        A tensor whose sizes are the products of theirs.

    Examples:
        >>> vkt.kron([1, 10], [1, 2, 3])
        vTensor([ 1,  2,  3, 10, 20, 30], dtype=int64)
    """
    a, b = as_factors((a, b))
    rank = max(a.ndim, b.ndim)
    pairs = list(zip(*((1,) * (rank - x.ndim) + x.shape for x in (a, b)), strict=True))
    blocks = a.reshape([size for m, _ in pairs for size in (m, 1)])
    within = b.reshape([size for _, n in pairs for size in (1, n)])
    return (blocks * within).reshape([m * n for m, n in pairs])
