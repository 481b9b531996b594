"""The driver's compiled pipelines, kept on disk. Whatever goes wrong here is only a miss."""

from __future__ import annotations

import hashlib
import os
import threading
from contextlib import suppress
from struct import Struct

from .. import _cache as disk
from .._errors import Error
from .api import Handle, array, check, create, destroy, ffi, vk
from .physical import PhysicalDevice

# Every process reads and checks all of it. A cache cannot drop entries, so a full one starts again.
MAX_BYTES = 16 << 20
_USES_BETWEEN_CHECKS = 64  # of its size
# A size says only what would be saved. SwiftShader saves nothing, and keeps 19 KiB a pipeline.
_MAX_USES = 1024

# VkPipelineCacheHeaderVersionOne: its length and version, the vendor, the device and the UUID.
_HEADER = Struct("<IIII16s")


class PipelineCache:
    def __init__(self, device: Handle, physical: PhysicalDevice) -> None:
        self.device, self._process = device, os.getpid()
        self._header = _HEADER.pack(_HEADER.size, 1, *physical.ids, physical.cache_uuid)
        digest = hashlib.sha256(self._header + physical.identity.encode())
        self.key = f"pipelines-{digest.hexdigest()}"
        self._lock = threading.RLock()
        self._handle: Handle = None
        self._known_size = 0
        self.uses = 0  # one for each pipeline that is built
        self._is_full = False

    @property
    def handle(self) -> Handle:
        """The VkPipelineCache, which is loaded for the first pipeline; null once it is full."""
        with self._lock:
            if self._handle is None:
                self._handle = self._load()
                self._known_size = self._size(self._handle)
            self.uses += 1
            if not self._is_full and self.uses % _USES_BETWEEN_CHECKS == 0:
                self._is_full = self.uses > _MAX_USES or self._size(self._handle) > MAX_BYTES
            return ffi.NULL if self._is_full else self._handle

    def save(self) -> None:
        """Add to the file what this process has compiled, if anything."""
        if self._handle is None or os.getpid() != self._process:
            return
        with self._lock, suppress(Error, MemoryError):
            size = self._size(self._handle)
            if size <= self._known_size:
                return
            data = self._merged()
            if len(data) > MAX_BYTES:
                disk.remove(self.key)
            else:
                disk.write(self.key, data)
            self._known_size = size

    def _merged(self) -> bytes:
        """Return this process's cache merged with the file, which other processes may extend."""
        both = self._load()
        try:
            ours = array("VkPipelineCache", [self._handle])
            check(vk.vkMergePipelineCaches(self.device, both, 1, ours), "vkMergePipelineCaches")
            size = ffi.new("size_t *", self._size(both))
            data = array("char", size[0])
            check(vk.vkGetPipelineCacheData(self.device, both, size, data), "reading pipelines")
            return bytes(ffi.buffer(data, size[0]))
        finally:
            destroy("PipelineCache", self.device, both)

    def _load(self) -> Handle:
        # Drivers trust this data, and some crash if it is damaged or from another driver.
        data = disk.read(self.key)
        if data and data.startswith(self._header):
            with suppress(Error):
                start = ffi.from_buffer(data)
                return create(
                    "PipelineCache", self.device, initialDataSize=len(data), pInitialData=start
                )
        return create("PipelineCache", self.device)

    def _size(self, cache: Handle) -> int:
        size = ffi.new("size_t *")
        failed = vk.vkGetPipelineCacheData(self.device, cache, size, ffi.NULL) < 0
        return 0 if failed else int(size[0])
