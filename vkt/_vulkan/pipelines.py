"""Compute pipelines, kept by shader and specialization constants."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias
from weakref import ref

from .api import Handle, array, check, create, destroy, ffi, struct, vk
from .graveyard import Graveyard, Owned
from .instance import name_object
from .pipeline_cache import PipelineCache

PUSH_BYTES = 128  # what every device has
# Kept though nothing uses them, for a kernel or a jitted function that is made anew in a loop.
_MOST_RECENT = 32
# Past this many, plans are dropped for their pipelines' sake.
_MOST_ALIVE = 512
_FULL_SUBGROUPS = 2  # of VkPipelineShaderStageCreateFlagBits

_Key: TypeAlias = tuple[bytes, tuple[int, ...]]  # SPIR-V and constants


@dataclass(frozen=True, eq=False)
class Pipeline:
    handle: Handle
    layout: Handle
    set_layout: Handle
    name: str  # of the kernel, for profiles and messages
    source: str  # its GLSL; empty if it came as SPIR-V
    owner: Owned | Pipeline | None = None  # with which the handle goes


class Pipelines:
    """A pipeline lives as long as a plan has it, since one takes 2.5 MiB on lavapipe.

    It takes no lock. If two threads make the same pipeline, each goes with its last user.
    """

    def __init__(self, graveyard: Graveyard, cache: PipelineCache) -> None:
        self._graveyard, self._device, self.cache = graveyard, graveyard.device, cache
        self._layouts: dict[int, tuple[Handle, Handle, Owned]] = {}
        # A WeakValueDictionary would run Python code as one is freed, where a Ctrl-C is lost.
        self._pipelines: dict[_Key, ref[Pipeline]] = {}
        self._recent: dict[Pipeline, None] = {}  # oldest first
        self.surplus = 0  # those made while too many were alive, since plans were last dropped

    def get(
        self,
        name: str,
        source: str,
        spirv: bytes,
        constants: tuple[int, ...],
        images: int,
        *,
        full_subgroups: bool = False,
    ) -> Pipeline:
        """Constant `i` has the id `i`; `images` counts the storage images, bindings 0, 1, …."""
        known = self._pipelines.get((spirv, constants))
        found = known() if known else None
        if found is None:
            self._forget_dead()
            self.surplus += len(self._pipelines) >= _MOST_ALIVE
            owned = Owned(self._graveyard)
            layout, set_layout, _ = self._layouts.get(images) or self._new_layout(images)
            words = {i: value.to_bytes(4, "little") for i, value in enumerate(constants)}
            flags = _FULL_SUBGROUPS if full_subgroups else 0
            handle = create_pipeline(
                self._device, self.cache, name, spirv, "main", words, layout, flags
            )
            owned.adopt("Pipeline", handle)
            found = Pipeline(handle, layout, set_layout, name, source, owned)
            self._pipelines[spirv, constants] = ref(found)
        self._keep(found)
        if found.name != name:  # two kernels may have the same code
            return replace(found, name=name, source=source, owner=found)
        return found

    def _forget_dead(self) -> None:
        for key, known in self._pipelines.copy().items():
            if known() is None:
                self._pipelines.pop(key, None)

    def _keep(self, pipeline: Pipeline) -> None:
        recent = self._recent
        recent.pop(pipeline, None)
        recent[pipeline] = None
        for oldest in list(recent)[:-_MOST_RECENT]:
            recent.pop(oldest, None)

    def _new_layout(self, images: int) -> tuple[Handle, Handle, Owned]:
        owned = Owned(self._graveyard)
        stage, kind = vk.VK_SHADER_STAGE_COMPUTE_BIT, vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
        bindings = [(binding, kind, 1, stage) for binding in range(images)]
        set_layout = owned.create(
            "DescriptorSetLayout",
            bindingCount=images,
            pBindings=array("VkDescriptorSetLayoutBinding", bindings),
        )
        layout = owned.create(
            "PipelineLayout",
            setLayoutCount=1 if images else 0,
            pSetLayouts=array("VkDescriptorSetLayout", [set_layout]),
            pushConstantRangeCount=1,
            pPushConstantRanges=struct("VkPushConstantRange", stageFlags=stage, size=PUSH_BYTES),
        )
        return self._layouts.setdefault(images, (layout, set_layout, owned))


def create_pipeline(
    device: Handle,
    cache: PipelineCache,
    name: str,
    spirv: bytes,
    entry: str,
    constants: Mapping[int, bytes],
    layout: Handle,
    flags: int = 0,
) -> Handle:
    """`constants` are the bytes of specialization constants, by id."""
    code = array("uint32_t", len(spirv) // 4)
    ffi.memmove(code, spirv, len(spirv))
    module = create("ShaderModule", device, codeSize=len(spirv), pCode=code)
    entries, data = [], b""
    for id_, bits in constants.items():
        entries.append((id_, len(data), len(bits)))
        data += bits.ljust(8, b"\0")
    stage = struct(
        "VkPipelineShaderStageCreateInfo",
        flags=flags,
        stage=vk.VK_SHADER_STAGE_COMPUTE_BIT,
        module=module,
        pName=array("char", entry.encode()),
        pSpecializationInfo=struct(
            "VkSpecializationInfo",
            mapEntryCount=len(entries),
            pMapEntries=array("VkSpecializationMapEntry", entries),
            dataSize=len(data),
            pData=array("char", data),
        ),
    )
    info = struct("VkComputePipelineCreateInfo", stage=stage[0], layout=layout)
    handle = ffi.new("VkPipeline *")
    try:
        result = vk.vkCreateComputePipelines(device, cache.handle, 1, info, ffi.NULL, handle)
    finally:
        destroy("ShaderModule", device, module)
    check(result, "vkCreateComputePipelines")
    name_object(device, "Pipeline", handle[0], name)
    return handle[0]
