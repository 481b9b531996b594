"""A compute pipeline, and how one is created."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .api import Handle, array, check, create, destroy, ffi, struct, vk
from .instance import name_object
from .pipeline_cache import PipelineCache

PUSH_BYTES = 128  # what every device has


@dataclass(frozen=True, eq=False)
class Pipeline:
    handle: Handle
    layout: Handle
    set_layout: Handle
    name: str  # of the kernel, for profiles and messages
    source: str  # its GLSL; empty if it came as SPIR-V
    owner: object = None  # keeps the handle alive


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
