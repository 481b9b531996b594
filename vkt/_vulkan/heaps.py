"""A physical device's memory heaps: which of them hold tensors, and how much room they have."""

from __future__ import annotations

from typing import NamedTuple

from .api import Handle, query, struct

# VkMemoryPropertyFlagBits. Types with any other bit need features that vkt does not enable.
LOCAL, VISIBLE, COHERENT, CACHED = 1, 2, 4, 8
MEMORY_BUDGET = "VK_EXT_memory_budget"


class MemoryType(NamedTuple):
    number: int
    flags: int
    heap: int
    heap_size: int


class Heaps:
    def __init__(self, physical: Handle, kind: str, *, budgeted: bool) -> None:
        self._physical, self._budgeted = physical, budgeted
        memory = query(physical, "MemoryProperties")
        heaps = memory.memoryHeaps[0 : memory.memoryHeapCount]
        self._sizes: list[int] = [heap.size for heap in heaps]
        self.types = [
            MemoryType(number, type_.propertyFlags, type_.heapIndex, self._sizes[type_.heapIndex])
            for number, type_ in enumerate(memory.memoryTypes[0 : memory.memoryTypeCount])
            if type_.propertyFlags < 2 * CACHED
        ]
        # A smaller heap of the same sort is a window onto the same memory.
        self.local, system = self._largest(LOCAL), self._largest(0)
        # A card that is full says so, rather than working over the bus at a tenth of its speed.
        # An APU's local heap is only a carve-out of the memory that its other heap is.
        self.spills = kind != "discrete" or self.local is None
        self._used = [n for n in (self.local, system if self.spills else None) if n is not None]
        self.size = sum(self._sizes[heap] for heap in self._used)  # for all tensors together
        self.largest = max(self._sizes[heap] for heap in self._used)  # for one tensor

    def _largest(self, local: int) -> int | None:
        heaps = {type_.heap for type_ in self.types if type_.flags & LOCAL == local}
        return max(heaps, key=self._sizes.__getitem__, default=None)

    def free(self) -> int | None:
        """Return how much of `size` this process can still take, if the driver tells."""
        if (room := self.room()) is None:
            return None
        return sum(room[heap] for heap in self._used)

    def room(self) -> list[int] | None:
        """Return what is left of each heap's budget, which shrinks as other programs allocate."""
        if not self._budgeted:
            return None
        now = struct("VkPhysicalDeviceMemoryBudgetPropertiesEXT")
        query(self._physical, "MemoryProperties2", pNext=now)
        return [
            max(min(now.heapBudget[heap], size) - now.heapUsage[heap], 0)
            for heap, size in enumerate(self._sizes)
        ]
