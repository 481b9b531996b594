"""Tests of whole axes for truth."""

from __future__ import annotations

from .._kernels.elementwise import ops
from .._tensor import statistics
from .._tensor.base import operand_of
from .._tensor.reductions import Axes
from .._tensor.tensor import vTensor, wrap


def all(x: vTensor, /, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Tell whether no element over `axis` is zero."""
    return wrap(statistics.truth(ops.logical_and, operand_of(x, "all"), axis, keepdims))


def any(x: vTensor, /, axis: Axes = None, *, keepdims: bool = False) -> vTensor:
    """Tell whether some element over `axis` is not zero."""
    return wrap(statistics.truth(ops.logical_or, operand_of(x, "any"), axis, keepdims))
