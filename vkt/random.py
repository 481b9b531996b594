"""Random sampling on the device. A seed gives the same bits on every device.

The generator is Philox4x32-10. Each element, in row-major order, takes the next block of the
stream, so two samples of 5 elements give what one of 10 would. These are not NumPy's own numbers.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

import numpy as np

from ._dtypes import DTypeLike, int64
from ._layout.geometry import SizesLike
from ._numpy import sampling as _sampling
from ._primitives import random as _random
from ._primitives.inputs import device_of as _device_of
from ._tensor.tensor import vTensor, wrap
from ._tracing import tracer
from ._tracing.scalars import Varying

if TYPE_CHECKING:
    from ._numpy.arguments import Value
    from ._vulkan.device import DeviceLike

    _Seed: TypeAlias = "int | Sequence[int] | np.random.SeedSequence | None"

__all__ = ["Generator", "default_rng"]

# One for all generators, so that they can be copied and pickled.
_lock = threading.Lock()


class Generator:
    """A stream of random numbers, which threads may share. `default_rng` makes one.

    Without `size`, a sample is a 0-d tensor, or has the shape that its parameters broadcast to.
    Floats are float32 unless `dtype`, `out` or a float64 array among the parameters says otherwise.

    Args:
        seed: A non-negative integer of any size, a sequence of them, or NumPy's `SeedSequence`.
            Without one the operating system supplies it.

    Differences from NumPy:
        The bits come from Philox4x32-10, so a seed gives other numbers than in NumPy.

    Examples:
        >>> vkt.random.Generator(1).integers(10, size=4)
        vTensor([6, 1, 7, 5], dtype=int64)
    """

    def __init__(self, seed: _Seed = None) -> None:
        if seed is not None and (tracing := tracer()):
            tracing.generators.add(self)
        if not isinstance(seed, np.random.SeedSequence):
            seed = np.random.SeedSequence(seed)
        self._key, self._stream = map(int, seed.generate_state(2, np.uint64))
        self._position = 0

    def random(
        self,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        out: vTensor | None = None,
        *,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return floats spread evenly over [0, 1).

        Args:
            size: The shape of the result.
            dtype: A real floating-point dtype.
            out: A tensor to fill, in place of a new one.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).random(2)
            vTensor([0.48536515, 0.4254793 ], dtype=float32)
        """
        return self._sample(_sampling.fractions(size, dtype, out, device), out)

    def uniform(
        self,
        low: Value = 0.0,
        high: Value = 1.0,
        size: SizesLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return floats spread evenly over [low, high).

        Args:
            low: The lower bound: a number, an array or a tensor.
            high: The upper bound. The order of bounds in tensors is not checked.
            size: The shape of the result.
            dtype: A real floating-point dtype.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).uniform(0, [10, 100]).round(1)
            vTensor([ 4.9, 42.5], dtype=float32)
        """
        return self._sample(_sampling.uniform(low, high, size, dtype, device))

    def standard_normal(
        self,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        out: vTensor | None = None,
        *,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return normally distributed floats with mean 0 and standard deviation 1.

        Args:
            size: The shape of the result.
            dtype: A real floating-point dtype.
            out: A tensor to fill, in place of a new one.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).standard_normal(3).round(2)
            vTensor([0.6 , 1.25, 0.72], dtype=float32)
        """
        return self._sample(_sampling.standard_normal(size, dtype, out, device), out)

    def normal(
        self,
        loc: Value = 0.0,
        scale: Value = 1.0,
        size: SizesLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return normally distributed floats: `loc + scale * standard_normal()`.

        Args:
            loc: The mean: a number, an array or a tensor.
            scale: The standard deviation. The sign of one in a tensor is not checked.
            size: The shape of the result.
            dtype: A real floating-point dtype.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).normal(100, 15, 3).round()
            vTensor([109., 119., 111.], dtype=float32)
        """
        return self._sample(_sampling.normal(loc, scale, size, dtype, device))

    def integers(
        self,
        low: SupportsIndex,
        high: SupportsIndex | None = None,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = int64,
        endpoint: bool = False,
        *,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return integers spread evenly over [low, high).

        Args:
            low: The least value; or without `high`, the end of a range from 0.
            high: The end of the range.
            size: The shape of the result.
            dtype: An integer dtype, or bool.
            endpoint: Include the end.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Differences from NumPy:
            The bounds are single numbers, not arrays.

        Examples:
            >>> vkt.random.default_rng(1).integers(1, 6, 5, endpoint=True)
            vTensor([5, 2, 5, 4, 3], dtype=int64)
        """
        dtype = int64 if dtype is None else dtype
        device = _device_of(low, high) if device is None else device
        return self._sample(_sampling.integers(low, high, size, dtype, endpoint, device))

    def _sample(self, request: _random.Request, out: vTensor | None = None) -> vTensor:
        count = request.out.geometry.size
        if (tracing := tracer()) and self not in tracing.generators:
            start: bytes = Varying.of(tracing.scalars.append(self._advance, count), 16)
        else:
            start = self._advance(count)
        _random.sample(request, self._key, start)
        return wrap(request.out) if out is None else out

    def _advance(self, count: int) -> bytes:
        """Take this many blocks of the stream, and return the number of the first."""
        with _lock:
            start = self._position
            self._position += count
        return (self._stream << 64 | start % 2**64).to_bytes(16, "little")

    def __repr__(self) -> str:
        return "Generator(Philox4x32-10)"


def default_rng(seed: _Seed | Generator = None) -> Generator:
    """Return a generator for a seed.

    Args:
        seed: A seed, as `Generator` takes it; or a generator, which is returned as it is.

    Returns:
        A generator. A seed gives the same bits on every device.

    Examples:
        >>> rng = vkt.random.default_rng(42)
        >>> rng.integers(100, size=3)
        vTensor([90,  7,  9], dtype=int64)
    """
    return seed if isinstance(seed, Generator) else Generator(seed)
