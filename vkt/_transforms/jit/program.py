"""A fused and recorded trace, which can be replayed on other storages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from ..._kernels.launch.plan import Dispatch, launch, watchers
from ..._storage.operand import Operand, Scalar
from ..._storage.storage import new_buffer, new_texture
from ..._tracing.scalars import Varying
from ..._vulkan.deferred import inherit, outstanding
from ..._vulkan.device import Device
from ..._vulkan.memory import Span
from .graph import Node, Origin, Value, value_of
from .linking import AddressTable, LaunchStep, Replay

# A run of up to this many dispatches is recorded on each call: that costs no more than the table.
_SHORT_RUN = 2

_new = tuple.__new__


class Program:
    """Each call has a list of storages: the `inputs`, and then those that the program allocates."""

    def __init__(
        self,
        device: Device,
        nodes: Sequence[Node],
        inputs: Sequence[Value],
        outputs: Iterable[Value],
    ) -> None:
        self._device, self.nodes = device, nodes
        known = dict.fromkeys([*inputs, *outputs, *(v for node in self.nodes for v in node.values)])
        self.numbers = {value: number for number, value in enumerate(known)}
        self._allocated = list(known)[len(inputs) :]
        self._parts: list[Node | Replay] = []
        self._table: AddressTable | None = None
        self._link()

    def _link(self) -> None:
        runs = [list(run) for _, run in groupby(self.nodes, _is_linkable)]
        steps_by_run = [_steps_to_link(run) for run in runs]
        if linked := [each for steps in steps_by_run for each in steps]:
            self._table = AddressTable(self._device, self.numbers, linked)
        for run, steps in zip(runs, steps_by_run, strict=True):
            self._parts += self._table.link(steps) if self._table and steps else run
        # Pipelines are made now, so that no call can fail for one halfway through.
        direct = [part for part in self._parts if isinstance(part, Node)]
        self._pipelines = [
            step.pipeline_in_place if node.is_in_place else step.pipeline
            for node in direct
            for step in node.plan or ()
            if isinstance(step, Dispatch)
        ]

    def run(self, storages: list[Any], shifts: Sequence[int], scalars: Sequence[Any]) -> None:
        """Append the storages that the call allocates to `storages`, and record its work.

        `shifts` says how many bytes later than in the trace each argument starts in its storage.
        """
        runtime = self._device._runtime
        with runtime.stream.lock:
            storages += [storage_for(value, scalars) for value in self._allocated]
            seen = shifted(storages, shifts) if any(shifts) else storages
            watched = bool(watchers)  # another thread may start or stop watching
            if self._table and not watched:
                spans = [storage._span for storage in storages]
                own = self._table.fill([storage._span.address for storage in seen], scalars)
            try:
                for part in self.nodes if watched else self._parts:
                    runtime.stream.continuing = True
                    if isinstance(part, Node):
                        operands = bound(part, lambda value: seen[self.numbers[value]], scalars)
                        launch(runtime, part.plan or (), operands)
                    else:
                        recording, writes, reads = part
                        if outstanding:
                            used = [storages[k] for k in writes + reads]
                            inherit(used[: len(writes)], used)
                        recording.run([spans[k] for k in writes], [spans[k] for k in reads] + own)
            finally:
                runtime.stream.continuing = False
            runtime.stream.end_operation()


def shifted(storages: list[Any], shifts: Sequence[int]) -> list[Any]:
    arguments = zip(storages, shifts, strict=False)
    moved = [_OffsetBuffer(storage, by) if by else storage for storage, by in arguments]
    return moved + storages[len(shifts) :]


def storage_for(value: Value, scalars: Sequence[Any]) -> Any:
    """Return a call's storage for a value that is neither an argument nor captured."""
    if value.origin is Origin.CONSTANT:
        return value.source
    if value.origin is Origin.PROVIDED:
        return scalars[value.source[0]].storage
    if value.texture:
        return new_texture(value._device, *value.texture)
    return new_buffer(value._device, value.nbytes)


def bound(node: Node, storage_of: Callable[[Value], Any], scalars: Sequence[Any]) -> list[Any]:
    """Return a launch's operands with a call's storages and scalars."""
    operands = []
    for each in node.operands:
        if type(each) is Operand:
            each = _new(Operand, (storage_of(value_of(each)), each.geometry, each.dtype))
        elif type(each) is Scalar and type(each.bits) is Varying:
            each = _new(Scalar, (scalars[each.bits.reference[0]], each.dtype))
        operands.append(each)
    return operands


def _is_linkable(node: Node) -> bool:
    plain = all(isinstance(step, Dispatch) and not step.guard for step in node.plan or ())
    return plain and not node.has_textures


def _steps_to_link(run: Sequence[Node]) -> list[LaunchStep]:
    steps = [LaunchStep(step, node) for node in run for step in node.plan or ()]
    return steps if _is_linkable(run[0]) and len(steps) > _SHORT_RUN else []


class _OffsetBuffer:
    """A buffer seen from a byte offset. It is its own span, and shares the real span's epochs."""

    _image = None

    def __init__(self, storage: Any, by: int) -> None:
        self._storage = storage
        self._real: Span = storage._span
        self._device, self._runtime = storage._device, storage._runtime
        self.block = self._real.block
        self.address, self.offset = self._real.address + by, self._real.offset + by

    @property
    def _span(self) -> _OffsetBuffer:
        return self

    @property
    def _tickets(self) -> Any:
        return self._storage._tickets

    @_tickets.setter
    def _tickets(self, tickets: Any) -> None:
        self._storage._tickets = tickets

    @property
    def used(self) -> int:
        return self._real.used

    @used.setter
    def used(self, epoch: int) -> None:
        self._real.used = epoch

    @property
    def written(self) -> int:
        return self._real.written

    @written.setter
    def written(self, epoch: int) -> None:
        self._real.written = epoch
