"""What a device can do, and the tags that make it do less."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from .feature_names import FIELDS, IN_CORE, SUBGROUP_OPERATIONS


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A device's limits under its tags. Sizes of memory are in bytes.

    Attributes:
        max_image_dimension_2d: The longest side of a 2-D texture, in texels.
        max_image_dimension_3d: The longest side of a 3-D texture.
        max_allocation_size: The largest storage.
        max_allocation_count: How many `VkDeviceMemory` objects there may be. Small tensors share.
        max_storage_buffer_range: The largest tensor for a `buffer` binding.
        max_uniform_buffer_range: The largest tensor for a `uniform` block.
        max_push_constants_size: The largest block of push constants.
        max_bound_descriptor_sets: The descriptor sets of one shader.
        max_storage_buffers: The storage buffers of one shader.
        max_storage_images: The storage images of one shader.
        max_uniform_buffers: The uniform buffers of one shader.
        max_sampled_images: The sampled textures of one shader.
        max_samplers: The samplers of one shader.
        max_shared_memory_size: The shared memory of one workgroup.
        max_workgroup_count: The workgroups of one dispatch, along x, y and z.
        max_workgroup_size: The local size, along x, y and z.
        max_workgroup_invocations: The product of the local size.
        storage_buffer_alignment: A view at another offset is copied for a `buffer` binding.
        uniform_buffer_alignment: The same for a `uniform` block.
        non_coherent_atom_size: The unit in which mapped memory is flushed.

    Examples:
        >>> vkt.device("minimum").limits.max_workgroup_invocations
        128
    """

    max_image_dimension_2d: int
    max_image_dimension_3d: int
    max_allocation_size: int
    max_allocation_count: int
    max_storage_buffer_range: int
    max_uniform_buffer_range: int
    max_push_constants_size: int
    max_bound_descriptor_sets: int
    max_storage_buffers: int
    max_storage_images: int
    max_uniform_buffers: int
    max_sampled_images: int
    max_samplers: int
    max_shared_memory_size: int
    max_workgroup_count: tuple[int, int, int]
    max_workgroup_size: tuple[int, int, int]
    max_workgroup_invocations: int
    storage_buffer_alignment: int
    uniform_buffer_alignment: int
    non_coherent_atom_size: int


@dataclass(frozen=True, kw_only=True)
class Features:
    """The optional features that shaders may use on a device, under its tags.

    Attributes:
        float16: Arithmetic in float16. Tensors of that dtype do not need it.
        float64: Arithmetic in float64, and tensors of float64 and complex128.
        int8: Arithmetic in 8-bit integers. Tensors of any integer dtype work without it.
        int16: Arithmetic in 16-bit integers.
        int64: Arithmetic in 64-bit integers.
        storage_8bit: 8-bit types in storage buffers.
        storage_16bit: 16-bit types in storage buffers.
        uniform_8bit: 8-bit types in uniform blocks.
        uniform_16bit: 16-bit types in uniform blocks.
        push_8bit: 8-bit types in push constants.
        push_16bit: 16-bit types in push constants.
        scalar_block_layout: `layout(scalar)`. A `std430` uniform block needs no feature.
        int64_atomics: 64-bit atomics on buffers, and on shared memory if the device has those.
        float32_atomics: The same for float32.
        memory_model: Vulkan's memory model.
        variable_pointers: SPIR-V's variable pointers.
        descriptor_array_indexing: A run-time index into an array of bindings.
        image_extended_formats: Storage images in formats such as `rgba16`.
        image_read_without_format: Reading a storage image that declares no format.
        image_write_without_format: Writing one.
        robust_buffers: A read past a buffer's end gives zeros, and such a write is dropped.
        robust_images: The same for images.
        subgroup_vote: `subgroupAll` and its kin. The basic operations are always there.
        subgroup_arithmetic: `subgroupAdd` and its kin.
        subgroup_ballot: `subgroupBallot` and `subgroupBroadcast`.
        subgroup_shuffle: `subgroupShuffle` and `subgroupShuffleXor`.
        subgroup_shuffle_relative: `subgroupShuffleUp` and `subgroupShuffleDown`.
        subgroup_clustered: `subgroupClusteredAdd` and its kin.
        subgroup_quad: `subgroupQuadBroadcast` and its kin.
        integer_dot_product: `dotPacked4x8EXT` and its kin.
        cooperative_matrix: Khronos's `coopmat`, in the shapes of `Device.cooperative_matrices`.
        spirv_1_6: Modules of SPIR-V 1.6, which need Vulkan 1.3.
        vulkan: All of those and the rarer ones, by their names in Vulkan, such as
            `"shaderSharedFloat32AtomicMinMax"` and `"shaderRoundingModeRTEFloat16"`.

    Examples:
        >>> vkt.device("apple-m1").features.float64
        False
        >>> "shaderSubgroupClock" in vkt.device("apple-m1").features.vulkan
        False
    """

    float16: bool = False
    float64: bool = False
    int8: bool = False
    int16: bool = False
    int64: bool = False
    storage_8bit: bool = False
    storage_16bit: bool = False
    uniform_8bit: bool = False
    uniform_16bit: bool = False
    push_8bit: bool = False
    push_16bit: bool = False
    scalar_block_layout: bool = False
    int64_atomics: bool = False
    float32_atomics: bool = False
    memory_model: bool = False
    variable_pointers: bool = False
    descriptor_array_indexing: bool = False
    image_extended_formats: bool = False
    image_read_without_format: bool = False
    image_write_without_format: bool = False
    robust_buffers: bool = False
    robust_images: bool = False
    subgroup_vote: bool = False
    subgroup_arithmetic: bool = False
    subgroup_ballot: bool = False
    subgroup_shuffle: bool = False
    subgroup_shuffle_relative: bool = False
    subgroup_clustered: bool = False
    subgroup_quad: bool = False
    integer_dot_product: bool = False
    cooperative_matrix: bool = False
    spirv_1_6: bool = False
    vulkan: tuple[str, ...] = field(default=(), repr=False)


def features_of(names: Iterable[str]) -> Features:
    """Return the features of a device that has these, by Vulkan's names."""
    present = set(names)
    flags = {ours: present.issuperset(theirs) for ours, theirs in FIELDS.items()}
    return Features(**flags, vulkan=tuple(sorted(present)))


@dataclass(frozen=True, kw_only=True)
class Memory:
    """The memory for a device's tensors.

    Attributes:
        size: The bytes that all tensors together can have. On a discrete card that is its own
            memory. On an APU it includes the system memory that the driver offers.
        host_visible: Whether the host can write straight to it, with no staging.
        free: The bytes that this process can still take, by the driver's estimate; None where the
            driver lacks `VK_EXT_memory_budget`.

    Examples:
        >>> vkt.device("staged").memory.host_visible
        False
    """

    size: int
    host_visible: bool
    free: int | None = field(default=None, compare=False)


# For these a larger figure is the tighter one.
_ALIGNMENTS = ("storage_buffer_alignment", "uniform_buffer_alignment", "non_coherent_atom_size")

# Vulkan 1.2.203, the table "Required Limits".
_MINIMUM = Limits(
    max_image_dimension_2d=4096,
    max_image_dimension_3d=256,
    max_allocation_size=2**30,
    max_allocation_count=4096,
    max_storage_buffer_range=2**27,
    max_uniform_buffer_range=16384,
    max_push_constants_size=128,
    max_bound_descriptor_sets=4,
    max_storage_buffers=4,
    max_storage_images=4,
    max_uniform_buffers=12,
    max_sampled_images=16,
    max_samplers=16,
    max_shared_memory_size=16384,
    max_workgroup_count=(65535, 65535, 65535),
    max_workgroup_size=(128, 128, 64),
    max_workgroup_invocations=128,
    storage_buffer_alignment=256,
    uniform_buffer_alignment=256,
    non_coherent_atom_size=256,
)

# Mesa 25.0.7's V3DV driver (v3dv_device.c, v3dv_limits.h, v3d_limits.h), on a 4 GB board.
_RASPBERRY_PI_5 = replace(
    _MINIMUM,
    max_image_dimension_3d=4096,
    max_allocation_count=2**19,
    max_storage_buffer_range=2**30,
    max_uniform_buffer_range=2**30,
    max_bound_descriptor_sets=16,
    max_storage_buffers=8,
    max_workgroup_size=(256, 256, 256),
    max_workgroup_invocations=256,
    storage_buffer_alignment=32,
    uniform_buffer_alignment=32,
)

# MoltenVK 1.4.2 (MVKDevice.mm). It asks Metal for the buffer sizes, the shared memory and the
# workgroup size, which are therefore from users' reports; so are the 8 images of older versions.
_APPLE_M1 = Limits(
    max_image_dimension_2d=16384,
    max_image_dimension_3d=2048,
    max_allocation_size=2**32 - 1,
    max_allocation_count=2**30,
    max_storage_buffer_range=2**32 - 1,
    max_uniform_buffer_range=2**32 - 1,
    max_push_constants_size=4096,
    max_bound_descriptor_sets=8,
    max_storage_buffers=31,
    max_storage_images=8,
    max_uniform_buffers=31,
    max_sampled_images=128,
    max_samplers=16,
    max_shared_memory_size=32768,
    max_workgroup_count=(2**30, 2**30, 2**30),
    max_workgroup_size=(1024, 1024, 1024),
    max_workgroup_invocations=1024,
    storage_buffer_alignment=16,
    uniform_buffer_alignment=16,
    non_coherent_atom_size=16,
)


def _allowing(names: str) -> Features:
    """`names` are Vulkan's, or fields of `Features`."""
    return features_of(each for name in names.split() for each in FIELDS.get(name, (name,)))


# What both drivers have.
_COMMON = """
    spirv_1_6 integer_dot_product robust_images maintenance4 shaderZeroInitializeWorkgroupMemory
    computeFullSubgroups shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32
    shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32
"""
_RASPBERRY_PI_5_FEATURES = _allowing(f"""{_COMMON}
    storage_8bit storage_16bit uniform_8bit uniform_16bit push_8bit push_16bit
    scalar_block_layout memory_model image_extended_formats image_read_without_format
    imageCubeArray shaderImageGatherExtended variablePointersStorageBuffer subgroupSizeControl
    shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 workgroupMemoryExplicitLayout
    workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess
""")
_NOT_IN_METAL = "shaderFloat64", "shaderBufferInt64Atomics", "shaderSharedInt64Atomics"
_APPLE_M1_FEATURES = _allowing(f"""{_COMMON}
    {" ".join(name for name in (*IN_CORE, *SUBGROUP_OPERATIONS) if name not in _NOT_IN_METAL)}
    float32_atomics shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd
    shaderSubgroupRotate shaderSubgroupRotateClustered shaderSubgroupUniformControlFlow
    shaderMaximalReconvergence shaderQuadControl shaderExpectAssume shaderFloatControls2
    VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote
    VK_AMD_gpu_shader_half_float VK_AMD_shader_trinary_minmax
""")


class Profile(NamedTuple):
    """What a tag allows. None leaves the device's own."""

    limits: Limits | None
    features: Features | None


PROFILES = {
    "minimum": Profile(_MINIMUM, Features()),
    "staged": Profile(None, None),  # it acts on the choice of memory
    "raspberry-pi-5": Profile(_RASPBERRY_PI_5, _RASPBERRY_PI_5_FEATURES),
    "apple-m1": Profile(_APPLE_M1, _APPLE_M1_FEATURES),
}


def restrict(limits: Limits, features: Features, tags: tuple[str, ...]) -> tuple[Limits, Features]:
    """Return the tighter, field by field, of the device's figures and those of each tag."""
    for tag in tags:
        profile = PROFILES[tag]
        limits = _tighter(limits, profile.limits or limits)
        if profile.features:
            features = features_of({*features.vulkan} & {*profile.features.vulkan})
    return limits, features


def _tighter(first: Limits, second: Limits) -> Limits:
    values: dict[str, Any] = {}
    for name in (each.name for each in fields(first)):
        a, b = getattr(first, name), getattr(second, name)
        choose = max if name in _ALIGNMENTS else min
        values[name] = tuple(map(choose, a, b)) if isinstance(a, tuple) else choose(a, b)
    return replace(first, **values)
