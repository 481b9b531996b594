"""Reading SPIR-V, whole or damaged, and checking it against limits with no device."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from helpers import FULL_SWEEP
from spirv_tools import assembled, assert_valid, foreign, optimized

import vkt
from vkt._compiler.instrument import instrument, without_printf
from vkt._compiler.reflection import reflect
from vkt._compiler.requirements import problems, require
from vkt._compiler.shaders import load
from vkt._compiler.types import scalars
from vkt._vulkan.capabilities import PROFILES

RICH = """#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_debug_printf : require
layout(local_size_x_id = 0, local_size_y = 3) in;
layout(constant_id = 1) const int ROWS = 5;
layout(constant_id = 2) const bool WIDE = true;
layout(constant_id = 7) const float GAIN = -0.5;
struct Particle { vec3 place; float mass; ivec2 cell; };
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint value; };
layout(binding = 2, set = 1) readonly buffer Particles { uint count; Particle all[]; } particles;
layout(binding = 0) writeonly buffer Out { float result[]; };
layout(binding = 1) uniform Camera { layout(row_major) mat2x3 view; float taps[3]; };
layout(binding = 2, rgba8ui) uniform readonly uimage3D volume;
layout(binding = 3) uniform sampler2DArray layers[2];
layout(binding = 4) uniform itexture2D plain;
layout(binding = 5) uniform sampler nearest;
layout(binding = 6, r32f) uniform imageBuffer texels;
layout(binding = 7) uniform samplerBuffer table;
layout(push_constant) uniform Push { int shift; vec3 tint; Node list; mat2 turn; } push;
shared vec3 tile[gl_WorkGroupSize.x * (WIDE ? ROWS / 2 + (ROWS << 1) % 4 : 1)];
shared float unused[1000];
float mass(uint i) { return particles.all[i].mass + taps[i] + view[i][i]; }
void main() {
    uint i = gl_LocalInvocationIndex;
    tile[i] = push.tint * GAIN + push.list.next.value;
    for (uint k = 0; k < i && result.length() > k; k++) result[k] = mass(k) + tile[k][k];
    result[i] = imageLoad(volume, ivec3(i)).x + textureLod(layers[1], tile[i], 0).x;
    debugPrintfEXT("%u %v3f %d", i, tile[0], WIDE);
}
"""

BY_HAND = """
    OpCapability Shader
    {capabilities}
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %first "first"
    OpEntryPoint GLCompute %second "second"
    OpExecutionModeId %first LocalSizeId %x %two %two
    OpExecutionMode %second LocalSize 4 5 6
    OpDecorate %x SpecId 9
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %t0 = OpTypeInt 32 0
    %x = OpSpecConstant %t0 8
    %two = OpConstant %t0 2
    {types}
    %first = OpFunction %void None %signature
    %a = OpLabel
    OpReturn
    OpFunctionEnd
    %second = OpFunction %void None %signature
    %b = OpLabel
    OpReturn
    OpFunctionEnd
"""


def by_hand(capabilities="", types=""):
    return assembled(BY_HAND.format(capabilities=capabilities, types=types))


@pytest.fixture(scope="module")
def rich():
    return load(RICH).spirv


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return foreign(tmp_path_factory.mktemp("old"), RICH)


def layout(struct):
    return [(member.name, str(member.type), member.offset) for member in struct.members]


def test_bindings(rich):
    bindings = reflect(rich).bindings
    assert [(str(b), b.kind, str(b.type), b.count, b.used) for b in bindings] == [
        ("binding 0 ('result')", "storage buffer", "Out", 1, True),
        ("binding 1 ('Camera')", "uniform buffer", "Camera", 1, True),
        ("binding 2 ('volume')", "storage image", "uimage3D", 1, True),
        ("binding 3 ('layers')", "combined sampler", "sampler2DArray", 2, True),
        ("binding 4 ('plain')", "texture", "itexture2D", 1, False),
        ("binding 5 ('nearest')", "sampler", "sampler", 1, False),
        ("binding 6 ('texels')", "storage texel buffer", "imageBuffer", 1, False),
        ("binding 7 ('table')", "uniform texel buffer", "samplerBuffer", 1, False),
        ("set 1, binding 2 ('particles')", "storage buffer", "Particles", 1, True),
    ]
    assert [b.name for b in bindings if not b.readonly] == ["result", "texels"]
    assert [b.name for b in bindings if b.writeonly] == ["result"]
    assert bindings[2].type.format == "rgba8ui"
    assert bindings[-1].names == ("particles", "Particles", "count", "all")


def test_layouts(rich):
    shader = reflect(rich)
    camera, particles = shader.bindings[1].type, shader.bindings[-1].type
    assert layout(camera) == [("view", "mat2x3", 0), ("taps", "float[3]", 48)]
    assert (camera.members[0].type.row_major, camera.size, camera.runtime_array) == (True, 96, None)
    array = particles.runtime_array.type
    assert (particles.size, array.stride) == (16, 32)
    assert layout(array.element) == [
        ("place", "vec3", 0),
        ("mass", "float", 12),
        ("cell", "ivec2", 16),
    ]
    assert scalars(particles) == {np.dtype("u4"), np.dtype("f4"), np.dtype("i4")}
    assert layout(shader.push) == [
        ("shift", "int", 0),
        ("tint", "vec3", 16),
        ("list", "Node", 32),
        ("turn", "mat2", 40),
    ]
    assert shader.push.size == 56


def test_sizes_follow_the_specialization(rich):
    shader = reflect(rich)
    assert [(c.id, c.name, str(c.type), c.default) for c in shader.spec] == [
        (0, "", "uint", 1),
        (1, "ROWS", "int", 5),
        (2, "WIDE", "bool", True),
        (7, "GAIN", "float", -0.5),
    ]
    assert (shader.local_size, shader.local_size_ids) == ((1, 3, 1), (0, None, None))
    assert shader.shared_bytes == 16 * 4
    wide = reflect(rich, {0: 10, 1: 8})
    assert (wide.local_size, wide.shared_bytes) == ((10, 3, 1), 16 * 10 * 4)
    assert reflect(rich, {0: 10, 2: False}).shared_bytes == 16 * 10
    with pytest.raises(vkt.CompileError, match="give an array 0 elements"):
        reflect(rich, {1: 0})


def test_old_stripped_and_big_endian_modules_say_the_same(rich, old):
    shader = reflect(rich)
    assert reflect(old).version == (1, 0)
    assert reflect(old).bindings == shader.bindings  # through BufferBlock
    swapped = np.frombuffer(rich, "<u4").astype(">u4").tobytes()
    assert reflect(swapped) == shader
    assert load(swapped).spirv == load(rich).spirv
    stripped = reflect(optimized(rich, "--strip-debug"))
    assert [(b.kind, b.readonly, b.used, b.type.size, b.names) for b in stripped.bindings] == [
        (b.kind, b.readonly, b.used, b.type.size, ()) for b in shader.bindings
    ]


def test_entry_points_and_local_size_id():
    spirv = by_hand()
    first = reflect(spirv, {9: 16}, "first")
    assert (first.local_size, first.local_size_ids) == ((16, 2, 2), (9, None, None))
    assert reflect(spirv, entry="second").local_size == (4, 5, 6)
    with pytest.raises(vkt.CompileError, match="no entry point 'main', only first, second"):
        reflect(spirv)


def test_other_stages_are_refused(tmp_path):
    with pytest.raises(vkt.CompileError, match="only compute"):
        load(foreign(tmp_path, "#version 450\nvoid main() {}", "-S", "frag"))


@pytest.mark.parametrize("members", ["%t{0}", "%t{0} %t{0} %t{0}"], ids=["deep", "wide"])
def test_a_vast_type_is_an_error(members):
    count = 2000 if members.count("%") == 1 else 50
    types = "\n".join(f"%t{n + 1} = OpTypeStruct {members.format(n)}" for n in range(count))
    with pytest.raises(vkt.CompileError, match="too many parts"):
        reflect(by_hand(types=types), entry="first")


def test_every_truncation_is_an_error(old):
    for length in (*range(24), *range(24, len(old), 52), len(old) - 4):
        with pytest.raises(vkt.CompileError):
            reflect(old[:length])


def test_damage_is_a_compile_error_or_harmless(rich, rng):
    intact, refused = np.frombuffer(rich, "<u4"), 0
    rounds = 5_000 if FULL_SWEEP else 500
    for _ in range(rounds):
        words = intact.copy()
        for at in rng.integers(len(words), size=rng.integers(1, 4)):
            flipped = int(words[at]) ^ 1 << int(rng.integers(32))
            words[at] = rng.choice([flipped, rng.integers(200), 2**32 - 1, rng.choice(intact)])
        refused += 1
        with suppress(vkt.CompileError):
            shader = reflect(words.tobytes())
            problems(shader, *PROFILES["minimum"])
            for binding in shader.bindings:
                str(binding.type), scalars(binding.type)
            instrument(words.tobytes(), {}, 0, 1, check_bounds=True)
            refused -= 1
    assert 0 < refused < rounds


def test_spirv_val_sees_foreign_spirv_once(old, tmp_path, monkeypatch):
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path))
    shader_capability, opencl_capability = (np.uint32([0x20011, n]).tobytes() for n in (1, 6))
    with pytest.raises(vkt.CompileError, match="spirv-val rejects"):
        load(old.replace(shader_capability, opencl_capability, 1))
    first = load(old)
    monkeypatch.delattr("vkt._compiler.executables.run")
    assert load(old) == first


def test_a_language_newer_than_spirv_val_is_no_obstacle(old):
    glsl, newer = (np.uint32([0x30003, n, 450]).tobytes() for n in (2, 99))
    assert glsl in old
    assert load(old.replace(glsl, newer)) == load(old)


@pytest.mark.parametrize("ranges", [False, True])
def test_instrumented_modules_are_valid_and_keep_their_interface(rich, old, ranges):
    for spirv in rich, old, optimized(rich), optimized(old):
        changed, sites = instrument(spirv, {}, 2**40, 1, check_bounds=ranges)
        assert_valid(changed)
        assert (len(sites) > 5) == ranges
        before, after = reflect(spirv), reflect(changed)
        assert not after.prints
        same = replace(after, capabilities=before.capabilities, extensions=before.extensions)
        assert replace(same, prints=True) == before


def test_notes_for_debuggers_are_dropped(tmp_path, rich):
    source = "#version 450\nshared int x;\nvoid main() { x = 1; }"
    noted = foreign(tmp_path, source, "-gV")
    assert reflect(noted).extensions == ("SPV_KHR_non_semantic_info",)
    for spirv in load(noted).spirv, without_printf(rich):
        assert_valid(spirv)
        assert b"NonSemantic" not in spirv
        assert reflect(spirv).extensions == ()


GREEDY = """#version 450
#extension GL_EXT_scalar_block_layout : require
#extension GL_ARB_shader_clock : require
layout(local_size_x = 200, local_size_y = 2) in;
layout(binding = 0, set = 4, scalar) buffer A { vec3 a[]; };
layout(binding = 0) buffer B { double b[]; } many[5];
layout(binding = 1) uniform C { vec4 c[2000]; };
layout(push_constant) uniform Push { float taps[40]; };
shared float tile[5000];
void main() { many[0].b[0] = a[0].x + c[0].x + taps[0] + tile[0] + clock2x32ARB().x; }
"""


def test_every_problem_is_listed_with_both_figures():
    shader = reflect(load(GREEDY).spirv)
    found = problems(shader, *PROFILES["minimum"])
    assert [str(error) for error in found if isinstance(error, vkt.LimitError)] == [
        "local_size_x is 200, past the max_workgroup_size of 128",
        "it has 400 invocations in a workgroup of (200, 2, 1), "
        "past the max_workgroup_invocations of 128",
        "it has 20,000 bytes of shared memory, past the max_shared_memory_size of 16,384",
        "it has 160 bytes of push constants, past the max_push_constants_size of 128",
        "it has 5 descriptor sets, past the max_bound_descriptor_sets of 4",
        "it has 6 storage buffers, past the max_storage_buffers of 4",
        "it has 32,000 bytes in binding 1 ('c'), past the max_uniform_buffer_range of 16,384",
    ]
    unsupported = "\n".join(str(e) for e in found if isinstance(e, vkt.UnsupportedError))
    for name in "float64", "ShaderClockKHR", "SPV_KHR_shader_clock", "scalar_block_layout":
        assert name in unsupported
    with pytest.raises(vkt.UnsupportedError, match=r"'greedy' cannot run on apple-m1:\n.*Float64"):
        require(shader, *PROFILES["apple-m1"], name="greedy", where="apple-m1")


def test_a_shader_at_the_limits_fits_and_a_newer_or_stranger_one_does_not():
    source = "layout(local_size_x = 128) in; shared float s[4096]; void main() { s[0] = 1; }"
    shader = reflect(load(source).spirv)
    assert problems(shader, *PROFILES["minimum"]) == []
    [newer] = problems(replace(shader, version=(1, 6)), *PROFILES["minimum"])
    assert "SPIR-V 1.6, past the 1.5" in str(newer)
    strange = reflect(by_hand("OpCapability !9999"), entry="first")
    assert "capability number 9999" in str(problems(strange, *PROFILES["minimum"])[0])
