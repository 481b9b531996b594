"""Choices and permutations. The indices always come from the device, whatever they index."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from .._dtypes import Array, int64, uint64
from .._layout.geometry import SizesLike, as_axis, as_sizes
from .._layout.overlap import check_writable
from .._numpy.arguments import Value, as_tensor
from .._numpy.indexing import take
from .._numpy.sorting import argsort, searchsorted
from .._primitives.inputs import device_of
from .._primitives.random import distributions
from .._tensor.copies import joined
from .._tensor.tensor import vTensor
from .._vulkan.device import Device
from . import requests, rules
from .requests import refuse
from .sampler import Drawn, Sampler
from .weights import as_weights, read_probabilities


class Arrangements(Sampler[Drawn]):
    def choice(
        self,
        a: Any,
        size: SizesLike | None = None,
        replace: bool = True,
        p: Value | None = None,
        axis: SupportsIndex = 0,
        shuffle: bool = True,
    ) -> Any:
        """Return items drawn from a population.

        Args:
            a: The items: a tensor, an array or a list; or an integer, for `arange(a)`.
            size: The shape that takes the place of `axis`.
            replace: Whether an item can be drawn again.
            p: The probability of each item. By default they are equal.
            axis: The axis along which the items lie.
            shuffle: Has no effect: the order is always random.

        Returns:
            A tensor. Items that are not numbers, such as strings, come in a NumPy array, or alone
            without `size`, and the call waits for their indices.

        Examples:
            >>> rng = vkt.random.default_rng(1)
            >>> rng.choice(10**12, 2, replace=False)
            vTensor([ 71280363026, 158983190897], dtype=int64)
            >>> rng.choice(["heads", "tails"], 3, p=[0.7, 0.3]).tolist()
            ['tails', 'heads', 'heads']
        """
        a, p = joined([a, p])
        items, device = _as_items(a), device_of(a, p)
        if items is None:
            count = _as_count(a, ValueError, "choice: a must be a sequence or an integer")
        else:
            count = items.shape[axis := as_axis(axis, items.ndim)]
        sizes = () if size is None else as_sizes(size)
        wanted = math.prod(sizes)
        if count <= 0 < wanted:
            raise ValueError("choice: a cannot be empty or negative unless no samples are taken")
        if count >= 2**63:
            raise OverflowError(f"choice: {count} items are too many for int64")
        if not replace and wanted > max(count, 0):
            raise ValueError(
                f"choice: cannot take a larger sample than the population when replace is False: "
                f"{wanted} of {count}"
            )
        p = None if p is None else _checked_probabilities(p, count, 0 if replace else wanted)
        if not wanted or (p is None and replace):
            indices: Any = self._draw(requests.between, size, 0, count, False, int64, device)
        elif p is None:
            indices = self._result(self._distinct(wanted, count, device).reshape(sizes), size)
        elif replace:
            indices = self._result(self._weighted(sizes, p, device), size)
        else:
            order = argsort(self._sample(rules.arrivals, None, p, device=device))
            indices = self._result(order[:wanted].reshape(sizes).copy(), size)
        if items is None:
            return indices
        chosen = _taken(a, items, indices, axis)
        return self._result(chosen, size) if isinstance(chosen, vTensor) else chosen

    def permutation(self, x: Any, axis: SupportsIndex = 0) -> Any:
        """Return a copy with its items in a random order.

        Args:
            x: A tensor, an array or a list; or an integer, for `arange(x)`.
            axis: The axis along which the items lie.

        Returns:
            A tensor. Items that are not numbers come in a NumPy array, and the call then waits.

        Examples:
            >>> vkt.random.default_rng(1).permutation(5)
            vTensor([1, 4, 3, 0, 2], dtype=int64)
        """
        [x] = joined([x])
        if (items := _as_items(x)) is None:
            message = "permutation: x must be an integer or at least 1-dimensional"
            count = max(_as_count(x, np.exceptions.AxisError, message), 0)
            return self._distinct(count, count, device_of(x))
        count = items.shape[axis := as_axis(axis, items.ndim)]
        return _taken(x, items, self._distinct(count, count, device_of(x)), axis)

    def shuffle(self, x: Any, axis: SupportsIndex = 0) -> None:
        """Put items in a random order, in place.

        Args:
            x: A tensor; or a NumPy array or a list of anything, for which the call waits.
            axis: The axis along which the items lie. A list has only axis 0.

        Examples:
            >>> cards = ["ace", "king", "queen"]
            >>> vkt.random.default_rng(1).shuffle(cards)
            >>> cards
            ['king', 'ace', 'queen']
        """
        count = len(x)
        if isinstance(x, vTensor):
            check_writable(x._operand.geometry)
            x[...] = self.permutation(x, axis)
        elif isinstance(x, np.ndarray):
            count = x.shape[axis := as_axis(axis, x.ndim)]
            x[...] = x.take(self._distinct(count, count, device_of()).numpy(), axis)
        elif index(axis):
            raise NotImplementedError("shuffle takes an axis only with a tensor or an array")
        else:
            # Another library's array may give views as its items, which the writes would change.
            source = x.copy() if hasattr(x, "copy") and not isinstance(x, MutableSequence) else x
            items = [source[k] for k in self._distinct(count, count, device_of()).tolist()]
            for k, item in enumerate(items):
                x[k] = item

    def _distinct(self, size: int, count: int, device: Device) -> vTensor:
        """Return the first `size` items of a random permutation of `range(count)`."""
        if count > distributions.SHUFFLED_FROM:
            return self._sample(requests.shuffled, size, count, device)
        order = argsort(self._keys(count, device))
        return order if size == count else order[:size].copy()

    def _keys(self, size: Any, device: Device) -> vTensor:
        """Return keys to sort by. With 64 bits, ties are too rare to bias the order."""
        return self._sample(requests.between, size, 0, 2**64, False, uint64, device)

    def _weighted(self, size: Any, p: Any, device: Device) -> vTensor:
        ends = as_weights(p).cumsum()
        total = ends[-1] if isinstance(ends, vTensor) else int(ends[-1])
        points = self._sample(requests.between, size, 0, total, False, int64, device)
        return searchsorted(as_tensor(ends, "choice", points), points, side="right")


def are_numbers(items: Array) -> bool:
    return items.dtype.kind in "biufc" or items.dtype.name == "bfloat16"


def _as_items(a: Any) -> Any:
    """Return a tensor as it is, and else a host array. With no axis there are no items."""
    items = a if isinstance(a, vTensor) else np.asanyarray(a)
    return items if items.ndim else None


def _as_count(a: Any, error: type[Exception], message: str) -> int:
    try:
        return index(a)
    except TypeError:
        raise error(f"{message}, not {a!r:.60}") from None


def _checked_probabilities(given: Any, count: int, distinct: int) -> Any:
    p, tolerance = read_probabilities("choice", given)
    if p.ndim != 1:
        raise ValueError(f"choice: p must be 1-dimensional, and has shape {p.shape}")
    if p.size != count:
        raise ValueError(f"choice: a and p must have the same size, not {count} and {p.size}")
    refuse(~(p >= 0), "choice: probabilities are negative or contain NaN")
    refuse(abs(p.sum() - 1) > tolerance, "choice: probabilities do not sum to 1")
    if distinct:
        refuse((p > 0).sum() < distinct, "choice: fewer non-zero entries in p than size")
        if isinstance(p, np.ndarray):  # what is possible must not become impossible in float32
            p = np.where(p > 0, np.maximum(p, 2.0**-149), 0)
    return p


def _taken(given: Any, items: Any, indices: vTensor | int, axis: SupportsIndex) -> Any:
    """Return some of the `items` that `given` holds. Numbers come in a tensor, unless one alone."""
    if isinstance(items, np.ndarray):
        if not are_numbers(items):
            return items.take(np.asarray(indices), index(axis))
        if isinstance(indices, int) and items.ndim == 1:
            return items.item(indices)
    return take(as_tensor(given, "choice", indices), indices, axis)
