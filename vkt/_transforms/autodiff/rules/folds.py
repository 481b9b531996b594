"""The derivatives of folds, behind the methods `reduce`, `reduceat` and `at` of ufuncs.

Segments may overlap, so their elements are first laid end to end, each use in a slot of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from ...._dtypes import int64
from ...._errors import UnsupportedError
from ...._numpy.arguments import cast
from ...._numpy.common_dtype import widened
from ...._numpy.creation import empty, full
from ...._numpy.manipulation import broadcast_to
from ...._numpy.ranges import arange
from ...._numpy.searching import where
from ...._numpy.sorting import searchsorted
from ...._numpy.sums import cumulative_sum
from ...._numpy.tiling import roll
from ...._numpy.unbuffered import sum_by_index
from ...._primitives import ops
from ...._primitives.checks import raise_later_if
from ...._primitives.folding import fold, fold_in_order, reduce_in_order
from ...._tensor.tensor import vTensor
from ...._tracing import tracer
from ...._tracing.tape import differentiable
from ..registry import defvjp
from .reductions import EXTREMES, is_same
from .scans import through_steps

Pair = tuple[vTensor, Any]  # the second is None for a unary op


def _column(vector: vTensor, like: vTensor) -> vTensor:
    return vector[(..., *[None] * (like.ndim - 1))]


def _pull_back_running(
    g: vTensor, after: vTensor, wanted: Sequence[bool], *args: Any, op: ops.Op
) -> tuple[Any, ...]:
    starts, elements, bounds, owners, mask = args
    links = _column(bounds[owners] != arange(len(g), device=g.device), g)
    before = where(links, roll(after, 1, 0), starts[owners])
    earlier, later = through_steps(op, g, before, elements, after, links, mask)
    firsts = earlier[bounds[:-1].clip(None, len(g) - 1)]
    return where(_column(bounds[:-1] < bounds[1:], g), firsts, 0), later, None, None, None


@differentiable(_pull_back_running)
def _running(
    starts: vTensor,
    elements: vTensor | None,
    bounds: vTensor,
    owners: vTensor,
    mask: vTensor | None,
    *,
    op: ops.Op,
) -> vTensor:
    """Return the total after each slot. Segment `i` has those from `bounds[i]` to the next."""
    running = empty((len(owners), *starts.shape[1:]), starts.dtype, device=starts.device)
    begins, ends = (_column(each, starts)._operand for each in (bounds[:-1], bounds[1:]))
    table, taken = (x if x is None else x._operand for x in (elements, mask))
    totals = starts.copy()._operand
    fold_in_order(
        op, totals, begins, ends, len(owners), table, mask=taken, running=running._operand
    )
    return running


def _through_slots(
    op: ops.Op,
    g: vTensor,
    starts: vTensor,
    elements: vTensor | None,
    bounds: vTensor,
    owners: vTensor,
    mask: vTensor | None,
) -> Pair:
    """From the cotangents of the segments' totals, return those of their starts and slots."""
    args = starts, elements, bounds, owners, mask
    is_last = _column(bounds[1:][owners] == arange(1, len(owners) + 1, device=g.device), g)
    each = where(is_last, g[owners], 0)
    first, later, *_ = _pull_back_running(each, _running(*args, op=op), (), *args, op=op)
    return where(_column(bounds[:-1] < bounds[1:], g), first, g), later


def _reduce_in_order(
    which: int, g: vTensor, op: ops.Op, totals: vTensor, elements: vTensor, mask: vTensor | None
) -> vTensor | None:
    if not len(elements):
        return (g, None)[which]
    bounds = arange(2, device=g.device) * len(elements)
    owners = full(len(elements), 0, int64, device=g.device)
    return _through_slots(op, g, totals, elements, bounds, owners, mask)[which]


class _Slots(NamedTuple):
    """The host may know only a limit on their number. The spare ones go to the last segment."""

    bounds: vTensor
    owners: vTensor  # each one's segment
    sources: vTensor  # and its element
    is_used: vTensor

    @classmethod
    def of(cls, begins: vTensor, ends: vTensor, length: int, covered: int | None) -> _Slots:
        begins, ends = begins.reshape(-1), ends.reshape(-1)
        bounds = cumulative_sum((ends - begins).clip(0), include_initial=True)
        if covered is None and tracer():
            message = (
                "under jit, the gradient of reduceat over segments that overlap needs its indices "
                "as a list or an array, and not as a tensor"
            )
            raise_later_if((bounds[-1] > length)._operand, UnsupportedError, message)
            covered = length
        count = max(int(bounds[-1]) if covered is None else covered, 1)
        slots = arange(count, device=begins.device)
        owners, is_used = searchsorted(bounds[1:-1], slots, "right"), slots < bounds[-1]
        sources = where(is_used, slots + (begins - bounds[:-1])[owners], 0)
        bounds[-1] = count
        return cls(bounds.clip(None, count), owners, sources, is_used)


def _sum(g: vTensor, begins: vTensor, ends: vTensor, length: int, covered: int | None) -> vTensor:
    slots = _Slots.of(begins, ends, length, covered)
    each = where(_column(slots.is_used, g), g[slots.owners], 0)
    return sum_by_index(each, slots.sources, size=length)


def _fold(
    which: int,
    g: vTensor,
    op: ops.Op,
    totals: vTensor,
    begins: vTensor,
    ends: vTensor,
    elements: vTensor | None,
    length: int,
    covered: int | None,
    result: vTensor,
) -> vTensor | None:
    bounds, owners, sources, is_used = _Slots.of(begins, ends, length, covered)
    if elements is None:
        return _through_slots(op, g, totals, None, bounds, owners, None)[0]
    elements = elements[sources]
    mask = broadcast_to(_column(is_used, g), elements.shape)
    if op in EXTREMES:
        pair = _among_ties(
            g, is_same(totals, result), is_same(elements, result[owners]) & mask, owners
        )
    else:
        pair = _through_slots(op, g, totals, elements, bounds, owners, mask)
    return pair[0] if which == 0 else sum_by_index(pair[1], sources, size=length)


def _among_ties(g: vTensor, start_wins: vTensor, wins: vTensor, owners: vTensor) -> Pair:
    g = widened(g)
    share = g / (sum_by_index(cast(wins, g.real.dtype), owners, size=len(g)) + start_wins)
    return where(start_wins, share, 0), where(wins, share[owners], 0)


defvjp(reduce_in_order, totals=partial(_reduce_in_order, 0), elements=partial(_reduce_in_order, 1))
defvjp(fold, totals=partial(_fold, 0), elements=partial(_fold, 1))
defvjp(fold, ops.add, totals=lambda g: g, elements=_sum)
