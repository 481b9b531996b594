"""NumPy's `RandomState`: the same distributions, under older names and with Python's numbers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sized
from typing import Any, SupportsIndex

import numpy as np

from .._dtypes import DTypeLike
from .._layout.geometry import SizesLike
from .._numpy.arguments import Value
from .._precision import current_mode
from .._primitives.random import Request
from .._tensor.tensor import vTensor
from .._tracing import tracer
from . import requests
from .arrangements import Arrangements
from .continuous import Continuous
from .discrete import Discrete
from .half_line import HalfLine
from .multivariate import Multivariate
from .streams import NAME, BitGenerator, Philox, Seed, fill_from, on_host

# A sample depends only on its distribution and its place in the stream. So one wait fetches those
# of the next places too, and a loop that draws single numbers seldom waits.
_AHEAD, _MOST_FETCHED = 256, 256
_fetched: dict[Hashable, tuple[int, list[Any]]] = {}


class RandomState(
    Continuous[Any], HalfLine[Any], Discrete[Any], Multivariate[Any], Arrangements[Any]
):
    """NumPy's older generator. The functions of `vkt.random` are the methods of a global one.

    It has `Generator`'s distributions, and gives the same numbers for a seed. But a single sample,
    drawn without `size`, is a Python number, for which the call may wait. Under `jit` it is a 0-d
    tensor.

    Args:
        seed: A seed, as `Generator` takes it.

    Differences from NumPy:
        The bits come from Philox4x32-10, so a seed gives other numbers than in NumPy.

    Examples:
        >>> state = vkt.random.RandomState(1)
        >>> state.randint(10), state.randint(10, size=3)
        (6, vTensor([1, 7, 5], dtype=int64))
    """

    _refuses_reversed_bounds = False

    def __init__(self, seed: Seed | BitGenerator = None) -> None:
        self._bit_generator = seed if isinstance(seed, BitGenerator) else Philox(seed)

    def seed(self, seed: Seed = None) -> None:
        """Start the stream of a seed.

        Args:
            seed: A seed, as `Generator` takes it.

        Examples:
            >>> vkt.random.seed(1)
            >>> vkt.random.randint(10, size=4)
            vTensor([6, 1, 7, 5], dtype=int64)
        """
        bits = self._bit_generator
        bits._change(bits._seed, on_host(seed))

    def get_state(self, legacy: bool = True) -> Any:
        """Return the state, for `set_state`.

        Args:
            legacy: Return a tuple, and not the dict of `BitGenerator.state`.

        Returns:
            As NumPy's, the tuple has a name, an array of uint32, a position and two zeros.

        Examples:
            >>> vkt.random.get_state()[0]
            'Philox4x32-10'
        """
        state = self._bit_generator.state
        key, stream, position = state["state"].values()
        words = np.array([key, stream], "<u8").view("<u4")
        return (NAME, words, position, 0, 0.0) if legacy else state

    def set_state(self, state: Any) -> None:
        """Return to a place in a stream.

        Args:
            state: What `get_state` gave. NumPy's own states do not fit.

        Examples:
            >>> state, first = vkt.random.get_state(), vkt.random.rand()
            >>> vkt.random.set_state(state)
            >>> vkt.random.rand() == first
            True
        """
        if isinstance(state, (tuple, list)):
            name, words, position, *_ = state
            key, stream, *_ = np.array(words, "<u4").view("<u8").tolist()
            numbers = {"key": key, "stream": stream, "position": position}
            state = {"bit_generator": name, "state": numbers}
        self._bit_generator.state = state

    def rand(self, *args: SupportsIndex) -> Any:
        """Return floats spread evenly over [0, 1).

        Args:
            *args: The size of each axis.

        Returns:
            A tensor, or without axes a float.

        Examples:
            >>> vkt.random.RandomState(1).rand(2)
            vTensor([0.48536515, 0.4254793 ], dtype=float32)
        """
        return self.random(args or None)

    def randn(self, *args: SupportsIndex) -> Any:
        """Return normally distributed floats with mean 0 and standard deviation 1.

        Args:
            *args: The size of each axis.

        Returns:
            A tensor, or without axes a float.

        Examples:
            >>> round(vkt.random.RandomState(1).randn(), 2)
            0.6
        """
        return self.standard_normal(args or None)

    def random_sample(self, size: SizesLike | None = None) -> Any:
        """Return floats spread evenly over [0, 1), as `random` does.

        Args:
            size: The shape of the result.

        Returns:
            A tensor, or without `size` a float.

        Examples:
            >>> vkt.random.RandomState(1).random_sample(2)
            vTensor([0.48536515, 0.4254793 ], dtype=float32)
        """
        return self.random(size)

    def randint(
        self,
        low: Value,
        high: Value | None = None,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = int,
    ) -> Any:
        """Return integers spread evenly over [low, high).

        Args:
            low: The least value; or without `high`, the end of a range from 0.
            high: The end of the range.
            size: The shape of the result.
            dtype: An integer dtype, or bool.

        Returns:
            A tensor, or for a single sample an int.

        Examples:
            >>> "abcdef"[vkt.random.RandomState(1).randint(6)]
            'e'
        """
        return self._draw(requests.integers, size, low, high, False, dtype)

    def random_integers(
        self, low: Value, high: Value | None = None, size: SizesLike | None = None
    ) -> Any:
        """Return integers spread evenly over [low, high], with both ends.

        Args:
            low: The least value; or without `high`, the greatest of a range from 1.
            high: The greatest value.
            size: The shape of the result.

        Returns:
            A tensor of int64, or for a single sample an int.

        Examples:
            >>> vkt.random.RandomState(1).random_integers(6, size=5)
            vTensor([5, 2, 5, 4, 3], dtype=int64)
        """
        bounds = (1, low) if high is None else (low, high)
        return self._draw(requests.integers, size, *bounds, True)

    def tomaxint(self, size: SizesLike | None = None) -> Any:
        """Return integers spread evenly from 0 to the greatest int64.

        Args:
            size: The shape of the result.

        Returns:
            A tensor, or without `size` an int.

        Examples:
            >>> vkt.random.RandomState(1).tomaxint()
            6166467265055568178
        """
        return self.randint(2**63, size=size)

    def _draw(
        self, request: Callable[..., Request], size: Any, *values: Any, **options: Any
    ) -> Any:
        arguments = *values, *options.values()
        if size is not None or tracer() or any(map(_is_array, arguments)):
            return super()._draw(request, size, *values, **options)
        key = request, current_mode(), *options, *arguments
        first, numbers = _fetched.get(key, (0, []))
        # New arguments are checked before the stream moves.
        batch = None if numbers else request(_AHEAD, *values, **options)
        place = self._bit_generator._take(1)
        if not 0 <= place - first < len(numbers):
            batch = batch or request(_AHEAD, *values, **options)
            first, numbers = place, fill_from(batch, place).tolist()
            if len(_fetched) >= _MOST_FETCHED:
                _fetched.clear()
            _fetched[key] = first, numbers
        return numbers[place - first]

    def _result(self, samples: vTensor, size: Any) -> Any:
        return samples.item() if size is None and not samples.ndim and not tracer() else samples

    def __repr__(self) -> str:
        return f"RandomState({NAME})"


# The stream of `vkt.random`'s functions, and of dropout.
GLOBAL = RandomState()


def _is_array(argument: Any) -> bool:
    return isinstance(argument, Sized) and not isinstance(argument, (str, np.dtype))
