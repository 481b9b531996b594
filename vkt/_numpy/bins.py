"""The edges of a histogram's bins, and the bin that a value falls into."""

from __future__ import annotations

from math import ceil, isfinite, pi, sqrt
from operator import index
from typing import Any, NamedTuple

import numpy as np

from .._dtypes import DType, default_float, float32, float64, kind_of
from .._primitives.checks import raise_later_if
from .._primitives.counting import equal_bins
from .._primitives.elementwise import as_compared
from .._primitives.host_values import tensors_in
from .._primitives.inputs import as_operand
from .._primitives.searching import searchsorted
from .._promotion import floating, result_type
from .._tensor.tensor import vTensor, wrap
from .arguments import as_tensor, cast, raise_if
from .common_dtype import difference
from .creation import asarray
from .ranges import arange
from .searching import where
from .sorting import sort

_ESTIMATORS = "auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"
# For so many even bins, float32 arithmetic tells a value's bin to within one.
_MOST_EVEN = 2**20


class Bins(NamedTuple):
    edges: vTensor
    # What values are compared with: the same tensor, or a host array. That keeps NumPy's float64,
    # which any device can compare by its bits.
    exact: Any
    is_even: bool = False

    @property
    def size(self) -> int:
        return self.edges.size - 1

    def slots(self, x: vTensor) -> vTensor:
        """Return one more than the number of each value's bin, or 0 if it is in none."""
        has_one_dtype = x.dtype == self.edges.dtype == self.exact.dtype and x.dtype.itemsize >= 4
        if self.is_even and has_one_dtype and self.size <= _MOST_EVEN:
            return wrap(equal_bins(x._operand, self.edges._operand))
        return where(x <= self.exact[-1:], search(self.exact[:-1], x, right=True), 0)

    def widths(self, dtype: DType) -> vTensor:
        return asarray(self.exact[1:] - self.exact[:-1], dtype, device=self.edges.device)


def search(edges: Any, x: vTensor, *, right: bool) -> vTensor:
    table = (
        edges._operand if isinstance(edges, vTensor) else as_compared(edges, x.device, x._operand)
    )
    return wrap(searchsorted(table, x._operand, right=right))


def as_edges(name: str, bins: Any, x: vTensor) -> Any:
    """Return a vector of real numbers, which stays on the host if it is there."""
    edges = as_tensor(bins, name, x) if any(True for _ in tensors_in(bins)) else np.asarray(bins)
    if edges.ndim != 1:
        raise ValueError(f"the bins of {name} must be a vector, not of shape {edges.shape}")
    if edges.dtype.kind in "cOSU":
        raise TypeError(f"the bins of {name} must be real numbers, not {edges.dtype}")
    return edges


def refuse(condition: Any, message: str) -> None:
    """Raise a `ValueError` if any element is true: for a tensor, at the next wait."""
    if isinstance(condition, vTensor):
        raise_later_if(condition._operand, ValueError, message)
    elif condition.any():
        raise ValueError(message)


def bins_for(name: str, x: vTensor, bins: Any, limits: Any, *, wide: bool = False) -> Bins:
    """Read `bins` and `range` for a vector. With `wide`, NumPy divides a range in float64."""
    if isinstance(bins, str):
        return _estimated(x, bins, limits)
    if isinstance(bins, (list, tuple)) or np.ndim(bins):
        edges = as_edges(name, bins, x)
        if not edges.size:
            raise ValueError(f"the bins of {name} need at least one edge")
        refuse(edges[:-1] > edges[1:], f"the bins of {name} must increase monotonically")
        if isinstance(edges, vTensor):
            return Bins(edges, edges)
        given = bins if isinstance(bins, (list, tuple)) else edges
        return Bins(wrap(as_operand(given, x.device, x._operand)), edges)
    count = index(bins)
    if count < 1:
        raise ValueError(f"{name} needs at least one bin, not {count}")
    low, high = _limits(x, limits)
    on_device = isinstance(low, vTensor) or isinstance(high, vTensor)
    if on_device and (kind_of(x.dtype) == "f" or default_float() == float64):
        return _divided_on_device(x, low, high, count, waits=limits is None)
    return _divided_on_host(x, *_on_host(low, high), count, wide=wide)


def _limits(x: vTensor, limits: Any) -> tuple[Any, Any]:
    if limits is None:
        return (x.min(), x.max()) if x.size else (0, 1)
    low, high = limits
    return low, high


def _on_host(*limits: Any) -> tuple[Any, Any]:
    """Return a range that is not empty, as numbers."""
    low, high = (each.numpy()[()] if isinstance(each, vTensor) else each for each in limits)
    low, high = (int(n) if isinstance(n, (np.integer, np.bool_)) else n for n in (low, high))
    if not (isfinite(low) and isfinite(high) and low <= high):
        raise ValueError(f"the range [{low}, {high}] is not finite, or ends before it starts")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _divided_on_host(x: vTensor, low: Any, high: Any, count: int, *, wide: bool = False) -> Bins:
    dtype = floating(x.dtype)
    in_double = wide or x.dtype.kind != "f" or float64.type in (type(low), type(high))
    exact = np.linspace(low, high, count + 1, dtype=float64 if in_double else dtype)
    refuse(exact[:-1] >= exact[1:], f"the range [{low}, {high}] is too narrow for {count} bins")
    dtype = result_type(dtype, default_float()) if in_double else dtype
    return Bins(asarray(exact, dtype, device=x.device), exact, is_even=True)


def _divided_on_device(x: vTensor, low: Any, high: Any, count: int, *, waits: bool) -> Bins:
    """Take the steps of `linspace`, in the dtype that NumPy does."""
    dtype = floating(x.dtype, *(each.dtype for each in (low, high) if isinstance(each, vTensor)))
    low, high = (asarray(each, dtype, device=x.device) for each in (low, high))
    is_empty = low == high
    low, high = where(is_empty, low - 0.5, low), where(is_empty, high + 0.5, high)
    edges = cast(arange(count + 1, device=x.device), dtype) * ((high - low) / count) + low
    edges[-1] = high
    faults = ~(edges[:-1] < edges[1:])
    message = f"the range is not finite, ends before it starts, or is too narrow for {count} bins"
    if waits:
        raise_if(faults, ValueError, message)
    else:
        refuse(faults, message)
    return Bins(edges, edges, is_even=True)


def _estimated(x: vTensor, estimator: str, limits: Any) -> Bins:
    if estimator not in _ESTIMATORS:
        raise ValueError(f"{estimator!r} is not an estimator of bins; these are: {_ESTIMATORS}")
    low, high = _on_host(*_limits(x, limits))
    inside = x if limits is None else x[(x >= low) & (x <= high)]
    width = _width(inside, estimator, low, high) if inside.size else 0
    if width and x.dtype.kind in "iu":
        width = max(width, 1)
    return _divided_on_host(x, low, high, ceil((high - low) / width) if width else 1)


def _width(x: vTensor, estimator: str, low: Any, high: Any) -> Any:
    """Return a bin's width. NumPy's scalars round as its estimators do, on which a count hangs."""
    least, most = x.min(), x.max()
    n, extent = x.size, _number(most) - _number(least)
    match estimator:
        case "sqrt":
            return extent / np.sqrt(n)
        case "sturges":
            return extent / (np.log2(n) + 1)
        case "rice":
            return extent / (2 * n ** (1 / 3))
        case "scott":
            return (24 * sqrt(pi) / n) ** (1 / 3) * _number(x.std())
        case "fd":
            ordered = sort(x)
            return 2 * (_quantile(ordered, 0.75) - _quantile(ordered, 0.25)) * n ** (-1 / 3)
        case "doane":
            if n <= 2 or not (deviation := x.std()):
                return 0
            dtype = floating(x.dtype, float32)
            values = difference(x, least, dtype) if x.dtype.kind in "iu" else cast(x, dtype)
            skewness = float((((values - values.mean()) / deviation) ** 3).mean())
            error = sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
            return extent / (1 + np.log2(n) + np.log2(1 + abs(skewness) / error))
        case "stone":
            return extent / _best_count(x, extent, low, high) if extent else 0
    fd, root, sturges = (_width(x, each, low, high) for each in ("fd", "sqrt", "sturges"))
    return min(max(fd, root / 2), sturges)


def _best_count(x: vTensor, extent: Any, low: Any, high: Any) -> int:
    """Minimise the squared error that cross-validation estimates (Stone, 1984)."""
    ordered, n = sort(x), x.size
    counts = range(1, max(100, int(sqrt(n))) + 1)
    dtype = x.dtype if x.dtype.kind == "f" else float64
    starts = [np.linspace(low, high, count + 1, dtype=dtype)[:-1] for count in counts]
    values = as_compared(np.concatenate(starts), x.device, x._operand)
    below = wrap(searchsorted(ordered._operand, values, right=False)).numpy()
    risks = [
        (2 - (n + 1) * np.square(np.diff(part, append=n) / n).sum()) / (extent / len(part))
        for part in np.split(below, np.cumsum(counts)[:-1])
    ]
    return counts[int(np.argmin(risks))]


def _quantile(ordered: vTensor, fraction: float) -> float:
    at, weight = divmod(fraction * (ordered.size - 1), 1)
    pair = ordered[int(at) : int(at) + 2].tolist()
    return float(pair[0] + weight * (pair[-1] - pair[0]))


def _number(scalar: vTensor) -> Any:
    return scalar.numpy()[()] if scalar.dtype.kind == "f" else scalar.item()
