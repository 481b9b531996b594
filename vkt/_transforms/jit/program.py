"""A trace that is ready to run on other storages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from ..._kernels.launch.plan import Dispatch, launch, watchers
from ..._storage.operand import Operand, Scalar
from ..._storage.storage import new_buffer, new_texture
from ..._tracing.scalars import Varying
from ..._vulkan.device import Device
from ..._vulkan.memory import Span
from .fusion import fused
from .graph import Node, Origin, Value, value_of
from .linking import Replay, Table, Use
from .lowering import lowered
from .sharing import with_shared_memory
from .simplify import simplified
from .unrolling import unrolled

# So few dispatches are recorded anew, which costs the host no more than filling the table does.
_FEW = 2

_new = tuple.__new__


class Program:
    """A call's storages are a list: those that it `takes`, and then those that it makes."""

    def __init__(
        self, device: Device, nodes: Sequence[Node], takes: Sequence[Value], gives: Iterable[Value]
    ) -> None:
        self._device = device
        self.nodes = with_shared_memory(lowered(fused([*map(unrolled, simplified(nodes))])))
        known = dict.fromkeys([*takes, *gives, *(v for node in self.nodes for v in node.values)])
        self.numbers = {value: number for number, value in enumerate(known)}
        self._makes = list(known)[len(takes) :]
        self._parts: list[Node | Replay] = []
        self._table: Table | None = None
        self._link()

    def _link(self) -> None:
        runs = [list(run) for _, run in groupby(self.nodes, _is_linkable)]
        uses = [
            [Use(step, node) for node in run for step in node.plan or ()] * _is_linkable(run[0])
            for run in runs
        ]
        if linked := [use for run in uses if len(run) > _FEW for use in run]:
            self._table = Table(self._device, self.numbers, linked)
        for run, steps in zip(runs, uses, strict=True):
            self._parts += self._table.link(steps) if self._table and len(steps) > _FEW else run
        # Pipelines are made now, so that no call can fail for one halfway through.
        direct = [part for part in self._parts if isinstance(part, Node)]
        self._pipelines = [getattr(s, "pipeline", None) for n in direct for s in n.plan or ()]

    def run(self, storages: list[Any], shifts: Sequence[int], entries: Sequence[Any]) -> None:
        """Append the storages that a call makes, and record its work.

        The first storages are seen `shifts` bytes later than in the trace.
        """
        runtime = self._device._runtime
        with runtime.stream.lock:
            storages += [storage_for(value, entries) for value in self._makes]
            seen = storages
            if any(shifts):
                moved = [
                    _Moved(s, by) if by else s for s, by in zip(storages, shifts, strict=False)
                ]
                seen = moved + storages[len(shifts) :]
            watched = bool(watchers)  # another thread may start or stop watching
            if self._table and not watched:
                spans = [storage._span for storage in storages]
                own = self._table.fill([storage._span.address for storage in seen], entries)
            for part in self.nodes if watched else self._parts:
                if isinstance(part, Node):
                    operands = bound(part, lambda value: seen[self.numbers[value]], entries)
                    launch(runtime, part.plan or (), operands)
                else:
                    recording, writes, reads = part
                    recording.run([spans[k] for k in writes], [spans[k] for k in reads] + own)


def storage_for(value: Value, entries: Sequence[Any]) -> Any:
    """Return a call's storage for a value that is neither an argument nor captured."""
    if value.origin is Origin.CONSTANT:
        return value.source
    if value.origin is Origin.PROVIDED:
        return entries[value.source[0]].storage
    if value.texture:
        return new_texture(value._device, *value.texture)
    return new_buffer(value._device, value.nbytes)


def bound(node: Node, storage_of: Callable[[Value], Any], entries: Sequence[Any]) -> list[Any]:
    """Return a launch's operands with a call's storages and scalars."""
    operands = []
    for each in node.operands:
        if type(each) is Operand:
            each = _new(Operand, (storage_of(value_of(each)), each.geometry, each.dtype))
        elif type(each) is Scalar and type(each.bits) is Varying:
            each = _new(Scalar, (entries[each.bits.entry[0]], each.dtype))
        operands.append(each)
    return operands


def _is_linkable(node: Node) -> bool:
    return not node.has_textures and all(isinstance(step, Dispatch) for step in node.plan or ())


class _Moved:
    """A buffer that starts some bytes later. It is its own span, with the real one's epochs."""

    _image = None

    def __init__(self, storage: Any, by: int) -> None:
        self._real: Span = storage._span
        self._runtime, self.block = storage._runtime, self._real.block
        self.address, self.offset = self._real.address + by, self._real.offset + by

    @property
    def _span(self) -> _Moved:
        return self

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
