"""Compute pipelines, each made once for a shader and its specialization constants."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import NamedTuple

from .api import Handle, array, check, create, destroy, ffi, struct, vk
from .instance import name_object
from .pipeline_cache import PipelineCache

PUSH_BYTES = 128  # what every device has
_FULL_SUBGROUPS = 2  # of VkPipelineShaderStageCreateFlagBits


class Pipeline(NamedTuple):
    handle: Handle
    layout: Handle
    set_layout: Handle
    name: str  # of the kernel, for profiles and messages
    source: str  # its GLSL; empty if it came as SPIR-V
    spirv: bytes = b""
    constants: tuple[int, ...] = ()
    full_subgroups: bool = False


class Pipelines:
    def __init__(self, device: Handle, cache: PipelineCache) -> None:
        self._device, self.cache = device, cache
        self._lock = threading.Lock()
        self._layouts: dict[int, tuple[Handle, Handle]] = {}
        self._pipelines: dict[tuple[bytes, tuple[int, ...]], Pipeline] = {}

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
        with self._lock:
            key = spirv, constants
            if key not in self._pipelines:
                layout, set_layout = self._layout(images)
                words = {i: value.to_bytes(4, "little") for i, value in enumerate(constants)}
                flags = _FULL_SUBGROUPS if full_subgroups else 0
                handle = create_pipeline(
                    self._device, self.cache, name, spirv, "main", words, layout, flags
                )
                self._pipelines[key] = Pipeline(
                    handle, layout, set_layout, name, source, spirv, constants, full_subgroups
                )
            found = self._pipelines[key]  # two kernels may have the same code
            return found if found.name == name else found._replace(name=name, source=source)

    def changed(self, pipeline: Pipeline, id_: int, value: int) -> Pipeline:
        """Return a pipeline that has no images, with another value for one of its constants."""
        constants = (*pipeline.constants[:id_], value, *pipeline.constants[id_ + 1 :])
        code = pipeline.name, pipeline.source, pipeline.spirv
        return self.get(*code, constants, 0, full_subgroups=pipeline.full_subgroups)

    def _layout(self, images: int) -> tuple[Handle, Handle]:
        if images not in self._layouts:
            stage, kind = vk.VK_SHADER_STAGE_COMPUTE_BIT, vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
            bindings = [(binding, kind, 1, stage) for binding in range(images)]
            set_layout = create(
                "DescriptorSetLayout",
                self._device,
                bindingCount=images,
                pBindings=array("VkDescriptorSetLayoutBinding", bindings),
            )
            layout = create(
                "PipelineLayout",
                self._device,
                setLayoutCount=1 if images else 0,
                pSetLayouts=array("VkDescriptorSetLayout", [set_layout]),
                pushConstantRangeCount=1,
                pPushConstantRanges=struct(
                    "VkPushConstantRange", stageFlags=stage, size=PUSH_BYTES
                ),
            )
            self._layouts[images] = layout, set_layout
        return self._layouts[images]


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
