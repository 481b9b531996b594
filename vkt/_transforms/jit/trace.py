"""One trace of a function: which calls it fits, and how it answers them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref

from ..._errors import Error
from ..._layout.geometry import Geometry
from ..._storage.operand import Operand
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.scalars import Entry
from ..._tracing.trees import refill, unflatten
from ..._vulkan.device import Device
from ..._vulkan.device import device as current_device
from ..._vulkan.pool import ALIGNMENT as BINDING_ALIGNMENT
from .call import Call
from .capture import Argument, capture
from .graph import Node, Origin, Value, value_of
from .program import Program
from .stepwise import Stepwise
from .variables import Variables

_new = tuple.__new__


class Trace:
    def __init__(self, function: Callable[..., Any], call: Call) -> None:
        self._function = function
        self._variables = Variables([function, *call.leaves])
        tracer, arguments, self._shape, self._leaves, self.is_for_once = capture(function, call)
        self.is_for_once |= self._variables.forget_changed([function, *call.leaves])
        self._scalars = tracer.scalars
        self._static = {k: repr(call.floats[k]) for k in tracer.scalars.static}

        captured = [value for value in tracer.values.values() if value.origin is Origin.CAPTURED]
        results = [value_of(leaf) for leaf in self._leaves if type(leaf) is Operand]
        parts = tracer.nodes, [*arguments, *captured], results
        self._program = program = (
            Stepwise(*parts)
            if self.is_for_once
            else Program(_device_of(tracer.nodes, results), *parts)
        )
        # A captured storage that dies was replaced, so it is held only until the first call.
        self._held = [value.source for value in captured]
        self._captured = [ref(storage) for storage in self._held]
        for value in captured:
            value.source = None

        self._starts = call.starts
        self._pinned = {
            number: (call.starts[number], call.storages[number]._length)
            for number, value in enumerate(arguments)
            if value in tracer.pinned
        }
        bound = {value for node in program.nodes if node.has_effects for value in node.values}
        self._bound = [number for number, value in enumerate(arguments) if value in bound]
        written = {value_of(out) for node in tracer.nodes for out in node.outputs}
        self._writes = {number for number, v in enumerate([*arguments, *captured]) if v in written}

    def fits(self, call: Call) -> bool:
        """Tell whether a call with this trace's signature would be traced to the same."""
        for number, text in self._static.items():
            if repr(call.floats[number]) != text:
                return False
        for number, place in self._pinned.items():
            if (call.starts[number], call.storages[number]._length) != place:
                return False
        for number in self._bound:
            if (call.starts[number] - self._starts[number]) % BINDING_ALIGNMENT:
                return False
        return self._variables.are_unchanged([self._function, *call.leaves])

    def storages(self, call: Call) -> list[Any] | None:
        """Return the arguments' storages and the captured ones; None if one of those is gone."""
        captured = [storage() for storage in self._captured]
        self._held = []
        return None if None in captured else call.storages + captured

    def is_aliased(self, call: Call, storages: list[Any]) -> bool:
        """Tell whether a storage is written under one name and used under another.

        Arguments in different groups share nothing, unless `as_strided` reached out of them.
        """
        if self.is_for_once or not self._writes or len(set(storages)) == len(storages):
            return False
        apart = set(range(len(call.storages))) - self._pinned.keys()
        return any(
            storage is storages[written] and not {number, written} <= apart
            for written in self._writes
            for number, storage in enumerate(storages)
            if number != written
        )

    def run(self, call: Call, storages: list[Any]) -> Any:
        entries = self._scalars.run(call.floats)
        shifts = [now - then for now, then in zip(call.starts, self._starts)]  # noqa: B905 - slow
        self._program.run(storages, shifts, entries)
        leaves = []
        for leaf in self._leaves:
            if type(leaf) is Operand:
                leaf = self._tensor(leaf, storages, shifts)
            elif type(leaf) is Argument:
                leaf = call.leaves[leaf.place]
            elif type(leaf) is Entry:
                leaf = entries[leaf.place]
            leaves.append(leaf)
        result, changed = unflatten(self._shape, iter(leaves))
        for number, new in changed.items():
            refill(call.containers[number], new)
        return result

    def _tensor(self, leaf: Operand, storages: list[Any], shifts: list[int]) -> vTensor:
        _, geometry, dtype = leaf
        number = self._program.numbers[value_of(leaf)]
        if number < len(shifts) and shifts[number]:
            sizes, strides, offset, _ = geometry
            geometry = Geometry(sizes, strides, offset + shifts[number] // dtype.itemsize)
        return wrap(_new(Operand, (storages[number], geometry, dtype)))


def _device_of(nodes: list[Node], results: list[Value]) -> Device:
    values = [*(value for node in nodes for value in node.values), *results]
    first, *others = {value._device: None for value in values} or [current_device()]
    if others:
        raise Error(
            f"a jitted function works on one device, and this one uses {first} and {others[0]}; "
            "jit each device's part by itself"
        )
    return first
