"""A shader runs with each optional feature where the device has it, or is refused by name."""

import re
from contextlib import contextmanager
from dataclasses import fields

import numpy as np
import pytest
from helpers import device_with
from spirv_tools import assembled, foreign
from strict_driver import Wrapper

import vkt
from vkt._compiler import glslang
from vkt._compiler.capability_names import NEEDS
from vkt._compiler.reflection import reflect
from vkt._compiler.requirements import problems
from vkt._compiler.shaders import load
from vkt._custom.fitness import problems_of
from vkt._vulkan.api import ffi, vk
from vkt._vulkan.capabilities import PROFILES, features_of
from vkt._vulkan.device import _registry
from vkt._vulkan.feature_names import EXTENSIONS, FIELDS, KNOWN
from vkt._vulkan.float_controls import FloatControls
from vkt._vulkan.physical import PhysicalDevice

X = np.array([3, 1, 4, 1], "u4")
SHELL = """#version 460
{extensions}
layout(local_size_x = 4) in;
layout(binding = 0) buffer X {{ uint x[4]; }};
layout(binding = 1) buffer Y {{ float y[4]; }};
{declarations}
void main() {attribute} {{ uint i = gl_LocalInvocationID.x; {body}; }}
"""


def shader(extensions, body, declarations="", attribute=""):
    lines = "\n".join(f"#extension GL_{name} : require" for name in extensions.split())
    return SHELL.format(extensions=lines, declarations=declarations, body=body, attribute=attribute)


def shared(type_, atomic, extensions):
    body = f"if (i == 0) s = {type_}(2); barrier(); {atomic}(s, {type_}(x[i])); barrier()"
    return shader(extensions, f"{body}; y[i] = float(s)", f"shared {type_} s;")


FLOAT, FLOAT2 = "EXT_shader_atomic_float", "EXT_shader_atomic_float2"
# By the feature that it needs: a shader, and the `y` that it makes of zeros.
SHADERS = {
    "shaderBufferFloat32AtomicAdd": (shader(FLOAT, "atomicAdd(y[0], x[i])"), [9, 0, 0, 0]),
    "shaderBufferFloat32Atomics": (shader(FLOAT, "atomicExchange(y[i], x[i])"), X),
    "shaderBufferFloat32AtomicMinMax": (shader(FLOAT2, "atomicMax(y[1], x[i])"), [0, 4, 0, 0]),
    "shaderSharedFloat32AtomicAdd": (shared("float", "atomicAdd", FLOAT), 11),
    "shaderSharedFloat32AtomicMinMax": (shared("float", "atomicMin", FLOAT2), 1),
    "shaderSharedFloat64AtomicAdd": (shared("double", "atomicAdd", FLOAT), 11),
    "shaderSharedInt64Atomics": (
        shared("uint64_t", "atomicMax", "ARB_gpu_shader_int64 EXT_shader_atomic_int64"),
        4,
    ),
    "shaderZeroInitializeWorkgroupMemory": (
        shader("EXT_null_initializer", "y[i] = s[i] + x[i]", "shared uint s[4] = {};"),
        X,
    ),
    "workgroupMemoryExplicitLayout": (
        shader(
            "EXT_shared_memory_block",
            "f[i] = x[i]; barrier(); y[i] = uintBitsToFloat(u[3 - i])",
            "shared F { float f[4]; }; shared U { uint u[4]; };",
        ),
        X[::-1],
    ),
    "shaderSubgroupClock": (
        shader("ARB_shader_clock", "y[i] = clock2x32ARB() == uvec2(0) ? 0 : x[i]"),
        X,
    ),
    "shaderDeviceClock": (
        shader("EXT_shader_realtime_clock", "y[i] = clockRealtime2x32EXT() == uvec2(0) ? 0 : x[i]"),
        X,
    ),
    "VK_EXT_shader_subgroup_vote": (
        shader("ARB_shader_group_vote", "y[i] = float(anyInvocationARB(x[i] == 4))"),
        1,
    ),
    "VK_EXT_shader_subgroup_ballot": (
        shader("ARB_shader_ballot", "y[i] = readInvocationARB(x[i], 2)"),
        4,
    ),
    "shaderIntegerDotProduct": (
        shader("EXT_integer_dot_product", "y[i] = dotPacked4x8EXT(x[i] * 0x101u, 0x0302u)"),
        5 * X,
    ),
    "shaderSubgroupRotateClustered": (
        shader("KHR_shader_subgroup_rotate", "y[i] = subgroupClusteredRotate(x[i], 1, 4)"),
        np.roll(X, -1),
    ),
    "shaderMaximalReconvergence": (
        shader("EXT_maximal_reconvergence", "y[i] = x[i]", "", "[[maximally_reconverges]]"),
        X,
    ),
    "shaderSubgroupUniformControlFlow": (
        shader(
            "EXT_subgroup_uniform_control_flow",
            "y[i] = x[i]",
            attribute="[[subgroup_uniform_control_flow]]",
        ),
        X,
    ),
    "shaderExpectAssume": (shader("EXT_expect_assume", "y[i] = expectEXT(x[i], 1u)"), X),
    "shaderRoundingModeRTEFloat32": (
        shader(
            "EXT_spirv_intrinsics",
            "y[i] = x[i] + 0x1000000",
            "spirv_execution_mode(capabilities = [4467], 4462, 32);",
        ),
        (X + 2**24).astype("f4"),
    ),
}
NEWER_THAN_GLSLANG_12 = "DotProduct", "Rotate", "Reconvergence", "Expect"


@contextmanager
def needing(device, feature):
    """The block runs if the device has the feature, and must otherwise be refused by its name."""
    if feature in device.features.vulkan:
        yield
    else:
        with pytest.raises(vkt.UnsupportedError, match=feature):
            yield


@pytest.mark.parametrize("feature", SHADERS)
def test_a_feature_works_or_is_refused_by_name(feature):
    is_newer = any(word in feature for word in NEWER_THAN_GLSLANG_12)
    if is_newer and int(glslang.compiler().version.partition(".")[0]) < 15:
        pytest.skip("this glslang does not know the extension")
    source, expected = SHADERS[feature]
    x, y = vkt.asarray(X), vkt.zeros(4)
    with needing(x.device, feature):
        vkt.Kernel(source)(x, y, groups=1)
        np.testing.assert_array_equal(y.numpy(), expected)
    # Nothing but the feature itself will do, not even its neighbours under the same capability.
    spirv, others = load(source).spirv, features_of(KNOWN - {feature})
    [problem] = problems(reflect(spirv), x.device.limits, others, spirv=spirv)
    assert feature in str(problem)
    assert not problems(reflect(spirv), x.device.limits, features_of(KNOWN), spirv=spirv)


def test_an_index_into_bindings_may_differ_between_invocations():
    source = shader(
        "EXT_nonuniform_qualifier",
        "y[i] = parts[nonuniformEXT(i % 2)].value + x[i]",
        "layout(binding = 2) readonly buffer P { float value; } parts[2];",
    )
    y = vkt.zeros(4)
    with needing(y.device, "shaderStorageBufferArrayNonUniformIndexing"):
        vkt.Kernel(source)(vkt.asarray(X), y, [vkt.full(1, 10.0), vkt.full(1, 20.0)], groups=1)
        assert y.tolist() == [13, 21, 14, 21]


def module(capabilities="", modes="OpExecutionMode %main LocalSize 1 1 1"):
    return assembled(f"""OpCapability Shader {capabilities}
        OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" {modes}
        %void = OpTypeVoid %function = OpTypeFunction %void
        %uint = OpTypeInt 32 0 %one = OpConstant %uint 1
        %main = OpFunction %void None %function %start = OpLabel OpReturn OpFunctionEnd""")


def told(device, spirv):
    return "\n".join(map(str, problems_of(device, spirv, {})))


def test_a_message_says_who_lacks_the_feature():
    device, small = device_with(), device_with("minimum")
    dots = module("OpCapability !6018 OpCapability !6019")
    lacker = "the tag minimum hides" if device.features.integer_dot_product else "the device lacks"
    assert told(small, dots) == (
        "it uses the capability DotProductInput4x8BitPacked and the capability DotProduct, which "
        f"need the feature integer_dot_product (shaderIntegerDotProduct); {lacker} that"
    )
    assert told(device, module("OpCapability !4472")) == (
        "it uses the capability RayQueryKHR, which needs the extension VK_KHR_ray_query; "
        "vkt does not enable that"
    )
    assert "Kernel, which Vulkan does not allow" in told(device, module("OpCapability !6"))
    if "VK_EXT_shader_float8" not in device._physical.extensions:
        lacking = "shaderFloat8 (VK_EXT_shader_float8); the device lacks that"
        assert told(small, module("OpCapability !4212")).endswith(lacking)


def test_float_modes_are_checked_by_width_and_against_each_other(monkeypatch):
    device = device_with()
    spirv = module(
        "OpCapability RoundingModeRTE OpCapability RoundingModeRTZ",
        """OpExecutionMode %main LocalSize 1 1 1
        OpExecutionMode %main RoundingModeRTE 16 OpExecutionMode %main RoundingModeRTZ 64""",
    )
    monkeypatch.setattr(device, "_features", features_of(KNOWN - {"shaderRoundingModeRTZFloat64"}))
    for groups, clash in (((16,), (32,), (64,)), False), (((16, 64), (32,)), True):
        controls = FloatControls(rounding_groups=groups)
        monkeypatch.setattr(device._physical, "float_controls", controls)
        assert "RoundingModeRTZ for float64, which needs" in told(device, spirv)
        assert ("roundingModeIndependence" in told(device, spirv)) == clash


def test_spirv_1_6_with_a_local_size_by_id(tmp_path):
    source = shader("", "y[i] = x[i] + gl_WorkGroupSize.x", "layout(local_size_x_id = 0) in;")
    kernel = vkt.Kernel(foreign(tmp_path, source, "--target-env", "vulkan1.3"))
    for device in device_with(), device_with("minimum"):
        x, y = vkt.asarray(X, device=device), vkt.zeros(4, device=device)
        if device.features.spirv_1_6:
            kernel(x, y, groups=1, spec={0: 3})
            assert y.tolist() == [6, 4, 7, 0]
        else:
            with pytest.raises(vkt.UnsupportedError, match=r"SPIR-V 1\.6.*\n.*maintenance4"):
                kernel(x, y, groups=1)
    assert not device.features.spirv_1_6


class OldLoader(Wrapper):
    def vkEnumerateInstanceVersion(self, version):
        version[0] = 1 << 22 | 2 << 12 | 198
        return 0


class OldDevice(Wrapper):
    def vkGetPhysicalDeviceProperties(self, physical, properties):
        vk.vkGetPhysicalDeviceProperties(physical, properties)
        properties.apiVersion = 1 << 22 | 2 << 12

    def vkEnumerateDeviceExtensionProperties(self, physical, layer, count, properties):
        count[0] = 0
        return 0


@pytest.mark.parametrize("old", [OldLoader, OldDevice])
def test_vulkan_1_2_opens_and_refuses_spirv_1_6(old, monkeypatch):
    handle = device_with()._physical.handle
    old().install(monkeypatch)
    physical = PhysicalDevice(handle)
    monkeypatch.setattr(_registry, "devices", {})
    device = _registry.get(physical, ())
    vk.vkDestroyDevice(physical.open(device.features)[0], ffi.NULL)
    newer = bytearray(module())
    newer[5] = 6
    assert "It needs Vulkan 1.3, and the device lacks that" in told(device, bytes(newer))
    if old is OldDevice:
        assert device.subgroup_sizes == (device.subgroup_size,)
        assert not device.features.integer_dot_product


def test_the_table_agrees_with_vulkans_headers():
    types, checked = ffi.typeof("VkStructureType").elements, 0
    names = {name.upper(): name for name in ffi.list_types()[0]}
    for extension in (each for each in EXTENSIONS if each.members and each.header <= 275):
        spelled = re.sub("_STRUCTURE_TYPE|_", "", types[extension.structure_type])
        members = [name for name, _ in ffi.typeof(names[spelled]).fields[2:]]
        assert members[: len(extension.features)] == extension.features
        checked += 1
    assert checked > 10


def test_the_tables_agree_with_each_other():
    assert {*FIELDS, "vulkan"} == {field.name for field in fields(vkt.types.Features)}
    for _, features in PROFILES.values():
        assert KNOWN.issuperset(features.vulkan if features else ())
    for alternatives in NEEDS.values():  # a misspelt one would stand out
        assert len({name in KNOWN for name in alternatives}) <= 1


def test_a_tag_hides_what_its_device_lacks():
    for tag in "minimum", "raspberry-pi-5", "apple-m1":
        device = device_with(tag)
        assert (device.features.cooperative_matrix, device.cooperative_matrices) == (False, ())
        lacking = {"shaderSubgroupClock", "shaderBufferFloat32AtomicMinMax", "shaderFloat64"}
        assert lacking.isdisjoint(device.features.vulkan)
