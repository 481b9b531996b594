"""What the methods of `Generator` and `RandomState` are written against."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

from .._primitives.random import Request
from .._tensor.tensor import vTensor
from .streams import BitGenerator

# What a method returns: a tensor, or for `RandomState` perhaps a Python number.
Drawn = TypeVar("Drawn")


class Sampler(Generic[Drawn]):
    _bit_generator: BitGenerator

    def _sample(
        self, request: Callable[..., Request], size: Any, *values: Any, **options: Any
    ) -> vTensor:
        """Return the samples that `request` asks for, given the other arguments."""
        samples = self._bit_generator._fill(request(size, *values, **options))
        return samples if (out := options.get("out")) is None else cast("vTensor", out)

    def _draw(
        self, request: Callable[..., Request], size: Any, *values: Any, **options: Any
    ) -> Drawn:
        """As `_sample`, for samples that go straight to the caller."""
        return self._result(self._sample(request, size, *values, **options), size)

    def _result(self, samples: vTensor, size: Any) -> Drawn:
        return cast("Drawn", samples)
