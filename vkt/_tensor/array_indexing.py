"""Indexing with integer arrays and masks."""

from typing import Any

from .._kernels.operand import Operand


def read(operand: Operand, key: Any) -> Operand:
    raise TypeError("arrays, lists and masks are not supported as indices")


def write(operand: Operand, key: Any, value: Any) -> None:
    raise TypeError("arrays, lists and masks are not supported as indices")
