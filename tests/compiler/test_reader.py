"""The reader on what current compilers emit, and on mutated modules."""

from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import FULL_SWEEP
from spirv_tools import assembled, foreign
from test_projects import SEVERAL
from test_reflection import RICH

import vkt
from vkt._compiler import executables, shaders, slangpy
from vkt._compiler.opcodes import Op
from vkt._compiler.pointees import Pointees
from vkt._compiler.reflection import reflect
from vkt._compiler.shaders import load
from vkt._compiler.spirv import Instruction, Module
from vkt._compiler.types import Reference, scalars
from vkt._custom.readonly import readonly_buffers

current = pytest.mark.skipif(not find_spec("slangpy"), reason="needs the glslang of [slang]")

MODERN = """#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_shared_memory_block : require
#pragma use_replicated_composites
layout(constant_id = 0) const uint N = 16;
const uvec3 ALL = uvec3(N);
layout(binding = 0) buffer A { bfloat16_t a[]; };
layout(binding = 1) buffer B { floate4m3_t b[]; };
layout(binding = 2) buffer C { float c[]; };
shared X { float x[ALL.y]; };
shared Y { uint y[4]; };
void main() {
    coopmat<bfloat16_t, gl_ScopeSubgroup, N, N, gl_MatrixUseA> m;
    coopmat<float, gl_ScopeSubgroup, N, N, gl_MatrixUseAccumulator> sums;
    coopMatLoad(m, a, 0, N, 0);
    sums[0] = float(b[0]) + x[0] + y[0] + float(bfloat16_t(1.5));
    coopMatStore(sums, c, 0, N, 0);
}
"""


@current
def test_encoded_floats_cooperative_matrices_and_aliased_shared_memory():
    spirv = load(load(MODERN).spirv).spirv
    found = reflect(spirv, {0: 8})
    members = [str(each.type.members[0].type) for each in found.bindings]
    assert members == ["bfloat16_t[]", "floate4m3_t[]", "float[]"]
    dtypes = [str(*scalars(each.type)) for each in found.bindings]
    assert dtypes == ["bfloat16", "uint8", "float32"]
    assert found.shared_bytes == 32
    assert readonly_buffers(spirv) == {(0, 0), (0, 1)}


@current
def test_only_a_shader_that_needs_it_gets_spirv_1_6():
    newer = MODERN.replace("#pragma", "#extension GL_NV_cooperative_matrix2 : require\n#pragma")
    newer = newer.replace("coopMatLoad(m, a, 0, N, 0)", "tensorLayoutNV<2> t")
    assert [reflect(load(each).spirv).version for each in (MODERN, newer)] == [(1, 5), (1, 6)]


def test_a_validator_that_is_too_old_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(slangpy, "locate", lambda _: (None, ""))
    spirv = assembled(SEVERAL)
    monkeypatch.setattr(executables, "run", lambda *_, **__: (1, complaint))
    complaint = "error: 2: Invalid capability operand: 6022"
    with pytest.warns(RuntimeWarning, match="not validated.*does not know CooperativeMatrixKHR"):
        load(spirv, entry="fill")
    complaint = "error: 2: Invalid capability operand: 99999"
    with pytest.raises(vkt.CompileError, match=r"invalid or newer than (?s:.*)pip install"):
        load(spirv, entry="fill")


def test_lines_for_debuggers_become_lines_for_checks(tmp_path):
    source = "#version 450\nshared int x;\nvoid main() {\n\n    x = 1;\n}"
    module = Module(load(foreign(tmp_path, source, "-gV")).spirv)
    assert [line[1] for (op, _), line in module.located() if op == Op.Store] == [5]


def test_a_length_may_be_undefined_until_a_call_gives_constants():
    kernel = vkt.Kernel("""
        layout(constant_id = 0) const uint PARTS = 0;
        layout(binding = 0) buffer Y { int y; };
        shared int tile[64 / PARTS];
        void main() { y = int(tile.length()); }
    """)
    with pytest.raises(vkt.CompileError, match="divide by 0"):
        kernel(y := vkt.zeros(1, dtype="i4"), groups=1)
    kernel(y, groups=1, spec=[4])
    assert y.item() == 16


def test_only_buffers_that_nothing_can_store_to_are_readonly():
    source = """
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) buffer A { uint a[]; };
        layout(binding = 1) buffer B { uint b[]; };
        layout(binding = 2) buffer C { float c[2][2]; };
        layout(binding = 3) buffer D { float d; };
        layout(binding = 4, r32ui) uniform uimage2D picture;
        void main() {
            atomicAdd(b[a.length()], atomicLoad(a[0], gl_ScopeDevice, 0, 0));
            c[1][a[0]] = modf(1.5 * a[1], d) + imageAtomicAdd(picture, ivec2(0), 1u);
        }
    """
    assert readonly_buffers(load(source).spirv) == {(0, 0)}


def mutated(spirv, rng):
    module = Module(spirv)
    code, head = module.code, len(module.head)
    for _ in range(rng.integers(1, 4)):
        at, other = rng.integers(head if rng.random() < 0.7 else len(code), size=2) % len(code)
        (op, args), kind = code[at], rng.integers(9)
        place = rng.integers(len(args) or 1)
        if kind == 0:
            code.insert(other, code.pop(at))
        elif kind == 1:
            code.insert(other, code[at])
        elif kind == 2:
            del code[at]
        elif kind == 3:
            code[at] = Instruction(op, args[:place])
        elif kind == 4:
            code[at] = Instruction(code[other].op, args)
        else:  # a huge count, a cycle, another id, or a flipped bit
            old = args[place] if args else 0
            huge = rng.choice([0, 2**24, 2**31 - 1, 2**31, 2**32 - 1])
            new = huge, (*args, 0)[0], rng.integers(module.bound), old ^ 1 << int(rng.integers(32))
            code[at] = Instruction(op, (*args[:place], int(new[kind - 5]), *args[place + 1 :]))
    data = module.with_code(code)
    return data[: rng.integers(len(data))] if rng.random() < 0.03 else data


def read_in_every_way(spirv, entry):
    """Tell whether a Kernel could be made."""
    with suppress(vkt.CompileError):
        readonly_buffers(spirv)
    with suppress(vkt.CompileError):
        pointees, found = Pointees(spirv, {}), reflect(spirv, {1: 3}, entry)
        for member in found.push.members if found.push else ():
            if isinstance(member.type, Reference):
                scalars(pointees.binding(member.type).type)
    with suppress(vkt.CompileError):
        return bool(vkt.Kernel(spirv, entry=entry))
    return False


@pytest.mark.parametrize("seed", ["rich", "several", "debug"])
def test_a_mutated_module_is_read_or_refused(seed, rng, tmp_path, monkeypatch):
    monkeypatch.setattr(shaders, "validate", lambda _: None)
    spirv, entry = assembled(SEVERAL), "scale"
    if seed != "several":
        source = "#version 450\nshared int x[2];\nvoid main() { x[1] = 1; }"
        spirv = load(RICH).spirv if seed == "rich" else foreign(tmp_path, source, "-gV")
        entry = "main"
    rounds = 2_000 if FULL_SWEEP else 60
    assert 0 < sum(read_in_every_way(mutated(spirv, rng), entry) for _ in range(rounds)) < rounds


def test_huge_counts_are_refused_before_the_host_pays_for_them():
    for source in (
        "layout(binding = 0) buffer B { int x; } all[77]; void main() { all[0].x = 1; }",
        "layout(push_constant) uniform P { int p[77]; }; void main() {}",
    ):
        words = np.frombuffer(load(source).spirv, "<u4").copy()
        words[words == 77] = 2**30
        with pytest.raises(vkt.CompileError, match="1,073,741,824"):
            reflect(words.tobytes())
