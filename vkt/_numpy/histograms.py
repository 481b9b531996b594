"""Histograms."""

from __future__ import annotations

from math import prod
from operator import index
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from .._dtypes import DType, default_float, int64, part_of, uint8
from .._primitives.counting import tally
from .._promotion import result_type
from .._tensor.tensor import vTensor, wrap
from .._tracing import tracer
from .arguments import Value, as_tensor, as_tensors, cast, raise_if
from .arithmetic import add
from .bins import Bins, as_edges, bins_for, refuse, search
from .creation import zeros
from .registry import export
from .searching import where

_Range: TypeAlias = "tuple[Any, Any] | list[Any] | vTensor | None"


@export
def bincount(x: Value, /, weights: Value | None = None, minlength: SupportsIndex = 0) -> vTensor:
    """Count how often each integer occurs. This waits for the largest, which sets the length.

    Under `jit` the length is `minlength`, and a value past it is a `ValueError` at the next wait.

    Args:
        x: A vector of integers that are not negative.
        weights: What each counts for, in place of 1.
        minlength: The least length of the result.

    Returns:
        The int64 counts of 0, 1, 2 and so on; or the sums of their weights, as floats.

    Examples:
        >>> vkt.bincount(vkt.asarray([1, 3, 1]))
        vTensor([0, 2, 0, 1], dtype=int64)
    """
    has_dtype, x, size = hasattr(x, "dtype"), as_tensor(x, "bincount", weights), index(minlength)
    if x.ndim != 1:
        raise ValueError(f"bincount takes a vector, not shape {x.shape}")
    if x.dtype.kind not in "biu" and (x.size or has_dtype):
        raise TypeError(f"bincount counts integers, not {x.dtype}")
    if size < 0:
        raise ValueError(f"minlength must not be negative, and is {size}")
    w = _as_weights("bincount", weights, x)
    if w is not None and w.dtype.kind == "c":
        raise TypeError(f"the weights of bincount must be real, not {w.dtype}")
    if size and tracer():
        message = "under jit, bincount takes only values from 0 to below minlength"
        raise_if((x < 0) | (x >= size), ValueError, message)
    elif x.size:
        least, most = map(int, (x.min(), x.max()))
        if least < 0:
            raise ValueError(f"bincount takes no negative values, such as {least}")
        size = max(size, most + 1)
    x = x if x.dtype.kind in "iu" else cast(x, int64)
    if w is None or not x.size:  # as in NumPy, no weights at all give integers
        return _totals(x, size, None)
    return _totals(x, size, cast(w, _at_least_default(w.dtype)))


@export
def digitize(x: Value, bins: Value, right: bool = False) -> vTensor:
    """Return the number of the bin that each value is in. Before the first edge it is 0.

    Args:
        x: A tensor, an array, a number or nested lists.
        bins: The edges, in rising or falling order. If they are a tensor that is in neither, the
            next wait raises the `ValueError`.
        right: Whether a bin includes its greater edge, and not its lesser.

    Returns:
        The int64 numbers, in the shape of `x`.

    Examples:
        >>> vkt.digitize(vkt.asarray([-1.0, 0.0, 2.5, 9.0]), [0, 1, 5])
        vTensor([0, 1, 2, 3], dtype=int64)
    """
    x = _as_real("digitize", x, bins)
    edges = as_edges("digitize", bins, x)
    rises, falls = (edges[:-1] < edges[1:]).any(), (edges[:-1] > edges[1:]).any()
    refuse(rises & falls, "the bins of digitize must increase or decrease monotonically")
    if isinstance(edges, vTensor):
        found = search(where(falls, edges[::-1], edges), x, right=not right)
        return where(falls, edges.size - found, found)
    found = search(edges[::-1] if falls else edges, x, right=not right)
    return len(edges) - found if falls else found


@export
def histogram_bin_edges(
    a: Value, bins: Any = 10, range: _Range = None, weights: Value | None = None
) -> vTensor:
    """Return the edges that `histogram` would use. It waits where that does.

    Args:
        a: The values, of any shape.
        bins: How many bins of equal width; or their edges, in rising order; or the name of a rule
            for their number: "auto", "fd", "doane", "scott", "stone", "rice", "sturges" or "sqrt".
        range: The first and the last edge; by default the least and the greatest value.
        weights: Only checked: they have the shape of `a`, and no rule takes them.

    Returns:
        The edges, one more than there are bins.

    Examples:
        >>> vkt.histogram_bin_edges(vkt.asarray([0.0, 3.0]), 2)
        vTensor([0. , 1.5, 3. ], dtype=float32)
    """
    return _binned("histogram_bin_edges", a, bins, range, weights)[2].edges


@export
def histogram(
    a: Value,
    bins: Any = 10,
    range: _Range = None,
    density: bool | None = None,
    weights: Value | None = None,
) -> tuple[vTensor, vTensor]:
    """Count the values in each bin. A bin includes its lower edge, and the last its upper one too.

    Given edges, or a number of bins and a range, it does not wait; if those are tensors, the next
    wait raises any `ValueError`. Else it waits for the data's range, which under `jit` only floats
    can do without. A rule for the number of bins always waits.

    Args:
        a: The values, of any shape. Those outside the edges, and NaNs, are left out.
        bins: How many bins of equal width; or their edges, in rising order; or the name of a rule
            for their number: "auto", "fd", "doane", "scott", "stone", "rice", "sturges" or "sqrt".
        range: The first and the last edge; by default the least and the greatest value.
        density: Divide by each bin's width and by the total, so that the integral is 1.
        weights: What each value counts for, in the shape of `a`.

    Returns:
        The int64 counts, or sums in the weights' dtype, or densities; and the edges.

    Differences from NumPy:
        Where NumPy's edges are float64 and vkt's are rounded to float32, the counts are NumPy's.

    Examples:
        >>> [t.tolist() for t in vkt.histogram(vkt.asarray([0.5, 1.0, 2.0]), 2, (0, 2))]
        [[1, 2], [0.0, 1.0, 2.0]]
    """
    x, w, found = _binned("histogram", a, bins, range, weights)
    counts = _totals(found.slots(x), found.size + 1, w)[1:]
    return _density(counts, [found]) if density else counts, found.edges


@export
def histogram2d(
    x: Value,
    y: Value,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Value | None = None,
) -> tuple[vTensor, vTensor, vTensor]:
    """Count the points in each cell of a grid in the plane. It waits where `histogram` does.

    Args:
        x: A vector of the points' first coordinates.
        y: Their second ones.
        bins: A number of bins or a vector of edges, for both axes; or a pair with one for each.
        range: A pair with the first and last edge of each axis, or None for the data's.
        density: Divide by each cell's area and by the total, so that the integral is 1.
        weights: What each point counts for.

    Returns:
        The counts, as floats, with `x` along the first axis; and the edges of the two axes.

    Examples:
        >>> vkt.histogram2d(vkt.asarray([0.0, 1.0, 1.0]), [0, 0, 4], 2)[0].tolist()
        [[1.0, 0.0], [1.0, 1.0]]
    """
    x, y = as_tensors((x, y), weights)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(f"histogram2d takes vectors of one length, not {x.shape} and {y.shape}")
    if _is_sequence(bins) and len(bins) not in (1, 2):
        bins = bins, bins
    counts, (first, second) = histogramdd([x, y], bins, range, density, weights)
    return counts, first, second


@export
def histogramdd(
    sample: Value,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Value | None = None,
) -> tuple[vTensor, list[vTensor]]:
    """Count the points in each cell of a grid. It waits where `histogram` does.

    Args:
        sample: A matrix with a row for each point, or a list with a vector for each coordinate.
        bins: A number of bins for all axes; or for each axis a number, or a vector of edges.
        range: For each axis its first and last edge, or None for the data's.
        density: Divide by each cell's volume and by the total, so that the integral is 1.
        weights: What each point counts for.

    Returns:
        The counts, as floats; and a list of each axis's edges.

    Examples:
        >>> points = vkt.asarray([[0.0, 0.0], [1.0, 0.0], [1.0, 4.0]])
        >>> vkt.histogramdd(points, (2, 1))[0].tolist()
        [[1.0], [2.0]]
    """
    name = "histogramdd"
    columns = _coordinates(name, sample, weights)
    rank = len(columns)
    bins = bins if _is_sequence(bins) else [bins] * rank
    limits = [None] * rank if range is None else range
    if not rank or len(bins) != rank or len(limits) != rank:
        raise ValueError(f"{name} needs bins and a range for each of {rank} coordinates")
    if any(isinstance(each, str) for each in bins):
        raise TypeError(f"{name} has no rules for the number of bins; pass numbers or edges")
    axes = [bins_for(name, *each, wide=True) for each in zip(columns, bins, limits, strict=True)]
    slots = cast(axes[0].slots(columns[0]), int64)
    for axis, column in zip(axes[1:], columns[1:], strict=True):
        slots = slots * (axis.size + 1) + axis.slots(column)
    w, shape = _as_weights(name, weights, slots), [axis.size + 1 for axis in axes]
    dtype = default_float() if w is None else _at_least_default(w.dtype)
    counts = _totals(slots, prod(shape), None if w is None else cast(w, dtype)).reshape(shape)
    counts = cast(counts[(slice(1, None),) * rank], dtype).contiguous()
    return _density(counts, axes) if density else counts, [axis.edges for axis in axes]


def _coordinates(name: str, sample: Any, weights: Value | None) -> list[vTensor]:
    """Return a vector for each coordinate of some points."""
    points = _as_real(name, sample, weights)
    if points.ndim > 2 or not points.ndim:
        raise ValueError(f"{name} takes a vector or a matrix, not shape {points.shape}")
    if points.ndim == 1:
        return [points]
    if hasattr(sample, "shape"):
        return list(points.T)
    if points.dtype.kind != "f" or points.dtype.itemsize == 8:
        return list(points)
    # Integers stay as they are, since the floats of another coordinate may have too few digits.
    pairs = zip(as_tensors(sample, points), points, strict=True)
    return [given if given.dtype.kind in "iu" else rounded for given, rounded in pairs]


def _binned(
    name: str, a: Value, bins: Any, limits: _Range, weights: Value | None
) -> tuple[vTensor, vTensor | None, Bins]:
    """Return the values and their weights as vectors, and the bins."""
    x = _as_real(name, a, bins, weights)
    w = _as_weights(name, weights, x)
    if w is not None and isinstance(bins, str):
        raise TypeError(f"the rules for the number of bins, such as {bins!r}, take no weights")
    x = (cast(x, uint8) if x.dtype.kind == "b" else x).reshape(-1)
    return x, None if w is None else w.reshape(-1), bins_for(name, x, bins, limits)


def _totals(slots: vTensor, size: int, weights: vTensor | None) -> vTensor:
    if weights is None:
        return wrap(tally(slots._operand, size))
    totals = zeros(size, weights.dtype, device=slots.device)
    add.at(totals, slots, weights)
    return totals


def _density(counts: vTensor, axes: list[Bins]) -> vTensor:
    dtype = _at_least_default(counts.dtype, *(axis.edges.dtype for axis in axes))
    density = cast(counts, dtype)
    total = density.sum()
    for after, axis in enumerate(reversed(axes)):
        density = density / axis.widths(part_of(dtype))[(..., *[None] * after)]
    return density / total


def _at_least_default(*dtypes: DType) -> DType:
    """Return what stands for NumPy's float64."""
    return result_type(default_float(), *dtypes)


def _as_real(name: str, value: Value, *beside: Any) -> vTensor:
    x = as_tensor(value, name, *beside)
    if x.dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, not {x.dtype}")
    return cast(x, x.dtype)  # `single` mode narrows it, as it does the edges


def _as_weights(name: str, weights: Value | None, x: vTensor) -> vTensor | None:
    if weights is None:
        return None
    w = as_tensor(weights, name, x)
    if w.shape != x.shape:
        raise ValueError(f"the weights of {name} have shape {w.shape}, and the values {x.shape}")
    return w


def _is_sequence(bins: Any) -> bool:
    return isinstance(bins, (list, tuple)) or bool(np.ndim(bins))
