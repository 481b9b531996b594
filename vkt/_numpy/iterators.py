"""Iterating over arrays."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

import numpy as np

from .._dtypes import Array
from .._layout.geometry import Sizes, as_sizes
from .._tensor.copies import joined
from .arguments import Value
from .manipulation import broadcast_shapes, shape

__all__ = ["broadcast", "ndenumerate", "ndindex"]


class ndindex:
    """An iterator over the indices of a shape, in row-major order.

    Args:
        *shape: The shape, as one sequence or as separate arguments.

    Examples:
        >>> list(vkt.ndindex(2, 1))
        [(0, 0), (1, 0)]
    """

    def __init__(self, *shape: Any) -> None:
        self._indices = product(*map(range, as_sizes(shape[0] if len(shape) == 1 else shape)))

    def __iter__(self) -> ndindex:
        return self

    def __next__(self) -> Sizes:
        return next(self._indices)


class ndenumerate:
    """An iterator over the index and the value of each element, in row-major order.

    It downloads the tensor once, which waits for the device, and gives NumPy's scalars.

    Args:
        arr: A tensor, an array or nested lists.

    Examples:
        >>> [(index, int(x)) for index, x in vkt.ndenumerate(vkt.asarray([[7, 8]]))]
        [((0, 0), 7), ((0, 1), 8)]
    """

    def __init__(self, arr: Value) -> None:
        self._items = np.ndenumerate(_on_host(arr))

    def __iter__(self) -> ndenumerate:
        return self

    def __next__(self) -> tuple[Sizes, Any]:
        return next(self._items)


class broadcast:
    """The shape that some tensors broadcast to, and an iterator over tuples of their elements.

    Only iteration waits for the device: it downloads each tensor once, and gives NumPy's scalars.

    Args:
        *arrays: Tensors, arrays, numbers or nested lists.

    Attributes:
        shape: The shape that they broadcast to.
        ndim: Its number of axes.
        nd: The same.
        size: Its number of elements.
        numiter: The number of arrays.
        index: How many tuples the iterator has given.

    Examples:
        >>> vkt.broadcast(vkt.zeros((2, 1)), [1, 2, 3]).shape
        (2, 3)
    """

    def __init__(self, *arrays: Value) -> None:
        self._arrays = arrays
        self._iters: tuple[Iterator[Any], ...] | None = None
        self.shape = broadcast_shapes(*map(shape, arrays))
        self.ndim = self.nd = len(self.shape)
        self.size, self.numiter, self.index = prod(self.shape), len(arrays), 0

    @property
    def iters(self) -> tuple[Iterator[Any], ...]:
        """An iterator over each array's elements, broadcast to the shape."""
        if self._iters is None:
            self._iters = tuple(np.broadcast_to(_on_host(x), self.shape).flat for x in self._arrays)
        return self._iters

    def reset(self) -> None:
        """Start the iteration again.

        Examples:
            >>> pairs = vkt.broadcast([1, 2], 0)
            >>> first = list(pairs)
            >>> pairs.reset()
            >>> list(pairs) == first
            True
        """
        self._iters, self.index = None, 0

    def __iter__(self) -> broadcast:
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self.index == self.size:
            raise StopIteration
        self.index += 1
        return tuple(map(next, self.iters))


def _on_host(value: Value) -> Array:
    return np.asarray(joined([value])[0])
