"""Plans: the commands for one operation on one geometry, worked out once and replayed.

A plan names its operands by slot, so a repeated call only patches addresses.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, ExitStack
from struct import Struct
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from ..._storage.operand import COUNT, PLAN_PERIOD, Counter, Operand, Scalar, reported
from ..._tracing import tracer, tracers
from ..._tracing.tape import recorders
from ..._vulkan.deferred import inherit, outstanding
from ..._vulkan.pipelines import PUSH_BYTES, Pipeline
from ..._vulkan.runtime import Runtime
from .interface import Interface
from .recipe import Recipe

_MAX_PLANS = 4096
# Not for each new pipeline: where traces hold most of them, dropping plans frees few.
_MAX_SURPLUS = 64
_ADDRESS = Struct("<Q")

T = TypeVar("T")


class Step(Protocol):
    @property
    def written(self) -> Sequence[int]:
        """The numbers of the operands that it writes."""

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None: ...


Plan: TypeAlias = "Sequence[Step]"

# Each gives a context around every launch of any thread. It is entered under the stream's lock.
watchers: list[Callable[[Runtime, Plan, Sequence[Any]], AbstractContextManager[object]]] = []


def planned(runtime: Runtime, planner: Callable[..., T], *arguments: Any) -> T:
    """Return `planner(runtime, *arguments)`, from the device's cache if it is there."""
    key = planner, arguments
    plan: T | None = runtime.plans.get(key)
    if plan is None:
        with runtime.stream.lock:  # a lost or inherited device raises here, not in its driver
            pass
        plan = planner(runtime, *arguments)
        remember(runtime, key, plan)
    return plan


def remember(runtime: Runtime, key: Hashable, plan: object) -> None:
    plans = runtime.plans
    plans[key] = plan
    if len(plans) > _MAX_PLANS or runtime.pipelines.surplus >= _MAX_SURPLUS:
        runtime.pipelines.surplus = 0
        # Those still in use are soon planned again, and then find their pipelines alive.
        oldest = list(plans)[: len(plans) // 4]
        runtime.retired = [plans.pop(key, None) for key in oldest]  # as another thread may have


def launch(runtime: Runtime, plan: Plan, operands: Sequence[Any]) -> None:
    """Record a plan's commands. All work between tensors passes through here."""
    if recorders:
        operands = reported(operands, [k for step in plan for k in step.written])
    if tracers and (tracing := tracer()):
        tracing.launched(plan, operands)
        return
    with runtime.stream.lock:
        if outstanding:
            used = [each.storage for each in operands if type(each) is Operand]
            inherit([operands[k].storage for step in plan for k in step.written], used)
        if not watchers:
            if len(plan) == 1:
                plan[0].record(runtime, operands)
            else:
                _record_together(runtime, plan, operands)
            return
        with ExitStack() as watching:
            for watcher in tuple(watchers):
                watching.enter_context(watcher(runtime, plan, operands))
            _record_together(runtime, plan, operands)


def _record_together(runtime: Runtime, plan: Plan, operands: Sequence[Any]) -> None:
    """Record steps in as few batches as the device's watchdog allows."""
    stream = runtime.stream
    try:
        stream.continuing = True
        for step in plan:
            step.record(runtime, operands)
    finally:
        stream.continuing = False
    stream.end_operation()


class Dispatch:
    """One run of a shader. `DispatchBuilder` makes these.

    Its parameters are the slots, which hold the buffers' addresses and the scalars' bits, and
    then `words`. `shifts` move the addresses, in bytes, to where its positions count from.
    """

    def __init__(
        self,
        recipe: Recipe,
        interface: Interface,
        words: Sequence[int],
        shifts: Sequence[int],
        groups: int,
        work: int,
    ) -> None:
        runtime, slots, outputs = recipe.runtime, interface.slots, interface.outputs
        self.recipe, self.work, self.guard = recipe, work, recipe.guard
        # Bytes say little of a user's code, or of float64, which runs at 1/2 to 1/64 of the speed.
        self.unestimated = recipe.checked or interface.has_float64
        # Most of what a trace plans is fused away, and never needs its own pipeline.
        tracing = tracer()
        is_needed = not tracing or (recipe.checked and not tracing.is_lowering)
        self._pipeline = recipe.build() if is_needed else None
        self._pipeline_in_place: Pipeline | None = None
        self.shifts, self.slot_bytes = shifts, slots.size
        self.written = range(outputs)
        self._uses = [(number, shift, number < outputs) for number, shift in enumerate(shifts)]
        self._patch = slots.pack_into
        self._params, self._push = runtime.constants(slots.size + 4 * len(words))
        Struct(f"<{len(words)}I").pack_into(self._params, slots.size, *(w % 2**32 for w in words))
        self._block_address = None
        if len(self._params) > PUSH_BYTES:
            self._block_address, self._push = runtime.constants(_ADDRESS.size)
        rows = -(-groups // runtime.limits.max_workgroup_count[0])
        self.groups = -(-groups // rows), rows

    # No `cached_property`: before Python 3.12 its lock could deadlock with the stream's.
    @property
    def pipeline(self) -> Pipeline:
        self._pipeline = self._pipeline or self.recipe.build()
        return self._pipeline

    @property
    def pipeline_in_place(self) -> Pipeline:
        if self._pipeline_in_place is None:
            recipe = self.recipe.for_in_place()
            self._pipeline_in_place = recipe.build() if recipe.in_place else self.pipeline
        return self._pipeline_in_place

    @property
    def fixed_params(self) -> bytes:
        return bytes(self._params[self.slot_bytes :])

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        # This is most of the cost of a small operation. Named tuples are slow to unpack.
        slots, writes, reads, views, in_place = [], [], [], [], False
        for number, shift, written in self._uses:
            operand = operands[number]
            if type(operand) is not Operand:
                slots.append(operand[0] if type(operand) is Scalar else slot_of(operand, shift))
                continue
            storage = operand.storage
            span = storage._span
            if written:
                writes.append(span)
            elif span in writes:
                in_place = True
            else:
                reads.append(span)
            if storage._image is not None:
                views.append(storage._image.view)
            elif offset := operand.geometry.offset & -PLAN_PERIOD:
                slots.append(span.address + offset * operand.dtype.itemsize + shift)
            else:
                slots.append(span.address + shift)
        self._patch(self._params, 0, *slots)
        if self._block_address is not None:
            size = len(self._params)
            chunk, at = runtime.parameters.reserve(size)
            chunk.block.mapped[at : at + size] = self._params
            runtime.parameters.flush(chunk, at, size)
            _ADDRESS.pack_into(self._block_address, 0, chunk.address + at)
            reads.append(chunk)
        pipeline = self.pipeline_in_place if in_place else self._pipeline or self.pipeline
        if self.unestimated:
            runtime.stream.unestimated = True
            if self.guard:  # only a user's code has one
                self.guard.before_dispatch(operands[: len(self.written)])
        runtime.stream.dispatch(pipeline, self._push, self.groups, writes, reads, views, self.work)


def slot_of(operand: Operand | Counter, shift: int) -> int:
    """Return what a dispatch counts positions from: a counter's value, or a buffer's byte."""
    if type(operand) is Counter:
        return ((operand.geometry.offset & -PLAN_PERIOD) + shift // COUNT.itemsize) % 2**64
    return _first_byte(operand, 0) + shift


def _first_byte(operand: Any, start: int) -> int:
    """Return the byte of a position that was planned for the operand's form."""
    return int(((operand.geometry.offset & -PLAN_PERIOD) + start) * operand.dtype.itemsize)


class BufferCopy(NamedTuple):
    target_start: int
    source_start: int
    nbytes: int
    written: Sequence[int] = (0,)

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        target, source = operands
        to, from_ = _first_byte(target, self.target_start), _first_byte(source, self.source_start)
        runtime.stream.copy(target.storage._span, to, source.storage._span, from_, self.nbytes)


class BufferFill(NamedTuple):
    """Its scalar is at most a word, and its range is whole words."""

    start: int
    nbytes: int
    written: Sequence[int] = (0,)

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        target, scalar = operands
        word = int.from_bytes((scalar.bits * 4)[:4], "little")
        runtime.stream.fill(
            target.storage._span, _first_byte(target, self.start), self.nbytes, word
        )


class ImageCopy(NamedTuple):
    """A whole image, to or from another image or a buffer that has its bytes in their order."""

    buffer_start: int
    written: Sequence[int] = (0,)

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        target, source = operands
        to, from_ = target.storage, source.storage
        if to._image is None:
            runtime.images.to_buffer(to._span, _first_byte(target, self.buffer_start), from_._image)
        elif from_._image is None:
            at = _first_byte(source, self.buffer_start)
            runtime.images.from_buffer(to._image, from_._span, at)
        else:
            runtime.images.copy(to._image, from_._image)


class TooLarge(NamedTuple):
    """Stands for the work on an output that no buffer can hold, which `jit` may yet fuse away."""

    nbytes: int
    written: Sequence[int] = (0,)

    def record(self, runtime: Runtime, operands: Sequence[Any]) -> None:
        runtime.buffers.check_size(self.nbytes)


BUILT_IN_STEPS = Dispatch, BufferCopy, BufferFill, ImageCopy, TooLarge
