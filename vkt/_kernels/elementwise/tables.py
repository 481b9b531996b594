"""Operands that an expression indexes itself, through table.glsl. No loop walks them."""

from __future__ import annotations

from collections.abc import Container, Sequence

from ..._errors import LimitError
from ..._layout.geometry import row_major
from ..._layout.loops import Loop, in_order
from ..._storage.operand import PLAN_PERIOD, Form, Operand, Scalar
from ..launch.interface import Table

_MAX_SIZE = 2**31 - 1  # so that a negative index is out of range
_MAX_BYTES = 2**32


def without_empty(table: Operand) -> Operand | Scalar:
    """Return a scalar in place of an empty table, which has no address that is safe to read."""
    return table if table.geometry.size else Scalar(b"", table.dtype)


def table_of(form: Form) -> Table:
    geometry, dtype = form
    size, geometry = (geometry.size, geometry) if geometry else (0, row_major(()))
    low, high = geometry.bounds
    base = 0 if geometry.packing else low & -PLAN_PERIOD
    too_far = not geometry.packing and (high - base + 1) * dtype.itemsize > _MAX_BYTES
    if too_far or size > _MAX_SIZE:
        raise LimitError(
            f"a kernel can index {_MAX_SIZE:,} elements within 4 GiB, and this {dtype} tensor of "
            f"shape {geometry.sizes} is past that; pass a slice of it"
        )
    axes, (start,) = in_order(geometry)
    return Table(Loop(axes, (start - base,)), size, base * dtype.itemsize)


def walked(forms: Sequence[Form], tables: Container[int]) -> list[Form]:
    """Return the forms as a loop sees them: it steps through neither tables nor scalars."""
    return [(None, form[1]) if number in tables else form for number, form in enumerate(forms)]
