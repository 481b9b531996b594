"""The derivatives of gather and scatter.

Both see what the indices can reach as rows, of which each index names one. A gather's cotangents
are summed by row, in a fixed order. A scatter's go to the last of the indices that name a row.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from ...._dtypes import int64
from ...._layout.array_keys import common_shape
from ...._layout.geometry import Geometry, Sizes, row_major
from ...._numpy.creation import empty, zeros
from ...._numpy.joining import concatenate
from ...._numpy.manipulation import broadcast_to
from ...._numpy.prototypes import zeros_like
from ...._numpy.ranges import arange
from ...._numpy.searching import where
from ...._numpy.unbuffered import sum_by_index
from ...._primitives.indexing import Index, flat_indices_of, gathered, scatter, scattered
from ...._tensor.tensor import vTensor, wrap
from ..fitting import fitted
from ..registry import defvjp


class _Rows:
    """The view within reach has the axes that the indices number, and then the table's.

    Those of the table's along which the indices vary, as in `take_along_axis`, count rows too.
    Indices that vkt made itself may say to skip an element, and those get a spare row at the end.
    """

    def __init__(self, reach: Sizes, table: Geometry, at: int, indices: Sequence[Index]) -> None:
        self._reach, self._table, self._indices = reach, table.sizes, indices
        shape = common_shape(*(index.shape for index in indices))
        self._varying = [at + axis for axis, size in enumerate(shape) if size != 1]
        self._order = self._varying + [k for k in range(len(table.sizes)) if k not in self._varying]
        self._numbered = len(reach) - len(table.sizes)
        self._reach_order = [*range(self._numbered), *(self._numbered + k for k in self._order)]
        sizes, split = [reach[k] for k in self._reach_order], self._numbered + len(self._varying)
        self._batch = sizes[self._numbered : split]
        # With one index for each place in the batch, no two can name one row.
        self.are_distinct = self._batch == [table.sizes[k] for k in self._varying]
        self._has_spare = any(index.in_bounds for index in indices)
        self.count, self.shape = prod(sizes[:split]) + self._has_spare, tuple(sizes[split:])

    def numbers(self, beside: vTensor) -> vTensor:
        """Return the row of each index, in a vector."""
        steps = iter(row_major(self._reach[: self._numbered]).strides)
        dense = []
        for values, axis, (sizes, *_), in_bounds in self._indices:
            among = Geometry(sizes, tuple(next(steps) for _ in sizes))
            dense.append(Index(getattr(values, "_operand", values), axis, among, in_bounds))
        numbers = wrap(flat_indices_of(dense, beside._operand).counts)
        numbers = numbers.reshape([self._table[k] for k in self._varying])
        # An index out of range is negative too. The next wait raises its error.
        numbers = where(numbers < 0, self.count - 1 if self._has_spare else 0, numbers)
        if (size := prod(self._batch)) > 1:
            numbers = numbers * size + arange(size, device=beside.device).reshape(self._batch)
        return numbers.reshape(-1)

    def of_table(self, x: vTensor) -> vTensor:
        """Return a row for each index, from a tensor of the table's shape."""
        x = x.transpose(self._order)
        rest = x.shape[len(self._varying) :]
        x = x.reshape((-1, *rest))
        return fitted(x, (len(x), *self.shape), x.dtype)

    def as_table(self, rows: vTensor) -> vTensor:
        return _untransposed(rows, self._table, self._order)

    def of_reach(self, x: vTensor) -> vTensor:
        rows = x.transpose(self._reach_order).reshape((-1, *self.shape))
        return concatenate([rows, zeros_like(rows[:1])]) if self._has_spare else rows

    def as_reach(self, rows: vTensor) -> vTensor:
        return _untransposed(rows[: self.count - self._has_spare], self._reach, self._reach_order)


def _untransposed(x: vTensor, shape: Sizes, order: Sequence[int]) -> vTensor:
    x = x.reshape([shape[k] for k in order])
    return x.transpose([order.index(k) for k in range(len(order))])


def _put(rows: vTensor, numbers: vTensor, values: vTensor) -> None:
    """Do `rows[numbers] = values` with no checks, where it does not matter which duplicate wins."""
    (count, *sizes), (step, *strides), offset, packing = rows._operand.geometry
    table = rows._view(Geometry((len(numbers), *sizes), (0, *strides), offset, packing))
    index = Index(numbers._operand, 0, Geometry((count,), (step,)), in_bounds=True)
    scatter(table._operand, 0, [index], broadcast_to(values, table.shape)._operand, distinct=True)


def _gather(
    g: vTensor, source_shape: Sizes, table: Geometry, at: int, indices: Sequence[Index]
) -> vTensor:
    rows = _Rows(source_shape, table, at, indices)
    terms, numbers = rows.of_table(g), rows.numbers(g)
    if not rows.are_distinct:
        return rows.as_reach(sum_by_index(terms, numbers, size=rows.count))
    sums = zeros((rows.count, *rows.shape), g.dtype, device=g.device)
    _put(sums, numbers, terms)
    return rows.as_reach(sums)


def _scatter_kept(g: vTensor, table: Geometry, at: int, indices: Sequence[Index]) -> vTensor:
    rows = _Rows(g.shape, table, at, indices)
    kept = rows.of_reach(g).copy()
    _put(kept, rows.numbers(g), zeros((), g.dtype, device=g.device))
    return rows.as_reach(kept)


def _scatter_values(
    g: vTensor, table: Geometry, at: int, indices: Sequence[Index], distinct: bool
) -> vTensor:
    rows = _Rows(g.shape, table, at, indices)
    numbers = rows.numbers(g)
    found = rows.of_reach(g)[numbers]
    if not (distinct or rows.are_distinct):
        turns = arange(len(numbers), device=g.device)
        winners = empty(rows.count, int64, device=g.device)
        winners[numbers] = turns
        found = where((winners[numbers] == turns)[(..., *[None] * len(rows.shape))], found, 0)
    return rows.as_table(found)


defvjp(gathered, source=_gather)
defvjp(scattered, kept=_scatter_kept, values=_scatter_values)
