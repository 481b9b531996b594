"""A fused and recorded trace, which can be replayed on other storages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from ..._errors import OutOfMemoryError
from ..._kernels.launch.plan import Dispatch, launch, watchers
from ..._vulkan.deferred import inherit, outstanding
from ..._vulkan.device import Device
from .binding import bound, shifted, storage_for
from .graph import Node, Origin, Value
from .linking import AddressTable, LaunchStep, Replay
from .stepwise import run_stepwise

# A run of up to this many dispatches is recorded on each call: that costs no more than the table.
_SHORT_RUN = 2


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

    def _run_stepwise(self, storages: list[Any], shifts: Sequence[int], scalars: Any) -> None:
        given = dict(zip(self.numbers, shifted(storages, shifts), strict=False))
        results = [value for value in self._allocated if value.origin is Origin.RESULT]
        run_stepwise(self.nodes, given, results, scalars)
        storages += [given.get(value) for value in self._allocated]

    def run(self, storages: list[Any], shifts: Sequence[int], scalars: Sequence[Any]) -> None:
        """Append the storages that the call allocates to `storages`, and record its work.

        `shifts` says how many bytes later than in the trace each argument starts in its storage.
        """
        runtime = self._device._runtime
        with runtime.stream.lock:
            try:
                storages += [storage_for(value, scalars) for value in self._allocated]
            except OutOfMemoryError:
                if not any(value.origin is Origin.CONSTANT for value in self._allocated):
                    raise
            if len(storages) < len(self.numbers):  # the plain function has one upload at a time
                self._run_stepwise(storages, shifts, scalars)
                return
            seen = shifted(storages, shifts) if any(shifts) else storages
            watched = bool(watchers)  # another thread may start or stop watching
            if self._table and not watched:
                spans = [storage._span for storage in storages]
                bases = spans if seen is storages else [storage._span for storage in seen]
                own = self._table.fill([span.address for span in bases], scalars)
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


def _is_linkable(node: Node) -> bool:
    plain = all(isinstance(step, Dispatch) and not step.guard for step in node.plan or ())
    return plain and not node.has_textures


def _steps_to_link(run: Sequence[Node]) -> list[LaunchStep]:
    steps = [LaunchStep(step, node) for node in run for step in node.plan or ()]
    return steps if _is_linkable(run[0]) and len(steps) > _SHORT_RUN else []
