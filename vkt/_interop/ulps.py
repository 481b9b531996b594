"""How far apart two arrays' elements are, exactly, in the units of the first one's dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dtypes import Array, DType, kind_of


def float_info(dtype: DType) -> Any:
    if dtype.kind != "V":
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


def widened(array: Array) -> Array:
    return array.astype("f8" if array.dtype.kind == "V" else np.result_type("f8", array.dtype))


def errors(a: Array, b: Array) -> tuple[Array, Array]:
    """Return the absolute errors, and those in ulps. A complex number has its worse part's ulps."""
    if "c" in (a.dtype.kind, b.dtype.kind):
        real, imaginary = errors(a.real, b.real), errors(a.imag, b.imag)
        return np.hypot(real[0], imaginary[0]), np.maximum(real[1], imaginary[1])
    if kind_of(a.dtype) != "f":
        (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
        error = abs((a_high - b_high) + (a_low - b_low))
        error[np.isnan(error)] = np.inf
        return error, error
    info = float_info(a.dtype)
    x, y = widened(a), widened(b)
    (x_binade, x_steps), (y_binade, y_steps) = _position(x, info), _position(y, info)
    error = abs(x - y)
    distance = abs((x_binade - y_binade) * 2.0**info.nmant + (x_steps - y_steps))
    special = ~(np.isfinite(x) & np.isfinite(y))
    if special.any():
        x, y = x[special], y[special]
        # From half an ulp past the largest float, the nearest value is infinity.
        overflows = abs(y) - float(info.max) >= 2.0 ** (info.maxexp - info.nmant - 2)
        same = (x == np.where(overflows, y * np.inf, y)) | np.isnan(x) & np.isnan(y)
        error[special] = distance[special] = np.where(same, 0, np.inf)
    return error, distance


def _position(x: Array, info: Any) -> tuple[Array, Array]:
    """Return a float's place among those of its dtype, as whole binades and further steps.

    Their sum would not be exact for float64. Subnormals share the lowest binade's spacing.
    """
    exponent = np.frexp(np.maximum(abs(x), info.tiny.astype(x.dtype)))[1] - 1
    return np.copysign(exponent - info.minexp, x), np.ldexp(x, info.nmant - exponent)


def _halves(array: Array) -> tuple[Array, Array]:
    """Return two floats whose sum is exactly each element, even a 64-bit integer."""
    kind = array.dtype.kind
    wide = array.astype(f"{kind}8") if kind in "iu" else widened(array)
    low = np.fmod(wide, wide.dtype.type(1 << 32))
    return widened(wide - low), widened(low)
