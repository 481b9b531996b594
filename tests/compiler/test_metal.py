"""The shaders that MoltenVK gets, which the tag `apple-m1` gives to any driver."""

import numpy as np
import pytest
from helpers import TUNINGS, assert_same, random_array
from spirv_tools import assert_valid

import vkt
from vkt._compiler import metal, optnone
from vkt._compiler.glslang import compile_glsl
from vkt._compiler.opcodes import Decoration, Op
from vkt._compiler.spirv import Module
from vkt._custom import specialization
from vkt._vulkan import builtin_pipelines

SOURCE = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(binding = 0) buffer B { vec4 v; double d; float f; uvec3 u; uint w; };
float twice(float x) { precise float y = x + x; return y; }
void main() {
    precise vec4 a = (v - v.yzwx) * f * v;
    precise double b = d > 0 ? d * d : d - 1;
    precise f16vec2 c = f16vec2(v.xy) + f16vec2(v.zw);
    v = a, d = b, f = twice(f) * float(c.x);
    uvec3 low;
    umulExtended(u, u.yzx, u, low);
    umulExtended(w, low.x, w, u.x);
}
"""
TENSORS = """#version 450
#include <vkt.glsl>
TENSOR_IN(0, float, x);
TENSOR_OUT(1, float, y);
void main() { tensorStore(y, gl_GlobalInvocationID.xy, tensorLoad(x, gl_GlobalInvocationID.xy)); }
"""


def helpers_for(spirv):
    """The instructions for which SPIRV-Cross calls a function with the optimiser switched off."""
    module = Module(spirv)
    return {
        op
        for op, args in module.code
        if op == Op.UMulExtended
        or (
            op in (Op.FAdd, Op.FSub, Op.FMul)
            and Decoration.NoContraction in module.decorations(args[1])
        )
    }


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("int64", [False, True])
def test_every_width_and_vector_is_rewritten_validly(precise, int64):
    spirv = optnone.without_helpers(compile_glsl(SOURCE)[0], precise=precise, int64=int64)
    assert_valid(spirv)
    left = [Op.FAdd, Op.FSub, Op.FMul] * (not precise) + [Op.UMulExtended] * (not int64)
    assert helpers_for(spirv) == set(left)


def test_a_warm_start_rewrites_nothing(monkeypatch, tmp_path):
    spirv = compile_glsl(SOURCE)[0]
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path))
    first = metal.for_metal.__wrapped__(spirv, precise=True, int64=True)
    assert metal.for_metal.__wrapped__(spirv, precise=True, int64=False) != first
    monkeypatch.delattr(optnone, "without_helpers")
    assert metal.for_metal.__wrapped__(spirv, precise=True, int64=True) == first


def sampled(x, _):
    rng = vkt.random.default_rng(7)
    return vkt.stack([rng.standard_normal(x.size, "f4"), rng.integers(0, 999, x.size).astype("f4")])


def fused(x, y):
    return vkt.jit(lambda a, b: (a * b + a - b) * (a - a * b))(x, y)  # traced anew each time


def moderate(x):
    return vkt.where(abs(x) < 1e6, x, 0.1)


PROGRAMS = {
    "fused": fused,
    "functions": lambda x, y: vkt.stack([vkt.sin(x), vkt.exp(x), x / y]),
    "sums": lambda x, y: vkt.cumsum(moderate(x)) + moderate(y).sum(),
    "random": sampled,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_bits_are_those_of_the_plain_shader(rng, retune, monkeypatch, name):
    built, get = [], builtin_pipelines.BuiltinPipelines.get
    a, b = random_array(rng, (2, 1009), np.dtype("f4"))
    a[-500:], b[-500:] = rng.standard_normal((2, 500))

    def result(device):
        with device:
            return PROGRAMS[name](vkt.asarray(a), vkt.asarray(b)).numpy()

    def noting(self, name, source, spirv, *rest, **keywords):
        built.append(spirv)
        return get(self, name, source, spirv, *rest, **keywords)

    device = retune(TUNINGS["gpu"], "apple-m1")
    with monkeypatch.context() as patch:
        patch.setattr(device._runtime, "via_metal", False)
        expected = result(device)
    monkeypatch.setattr(builtin_pipelines.BuiltinPipelines, "get", noting)
    assert_same(result(retune(TUNINGS["gpu"], "apple-m1")), expected, any_nan=True)
    allowed = set() if device.features.int64 else {Op.UMulExtended}
    assert built
    assert all(helpers_for(spirv) <= allowed for spirv in built)


def test_the_tensors_of_a_users_kernel_are_indexed_with_no_helper(rng, retune, monkeypatch):
    device, built, program = retune(None, "apple-m1"), [], specialization.Program

    def noting(runtime, name, source, spirv, **keywords):
        built.append(spirv)
        return program(runtime, name, source, spirv, **keywords)

    monkeypatch.setattr(specialization, "Program", noting)
    a = rng.random((7, 5), "f4")
    y = vkt.empty((5, 7), device=device)
    vkt.Kernel(TENSORS)(vkt.asarray(a, device=device).T, y, threads=(5, 7))
    assert_same(y, a.T)
    assert bool(helpers_for(built[0])) != device.features.int64
