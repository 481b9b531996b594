"""Refuses the values of NumPy's options that vkt does not implement."""

from __future__ import annotations

from typing import Any

import numpy as np

from .base import TensorBase


def check_option(function: str, keyword: str, value: Any, *supported: object) -> None:
    """Refuse an option's value unless it is among the supported ones, or None for the default."""
    plain = isinstance(value, (str, int, np.bool_))
    # NumPy reads where=None as False.
    if not (plain and value in supported) and (value is not None or keyword == "where"):
        raise unsupported(function, keyword, value)


def unsupported(function: str, keyword: str, value: Any) -> TypeError:
    shown = "..." if isinstance(value, (TensorBase, np.ndarray, list)) else repr(value)
    return TypeError(f"vkt's {function} does not support {keyword}={shown}")
