"""Host memory that the device uses in place, through VK_EXT_external_memory_host."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from .._errors import Error, OutOfMemoryError
from .api import Handle, check, destroy, ffi, struct, vk
from .heaps import COHERENT, VISIBLE
from .leaks import unreferenced
from .memory import USAGE, Allocator, Block, Epochs, MemoryChoice, Span, addressable
from .physical import HOST_IMPORT, PhysicalDevice
from .pool import ALIGNMENT
from .stream import Stream

_HOST_ALLOCATION = 0x80  # of VkExternalMemoryHandleTypeFlagBits
_TAGS_WITH_IMPORT = {"apple-m1"}


class ImportedSpan(Span):
    """Two imports may be of the same bytes, so all imports of a device share their epochs.

    Every command notes its writes here before it is recorded. That guards read-only memory on all
    paths, at no cost to other spans.
    """

    __slots__ = ("_epochs", "first_byte", "last_use")

    def __init__(self, block: Block, offset: int, first_byte: int, epochs: Epochs) -> None:
        self.block, self.offset, self.size = block, offset, block.size - offset
        self.address = block.address + offset
        self.first_byte = first_byte  # those before it only align the span, and are not ours
        self.last_use = 0
        self._epochs = epochs

    @property
    def used(self) -> int:
        return self._epochs.used

    @used.setter
    def used(self, epoch: int) -> None:
        self._epochs.used = self.last_use = epoch

    @property
    def written(self) -> int:
        return self._epochs.written

    @written.setter
    def written(self, epoch: int) -> None:
        if self.block.mapped.readonly:
            raise ValueError("this tensor shares read-only host memory; write to a copy instead")
        self._epochs.written = epoch


class Imports:
    """A device's imported memory. All methods need the stream's lock."""

    def __init__(
        self, physical: PhysicalDevice, tags: Sequence[str], allocator: Allocator, stream: Stream
    ) -> None:
        self._physical, self._allocator, self._stream = physical, allocator, stream
        self._allowed = _TAGS_WITH_IMPORT.issuperset(tags)
        self._epochs = stream.imports
        self._owners = allocator.imported
        self.retired: deque[Any] = deque()  # the free list of every span

    def take(self, start: int, end: int, owner: object, *, read_only: bool) -> ImportedSpan:
        """Return a span around these host addresses, and hold `owner` until the memory is freed.

        The span is aligned as the pool's are, so it may begin before `start`.
        """
        if not self._is_offered():
            raise BufferError(f"it does not offer {HOST_IMPORT} for buffers")
        page = max(self._physical.host_alignment, ALIGNMENT)
        base, top = start - start % page, end + -end % page
        if top - base > (most := self._allocator.limits.max_allocation_size):
            raise BufferError(f"{top - base:,} bytes are past its max_allocation_size of {most:,}")
        self.collect()
        try:
            span = self._import(base, top - base, start, owner)
        except (OutOfMemoryError, BufferError):
            self.drain()  # some drivers refuse pages that an earlier import still has
            span = self._import(base, top - base, start, owner)
        if read_only:
            span.block.host = span.block.mapped.toreadonly()
        return span

    def collect(self) -> None:
        """Free the memory whose tensors are gone and whose last command has run."""
        while self.retired and self._stream.finished(self.retired[0].last_use):
            self._free(self.retired.popleft())

    def drain(self) -> None:
        """Wait for the commands that still use freed tensors' memory, and free it."""
        self.retired += unreferenced(self._owners)
        self._stream.wait(max((span.last_use for span in self.retired.copy()), default=0))
        self.collect()

    def _is_offered(self) -> bool:
        if not (self._allowed and self._physical.host_alignment):
            return False
        asked = struct(
            "VkPhysicalDeviceExternalBufferInfo", usage=USAGE, handleType=_HOST_ALLOCATION
        )
        answer = struct("VkExternalBufferProperties")
        vk.vkGetPhysicalDeviceExternalBufferProperties(self._physical.handle, asked, answer)
        features = answer.externalMemoryProperties.externalMemoryFeatures
        # Host memory cannot be a dedicated allocation.
        return bool(
            features & vk.VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT
            and not features & vk.VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT
        )

    def _import(self, address: int, size: int, start: int, owner: object) -> ImportedSpan:
        allocator, pointer = self._allocator, ffi.cast("void *", address)
        allocator.check_count()
        with ExitStack() as undo:
            external = struct("VkExternalMemoryBufferCreateInfo", handleTypes=_HOST_ALLOCATION)
            buffer, needed, allowed = allocator.create_buffer(size, undo, external)
            if needed > size:
                raise BufferError("its driver pads a buffer past the array's last page")
            choice = self._choose(pointer, size, allowed)
            source = struct(
                "VkImportMemoryHostPointerInfoEXT",
                pNext=addressable(),
                handleType=_HOST_ALLOCATION,
                pHostPointer=pointer,
            )
            result, memory = allocator.allocate_memory(size, choice, source, undo)
            _check_import(result, "vkAllocateMemory")
            block = allocator.bind(size, choice, memory, buffer)
            block.host = memoryview(ffi.buffer(pointer, size))
            first_byte = start % ALIGNMENT
            span = ImportedSpan(block, start - first_byte - address, first_byte, self._epochs)
            span.free_list = self.retired
            undo.callback(self._owners.pop, span, None)
            self._owners[span] = owner
            undo.pop_all()
        return span

    def _choose(self, pointer: Handle, size: int, allowed: int) -> MemoryChoice:
        """Return a coherent type, since the memory's other users know nothing of flushes."""
        device, name = self._allocator.device, "vkGetMemoryHostPointerPropertiesEXT"
        query = ffi.cast(f"PFN_{name}", vk.vkGetDeviceProcAddr(device, name.encode()))
        found = struct("VkMemoryHostPointerPropertiesEXT")
        _check_import(query(device, _HOST_ALLOCATION, pointer, found), name)
        fitting = [
            type_
            for type_ in self._physical.heaps.types
            if (allowed & found.memoryTypeBits) >> type_.number & 1
            and type_.flags & (VISIBLE | COHERENT) == VISIBLE | COHERENT
            and size <= type_.heap_size
        ]
        if not fitting:
            raise BufferError("it has no coherent memory type for this array")
        return MemoryChoice(max(fitting, key=lambda type_: type_.flags), mapped=True, coherent=True)

    def _free(self, span: Span) -> None:
        block, owner = span.block, self._owners[span]
        block.host = None
        try:
            del self._owners[span]
            destroy("Buffer", self._allocator.device, block.buffer)
        finally:
            vk.vkFreeMemory(self._allocator.device, block.memory, ffi.NULL)
        del owner  # only now may the host's memory go


def _check_import(result: int, doing: str) -> None:
    """Drivers refuse some memory, such as mapped files, and do not agree on the code for that."""
    try:
        check(result, doing)
    except Error as error:
        if type(error) is not Error:
            raise
        raise BufferError(f"its driver refused the memory: {error}") from None
