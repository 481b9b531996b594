"""Text formatting.

These download what they show, and so wait for the device.
"""

from __future__ import annotations

from operator import index
from typing import Any, SupportsIndex

import numpy as np

from .._tensor import printing
from .arguments import Value, as_tensor
from .conversion import asnumpy
from .registry import export


@export
def array2string(
    a: Value,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    **options: Any,
) -> str:
    """Return a tensor's elements as text.

    Args:
        a: A tensor.
        max_line_width: Where lines break. Like the next two, it is by default the print option.
        precision: The most digits after the point.
        suppress_small: Show tiny numbers as 0, and not with an exponent.
        separator: What stands between elements.
        prefix: Text that the caller puts in front, by whose length later lines are indented.
        **options: NumPy's other options, such as `formatter`, `threshold` and `floatmode`.

    Returns:
        The text.

    Examples:
        >>> vkt.array2string(vkt.asarray([1 / 3, 2]), precision=2, separator=", ")
        '[0.33, 2.  ]'
    """
    shown = max_line_width, precision, suppress_small, separator, prefix
    return np.array2string(asnumpy(a), *shown, **options)


@export
def array_str(
    a: Value,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `str(a)` under some print options.

    Args:
        a: A tensor.
        max_line_width: Where lines break.
        precision: The most digits after the point.
        suppress_small: Show tiny numbers as 0, and not with an exponent.

    Returns:
        The text.

    Examples:
        >>> vkt.array_str(vkt.asarray([1 / 3, 2]), precision=1)
        '[0.3 2. ]'
    """
    with np.printoptions(precision, linewidth=max_line_width, suppress=suppress_small):
        return printing.as_str(as_tensor(a, "array_str")._operand)


@export
def array_repr(
    arr: Value,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `repr(arr)` under some print options.

    Args:
        arr: A tensor.
        max_line_width: Where lines break.
        precision: The most digits after the point.
        suppress_small: Show tiny numbers as 0, and not with an exponent.

    Returns:
        The text.

    Examples:
        >>> vkt.array_repr(vkt.asarray([1 / 3, 2]), precision=1)
        'vTensor([0.3, 2. ], dtype=float32)'
    """
    with np.printoptions(precision, linewidth=max_line_width, suppress=suppress_small):
        return printing.as_repr(as_tensor(arr, "array_repr")._operand)


@export
def format_float_positional(x: Value, *args: Any, **options: Any) -> str:
    """Return a float as text with no exponent.

    Args:
        x: A number, or a 0-d tensor.
        *args: As for NumPy's function, from `precision` on.
        **options: The same, by name.

    Returns:
        By default, the shortest text that tells the number from others of its dtype.

    Examples:
        >>> vkt.format_float_positional(vkt.asarray(1e-5))
        '0.00001'
    """
    return np.format_float_positional(_scalar(x), *args, **options)


@export
def format_float_scientific(x: Value, *args: Any, **options: Any) -> str:
    """Return a float as text with an exponent.

    Args:
        x: A number, or a 0-d tensor.
        *args: As for NumPy's function, from `precision` on.
        **options: The same, by name.

    Returns:
        By default, the shortest text that tells the number from others of its dtype.

    Examples:
        >>> vkt.format_float_scientific(vkt.asarray(1250.0))
        '1.25e+03'
    """
    return np.format_float_scientific(_scalar(x), *args, **options)


def _scalar(x: Value) -> Any:
    return asnumpy(x)[()]


@export
def binary_repr(num: SupportsIndex, width: int | None = None) -> str:
    """Return an integer's binary digits.

    Args:
        num: An integer, or a 0-d tensor of one.
        width: How many digits. With it, a negative number is given in two's complement.

    Returns:
        The digits.

    Examples:
        >>> vkt.binary_repr(-3, width=5)
        '11101'
    """
    return np.binary_repr(index(num), width)


@export
def base_repr(number: SupportsIndex, base: int = 2, padding: int = 0) -> str:
    """Return an integer's digits in any base.

    Args:
        number: An integer, or a 0-d tensor of one.
        base: From 2 to 36.
        padding: How many zeros to put in front.

    Returns:
        The digits.

    Examples:
        >>> vkt.base_repr(255, 16)
        'FF'
    """
    return np.base_repr(index(number), base, padding)
