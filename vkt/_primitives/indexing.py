"""Gather and scatter, a slab of the indices at a time.

A flat index takes eight bytes, and finding duplicates takes more, so those of a whole call could be
many times the size of the elements that they choose.

A `table` is the view that the indices would select if all were 0. Their shape starts at its axis
`at`, and broadcasts to it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce as fold
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from .._dtypes import Array, int64
from .._kernels.elementwise import ops
from .._kernels.elementwise.copy import contiguous, fill
from .._kernels.indexing import gather as kernels
from .._kernels.indexing.checks import Bounds, checked
from .._kernels.indexing.gather import (
    MAX_SCATTERED,
    FlatIndices,
    combined,
    flat_indices_in,
    single_stride,
)
from .._kernels.reduction.planner import reduce
from .._kernels.reduction.reducers import extreme_of
from .._layout.array_keys import common_shape
from .._layout.geometry import Geometry, Sizes
from .._layout.indexing import slabs
from .._layout.views import broadcast, part
from .._storage.operand import Operand, Scalar, scratch
from .._tracing.tape import primitive, recorder, recorders
from .copying import upload

# A slab has an index for every so many bytes that move, but enough of them to fill a device.
BYTES_FOR_EACH_INDEX = 16
MIN_SLAB = 2**17
# A gather checks an index again for each element that it moves. Past so many elements for each
# index, and so many in all, a pass that checks each index once is worth its dispatch.
_MOST_RECHECKS, _FEW_ELEMENTS = 16, 2**14

_Cut = tuple[slice, ...]


class Index(NamedTuple):
    """Integers that number the elements of one axis, or of several in row-major order."""

    values: Array | Operand
    axis: int
    among: Geometry
    in_bounds: bool = False  # they are new int64 on the device, in range and not negative

    @property
    def shape(self) -> Sizes:
        values = self.values
        return values.geometry.sizes if isinstance(values, Operand) else values.shape


def gather(table: Operand, at: int, indices: Sequence[Index], *, empty: bool) -> Operand:
    """Return the chosen elements in a new buffer. An `empty` tensor gives zeros, and the fault."""
    if recorders and recorder() and not empty:
        return gathered(_within_reach(table, indices), table.geometry, at, indices)
    out = scratch(table, table.geometry.sizes, table.dtype)
    if empty:
        fill(out, Scalar(bytes(out.dtype.itemsize), out.dtype))
    elif len(indices) == 1 and _gathered_in_one_pass(out, table, at, indices[0]):
        return out
    for cut in _cuts(table, indices):
        counts, unit, _ = flat_indices_of([_within(index, cut) for index in indices], table)
        if not empty:
            to = _slab(out, at, cut)
            kernels.gather(to, _slab(table, at, cut), _spread(counts, to, at), unit)
    return out


def _gathered_in_one_pass(out: Operand, table: Operand, at: int, index: Index) -> bool:
    """Gather by an index tensor as it is, with no flat indices, where that is possible and pays."""
    values, axis, among, in_bounds = index
    if in_bounds or not isinstance(values, Operand) or (unit := single_stride(among)) is None:
        return False
    if not 0 < out.geometry.size <= max(_MOST_RECHECKS * values.geometry.size, _FEW_ELEMENTS):
        return False
    kernels.gather(out, table, _spread(values, out, at), unit, Bounds(axis, among.size))
    return True


def scatter(
    table: Operand, at: int, indices: Sequence[Index], values: Operand, *, distinct: bool
) -> None:
    """Write values of the table's shape. Unless the indices are `distinct`, the last one wins."""
    if recorders and recorder():
        scattered(_within_reach(table, indices), table.geometry, at, indices, values, distinct)
        return
    cuts = list(_cuts(table, indices))
    guards: list[FlatIndices] = []
    if len(cuts) > 1:
        # No slab may be written if a later one has a fault, nor change a later one's indices.
        indices = [_apart_from(table, index) for index in indices]
        guards = [guard for index in indices for guard in _guards(index)]
        guards = guards and [fold(combined, guards)]
    for cut in cuts:
        flat = flat_indices_of([_within(index, cut) for index in indices], table, *guards)
        if not distinct:
            kernels.keep_last(flat)
        to = _slab(table, at, cut)
        kernels.scatter(to, _spread(flat.counts, to, at), flat.unit, _slab(values, at, cut))
        del flat  # the next slab reuses its memory


@primitive()
def gathered(source: Operand, table: Geometry, at: int, indices: Sequence[Index]) -> Operand:
    """`gather` as a tape sees it, which must know all that it may read."""
    return gather(source.seen_as(table), at, indices, empty=False)


@primitive(writes="target")
def scattered(
    target: Operand,
    table: Geometry,
    at: int,
    indices: Sequence[Index],
    values: Operand,
    distinct: bool,
) -> None:
    """`scatter` as a tape sees it."""
    scatter(target.seen_as(table), at, indices, values, distinct=distinct)


def _within_reach(table: Operand, indices: Sequence[Index]) -> Operand:
    """Return the view with the axes that the indices number, then the table's with no repeats."""
    sizes, strides, offset, packing = table.geometry
    sizes = tuple(n if step else min(n, 1) for n, step in zip(sizes, strides, strict=True))
    for index in reversed(indices):
        sizes, strides = index.among.sizes + sizes, index.among.strides + strides
    return table.seen_as(Geometry(sizes, strides, offset, packing))


def flat_indices_of(indices: Sequence[Index], beside: Operand, *first: FlatIndices) -> FlatIndices:
    """Return flat indices, in the shape that the indices broadcast to. That must not be empty."""
    return fold(combined, chain(first, (_flat_indices(index, beside) for index in indices)))


def _flat_indices(index: Index, beside: Operand) -> FlatIndices:
    values, axis, among, in_bounds = index
    size = among.size
    if isinstance(values, Operand):
        counts = values if in_bounds else checked(values, axis, size)
    else:
        values = values.astype(int64, copy=False)
        counts = scratch(beside, values.shape, int64, for_host=True)
        upload(counts, np.where(values < 0, values + size, values) if values.min() < 0 else values)
    return flat_indices_in(among, counts)


def _cuts(table: Operand, indices: Sequence[Index]) -> Iterator[_Cut]:
    """Yield the slices that cut the indices' shape, in row-major order; none for all of it."""
    shape = common_shape(*(index.shape for index in indices))
    share = table.geometry.size * table.dtype.itemsize // BYTES_FOR_EACH_INDEX
    most = min(max(share, MIN_SLAB), MAX_SCATTERED)
    if prod(shape) <= most:
        yield ()
        return
    for key in slabs(shape, most):
        cut = [item if isinstance(item, slice) else slice(item, item + 1) for item in key]
        yield _fitted((*cut, *[slice(None)] * (len(shape) - len(cut))), shape)


def _fitted(cut: _Cut, shape: Sizes) -> _Cut:
    """Return the cut for a shape that is broadcast to the one that it was made for."""
    own = cut[len(cut) - len(shape) :]
    return tuple(item if size > 1 else slice(None) for item, size in zip(own, shape, strict=True))


def _within(index: Index, cut: _Cut) -> Index:
    if not cut or not index.shape:
        return index
    values, own = index.values, _fitted(cut, index.shape)
    return index._replace(
        values=_slab(values, 0, own) if isinstance(values, Operand) else values[own]
    )


def _slab(operand: Operand, at: int, cut: _Cut) -> Operand:
    return operand.seen_as(part(operand.geometry, (*[slice(None)] * at, *cut))) if cut else operand


def _spread(counts: Operand, over: Operand, at: int) -> Operand:
    sizes, strides, offset, packing = counts.geometry
    after = len(over.geometry.sizes) - at - len(sizes)
    padded = Geometry(sizes + (1,) * after, strides + (0,) * after, offset, packing)
    return counts.seen_as(broadcast(padded, over.geometry.sizes))


def _apart_from(table: Operand, index: Index) -> Index:
    values = index.values
    if isinstance(values, Operand) and values.storage is table.storage:
        return index._replace(values=contiguous(values))
    return index


def _guards(index: Index) -> Iterator[FlatIndices]:
    """Yield flat indices that add nothing to others, but void them if any index is out of range."""
    values = index.values
    if isinstance(values, Operand) and not index.in_bounds:
        for op in ops.minimum, ops.maximum:
            extreme = scratch(values, (), values.dtype)
            reduce(extreme_of(op, values.dtype), tuple(range(len(index.shape))), extreme, values)
            yield FlatIndices(checked(extreme, index.axis, index.among.size), 0, 0)
