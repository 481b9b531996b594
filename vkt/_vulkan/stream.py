"""A device's commands, in order: barriers, submission and waiting.

Time is counted in epochs. An epoch is the commands between two barriers, which may run in any
order. Each span remembers the last epoch to use it and to write it, and a command that conflicts
with the open epoch starts a new one. A submit sets the timeline semaphore to its last epoch, so
the same two numbers also say when the host may touch a span.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from math import inf
from typing import Any, NoReturn

from .._errors import DeviceLostError, Error
from .api import Handle, array, check, create, ffi, struct, vk
from .batch import Batch
from .memory import Epochs, Span
from .physical import PhysicalDevice
from .pipelines import Pipeline

# A batch is submitted once it holds this much work, counted in bytes moved: a few milliseconds on
# a GPU and far from any watchdog on a slow one. The device then runs while Python records.
BATCH_WORK = 128 << 20
_MAX_COMMANDS = 128
COMMAND_WORK = BATCH_WORK // _MAX_COMMANDS  # what a command costs however little it moves
# On a discrete card a batch may grow to half its memory, or to this. Memory and speed go together:
# the slowest cards move 14 GB/s and have at most 4 GiB, which makes a sixth of a second.
_MOST_WORK = 4 << 30
# After a wait the device is idle, so the first batch is small. Each next one is twice as large.
_FIRST_QUOTA = BATCH_WORK // 8
_MAX_BATCHES = 16  # in flight; the host waits rather than run further ahead
_WAIT_NS = 50_000_000  # between checks for Ctrl-C

_COMPUTE_STAGE, _TRANSFER_STAGE, _HOST_STAGE = 0x800, 0x1000, 0x4000
_STAGES = _COMPUTE_STAGE | _TRANSFER_STAGE
_WRITES = 0x40 | 0x1000  # VK_ACCESS_SHADER_WRITE_BIT and VK_ACCESS_TRANSFER_WRITE_BIT
ACCESSES = _WRITES | 0x20 | 0x800 | 0x8  # and the reads: shader, transfer and uniform
_HOST_READ = 0x2000
_INDIRECT_STAGE, _INDIRECT_READ = 0x2, 0x1
_BIND_COMPUTE, _SHADER_COMPUTE = 1, 0x20


class _Closed:
    """Replaces the lock of a device that must not be used, so that no call has to check."""

    def __init__(self, error: type[Error], message: str) -> None:
        self._error, self._message = error, message

    def __enter__(self) -> NoReturn:
        raise self._error(self._message)

    def __exit__(self, *_: object) -> None:
        """Nothing was entered."""


class Stream:
    """Callers hold `lock`, except for `wait`, `close` and `wait_submitted`."""

    def __init__(self, device: Handle, queue: Handle, physical: PhysicalDevice) -> None:
        self.lock: AbstractContextManager[Any] = threading.RLock()
        self.epoch = 1
        self.dispatches = self.copies = self.barriers = self.submits = 0
        self._device, self._queue, self._queue_family = device, queue, physical.queue_family
        self.submitted = self.completed = 0
        timeline = struct("VkSemaphoreTypeCreateInfo", semaphoreType=vk.VK_SEMAPHORE_TYPE_TIMELINE)
        self._timeline = array("VkSemaphore", [create("Semaphore", device, pNext=timeline)])
        self._reading = ffi.new("uint64_t *")
        self._signalled = array("uint64_t", 1)
        signal = struct("VkTimelineSemaphoreSubmitInfo", pSignalSemaphoreValues=self._signalled)
        self._submit = struct(
            "VkSubmitInfo", pNext=signal, commandBufferCount=1, pSignalSemaphores=self._timeline
        )
        self._waiters = threading.local()  # each thread has its own VkSemaphoreWaitInfo
        self._in_flight: deque[Batch] = deque()
        self.batch: Batch  # the open one, while there are `_commands`
        self._commands: Handle = None  # the open batch's command buffer
        self._work, self.quota = 0, _FIRST_QUOTA  # in the open batch, and at which it is submitted
        discrete = physical.kind == "discrete" and physical.heaps.local is not None
        self._most_work = min(physical.heaps.size // 2, _MOST_WORK) if discrete else 0
        self._commands_before = 0  # dispatches and copies, when the open batch began
        self.continuing = False  # the operation that is being recorded has more commands
        self.unestimated = False  # the open batch may cost far more than its work says
        self.is_interrupted = False  # a signal ended the last wait
        self.imports = Epochs()  # of all imported host memory
        self.bound: Pipeline | None = None
        # Each is given the command buffer of a batch that has begun, and None before it ends.
        self.listeners: list[Callable[[Handle], None]] = []
        self._between = struct("VkMemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=ACCESSES)
        self.barrier_arguments = _STAGES, _STAGES, 0, 1, self._between, 0, ffi.NULL, 0, ffi.NULL
        self._last = struct(
            "VkMemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=ACCESSES | _HOST_READ
        )

    @property
    def newest(self) -> int:
        """The last epoch that can have a command in it."""
        return self.submitted if self._commands is None else self.epoch

    def prepare(self, writes: Sequence[Span], reads: Sequence[Span]) -> Handle:
        """Order the next command after those it conflicts with, and return where to record it."""
        if self._commands is None:
            self._begin()
        epoch = self.epoch
        conflict = False
        for span in writes:
            if span.used == epoch:
                conflict = True
        for span in reads:
            if span.written == epoch:
                conflict = True
        if conflict:
            vk.vkCmdPipelineBarrier(self._commands, *self.barrier_arguments)
            self.barriers += 1
            self.epoch = epoch = epoch + 1
        for span in writes:
            span.used = span.written = epoch
        for span in reads:
            span.used = epoch
        return self._commands

    def barrier(self, image: Handle) -> None:
        """End the epoch, changing an image's layout on the way."""
        vk.vkCmdPipelineBarrier(self._commands, *self.barrier_arguments[:-2], 1, image)
        self.barriers += 1
        self.epoch += 1

    def recorded(self, work: int) -> None:
        """Account for the command just recorded."""
        self._work += work + COMMAND_WORK
        if self._work >= self.quota:
            self._submit_full()

    def _submit_full(self) -> None:
        self.quota = min(2 * self.quota, BATCH_WORK)
        if not self._may_grow():
            self.submit()

    def _may_grow(self) -> bool:
        """Tell whether a batch that has its quota should wait for more."""
        if (
            self._work >= self._most_work
            or self.dispatches + self.copies - self._commands_before >= _MAX_COMMANDS
            or self.unestimated
            or self.imports.used > self.submitted  # it goes over the bus
        ):
            return False
        if self.continuing:
            return True
        # If the program now turns to something else, the device still has most of the work.
        self.finished(self.submitted)
        queued = sum(batch.work for batch in self._in_flight if batch.epoch > self.completed)
        return 2 * self._work <= queued

    def end_operation(self) -> None:
        """Submit what was held back while `continuing`."""
        if self._work >= self.quota and self._commands is not None:
            self._submit_full()

    def bind(self, pipeline: Pipeline) -> None:
        """Call after `prepare`, if another pipeline is `bound`."""
        self.bound = None  # in case of Ctrl-C
        vk.vkCmdBindPipeline(self._commands, _BIND_COMPUTE, pipeline.handle)
        self.bound = pipeline

    def bind_nothing(self, writes: Sequence[Span], reads: Sequence[Span]) -> Handle:
        """Prepare for a secondary command buffer, after which no pipeline is bound."""
        self.bound = None
        return self.prepare(writes, reads)

    def dispatch(
        self,
        pipeline: Pipeline,
        constants: Handle,
        groups: tuple[int, int],
        writes: Sequence[Span],
        reads: Sequence[Span],
        views: Sequence[Handle],
        work: int,
    ) -> None:
        commands = self.prepare(writes, reads)
        layout = pipeline.layout
        if pipeline is not self.bound:  # as `bind` does, without the call
            self.bound = None
            vk.vkCmdBindPipeline(commands, _BIND_COMPUTE, pipeline.handle)
            self.bound = pipeline
        if views:
            sets = self.batch.describe(pipeline.set_layouts, views)
            vk.vkCmdBindDescriptorSets(commands, _BIND_COMPUTE, layout, 0, 1, sets, 0, ffi.NULL)
        vk.vkCmdPushConstants(commands, layout, _SHADER_COMPUTE, 0, len(constants), constants)
        vk.vkCmdDispatch(commands, groups[0], groups[1], 1)
        self.dispatches += 1
        self._work += work + COMMAND_WORK  # as `recorded` does, without the call
        if self._work >= self.quota:
            self._submit_full()

    def dispatch_indirect(self, counts: Span) -> None:
        """Record a dispatch of the bound pipeline, with the workgroup counts that a span has."""
        # Other barriers leave out the stage that reads them, which would stall a GPU's prefetch.
        written = struct("VkMemoryBarrier", srcAccessMask=_WRITES, dstAccessMask=_INDIRECT_READ)
        commands, null = self._commands, ffi.NULL
        vk.vkCmdPipelineBarrier(commands, _STAGES, _INDIRECT_STAGE, 0, 1, written, 0, null, 0, null)
        self.barriers += 1
        vk.vkCmdDispatchIndirect(commands, counts.block.buffer, counts.offset)

    def copy(self, target: Span, target_at: int, source: Span, source_at: int, size: int) -> None:
        """Copy bytes between ranges that do not overlap."""
        for done in range(0, size, 2 * BATCH_WORK):
            length = min(size - done, 2 * BATCH_WORK)
            region = (source.offset + source_at + done, target.offset + target_at + done, length)
            commands = self.prepare((target,), (source,))
            vk.vkCmdCopyBuffer(commands, source.block.buffer, target.block.buffer, 1, [region])
            self.copies += 1
            self.recorded(2 * length)

    def fill(self, target: Span, at: int, size: int, word: int) -> None:
        """Repeat a 32-bit word over a range of whole words."""
        for done in range(0, size, 4 * BATCH_WORK):
            length = min(size - done, 4 * BATCH_WORK)
            commands = self.prepare((target,), ())
            vk.vkCmdFillBuffer(
                commands, target.block.buffer, target.offset + at + done, length, word
            )
            self.copies += 1
            self.recorded(length)

    @contextmanager
    def uncounted(self, span: Span) -> Iterator[Handle]:
        """Yield the command buffer for an internal write, which no statistic or profile shows.

        It has barriers of its own, so it adds none between the user's commands.
        """
        commands = self.prepare((), ())
        used, written = span.used, span.written
        span.used = span.written = self.epoch  # until both barriers are there
        vk.vkCmdPipelineBarrier(commands, *self.barrier_arguments)
        yield commands
        vk.vkCmdPipelineBarrier(commands, *self.barrier_arguments)
        span.used, span.written = max(used, self.epoch - 1), max(written, self.epoch - 1)

    def fill_uncounted(self, target: Span, size: int, word: int) -> None:
        with self.uncounted(target) as commands:
            vk.vkCmdFillBuffer(commands, target.block.buffer, target.offset, size, word)

    def _begin(self) -> None:
        if len(self._in_flight) >= _MAX_BATCHES:
            self.wait(self._in_flight[0].epoch)
        if not (self._in_flight and self.finished(self._in_flight[0].epoch)):
            self._in_flight.appendleft(Batch(self._device, self._queue_family))
        self.batch, self._work, self.bound = self._in_flight[0], 0, None
        self._commands_before = self.dispatches + self.copies
        # The epoch skipped is for `uncounted`: in this batch, yet before the open epoch.
        self.epoch += 1
        self._commands = self.batch.begin()
        del self._in_flight[0]  # only now, so that a failure does not lose it
        for listener in self.listeners:
            listener(self._commands)

    def submit(self) -> None:
        if self._commands is None:
            return
        batch, commands = self.batch, self._commands
        for listener in self.listeners:
            listener(None)
        batch.epoch, batch.work = self.epoch, self._work
        self._signalled[0], self._submit.pCommandBuffers = batch.epoch, batch.buffers
        # This barrier also orders the next batch after this one, and shows the host the results.
        null, stages = ffi.NULL, _STAGES | _HOST_STAGE
        vk.vkCmdPipelineBarrier(commands, _STAGES, stages, 0, 1, self._last, 0, null, 0, null)
        # Python raises KeyboardInterrupt just after a call. No call comes between the end of a
        # batch and its submission, so that one which has ended is always submitted and noted.
        result = 0
        try:
            result = vk.vkEndCommandBuffer(commands)
        finally:
            self._commands, self.unestimated = None, False
            self.submitted = batch.epoch
            self.epoch += 1
            self.submits += 1
            self._in_flight += (batch,)
            result = result or vk.vkQueueSubmit(self._queue, 1, self._submit, null)
        if result:
            self._check(result, "submitting commands")

    def release(self) -> None:
        """Free the batches that are kept for reuse. The device must be idle."""
        while self._in_flight:
            self._in_flight.pop().destroy()

    def finished(self, epoch: int) -> bool:
        """Tell whether the device is done with an epoch, without waiting."""
        if self.completed < epoch <= self.submitted:
            result = vk.vkGetSemaphoreCounterValue(self._device, self._timeline[0], self._reading)
            self._check(result, "reading the timeline")
            if self._reading[0] > self.submitted:  # how some drivers show a loss
                self._check(vk.VK_ERROR_DEVICE_LOST, "reading the timeline")
            self.completed = self._reading[0]
        return epoch <= self.completed

    def wait(self, epoch: int, seconds: float = inf) -> bool:
        """Tell whether the device finishes an epoch in time. Other threads can record meanwhile."""
        with self.lock:
            if epoch <= self.completed:
                return True
            if epoch > self.submitted:
                self.submit()
            # Wait for a value that is signalled as such: some validation layers hang on any other.
            if epoch < self.submitted:
                signalled = (batch.epoch for batch in self._in_flight if batch.epoch >= epoch)
                epoch = next(signalled, self.submitted)
            else:
                epoch, self.quota = self.submitted, _FIRST_QUOTA
        if not (info := getattr(self._waiters, "info", None)):
            info = self._waiters.info = struct(
                "VkSemaphoreWaitInfo", pSemaphores=self._timeline, pValues=array("uint64_t", 1)
            )
        info.pValues[0] = epoch
        try:
            while seconds > 0:
                result = vk.vkWaitSemaphores(self._device, info, _WAIT_NS)
                with self.lock:
                    if result == vk.VK_SUCCESS:
                        self.completed, self.is_interrupted = max(self.completed, epoch), False
                        return True
                    self._check(result, "waiting for the device")
                seconds -= _WAIT_NS / 1e9
        except (KeyboardInterrupt, SystemExit):  # the latter from a program's own signal handler
            self.is_interrupted = True
            raise
        return False

    def _check(self, result: int, doing: str) -> None:
        """After any failure here, recorded work is lost, and no tensor's values can be trusted."""
        try:
            check(result, doing)
        except Error as error:
            self.close(DeviceLostError, str(error))
            raise DeviceLostError(str(error)) from None

    def close(self, error: type[Error], message: str) -> None:
        """Make every later use of the device raise."""
        self.lock = _Closed(error, message)

    def wait_submitted(self) -> None:
        """Wait for what was submitted, if the device still works."""
        with suppress(Error):
            self.wait(self.submitted)
