"""The derivatives of reductions."""

from __future__ import annotations

from math import prod
from typing import Any

from ...._layout.geometry import Sizes, as_axes
from ...._primitives import ops
from ...._primitives.reduction import reduce_by, reduce_mean
from ...._tensor.tensor import vTensor
from ..registry import defvjp


def _kept(g: vTensor, x_shape: Sizes, axis: Any) -> vTensor:
    """Give a result's cotangent the reduced axes back, with size 1."""
    axes = range(len(x_shape)) if axis is None or not x_shape else as_axes(axis, len(x_shape))
    return g.reshape([1 if k in axes else size for k, size in enumerate(x_shape)])


defvjp(reduce_by, ops.add, x=_kept)
defvjp(reduce_mean, x=lambda g, x_shape, axis: _kept(g, x_shape, axis) / (prod(x_shape) // g.size))
