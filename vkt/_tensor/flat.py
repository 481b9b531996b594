"""`vTensor.flat`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import prod
from operator import eq, ge, gt, index, le, lt, ne
from typing import Any

import numpy as np

from .._dtypes import Array
from .copies import joined


def _on_vector(compare: Callable[[Any, Any], Any]) -> Any:
    def method(self: flatiter, other: Any) -> Any:
        return compare(self.copy(), other.copy() if isinstance(other, flatiter) else other)

    return method


class flatiter:
    """A tensor's elements in row-major order, to index as a vector or to iterate over."""

    def __init__(self, base: Any) -> None:
        self.base, self.index = base, 0

    @property
    def coords(self) -> tuple[int, ...]:
        return self._coordinates(self.index)

    def _coordinates(self, position: int) -> tuple[int, ...]:
        if not -len(self) <= position < len(self):
            raise IndexError(f"index {position} is out of bounds for size {len(self)}")
        return tuple(map(int, np.unravel_index(position % len(self), self.base.shape)))

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> Any:
        """Return a copy, as NumPy does."""
        if isinstance(key, (int, np.integer)):
            return self.base[self._coordinates(index(key))].copy()
        return self.base.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        """Values repeat, or are cut, to the number of elements that the key selects."""
        if isinstance(key, (int, np.integer)):
            self.base[self._coordinates(index(key))] = value
            return
        vector = self.base.reshape(-1)
        values = np.ravel(*joined([value]))  # for a tensor, on its device
        if values.size > 1:
            shape = vector[key].shape
            if values.size < (count := prod(shape)):
                values = values[np.arange(count) % values.size]
            vector[key] = values[:count].reshape(shape)
        elif values.size:
            vector[key] = values[0]
        if vector.storage is not self.base.storage:
            self.base[...] = vector.reshape(self.base.shape)

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_on_vector, (eq, ne, lt, le, gt, ge))

    def copy(self) -> Any:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.ravel(self.base.__array__(dtype, copy))
