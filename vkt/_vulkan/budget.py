"""How much memory a device's pools may hold, and what happens when there is no more."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from .._errors import OutOfMemoryError
from .memory import Allocator, Block, Choices
from .physical import PhysicalDevice
from .pool import Pool
from .stream import Stream

_Made = TypeVar("_Made")
_Action = Callable[[], None]

# Under a limit, a shared block is at most 1/32 of it, since one small tensor can pin a block.
_BLOCKS_IN_LIMIT = 32


def limit_from_environment() -> int | None:
    text = os.environ.get("VKT_MEMORY_LIMIT", "").strip()
    if not text:
        return None
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i?)b|b)?", text.lower())):
        raise ValueError(f"VKT_MEMORY_LIMIT is a size such as 1000000, 512MiB or 2GB, not {text!r}")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))


# Each drops a cache of device memory that can be made again.
reclaimers: list[Callable[[], None]] = []


class Budget:
    """All methods need the stream's lock."""

    def __init__(
        self, physical: PhysicalDevice, allocator: Allocator, stream: Stream, collect: _Action
    ) -> None:
        """`collect` destroys the released objects that the device is done with."""
        self.limit: int | None = None
        self._physical, self._allocator, self._stream = physical, allocator, stream
        self._collect = collect
        self._pools: dict[Hashable, Pool] = {}
        self._max_cached = min(physical.heaps.size // 4, 1 << 30)

    @property
    def in_use(self) -> int:
        return sum(pool.in_use for pool in self._pools.values())

    def pool(self, key: Hashable, choices: Callable[[], Choices], alignment: int) -> Pool:
        """Return the pool of this key. All but that of "buffers" are for images."""
        if key not in self._pools:
            grow = partial(self._grow, choices(), key != "buffers")
            largest = self._allocator.limits.max_allocation_size
            self._pools[key] = Pool(grow, self._retry, self._stream, alignment, largest)
        return self._pools[key]

    def staging(self, choices: Choices, size: int) -> Block:
        """Return a block that the limit does not count, so that a full device can still be read."""
        allocate = partial(self._allocator.allocate, size, choices)
        try:
            return allocate()
        except OutOfMemoryError:
            return self._retry(size, allocate)

    @contextmanager
    def raised_limit(self, size: int) -> Iterator[None]:
        """Allow `size` more bytes within a `with` block, whatever the limit."""
        limit = self.limit
        try:
            self.limit = None if limit is None else max(limit, self._held() + size)
            yield
        finally:
            self.limit = limit
            self.trim(0)

    def _grow(self, choices: Choices, for_images: bool, size: int, wanted: int) -> Block:
        """Return a block for a span of `size` bytes: of `wanted` bytes, if there is room."""
        self.trim(self._max_cached)
        if self.limit is not None:
            if self._held() + size > self.limit:
                self.trim(0)
            room = self.limit - self._held()
            if size > room:
                raise OutOfMemoryError(f"its memory_limit is {self.limit:,}")
            wanted = min(wanted, room, self.limit // _BLOCKS_IN_LIMIT) // size * size
        size = max(size, wanted)
        choices = self._within_budget(choices, size)
        return self._allocator.allocate(size, choices, for_images=for_images)

    def _within_budget(self, choices: Choices, size: int) -> Choices:
        """Put the heaps with room first. Past a budget, drivers page memory out and do not fail.

        A budget is only an estimate, so it is never a reason to refuse.
        """
        heaps = self._physical.heaps
        room = heaps.room()
        if room is None or not choices or size <= room[choices[0].type.heap]:
            return choices
        if size <= choices[0].type.heap_size:
            self.trim(0)
        left = heaps.room() or room
        return sorted(choices, key=lambda choice: size > left[choice.type.heap])

    def _retry(self, size: int, allocate: Callable[[], _Made]) -> _Made:
        """Free all unused memory, and try once more."""
        for reclaim in reclaimers:
            reclaim()
        gc.collect()
        self.release_unused()
        try:
            return allocate()
        except OutOfMemoryError as error:
            heaps = self._physical.heaps
            free = "" if (left := heaps.free()) is None else f", with {left:,} free"
            raise OutOfMemoryError(
                f"cannot allocate {size:,} bytes on {self._physical.name}: {error} (tensors use "
                f"{self.in_use:,} bytes, the pool holds {self._held():,}, and the device has "
                f"{heaps.size:,}{free})"
            ) from None

    def _held(self) -> int:
        return sum(pool.held for pool in self._pools.values())

    def release_unused(self) -> None:
        """Wait for the device, and free every block that no tensor has a part of."""
        self._stream.wait(self._stream.epoch)
        self._collect()
        for pool in self._pools.values():
            pool.recover()
        self.trim(0)
        self._allocator.free_leaked()

    def trim(self, keep: int) -> None:
        """Free unused blocks, least recently used first, until at most `keep` bytes are left."""
        if self._allocator.reserved <= keep:
            return
        unused = [(span, pool) for pool in self._pools.values() for span in pool.unused_blocks()]
        cached = sum(span.size for span, _ in unused)
        for span, pool in sorted(unused, key=lambda pair: pair[0].used):
            if cached <= keep:
                break
            self._stream.wait(span.used)
            self._collect()
            pool.forget(span)
            self._allocator.free(span.block)
            cached -= span.size
