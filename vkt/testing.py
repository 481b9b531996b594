"""NumPy's assertions, for tensors. They download their arguments, and compare on the host."""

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
    "assert_equal",
    "assert_no_warnings",
    "assert_raises",
    "assert_raises_regex",
    "assert_string_equal",
]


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
