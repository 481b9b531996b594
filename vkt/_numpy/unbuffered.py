"""The method `at` of ufuncs, which applies an operation once for each occurrence of an index.

In general the indices are sorted, so that the operands for each element form a segment, which is
folded into it. Integers' sums, and small tensors, have ways with no sort. None of the three needs
atomics on floats, so the result is the same from run to run.
"""

from __future__ import annotations

from math import prod
from typing import Any

from .._dtypes import DType, int32, int64, kind_of, uint64
from .._layout.array_keys import ArrayKey, read_key
from .._layout.axes import move
from .._layout.geometry import Geometry, Sizes, row_major
from .._layout.indexing import is_array_index
from .._layout.overlap import check_writable
from .._layout.views import broadcast_value
from .._primitives import ops
from .._primitives.counting import tally
from .._primitives.creation import arange
from .._primitives.elementwise import apply, resolve
from .._primitives.folding import fold_by_index
from .._primitives.indexing import Index, flat_indices_of, gather, scatter
from .._primitives.inputs import as_operand, device_of
from .._primitives.searching import searchsorted
from .._primitives.sorting import run_starts, sort
from .._tensor.index_arrays import as_index_array, indices_of
from .._tensor.tensor import vTensor, wrap
from .._tracing.tape import differentiable
from .arguments import as_arguments, as_target, cast
from .creation import zeros
from .folds import fold_between, step_dtype
from .surrogates import is_taped

# What gathers and scatters skip, and what an index out of range has become.
_NO_INDEX = -(2**63)
# With up to so many elements for each index, it pays to visit them all.
_DENSE = 2
# Up to so many elements to choose among, each invocation can have a copy of them.
_FEW = 4096


def apply_at(op: ops.Op, a: Any, key: Any, *others: Any) -> None:
    a = as_target(a, f"{op.name}.at")
    check_writable(a._operand.geometry)
    operands = [_as_operand(other, a) for other in others]
    loop = resolve(op, [each.dtype for each in (a, *operands)]).result
    items = key if isinstance(key, tuple) else (key,)
    if not any(map(is_array_index, items)):
        a[key] = _applied(op, a[key], *operands)
        return
    if _is_leading_mask(key, a) and not any(each.ndim for each in operands):  # it needs no count
        mask = key[(..., *[None] * (a.ndim - key.ndim))]
        a[...] = _applied(ops.where, mask, cast(_applied(op, a, *operands), a.dtype), a)
        return

    arrays = (as_index_array(item, a._operand) if is_array_index(item) else item for item in items)
    reading = read_key(a._operand.geometry, tuple(arrays))
    among, indices, shape = _numbering(reading)
    # A step that changes the kind, as from a float sum to an integer, depends on the order.
    in_order = not (op.is_associative or op is ops.subtract) or _kind(loop) != _kind(a.dtype)
    if op is ops.subtract and not in_order:
        op, operands = ops.add, [-cast(operands[0], loop)]
    rows = [_as_rows(each, reading, shape) for each in operands]
    if not prod(shape):
        return
    numbers = wrap(flat_indices_of(indices, a._operand).counts).reshape(-1)
    if not a.size or not reading.rest.size:
        return
    is_dense = among.size <= _DENSE * numbers.size
    is_count = _kind(loop) == "i" or (_kind(loop) == "f" and all(x.size == 1 for x in operands))
    dtype = None if in_order else step_dtype(op, loop)
    chosen = a._view(reading._replace(at=0).around(among))
    has_gradient = is_taped() and _kind(loop) in "fc"
    has_copies = among.size <= _FEW and not has_gradient  # segments have the derivatives
    if dtype is not None and is_dense and op is ops.add and is_count and reading.rest.size == 1:
        _add_tallies(chosen, numbers, operands[0], rows[0])
    elif dtype is not None and is_dense and op is ops.add and has_gradient:  # which is one gather
        chosen += sum_by_index(cast(rows[0], dtype), numbers, size=among.size).reshape(chosen.shape)
    elif dtype is not None and is_dense and has_copies and not op.iterations(dtype):
        _fold_copies(op, chosen, among, numbers, cast(rows[0], dtype))
    else:
        _fold_sorted(op, a._view(reading.rest), among, numbers, rows, dtype, is_dense)


def _gathered(g: vTensor, _: None, __: Any, *args: vTensor, size: int) -> tuple[vTensor, None]:
    return g[args[1]], None


@differentiable(_gathered, needs_result=False)
def sum_by_index(rows: vTensor, indices: vTensor, /, *, size: int) -> vTensor:
    """Return, for each index below `size`, the sum of the rows that have it, in a fixed order."""
    sums = zeros((size, *rows.shape[1:]), rows.dtype, device=rows.device)
    apply_at(ops.add, sums, indices, rows)
    return sums


def _fold_sorted(
    op: ops.Op,
    first: vTensor,
    among: Geometry,
    numbers: vTensor,
    rows: list[vTensor],
    dtype: DType | None,
    is_dense: bool,
) -> None:
    """`first` is what the number 0 chooses. With a `dtype` to compute in, the order is free."""
    narrow = vTensor(numbers.shape, int32 if among.size < 2**31 else int64, device=first.device)
    apply(ops.maximum, (numbers._operand, -1), narrow._operand)
    keys, order = map(wrap, sort(narrow._operand, 0, indexed=True))
    if is_dense:
        targets = _numbers_below(among.size + 1, first)
        bounds = wrap(searchsorted(keys._operand, targets._operand, right=False))
        targets, begins, ends = targets[:-1], bounds[:-1], bounds[1:]
    else:
        is_first = wrap(run_starts(keys._operand, False))
        targets = _applied(ops.where, is_first, cast(keys, int64), _NO_INDEX)
        begins = _numbers_below(keys.size, first)
        ends = wrap(searchsorted(keys._operand, targets._operand, right=True))
    targets = _applied(ops.where, keys[0] < 0, _NO_INDEX, targets)  # a fault writes nothing

    sizes, strides, offset, packing = first._operand.geometry
    table = first._view(Geometry((targets.size, *sizes), (0, *strides), offset, packing))._operand
    index = [Index(targets._operand, 0, among, in_bounds=True)]
    totals = wrap(gather(table, 0, index, empty=False))
    elements = rows[0][order] if rows else order
    if dtype is not None:
        totals, elements = cast(totals, dtype), cast(elements, dtype)
    fold_between(
        op,
        totals,
        begins,
        ends,
        elements,
        in_order=dtype is None,
        covered=len(order),
        unary=not rows,
    )
    scatter(table, 0, index, cast(totals, first.dtype)._operand, distinct=True)


def _fold_copies(
    op: ops.Op, chosen: vTensor, among: Geometry, numbers: vTensor, rows: vTensor
) -> None:
    totals, occurs = map(wrap, fold_by_index(op, numbers._operand, among.size, rows._operand))
    changes = (occurs > 0) & (numbers.min() >= 0)  # a fault writes nothing
    changes = changes.reshape((*among.sizes, *[1] * (rows.ndim - 1)))
    result = cast(_applied(op, chosen, totals.reshape(chosen.shape)), chosen.dtype)
    chosen[...] = _applied(ops.where, changes, result, chosen)


def _add_tallies(chosen: vTensor, numbers: vTensor, b: vTensor, rows: vTensor) -> None:
    """Integers, and multiples of one number, add up by atomics and need no sort."""
    weights = None if b.size == 1 else rows._operand
    sums = wrap(tally(numbers._operand, chosen.size, weights)).reshape(chosen.shape)
    sums *= numbers.min() >= 0  # a fault writes nothing
    if _kind(chosen.dtype) == "i":
        chosen += cast(sums, chosen.dtype) * (
            cast(b, chosen.dtype).reshape(()) if b.size == 1 else 1
        )
    else:
        chosen[...] = _applied(ops.where, sums > 0, chosen + sums * b.reshape(()), chosen)


def _numbering(reading: ArrayKey) -> tuple[Geometry, list[Index], Sizes]:
    """Return the axes that the arrays index, indices that number their elements, and the shape."""
    sizes = tuple(n for array in reading.arrays for n in array.sizes)
    strides = tuple(step for array in reading.arrays for step in array.strides)
    dense = iter(row_major(sizes).strides)
    arrays = [
        array._replace(strides=tuple(next(dense) for _ in array.sizes)) for array in reading.arrays
    ]
    return Geometry(sizes, strides), *indices_of(arrays)


def _as_rows(b: vTensor, reading: ArrayKey, shape: Sizes) -> vTensor:
    """Return an operand with one row for each index."""
    spread = broadcast_value(b._operand.geometry, reading.table(shape).sizes)
    axes = tuple(range(len(shape)))
    moved = move(spread, tuple(reading.at + axis for axis in axes), axes)
    return b._view(moved).reshape((prod(shape), *reading.rest.sizes))


def _as_operand(b: Any, a: vTensor) -> vTensor:
    if a.dtype == uint64 and type(b) is int and b >= 0:  # beside int64 it would become a float
        b = uint64.type(b)
    [b] = as_arguments([b])
    return wrap(as_operand(b, device_of(a, b), a._operand))


def _is_leading_mask(key: Any, a: vTensor) -> bool:
    return isinstance(key, vTensor) and key.dtype.kind == "b" and key.shape == a.shape[: key.ndim]


def _numbers_below(stop: int, beside: vTensor) -> vTensor:
    numbers = vTensor((stop,), int64, device=beside.device)
    arange(numbers._operand, 0, 1, in_double=False)
    return numbers


def _applied(op: ops.Op, *inputs: Any) -> vTensor:
    return wrap(apply(op, as_arguments(inputs)))


def _kind(dtype: DType) -> str:
    return kind_of(dtype).replace("u", "i")
