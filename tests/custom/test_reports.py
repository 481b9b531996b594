"""printf and debug mode's range checks, from a shader to Python."""

import gc
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import assert_same, counting, device_with, run_python
from spirv_tools import assembled, assert_valid, foreign, optimized

import vkt
from vkt._compiler import report_buffer
from vkt._custom import checks, debug_output


@pytest.fixture(autouse=True)
def _validated(monkeypatch):
    """Software drivers run modules that others would not."""

    def rewrite(*args, original=debug_output.rewrite, **options):
        spirv, sites = original(*args, **options)
        assert_valid(spirv)
        return spirv, sites

    monkeypatch.setattr(debug_output, "rewrite", rewrite)


@pytest.fixture
def debug(monkeypatch):
    """The checks, without the validation layers, which not every driver works with."""
    monkeypatch.setattr(checks, "debugging", lambda: True)


def fault():
    with pytest.raises(IndexError) as caught:
        vkt.synchronize()
    return str(caught.value)


COUNT = """
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint count; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count) printf("%u of %u", i, count);
}
"""


@pytest.mark.parametrize("tag", [None, "minimum", "staged"])
def test_printf_formats_as_c_does(capsys, tag):
    source = r"""
        layout(binding = 0) buffer X { float x[]; };
        void main() {
            int n = int(x[0]);
            printf("größe: %d %u %x %04X %o|%-4d|%+d 100%%\n", n, uint(n), n, 255, 8, 7, 7);
            printf("%f %.2e %g %a %f %f", x[1], x[1], x[1], x[1], x[2], x[3]);
            printf("(%.1v3f) (%v2d) %d %v2u", vec3(1, 2, x[1]), ivec2(n, 4), n < 0, bvec2(1, 0));
            debugPrintfEXT("// not a comment");
        }
    """
    x = vkt.asarray([-3, 1.5, np.nan, -np.inf], dtype="f4", device=device_with(tag))
    vkt.Kernel(source)(x, threads=1)
    x.numpy()
    assert capsys.readouterr().out.splitlines() == [
        "größe: -3 4294967293 fffffffd 00FF 10|7   |+7 100%",
        "1.500000 1.50e+00 1.5 0x1.8p+0 nan -inf",
        "(1.0, 2.0, 1.5) (-3, 4) 1 1, 0",
        "// not a comment",
    ]


WIDTHS = {
    "int64": (
        '"%ld %ul %v2lx", -(1l << 40), ~0ul, u64vec2(1ul << 32, 1)',
        f"{-(2**40)} {2**64 - 1} 100000000, 1",
    ),
    "float64": ('"%.17g", 0.1lf', "0.10000000000000001"),
    "float16": ('"%g %v2g", 1.5hf, f16vec2(2, -3)', "1.5 2, -3"),
    "int8": ('"%d %x %v2u", int8_t(-2), int8_t(-2), u8vec2(200, 1)', "-2 fe 200, 1"),
}


@pytest.mark.parametrize("feature", WIDTHS)
def test_printf_takes_every_width_that_the_device_has(capsys, feature):
    call, expected = WIDTHS[feature]
    extension = "#extension GL_EXT_shader_explicit_arithmetic_types : require"
    kernel = vkt.Kernel(f"{extension}\nvoid main() {{ printf({call}); }}")
    if not getattr(vkt.device().features, feature):
        with pytest.raises(vkt.UnsupportedError, match=feature):
            kernel(threads=1)
        return
    kernel(threads=1)
    vkt.synchronize()
    assert capsys.readouterr().out == expected + "\n"


def test_lines_come_once_in_the_order_of_the_calls(capsys):
    kernel = vkt.Kernel(COUNT)
    for count in 100, 0, 1:
        kernel(threads=128, push=[count])
    vkt.synchronize()
    vkt.synchronize()
    *first, last = capsys.readouterr().out.splitlines()
    assert (sorted(first), last) == (sorted(f"{i} of 100" for i in range(100)), "0 of 1")


def test_a_full_buffer_counts_what_it_dropped_and_recovers(capsys):
    kernel, count = vkt.Kernel(COUNT), 100_000
    kernel(threads=count, push=[count])
    vkt.synchronize()
    *lines, note = capsys.readouterr().out.splitlines()
    assert len(set(lines)) == len(lines) == report_buffer.LOG_WORDS // 3
    assert all(line.endswith(f" of {count}") for line in lines)
    assert f" {count - len(lines):,} more printf lines were dropped" in note
    kernel(threads=1, push=[1])
    vkt.synchronize()
    assert capsys.readouterr().out == "0 of 1\n"


def test_foreign_spirv_prints(capsys, tmp_path):
    head = "#version 450\n#extension GL_EXT_debug_printf : require"
    spirv = foreign(tmp_path, head + COUNT.replace("printf", "debugPrintfEXT"))
    vkt.Kernel(spirv)(threads=1, push=[1])
    vkt.synchronize()
    assert capsys.readouterr().out == "0 of 1\n"


def test_a_program_that_never_waits_still_prints():
    assert run_python(f"import vkt; vkt.Kernel({COUNT!r})(threads=1, push=[1])") == "0 of 1"


SHIFT = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { float src[]; };
layout(binding = 1) buffer Out { float dst[]; };
layout(push_constant) uniform Push { int from; int to; };
void main() {
    int i = int(gl_GlobalInvocationID.x);
    float value = src[i + from];
    dst[i + to] = value;
}
"""


def test_a_write_out_of_range_is_skipped_and_raised_once(debug):
    whole = vkt.zeros(8)
    kernel = vkt.Kernel(SHIFT, name="shift")
    kernel(vkt.asarray(counting((4,)) + 1), whole[:4], threads=4, push=[0, 1])
    assert fault() == (
        "<string>:9: kernel 'shift', invocation (3, 0, 0): "
        "index 4 is out of range for binding 1 ('dst'), whose length is 4\n"
        "    9 |     dst[i + to] = value;"
    )
    assert whole.tolist() == [0, 1, 2, 3, 0, 0, 0, 0]
    kernel(vkt.ones(4), whole[:4], threads=4, push=[0, 0])
    assert whole.tolist() == [1, 1, 1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize("form", ["old", "optimized"])
def test_a_read_out_of_range_gives_zero_in_foreign_spirv_too(debug, tmp_path, form):
    spirv = foreign(tmp_path, SHIFT)
    spirv = optimized(spirv, "-O", "--strip-debug") if form == "optimized" else spirv
    out = vkt.ones(4)
    vkt.Kernel(spirv)(vkt.asarray(counting((4,)) + 5), out, threads=4, push=[-1, 0])
    expected = r"kernel '\w+', invocation \(0, 0, 0\): index -1 .* binding 0.*, whose length is 4"
    assert re.fullmatch(expected, fault())
    assert out.tolist() == [0, 5, 6, 7]


def test_without_debug_mode_nothing_is_added(monkeypatch):
    monkeypatch.setattr(checks, "debugging", lambda: False)
    monkeypatch.delattr(debug_output, "rewrite")
    out = vkt.zeros(4)
    vkt.Kernel(SHIFT)(vkt.ones(4), out, threads=4, push=[0, 0])
    assert out.tolist() == [1, 1, 1, 1]


KINDS = """
struct Item { int parts[3]; int rest; };
layout(binding = 0) buffer Data { int total; Item items[]; } data;
layout(binding = 1, rgba32i) uniform iimage2D picture;
layout(push_constant) uniform Push { int kind; int i; int taps[2]; };
layout(constant_id = 0) const int N = 2;
shared int tile[N * 2];
void main() {
    int local[5] = int[](1, 1, 1, 1, 1);
    ivec3 lanes = ivec3(1);
    if (kind == 0) data.items[i].rest = 1;
    if (kind == 1) data.items[0].parts[i] = 1;
    if (kind == 2) data.total = atomicAdd(data.items[i].rest, 1);
    if (kind == 3) tile[i] = 1;
    if (kind == 4) data.total = local[i];
    if (kind == 5) data.total = lanes[i];
    if (kind == 6) data.total = taps[i];
    if (kind == 7) imageStore(picture, ivec2(0, i), ivec4(1));
    if (kind == 8) data.total = imageLoad(picture, ivec2(-i, 0)).x;
}
"""


def test_every_kind_of_array_and_image_is_checked(debug):
    kernel = vkt.Kernel(KINDS)
    data = vkt.zeros(9, dtype="i4")
    picture = vkt.zeros((3, 8), dtype="i4", storage_type="texture_2d")
    cases = [
        (2, "'data.items' in binding 0 ('data'), whose length is 2"),
        (3, "'data.items[].parts' in binding 0 ('data'), whose length is 3"),
        (2, "'data.items' in binding 0 ('data'), whose length is 2"),
        (6, "'tile', whose length is 6"),
        (5, "'local', whose length is 5"),
        (3, "'lanes', whose length is 3"),
        (2, "'taps', whose length is 2"),
        (3, "texel (0, 3) is out of range for binding 1 ('picture'), whose extents are (2, 3)"),
        (1, "texel (-1, 0) is out of range for binding 1 ('picture'), whose extents are (2, 3)"),
    ]
    for kind, (index, expected) in enumerate(cases):
        kernel(data, picture, threads=1, push=[kind, index, [1, 1]], spec={"N": 3})
        assert expected in fault()
        assert not data.numpy().any()
        assert not picture.numpy().any()
    for kind, (index, _) in enumerate(cases):
        kernel(data, picture, threads=1, push=[kind, index - 1, [1, 1]], spec={"N": 3})
    assert data.tolist() == [0, 0, 0, 1, 0, 0, 0, 0, 2]


FLOW = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) uniform texture2D picture;
layout(binding = 2) uniform sampler nearest;
shared float tile[8];
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = x[i];
    barrier();
    float sum = textureLod(sampler2D(picture, nearest), vec2(x[i]), 0).x;
    for (uint k = 0; k < 8 && tile[k] <= x[i]; k++) sum += tile[k];
    uint k = 0;
    do sum += tile[k]; while (++k < 2);
    x[i] = i > 0 && tile[i - 1] > 2 ? -sum : sum;
}
"""


@pytest.mark.parametrize("passes", [["--strip-debug"], ["-O"]], ids=["plain", "optimized"])
def test_checks_leave_control_flow_as_it_was(debug, tmp_path, passes):
    x = vkt.asarray(counting((8,)))
    picture = vkt.full((1, 4), 100.0, storage_type="texture_2d")
    kernel = vkt.Kernel(optimized(foreign(tmp_path, FLOW), *passes))
    kernel(x, picture, vkt.Sampled(picture), threads=8)
    sums = 101 + np.cumsum(counting((8,)))
    assert_same(x, np.where(np.arange(8) > 3, -sums, sums))


ONE_BLOCK_LOOP = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "count" %out
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %array ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %array = OpTypeRuntimeArray %int
    %block = OpTypeStruct %array
    %to_block = OpTypePointer StorageBuffer %block
    %to_array = OpTypePointer StorageBuffer %array
    %to_int = OpTypePointer StorageBuffer %int
    %out = OpVariable %to_block StorageBuffer
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    %four = OpConstant %int 4
    %main = OpFunction %void None %signature
    %start = OpLabel
    %all = OpAccessChain %to_array %out %zero
    OpBranch %loop
    %loop = OpLabel
    %i = OpPhi %int %zero %start %next %loop
    %next = OpIAdd %int %i %one
    %at = OpAccessChain %to_int %all %i
    OpStore %at %next
    %more = OpSLessThan %bool %next %four
    OpLoopMerge %end %loop None
    OpBranchConditional %more %loop %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd
"""


def test_a_loop_of_one_block_and_a_chain_in_two_steps(debug):
    out = vkt.zeros(3, dtype="i4")
    vkt.Kernel(assembled(ONE_BLOCK_LOOP))(out, threads=1)
    assert fault().endswith("index 3 is out of range for binding 0, whose length is 3")
    assert out.tolist() == [1, 2, 3]


def test_each_thread_gets_its_own_fault(debug):
    kernel, x = vkt.Kernel(SHIFT), vkt.ones(4)

    def launch(to):
        kernel(x, vkt.zeros(4), threads=4, push=[0, to])

    with ThreadPoolExecutor(1) as other:
        other.submit(launch, 1).result()
        launch(0)
        vkt.synchronize()
        launch(-1)
        assert "index 4 " in other.submit(fault).result()
        assert "index -1 " in fault()


def test_a_thread_that_reads_a_kernels_output_first_gets_its_fault(debug):
    out = vkt.zeros(4)
    with ThreadPoolExecutor(1) as other:
        other.submit(vkt.Kernel(SHIFT), vkt.ones(4), out, threads=4, push=[0, 1]).result()
    with pytest.raises(IndexError, match="index 4 "):
        (out + 1).tolist()


def test_vkt_debug_turns_the_checks_on(monkeypatch):
    vkt.device().synchronize()  # the layers are chosen once, before this
    monkeypatch.setenv("VKT_DEBUG", "1")
    vkt.Kernel(SHIFT)(vkt.ones(4), vkt.zeros(3), threads=4, push=[0, 0])
    assert "index 3 " in fault()


def test_an_instrumented_shader_goes_with_its_kernel_but_not_before_its_lines(capsys):
    def alive():
        gc.collect()
        return [
            o
            for o in gc.get_objects()
            if type(o) is debug_output.InstrumentedShader and o.name == "brief"
        ]

    vkt.Kernel('void main() { printf("last words"); }', name="brief")(groups=1)
    assert len(alive()) == 1
    vkt.synchronize()
    assert capsys.readouterr().out == "last words\n"
    assert not alive()


def test_a_profile_shows_no_reading_of_reports(capsys):
    with vkt.profile() as profile:
        vkt.Kernel('void main() { printf("last words"); }', name="seen")(groups=1)
        vkt.synchronize()
    assert capsys.readouterr().out == "last words\n"
    assert [event.name for event in profile.events] == ["seen"]
