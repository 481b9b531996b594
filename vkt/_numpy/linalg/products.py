"""Powers and chains of matrix products, and the products that the Array API standard has here."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any, SupportsIndex

from ..._dtypes import DTypeLike
from ..._layout.geometry import as_axis
from ..._tensor.tensor import vTensor
from .. import linear_algebra, manipulation, matrices, products
from ..arguments import Out, Value, as_output, as_tensor, as_tensors, stored
from ..creation import empty
from .arguments import check_matrices, public
from .lu import inv


@public
def matrix_power(a: Value, n: SupportsIndex) -> vTensor:
    """Return a whole power of matrices, by repeated squaring.

    Args:
        a: A square matrix, or a stack of them.
        n: The exponent. A negative one takes the inverse first, and waits as `inv` does.

    Returns:
        The powers. They have the dtype of `a`, unless that is an integer and `n` is negative.

    Examples:
        >>> vkt.linalg.matrix_power([[1, 1], [1, 0]], 10)
        vTensor([[89, 55],
                 [55, 34]], dtype=int64)
    """
    square = as_tensor(a, "matrix_power")
    check_matrices(square, square=True)
    try:
        n = index(n)
    except TypeError:
        raise TypeError(f"matrix_power's exponent must be an integer, not {n!r:.60}") from None
    if n < 0:
        square, n = inv(square), -n
    result = None
    for bit in range(n.bit_length()):
        if bit:
            square = square @ square
        if n >> bit & 1:
            result = square if result is None else result @ square
    if result is None:
        result = empty(square.shape, square.dtype, device=square.device)
        result[...] = matrices.eye(square.shape[-1], dtype=square.dtype, device=square.device)
    return result


@public
def multi_dot(arrays: Sequence[Value], *, out: Out = None) -> vTensor:
    """Return the product of a chain of matrices, in the order that takes the fewest operations.

    Args:
        arrays: At least two matrices. The first may be a vector, which is a row, and the last one
            too, which is a column. Two arrays of any shapes go to `dot`.
        out: A tensor of the result's shape to write it into. It may overlap an operand.

    Returns:
        The product, without the axes that vectors lack.

    Examples:
        >>> vkt.linalg.multi_dot([[1, 2], vkt.ones((2, 3)), [1, 10, 100]]).item()
        333.0
    """
    if len(arrays) < 2:
        raise ValueError(f"Expecting at least two arrays, and multi_dot has {len(arrays)}")
    if len(arrays) == 2:
        return linear_algebra.dot(arrays[0], arrays[1], out)
    first, *inner, last = as_tensors(arrays, out)
    chain = [
        first[None] if first.ndim == 1 else first,
        *inner,
        last[:, None] if last.ndim == 1 else last,
    ]
    for each in chain:
        check_matrices(each, stacked=False)
    cuts = _best_cuts([*(each.shape[0] for each in chain), chain[-1].shape[1]])
    product = _chain_product(chain, cuts, 0, len(chain))
    shape = first.shape[:-1] + last.shape[1:]
    if out is not None and as_output(out, "multi_dot").shape == product.shape:
        shape = product.shape  # NumPy's `out` has the axes that vectors lack
    return stored(product.reshape(shape), out, "multi_dot")


def _best_cuts(sizes: Sequence[int]) -> dict[tuple[int, int], int]:
    """Return where to cut each stretch of a chain. Matrix i has the shape `sizes[i : i + 2]`."""
    count = len(sizes) - 1
    costs, cuts = {(i, i + 1): 0 for i in range(count)}, {}
    for length in range(2, count + 1):
        for i in range(count - length + 1):
            j = i + length
            costs[i, j], cuts[i, j] = min(
                (costs[i, k] + costs[k, j] + sizes[i] * sizes[k] * sizes[j], k)
                for k in range(i + 1, j)
            )
    return cuts


def _chain_product(
    chain: Sequence[vTensor], cuts: dict[tuple[int, int], int], first: int, end: int
) -> vTensor:
    if end == first + 1:
        return chain[first]
    cut = cuts[first, end]
    return _chain_product(chain, cuts, first, cut) @ _chain_product(chain, cuts, cut, end)


@public
def matmul(x1: Value, x2: Value, /) -> vTensor:
    """Return the matrix product, as `vkt.matmul` does.

    Args:
        x1: A vector, a matrix or a stack of matrices.
        x2: Another.

    Returns:
        `x1 @ x2`.

    Examples:
        >>> vkt.linalg.matmul([[1, 2], [3, 4]], [1, 10])
        vTensor([21, 43], dtype=int64)
    """
    return linear_algebra.matmul(x1, x2)


@public
def matrix_transpose(x: Value, /) -> vTensor:
    """Return the transposes of matrices, as `vkt.matrix_transpose` does.

    Args:
        x: A matrix, or a stack of them.

    Returns:
        The view with the last two axes swapped.

    Examples:
        >>> vkt.linalg.matrix_transpose(vkt.ones((4, 2, 3))).shape
        (4, 3, 2)
    """
    return manipulation.matrix_transpose(as_tensor(x, "matrix_transpose"))


@public
def outer(x1: Value, x2: Value, /) -> vTensor:
    """Return the outer product of two vectors. Unlike `vkt.outer`, this takes no other shapes.

    Args:
        x1: A vector.
        x2: Another.

    Returns:
        The matrix of each element of `x1` times each of `x2`.

    Examples:
        >>> vkt.linalg.outer([1, 2], [1, 10])
        vTensor([[ 1, 10],
                 [ 2, 20]], dtype=int64)
    """
    a, b = as_tensors([x1, x2])
    if (a.ndim, b.ndim) != (1, 1):
        raise ValueError(
            f"outer's arrays must be one-dimensional, and their shapes are {a.shape} and {b.shape}"
        )
    return linear_algebra.outer(a, b)


@public
def tensordot(x1: Value, x2: Value, /, *, axes: Any = 2) -> vTensor:
    """Sum products over pairs of axes, as `vkt.tensordot` does.

    Args:
        x1: A tensor.
        x2: Another.
        axes: The axes of `x1`, and those of `x2` that they pair with. A number pairs that many last
            axes of `x1` with the first ones of `x2`.

    Returns:
        The product, with the other axes of `x1` and then those of `x2`.

    Examples:
        >>> vkt.linalg.tensordot(vkt.ones((2, 3)), vkt.ones((3, 4)), axes=1).shape
        (2, 4)
    """
    return linear_algebra.tensordot(x1, x2, axes)


@public
def vecdot(x1: Value, x2: Value, /, *, axis: int = -1) -> vTensor:
    """Return the dot products of vectors, as `vkt.vecdot` does.

    Args:
        x1: A tensor, whose vectors are conjugated.
        x2: Another.
        axis: The axis that the vectors lie along. The other axes broadcast.

    Returns:
        The sums of `conj(x1) * x2` along that axis.

    Examples:
        >>> vkt.linalg.vecdot([[1, 2], [3, 4]], [1, 10])
        vTensor([21, 43], dtype=int64)
    """
    return linear_algebra.vecdot(x1, x2, axis=axis)


@public
def cross(x1: Value, x2: Value, /, *, axis: int = -1) -> vTensor:
    """Return the cross products of vectors. Unlike `vkt.cross`, this takes only three components.

    Args:
        x1: A tensor.
        x2: Another.
        axis: The axis that the vectors lie along. The other axes broadcast.

    Returns:
        The products, along the same axis.

    Examples:
        >>> vkt.linalg.cross([1, 0, 0], [0, 1, 0])
        vTensor([0, 0, 1], dtype=int64)
    """
    a, b = as_tensors([x1, x2])
    sizes = [x.shape[as_axis(axis, x.ndim)] for x in (a, b)]
    if sizes != [3, 3]:
        raise ValueError(f"cross takes 3-dimensional vectors, and these have the sizes {sizes}")
    return products.cross(a, b, axis=axis)


@public
def diagonal(x: Value, /, *, offset: int = 0) -> vTensor:
    """Return the diagonals of matrices. Unlike `vkt.diagonal`, this takes the last two axes.

    Args:
        x: A matrix, or a stack of them.
        offset: The diagonal: 0 is the main one, and those above it are positive.

    Returns:
        A view, with the diagonals along its last axis.

    Examples:
        >>> vkt.linalg.diagonal([[1, 2], [3, 4]])
        vTensor([1, 4], dtype=int64)
    """
    return matrices.diagonal(as_tensor(x, "diagonal"), offset, -2, -1)


@public
def trace(x: Value, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> vTensor:
    """Return the sums of diagonals. Unlike `vkt.trace`, this takes the last two axes.

    Args:
        x: A matrix, or a stack of them.
        offset: The diagonal: 0 is the main one, and those above it are positive.
        dtype: The type of the sums. By default integers widen to 64 bits.

    Returns:
        One sum for each matrix.

    Examples:
        >>> vkt.linalg.trace([[1, 2], [3, 4]]).item()
        5
    """
    return matrices.trace(as_tensor(x, "trace"), offset, -2, -1, dtype)
