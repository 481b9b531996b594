"""An opened device: its stream, its memory and its caches."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from .api import Handle, ffi, vk
from .budget import Budget, limit_from_environment
from .builtin_pipelines import BuiltinPipelines
from .capabilities import Features, Limits
from .cooperative import best_shape
from .deferred import raise_deferred
from .deletion import DeletionQueue
from .images import Images
from .imported import Imports
from .instance import is_validated
from .memory import (
    Allocator,
    Choices,
    Span,
    image_choices,
    parameter_choices,
    staging_choices,
    tensor_choices,
)
from .physical import PhysicalDevice
from .pipeline_cache import PipelineCache
from .pool import ALIGNMENT
from .samplers import create_sampler
from .staging import StagingRing
from .stream import Stream


@dataclass(frozen=True, kw_only=True)
class Stats:
    """Counts since the device was opened, and the memory that it holds now.

    Attributes:
        dispatches: Runs of shaders.
        copies: Transfer commands, with fills and staging among them.
        barriers: Barriers between commands.
        submits: Batches sent to the device.
        bytes_uploaded: From the host to tensors.
        bytes_downloaded: From tensors to the host. Index checks and `printf` do not count.
        bytes_in_use: Held by tensors, after rounding.
        bytes_reserved: Held from the driver.
        allocations: Live `VkDeviceMemory` objects.
        shaders_compiled: Runs of glslang.
        pipelines_built: Pipelines that the driver made, from SPIR-V or from its own cache.

    Examples:
        >>> before = vkt.device().stats()
        >>> x = vkt.asarray(np.zeros(100, np.float32))
        >>> vkt.device().stats().bytes_uploaded - before.bytes_uploaded
        400
    """

    dispatches: int
    copies: int
    barriers: int
    submits: int
    bytes_uploaded: int
    bytes_downloaded: int
    bytes_in_use: int
    bytes_reserved: int
    allocations: int
    shaders_compiled: int
    pipelines_built: int = 0


class Runtime:
    def __init__(
        self, physical: PhysicalDevice, limits: Limits, features: Features, tags: tuple[str, ...]
    ) -> None:
        self.physical, self.limits, self.features = physical, limits, features
        self.tags, staged = tags, "staged" in tags
        self.via_metal = physical.is_moltenvk or "apple-m1" in tags  # shaders are written for it
        limit = limit_from_environment()
        self.matrix_shape = None  # for vkt's own products
        if features.cooperative_matrix and features.float16:
            subgroup = physical.subgroup_size
            self.matrix_shape = best_shape(physical.handle, physical.extensions, subgroup)
        self.handle, queue = physical.open(features)
        try:
            self.stream = Stream(self.handle, queue, physical)
        except BaseException:
            vk.vkDestroyDevice(self.handle, ffi.NULL)
            raise
        self.allocator = Allocator(self.handle, limits, is_host=physical.kind == "software")
        self.deletion_queue = DeletionQueue(self.handle, self.stream)
        self.pipelines = BuiltinPipelines(self.deletion_queue, PipelineCache(self.handle, physical))
        self.sampler = cache(partial(create_sampler, self.handle))  # needs the stream's lock
        self.debugging = is_validated()
        self.images = Images(self.deletion_queue, self._take_for_image)
        self.imports = Imports(physical, tags, self.allocator, self.stream)
        self.budget = Budget(physical, self.allocator, self.stream, self._collect)
        self.budget.limit = limit
        choices = partial(tensor_choices, physical.heaps, staged=staged)
        self.buffers = self.budget.pool("buffers", choices, ALIGNMENT)
        up, down = (staging_choices(physical.heaps, way, staged=staged) for way in (False, True))
        self.uploads, self.downloads = self._ring(up), self._ring(down)
        near = parameter_choices(physical.heaps, staged=staged)
        # For blocks of parameters and of uniforms, which shaders read in place.
        self.parameters = self.uploads if near[0] == up[0] else self._ring(near)
        self.plans: dict[Hashable, Any] = {}  # the kernels' cache
        self.retired: list[Any] = []  # the plans that were last evicted from it
        self.tuning: Any = None  # the kernels' choice of variants
        self.bytes_uploaded = self.bytes_downloaded = self.shaders_compiled = 0
        self._started = 0  # how many pipelines have been submitted

    def _ring(self, choices: Choices) -> StagingRing:
        return StagingRing(self.stream, self.allocator, partial(self.budget.staging, choices))

    def _take_for_image(self, needs: Handle) -> Span:
        allowed, alignment = key = needs.memoryTypeBits, needs.alignment

        def choices() -> Choices:
            return [c for c in image_choices(self.physical.heaps) if allowed >> c.type.number & 1]

        # Images have pools of their own, so bufferImageGranularity never applies.
        return self.budget.pool(key, choices, alignment).take(needs.size)

    def constants(self, size: int) -> tuple[bytearray, Handle]:
        """Return bytes to pack push constants into, and the same bytes as `dispatch` takes them."""
        data = bytearray(size)
        return data, ffi.from_buffer(data)

    def start_new_pipelines(self) -> None:
        """Let lavapipe, which compiles a pipeline as it first runs, do so while the host works."""
        built = self.pipelines.cache.uses
        if built > self._started and self.physical.kind == "software":
            with self.stream.lock:
                self._started = built
                self.stream.submit()

    def synchronize(self) -> None:
        self._finish()
        raise_deferred()

    def _finish(self) -> None:
        self.stream.wait(self.stream.epoch)
        with self.stream.lock:
            self._collect()

    def _collect(self) -> None:
        self.deletion_queue.collect()
        self.imports.collect()

    def empty_cache(self) -> None:
        with self.stream.lock:
            self._finish()
            self.imports.drain()
            self.stream.release()
            for ring in self.uploads, self.downloads, self.parameters:
                ring.release()
            self.budget.release_unused()
        raise_deferred()

    def stats(self) -> Stats:
        stream = self.stream
        with stream.lock:
            return Stats(
                dispatches=stream.dispatches,
                copies=stream.copies,
                barriers=stream.barriers,
                submits=stream.submits,
                bytes_uploaded=self.bytes_uploaded,
                bytes_downloaded=self.bytes_downloaded,
                bytes_in_use=self.budget.in_use,
                bytes_reserved=self.allocator.reserved,
                allocations=self.allocator.blocks,
                shaders_compiled=self.shaders_compiled,
                pipelines_built=self.pipelines.cache.uses,
            )
