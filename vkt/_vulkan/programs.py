"""Pipelines for users' shaders: any descriptors and constants. Each is freed with its owner."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from struct import Struct
from typing import cast

from . import api
from .api import Handle, array, check, ffi, struct, vk
from .deletion import OwnedHandles
from .memory import Span
from .pipelines import DESCRIPTOR_TYPES, LayoutBinding, Pipeline, create_layouts, create_pipeline
from .runtime import Runtime

# A descriptor is three of these words: buffer, offset and range, or sampler, view and layout.
_WORD, _DESCRIPTOR_BYTES = "Q", 24
_BIND_COMPUTE, _SHADER_COMPUTE = 1, 0x20
_OWN_DESCRIPTORS = 512  # in a program's pool; past those, calls allocate from their batch


class Program:
    """A pipeline and its layouts. Making one and running it need the stream's lock."""

    def __init__(
        self,
        runtime: Runtime,
        name: str,
        source: str,
        spirv: bytes,
        *,
        entry: str,
        constants: Mapping[int, bytes],
        bindings: Sequence[LayoutBinding],
        push_bytes: int,
        subgroup_size: int | None = None,
        full_subgroups: bool = False,
    ) -> None:
        self.key = spirv, tuple(constants.items()), subgroup_size
        self._owned = OwnedHandles(runtime.deletion_queue)
        self._create = self._owned.create
        self._device, self._stream = runtime.handle, runtime.stream
        self._count = sum(each.length for each in bindings)
        self._pack = Struct(f"<{3 * self._count}{_WORD}").pack
        layout, self._layouts = create_layouts(self._create, bindings, push_bytes)
        self._sets = array("VkDescriptorSet", len(self._layouts))
        self._templates = [
            (n, self._template(bindings, n)) for n in sorted({s.set for s in bindings})
        ]
        self._own_sets: deque[tuple[int, Handle]] = deque()  # with the epoch of their last use
        self._described: bytes | None = None  # by the newest of the own sets
        self._generation, self._bound_sets = api.generation, None
        self._pushed: bytes | None = None
        self._own_left = max(_OWN_DESCRIPTORS // max(self._count, 4), 1)
        self._request = struct("VkDescriptorSetAllocateInfo", pSetLayouts=self._layouts)
        if bindings:
            self._request.descriptorPool = self._own_pool(bindings)
        cache = runtime.pipelines.cache
        required = subgroup_size if "subgroupSizeControl" in runtime.features.vulkan else None
        handle = create_pipeline(
            cache,
            name,
            spirv,
            entry,
            constants,
            layout,
            subgroup_size=required,
            full_subgroups=full_subgroups,
        )
        self.pipeline = Pipeline(self._owned.adopt("Pipeline", handle), layout, None, name, source)

    def _template(self, bindings: Sequence[LayoutBinding], number: int) -> Handle:
        """Return what fills one set from the words of all the descriptors, in a single call."""
        entries, at = [], 0
        for set_, binding, kind, length in bindings:
            if set_ == number:
                entries.append((binding, 0, length, DESCRIPTOR_TYPES[kind], at, _DESCRIPTOR_BYTES))
            at += length * _DESCRIPTOR_BYTES
        return self._create(
            "DescriptorUpdateTemplate",
            pDescriptorUpdateEntries=entries,
            descriptorSetLayout=self._layouts[number],
        )

    def run(
        self,
        descriptors: Sequence[int],
        push: bytes,
        groups: tuple[int, int, int] | Span,
        writes: Sequence[Span],
        reads: Sequence[Span],
        work: int,
    ) -> None:
        """Record one dispatch. `descriptors` are the words of the bindings, in their order.

        For an indirect dispatch, `groups` is the one of the `reads` that starts with the counts.
        """
        stream, pipeline = self._stream, self.pipeline
        commands = stream.prepare(writes, reads)
        if stream.bound is not pipeline:  # else the sets and constants are still bound too
            self._bound_sets = self._pushed = None
            stream.bind(pipeline)
        if self._templates:
            words = self._pack(*descriptors)
            if words == self._described and self._generation is api.generation:
                sets = self._own_sets[-1][1]
                self._own_sets[-1] = stream.epoch, sets
            else:
                self._described = self._bound_sets = None  # first, in case of Ctrl-C
                sets = self._free_sets()
                for number, template in self._templates:
                    vk.vkUpdateDescriptorSetWithTemplate(
                        self._device, sets[number], template, words
                    )
                if sets is not self._sets:
                    self._generation, self._described = api.generation, words
            if sets is not self._bound_sets:
                vk.vkCmdBindDescriptorSets(
                    commands, _BIND_COMPUTE, pipeline.layout, 0, len(sets), sets, 0, ffi.NULL
                )
                self._bound_sets = sets
        if push != self._pushed and push:
            self._pushed = None
            vk.vkCmdPushConstants(commands, pipeline.layout, _SHADER_COMPUTE, 0, len(push), push)
            self._pushed = push
        if type(groups) is tuple:
            vk.vkCmdDispatch(commands, *groups)
        else:
            stream.dispatch_indirect(cast(Span, groups))
        stream.dispatches += 1
        stream.unestimated = True
        stream.recorded(work)

    def _free_sets(self) -> Handle:
        """Return descriptor sets for this epoch. Reusing a set is quicker than allocating one."""
        own, stream = self._own_sets, self._stream
        if own and (own[0][0] <= stream.completed or stream.finished(own[0][0])):
            sets = own.popleft()[1]
        elif self._own_left:
            self._own_left -= 1
            sets = array("VkDescriptorSet", len(self._sets))
            check(
                vk.vkAllocateDescriptorSets(self._device, self._request, sets), "a descriptor set"
            )
        else:
            stream.batch.allocate(self._layouts, self._count, self._sets)
            return self._sets
        own.append((stream.epoch, sets))
        return sets

    def _own_pool(self, bindings: Sequence[LayoutBinding]) -> Handle:
        sizes = [(DESCRIPTOR_TYPES[each.kind], each.length * self._own_left) for each in bindings]
        max_sets = len(self._sets) * self._own_left
        return self._create("DescriptorPool", maxSets=max_sets, pPoolSizes=sizes)
