"""Algorithms for polynomials P[n] that satisfy three-term relations.

A series is a tensor with the coefficient of P[n] at index n of its first axis. Nothing here waits.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from ..._dtypes import Array
from ..._tensor.tensor import vTensor
from ..creation import asarray, zeros
from ..joining import concatenate

# From n to the integers (up, level, down, divisor) with which an operator, such as the product with
# x, makes (up P[n + 1] + level P[n] + down P[n - 1]) / divisor of P[n].
Relation: TypeAlias = Callable[[int], tuple[int, int, int, int]]
# The product with x: of values at some points, or of a series in any basis.
TimesX: TypeAlias = Callable[[Any], Any]


@lru_cache(64)
def bands(relation: Relation, size: int) -> Array:
    """Return a relation's four integers for each n below `size`, as four rows."""
    return np.array([relation(n) for n in range(size)], float).reshape(size, 4).T


def applied(relation: Relation, c: vTensor) -> vTensor:
    """Apply a relation's operator to a series, which grows by one term."""
    table = bands(relation, len(c))
    up, level, down, divisor = _columns(table, c)
    c = c / divisor
    result = zeros((len(c) + 1, *c.shape[1:]), c.dtype, device=c.device)
    result[1:] = c * up
    if table[1].any():
        result[:-1] += c * level
    if table[2].any():
        result[:-2] += (c * down)[1:]
    return result


def undone(relation: Relation, c: vTensor) -> vTensor:
    """Return the series of which `applied` makes `c`, but for its constant term."""
    up, level, down, divisor = bands(relation, len(c) - 1)
    rest = c[1:].copy()
    for n in reversed(range(1, len(rest))):  # back substitution
        for distance, band in (1, level), (2, down):
            if band[n] and n >= distance:
                rest[n - distance] -= float(band[n] / up[n]) * rest[n]
    return rest * _columns((divisor / up)[None], c)[0]


def _columns(table: Array, c: vTensor) -> vTensor:
    return asarray(table.reshape(table.shape + (1,) * (c.ndim - 1)), c.real.dtype, device=c.device)


def members(recurrence: Relation, times_x: TimesX, one: Any, count: int) -> Iterator[Any]:
    """Yield the products of P[0] to P[count - 1] with `one`."""
    previous, current = None, one
    yield current
    for n in range(count - 1):
        up, _, down, _ = recurrence(n)
        following = _raised(recurrence, n, times_x, current)
        previous, current = current, following - down / up * previous if down else following
        yield current


def summed(recurrence: Relation, times_x: TimesX, term: Callable[[int], Any], count: int) -> Any:
    """Return the sum of `term(n)` P[n] for n below `count`, by Clenshaw's algorithm."""
    previous, current = None, term(count - 1)
    for n in reversed(range(count - 1)):
        up, _, down, _ = recurrence(n + 1)
        following = _raised(recurrence, n, times_x, current) + term(n)
        if down and previous is not None:
            following = following - down / up * previous
        previous, current = current, following
    return current


def _raised(recurrence: Relation, n: int, times_x: TimesX, value: Any) -> Any:
    """Multiply by the linear factor that the step from P[n] to P[n + 1] has."""
    up, level, _, divisor = recurrence(n)
    result = times_x(value) if divisor == up else times_x(value) * (divisor / up)
    return result - level / up * value if level else result


def shifter(recurrence: Relation) -> TimesX:
    """Return the product with x for series that have room for it, as zeros at their end."""
    return lambda c: applied(recurrence, c[:-1])


def padded(c: vTensor, size: int) -> vTensor:
    return concatenate([c, zeros(size - len(c), c.dtype, device=c.device)])


def product(recurrence: Relation, c1: vTensor, c2: vTensor) -> vTensor:
    short, long = (c1, c2) if len(c1) <= len(c2) else (c2, c1)
    long = padded(long, len(c1) + len(c2) - 1)
    result: vTensor = summed(recurrence, shifter(recurrence), lambda n: short[n] * long, len(short))
    return result


def converted(c: vTensor, source: Relation, target: Relation) -> vTensor:
    """Return the same polynomial in another basis."""
    result: vTensor = summed(source, shifter(target), lambda n: padded(c[n, None], len(c)), len(c))
    return result
