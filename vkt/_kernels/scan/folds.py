"""Folds of segments: `total = op(total, element)`, for the elements from `begin` to `end`.

An invocation takes a segment, so these serve any operation, and bounds that only the device knows.
The elements have the shape (length, *rest), and segments lie along their first axis. The totals
have the shape (count, *rest), and are updated in place. The bounds are int64, and broadcast to
them. A segment may be empty, or overlap others.
"""

from __future__ import annotations

from functools import cache
from math import prod

from ..._dtypes import DType, uint32
from ..._layout.geometry import row_major
from ..._storage.operand import Counter, Input, Operand, Scalar, scratch
from ..elementwise.copy import fill
from ..elementwise.evaluation import Signature, evaluate, expression_of, resolve
from ..elementwise.ops import Op
from ..elementwise.planner import HEAVY, Expression
from ..launch.interface import bits_type
from ..launch.loops import most_elements
from ..reduction.planner import reduce
from ..reduction.reducers import neutral_bits, reducer_of

# The steps of one dispatch, which a single lane of a GPU takes well before the watchdog's timeout.
_MOST_STEPS = 2**15
# A level of the pyramid has a total for each block of 2^7 elements of the level below.
_BLOCK_BITS = 7
_BLOCK = 1 << _BLOCK_BITS
# So many neighbouring invocations of `fold_by_index` read neighbouring elements.
_LANES = 32

# x0 is the total, x1 and x2 are the bounds, x3 is the column and x4 the number of columns.
_IN_ORDER = """
    for (uint k = x1.x + x5, last = min(x2.x, k + x6); k < last; k++) {{
        uint at = k * x4 + x3.x;
        {step}
    }}
    return x0;"""
# x5 is the level's shift. The whole blocks in the middle are left to the level above.
_ONE_LEVEL = f"""
    uint low = x1.x + (1u << x5) - 1u >> x5, high = x2.x >> x5;
    uint from = low + {_BLOCK - 1}u & ~{_BLOCK - 1}u, to = high & ~{_BLOCK - 1}u;
    uint skipped = from < to ? to - from : 0u;
    for (uint k = low; k + skipped < high; k++) {{
        x0 = folded(x0, get_x6((k < from ? k : k + skipped) * x4 + x3.x));
    }}
    return x0;"""
# x0 is the copy, x1 the column and x2 the number of columns, x3 the steps and x4 the indices.
_BY_INDEX = f"""
    uint first = x0.x & ~{_LANES - 1}u, at = first * x3 + x0.x - first;
    uint lanes = min((size_x4() + x3 - 1u) / x3 - first, {_LANES}u);
    for (uint k = 0u; k < x3 && at < size_x4(); k++, at += lanes) {{
        uvec2 index = get_x4(at);
        uint cell = index.y == 0u ? (x0.x * size_y1() + index.x) * x2 + x1.x : ~0u;
        set_out(cell, folded(get_out(cell), get_x5(at * x2 + x1.x)));
        if (get_y1(index.x) == 0u) set_y1(index.x, 1u);
    }}"""


def fold_in_order(
    op: Op,
    totals: Operand,
    begins: Input,
    ends: Input,
    longest: int,
    elements: Operand | None,
    *,
    mask: Operand | None = None,
    running: Operand | None = None,
) -> None:
    """Fold from the left, and round to the totals' dtype at each step. A unary op has no elements.

    No segment has more than `longest` elements. `mask` says which of them count, and `running`
    gets the total after each. Both have the elements' shape.
    """
    tables = [each for each in (elements, mask) if each is not None]
    outputs = [totals] if running is None else [totals, running]
    dtypes = (totals.dtype,) if elements is None else (totals.dtype, elements.dtype)
    step = "x0 = folded(x0);" if elements is None else "x0 = folded(x0, get_x7(at));"
    step = f"if (get_x8(at) != 0u) {step}" if mask else step
    step += " set_y1(at, x0);" * (running is not None)
    stepping = _stepping(op, resolve(op, dtypes), dtypes)
    allowed = most_elements(totals.storage._runtime, stepping.iterations)
    steps, first = min(allowed or _MOST_STEPS, _MOST_STEPS), len(outputs) + 7
    expression = stepping._replace(
        body=_IN_ORDER.format(step=step),
        weight=HEAVY * max(min(steps, longest), 1),
        outputs=len(outputs),
        tables=(*range(1, len(outputs)), *range(first, first + len(tables))),
    )
    shared = *outputs[1:], totals, begins, ends, *_columns(totals)
    for done in range(0, longest, steps):
        evaluate(expression, totals, *shared, _word(done), _word(steps), *tables)


def fold_segments(op: Op, totals: Operand, begins: Input, ends: Input, elements: Operand) -> None:
    """Fold by an associative op. The elements have the totals' dtype.

    A pyramid holds the totals of aligned blocks, of blocks of those, and so on. A segment takes
    only its ragged ends from each level, so one that is long costs little more than a short one.
    """
    dtypes = totals.dtype, totals.dtype
    stepping = _stepping(op, resolve(op, dtypes), dtypes)
    expression = stepping._replace(body=_ONE_LEVEL, tables=(7,))
    level, shift = elements, 0
    while True:
        evaluate(expression, totals, totals, begins, ends, *_columns(totals), _word(shift), level)
        (length, *rest), strides, _, _ = level.geometry
        if length < _BLOCK:
            return
        blocks = level.geometry._replace(
            sizes=(length // _BLOCK, _BLOCK, *rest), strides=(strides[0] * _BLOCK, *strides)
        )
        above = scratch(totals, (length // _BLOCK, *rest), totals.dtype)
        reduce(reducer_of(op, *dtypes), (1,), above, level.seen_as(blocks))
        level, shift = above, shift + _BLOCK_BITS


def fold_by_index(
    op: Op, indices: Operand, size: int, elements: Operand
) -> tuple[Operand, Operand]:
    """Return the total for each of a few indices, and a uint32 that says whether it occurred.

    The op is associative and has no loop, and the int64 indices are below `size`. Each invocation
    folds a share of the elements into a copy of the totals that is its own, so none collide.
    """
    (length, *rest), dtype = elements.geometry.sizes, elements.dtype
    steps = max(size, _BLOCK)  # so that the copies take no more room than the elements
    count = -(-length // steps)
    copies, occurs = (
        scratch(indices, (count, size, *rest), dtype),
        scratch(indices, (size,), uint32),
    )
    fill(copies, Scalar(neutral_bits(op, dtype), dtype))
    fill(occurs, _word(0))
    expression = _stepping(op, resolve(op, (dtype, dtype)), (dtype, dtype))._replace(
        body=_BY_INDEX, weight=HEAVY * steps, outputs=2, tables=(0, 1, 6, 7)
    )
    copy = Counter(row_major((count, *[1] * len(rest))))
    evaluate(expression, copies, occurs, copy, *_columns(elements), _word(steps), indices, elements)
    totals = scratch(indices, (size, *rest), dtype)
    reduce(reducer_of(op, dtype, dtype), (0,), totals, copies)
    return totals, occurs


@cache
def _stepping(op: Op, signature: Signature, dtypes: tuple[DType, ...]) -> Expression:
    """Return an expression with no body yet, whose preamble has one step as `folded`."""
    step = expression_of(op, signature, dtypes, dtypes[0])
    parameters = ", ".join(f"{bits_type(dtype)} x{k}" for k, dtype in enumerate(dtypes))
    preamble = f"{bits_type(dtypes[0])} folded({parameters}) {{ {step.body} }}"
    name = f"fold_{op.name}"
    return Expression("", step.includes, HEAVY, name, preamble=preamble, iterations=step.iterations)


def _columns(totals: Operand) -> tuple[Counter, Scalar]:
    rest = totals.geometry.sizes[1:]
    return Counter(row_major(rest)), _word(prod(rest))


def _word(number: int) -> Scalar:
    return Scalar(number.to_bytes(4, "little"), uint32)
