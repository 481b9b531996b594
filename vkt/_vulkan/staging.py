"""A bounded ring of host-visible memory, through which bytes reach memory the host cannot see."""

from __future__ import annotations

from collections.abc import Callable

from .api import check, struct, vk
from .memory import Allocator, Block, Span
from .stream import Stream

CHUNK = 4 << 20
CHUNKS = 4


class StagingRing:
    """Hands out ranges in order, and waits for the device before it goes round again.

    Callers hold the stream's lock from `reserve` until the command that uses the range is recorded.
    """

    def __init__(self, stream: Stream, allocator: Allocator, grow: Callable[[int], Block]) -> None:
        self._stream, self._allocator, self._grow = stream, allocator, grow
        self._atom = max(allocator.limits.non_coherent_atom_size, 16)
        self._chunks: list[Span] = []  # the one in use is last
        self._filled = CHUNK

    def reserve(self, size: int, alignment: int = 1) -> tuple[Span, int]:
        """Return a chunk and an offset into it. `size` is at most `CHUNK`."""
        self._filled += -self._filled % alignment
        if self._filled + size > CHUNK:
            if len(self._chunks) < CHUNKS:
                chunk = Span(self._grow(CHUNK), 0, CHUNK)
            else:
                self._stream.wait(self._chunks[0].used)
                chunk = self._chunks.pop(0)
            self._chunks.append(chunk)
            self._filled = 0
        at = self._filled
        self._filled += size + -size % self._atom
        return self._chunks[-1], at

    def flush(self, chunk: Span, at: int, size: int) -> None:
        """Show the device what the host wrote."""
        if not chunk.block.coherent:
            self._synchronize("vkFlushMappedMemoryRanges", chunk, at, size)

    def invalidate(self, chunk: Span, at: int, size: int) -> None:
        """Show the host what the device wrote."""
        if not chunk.block.coherent:
            self._synchronize("vkInvalidateMappedMemoryRanges", chunk, at, size)

    def _synchronize(self, function: str, chunk: Span, at: int, size: int) -> None:
        size += -size % self._atom
        ranges = struct("VkMappedMemoryRange", memory=chunk.block.memory, offset=at, size=size)
        check(getattr(vk, function)(self._allocator.device, 1, ranges), function)

    def release(self) -> None:
        """Free the ring's memory. The device must be idle."""
        self._filled = CHUNK
        while self._chunks:
            self._allocator.free(self._chunks.pop().block)
