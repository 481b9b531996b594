"""Finding and choosing elements by a condition."""

from __future__ import annotations

from .._kernels import ops
from .._tensor.tensor import vTensor
from .elementwise.calling import Value, call


def where(condition: Value, x1: Value, x2: Value, /) -> vTensor:
    """Return `x1` where the condition holds and `x2` elsewhere, with all three broadcast."""
    return call(ops.where, (condition, x1, x2), None)
