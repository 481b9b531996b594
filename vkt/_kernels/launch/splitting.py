"""Cuts a loop into dispatches that are short, and that can count their positions in 32 bits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._layout.loops import Axis, Loop, split
from ..._layout.packing import Packing
from ..._storage.operand import COUNT, PLAN_PERIOD, Form

# A dispatch ends well before a GPU's watchdog timeout, and its byte offsets fit 32 bits.
MAX_ELEMENTS = 2**26
MAX_REACH = 2**31


class Item(NamedTuple):
    """What splitting and tiling need to know of an operand, besides its strides."""

    size: int
    packing: Packing | None = None
    counts: bool = False  # it is a counter, with no memory
    follows: bool = False  # it is a texture that is written texel for texel with the first output


def items_of(forms: Sequence[Form], outputs: int = 1) -> list[Item]:
    items = []
    for number, (geometry, dtype) in enumerate(forms):
        packing = geometry and geometry.packing
        follows = bool(packing) and 0 < number < outputs
        items.append(Item(dtype.itemsize, packing, dtype is COUNT, follows))
    return items


def reaches(items: Sequence[Item], shares: int = 1) -> list[int]:
    """Return how far apart each operand's positions may be, in each of `shares` nested loops."""
    return [2**32 if item.packing else MAX_REACH // shares // item.size for item in items]


def pieces(
    loop: Loop, items: Sequence[Item], most: int = MAX_ELEMENTS, inner: Axis | None = None
) -> Iterator[tuple[Loop, list[int]]]:
    """Yield each dispatch's loop, of at most `most` steps, and the shifts of its buffers in bytes.

    Each step may go along an `inner` axis, which is never cut.
    """
    for piece in split(loop, min(most, MAX_ELEMENTS), reaches(items, 2 if inner else 1)):
        whole = Loop((inner, *piece.axes), piece.offsets) if inner else piece
        starts, bases = rebased(whole, items)
        shifts = [base * item.size for base, item in zip(bases, items, strict=True)]
        yield Loop(piece.axes, starts), shifts


def rebased(loop: Loop, items: Sequence[Item]) -> tuple[tuple[int, ...], list[int]]:
    """Return each view's first position, and the base that a dispatch counts it from."""
    bases = [
        0 if item.packing else loop.view(number).bounds[0] & -PLAN_PERIOD
        for number, item in enumerate(items)
    ]
    return tuple(at - base for at, base in zip(loop.offsets, bases, strict=True)), bases
