"""One trace of a function: which calls it is valid for, and how it replays them."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any
from weakref import ref

from ..._dtypes import uint8
from ..._errors import Error
from ..._layout.geometry import Geometry, row_major
from ..._storage.operand import Operand
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.scalars import ScalarRef
from ..._tracing.tape import all_recorders, recorders
from ..._tracing.trees import refill, unflatten
from ..._vulkan.device import Device
from ..._vulkan.device import device as current_device
from ..._vulkan.pool import ALIGNMENT as BINDING_ALIGNMENT
from .arguments import FlatArguments
from .capture import capture
from .graph import Node, Origin, Value, value_of
from .optimizing import optimized
from .outline import outline
from .results import Argument, Copied, Outside
from .state.changes import Changes
from .state.reads import Problem
from .stepwise import StepwiseProgram

_new = tuple.__new__


class Trace:
    """A trace that `is_checked` is not optimized, and has an `outline` to compare with another."""

    def __init__(
        self,
        function: Callable[..., Any],
        call: FlatArguments,
        on_expiry: Callable[[], object],
        *,
        fast_math: bool,
        is_checked: bool,
    ) -> None:
        self._function = function
        traced = capture(
            function, call, fast_math=None if is_checked else fast_math, on_expiry=on_expiry
        )
        tracer, arguments, self._treedef, self._leaves = traced[:4]
        self.guards, self.findings, self._escaped = traced.guards, traced.findings, traced.escaped
        self._conditions = tracer.conditions
        self.changes: Changes | None = traced.changes  # until it has run
        self.is_faithful = all(each.problem is not Problem.UNTRACEABLE for each in self.findings)
        self.outline = outline(traced, call.starts) if is_checked else None
        self._scalars = tracer.scalars
        self._static = {k: repr(call.floats[k]) for k in tracer.scalars.static}

        captured = [value for value in tracer.values.values() if value.origin is Origin.CAPTURED]
        inputs, nodes = [*arguments, *captured], tracer.nodes
        results = [value_of(leaf) for leaf in self._leaves if type(leaf) is Operand]
        self._program = program = (
            StepwiseProgram(nodes, inputs, [*results, *self._escaped])
            if is_checked or self.guards is None
            else optimized(_device_of(nodes, results), nodes, inputs, results, tracer.plain_peak)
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
        written = {value_of(out) for node in nodes for out in node.outputs}
        self._writes = {number for number, value in enumerate(inputs) if value in written}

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
        for condition, arguments in self._conditions:
            if not condition(*arguments):
                return False
        returned = self.guards and self.guards.check([self._function, *call.objects])
        call.returned = returned or []
        return returned is not None

    def storages(self, call: FlatArguments) -> list[Any] | None:
        """Return the arguments' storages and the captured ones; None if one of those is gone."""
        captured = [storage() for storage in self._captured]
        self._held = []
        return call.storages + captured if all(captured) else None

    def is_aliased(self, call: FlatArguments, storages: list[Any]) -> bool:
        """Tell whether the call writes a storage that the trace took for two different ones.

        Arguments in different groups do not overlap, unless `as_strided` reached outside them.
        """
        if self.guards is None or self.outline:
            return False
        if not self._writes or len(set(storages)) == len(storages):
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
        while self._escaped:  # only now may another thread see their memory
            value, placeholder = self._escaped.popitem()
            number = self._program.numbers[value]
            storages[number] = placeholder._take_memory(storages[number])
        leaves = []
        for leaf in self._leaves:
            if type(leaf) is Operand:
                leaf = self._tensor(leaf, storages, shifts)
            elif type(leaf) is Argument:
                leaf = call.part(leaf.position)
            elif type(leaf) is ScalarRef:
                leaf = scalars[leaf.position]
            elif type(leaf) is Outside:
                leaf = call.returned[leaf.position]
            elif type(leaf) is Copied:
                leaf = copy(leaf.original)
            leaves.append(leaf)
        if recorders:
            self._report(storages, leaves)
        result, changed = unflatten(self._treedef, iter(leaves), [])
        for node, items in changed:
            refill(node, items)
        return result

    def _report(self, storages: list[Any], leaves: list[Any]) -> None:
        """Tell other threads' tapes, which a replay passes by, what the results came from."""
        count = len(self._starts) + len(self._captured)
        inputs = [Operand(each, row_major(()), uint8) for each in storages[:count]]
        made = zip(self._leaves, leaves, strict=True)
        results = [tensor._operand for leaf, tensor in made if type(leaf) is Operand]
        for tape in all_recorders():
            tape.launching(inputs, results)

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
