"""Sets."""

from __future__ import annotations

from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from .._dtypes import bool_, int64
from .._layout.geometry import Geometry, as_axis
from .._primitives import searching
from .._primitives.compaction import flat_nonzero
from .._primitives.indexing import Index, gather, scatter
from .._primitives.inputs import as_operand, device_of
from .._primitives.sorting import run_starts, sort
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import reshaped
from .arguments import Axis, Value, as_arguments, as_tensor
from .creation import empty, ones, zeros
from .indexing import take
from .logic import equal, not_equal
from .manipulation import moveaxis
from .registry import export
from .sorting import lexsort
from .sums import cumulative_sum, diff

# Rows of up to this many elements are sorted by one column after another.
_MOST_KEYS = 8


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns.

    Examples:
        >>> vkt.unique_all(vkt.asarray([7, 3, 7]))._fields
        ('values', 'indices', 'inverse_indices', 'counts')
    """

    values: vTensor
    indices: vTensor
    inverse_indices: vTensor
    counts: vTensor


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns.

    Examples:
        >>> vkt.unique_counts(vkt.asarray([7, 3, 7])).counts
        vTensor([1, 2], dtype=int64)
    """

    values: vTensor
    counts: vTensor


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns.

    Examples:
        >>> vkt.unique_inverse(vkt.asarray([7, 3, 7])).inverse_indices
        vTensor([1, 0, 1], dtype=int64)
    """

    values: vTensor
    inverse_indices: vTensor


@export
def isin(
    element: Value,
    test_elements: Value,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> vTensor:
    """Tell for each element whether it is among some values.

    Args:
        element: The elements to look for.
        test_elements: The values to look among, of any shape.
        assume_unique: Has no effect.
        invert: Tell whether it is not among them.
        kind: Has no effect: the values are always sorted and searched.

    Returns:
        Bools in the shape of `element`.

    Examples:
        >>> vkt.isin(vkt.arange(4), [3, 1])
        vTensor([False,  True, False,  True], dtype=bool)
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin's kind must be None, 'sort' or 'table', not {kind!r}")
    if isinstance(test_elements, (np.generic, int, float, complex)):
        return (not_equal if invert else equal)(element, test_elements).contiguous()
    values, table = as_arguments((element, test_elements))
    table = as_operand(table, device_of(values, table), values)
    table = reshaped(table, table.geometry.size, None)
    return wrap(searching.isin(values, table, invert=bool(invert)))


@export
def unique(
    ar: vTensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """Return the different elements, sorted. This waits for their number.

    Args:
        ar: A tensor, which is flattened unless there is an `axis`.
        return_index: Also return where each value first occurs in the flattened tensor.
        return_inverse: Also return the index of each element's value, in the shape of `ar`.
        return_counts: Also return how often each value occurs.
        axis: Compare whole slices along this axis, such as the rows for 0, and sort them
            lexicographically. The indices are then vectors that count along it.
        equal_nan: Count all NaNs as one value. Slices that hold a NaN differ regardless.
        sorted: Has no effect: the values are always sorted.

    Returns:
        The values; or a tuple of them and of what else was asked for.

    Examples:
        >>> vkt.unique(vkt.asarray([7, 3, 7]))
        vTensor([3, 7], dtype=int64)
        >>> vkt.unique(vkt.asarray([[7, 1], [3, 2], [7, 1]]), axis=0).tolist()
        [[3, 2], [7, 1]]
    """
    ar = as_tensor(ar, "unique")
    axis = None if axis is None else as_axis(axis, ar.ndim)
    if axis is None or ar.ndim == 1:
        indexed = bool(return_index or return_inverse)
        runs = _Runs(ar, "unique", indexed=indexed, equal_nan=bool(equal_nan))
    else:
        runs = _RunsOfSlices(ar, axis)
    extras = (
        (return_index, runs.indices),
        (return_inverse, runs.inverse),
        (return_counts, runs.counts),
    )
    values, more = runs.values(), [part() for wanted, part in extras if wanted]
    return (values, *more) if more else values


@export
def unique_values(x: vTensor) -> vTensor:
    """Return the different elements, sorted. This waits for their number.

    Each NaN differs from all else. Of -0.0 and 0.0, the one that occurs first stands for both.

    Args:
        x: A tensor, which is flattened.

    Returns:
        A vector.

    Examples:
        >>> vkt.unique_values(vkt.asarray([7, 3, 7]))
        vTensor([3, 7], dtype=int64)
    """
    return _Runs(x, "unique_values", indexed=False).values()


@export
def unique_counts(x: vTensor) -> UniqueCountsResult:
    """Return the different elements, and how often each occurs. This waits for their number.

    Args:
        x: A tensor, which is flattened.

    Returns:
        The `values`, as `unique_values` gives them, and their `counts`.

    Examples:
        >>> [t.tolist() for t in vkt.unique_counts(vkt.asarray([7, 3, 7]))]
        [[3, 7], [1, 2]]
    """
    runs = _Runs(x, "unique_counts", indexed=False)
    return UniqueCountsResult(runs.values(), runs.counts())


@export
def unique_inverse(x: vTensor) -> UniqueInverseResult:
    """Return the different elements, and which each element is. This waits for their number.

    Args:
        x: A tensor, which is flattened.

    Returns:
        The `values`, as `unique_values` gives them, and the `inverse_indices` that make `x` of
            them.

    Examples:
        >>> [t.tolist() for t in vkt.unique_inverse(vkt.asarray([7, 3, 7]))]
        [[3, 7], [1, 0, 1]]
    """
    runs = _Runs(x, "unique_inverse", indexed=True)
    return UniqueInverseResult(runs.values(), runs.inverse())


@export
def unique_all(x: vTensor) -> UniqueAllResult:
    """Return the different elements, and all about them. This waits for their number.

    Args:
        x: A tensor, which is flattened.

    Returns:
        The `values`, the `indices` of their first occurrences in the flattened `x`, the
            `inverse_indices` as in `unique_inverse`, and the `counts`.

    Examples:
        >>> [t.tolist() for t in vkt.unique_all(vkt.asarray([7, 3, 7]))]
        [[3, 7], [1, 0], [1, 0, 1], [1, 2]]
    """
    runs = _Runs(x, "unique_all", indexed=True)
    return UniqueAllResult(runs.values(), runs.indices(), runs.inverse(), runs.counts())


class _Runs:
    """A tensor's elements in order, as runs of equal ones. Making it waits for their number.

    Its indices are right by construction, so it calls `gather` and `scatter` without their checks.
    """

    def __init__(
        self, x: vTensor, function: str, *, indexed: bool, equal_nan: bool = False
    ) -> None:
        """`indexed` is needed for `indices` and `inverse`."""
        self._x = x = as_tensor(x, function)
        self._sorted, *self._order = map(wrap, sort(x.reshape(x.size)._operand, 0, indexed=indexed))
        self._is_start = wrap(run_starts(self._sorted._operand, equal_nan))
        self._starts = wrap(flat_nonzero(self._is_start._operand))

    def values(self) -> vTensor:
        return self._at_starts(self._sorted)

    def indices(self) -> vTensor:
        return self._at_starts(self._order[0]).astype(int64)

    def inverse(self) -> vTensor:
        result = empty(self._x.shape, int64, device=self._x.device)
        if size := result.size:
            runs = cumulative_sum(self._is_start[1:], include_initial=True)
            table = result._operand.seen_as(Geometry((size,), (0,)))
            scatter(
                table, 0, self._index(self._order[0].astype(int64)), runs._operand, distinct=True
            )
        return result

    def counts(self) -> vTensor:
        return diff(self._starts, append=self._x.size)

    def _at_starts(self, vector: vTensor) -> vTensor:
        table = vector._operand.seen_as(Geometry(self._starts.shape, (0,)))
        return wrap(gather(table, 0, self._index(self._starts), empty=False))

    def _index(self, indices: vTensor) -> list[Index]:
        return [Index(indices._operand, 0, Geometry((self._x.size,), (1,)), in_bounds=True)]


class _RunsOfSlices(_Runs):
    """The same for the slices along an axis."""

    def __init__(self, x: vTensor, axis: int) -> None:
        self._whole, self._axis = x, axis
        slices = moveaxis(x, axis, 0)
        keys = rows = slices.reshape(len(slices), prod(slices.shape[1:]))
        if not rows.size:
            keys = zeros((len(rows), 1), int64, device=x.device)
        # The ranks of two columns fit one key, so long rows take a logarithmic number of sorts.
        while (width := keys.shape[1]) > _MOST_KEYS:
            ranks = _Runs(keys, "unique", indexed=True, equal_nan=True).inverse()
            keys = ranks[:, ::2] * ranks.size
            keys[:, : width // 2] += ranks[:, 1::2]
        self._x = order = lexsort(keys.T[::-1])  # it has an element for each slice
        self._order, rows = [order], rows[order]
        self._is_start = ones(len(rows), bool_, device=x.device)
        self._is_start[1:] = (rows[1:] != rows[:-1]).any(1)
        self._starts = wrap(flat_nonzero(self._is_start._operand))

    def values(self) -> vTensor:
        return take(self._whole, self.indices(), self._axis)
