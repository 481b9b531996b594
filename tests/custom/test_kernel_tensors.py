"""vkt.glsl: one source for tensors of any dtype, strides and storage."""

from functools import cache

import numpy as np
import pytest
from helpers import BFLOAT16, assert_same, confirm_absent, counting, device_with, work_done

import vkt

COPY = """
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
#include <vkt.glsl>
layout(local_size_x = 16) in;
TENSOR_IN(0, T, x);
TENSOR_OUT(1, T, y);
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < tensorSize(y)) tensorStore(y, i, tensorLoad(x, i));
}
"""
# Its own names are among those that vkt's GLSL has too.
MIXED = """
#include "vkt.glsl"
layout(local_size_x = 4, local_size_y = 4) in;
layout(constant_id = 0) const int BUFFER = 1;
layout(push_constant) uniform Push { float size; } push;
TENSOR_IN(3, float, x);
layout(binding = 2) writeonly buffer Block { int param[]; };
TENSOR_OUT(0, float, y);
struct Place { ivec2 address; };
float divide(float n, float by) { return n / by; }
void main() {
    ivec2 at = Place(ivec2(gl_GlobalInvocationID.yx)).address;
    if (at.x >= tensorSize(y, 0) || at.y >= tensorSize(y, -1)) return;
    float sum = tensorLoad(x, ivec3(BUFFER, at.yx)) + tensorLoad(x, uvec4(0, 0, at.yx));
    tensorStore(y, at, tensorLoad(y, at) + divide(sum, push.size));
    if (at == ivec2(0)) {
        param[0] = tensorRank(x);
        param[1] = tensorSize(x);
        for (int axis = 0; axis < 4; axis++) param[2 + axis] = tensorSize(x, axis);
    }
}
"""
STRAY = """
#include <vkt.glsl>
layout(local_size_x = 1) in;
TENSOR_OUT(0, int, y);
layout(push_constant) uniform P { ivec2 from, to; };
void main() { tensorStore(y, to, tensorLoad(y, from) + 100); }
"""

kernel = cache(vkt.Kernel)


@cache
def copier(type_):
    return vkt.Kernel(COPY, defines={"T": type_})


@pytest.mark.parametrize(
    ("source", "type_", "target", "storage", "tag"),
    [
        ("f4", "float", "f4", "buffer", None),
        ("u1", "float", "f2", "texture_3d", None),
        ("i2", "int", "i1", "buffer", "minimum"),
        (BFLOAT16, "uint", "u2", "texture_2d", "minimum"),
        ("i1", "bool", "?", "buffer", None),
        ("i4", "uvec2", "i8", "buffer", "minimum"),
        ("f4", "vec2", "c8", "buffer", None),
    ],
)
def test_any_view_is_used_in_place(source, type_, target, storage, tag):
    device = device_with(tag)
    x, y = counting((3, 5, 7), source), np.full((4, 6, 9), 1, target)
    tx, ty = vkt.asarray(x, storage_type=storage, device=device), vkt.asarray(y, device=device)
    for read, written in [
        (lambda t: t, lambda t: t[1:, 1:, 1:8]),
        (lambda t: t[::-1, 1:, 2].T, lambda t: t[3, :4, 7:1:-2]),
        (lambda t: t[2, 4, 6, ...], lambda t: t[0, 0, 0, ...]),
    ]:
        before = work_done(device)
        copier(type_)(read(tx), written(ty), threads=written(ty).size)
        assert work_done(device) == (before[0] + 1, *before[1:])
        written(y)[...] = read(x).astype(target)
    assert_same(ty, y)


@pytest.mark.parametrize(
    ("type_", "host"),
    [("double", [0.1, 1e300]), ("dvec2", [0.1 + 1e300j]), ("int64_t", [-(2**62) - 1, 5])],
)
def test_wide_values(type_, host):
    host = np.array(host)
    if confirm_absent(vkt.device(), host.dtype):
        return
    x = vkt.asarray(host)
    y = vkt.zeros_like(x)
    if type_ == "int64_t" and not x.device.features.int64:
        with pytest.raises(vkt.UnsupportedError, match="int64"):
            copier(type_)(x, y, groups=1)
        return
    copier(type_)(x, y, groups=1)
    assert_same(y, host)


def test_a_texture_output_a_broadcast_an_overlap_and_nothing():
    host = counting((5, 3, 4))
    t, row = vkt.asarray(host, storage_type="texture_3d"), vkt.arange(4.0)
    copier("float")(vkt.broadcast_to(row, (2, 3, 4)), t[1:5:2], threads=24)
    host[1:5:2] = np.arange(4)
    assert_same(t, host)
    copier("float")(row[::-1], row, groups=1)
    copier("float")(t[:0], row[4:], groups=1)
    assert row.tolist() == [3, 2, 1, 0]


def test_new_shapes_run_no_compiler():
    copier("float")(vkt.ones(2), vkt.ones(2), groups=1)
    x, y = vkt.ones((2,) * 8).T, vkt.zeros((16, 16))
    before = x.device.stats().shaders_compiled
    copier("float")(x, y, threads=256)
    assert x.device.stats().shaders_compiled == before
    assert_same(y, np.ones((16, 16), "f4"))


def test_coordinates_beside_the_users_own_bindings_and_names():
    x, y = counting((3, 6, 5)), counting((5, 6))
    ty, facts = vkt.asarray(y), vkt.zeros(6, dtype=vkt.int32)
    tx = vkt.asarray(x, storage_type="texture_3d")
    kernel(MIXED)(ty, facts, tx, threads=(6, 5), push=[2], spec=[2])
    assert_same(ty, y + (x[2] + x[0]).T / 2)
    assert facts.tolist() == [3, 90, 3, 6, 5, 1]


@pytest.mark.parametrize("stray", [(0, 2), (2, 0), (-1, 1), (1, -1), (-(2**31), 0)])
def test_an_access_out_of_range_touches_nothing(stray):
    t = vkt.asarray(counting((4, 4), "i4"))
    for push in [stray, (0, 0)], [(1, 1), stray]:
        kernel(STRAY)(t[1:3, 1:3], groups=1, push=push)
        if t.device._runtime.debugging:
            with pytest.raises(IndexError, match=r"(?s)<string>:6.*out of range.*tensorStore"):
                vkt.synchronize()
    expected = counting((4, 4), "i4")
    expected[1, 1] = 100
    assert_same(t, expected)


def test_a_new_dtype_uses_the_version_that_was_loaded(tmp_path):
    path = tmp_path / "copy.comp"
    path.write_text(COPY)
    own = vkt.Kernel(path, defines={"T": "float"})
    path.unlink()
    y = vkt.zeros(3)
    own(vkt.arange(3.0), y, groups=1)
    assert y.tolist() == [0, 1, 2]


def test_bad_tensors_are_named():
    real, complex_ = vkt.ones(2), vkt.ones(2, dtype=vkt.complex64)
    with pytest.raises(TypeError, match=r"binding 0 \('x'\).*complex64"):
        copier("float")(complex_, real, groups=1)
    with pytest.raises(TypeError, match=r"binding 1 \('y'\).*complex"):
        copier("vec2")(complex_, real, groups=1)
    with pytest.raises(TypeError, match="declared as vec3"):
        copier("vec3")(real, vkt.ones(2), groups=1)
    with pytest.raises(vkt.UnsupportedError, match="not SPIR-V"):
        vkt.Kernel(copier("float")._specialize(None).compiled.shader.spirv)(real, real, groups=1)
    with pytest.raises(vkt.LimitError, match=r"binding 0 .*32 bits"):
        copier("float")(vkt.broadcast_to(real, (2**30, 2)), vkt.ones(2), groups=1)
