"""Grids of indices, and geometric ranges."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from .._dtypes import DTypeLike, bool_, default_complex, default_float, int64
from .._layout.geometry import as_sizes
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from .arguments import Value, as_floats, as_tensors, cast, raise_if
from .arithmetic import sign
from .creation import asarray, device_for, empty
from .exponents import log10
from .manipulation import broadcast_arrays, moveaxis
from .ranges import arange, linspace
from .registry import export
from .searching import nonzero

# A range between Python's numbers is a table from the host up to this length. Powers in float32
# would miss the round values that users expect of it.
_LONGEST_TABLE = 2**16


@export
def indices(
    dimensions: Iterable[SupportsIndex],
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: DeviceLike = None,
) -> Any:
    """Return the index along each axis at every point of a grid.

    Args:
        dimensions: The grid's shape.
        dtype: The type of the indices.
        sparse: Give a tensor for each axis, whose other axes have size 1.
        device: The device; by default the current one.

    Returns:
        A tensor whose first axis lists the grid's axes, or if it is sparse a tuple.

    Examples:
        >>> vkt.indices((1, 3)).tolist()
        [[[0, 0, 0]], [[0, 1, 2]]]
    """
    lines = open_grid(
        [arange(size, dtype=dtype, device=device) for size in as_sizes(tuple(dimensions))]
    )
    return lines if sparse else dense_grid(lines, dtype, device)


def open_grid(vectors: list[vTensor]) -> tuple[vTensor, ...]:
    """Return views in which each vector runs along an axis of its own."""
    rank = len(vectors)
    return tuple(x.reshape(*[1] * i, x.size, *[1] * (rank - 1 - i)) for i, x in enumerate(vectors))


def dense_grid(lines: tuple[vTensor, ...], dtype: DTypeLike, device: DeviceLike) -> vTensor:
    grid = empty((len(lines), *(x.size for x in lines)), dtype, device=device)
    for axis, line in enumerate(lines):
        grid[axis] = line
    return grid


@export
def ix_(*args: Value) -> tuple[vTensor, ...]:
    """Return the key that selects every combination of some indices, one for each axis.

    Args:
        *args: Vectors of indices, or masks. A mask makes the call wait for its count.

    Returns:
        A tensor for each vector, whose other axes have size 1.

    Examples:
        >>> vkt.arange(9).reshape(3, 3)[vkt.ix_([0, 2], [1, 2])].tolist()
        [[1, 2], [7, 8]]
    """
    vectors = []
    for given, x in zip(args, as_tensors(args), strict=True):
        if x.ndim != 1:
            raise ValueError(f"ix_ takes vectors, not shape {x.shape}")
        if not x.size and not hasattr(given, "dtype"):
            x = cast(x, int64)
        vectors.append(nonzero(x)[0] if x.dtype == bool_ else x)
    return open_grid(vectors)


@export
def fromfunction(
    function: Callable[..., Any],
    shape: Iterable[SupportsIndex],
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    like: Any = None,
    **kwargs: Any,
) -> Any:
    """Call a function once, with the indices of every point of a grid.

    Args:
        function: It gets a tensor of the grid's shape for each axis.
        shape: The grid's shape.
        dtype: The type of the indices; by default float32.
        device: The device; by default the current one.
        like: A tensor whose device is the default.
        **kwargs: More arguments for the function.

    Returns:
        What the function returns.

    Examples:
        >>> vkt.fromfunction(lambda i, j: 10 * i + j, (2, 2))
        vTensor([[ 0.,  1.],
                 [10., 11.]], dtype=float32)
    """
    dtype = default_float() if dtype is None else dtype
    return function(*indices(as_sizes(shape), dtype, device=device_for(device, like)), **kwargs)


@export
def logspace(
    start: Value,
    stop: Value,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    base: Value = 10.0,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
) -> vTensor:
    """Return a base raised to evenly spaced powers.

    Up to 65,536 of them between Python's numbers are NumPy's float64 values, rounded to the dtype.

    Args:
        start: The first exponent, or an array of them.
        stop: The last one. The ends and the base broadcast.
        num: How many numbers.
        endpoint: Whether `base ** stop` is the last of them.
        base: The base.
        dtype: The type of the elements; by default float32 for Python's numbers.
        axis: The axis of the result that the numbers run along.

    Returns:
        The numbers.

    Examples:
        >>> vkt.logspace(0, 3, 4, dtype=int)
        vTensor([   1,   10,  100, 1000], dtype=int64)
    """
    given: Any = start, stop, base
    if _is_table(given, num):
        return _table(np.logspace(given[0], given[1], index(num), endpoint, given[2]), dtype, axis)
    first, last, base = broadcast_arrays(*as_floats(given))
    return _placed(base ** _between(first, last, num, endpoint), dtype, axis)


@export
def geomspace(
    start: Value,
    stop: Value,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
) -> vTensor:
    """Return a geometric progression: each number is the same multiple of the one before.

    Up to 65,536 of them between Python's numbers are NumPy's float64 values, rounded to the dtype.

    Args:
        start: The first number, or an array of them.
        stop: The end, which broadcasts with `start`.
        num: How many numbers.
        endpoint: Whether `stop` is the last of them.
        dtype: The type of the elements; by default float32 for Python's numbers.
        axis: The axis of the result that the numbers run along.

    Returns:
        The numbers.

    Raises:
        ValueError: An end is zero. The call waits to check that, unless both are numbers.

    Examples:
        >>> vkt.geomspace(1, 8, 4)
        vTensor([1., 2., 4., 8.], dtype=float32)
    """
    given: Any = start, stop
    if _is_table(given, num) and all(given):
        return _table(np.geomspace(given[0], given[1], index(num), endpoint), dtype, axis)
    first, last = as_floats(given)
    raise_if((first == 0) | (last == 0), ValueError, "a geometric progression cannot include zero")
    direction = sign(first)
    exponents = _between(log10(first / direction), log10(last / direction), num, endpoint)
    rows = direction * 10**exponents
    rows[:1] = first
    if endpoint and len(rows) > 1:
        rows[-1] = last
    return _placed(rows, dtype, axis)


def _is_table(given: tuple[Any, ...], num: SupportsIndex) -> bool:
    are_numbers = all(issubclass(type(x), (int, float, complex, np.integer)) for x in given)
    return are_numbers and index(num) <= _LONGEST_TABLE


def _table(values: Any, dtype: DTypeLike | None, axis: SupportsIndex) -> vTensor:
    default = default_complex() if values.dtype.kind == "c" else default_float()
    return moveaxis(asarray(values, default if dtype is None else dtype), 0, axis)


def _between(first: vTensor, last: vTensor, num: SupportsIndex, endpoint: bool) -> vTensor:
    """Call `linspace` on arrays, for which it does not wait, even if the ends are 0-d."""
    first, last = broadcast_arrays(first, last)
    rows: vTensor = linspace(first[None], last[None], num, endpoint)
    return rows[:, 0]


def _placed(rows: vTensor, dtype: DTypeLike | None, axis: SupportsIndex) -> vTensor:
    return asarray(moveaxis(rows, 0, axis), dtype)
