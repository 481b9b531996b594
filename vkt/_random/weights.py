"""Probabilities as 64-bit integers, whose sums are exact, and so alike on all devices."""

from __future__ import annotations

from typing import Any

from .._dtypes import float32, float64, int64, kind_of
from .._numpy.arguments import cast
from .._numpy.data_types import finfo
from .._promotion import floating
from .._tensor.tensor import vTensor
from .requests import read_parameter

CERTAIN = 2**62  # the weight of a probability of 1
# Outside `double` mode, a host's doubles may have been computed from float32.
_HOST_TOLERANCE = 1e-5


def read_probabilities(name: str, value: Any) -> tuple[Any, float]:
    """Return a tensor or a host array of floats, and how far from 1 rounding may take their sum."""
    p, _ = read_parameter(name, value)
    dtype = p.dtype if kind_of(p.dtype) == "f" and p.dtype.itemsize <= 8 else floating()
    if dtype != float64:
        tolerance = float(finfo(dtype).eps) ** 0.5
    else:
        tolerance = 2.0**-26 if floating() == float64 else _HOST_TOLERANCE
    if isinstance(p, vTensor):
        return cast(p, floating(dtype, float32)), tolerance
    return p.astype(float64), tolerance


def as_weights(p: Any) -> Any:
    return (p * float(CERTAIN)).astype(int64)
