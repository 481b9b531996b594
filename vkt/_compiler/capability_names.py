"""SPIR-V's capabilities and extensions, and what each needs of Vulkan.

After a name come Vulkan's features or extensions, of which any one is enough. With none, every
device has it. `_vulkan/feature_names.py` says which of them vkt enables.
"""

from __future__ import annotations

from .._vulkan.feature_names import FLOAT_MODES

NOT_VULKAN = "OpenCL"  # or OpenGL

# A line that starts with a number is a capability. Any other is the extension of those below it.
_TABLE = """
0 Matrix
1 Shader
2 Geometry geometryShader
3 Tessellation tessellationShader
9 Float16 shaderFloat16
10 Float64 shaderFloat64
11 Int64 shaderInt64
12 Int64Atomics shaderBufferInt64Atomics shaderSharedInt64Atomics shaderImageInt64Atomics
22 Int16 shaderInt16
25 ImageGatherExtended shaderImageGatherExtended
27 StorageImageMultisample shaderStorageImageMultisample
28 UniformBufferArrayDynamicIndexing shaderUniformBufferArrayDynamicIndexing
29 SampledImageArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing
30 StorageBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
31 StorageImageArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing
32 ClipDistance shaderClipDistance
33 CullDistance shaderCullDistance
34 ImageCubeArray imageCubeArray
35 SampleRateShading sampleRateShading
39 Int8 shaderInt8
40 InputAttachment
41 SparseResidency shaderResourceResidency
42 MinLod shaderResourceMinLod
43 Sampled1D
44 Image1D
45 SampledCubeArray imageCubeArray
46 SampledBuffer
47 ImageBuffer
48 ImageMSArray shaderStorageImageMultisample
49 StorageImageExtendedFormats shaderStorageImageExtendedFormats
50 ImageQuery
51 DerivativeControl
52 InterpolationFunction sampleRateShading
55 StorageImageReadWithoutFormat shaderStorageImageReadWithoutFormat
56 StorageImageWriteWithoutFormat shaderStorageImageWriteWithoutFormat
57 MultiViewport multiViewport
61 GroupNonUniform
62 GroupNonUniformVote VK_SUBGROUP_FEATURE_VOTE_BIT
63 GroupNonUniformArithmetic VK_SUBGROUP_FEATURE_ARITHMETIC_BIT
64 GroupNonUniformBallot VK_SUBGROUP_FEATURE_BALLOT_BIT
65 GroupNonUniformShuffle VK_SUBGROUP_FEATURE_SHUFFLE_BIT
66 GroupNonUniformShuffleRelative VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT
67 GroupNonUniformClustered VK_SUBGROUP_FEATURE_CLUSTERED_BIT
68 GroupNonUniformQuad VK_SUBGROUP_FEATURE_QUAD_BIT
69 ShaderLayer shaderOutputLayer
70 ShaderViewportIndex shaderOutputViewportIndex
71 UniformDecoration VK_VERSION_1_3
4427 DrawParameters shaderDrawParameters
4433 StorageBuffer16BitAccess storageBuffer16BitAccess
4434 UniformAndStorageBuffer16BitAccess uniformAndStorageBuffer16BitAccess
4435 StoragePushConstant16 storagePushConstant16
4436 StorageInputOutput16 storageInputOutput16
4437 DeviceGroup
4439 MultiView multiview
4441 VariablePointersStorageBuffer variablePointersStorageBuffer
4442 VariablePointers variablePointers
4448 StorageBuffer8BitAccess storageBuffer8BitAccess
4449 UniformAndStorageBuffer8BitAccess uniformAndStorageBuffer8BitAccess
4450 StoragePushConstant8 storagePushConstant8
5301 ShaderNonUniform
5302 RuntimeDescriptorArray runtimeDescriptorArray
5303 InputAttachmentArrayDynamicIndexing shaderInputAttachmentArrayDynamicIndexing
5304 UniformTexelBufferArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing
5305 StorageTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayDynamicIndexing
5306 UniformBufferArrayNonUniformIndexing shaderUniformBufferArrayNonUniformIndexing
5307 SampledImageArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing
5308 StorageBufferArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing
5309 StorageImageArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing
5310 InputAttachmentArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing
5311 UniformTexelBufferArrayNonUniformIndexing shaderUniformTexelBufferArrayNonUniformIndexing
5312 StorageTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing
5345 VulkanMemoryModel vulkanMemoryModel
5346 VulkanMemoryModelDeviceScope vulkanMemoryModelDeviceScope
5347 PhysicalStorageBufferAddresses

SPV_EXT_descriptor_indexing
SPV_EXT_physical_storage_buffer
SPV_KHR_16bit_storage
SPV_KHR_8bit_storage
SPV_KHR_device_group
SPV_KHR_float_controls
SPV_KHR_no_integer_wrap_decoration
SPV_KHR_non_semantic_info
SPV_KHR_physical_storage_buffer
SPV_KHR_storage_buffer_storage_class
SPV_KHR_variable_pointers
SPV_KHR_vulkan_memory_model
SPV_AMD_gpu_shader_half_float VK_AMD_gpu_shader_half_float
SPV_AMD_shader_trinary_minmax VK_AMD_shader_trinary_minmax
SPV_KHR_maximal_reconvergence shaderMaximalReconvergence
SPV_KHR_subgroup_uniform_control_flow shaderSubgroupUniformControlFlow

SPV_EXT_float8
    4212 Float8EXT shaderFloat8
    4213 Float8CooperativeMatrixEXT shaderFloat8CooperativeMatrix
SPV_EXT_shader_atomic_float_add
    6033 AtomicFloat32AddEXT shaderBufferFloat32AtomicAdd shaderSharedFloat32AtomicAdd \
        shaderImageFloat32AtomicAdd
    6034 AtomicFloat64AddEXT shaderBufferFloat64AtomicAdd shaderSharedFloat64AtomicAdd
SPV_EXT_shader_atomic_float16_add
    6095 AtomicFloat16AddEXT shaderBufferFloat16AtomicAdd shaderSharedFloat16AtomicAdd
SPV_EXT_shader_atomic_float_min_max
    5612 AtomicFloat32MinMaxEXT shaderBufferFloat32AtomicMinMax shaderSharedFloat32AtomicMinMax \
        shaderImageFloat32AtomicMinMax
    5613 AtomicFloat64MinMaxEXT shaderBufferFloat64AtomicMinMax shaderSharedFloat64AtomicMinMax
    5616 AtomicFloat16MinMaxEXT shaderBufferFloat16AtomicMinMax shaderSharedFloat16AtomicMinMax
SPV_EXT_shader_image_int64
    5016 Int64ImageEXT shaderImageInt64Atomics
SPV_KHR_bfloat16
    5116 BFloat16TypeKHR shaderBFloat16Type
    5117 BFloat16DotProductKHR shaderBFloat16DotProduct
    5118 BFloat16CooperativeMatrixKHR shaderBFloat16CooperativeMatrix
SPV_KHR_cooperative_matrix
    6022 CooperativeMatrixKHR cooperativeMatrix
SPV_KHR_expect_assume
    5629 ExpectAssumeKHR shaderExpectAssume
SPV_KHR_float_controls2
    6029 FloatControls2 shaderFloatControls2
SPV_KHR_integer_dot_product
    6016 DotProductInputAll shaderIntegerDotProduct
    6017 DotProductInput4x8Bit shaderIntegerDotProduct
    6018 DotProductInput4x8BitPacked shaderIntegerDotProduct
    6019 DotProduct shaderIntegerDotProduct
SPV_KHR_quad_control
    5087 QuadControlKHR shaderQuadControl
SPV_KHR_shader_ballot
    4423 SubgroupBallotKHR VK_EXT_shader_subgroup_ballot
SPV_KHR_shader_clock
    5055 ShaderClockKHR shaderSubgroupClock shaderDeviceClock
SPV_KHR_subgroup_rotate
    6026 GroupNonUniformRotateKHR shaderSubgroupRotate
SPV_KHR_subgroup_vote
    4431 SubgroupVoteKHR VK_EXT_shader_subgroup_vote
SPV_KHR_workgroup_memory_explicit_layout
    4428 WorkgroupMemoryExplicitLayoutKHR workgroupMemoryExplicitLayout
    4429 WorkgroupMemoryExplicitLayout8BitAccessKHR workgroupMemoryExplicitLayout8BitAccess
    4430 WorkgroupMemoryExplicitLayout16BitAccessKHR workgroupMemoryExplicitLayout16BitAccess
SPV_NV_cooperative_matrix2
    5430 CooperativeMatrixReductionsNV cooperativeMatrixReductions
    5431 CooperativeMatrixConversionsNV cooperativeMatrixConversions
    5432 CooperativeMatrixPerElementOperationsNV cooperativeMatrixPerElementOperations
    5433 CooperativeMatrixTensorAddressingNV cooperativeMatrixTensorAddressing
    5434 CooperativeMatrixBlockLoadsNV cooperativeMatrixBlockLoads
SPV_NV_tensor_addressing
    5439 TensorAddressingNV cooperativeMatrixTensorAddressing
"""

# Capabilities that vkt only names, under the Vulkan extension that brings them.
_REFUSED = f"""
{NOT_VULKAN} 4 Addresses 5 Linkage 6 Kernel 7 Vector16 8 Float16Buffer 13 ImageBasic \
    14 ImageReadWrite 15 ImageMipmap 17 Pipes 19 DeviceEnqueue 20 LiteralSampler 21 AtomicStorage \
    36 ImageRect 37 SampledRect 38 GenericPointer 58 SubgroupDispatch 59 NamedBarrier \
    60 PipeStorage 4445 AtomicStorageOps 5390 BindlessTextureNV 5568 SubgroupShuffleINTEL \
    5569 SubgroupBufferBlockIOINTEL 5570 SubgroupImageBlockIOINTEL 6025 BitInstructions \
    5156 PoisonFreezeKHR 6094 OptNoneEXT 6144 ArithmeticFenceEXT 6400 GroupUniformArithmeticKHR
VK_AMDX_shader_enqueue 5067 ShaderEnqueueAMDX
VK_AMD_gpu_shader_half_float_fetch 5008 Float16ImageAMD
VK_AMD_shader_ballot 18 Groups
VK_AMD_shader_fragment_mask 5010 FragmentMaskAMD
VK_AMD_shader_image_load_store_lod 5015 ImageReadWriteLodAMD
VK_AMD_texture_gather_bias_lod 5009 ImageGatherBiasLodAMD
VK_ARM_cooperative_matrix_layouts 4201 CooperativeMatrixLayoutsARM
VK_ARM_data_graph 4191 GraphARM
VK_ARM_shader_core_builtins 4165 CoreBuiltinsARM
VK_ARM_tensors 4174 TensorsARM 4175 StorageTensorArrayDynamicIndexingARM \
    4176 StorageTensorArrayNonUniformIndexingARM
VK_EXT_cooperative_matrix_maintenance1 5429 CooperativeMatrixConversionsEXT \
    5438 CooperativeMatrixGetCoordinateEXT
VK_EXT_descriptor_heap 5128 DescriptorHeapEXT
VK_EXT_mesh_shader 5283 MeshShadingEXT
VK_EXT_opacity_micromap 5381 RayTracingOpacityMicromapKHR
VK_EXT_shader_64bit_indexing 5426 Shader64BitIndexingEXT
VK_EXT_shader_demote_to_helper_invocation 5379 DemoteToHelperInvocation
VK_EXT_shader_long_vector 5425 LongVectorEXT
VK_EXT_shader_ocp_microscaling_types 4228 Float6EXT 4229 Float4EXT 4230 Float8UnsignedE8M0EXT \
    4231 MXInt8EXT 4232 BitcastExtractEXT
VK_EXT_shader_replicated_composites 6024 ReplicatedCompositesEXT
VK_EXT_shader_split_barrier 6141 SplitBarrierEXT
VK_INTEL_shader_integer_functions2 5584 IntegerFunctions2INTEL
VK_KHR_compute_shader_derivatives 5288 ComputeDerivativeGroupQuadsKHR \
    5350 ComputeDerivativeGroupLinearKHR
VK_KHR_opacity_micromap 6032 RayTracingOpacityMicromapExecutionModeKHR
VK_KHR_ray_query 4471 RayQueryProvisionalKHR 4472 RayQueryKHR 4478 RayTraversalPrimitiveCullingKHR
VK_KHR_ray_tracing_maintenance1 6020 RayCullMaskKHR
VK_KHR_ray_tracing_pipeline 4479 RayTracingKHR
VK_KHR_ray_tracing_position_fetch 5336 RayTracingPositionFetchKHR 5391 RayQueryPositionFetchKHR
VK_KHR_shader_abort 5120 AbortKHR
VK_KHR_shader_constant_data 5146 ConstantDataKHR
VK_KHR_shader_fma 6030 FMAKHR
VK_KHR_shader_untyped_pointers 4473 UntypedPointersKHR
VK_NV_cluster_acceleration_structure 5437 RayTracingClusterAccelerationStructureNV
VK_NV_cooperative_matrix 5357 CooperativeMatrixNV
VK_NV_cooperative_matrix_decode_vector 5447 CooperativeMatrixDecodeVectorNV
VK_NV_cooperative_vector 5394 CooperativeVectorNV 5435 CooperativeVectorTrainingNV
VK_NV_displacement_micromap 5380 DisplacementMicromapNV
VK_NV_push_constant_bank 5423 PushConstantBanksNV
VK_NV_raw_access_chains 5414 RawAccessChainsNV
VK_NV_ray_tracing 5340 RayTracingNV
VK_NV_ray_tracing_linear_swept_spheres 5418 RayTracingSpheresGeometryNV \
    5419 RayTracingLinearSweptSpheresGeometryNV
VK_NV_shader_atomic_float16_vector 5404 AtomicFloat16VectorNV
VK_NV_shader_image_footprint 5282 ImageFootprintNV
VK_NV_shader_sm_builtins 5373 ShaderSMBuiltinsNV
VK_NV_shader_subgroup_partitioned 5297 GroupNonUniformPartitionedNV
VK_QCOM_cooperative_matrix_conversion 4496 CooperativeMatrixConversionQCOM
VK_QCOM_image_processing 4484 TextureSampleWeightedQCOM 4485 TextureBoxFilterQCOM \
    4486 TextureBlockMatchQCOM
VK_QCOM_image_processing2 4498 TextureBlockMatch2QCOM
VK_QCOM_image_processing3 4543 ImageGatherLinearQCOM 4544 ImageGatherExtendedModesQCOM
VK_QCOM_shader_multiple_wait_queues 4539 MultipleWaitQueuesQCOM
VK_QCOM_tile_shading 4495 TileShadingQCOM
VK_VALVE_shader_mixed_float_dot_product 6912 DotProductFloat16AccFloat32VALVE \
    6913 DotProductFloat16AccFloat16VALVE 6914 DotProductBFloat16AccVALVE \
    6915 DotProductFloat8AccFloat32VALVE
"""


def _read() -> tuple[dict[int, str], dict[str, tuple[str, ...]]]:
    names: dict[int, str] = {}
    needs: dict[str, tuple[str, ...]] = {}
    extension = None
    for first, *rest in filter(None, map(str.split, _TABLE.splitlines())):
        if not first.isdigit():
            extension, needs[first] = first, tuple(rest)
            continue
        names[int(first)], needs[rest[0]] = rest[0], tuple(rest[1:])
        if extension:
            needs[extension] = tuple(dict.fromkeys((*needs[extension], *rest[1:])))
    for number, mode in enumerate(FLOAT_MODES, 4464):
        names[number] = mode
        needs[mode] = tuple(f"shader{mode}Float{bits}" for bits in (16, 32, 64))
    for first, *rest in filter(None, map(str.split, _REFUSED.splitlines())):
        names.update(zip(map(int, rest[::2]), rest[1::2], strict=True))
        needs |= dict.fromkeys(rest[1::2], (first,))
    return names, needs


_NAMES, NEEDS = _read()


def capability_name(number: int) -> str:
    return _NAMES.get(number, f"number {number}")
