"""Required subgroup sizes, and the cooperative matrices of users' shaders."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import device_with
from strict_driver import Wrapper

import vkt
from vkt._compiler import glslang
from vkt._compiler.reflection import reflect
from vkt._compiler.shaders import load
from vkt._custom.fitness import problems_of, subgroups_for
from vkt._vulkan.api import ffi, vk
from vkt._vulkan.capabilities import features_of
from vkt._vulkan.feature_names import KNOWN
from vkt._vulkan.matrices import CooperativeMatrix, Matrices
from vkt._vulkan.subgroups import Subgroups

SIZES = """#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Y { uint size, count; };
void main() {
    if (gl_LocalInvocationID.x == 0) { size = gl_SubgroupSize; count = gl_NumSubgroups; }
}
"""


class Watching(Wrapper):
    def vkCreateComputePipelines(self, handle, cache, count, info, *rest):
        kind = "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *"
        required = ffi.cast(kind, info.stage.pNext)
        self.asked = required.requiredSubgroupSize if required else None, info.stage.flags == 2
        return vk.vkCreateComputePipelines(handle, cache, count, info, *rest)


def test_each_size_that_the_device_lists_is_given(monkeypatch):
    y = vkt.zeros(2, dtype=vkt.uint32)
    device, driver = y.device, Watching().install(monkeypatch)
    assert device.subgroup_size in device.subgroup_sizes
    for size in device.subgroup_sizes:
        vkt.Kernel(SIZES, subgroup_size=size)(y, groups=1, spec={0: 2 * size})
        control = "subgroupSizeControl" in device.features.vulkan
        full = "computeFullSubgroups" in device.features.vulkan
        assert driver.asked == (size if control else None, full)
        assert y.tolist() == [size, 2]
    with pytest.raises(vkt.UnsupportedError, match=r"subgroup_size=256, .* subgroup_sizes are \("):
        vkt.Kernel(SIZES, subgroup_size=256)(y, groups=1)


def test_one_fixed_size_needs_no_feature(monkeypatch):
    device = device_with("minimum")
    y, size = vkt.zeros(2, dtype=vkt.uint32, device=device), device.subgroup_size
    kernel, driver = vkt.Kernel(SIZES, subgroup_size=size), Watching().install(monkeypatch)
    if device._physical.subgroups.vary:
        with pytest.raises(vkt.UnsupportedError, match="subgroupSizeControl"):
            kernel(y, groups=1, spec={0: size})
    else:
        kernel(y, groups=1, spec={0: size})
        assert (driver.asked, y.tolist()) == ((None, False), [size, 1])


INTEL = Subgroups(32, 8, 32, 16), KNOWN
METAL = Subgroups(32, 4, 32, 0), KNOWN - {"subgroupSizeControl"}
FIXED = Subgroups(8, 8, 8, 32), KNOWN
UNSURE = INTEL[0], set()


@pytest.mark.parametrize(
    ("gpu", "size", "width", "minor", "expected"),
    [
        (INTEL, 8, 128, 5, (8, True)),
        (INTEL, 16, 24, 6, (16, False)),
        (INTEL, 8, 136, 5, "maxComputeWorkgroupSubgroups of 16"),
        (INTEL, 4, 32, 5, "subgroup_sizes are (8, 16, 32)"),
        (INTEL, None, 32, 6, (None, False)),
        (METAL, 32, 64, 5, (None, True)),
        (METAL, 32, 64, 6, "in SPIR-V 1.6"),
        (METAL, 32, 48, 5, "does not divide local_size_x"),
        (METAL, 16, 64, 5, "needs the feature subgroupSizeControl"),
        (FIXED, 8, 512, 6, (None, True)),
        (UNSURE, 32, 32, 5, "needs the feature subgroupSizeControl"),
    ],
)
def test_sizes_on_other_gpus(monkeypatch, gpu, size, width, minor, expected):
    device, spirv = device_with(), bytearray(load(SIZES).spirv)
    monkeypatch.setattr(device._physical, "subgroups", gpu[0])
    monkeypatch.setattr(device, "_features", features_of(gpu[1]))
    spirv[5] = minor
    found = problems_of(device, bytes(spirv), {0: width}, size)
    found = [str(problem) for problem in found if "subgroup_size=" in str(problem)]
    if isinstance(expected, str):
        assert [expected in problem for problem in found] == [True]
    else:
        assert not found
        assert subgroups_for(device, reflect(bytes(spirv), {0: width}), size) == expected


PRODUCT = """#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint M = 16;
layout(constant_id = 2) const uint N = 16;
layout(constant_id = 3) const uint K = 16;
layout(binding = 0) readonly buffer A { IN a[]; };
layout(binding = 1) readonly buffer B { IN b[]; };
layout(binding = 2) buffer C { OUT c[]; };
void main() {
    coopmat<IN, SCOPE, M, K, gl_MatrixUseA> x;
    coopmat<IN, SCOPE, K, N, gl_MatrixUseB> y;
    coopmat<OUT, SCOPE, M, N, gl_MatrixUseAccumulator> z;
    coopMatLoad(x, a, 0, K, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(y, b, 0, N, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(z, c, 0, N, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(RESULT, c, 0, N, gl_CooperativeMatrixLayoutRowMajor);
}
"""


@pytest.fixture
def _newer_glslang():
    if int(glslang.compiler().version.partition(".")[0]) < 13:
        pytest.skip("this glslang does not know GL_KHR_cooperative_matrix")


def defines(a="float16", c="float32", scope="Subgroup", result="coopMatMulAdd(x, y, z)"):
    return {"IN": f"{a}_t", "OUT": f"{c}_t", "SCOPE": f"gl_Scope{scope}", "RESULT": result}


@pytest.mark.usefixtures("_newer_glslang")
@pytest.mark.parametrize("types", [("float16", "float32"), ("int8", "int32")], ids=str)
@pytest.mark.parametrize("flexible", [False, True])
def test_a_listed_product_is_numpys_and_another_is_refused(rng, monkeypatch, types, flexible):
    device, kernel = device_with(), vkt.Kernel(PRODUCT, defines=defines(*types))
    wanted = (*types, flexible, "subgroup", False)
    shapes = [
        (each.m * (1 + flexible), each.n, each.k)
        for each in device.cooperative_matrices
        if (each.a, each.c, each.flexible, each.scope, each.saturating) == wanted
    ]
    m, n, k = shapes[0] if shapes else (3, 3, 3)
    a, b = (rng.integers(-5, 6, shape).astype(types[0]) for shape in ((m, k), (k, n)))
    tensors = vkt.asarray(a), vkt.asarray(b), vkt.ones((m, n), dtype=types[1])
    spec = {0: device.subgroup_size, "M": m, "N": n, "K": k}
    refusal = f"product {m}x{n}x3 {types[0]} @" if device.features.cooperative_matrix else "coop"
    with pytest.raises(vkt.UnsupportedError, match=refusal):
        kernel(*tensors, groups=1, spec=spec | {"K": 3})
    if shapes:
        driver = Watching().install(monkeypatch)
        kernel(*tensors, groups=1, spec=spec)
        assert driver.asked == (None, True)
        np.testing.assert_array_equal(tensors[2].numpy(), a.astype("i4") @ b.astype("i4") + 1)


HALVES = CooperativeMatrix(m=16, n=8, k=16, a="float16", b="float16", c="float32", result="float32")
BYTES = replace(HALVES, a="int8", b="int8", c="int32", result="int32")
SHARED = replace(HALVES, m=32, n=32, scope="workgroup", flexible=True, invocations=128)
LISTED = Matrices((HALVES, replace(HALVES, n=16, k=8), BYTES, SHARED), 256, 512, 1024)
SATURATING = "coopMatMulAdd(x, y, z, gl_MatrixOperandsSaturatingAccumulation)"


@pytest.mark.usefixtures("_newer_glslang")
@pytest.mark.parametrize(
    ("given", "sizes", "expected"),
    [
        ({}, (64, 16, 8, 16), ""),
        ({}, (64, 16, 16, 16), "the product 16x16x16 float16 @ float16 + float32, which"),
        ({}, (48, 16, 8, 16), "multiple of the subgroup size of 32, and it is 48"),
        ({"result": "z"}, (64, 16, 4, 16), "coopmat<float16, gl_ScopeSubgroup, 16, 4, UseB>"),
        ({"a": "int8", "c": "int32"}, (32, 16, 8, 16), ""),
        ({"a": "uint8", "c": "uint32"}, (32, 16, 8, 16), "uint8 @ uint8 + uint32"),
        ({"a": "int8", "c": "int32", "result": SATURATING}, (32, 16, 8, 16), "int32 saturating"),
        ({"scope": "Workgroup"}, (128, 64, 96, 32), ""),
        ({"scope": "Workgroup"}, (64, 64, 96, 32), "in a workgroup, which"),
        ({"scope": "Workgroup"}, (128, 1024, 32, 32), "a side of 1,024"),
    ],
)
def test_matrices_on_other_gpus(monkeypatch, given, sizes, expected):
    device = device_with()
    monkeypatch.setattr(device, "_matrices", LISTED)
    monkeypatch.setattr(device, "_features", features_of(KNOWN))
    monkeypatch.setattr(device._physical, "subgroup_size", 32)
    found = problems_of(
        device, load(PRODUCT, defines=defines(**given)).spirv, dict(enumerate(sizes))
    )
    assert [expected in str(problem) for problem in found] == [True] * bool(expected)
