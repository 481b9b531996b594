"""Diagonals and triangles."""

from __future__ import annotations

from collections.abc import Callable
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from .._dtypes import Array, DTypeLike, int64
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .arguments import Value, as_target, as_tensor
from .creation import asarray, ones, zeros
from .manipulation import broadcast_to, ravel
from .matrices import diagonal, tril
from .ranges import arange
from .registry import export
from .searching import nonzero
from .tiling import cycled, repeat


@export
def diag(v: Value, k: SupportsIndex = 0) -> vTensor:
    """Put a vector on a diagonal of a matrix of zeros, or take a diagonal from a matrix.

    Args:
        v: A vector or a matrix.
        k: The diagonal: 0 is the main one, and those above it are positive.

    Returns:
        For a vector, a new square matrix. For a matrix, a view.

    Examples:
        >>> vkt.diag([1, 2])
        vTensor([[1, 0],
                 [0, 2]], dtype=int64)
    """
    v = as_tensor(v, "diag")
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, not shape {v.shape}")
    side = len(v) + abs(index(k))
    result = zeros((side, side), v.dtype, device=v.device)
    diagonal(result, k)[...] = v
    return result


@export
def diagflat(v: Value, k: SupportsIndex = 0) -> vTensor:
    """Put all the elements of a tensor on a diagonal of a matrix of zeros.

    Args:
        v: A tensor, which is flattened.
        k: The diagonal: 0 is the main one, and those above it are positive.

    Returns:
        A new square matrix.

    Examples:
        >>> vkt.diagflat([[7]], 1)
        vTensor([[0, 7],
                 [0, 0]], dtype=int64)
    """
    return diag(ravel(as_tensor(v, "diagflat")), k)


@export
def fill_diagonal(a: vTensor, val: Value, wrap: bool = False) -> None:
    """Write to the elements whose indices are all equal.

    Args:
        a: A matrix, or a tensor of more axes that all have one size.
        val: A number, or values that are repeated or cut to fit.
        wrap: In a tall matrix, skip a row at the diagonal's end and start again.

    Examples:
        >>> t = vkt.zeros((2, 3))
        >>> vkt.fill_diagonal(t, [5, 6])
        >>> t
        vTensor([[5., 0., 0.],
                 [0., 6., 0.]], dtype=float32)
    """
    a = as_target(a, "fill_diagonal")
    if a.ndim != 2:
        _check_hypercube(a, "fill_diagonal")
    values = asarray(val, a.dtype, device=a.device)
    if not values.size:
        return
    if wrap and a.shape[0] > a.shape[1] > 0:
        flat = arange(0, a.size, a.shape[1] + 1, device=a.device)
        a[flat // a.shape[1], flat % a.shape[1]] = cycled(values, flat.size)
        return
    while a.ndim > 1:
        a = diagonal(a)
    a[...] = cycled(values, a.size)


@export
def tri(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    like: Any = None,
) -> vTensor:
    """Return a matrix with ones on and below a diagonal, and zeros above it.

    Args:
        N: The number of rows.
        M: The number of columns; by default `N`.
        k: The diagonal: 0 is the main one, and those above it are positive.
        dtype: The type of the elements; by default float32.
        device: The device; by default the current one.
        like: A tensor whose device is the default.

    Returns:
        A new matrix.

    Examples:
        >>> vkt.tri(2, 3, dtype=int)
        vTensor([[1, 0, 0],
                 [1, 1, 0]], dtype=int64)
    """
    sizes = [max(index(size), 0) for size in (N, N if M is None else M)]
    return tril(broadcast_to(ones((), dtype, device=device, like=like), sizes), k)


@export
def diag_indices(
    n: SupportsIndex, ndim: SupportsIndex = 2, *, device: DeviceLike = None
) -> tuple[vTensor, ...]:
    """Return the indices of the main diagonal.

    Args:
        n: The size of every axis.
        ndim: The number of axes.
        device: The device; by default the current one.

    Returns:
        The same int64 vector for each axis.

    Examples:
        >>> [t.tolist() for t in vkt.diag_indices(2)]
        [[0, 1], [0, 1]]
    """
    return (arange(index(n), device=device),) * index(ndim)


@export
def diag_indices_from(arr: Value) -> tuple[vTensor, ...]:
    """Return the indices of a tensor's main diagonal.

    Args:
        arr: A tensor with at least two axes, all of one size.

    Returns:
        The same int64 vector for each axis.

    Examples:
        >>> [t.tolist() for t in vkt.diag_indices_from(vkt.eye(2))]
        [[0, 1], [0, 1]]
    """
    arr = as_tensor(arr, "diag_indices_from")
    _check_hypercube(arr, "diag_indices_from")
    return diag_indices(len(arr), arr.ndim, device=arr.device)


def _check_hypercube(a: vTensor, function: str) -> None:
    if a.ndim < 2 or len(set(a.shape)) > 1:
        raise ValueError(f"{function} needs at least 2 dimensions of equal size, not {a.shape}")


@export
def tril_indices(
    n: SupportsIndex,
    k: SupportsIndex = 0,
    m: SupportsIndex | None = None,
    *,
    device: DeviceLike = None,
) -> tuple[vTensor, vTensor]:
    """Return the indices of a lower triangle.

    Args:
        n: The number of rows.
        k: The last diagonal: 0 is the main one, and those above it are positive.
        m: The number of columns; by default `n`.
        device: The device; by default the current one.

    Returns:
        The int64 rows and columns, in row-major order.

    Examples:
        >>> [t.tolist() for t in vkt.tril_indices(2)]
        [[0, 1, 1], [0, 0, 1]]
    """
    stops = (np.arange(index(n), dtype=int64) + index(k) + 1).clip(0, _columns(n, m))
    return _runs(0 * stops, stops, device)


@export
def triu_indices(
    n: SupportsIndex,
    k: SupportsIndex = 0,
    m: SupportsIndex | None = None,
    *,
    device: DeviceLike = None,
) -> tuple[vTensor, vTensor]:
    """Return the indices of an upper triangle.

    Args:
        n: The number of rows.
        k: The first diagonal: 0 is the main one, and those above it are positive.
        m: The number of columns; by default `n`.
        device: The device; by default the current one.

    Returns:
        The int64 rows and columns, in row-major order.

    Examples:
        >>> [t.tolist() for t in vkt.triu_indices(3, 1)]
        [[0, 0, 1], [1, 2, 2]]
    """
    columns = _columns(n, m)
    starts = (np.arange(index(n), dtype=int64) + index(k)).clip(0, columns)
    return _runs(starts, columns - starts, device)


def _columns(n: SupportsIndex, m: SupportsIndex | None) -> int:
    return max(index(n if m is None else m), 0)


def _runs(starts: Array, counts: Array, device: DeviceLike) -> tuple[vTensor, vTensor]:
    """Return the indices of a run of columns in each row. Unlike `nonzero`, this does not wait."""
    rows = repeat(arange(len(counts), device=device), counts)
    shifts = asarray(starts + counts - counts.cumsum(), device=device)
    return rows, arange(rows.size, device=device) + shifts[rows]


@export
def tril_indices_from(arr: Value, k: SupportsIndex = 0) -> tuple[vTensor, vTensor]:
    """Return the indices of a matrix's lower triangle.

    Args:
        arr: A matrix.
        k: The last diagonal: 0 is the main one, and those above it are positive.

    Returns:
        The int64 rows and columns, in row-major order.

    Examples:
        >>> [t.tolist() for t in vkt.tril_indices_from(vkt.eye(2), -1)]
        [[1], [0]]
    """
    arr = _matrix(arr, "tril_indices_from")
    return tril_indices(arr.shape[0], k, arr.shape[1], device=arr.device)


@export
def triu_indices_from(arr: Value, k: SupportsIndex = 0) -> tuple[vTensor, vTensor]:
    """Return the indices of a matrix's upper triangle.

    Args:
        arr: A matrix.
        k: The first diagonal: 0 is the main one, and those above it are positive.

    Returns:
        The int64 rows and columns, in row-major order.

    Examples:
        >>> [t.tolist() for t in vkt.triu_indices_from(vkt.eye(2), 1)]
        [[0], [1]]
    """
    arr = _matrix(arr, "triu_indices_from")
    return triu_indices(arr.shape[0], k, arr.shape[1], device=arr.device)


def _matrix(value: Value, function: str) -> vTensor:
    matrix = as_tensor(value, function)
    if matrix.ndim != 2:
        raise ValueError(f"{function} takes a matrix, not shape {matrix.shape}")
    return matrix


@export
def mask_indices(
    n: SupportsIndex, mask_func: Callable[[vTensor, Any], vTensor], k: Any = 0
) -> tuple[vTensor, ...]:
    """Return the indices that a function such as `triu` keeps. This waits for their count.

    Args:
        n: The number of rows, and of columns.
        mask_func: It is given a matrix of ones and `k`, and zeroes the elements to leave out.
        k: Its second argument.

    Returns:
        The int64 rows and columns, in row-major order.

    Examples:
        >>> [t.tolist() for t in vkt.mask_indices(3, vkt.triu, 2)]
        [[0], [2]]
    """
    return nonzero(mask_func(ones((n, n), int64), k))
