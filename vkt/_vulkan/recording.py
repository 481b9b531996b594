"""Dispatches that are recorded once, in a secondary command buffer, and run many times."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .api import check, ffi, struct, vk
from .batch import command_buffer
from .deletion import OwnedHandles
from .memory import Span
from .pipelines import Pipeline
from .runtime import Runtime
from .stream import BATCH_WORK

# The fixed cost of a recorded dispatch. It is small, since the host does not record it again.
RECORDED_WORK = BATCH_WORK // 16384
_MAX_UPDATED = 65536  # bytes, by one command


class Command(NamedTuple):
    pipeline: Pipeline
    push: bytes
    groups: tuple[int, int]
    work: int
    waits: bool  # whether a barrier comes before it
    unestimated: bool  # `work` may be far short of its cost


class Recording:
    """Making one and running it need the stream's lock."""

    def __init__(self, runtime: Runtime, commands: Sequence[Command]) -> None:
        self._stream, self._owned = runtime.stream, OwnedHandles(runtime.deletion_queue)
        pool = self._owned.create("CommandPool", queueFamilyIndex=runtime.physical.queue_family)
        self._commands = commands  # and with them the pipelines
        self._barriers = sum(command.waits for command in commands)
        self._work = sum(command.work + RECORDED_WORK for command in commands)
        self._unestimated = any(command.unestimated for command in commands)
        self._buffers = command_buffer(runtime.handle, pool, vk.VK_COMMAND_BUFFER_LEVEL_SECONDARY)
        self._record()

    def _record(self) -> None:
        buffer, bound = self._buffers[0], None
        begin = struct(
            "VkCommandBufferBeginInfo",
            flags=vk.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
            pInheritanceInfo=struct("VkCommandBufferInheritanceInfo"),
        )
        check(vk.vkBeginCommandBuffer(buffer, begin), "vkBeginCommandBuffer")
        for pipeline, push, groups, _, waits, _ in self._commands:
            if waits:
                vk.vkCmdPipelineBarrier(buffer, *self._stream.barrier_arguments)
            if pipeline is not bound:
                bound = pipeline
                vk.vkCmdBindPipeline(buffer, vk.VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle)
            stage, data = vk.VK_SHADER_STAGE_COMPUTE_BIT, ffi.from_buffer(push)
            vk.vkCmdPushConstants(buffer, pipeline.layout, stage, 0, len(push), data)
            vk.vkCmdDispatch(buffer, *groups, 1)
        check(vk.vkEndCommandBuffer(buffer), "vkEndCommandBuffer")

    def run(self, writes: Sequence[Span], reads: Sequence[Span]) -> None:
        stream = self._stream
        commands = stream.bind_nothing(writes, reads)
        vk.vkCmdExecuteCommands(commands, 1, self._buffers)
        stream.dispatches += len(self._commands)
        stream.barriers += self._barriers
        stream.unestimated |= self._unestimated
        stream.recorded(self._work)


def update(runtime: Runtime, span: Span, data: bytes) -> None:
    """Write whole words to the start of a span, in stream order and with no staging."""
    commands = runtime.stream.prepare((span,), ())
    for at in range(0, len(data), _MAX_UPDATED):
        piece = ffi.from_buffer(data[at : at + _MAX_UPDATED])
        vk.vkCmdUpdateBuffer(commands, span.block.buffer, span.offset + at, len(piece), piece)
