"""Random numbers, drawn on the device. A seed gives the same bits on every device.

The generator is Philox4x32-10. Each element drawn, in row-major order, takes the next block of the
stream, so two draws of 5 elements give what one of 10 would. These are not NumPy's own numbers.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

import numpy as np

from ._dtypes import DTypeLike, int64
from ._kernels.elementwise.evaluation import evaluate
from ._layout.geometry import SizesLike, row_major
from ._storage.operand import Counter, Scalar
from ._tensor import draws as _draws
from ._tensor.elementwise import device_of as _device_of
from ._tensor.tensor import vTensor, wrap
from ._tracing import tracer
from ._tracing.scalars import Varying

if TYPE_CHECKING:
    from ._api.elementwise.calling import Value
    from ._vulkan.device import DeviceLike

    _Seed: TypeAlias = "int | Sequence[int] | np.random.SeedSequence | None"

__all__ = ["Generator", "default_rng"]

# One for all generators, so that they can be copied and pickled.
_lock = threading.Lock()
_BLOCK = np.dtype("V16")


class Generator:
    """A stream of random numbers, which threads may share. `default_rng` makes one.

    Without `size`, a draw is a 0-d tensor, or has the shape that its parameters broadcast to.
    Floats are float32 unless `dtype`, `out` or a float64 array among the parameters says otherwise.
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
        """Return floats spread evenly over [0, 1)."""
        return self._take(_draws.fractions(size, dtype, out, device), out)

    def uniform(
        self,
        low: Value = 0.0,
        high: Value = 1.0,
        size: SizesLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return floats spread evenly over [low, high). Bounds in tensors are not checked."""
        return self._take(_draws.uniform(low, high, size, dtype, device))

    def standard_normal(
        self,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        out: vTensor | None = None,
        *,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return normally distributed floats with mean 0 and standard deviation 1."""
        return self._take(_draws.standard_normal(size, dtype, out, device), out)

    def normal(
        self,
        loc: Value = 0.0,
        scale: Value = 1.0,
        size: SizesLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike = None,
    ) -> vTensor:
        """Return `loc + scale * standard_normal()`. A scale in a tensor is not checked."""
        return self._take(_draws.normal(loc, scale, size, dtype, device))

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
        """Return integers from [low, high), or [0, low) alone. `endpoint` includes the end."""
        dtype = int64 if dtype is None else dtype
        device = _device_of(low, high) if device is None else device
        return self._take(_draws.integers(low, high, size, dtype, endpoint, device))

    def _take(self, draw: _draws.Draw, out: vTensor | None = None) -> vTensor:
        expression, target, parameters = draw
        geometry = row_major(target.geometry.sizes)
        if (tracing := tracer()) and self not in tracing.generators:
            start: bytes = Varying.of(tracing.scalars.append(self._advance, geometry.size), 16)
        else:
            start = self._advance(geometry.size)
        block, key = Scalar(start, _BLOCK), _draws.word(self._key)
        evaluate(expression, target, Counter(geometry), block, key, *parameters)
        return wrap(target) if out is None else out

    def _advance(self, count: int) -> bytes:
        """Take this many blocks of the stream, and return the number of the first."""
        with _lock:
            start = self._position
            self._position += count
        return (self._stream << 64 | start % 2**64).to_bytes(16, "little")

    def __repr__(self) -> str:
        return "Generator(Philox4x32-10)"


def default_rng(seed: _Seed | Generator = None) -> Generator:
    """Return a generator for a seed: a non-negative integer of any size, or a sequence of them.

    Without one the operating system supplies it. A generator is returned as it is.
    """
    return seed if isinstance(seed, Generator) else Generator(seed)
