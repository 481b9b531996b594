"""The optional features that vkt enables wherever a device has them, by Vulkan's names.

To add one, list it here, and name it beside its capability in `_compiler/capability_names.py`.
"""

from __future__ import annotations

from typing import NamedTuple

VULKAN_1_3 = "VK_VERSION_1_3"

# Members of the feature structures of each version of Vulkan.
CORE = {
    "1.0": """
        shaderFloat64 shaderInt16 shaderInt64 imageCubeArray shaderImageGatherExtended
        shaderStorageImageExtendedFormats
        shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat
        shaderStorageBufferArrayDynamicIndexing shaderUniformBufferArrayDynamicIndexing
        shaderStorageImageArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing
    """,
    "1.1": """
        storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16
        variablePointersStorageBuffer variablePointers
    """,
    "1.2": """
        shaderFloat16 shaderInt8 shaderBufferInt64Atomics shaderSharedInt64Atomics
        storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8
        scalarBlockLayout vulkanMemoryModel vulkanMemoryModelDeviceScope runtimeDescriptorArray
        shaderStorageBufferArrayNonUniformIndexing shaderUniformBufferArrayNonUniformIndexing
        shaderStorageImageArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing
        shaderStorageTexelBufferArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing
        shaderStorageTexelBufferArrayNonUniformIndexing
        shaderUniformTexelBufferArrayNonUniformIndexing
    """,
}


class Extension(NamedTuple):
    """One with no feature structure is itself the feature."""

    name: str
    structure_type: int = 0
    members: str = ""  # of its feature structure, in order, up to the last that vkt enables
    needs: str = ""  # other features, which come before it here
    core: bool = False  # in Vulkan 1.3
    header: int = 0  # the release that brought it; older validation layers take it for an error

    @property
    def features(self) -> list[str]:
        return self.members.split() or [self.name]


EXTENSIONS = (
    Extension("VK_EXT_robustness2", 1000286000, "robustBufferAccess2"),
    Extension("VK_EXT_image_robustness", 1000335000, "robustImageAccess", core=True),
    Extension("VK_KHR_maintenance4", 1000413000, "maintenance4", core=True),
    Extension(
        "VK_KHR_shader_integer_dot_product", 1000280000, "shaderIntegerDotProduct", core=True
    ),
    Extension("VK_KHR_shader_clock", 1000181000, "shaderSubgroupClock shaderDeviceClock"),
    Extension("VK_KHR_shader_expect_assume", 1000544000, "shaderExpectAssume", header=276),
    Extension("VK_KHR_shader_float_controls2", 1000528000, "shaderFloatControls2", header=276),
    Extension("VK_AMD_gpu_shader_half_float"),
    Extension("VK_AMD_shader_trinary_minmax"),
    # Shared memory
    Extension(
        "VK_KHR_zero_initialize_workgroup_memory",
        1000325000,
        "shaderZeroInitializeWorkgroupMemory",
        core=True,
    ),
    Extension(
        "VK_KHR_workgroup_memory_explicit_layout",
        1000336000,
        """workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout
        workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess""",
    ),
    # Atomics
    Extension("VK_EXT_shader_image_atomic_int64", 1000234000, "shaderImageInt64Atomics"),
    Extension(
        "VK_EXT_shader_atomic_float",
        1000260000,
        """shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd
        shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd
        shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd
        shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd
        shaderImageFloat32Atomics shaderImageFloat32AtomicAdd""",
    ),
    Extension(
        "VK_EXT_shader_atomic_float2",
        1000273000,
        """shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax
        shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax
        shaderSharedFloat16Atomics shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax
        shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax
        shaderImageFloat32AtomicMinMax""",
        needs="shaderBufferFloat32Atomics",
    ),
    # Subgroups
    Extension("VK_EXT_shader_subgroup_ballot"),
    Extension("VK_EXT_shader_subgroup_vote"),
    Extension(
        "VK_EXT_subgroup_size_control",
        1000225002,
        "subgroupSizeControl computeFullSubgroups",
        core=True,
    ),
    Extension(
        "VK_KHR_shader_subgroup_rotate",
        1000416000,
        "shaderSubgroupRotate shaderSubgroupRotateClustered",
        header=276,
    ),
    Extension(
        "VK_KHR_shader_subgroup_uniform_control_flow",
        1000323000,
        "shaderSubgroupUniformControlFlow",
    ),
    Extension(
        "VK_KHR_shader_maximal_reconvergence", 1000434000, "shaderMaximalReconvergence", header=276
    ),
    Extension(
        "VK_KHR_shader_quad_control",
        1000235000,
        "shaderQuadControl",
        needs="shaderMaximalReconvergence",
        header=276,
    ),
    # Matrices, and the small floats that came for them
    Extension(
        "VK_KHR_cooperative_matrix",
        1000506000,
        "cooperativeMatrix cooperativeMatrixRobustBufferAccess",
        needs="vulkanMemoryModel computeFullSubgroups",
        header=255,
    ),
    Extension(
        "VK_NV_cooperative_matrix2",
        1000593000,
        """cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions
        cooperativeMatrixReductions cooperativeMatrixConversions
        cooperativeMatrixPerElementOperations cooperativeMatrixTensorAddressing
        cooperativeMatrixBlockLoads""",
        needs="cooperativeMatrix",
        header=300,
    ),
    Extension(
        "VK_KHR_shader_bfloat16",
        1000141000,
        "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix",
        header=311,
    ),
    Extension(
        "VK_EXT_shader_float8", 1000567000, "shaderFloat8 shaderFloat8CooperativeMatrix", header=317
    ),
)

# These two kinds are properties, which need no enabling. The first is in the order of its bits.
_OPERATIONS = "vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad"
SUBGROUP_OPERATIONS = tuple(f"VK_SUBGROUP_FEATURE_{name.upper()}_BIT" for name in _OPERATIONS)
FLOAT_MODES = (
    *("DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve"),
    *("RoundingModeRTE", "RoundingModeRTZ"),
)
FLOAT_CONTROLS = tuple(f"shader{mode}Float{bits}" for mode in FLOAT_MODES for bits in (16, 32, 64))

EXTENSION_OF = {feature: each.name for each in EXTENSIONS for feature in each.features}
IN_CORE = tuple(" ".join(CORE.values()).split())
KNOWN = frozenset((VULKAN_1_3, *IN_CORE, *EXTENSION_OF, *SUBGROUP_OPERATIONS, *FLOAT_CONTROLS))

# Each flag of `Features` is true where the device has all of these.
FIELDS = {
    "float16": ("shaderFloat16",),
    "float64": ("shaderFloat64",),
    "int8": ("shaderInt8",),
    "int16": ("shaderInt16",),
    "int64": ("shaderInt64",),
    "storage_8bit": ("storageBuffer8BitAccess",),
    "storage_16bit": ("storageBuffer16BitAccess",),
    "uniform_8bit": ("uniformAndStorageBuffer8BitAccess",),
    "uniform_16bit": ("uniformAndStorageBuffer16BitAccess",),
    "push_8bit": ("storagePushConstant8",),
    "push_16bit": ("storagePushConstant16",),
    "scalar_block_layout": ("scalarBlockLayout",),
    "int64_atomics": ("shaderBufferInt64Atomics",),
    "float32_atomics": ("shaderBufferFloat32Atomics", "shaderBufferFloat32AtomicAdd"),
    "memory_model": ("vulkanMemoryModel", "vulkanMemoryModelDeviceScope"),
    "variable_pointers": ("variablePointersStorageBuffer", "variablePointers"),
    "descriptor_array_indexing": tuple(
        f"shader{kind}ArrayDynamicIndexing"
        for kind in ("StorageBuffer", "UniformBuffer", "StorageImage", "SampledImage")
    ),
    "image_extended_formats": ("shaderStorageImageExtendedFormats",),
    "image_read_without_format": ("shaderStorageImageReadWithoutFormat",),
    "image_write_without_format": ("shaderStorageImageWriteWithoutFormat",),
    "robust_buffers": ("robustBufferAccess2",),
    "robust_images": ("robustImageAccess",),
    **{f"subgroup_{n}": (bit,) for n, bit in zip(_OPERATIONS, SUBGROUP_OPERATIONS, strict=True)},
    "integer_dot_product": ("shaderIntegerDotProduct",),
    "cooperative_matrix": ("cooperativeMatrix",),
    "spirv_1_6": (VULKAN_1_3,),
}
