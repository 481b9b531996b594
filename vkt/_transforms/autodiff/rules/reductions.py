"""The derivatives of reductions and of sorting."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf, prod
from typing import Any

from ...._dtypes import DType, int64
from ...._layout.geometry import Sizes, as_axes
from ...._numpy.arguments import cast
from ...._numpy.common_dtype import widened
from ...._numpy.creation import empty
from ...._numpy.exponents import exp, exp2
from ...._numpy.inserting import put_along_axis
from ...._numpy.logic import isnan
from ...._numpy.manipulation import moveaxis
from ...._numpy.searching import where
from ...._numpy.sums import cumulative_prod
from ...._primitives import ops
from ...._primitives.reduction import reduce_by, reduce_mean, variance
from ...._primitives.sorting import sorted_along
from ...._tensor.tensor import vTensor
from ..registry import defvjp
from .elementwise import conjugated

EXTREMES = ops.maximum, ops.minimum, ops.fmax, ops.fmin


def is_same(x: vTensor, extreme: vTensor) -> vTensor:
    return (x == extreme) | (isnan(x) & isnan(extreme))


def _axes(shape: Sizes, axis: Any) -> Sizes:
    return tuple(range(len(shape))) if axis is None or not shape else as_axes(axis, len(shape))


def _kept(g: vTensor, x_shape: Sizes, axis: Any) -> vTensor:
    """Give a result, or its cotangent, the reduced axes back, with size 1."""
    axes = _axes(x_shape, axis)
    return g.reshape([1 if k in axes else size for k, size in enumerate(x_shape)])


def _mean(g: vTensor, x_shape: Sizes, axis: Any) -> vTensor:
    return widened(_kept(g, x_shape, axis)) / (prod(x_shape) // g.size)


def _extreme(g: vTensor, x: vTensor, axis: Any, result: vTensor) -> vTensor:
    """The elements that tie for it share the cotangent evenly."""
    wins = is_same(cast(x, result.dtype), _kept(result, x.shape, axis))
    g = widened(_kept(g, x.shape, axis))
    return where(wins, g / wins.sum(_axes(x.shape, axis), g.real.dtype, keepdims=True), 0)


def _product(g: vTensor, x: vTensor, axis: Any, dtype: DType) -> vTensor:
    """Multiply the elements before each by those after it, since a division would fail at 0."""
    axes = _axes(x.shape, axis)
    last = tuple(range(-len(axes), 0))
    moved = moveaxis(widened(cast(x, dtype)), axes, last)
    rows = moved.reshape(g.size, -1)
    before = cumulative_prod(rows[:, :-1], axis=1, include_initial=True)
    after = cumulative_prod(rows[:, :0:-1], axis=1, include_initial=True)[:, ::-1]
    return moveaxis((g.reshape(-1, 1) * (before * after)).reshape(moved.shape), last, axes)


def _log_sum(
    power: Callable[[vTensor], vTensor], g: vTensor, x: vTensor, axis: Any, result: vTensor
) -> vTensor:
    """The weights would add up to 1 as they are, but for the rounding of a large result."""
    weights = power(widened(x) - _kept(result, x.shape, axis))
    total = weights.sum(_axes(x.shape, axis), keepdims=True)
    return weights * (_kept(g, x.shape, axis) / total)


def _length(g: vTensor, x: vTensor, axis: Any, result: vTensor) -> vTensor:
    """As for a norm, the gradient at the origin is 0."""
    length = _kept(where(result == 0, inf, result), x.shape, axis)
    return _kept(g, x.shape, axis) * (widened(x) / length)


def _variance(
    g: vTensor, x: vTensor, axis: Any, freedom: float, root: bool, result: vTensor
) -> vTensor:
    x, g = widened(x), widened(g)
    g = g / where(result == 0, inf, result) if root else g * 2
    deviations = x - x.mean(_axes(x.shape, axis), keepdims=True)
    return conjugated(deviations) * _kept(g / freedom, x.shape, axis)


def _unsorted(g: tuple[vTensor, None], axis: int, result: list[vTensor]) -> vTensor:
    found = empty(g[0].shape, g[0].dtype, device=g[0].device)
    put_along_axis(found, cast(result[1], int64), g[0], axis)
    return found


defvjp(reduce_by, ops.add, x=_kept)
defvjp(reduce_by, ops.multiply, x=_product)
defvjp(reduce_by, ops.hypot, x=_length)
defvjp(reduce_by, ops.logaddexp, x=partial(_log_sum, exp))
defvjp(reduce_by, ops.logaddexp2, x=partial(_log_sum, exp2))
for _op in EXTREMES:
    defvjp(reduce_by, _op, x=_extreme)
defvjp(reduce_mean, x=_mean)
defvjp(variance, x=_variance)
defvjp(sorted_along, x=_unsorted)
