"""Operands that an expression indexes itself, through table.glsl. No loop walks them."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from ..._errors import LimitError
from ..._layout.geometry import row_major
from ..._layout.loops import collapse
from ..._storage.operand import PLAN_PERIOD, Form, Operand, Scalar
from ..launch.interface import divisor

_MOST_SIZE = 2**31 - 1  # so that a negative index is out of range
_MOST_BYTES = 2**32


class Table(NamedTuple):
    rank: int = 1
    words: tuple[int, ...] = (0, 0, 0)  # as table.glsl reads them
    shift: int = 0  # in bytes, to where its positions count from


def without_empty(table: Operand) -> Operand | Scalar:
    """Return a scalar in place of an empty table, which has no address that is safe to read."""
    return table if table.geometry.size else Scalar(b"", table.dtype)


def table_of(form: Form) -> Table:
    geometry, dtype = form
    if geometry is None:
        return Table()
    low, high = geometry.bounds
    base = 0 if geometry.packing else low & -PLAN_PERIOD
    too_far = not geometry.packing and (high - base + 1) * dtype.itemsize > _MOST_BYTES
    if too_far or geometry.size > _MOST_SIZE:
        raise LimitError(
            f"a kernel can index {_MOST_SIZE:,} elements within 4 GiB, and this {dtype} tensor of "
            f"shape {geometry.sizes} is past that; pass a slice of it"
        )
    axes, (_, start) = collapse([row_major(geometry.sizes), geometry])
    words = [geometry.size, start - base]
    for size, (_, stride) in axes:
        words += [stride, *divisor(size)]
    return Table(len(axes), tuple(words[:-2]), base * dtype.itemsize)


def walked(forms: Sequence[Form], tables: Container[int]) -> list[Form]:
    """Return the forms as a loop sees them: a table stands still, as a scalar does."""
    return [(None, form[1]) if number in tables else form for number, form in enumerate(forms)]


def add_tables(
    tables: dict[int, Table],
    first_word: int,
    words: list[int],
    constants: list[int],
    shifts: list[int],
) -> None:
    """Complete a dispatch whose constants end with two for each operand, up to the last.

    Its `words` are the parameters from `first_word` on.
    """
    for number, table in tables.items():
        at = len(constants) - 2 * (len(shifts) - number)
        constants[at : at + 2] = table.rank, first_word + len(words)
        words += table.words
        shifts[number] = table.shift
