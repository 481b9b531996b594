"""The searching functions that reduce axes."""

from __future__ import annotations

from typing import SupportsIndex

from .._kernels.elementwise import ops
from .._tensor import statistics
from .._tensor.base import operand_of
from .._tensor.reductions import Axes
from .._tensor.tensor import vTensor, wrap


def argmax(x: vTensor, /, axis: SupportsIndex | None = None, *, keepdims: bool = False) -> vTensor:
    """Return the index of the first largest element, or first NaN, along `axis`.

    Without an axis it is an index into the flattened tensor. No elements is a `ValueError`.
    """
    return wrap(statistics.extreme_place(ops.maximum, operand_of(x, "argmax"), axis, keepdims))


def argmin(x: vTensor, /, axis: SupportsIndex | None = None, *, keepdims: bool = False) -> vTensor:
    """Return the index of the first smallest element, or first NaN, along `axis`.

    Without an axis it is an index into the flattened tensor. No elements is a `ValueError`.
    """
    return wrap(statistics.extreme_place(ops.minimum, operand_of(x, "argmin"), axis, keepdims))


def count_nonzero(x: vTensor, /, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Return how many elements over `axis` are not zero, as int64."""
    return wrap(statistics.nonzero_count(operand_of(x, "count_nonzero"), axis, keepdims))
