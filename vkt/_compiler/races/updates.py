"""Finds the stores that update what they have read, as `y[0] += 1` does.

Invocations in lockstep all read one value, and so they all write one. That would pass as harmless,
so each marks such a value as its own.
"""

from __future__ import annotations

from collections import defaultdict

from ..opcodes import Op, StorageClass
from .builder import Builder, Private, Word
from .code import Code
from .data_flow import DataFlow
from .findings import workgroup_number
from .memory import Cells
from .pointers import BUFFERS
from .workgroups import Workgroup

_MOST_LOADS = 4  # that one store is compared with


class Updates:
    """A load keeps a hash of its time and address, and one of its value, for the stores."""

    def __init__(
        self, build: Builder, code: Code, flow: DataFlow, cells: Cells, group: Workgroup
    ) -> None:
        self._build, self._code, self._cells, self._group = build, code, cells, group
        stores: dict[tuple[int, int], list[int]] = defaultdict(list)
        for at, (op, args) in code:
            if op == Op.Store and code.storage(args[0]) in BUFFERS:
                stores[self._family(args[0])].append(at)
        loads: dict[int, list[int]] = defaultdict(list)
        for at, (op, args) in code:
            is_load = op == Op.Load and code.storage(args[2]) in BUFFERS
            if is_load and (alike := stores.get(self._family(args[2]))):
                results = flow.arithmetic_on(args[1])
                for store in (n for n in alike if code.instructions[n].args[1] in results):
                    loads[store].append(at)
        self._loads = {
            store: sorted(found, key=lambda at: abs(store - at))[:_MOST_LOADS]
            for store, found in loads.items()
        }
        self._kept = {at: Private(build, 2) for found in self._loads.values() for at in found}

    def _family(self, pointer: int) -> tuple[int, int]:
        """Return the type behind a pointer, and its variable unless it is an address."""
        storage, type_ = self._build.declared.pointers[self._build.type_ids[pointer]]
        is_address = storage == StorageClass.PhysicalStorageBuffer
        return type_, 0 if is_address else self._code.path(pointer)[0]

    def _hashes(self, pointer: int, value: int) -> tuple[Word, Word]:
        where = self._build.hashed([self._group.time.get(), *self._cells.address(pointer)])
        return where, self._cells.hash_of(value)

    def load(self, at: int) -> None:
        if at in self._kept:
            _, value, pointer, *_ = self._code.instructions[at].args
            self._kept[at].set_all(self._hashes(pointer, value))

    def mark(self, at: int) -> Word:
        """Return 0, or a word of this invocation's own if the store changes what it has read."""
        build = self._build
        if at not in self._loads:
            return build.word(0)
        where, value = self._hashes(*self._code.instructions[at].args[:2])
        own = workgroup_number(build) * self._group.size + self._group.invocation()
        seen = (self._kept[load].get_all(2) for load in self._loads[at])
        return build.maximum((a.equals(where) & b.differs(value)).choose(own, 0) for a, b in seen)
