"""Counts indices, or adds up integers by index, with atomic additions.

Integers add up to the same in any order. Two things keep collisions cheap: an invocation takes a
run of indices and merges the equal ones that follow each other, and where the table is small,
workgroups take turns among several copies of it.
"""

from __future__ import annotations

from functools import cache

from ..._dtypes import DType, int64, uint32
from ..._layout.geometry import row_major
from ..._storage.operand import Counter, Operand, Scalar
from ..elementwise.casts import cast
from ..elementwise.evaluation import evaluate
from ..elementwise.planner import HEAVY, MEDIUM, Expression
from ..elementwise.values import decode, value_type
from ..launch.interface import bits_type

# So many neighbouring invocations read neighbouring indices, and share a copy of the table.
_LANES = 256
_RUN = 32
_MOST_COPIES = 64


def copies_for(count: int, size: int) -> int:
    """Return a power of two, so small that adding the copies up takes little time."""
    return 1 << min(max(count // max(_RUN * size, _RUN * _LANES), 1), _MOST_COPIES).bit_length() - 1


def add_up(tables: Operand, indices: Operand, weights: Operand | None) -> None:
    """Add each weight, or else 1, at its index in a row of `tables`, a whole buffer of int64.

    The weights have the indices' shape. An index that is negative or out of range is ignored.
    """
    copies, size = tables.geometry.sizes
    words = Operand(tables.storage, row_major((2 * copies * size,)), uint32)
    invocations = -(-indices.geometry.size // (_RUN * _LANES)) * _LANES
    numbers = (Scalar(n.to_bytes(4, "little"), uint32) for n in (size, copies - 1))
    given = [indices] if weights is None else [indices, weights]
    expression = _tallying(*(each.dtype for each in given))
    evaluate(expression, words, Counter(row_major((invocations,))), *numbers, *given)


@cache
def binning(dtype: DType) -> Expression:
    """From x0, the first and last edges, and a table of all edges, to one more than its bin, or 0.

    The edges are evenly spaced but for their rounding, so arithmetic finds the bin to within one.
    """
    real = value_type(dtype)
    x, low, high, below, above = (decode(bits, dtype) for bits in ("x0", "x1", "x2", "a", "b"))
    body = f"""
        {real} x = {x}, low = {low}, high = {high};
        bool inside = all(bvec3(x >= low, x <= high, !is_nan(x)));
        int last = int(size_x3()) - 2;
        {real} share = (mix(low, x, inside) * 0.25 - low * 0.25) / (high * 0.25 - low * 0.25);
        int bin = clamp(int(share * (last + 1)), 0, last);
        {bits_type(dtype)} a = get_x3(uint(bin)), b = get_x3(uint(bin + 1));
        bin += int(x >= {above}) - int(x < {below});
        return inside ? uint(min(bin, last) + 1) : 0u;"""
    return Expression(body, ("values.glsl",), MEDIUM, "bin", tables=(4,))


@cache
def _tallying(index: DType, weight: DType | None = None) -> Expression:
    if weight is None:  # a count never reaches the high word
        term, flush = "sum.x++;", "add_out(word, sum.x);"
    else:
        term = f"""
            {bits_type(weight)} weight = get_x4(at);
            sum = add64(sum, {cast("weight", weight, int64)});"""
        flush = """
            uint high = add64(uvec2(add_out(word, sum.x), 0), sum).y;
            if (high != 0u) add_out(word + 1u, high);"""
    body = f"""
        const uint NONE = ~0u;
        uint group = x0.x / {_LANES}u, at = group * {_RUN * _LANES}u + x0.x % {_LANES}u;
        uint held = NONE;
        uvec2 sum = ZERO64;
        for (uint k = 0u; k <= {_RUN}u; k++, at += {_LANES}u) {{
            {bits_type(index)} given = get_x3(at);
            uvec2 wide = {cast("given", index, int64)};
            bool counts = all(bvec4(k < {_RUN}u, at < size_x3(), wide.y == 0u, wide.x < x1));
            uint slot = counts ? wide.x : NONE, word = 2u * ((group & x2) * x1 + held);
            if (slot != held && held != NONE) {{ {flush} }}
            sum = slot == held ? sum : ZERO64;
            held = slot;
            {term}
        }}"""
    tables = (0, 4) if weight is None else (0, 4, 5)
    return Expression(
        body, ("values.glsl",), HEAVY * _RUN, "tally", tables=tables, iterations=_RUN + 1
    )
