"""Pipelines for users' shaders: any descriptors and constants, and a life that ends."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from struct import Struct
from typing import NamedTuple

from .api import Handle, array, check, ffi, struct, vk
from .deletion import DeletionQueue, OwnedHandles
from .memory import Span
from .pipeline_cache import PipelineCache
from .pipelines import Pipeline, create_pipeline

# VkDescriptorType, by the names that reflection gives.
DESCRIPTOR_TYPES = {
    "sampler": 0,
    "combined sampler": 1,
    "texture": 2,
    "storage image": 3,
    "uniform buffer": 6,
    "storage buffer": 7,
}
# A descriptor is three of these words: buffer, offset and range, or sampler, view and layout.
_WORD, _DESCRIPTOR_BYTES = "Q", 24
_BIND_COMPUTE, _SHADER_COMPUTE = 1, 0x20
_OWN_DESCRIPTORS = 512  # that a program keeps; calls that run further ahead borrow from their batch


class LayoutBinding(NamedTuple):
    """One binding of a pipeline's layout."""

    set: int
    binding: int
    kind: str
    length: int = 1


class Program:
    """A pipeline and its layouts. Making one and running it need the stream's lock."""

    def __init__(
        self,
        deletion_queue: DeletionQueue,
        cache: PipelineCache,
        name: str,
        source: str,
        spirv: bytes,
        *,
        entry: str,
        constants: Mapping[int, bytes],
        slots: Sequence[LayoutBinding],
        push_bytes: int,
    ) -> None:
        self._owned = OwnedHandles(deletion_queue)
        self._create = self._owned.create
        self._device, self._stream = deletion_queue.device, deletion_queue.stream
        self._count = sum(slot.length for slot in slots)
        self._pack = Struct(f"<{3 * self._count}{_WORD}").pack
        set_count = max((slot.set + 1 for slot in slots), default=0)
        layouts = [self._set_layout([s for s in slots if s.set == i]) for i in range(set_count)]
        self._layouts = array("VkDescriptorSetLayout", layouts)
        self._sets = array("VkDescriptorSet", set_count)
        self._templates = [
            (number, self._template(slots, number, layouts[number]))
            for number in sorted({slot.set for slot in slots})
        ]
        self._own_sets: deque[tuple[int, Handle]] = deque()  # with the epoch of their last use
        self._own_left = max(_OWN_DESCRIPTORS // max(self._count, 4), 1)
        self._request = struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=self._own_pool(slots) if slots else ffi.NULL,
            descriptorSetCount=set_count,
            pSetLayouts=self._layouts,
        )
        layout = self._create(
            "PipelineLayout",
            setLayoutCount=set_count,
            pSetLayouts=self._layouts,
            pushConstantRangeCount=int(push_bytes > 0),
            pPushConstantRanges=struct(
                "VkPushConstantRange", stageFlags=_SHADER_COMPUTE, size=push_bytes
            ),
        )
        handle = create_pipeline(self._device, cache, name, spirv, entry, constants, layout)
        self.pipeline = Pipeline(self._owned.adopt("Pipeline", handle), layout, None, name, source)

    def _set_layout(self, slots: Sequence[LayoutBinding]) -> Handle:
        bindings = [(s.binding, DESCRIPTOR_TYPES[s.kind], s.length, _SHADER_COMPUTE) for s in slots]
        return self._create(
            "DescriptorSetLayout",
            bindingCount=len(bindings),
            pBindings=array("VkDescriptorSetLayoutBinding", bindings),
        )

    def _template(self, slots: Sequence[LayoutBinding], number: int, layout: Handle) -> Handle:
        """Return what fills one set from the words of all the descriptors, in a single call."""
        entries, at = [], 0
        for set_, binding, kind, length in slots:
            if set_ == number:
                entries.append((binding, 0, length, DESCRIPTOR_TYPES[kind], at, _DESCRIPTOR_BYTES))
            at += length * _DESCRIPTOR_BYTES
        return self._create(
            "DescriptorUpdateTemplate",
            descriptorUpdateEntryCount=len(entries),
            pDescriptorUpdateEntries=array("VkDescriptorUpdateTemplateEntry", entries),
            descriptorSetLayout=layout,
        )

    def run(
        self,
        descriptors: Sequence[int],
        push: bytes,
        groups: tuple[int, int, int],
        writes: Sequence[Span],
        reads: Sequence[Span],
        work: int,
    ) -> None:
        """Record one dispatch. `descriptors` are the words of the slots, in their order."""
        stream, pipeline = self._stream, self.pipeline
        commands = stream.bind(pipeline, writes, reads)
        if self._templates:
            sets, words = self._free_sets(), self._pack(*descriptors)
            for number, template in self._templates:
                vk.vkUpdateDescriptorSetWithTemplate(self._device, sets[number], template, words)
            vk.vkCmdBindDescriptorSets(
                commands, _BIND_COMPUTE, pipeline.layout, 0, len(sets), sets, 0, ffi.NULL
            )
        if push:
            vk.vkCmdPushConstants(commands, pipeline.layout, _SHADER_COMPUTE, 0, len(push), push)
        vk.vkCmdDispatch(commands, *groups)
        stream.dispatches += 1
        stream.recorded(work)

    def _free_sets(self) -> Handle:
        """Return descriptor sets for this epoch. Old ones are quicker to fill than new to get."""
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

    def _own_pool(self, slots: Sequence[LayoutBinding]) -> Handle:
        sizes = [(DESCRIPTOR_TYPES[slot.kind], slot.length * self._own_left) for slot in slots]
        return self._create(
            "DescriptorPool",
            maxSets=len(self._sets) * self._own_left,
            poolSizeCount=len(sizes),
            pPoolSizes=array("VkDescriptorPoolSize", sizes),
        )
