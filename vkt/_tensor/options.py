"""Reads NumPy's options, and refuses the values that vkt does not implement."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from .base import TensorBase

Order: TypeAlias = 'Literal["C", "F", "A", "K"] | None'


def check_option(function: str, keyword: str, value: Any, *supported: object) -> None:
    """Refuse an option's value unless it is among the supported ones, or None for the default."""
    plain = isinstance(value, (str, int, np.bool_))
    # NumPy reads where=None as False.
    if not (plain and value in supported) and (value is not None or keyword == "where"):
        raise unsupported(function, keyword, value)


def as_order(order: Order, default: str, allowed: str = "CFAK") -> str:
    """Read one of NumPy's letters for an order of elements."""
    if order is None:
        return default
    if not isinstance(order, str):
        raise TypeError(f"order must be a str, not {type(order).__name__}")
    if len(order) != 1 or order.upper() not in allowed:
        raise ValueError(f"order must be one of {', '.join(allowed)} here, not {order!r}")
    return order.upper()


def unsupported(function: str, keyword: str, value: Any) -> TypeError:
    shown = "..." if isinstance(value, (TensorBase, np.ndarray, list)) else repr(value)
    return TypeError(f"vkt's {function} does not support {keyword}={shown}")
