"""Repeating elements."""

from __future__ import annotations

from typing import SupportsIndex

from .._tensor import selection
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value


def repeat(x: vTensor, repeats: Value, /, axis: SupportsIndex | None = None) -> vTensor:
    """Repeat each element along an axis; with no axis, each of the flattened tensor.

    `repeats` is one count, or one for each element. Counts in a tensor make the call wait, since
    they decide the shape.
    """
    return wrap(selection.repeat(operand_of(x, "repeat"), repeats, axis))
