"""A compute pipeline, and how one is created."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import statistics
from .api import Handle, array, check, create, destroy, ffi, struct, vk
from .instance import name_object
from .pipeline_cache import PipelineCache

PUSH_BYTES = 128  # what every device has
_FULL_SUBGROUPS = 2  # of VkPipelineShaderStageCreateFlagBits
# VkDescriptorType, by the names that reflection gives.
DESCRIPTOR_TYPES = {
    "sampler": 0,
    "combined sampler": 1,
    "texture": 2,
    "storage image": 3,
    "uniform texel buffer": 4,
    "storage texel buffer": 5,
    "uniform buffer": 6,
    "storage buffer": 7,
}


class LayoutBinding(NamedTuple):
    """One binding of a pipeline's layout."""

    set: int
    binding: int
    kind: str
    length: int = 1


@dataclass(frozen=True, eq=False)
class Pipeline:
    handle: Handle
    layout: Handle
    set_layouts: Handle  # an array
    name: str  # of the kernel, for profiles and messages
    source: str  # its GLSL; empty if it came as SPIR-V
    owner: object = None  # keeps the handle alive


def create_layouts(
    create_owned: Callable[..., Handle], bindings: Sequence[LayoutBinding], push_bytes: int
) -> tuple[Handle, Handle]:
    """Return a pipeline layout, and the array of its descriptor set layouts."""
    stage = vk.VK_SHADER_STAGE_COMPUTE_BIT
    sets = array("VkDescriptorSetLayout", max((each.set + 1 for each in bindings), default=0))
    for number in range(len(sets)):
        members = [each for each in bindings if each.set == number]
        entries = [(m.binding, DESCRIPTOR_TYPES[m.kind], m.length, stage) for m in members]
        sets[number] = create_owned("DescriptorSetLayout", pBindings=entries)
    ranges = [(stage, 0, push_bytes)] if push_bytes else []
    return create_owned("PipelineLayout", pSetLayouts=sets, pPushConstantRanges=ranges), sets


def create_pipeline(
    cache: PipelineCache,
    name: str,
    spirv: bytes,
    entry: str,
    constants: Mapping[int, bytes],
    layout: Handle,
    *,
    subgroup_size: int | None = None,
    full_subgroups: bool = False,
) -> Handle:
    """`constants` are the bytes of specialization constants, by id."""
    device, code = cache.device, array("uint32_t", len(spirv) // 4)
    ffi.memmove(code, spirv, len(spirv))
    module = create("ShaderModule", device, codeSize=len(spirv), pCode=code)
    entries, data = [], b""
    for id_, bits in constants.items():
        entries.append((id_, len(data), len(bits)))
        data += bits.ljust(8, b"\0")
    specialization = struct(
        "VkSpecializationInfo", pMapEntries=entries, dataSize=len(data), pData=array("char", data)
    )
    required = ffi.NULL
    if subgroup_size:
        kind = "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo"
        required = struct(kind, requiredSubgroupSize=subgroup_size)
    stage = struct(
        "VkPipelineShaderStageCreateInfo",
        pNext=required,
        flags=_FULL_SUBGROUPS * full_subgroups,
        stage=vk.VK_SHADER_STAGE_COMPUTE_BIT,
        module=module,
        pName=array("char", entry.encode()),
        pSpecializationInfo=specialization,
    )
    capture = statistics.CAPTURE_FLAGS * statistics.capturing
    info = struct("VkComputePipelineCreateInfo", flags=capture, stage=stage[0], layout=layout)
    handle = ffi.new("VkPipeline *")
    try:
        result = vk.vkCreateComputePipelines(device, cache.handle, 1, info, ffi.NULL, handle)
    finally:
        destroy("ShaderModule", device, module)
    check(result, "vkCreateComputePipelines")
    name_object(device, "Pipeline", handle[0], name)
    return handle[0]
