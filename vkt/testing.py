"""Comparisons in ulps, and NumPy's assertions. They download tensors, and compare on the host."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.testing import (
    assert_,
    assert_allclose,
    assert_approx_equal,
    assert_array_almost_equal,
    assert_array_almost_equal_nulp,
    assert_array_equal,
    assert_array_less,
    assert_array_max_ulp,
    assert_no_warnings,
    assert_raises,
    assert_raises_regex,
    assert_string_equal,
)

from ._dtypes import Array
from ._interop import differences as _differences
from ._tensor.tensor import vTensor

__all__ = [
    "assert_",
    "assert_allclose",
    "assert_almost_equal",
    "assert_approx_equal",
    "assert_array_almost_equal",
    "assert_array_almost_equal_nulp",
    "assert_array_equal",
    "assert_array_less",
    "assert_array_max_ulp",
    "assert_close",
    "assert_equal",
    "assert_no_warnings",
    "assert_raises",
    "assert_raises_regex",
    "assert_string_equal",
    "ulp_distance",
]


def assert_close(
    actual: Any, expected: Any, *, ulps: Any = 0, rtol: Any = 0, atol: Any = 0, err_msg: str = ""
) -> None:
    """Raise an `AssertionError` that says where two arrays differ, if they do.

    An element passes if it is within `ulps`, as `ulp_distance` counts them, or within
    `atol + rtol * abs(expected)`. The float nearest to a wider `expected` always passes. No
    tolerance excuses a NaN or an infinity on one side alone.

    The message has the count, the worst and the first few elements, and any pattern in where they
    are or what they hold.

    Args:
        actual: A tensor or an array.
        expected: What it should be, in any dtype: of the same shape, or a scalar.
        ulps: The distance allowed, in units in the last place of `actual`'s dtype. For integers
            that unit is 1. Each tolerance is a number, or an array that broadcasts to the shape.
        rtol: The error allowed, relative to `expected`.
        atol: The absolute error allowed, which a sum that cancels to nearly 0 needs.
        err_msg: Text to start the message with.

    Examples:
        >>> x = np.linspace(0, 1, 100, dtype=np.float32)
        >>> vkt.testing.assert_close(vkt.exp(vkt.asarray(x)), np.exp(x.astype(float)), ulps=4)
        >>> vkt.testing.assert_close(vkt.asarray([1, 2, 0, 0]), [1, 2, 3, 4])
        Traceback (most recent call last):
        AssertionError: 2 of 4 int64 elements differ
                 index  actual  expected  error  ulps
          worst    [3]       0         4      4     4
          first    [2]       0         3      3     3
                   [3]       0         4      4     4
        They are all of [2:4] in shape (4,).
        Along axis 0: only the last 2 of 4, from 2.
        Each is 0, as if never written.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    actual, expected, ulps, rtol, atol = map(_on_host, (actual, expected, ulps, rtol, atol))
    try:
        found: object = _differences.differences(actual, expected, ulps=ulps, rtol=rtol, atol=atol)
    except _differences.ShapeError as error:
        found = error
    if found:
        raise AssertionError(f"{err_msg}: {found}" if err_msg else str(found))


def ulp_distance(actual: Any, expected: Any) -> Array:
    """Return how many values of `actual`'s dtype lie from each of its elements to `expected`.

    Neighbouring floats are 1 apart, subnormals too, and a wider `expected` gives fractions. The two
    zeros are equal, and so are all NaNs. An infinity equals itself and what overflows to it; from
    all else it is infinitely far, as a NaN is. A complex number has the distance of its worse part.
    Integers are subtracted exactly.

    Args:
        actual: A tensor or an array.
        expected: The reference, in any dtype: of the same shape, or a scalar.

    Returns:
        A NumPy array of float64, of `actual`'s shape.

    Examples:
        >>> x = vkt.asarray([1, 2048, 0], dtype=vkt.float16)
        >>> vkt.testing.ulp_distance(x, [1, 2049, 2.0**-24]).tolist()
        [0.0, 0.5, 1.0]
    """
    return _differences.ulp_distance(_on_host(actual), _on_host(expected))


def assert_equal(actual: Any, desired: Any, *args: Any, **options: Any) -> None:
    """Raise an `AssertionError` unless two values are equal. A NaN equals a NaN.

    Args:
        actual: A tensor or a number, or lists, tuples and dicts of them.
        desired: What it should be.
        *args: As for NumPy's function: `err_msg` and `verbose`.
        **options: The same, by name.

    Examples:
        >>> vkt.testing.assert_equal({"a": vkt.arange(2)}, {"a": [0, 1]})
    """
    np.testing.assert_equal(_on_host(actual), _on_host(desired), *args, **options)


def assert_almost_equal(actual: Any, desired: Any, *args: Any, **options: Any) -> None:
    """Raise an `AssertionError` unless two values agree to some decimals.

    Args:
        actual: A tensor or a number.
        desired: What it should be.
        *args: As for NumPy's function: `decimal`, which is 7 by default, `err_msg` and `verbose`.
        **options: The same, by name.

    Examples:
        >>> vkt.testing.assert_almost_equal(vkt.ones(2) / 3, [0.333, 0.333], decimal=3)
    """
    np.testing.assert_almost_equal(_on_host(actual), _on_host(desired), *args, **options)


def _on_host(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _on_host(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [_on_host(each) for each in value]
    return value.numpy()[()] if isinstance(value, vTensor) else value
