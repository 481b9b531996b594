"""Differentiable sums and maxima over windows along the last axes, for pooling and resizing."""

from __future__ import annotations

from math import prod
from typing import Any

from .._dtypes import DType, int32
from .._layout.geometry import Sizes
from .._numpy.arguments import cast
from .._numpy.arithmetic import add
from .._numpy.creation import zeros
from .._numpy.indexing import take_along_axis
from .._numpy.inserting import put_along_axis
from .._numpy.ranges import arange
from .._numpy.surrogates import is_taped
from .._primitives.windows import Axes, passes, routed_sums, window_maxima, window_sums
from .._tensor.tensor import vTensor, wrap
from .._tracing.tape import differentiable
from .arguments import widened

# Where more windows than this can choose one element, sorting their choices beats looking at each.
_MOST_SEARCHED = 1024


def check_channels(function: str, x: vTensor, rank: int) -> None:
    """Require channels of so many spatial axes, which are not empty, with or without a batch."""
    if x.ndim - rank not in (1, 2):
        raise ValueError(
            f"{function}: input must have {rank + 1} or {rank + 2} axes, "
            f"and has {x.ndim}: shape {x.shape}"
        )
    if 0 in x.shape[-rank:]:
        raise ValueError(f"{function}: input of shape {x.shape} has an empty spatial axis")


def _transposed(axes: Axes) -> Axes:
    return tuple(axis.transposed for axis in axes)


def _sums_pullback(g: vTensor, _: None, __: Any, x: vTensor, *, axes: Axes, dtype: DType) -> Any:
    return [sums(g, axes=_transposed(axes), dtype=x.dtype)]


@differentiable(_sums_pullback, needs_result=False)
def sums(x: vTensor, *, axes: Axes, dtype: DType) -> vTensor:
    """Return the weighted sum of each window."""
    return wrap(window_sums(x._operand, axes, dtype))


def maxima(x: vTensor, axes: Axes, *, indexed: bool) -> tuple[vTensor, ...]:
    """Return the maximum of each window, and if `indexed` its row-major place in its plane."""
    # Only the pullback and `indexed` need the places, so inference does not store them.
    return tuple(_maxima(x, axes=axes, indexed=indexed or is_taped()))


def _maxima_pullback(g: Any, result: Any, _: Any, x: vTensor, *, axes: Axes, indexed: bool) -> Any:
    return [_routed(g[0], result[1], axes=axes)]


@differentiable(_maxima_pullback)
def _maxima(x: vTensor, *, axes: Axes, indexed: bool) -> tuple[vTensor, ...]:
    found: list[vTensor] = []
    # Rows go first, so that a tie still goes to the first element in row-major order.
    for each in passes(axes, reversed(range(len(axes)))):
        x, *places = map(wrap, window_maxima(x._operand, each, indexed=indexed))
        found = [_chosen(found[0], places[0], len(axes))] if found else places
    return x, *found


def _chosen(x: vTensor, places: vTensor, rank: int) -> vTensor:
    """Return the elements at some places of their own planes."""
    return take_along_axis(_planes(x, rank), _planes(places, rank), 1).reshape(places.shape)


def _planes(x: vTensor, rank: int) -> vTensor:
    return x.reshape(prod(x.shape[:-rank]), prod(x.shape[-rank:]))


def _routed_pullback(
    g: vTensor, _: None, __: Any, x: vTensor, places: vTensor, *, axes: Axes
) -> Any:
    return [_chosen(g, places, len(axes)), None]


@differentiable(_routed_pullback, needs_result=False)
def _routed(x: vTensor, places: vTensor, *, axes: Axes) -> vTensor:
    """Return the transpose of `_chosen`: each element goes to the place that its window chose."""
    if prod(axis.longest for axis in _transposed(axes)) <= _MOST_SEARCHED:
        return wrap(routed_sums(x._operand, places._operand, _transposed(axes)))
    rank, sizes = len(axes), [axis.source for axis in axes]
    values = _planes(widened(x), rank)
    totals = zeros((len(values), prod(sizes)), values.dtype, device=x.device)
    planes = arange(len(values), dtype=int32, device=x.device)[:, None]
    add.at(totals, (planes, _planes(places, rank)), values)
    return cast(totals, x.dtype).reshape(*x.shape[:-rank], *sizes)


def _scattered_pullback(
    g: vTensor, _: None, __: Any, x: vTensor, places: vTensor, *, sizes: Sizes
) -> Any:
    return [_chosen(g, places, len(sizes)), None]


@differentiable(_scattered_pullback, needs_result=False)
def scattered(x: vTensor, places: vTensor, *, sizes: Sizes) -> vTensor:
    """Write into planes of zeros. As in PyTorch, all that share a place get its gradient."""
    rank = len(sizes)
    result = zeros((*x.shape[:-rank], *sizes), x.dtype, device=x.device)
    put_along_axis(_planes(result, rank), _planes(places, rank), _planes(x, rank), 1)
    return result
