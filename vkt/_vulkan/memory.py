"""Blocks of device memory, and which memory type each use gets."""

from __future__ import annotations

import ctypes
import mmap
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import NamedTuple

from .._errors import Error, LimitError, OutOfMemoryError
from .api import Handle, check, create, destroy, ffi, number_of, struct, vk
from .capabilities import Limits
from .heaps import CACHED, COHERENT, LOCAL, VISIBLE, Heaps, MemoryType
from .instance import name_object
from .leaks import unreferenced

# VkBufferUsageFlagBits: transfer source and destination, both kinds of texel buffer, uniform,
# storage, indirect counts, and device address.
USAGE = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x20 | 0x100 | 0x20000
_HUGE_PAGE = 2 << 20


class MemoryChoice(NamedTuple):
    """A memory type, and how the host may treat it."""

    type: MemoryType
    mapped: bool = False
    coherent: bool = False

    @property
    def readable(self) -> bool:
        """Reading uncached memory is 10 to 40 times slower than copying it to cached memory."""
        return self.mapped and bool(self.type.flags & CACHED)


Choices = Sequence[MemoryChoice]  # best first


def _preferred(heaps: Heaps, *preferences: tuple[int, int]) -> list[MemoryType]:
    """List the memory types that fit each pair of required and forbidden flags, in that order."""
    found = [t for has, lacks in preferences for t in heaps.types if t.flags & (has | lacks) == has]
    return list(dict.fromkeys(found))


def tensor_choices(heaps: Heaps, *, staged: bool) -> Choices:
    """Return the memory for buffers, best first."""
    if staged:
        return image_choices(heaps)
    direct = VISIBLE | COHERENT
    # Without a resizable BAR the host sees only a small window of a card's memory.
    local = _preferred(heaps, (LOCAL | direct | CACHED, 0), (LOCAL | direct, 0))
    whole = [type_ for type_ in local if type_.heap == heaps.local]
    system = _preferred(heaps, (direct, LOCAL)) if heaps.spills else []
    return [
        *(MemoryChoice(type_, mapped=True, coherent=True) for type_ in whole),
        *map(MemoryChoice, _preferred(heaps, (LOCAL, VISIBLE), (LOCAL, 0))),
        *(MemoryChoice(type_, mapped=True, coherent=True) for type_ in system),
        *map(MemoryChoice, _preferred(heaps, (0, LOCAL)) if heaps.spills else []),
    ]


def image_choices(heaps: Heaps) -> Choices:
    spill = [(0, 0)] if heaps.spills else []
    return [
        MemoryChoice(type_) for type_ in _preferred(heaps, (LOCAL, VISIBLE), (LOCAL, 0), *spill)
    ]


def staging_choices(heaps: Heaps, download: bool, *, staged: bool) -> Choices:
    best = VISIBLE | (CACHED if download else COHERENT)
    return [
        MemoryChoice(type_, mapped=True, coherent=bool(type_.flags & COHERENT) and not staged)
        for type_ in _preferred(heaps, (best, LOCAL), (best, 0), (VISIBLE, 0))
    ]


def parameter_choices(heaps: Heaps, *, staged: bool) -> Choices:
    """Return the memory for what the host writes and every invocation reads, best first.

    Even a card without a resizable BAR shows the host a small window of its own memory.
    """
    local = _preferred(heaps, (LOCAL | VISIBLE | COHERENT, 0), (LOCAL | VISIBLE, 0))
    choices = [MemoryChoice(type_, True, bool(type_.flags & COHERENT)) for type_ in local]
    fallback = staging_choices(heaps, download=False, staged=staged)
    return fallback if staged else list(dict.fromkeys([*choices, *fallback]))


class Block:
    """One `VkDeviceMemory`. Unless it is for images, one buffer covers all of it."""

    def __init__(
        self, size: int, choice: MemoryChoice, memory: Handle, buffer: Handle | None
    ) -> None:
        self.size = size
        self.memory = memory
        self.buffer = buffer
        self.buffer_number = 0 if buffer is None else number_of(buffer)
        self.is_local = bool(choice.type.flags & LOCAL)
        self.coherent = choice.coherent
        self.readable = choice.readable
        self.address = 0
        self.host: memoryview | None = None

    @property
    def mapped(self) -> memoryview:
        """`host`, for a block that is known to have it."""
        if self.host is None:
            raise Error("the host cannot see this memory")
        return self.host


class Span:
    """A range of a block, with the epochs of the last command to use it and to write it.

    A span outlives its tensor, so the next owner's commands are ordered after the last one's.
    """

    __slots__ = ("address", "block", "free_list", "offset", "size", "used", "written")
    free_list: deque[Span]  # where it goes when its storage is freed

    def __init__(self, block: Block, offset: int, size: int, used: int = 0) -> None:
        self.block = block
        self.offset = offset
        self.size = size
        self.address = block.address + offset
        self.used = self.written = used


@dataclass
class Epochs:
    """Those that several spans share."""

    used: int = 0
    written: int = 0


class Allocator:
    """Allocates and frees blocks, within the device's limits."""

    def __init__(self, device: Handle, limits: Limits, *, is_host: bool) -> None:
        self.device = device
        self.limits = limits
        self._blocks: set[Block] = set()
        self.imported: dict[Span, object] = {}  # the host's own memory, each with its owner
        self._is_host = is_host

    @property
    def blocks(self) -> int:
        return len(self._blocks) + len(self.imported)

    @property
    def reserved(self) -> int:
        return sum(block.size for block in self._blocks)

    def allocate(self, size: int, choices: Choices, *, for_images: bool = False) -> Block:
        """Return a block of the first memory type that has room."""
        self.check_count()
        with ExitStack() as undo:
            buffer, needed, allowed = None, size, -1
            if not for_images:
                buffer, needed, allowed = self.create_buffer(size, undo)
            if needed > self.limits.max_allocation_size:
                raise LimitError(
                    f"{size:,} bytes and the driver's padding are past the device's "
                    f"max_allocation_size of {self.limits.max_allocation_size:,}; split the tensor"
                )
            fitting = [choice for choice in choices if allowed >> choice.type.number & 1]
            choice, memory = self._first_with_room(needed, fitting, undo, for_images)
            block = self.bind(size, choice, memory, buffer)
            if choice.mapped:
                block.host = memoryview(ffi.buffer(self._map(memory), size))
            if self._is_host and choice.type.flags & VISIBLE and size >= 2 * _HUGE_PAGE:
                pointer = ffi.from_buffer(block.host) if choice.mapped else self._map(memory)
                _advise_huge_pages(int(ffi.cast("uintptr_t", pointer)), size)
            undo.pop_all()
        self._blocks.add(block)
        return block

    def check_count(self) -> None:
        if self.blocks >= self.limits.max_allocation_count:
            raise OutOfMemoryError(f"the device allows only {self.blocks} allocations")

    def create_buffer(
        self, size: int, undo: ExitStack, chain: Handle = ffi.NULL
    ) -> tuple[Handle, int, int]:
        """Return a buffer, which `undo` destroys, and the bytes and memory types that it needs."""
        buffer = create("Buffer", self.device, pNext=chain, size=size, usage=USAGE)
        undo.callback(destroy, "Buffer", self.device, buffer)
        name_object(self.device, "Buffer", buffer, f"vkt block of {size:,} bytes")
        needs = struct("VkMemoryRequirements")
        vk.vkGetBufferMemoryRequirements(self.device, buffer, needs)
        return buffer, needs.size, needs.memoryTypeBits

    def bind(self, size: int, choice: MemoryChoice, memory: Handle, buffer: Handle) -> Block:
        """Return a block of this memory, with the buffer over it if there is one."""
        block = Block(size, choice, memory, buffer)
        if buffer is not None:
            check(vk.vkBindBufferMemory(self.device, buffer, memory, 0), "vkBindBufferMemory")
            info = struct("VkBufferDeviceAddressInfo", buffer=buffer)
            block.address = vk.vkGetBufferDeviceAddress(self.device, info)
        return block

    def allocate_memory(
        self, size: int, choice: MemoryChoice, chain: Handle, undo: ExitStack
    ) -> tuple[int, Handle]:
        """Return the driver's result and the memory, which `undo` frees."""
        info = struct("VkMemoryAllocateInfo", pNext=chain, allocationSize=size)
        info.memoryTypeIndex = choice.type.number
        cell = ffi.new("VkDeviceMemory *")  # a Ctrl-C is likeliest just as it is filled
        undo.callback(lambda: cell[0] and vk.vkFreeMemory(self.device, cell[0], ffi.NULL))
        if (result := vk.vkAllocateMemory(self.device, info, ffi.NULL, cell)) < 0:
            cell[0] = ffi.NULL  # a failure leaves it undefined
        return result, cell[0]

    def free(self, block: Block) -> None:
        """Free a block whose last use has finished."""
        block.host = None
        try:
            self._blocks.remove(block)
            if block.buffer is not None:
                destroy("Buffer", self.device, block.buffer)
        finally:
            vk.vkFreeMemory(self.device, block.memory, ffi.NULL)

    def free_leaked(self) -> None:
        """The device must be idle."""
        for block in unreferenced(self._blocks):
            self.free(block)

    def _first_with_room(
        self, size: int, choices: Choices, undo: ExitStack, for_images: bool
    ) -> tuple[MemoryChoice, Handle]:
        chain = ffi.NULL if for_images else addressable()
        for choice in choices:
            if size > choice.type.heap_size:
                continue
            result, memory = self.allocate_memory(size, choice, chain, undo)
            if result >= 0:
                return choice, memory
            with suppress(OutOfMemoryError):
                check(result, "vkAllocateMemory")
        raise OutOfMemoryError("the driver refused the allocation")

    def _map(self, memory: Handle) -> Handle:
        pointer = ffi.new("void **")
        whole = ffi.cast("VkDeviceSize", -1)
        check(vk.vkMapMemory(self.device, memory, 0, whole, 0, pointer), "vkMapMemory")
        return pointer[0]


def addressable() -> Handle:
    """Return what an allocation chains in so that its buffer has a device address."""
    return struct("VkMemoryAllocateFlagsInfo", flags=vk.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT)


def _advise_huge_pages(address: int, size: int) -> None:
    """Give a software device the huge pages that NumPy has: fewer faults and TLB misses."""
    if sys.platform == "linux":
        skip = -address % mmap.PAGESIZE
        start, length = ctypes.c_void_p(address + skip), ctypes.c_size_t(size - skip)
        ctypes.CDLL(None).madvise(start, length, mmap.MADV_HUGEPAGE)
