"""Sums of products that are not yet rounded, so that a layer can add to them first."""

from __future__ import annotations

from .._kernels.elementwise.values import accumulator_of
from .._kernels.matmul.contraction import contract
from .._layout.views import broadcast_sizes
from .._promotion import result_type
from .._storage.operand import Operand, scratch


def wide_products(a: Operand, b: Operand) -> Operand:
    """Return the sums of `a * b` along the last axis, in float32 if both are half floats."""
    sizes = broadcast_sizes(a.geometry.sizes, b.geometry.sizes)[:-1]
    out = scratch(a, sizes, accumulator_of(result_type(a.dtype, b.dtype)))
    contract(out, a, b, unrounded=True)
    return out
