"""One trace of a function: which calls it is valid for, and how it replays them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import ref

from ..._errors import Error
from ..._layout.geometry import Geometry
from ..._storage.operand import Operand
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.scalars import ScalarRef
from ..._tracing.trees import refill, unflatten
from ..._vulkan.device import Device
from ..._vulkan.device import device as current_device
from ..._vulkan.pool import ALIGNMENT as BINDING_ALIGNMENT
from .arguments import FlatArguments
from .capture import Argument, capture
from .graph import Node, Origin, Value, value_of
from .guards import Guards
from .program import Program
from .unfused import UnfusedProgram

_new = tuple.__new__


class Trace:
    def __init__(
        self, function: Callable[..., Any], call: FlatArguments, *, fast_math: bool
    ) -> None:
        self._function = function
        self._guards = Guards([function, *call.leaves])
        tracer, arguments, self._treedef, self._leaves, self.is_single_use = capture(
            function, call, fast_math=fast_math
        )
        self.is_single_use |= self._guards.forget_changed([function, *call.leaves])
        self._scalars = tracer.scalars
        self._static = {k: repr(call.floats[k]) for k in tracer.scalars.static}

        captured = [value for value in tracer.values.values() if value.origin is Origin.CAPTURED]
        results = [value_of(leaf) for leaf in self._leaves if type(leaf) is Operand]
        parts = tracer.nodes, [*arguments, *captured], results
        self._program = program = (
            UnfusedProgram(*parts)
            if self.is_single_use
            else Program(_device_of(tracer.nodes, results), *parts)
        )
        # A captured storage that dies has been replaced by the user, which invalidates the trace.
        # So the references are weak once the first call has them.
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

    def fits(self, call: FlatArguments) -> bool:
        """Tell whether a call that has this trace's key would give the same trace."""
        for number, text in self._static.items():
            if repr(call.floats[number]) != text:
                return False
        for number, pinned in self._pinned.items():
            if (call.starts[number], call.storages[number]._length) != pinned:
                return False
        for number in self._bound:
            if (call.starts[number] - self._starts[number]) % BINDING_ALIGNMENT:
                return False
        return self._guards.are_unchanged([self._function, *call.leaves])

    def storages(self, call: FlatArguments) -> list[Any] | None:
        """Return the arguments' storages and the captured ones; None if one of those is gone."""
        captured = [storage() for storage in self._captured]
        self._held = []
        return None if None in captured else call.storages + captured

    def is_aliased(self, call: FlatArguments, storages: list[Any]) -> bool:
        """Tell whether the call writes a storage that the trace took for two different ones.

        Arguments in different groups do not overlap, unless `as_strided` reached outside them.
        """
        if self.is_single_use or not self._writes or len(set(storages)) == len(storages):
            return False
        apart = set(range(len(call.storages))) - self._pinned.keys()
        return any(
            storage is storages[written] and not {number, written} <= apart
            for written in self._writes
            for number, storage in enumerate(storages)
            if number != written
        )

    def run(self, call: FlatArguments, storages: list[Any]) -> Any:
        scalars = self._scalars.run(call.floats)
        shifts = [now - then for now, then in zip(call.starts, self._starts)]  # noqa: B905 - slow
        self._program.run(storages, shifts, scalars)
        leaves = []
        for leaf in self._leaves:
            if type(leaf) is Operand:
                leaf = self._tensor(leaf, storages, shifts)
            elif type(leaf) is Argument:
                leaf = call.leaves[leaf.position]
            elif type(leaf) is ScalarRef:
                leaf = scalars[leaf.position]
            leaves.append(leaf)
        result, changed = unflatten(self._treedef, iter(leaves))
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
