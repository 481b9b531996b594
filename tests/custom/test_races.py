"""The race checker: what it reports, and what it lets pass. `//!` marks the lines of a report."""

import re
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import FULL_SWEEP, assert_same, device_with
from race_checks import lines_in, marked_lines, report, shader, validated  # noqa: F401
from race_shaders import BARRIER, SHADERS
from spirv_tools import assembled, foreign, optimized

import vkt
from vkt._compiler import glslang
from vkt._compiler.races import workgroups
from vkt._custom import shadow_memory

pytestmark = pytest.mark.usefixtures("validated")


def verify(kernel, source, pattern, *, lines=True):
    message = report(kernel, vkt.zeros(512, dtype="u4"), groups=2)
    if pattern is None:
        assert message is None
        return message
    assert re.search(pattern, message or "", re.DOTALL), message
    assert not lines or lines_in(message) == marked_lines(source), message
    return message


def source_of(name):
    pattern, body, *size = SHADERS[name]
    return shader(body, "", *size), pattern


# Each takes a third of a second to compile. The others are like one of these, like a test below, or
# like the random programs of test_races_fuzzed.py.
SAMPLE = (
    *("components", "unwritten_through_a_reduction"),
    *("whole_struct", "unwritten_decides_a_printf", "unused_padding"),
    *("barrier_after_a_return", "barrier_through_two_calls", "other_iterations"),
    *("uniform_branches", "update_in_lockstep", "harmless_updates"),
    *("last_workgroup", "unrelated_counter"),
)


@pytest.mark.parametrize("name", SHADERS if FULL_SWEEP else SAMPLE)
def test_reports(name):
    source, pattern = source_of(name)
    verify(vkt.Kernel(source, checks="all"), source, pattern)


PORTABLE = [name for name in SHADERS if "printf" not in SHADERS[name][1]]


@pytest.mark.parametrize("name", PORTABLE if FULL_SWEEP else ["unwritten_in_a_comparison"])
def test_optimized_spirv(name, tmp_path):
    source, pattern = source_of(name)
    spirv = optimized(
        foreign(tmp_path, source, "--target-env", "vulkan1.1"), "-O", "--preserve-bindings"
    )
    pattern = BARRIER if name == "barrier_through_two_calls" else pattern  # they are inlined
    message = verify(vkt.Kernel(spirv, checks="all"), source, pattern, lines=False)
    assert pattern is None or "glslang -g" in message


def test_results_and_bounds_checks_are_kept(capsys):
    kernel = vkt.Kernel(
        shader(
            's[i] = y[g]; barrier(); y[g] = s[63 - i]; if (g == 0) printf("%u", s[y[1] % 999]);'
        ),
        checks="all",
    )
    a = np.arange(64, dtype="u4")
    y = vkt.asarray(a)
    with pytest.raises(IndexError, match="index 162 is out of range"):
        report(kernel, y + 100, groups=1)
    assert report(kernel, y, groups=1) is None
    assert_same(y, a[::-1])
    assert len(capsys.readouterr().out.split()) == 2


def test_a_range_fault_neither_hides_a_race_nor_makes_one():
    kernel = vkt.Kernel(shader("s[i + 32] = i; y[g + 448] = s[32 + i % y[0]];"), checks="all")
    with pytest.raises(IndexError, match=r"(?s)out of range.*No race was found"):
        report(kernel, vkt.full(480, 64, dtype="u4"), groups=1)
    message = report(kernel, vkt.ones(480, dtype="u4"), groups=1)
    assert re.search(r"(?s)race on shared s\[32\].*out of range for 's'", message)


def test_a_range_fault_before_a_skipped_barrier():
    body = "if (i < 32) { y[i + 99] = 1; barrier(); barrier(); }"
    with pytest.raises(IndexError, match="out of range"):
        report(vkt.Kernel(shader(body), checks="bounds"), vkt.zeros(4, dtype="u4"), groups=1)


def test_included_files_and_specialized_lengths(tmp_path):
    (tmp_path / "put.glsl").write_text("\nvoid put(uint at) { t[at % N] = at; }\n")
    (tmp_path / "main.comp").write_text("""layout(local_size_x = 4, local_size_y = 8) in;
        layout(constant_id = 0) const uint N = 1;
        shared uint t[N];
        #include "put.glsl"
        void main() { put(gl_LocalInvocationIndex); }""")
    kernel = vkt.Kernel(tmp_path / "main.comp", checks="all")
    assert report(kernel, groups=(2, 3), spec=[32]) is None
    message = report(kernel, groups=(2, 3), spec=[31])
    assert "race on shared t[0]" in message
    assert "put.glsl:2: local invocation (3, 7, 0) writes it" in message


ALIASED = """layout(local_size_x = 8) in;
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 0) buffer Vectors { uvec4 vectors[]; };
    layout(binding = 1) buffer B { uint b[]; };
    layout(push_constant) uniform Push { uint vector; };
    void main() {
        uint g = gl_GlobalInvocationID.x;
        if (g == 0) vectors[vector] = uvec4(100); else if (g < 4) a[g] = g; else b[g - 4] = g;
    }"""


def test_aliases_under_jit_in_threads_and_with_indirect_dispatch():
    kernel = vkt.Kernel(ALIASED, checks="all")
    x, y = (vkt.zeros(8, dtype="u4") for _ in range(2))
    assert report(kernel, x, y, groups=1, push=[1]) is None
    assert "binding 0" in report(kernel, x, y, groups=1, push=[0])
    assert "has a race" in report(kernel, x, x, groups=vkt.ones(3, dtype="u4"), push=[1])
    jitted = vkt.jit(lambda a, b, vector: kernel(a, b, groups=1, push=[vector]))
    for _ in range(3):
        assert report(jitted, x, y, 1) is None
        assert "has a race" in report(jitted, x, y, 0)

    def run(vector):
        return report(kernel, vkt.zeros_like(x), vkt.zeros_like(y), groups=1, push=[vector])

    with ThreadPoolExecutor(2) as pool:
        assert [each is None for each in pool.map(run, [0, 1] * 8)] == [False, True] * 8


def test_references_and_what_goes_unchecked(monkeypatch):
    kernel = vkt.Kernel(
        """#extension GL_EXT_buffer_reference : require
        layout(local_size_x = 8) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
        layout(push_constant) uniform Push { Floats first, second; };
        void main() {
            uint g = gl_GlobalInvocationID.x;
            if (g % 2 == 0) first.at[g / 2] = g; else second.at[g / 2] = g;
        }""",
        checks="all",
    )
    x = vkt.zeros((2, 64))
    assert report(kernel, threads=128, push=[x[0], x[1]]) is None
    message = report(kernel, threads=128, push=[x[1], x[1]])
    assert re.search(r"element \d+ of the tensor behind 'Floats'", message)
    monkeypatch.setattr(shadow_memory, "_REGION_BYTES", 1024)
    with pytest.warns(RuntimeWarning, match="not fully checked.*too large"):
        assert report(kernel, threads=128, push=[x[0], x[1]]) is None


def test_tensors_of_vkt_glsl():
    source = """#include <vkt.glsl>
        layout(local_size_x = 8) in;
        TENSOR_IN(0, int, to);
        TENSOR_OUT(1, float, y);
        void main() {
            int g = int(gl_GlobalInvocationID.x);
            tensorStore(y, tensorLoad(to, g), g); //!
        }"""
    kernel, to = vkt.Kernel(source, checks="all"), vkt.arange(16, dtype="i4")
    y = vkt.zeros(40)[3:35:2]
    assert report(kernel, to.to(storage_type="texture_2d"), y, threads=16) is None
    to[15] = 2
    message = report(kernel, to.to(storage_type="texture_2d"), y, threads=16)
    assert "element 4 of the tensor 'y'" in message
    assert lines_in(message) == marked_lines(source)


def test_texels():
    kernel = vkt.Kernel(
        """layout(local_size_x = 4, local_size_y = 4) in;
        layout(binding = 0, rgba32f) writeonly uniform image2D picture;
        layout(push_constant) uniform Push { int top; };
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(picture, ivec2(at.x, max(at.y, top)), vec4(at, 0, 1));
        }""",
        checks="all",
    )
    picture = vkt.zeros((4, 8, 4), storage_type="texture_2d")
    assert report(kernel, picture, groups=(1, 2), push=[0]) is None
    assert re.search("texel [4-7], .*'picture'", report(kernel, picture, groups=(1, 2), push=[1]))
    assert "also out of range" in report(kernel, picture, groups=(2, 2), push=[1])
    with pytest.raises(IndexError, match=r"(?s)texel \([4-7], .*No race was found"):
        report(kernel, picture, groups=(2, 2), push=[0])


def test_narrow_elements():
    source = """#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Y { uint8_t y[]; };
        layout(push_constant) uniform Push { uint last; };
        shared uint16_t s[16];
        void main() {
            uint i = gl_LocalInvocationIndex;
            s[i] = uint16_t(i);
            y[min(i, last)] = uint8_t(s[i]);
        }"""
    kernel, y = vkt.Kernel(source, checks="all"), vkt.zeros(16, dtype="u1")
    if not vkt.device().features.int8:
        with pytest.raises(vkt.UnsupportedError):
            kernel(y, groups=1, push=[15])
        return
    assert report(kernel, y, groups=1, push=[15]) is None
    assert "y[14]" in report(kernel, y, groups=1, push=[14])


def test_all_the_shared_memory_of_the_least_device_and_many_workgroups():
    kernel = vkt.Kernel(
        """layout(local_size_x = 128) in;
        layout(binding = 0) buffer Y { uint y; };
        shared uint s[4096];
        void main() {
            uint i = gl_LocalInvocationIndex;
            s[4095 - i] = 1;
            y = s[4095 - (gl_WorkGroupID.x == 199 ? 0 : i)];
        }""",
        checks="all",
    )
    y = vkt.zeros(1, dtype="u4", device=device_with("minimum"))
    kernel(y, groups=199)
    y.numpy()
    kernel(y, groups=200)
    with pytest.raises(vkt.RaceError, match=r"s\[4095\] in workgroup \(199, 0, 0\)"):
        y.numpy()


def test_a_clock_that_runs_out_warns(monkeypatch):
    monkeypatch.setattr(workgroups, "_MAX_TIME_BITS", 4)
    source = shader("for (uint k = 0; k < 20; k++) { barrier(); if (i == k) s[0] = k; }")
    with pytest.warns(RuntimeWarning, match="after their first 13 barriers"):
        assert report(vkt.Kernel(source, checks="all"), None, groups=1) is None


POINTERS = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index %s %t
    OpExecutionMode %main LocalSize 8 1 1
    OpName %s "s"
    OpName %t "t"
    OpName %put "put"
    OpDecorate %index BuiltIn LocalInvocationIndex
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %0 = OpConstant %uint 0
    %8 = OpConstant %uint 8
    %array = OpTypeArray %uint %8
    %input = OpTypePointer Input %uint
    %arrays = OpTypePointer Workgroup %array
    %element = OpTypePointer Workgroup %uint
    %plain = OpTypeFunction %void
    %takes = OpTypeFunction %void %arrays %uint %uint
    %index = OpVariable %input Input
    %s = OpVariable %arrays Workgroup
    %t = OpVariable %arrays Workgroup
    %main = OpFunction %void None %plain
    %start = OpLabel
    %i = OpLoad %uint %index
    %first = OpFunctionCall %void %put %s %i %i
    %second = OpFunctionCall %void %put %t %0 %i
    OpReturn
    OpFunctionEnd
    %put = OpFunction %void None %takes
    %to = OpFunctionParameter %arrays
    %at = OpFunctionParameter %uint
    %value = OpFunctionParameter %uint
    %body = OpLabel
    %pointer = OpAccessChain %element %to %at
    OpStore %pointer %value
    OpReturn
    OpFunctionEnd
"""


def test_pointers_passed_to_functions():
    message = report(vkt.Kernel(assembled(POINTERS), checks="all"), groups=1)
    assert "race on shared t[0]" in message
    assert "in put: local invocation" in message


SLANG = """
    RWStructuredBuffer<uint> y;
    groupshared uint s[64];
    void put(inout uint to, uint value) { to = value; }
    [shader("compute")] [numthreads(64, 1, 1)]
    void main(uint i : SV_GroupIndex, uniform uint wait) {
        put(s[i], i);
        if (wait != 0) GroupMemoryBarrierWithGroupSync();
        y[i] = s[63 - i];
    }"""


@pytest.mark.skipif(not find_spec("slangpy"), reason="needs the extra [slang]")
def test_slang():
    kernel, y = vkt.Kernel(SLANG, language="slang", checks="all"), vkt.zeros(64, dtype="u4")
    assert report(kernel, y, groups=1, push=[1]) is None
    message = report(kernel, y, groups=1, push=[0])
    assert "race on shared s[" in message
    assert 9 in lines_in(message)


MATRICES = """#version 460
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const uint M = 8;
    layout(constant_id = 2) const uint N = 8;
    layout(binding = 0) buffer Y { float y[]; };
    layout(push_constant) uniform Push { uint wait; };
    shared float s[M * N];
    void main() {
        coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> sums;
        coopMatLoad(sums, y, 0, N, gl_CooperativeMatrixLayoutRowMajor);
        coopMatStore(sums, s, 0, M, gl_CooperativeMatrixLayoutColumnMajor); //!
        if (wait != 0) barrier();
        y[M * N] = s[M * N - 1]; //!
    }"""


def test_cooperative_matrices(monkeypatch):
    monkeypatch.undo()  # spirv-val may be too old for them
    device = vkt.device()
    listed = [m for m in device.cooperative_matrices if (m.c, m.scope) == ("float32", "subgroup")]
    if not listed or int(glslang.compiler().version.partition(".")[0]) < 13:
        pytest.skip("the device or glslang has no cooperative matrices")
    kernel, y = vkt.Kernel(MATRICES, checks="all"), vkt.zeros(4096)
    spec = device._physical.subgroup_size, listed[0].m, listed[0].n
    assert report(kernel, y, groups=1, spec=spec, push=[1]) is None
    assert lines_in(report(kernel, y, groups=1, spec=spec, push=[0])) == marked_lines(MATRICES)
