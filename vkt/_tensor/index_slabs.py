"""Reading and writing at indices, a slab at a time.

A place takes eight bytes, and finding duplicates takes more, so the places of all the indices could
be many times the size of the elements that they choose.

A `table` is the view that the indices would select if all were 0. Their shape starts at its axis
`at`, and broadcasts to it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce as fold
from math import prod

from .._kernels.elementwise import ops
from .._kernels.elementwise.copy import contiguous, fill
from .._kernels.indexing.checks import checked
from .._kernels.indexing.gather import (
    MOST_SCATTERED,
    FlatIndices,
    combined,
    gather,
    keep_last,
    scatter,
)
from .._kernels.reduction.planner import reduce
from .._kernels.reduction.reducers import extreme_of
from .._layout.array_keys import common_shape
from .._layout.geometry import Geometry, Sizes
from .._layout.indexing import slabs
from .._layout.views import broadcast, part
from .._storage.operand import Operand, Scalar, scratch
from .index_arrays import Index, flat_indices_of

# A slab has an index for every so many bytes that move, but enough of them to fill a device.
BYTES_FOR_EACH_INDEX = 16
LEAST_SLAB = 2**17

_Cut = tuple[slice, ...]


def read_at(table: Operand, at: int, indices: Sequence[Index], *, empty: bool) -> Operand:
    """Return the chosen elements in a new buffer. An `empty` tensor gives zeros, and the fault."""
    out = scratch(table, table.geometry.sizes, table.dtype)
    if empty:
        fill(out, Scalar(bytes(out.dtype.itemsize), out.dtype))
    for cut in _cuts(table, indices):
        counts, unit, _ = flat_indices_of([_within(index, cut) for index in indices], table)
        if not empty:
            to = _slab(out, at, cut)
            gather(to, _slab(table, at, cut), _spread(counts, to, at), unit)
    return out


def write_at(
    table: Operand, at: int, indices: Sequence[Index], values: Operand, *, distinct: bool
) -> None:
    """Write values of the table's shape. Unless the indices are `distinct`, the last one wins."""
    cuts = list(_cuts(table, indices))
    verdicts: list[FlatIndices] = []
    if len(cuts) > 1:
        # No slab may be written if a later one has a fault, nor change a later one's indices.
        indices = [_apart_from(table, index) for index in indices]
        verdicts = [verdict for index in indices for verdict in _verdicts(index)]
        verdicts = verdicts and [fold(combined, verdicts)]
    for cut in cuts:
        places = flat_indices_of([_within(index, cut) for index in indices], table, *verdicts)
        if not distinct:
            keep_last(places)
        to = _slab(table, at, cut)
        scatter(to, _spread(places.counts, to, at), places.unit, _slab(values, at, cut))
        del places  # the next slab reuses its memory


def _cuts(table: Operand, indices: Sequence[Index]) -> Iterator[_Cut]:
    """Yield the slices that cut the indices' shape, in row-major order; none for all of it."""
    shape = common_shape(*(index.shape for index in indices))
    share = table.geometry.size * table.dtype.itemsize // BYTES_FOR_EACH_INDEX
    most = min(max(share, LEAST_SLAB), MOST_SCATTERED)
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
    sizes, strides, offset, _ = counts.geometry
    after = len(over.geometry.sizes) - at - len(sizes)
    padded = Geometry(sizes + (1,) * after, strides + (0,) * after, offset)
    return counts.seen_as(broadcast(padded, over.geometry.sizes))


def _apart_from(table: Operand, index: Index) -> Index:
    values = index.values
    if isinstance(values, Operand) and values.storage is table.storage:
        return index._replace(values=contiguous(values))
    return index


def _verdicts(index: Index) -> Iterator[FlatIndices]:
    """Yield places that add nothing to others, but are nowhere if any index is out of range."""
    values = index.values
    if isinstance(values, Operand) and not index.sound:
        for op in ops.minimum, ops.maximum:
            extreme = scratch(values, (), values.dtype)
            reduce(extreme_of(op, values.dtype), tuple(range(len(index.shape))), extreme, values)
            yield FlatIndices(checked(extreme, index.axis, index.among.size), 0, 0)
