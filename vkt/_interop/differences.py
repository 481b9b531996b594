"""Compares two NumPy arrays in ulps, and says where they differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._dtypes import Array, kind_of
from .._results import in_types
from .difference_patterns import patterns
from .ulps import errors, widened

_CHUNK = 1 << 15  # elements at a time, so that the temporaries stay small and in cache
_LISTED = 5


@in_types
@dataclass(frozen=True)
class Differences:
    """The elements that are past a tolerance. It is false if there are none.

    `str` says where they are.

    Attributes:
        count: How many there are.
        index: That of the element furthest past the tolerance, or None.
        max_abs: The largest difference of any element; infinite where only one side is finite.
        max_ulps: The same in ulps.

    Examples:
        >>> x = vkt.zeros(3)
        >>> result = vkt.compare(lambda x: x + 1, lambda x: x + 2, x, max_time=0)
        >>> [found.count for found in result.outputs.values()]
        [3]
    """

    count: int
    index: tuple[int, ...] | None
    max_abs: float
    max_ulps: float
    _text: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.count > 0

    def __str__(self) -> str:
        return self._text


def differences(
    actual: Any, expected: Any, *, ulps: Any = None, rtol: Any = 0, atol: Any = 0
) -> Differences:
    """Find the elements that are neither within `ulps` nor within `atol + rtol * abs(expected)`.

    The float nearest to a wider `expected` always agrees. `expected` has the shape of `actual`, or
    is a scalar; else this raises a `ValueError`. Tolerances broadcast to that shape.
    """
    got, wanted = _operands(actual, expected)
    limits = {"ulps": 0 if ulps is None else ulps, "rtol": rtol, "atol": atol}
    spread = [_tolerance(name, value, got.shape) for name, value in limits.items()]
    rounding = 0.5 if kind_of(got.dtype) in "fc" else 0.0
    wrong = np.zeros(got.size, bool)
    max_abs = max_ulps = 0.0
    worst, worst_rank = 0, (0.0, 0.0)
    with np.errstate(all="ignore"):
        for span, (a, b, steps, relative, absolute) in _chunks(got, wanted, *spread):
            error, distance = errors(a, b)
            max_abs, max_ulps = max(max_abs, error.max()), max(max_ulps, distance.max())
            steps = np.maximum(steps, rounding)
            bound = absolute + np.fmax(relative * abs(widened(b)), 0)
            past = (distance > steps) & (error > bound) | np.isinf(distance)
            if past.any():
                wrong[span] = past
                excess = np.where(past, np.fmin(distance / steps, error / bound), 0)
                excess[np.isinf(distance)] = np.inf
                at = np.where(past & (excess == excess.max()), distance, -1).argmax()
                if (rank := (excess[at], distance[at])) > worst_rank:
                    worst, worst_rank = span.start + int(at), rank
    largest = f"largest error is {max_abs:.3g}, and in ulps {_amount(max_ulps)}"
    count = int(np.count_nonzero(wrong))
    if not count:
        text = f"all {got.size:,} {got.dtype} elements agree; the {largest}"
        return Differences(0, None, float(max_abs), float(max_ulps), text)
    index, wrong = _index(worst, got.shape), wrong.reshape(got.shape)
    first = [_index(at, got.shape) for at in np.flatnonzero(wrong)[:_LISTED]]
    lines = [
        f"{count:,} of {got.size:,} {got.dtype} elements differ{_allowance(limits)}",
        *_table(got, wanted, index, first if count > 1 else []),
        *patterns(wrong, got, wanted),
    ]
    return Differences(count, index, float(max_abs), float(max_ulps), "\n".join(lines))


def ulp_distance(actual: Any, expected: Any) -> Array:
    """Return how many values of `actual`'s dtype each element is from `expected`, as float64."""
    got, wanted = _operands(actual, expected)
    distance = np.empty(got.size)
    with np.errstate(all="ignore"):
        for span, pair in _chunks(got, wanted):
            distance[span] = errors(*pair)[1]
    return distance.reshape(got.shape)


class ShapeError(ValueError):
    """The two arrays have different shapes."""


def _operands(actual: Any, expected: Any) -> tuple[Array, Array]:
    got, wanted = _numbers("actual", actual), _numbers("expected", expected)
    if wanted.ndim and got.shape != wanted.shape:
        raise ShapeError(f"the shapes differ: actual is {got.shape}, and expected {wanted.shape}")
    return got, np.broadcast_to(wanted, got.shape)


def _numbers(name: str, value: Any) -> Array:
    array = np.asarray(value)
    if isinstance(value, (list, tuple)) and array.dtype == float and (array >= 2**63).any():
        exact = np.array(value, object)  # NumPy makes floats of [2**63, 1]
        if all(isinstance(each, int) and each >= 0 for each in exact.flat):
            return exact.astype(np.uint64)
    if array.dtype.kind not in "biufc" and array.dtype.name != "bfloat16":
        cure = "; compare each field" if array.dtype.names else ""
        raise TypeError(f"{name} must hold numbers of up to 64 bits, not {array.dtype}{cure}")
    return array


def _tolerance(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} is a number or an array of them, not {value!r}")
    if not (array >= 0).all():
        raise ValueError(f"{name} must be 0 or more, not {value!r}")
    try:
        return np.broadcast_to(array.astype(np.float64), shape)
    except ValueError:
        raise ValueError(f"{name} of shape {array.shape} does not broadcast to {shape}") from None


def _chunks(*arrays: Array) -> Iterator[tuple[slice, list[Array]]]:
    flat = [array.reshape(-1) for array in arrays]
    for start in range(0, flat[0].size, _CHUNK):
        span = slice(start, start + _CHUNK)
        yield span, [array[span] for array in flat]


def _index(flat: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(flat, shape)))


def _amount(ulps: float) -> str:
    return f"{ulps:,.0f}" if 100 <= ulps < 1e10 else f"{ulps:.3g}"


def _allowance(limits: dict[str, Any]) -> str:
    given = [
        f"{name}={value:g}" if np.ndim(value) == 0 else f"{name}=[...]"
        for name, value in limits.items()
        if np.any(value)
    ]
    return f" by more than {', '.join(given)}" if given else ""


def _table(
    got: Array, wanted: Array, worst: tuple[int, ...], first: list[tuple[int, ...]]
) -> list[str]:
    rows = [("", "index", "actual", "expected", "error", "ulps")]
    for label, index in zip(["worst", "first", *[""] * _LISTED], [worst, *first], strict=False):
        a, b = got[index], wanted[index]
        with np.errstate(all="ignore"):
            (error,), (distance,) = errors(np.reshape(a, 1), np.reshape(b, 1))
        rows.append((label, str(list(index)), str(a), str(b), f"{error:.3g}", _amount(distance)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.rjust, row, widths)) for row in rows]
