"""Where each estimator of a quantile reads a sorted row.

The arithmetic runs on NumPy's arrays where the host knows the count and the fractions, and on
tensors otherwise. So it uses only operators, methods and ufuncs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import default_float, float32, float64, int32, int64, uint32
from .._tensor.tensor import vTensor
from .._vulkan.device import Device
from .creation import asarray
from .surrogates import differentiated_as


class Method(NamedTuple):
    """An estimator, whose virtual index is `(count + extra) * q + slope * q + offset`.

    A discontinuous one has a `rule`, from the whole and the fractional part of that index to the
    share of the next element. If the rule gives bools, it picks an element as it is.
    """

    extra: int
    offset: float
    slope: float = 0
    rule: Callable[[Any, Any], Any] | None = None


METHODS = {
    "inverted_cdf": Method(0, -1, rule=lambda _, part: part > 0),
    "averaged_inverted_cdf": Method(0, -1, rule=lambda _, part: 0.5 + 0.5 * (part > 0)),
    "closest_observation": Method(0, -1.5, rule=lambda whole, part: (part > 0) | (whole & 1 == 0)),
    "interpolated_inverted_cdf": Method(0, -1),
    "hazen": Method(0, -1 / 2),
    "weibull": Method(1, -1),
    "linear": Method(-1, 0),
    "median_unbiased": Method(0, -2 / 3, slope=1 / 3),
    "normal_unbiased": Method(0, -5 / 8, slope=1 / 4),
    "lower": Method(-1, 0, rule=lambda _, part: part < 0),
    "higher": Method(-1, 0, rule=lambda _, part: part > 0),
    "midpoint": Method(-1, 0, rule=lambda _, part: 0.5 * (part > 0)),
    "nearest": Method(-1, 0, rule=lambda whole, part: part + 0.25 * (whole & 1 == 1) > 0.5),
}


def neighbours(method: Method, count: int | vTensor, q: Any, device: Device) -> tuple[Any, ...]:
    """Return the indices of the elements below and above each quantile, and the latter's share.

    The share is None where the first index is the answer.
    """
    if q.dtype.kind in "biu":
        q = q * 1.0
    if isinstance(count, int) and isinstance(q, np.ndarray) and q.dtype == float64:
        product = (count + method.extra) * q
        halves = np.rint(2 * product).astype(int64)
        excess = product - halves / 2
    else:
        halves, excess = _exact_product(count + method.extra, q, device)
        q = asarray(q, excess.dtype, device=device)
    if method.rule:  # only the side matters, and it must outlast the rounding of the next sum
        excess = 0.25 * (excess > 0) - 0.25 * (excess < 0)
    rest = 0.5 * (halves & 1 == 1) + method.offset + excess + method.slope * q
    carry = np.floor(rest)
    whole, share = (halves >> 1) + carry.astype(int32), rest - carry
    if method.rule:
        share = method.rule(whole, share)
    elif isinstance(q, vTensor):
        share = differentiated_as(share, lambda: (count + method.extra) * q + method.slope * q)
    if share.dtype.kind == "b":
        return _within(whole + share, count), None, None
    return _within(whole, count), _within(whole + 1, count), share


def _within(index: Any, count: int | vTensor) -> Any:
    return index.clip(None, count - 1).clip(0, None)


def _exact_product(count: int | vTensor, q: Any, device: Device) -> tuple[vTensor, vTensor]:
    """Return `count * q` as the nearest whole number of halves, and the excess over those.

    float32 cannot count past 2**24, so this multiplies in fixed point, with two words of 32 bits.
    """
    precision = float64 if q.dtype == float64 else float32
    is_double = isinstance(q, vTensor) and precision == float64
    scaled = q.astype(precision) * 2.0**32
    words = scaled.astype(int64), ((scaled - np.floor(scaled)) * 2.0**32).astype(int64)
    high, low = (asarray(word, device=device) * count for word in words)
    high += low >> 32
    halves = (high + 2**30) >> 31
    excess = ((high - (halves << 31)) << 32) + (low & 2**32 - 1)
    excess = excess.astype(float64 if is_double else default_float()) * 2.0**-64
    # A product in the precision of `q` drops an excess of up to half an ulp, so that 10 * 0.1 is 1.
    magnitude = ((high >> 31).astype(uint32).astype(float32) / 2).clip(0.25)
    power_of_two = (magnitude.view(int32) & 0x7F800000).view(float32)
    half_ulp = power_of_two * float(np.finfo(precision).eps / 2)
    return halves, excess * (abs(excess) > half_ulp.clip(None, 2.0**-10))
