"""Dense rows to be sorted, and what the passes of either sort need to know of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..._dtypes import DType, uint32
from ..._layout.geometry import Geometry
from ..._storage.operand import Operand, scratch
from ..launch.interface import Interface, divisor
from .order import order_lines

# What a GPU could move in the few microseconds that it idles at a barrier between dispatches.
BARRIER_BYTES = 2**20


class Rows(NamedTuple):
    row_count: int
    length: int
    skip: int  # the first pass's source starts this many elements late
    dtype: DType
    descending: bool
    indexed: bool

    @property
    def dtypes(self) -> list[DType]:
        """Those of the buffers that a pass moves: the keys, and maybe their indices."""
        return [self.dtype, uint32] if self.indexed else [self.dtype]

    @property
    def item_bytes(self) -> int:
        return sum(dtype.itemsize for dtype in self.dtypes)

    def buffers(self, source: Operand, spare: Sequence[Operand] = ()) -> list[Operand]:
        """Return a pass's targets: those that are spare, and then new ones."""
        sizes = source.geometry.sizes
        return [*spare, *(scratch(source, sizes, each) for each in self.dtypes[len(spare) :])]

    def interface(self, **more: DType) -> Interface:
        """Return a pass's operands: its targets, its sources, and any more inputs."""
        parts = list(zip(("", "_indices"), self.dtypes, strict=False))
        moved = {side + part: dtype for side in ("target", "source") for part, dtype in parts}
        forms = [(Geometry((), ()), dtype) for dtype in (moved | more).values()]
        return Interface([*moved, *more], forms, outputs=len(parts))

    def lines(self) -> list[str]:
        return [*order_lines(self.dtype), *["#define INDEXED"] * self.indexed]

    def shifts(self, row: int, *, first_pass: bool) -> list[int]:
        """Return the byte at which a row starts, in each target and source."""
        shifts = [row * self.length * each.itemsize for each in self.dtypes * 2]
        shifts[len(self.dtypes)] += first_pass * self.skip * self.dtype.itemsize
        return shifts

    def pieces(self, span: int, most: int) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Divide tasks of `span` elements among dispatches of at most `most` elements.

        Give each one's first row, its number of tasks and its parameters. It has whole rows, or a
        part of one.
        """
        per_row, most_tasks = -(-self.length // span), max(most // span, 1)
        together = max(most_tasks // per_row, 1)
        layout = {"row_length": self.length, "tasks_per_row": divisor(per_row), "span": span}
        for row in range(0, self.row_count, together):
            tasks = range(min(together, self.row_count - row) * per_row)
            for start in tasks[::most_tasks]:
                part = tasks[start : start + most_tasks]
                own = {"first_task": part[0], "last_task": part[-1]}
                yield row, len(part), {**own, **layout, "is_descending": self.descending}
