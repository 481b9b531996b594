"""Set functions. Those that find unique elements wait for the device, to learn how many."""

from __future__ import annotations

from typing import NamedTuple

from .._tensor.base import operand_of
from .._tensor.sets import Runs, membership
from .._tensor.tensor import vTensor, wrap
from .elementwise.calling import Value


class UniqueAllResult(NamedTuple):
    values: vTensor
    indices: vTensor
    inverse_indices: vTensor
    counts: vTensor


class UniqueCountsResult(NamedTuple):
    values: vTensor
    counts: vTensor


class UniqueInverseResult(NamedTuple):
    values: vTensor
    inverse_indices: vTensor


def isin(x1: Value, x2: Value, /, *, invert: bool = False) -> vTensor:
    """Tell for each element of `x1` whether one of `x2` equals it; with `invert`, whether none."""
    return wrap(membership(x1, x2, bool(invert)))


def unique_values(x: vTensor, /) -> vTensor:
    """Return the different elements of `x`, as a sorted vector.

    Each NaN differs from all else. Of -0.0 and 0.0, the one that occurs first stands for both.
    """
    return wrap(Runs(operand_of(x, "unique_values"), indexed=False).values())


def unique_counts(x: vTensor, /) -> UniqueCountsResult:
    """Return the `values` of `unique_values`, and the `counts` of their occurrences."""
    runs = Runs(operand_of(x, "unique_counts"), indexed=False)
    return UniqueCountsResult(wrap(runs.values()), wrap(runs.counts()))


def unique_inverse(x: vTensor, /) -> UniqueInverseResult:
    """Return the `values` of `unique_values`, and the `inverse_indices` that make `x` of them."""
    runs = Runs(operand_of(x, "unique_inverse"), indexed=True)
    return UniqueInverseResult(wrap(runs.values()), wrap(runs.inverse()))


def unique_all(x: vTensor, /) -> UniqueAllResult:
    """Return `values`, `indices`, `inverse_indices` and `counts`.

    `indices` are the values' first places in the flattened `x`. The others are as in
    `unique_inverse` and `unique_counts`.
    """
    runs = Runs(operand_of(x, "unique_all"), indexed=True)
    parts = runs.values(), runs.indices(), runs.inverse(), runs.counts()
    return UniqueAllResult(*map(wrap, parts))


def unique(
    x: vTensor,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> vTensor | tuple[vTensor, ...]:
    """Return the different elements of `x`, sorted. As in NumPy, all NaNs count as one.

    With any flag it returns a tuple, in which those parts of `unique_all` follow the values.
    """
    indexed = bool(return_index or return_inverse)
    runs = Runs(operand_of(x, "unique"), indexed=indexed, equal_nan=True)
    extras = (
        (return_index, runs.indices),
        (return_inverse, runs.inverse),
        (return_counts, runs.counts),
    )
    values, more = wrap(runs.values()), [wrap(part()) for wanted, part in extras if wanted]
    return (values, *more) if more else values
