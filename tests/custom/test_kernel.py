"""vkt.Kernel on buffers: views, aliasing, constants, bad input and lifetimes."""

import gc
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest
from helpers import assert_same, counting, device_with, work_done
from strict_driver import Counting, Reversing

import vkt
from vkt._kernels.launch import plan

AXPY = """
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform P { float a; };
void main() {
    uint i = gl_GlobalInvocationID.x, n = x.length();
    if (i < n) y[i] += a * x[n - 1 - i];
}
"""
CONSTANTS = """
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int SHIFT = -1;
layout(constant_id = 2) const float SCALE = 0.5;
layout(constant_id = 5) const bool FLAG = false;
struct Pair { uint u; int i; };
layout(push_constant) uniform P {
    int shift; vec3 v; mat2x3 m; layout(row_major) mat2 r; float a[2]; Pair pair; bool b;
} p;
layout(set = 2, binding = 3) writeonly buffer I { int ints[]; };
layout(binding = 7) writeonly buffer F { float floats[]; };
void main() {
    int local = int(gl_WorkGroupSize.x);
    int i[] = {p.shift, int(p.pair.u), p.pair.i, int(p.b), SHIFT, int(FLAG), local};
    vec3 mv = p.m * vec2(1, 10);
    vec2 rv = p.r * vec2(1, 10);
    float f[] = {p.v.x, p.v.y, p.v.z, mv.x, mv.y, mv.z, rv.x, rv.y, p.a[0], p.a[1], SCALE};
    for (int k = 0; k < 7; k++) ints[k] = i[k];
    for (int k = 0; k < 11; k++) floats[k] = f[k];
}
"""
UNIFORM = """
layout(local_size_x = 1) in;
layout(binding = 0) uniform U { vec2 scale; float bias[2]; } u;
layout(binding = 1) buffer Y { vec2 y; };
void main() { y = y * u.scale + vec2(u.bias[0], u.bias[1]); }
"""
# As Kompute's users write: no `readonly`, and every constant a float.
KOMPUTE = """
#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) buffer A { float a[]; };
layout(set = 0, binding = 1) buffer B { float b[]; };
layout(set = 0, binding = 2) buffer Out { float result[]; };
layout(push_constant) uniform P { float first; vec2 second; };
layout(constant_id = 0) const float ONE = 0;
layout(constant_id = 2) const uint TWO = 0;
void main() {
    uint i = gl_GlobalInvocationID.x;
    result[i] = a[i] * first + b[i] * second.y + ONE * TWO;
}
"""
PUSH = {
    "shift": 16777217,
    "v": (1, 2, 3),
    "m": np.arange(6).reshape(3, 2),
    "r": [[1, 2], [3, 4]],
    "a": [0.25, np.float32(7)],
    "pair": {"u": 2**32 - 1, "i": -(2**31)},
    "b": True,
}

kernel = cache(vkt.Kernel)

VIEWS = {
    "whole": lambda t: t,
    "aligned": lambda t: t[8:],
    "misaligned": lambda t: t.reshape(-1)[3:40],
    "transposed": lambda t: t.T,
    "backwards": lambda t: t[::-2, 1:],
    "empty": lambda t: t[3:3],
    "scalar": lambda t: t[2, 3, ...],
}


def axpy(x, y, a=2):
    kernel(AXPY)(x, y, threads=x.size, push=[a])


def reversed_(array):
    return array.reshape(-1)[::-1].reshape(array.shape)


@pytest.mark.parametrize("tag", [None, "minimum+staged"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_is_seen_row_major_and_nothing_else_changes(view, tag):
    x, y = counting((16, 8)), counting((16, 8)) * 100
    tx, ty = (vkt.asarray(a, device=device_with(tag)) for a in (x, y))
    axpy(view(tx), view(ty))
    view(y)[...] += 2 * reversed_(view(x))
    assert_same(ty, y)


def test_a_texture_is_no_buffer():
    with pytest.raises(
        TypeError, match=r"binding 0 .* is a buffer, but the tensor is a texture_2d"
    ):
        axpy(vkt.ones(8, storage_type="texture_2d"), vkt.ones(8))


def test_dense_aligned_rows_need_no_copy_and_are_planned_once():
    x, y = vkt.asarray(counting((20, 256))), vkt.zeros((20, 256))
    own, before = vkt.Kernel(AXPY), work_done(x.device)
    for row in range(20):
        own(x[row], y[row], threads=256, push={"a": row})
    assert work_done(x.device) == (before[0] + 20, *before[1:])
    assert len(own._specialize(None)._launches) == 1
    assert_same(y, counting((20, 256))[:, ::-1] * counting((20, 1)))


@pytest.mark.parametrize("key", [slice(64), slice(3, 67), slice(64, 128)])
def test_an_input_is_as_if_copied_first(key):
    host = counting((128,))
    t = vkt.asarray(host)
    axpy(t[key], t[:64])
    host[:64] += 2 * host[key][::-1]
    assert_same(t, host)


def test_outputs_overlap_only_as_the_same_view():
    both = kernel("""layout(local_size_x = 1) in;
        layout(binding = 0) buffer A { float a[]; };
        layout(binding = 1) buffer B { float b[]; };
        void main() { a[0] = 1; b[1] = 2; }""")
    t = vkt.zeros(6)
    both(t[::2], t[::2], groups=1)
    both(t[1::2], t[::2], groups=1)
    with pytest.raises(ValueError, match=r"binding 0 .* and binding 1 .* overlap"):
        both(t[1:], t[:-1], groups=1)
    assert t.tolist() == [1, 1, 2, 0, 0, 0]


def test_an_empty_tensor_has_length_zero():
    length = kernel("""layout(local_size_x = 1) in;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) buffer N { int n; };
        void main() { n = x.length(); }""")
    n, x = vkt.full(1, -1, dtype=vkt.int32), vkt.ones(70)
    for size in 0, 1, 67:
        length(x[:size], n, groups=1)
        assert n.tolist() == [size]


def test_a_write_to_bytes_leaves_their_neighbours():
    source = """#extension GL_EXT_shader_8bit_storage : require
        layout(local_size_x = 1) in;
        layout(binding = 0) buffer X { uint8_t x[]; };
        void main() { x[gl_WorkGroupID.x] = uint8_t(x.length()); }"""
    t = vkt.zeros(9, dtype=vkt.uint8)
    if not t.device.features.storage_8bit:
        with pytest.raises(vkt.UnsupportedError, match="storage_8bit"):
            kernel(source)(t, groups=1)
        return
    kernel(source)(t[:3], groups=3)
    kernel(source)(t[5:7], groups=2)
    assert t.tolist() == [3, 3, 3, 0, 0, 2, 2, 0, 0]


def run_constants(push=PUSH, spec=None):
    floats, ints = vkt.empty(11), vkt.empty(7, dtype=vkt.int32)
    kernel(CONSTANTS)(floats, ints, groups=1, push=push, spec=spec)
    return ints.tolist(), floats.tolist()


def test_constants_reach_their_declared_types():
    ints = [16777217, -1, -(2**31), 1]
    floats = [1, 2, 3, 10, 32, 54, 21, 43, 0.25, 7]
    assert run_constants() == ([*ints, -1, 0, 1], [*floats, 0.5])
    expected = [*ints, 16777217, 1, 4], [*floats, 3]
    flat = [16777217, 1, 2, 3, 0, 2, 4, 1, 3, 5, 1, 3, 2, 4, 0.25, 7, 2**32 - 1, -(2**31), 1]
    assert run_constants(flat, [4, 16777217, 3, True]) == expected
    named = {0: 4, "SHIFT": np.int64(16777217), 2: 3, "FLAG": np.True_}
    assert run_constants(list(PUSH.values()), named) == expected


def test_wide_constants():
    wide = kernel("""#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 1) in;
        layout(constant_id = 0) const uint64_t BIG = 0;
        layout(push_constant) uniform P { int small; int64_t big; double fine; };
        layout(binding = 0) buffer Y { int64_t y[]; };
        void main() { y[0] = big + small; y[1] = doubleBitsToInt64(fine); y[2] = int64_t(BIG); }""")
    y = vkt.zeros(3, dtype=vkt.int64)
    call = {"groups": 1, "push": [1, -(2**62) - 3, 0.1], "spec": [2**64 - 2]}
    if y.device.features.int64 and y.device.features.float64:
        wide(y, **call)
        assert y.tolist() == [-(2**62) - 2, np.float64(0.1).view("i8"), -2]
    with pytest.raises(vkt.UnsupportedError, match="int64"):
        wide(y.to(device=device_with("minimum")), **call)


@pytest.mark.parametrize(
    ("push", "spec", "error", "message"),
    [
        (None, None, TypeError, "push= is missing.*shift"),
        ({"shift": 1}, None, TypeError, "missing push constant 'v'"),
        (PUSH | {"extra": 1}, None, TypeError, "no push constant 'extra'"),
        (PUSH | {"shift": 2**31}, None, OverflowError, "'shift'"),
        (PUSH | {"shift": 1.5}, None, TypeError, "'shift'"),
        (PUSH | {"shift": "1"}, None, TypeError, "'shift'"),
        (PUSH | {"pair": [-1, 0]}, None, ValueError, "'pair.u'"),
        (PUSH | {"v": [1, 2]}, None, TypeError, "'v' is a vec3"),
        (PUSH | {"v": [1, 2, 1e39]}, None, OverflowError, r"'v\[2\]'"),
        (PUSH | {"m": np.ones((2, 3))}, None, TypeError, "'m'.* 3 rows of 2"),
        ([1, 2], None, TypeError, "got 2 values"),
        (PUSH, {"NONE": 1}, TypeError, "'NONE'.*SHIFT"),
        (PUSH, {"FLAG": 2}, OverflowError, "'FLAG'"),
        (PUSH, {"SHIFT": 1, 1: 2}, TypeError, "twice"),
        (PUSH, [1] * 5, TypeError, "got 5"),
        (PUSH, {0: 0}, (ValueError, vkt.CompileError), "local size"),
        (PUSH, {0: 2**20}, vkt.LimitError, "max_workgroup"),
    ],
)
def test_a_bad_constant_is_named(push, spec, error, message):
    before = work_done(vkt.device())
    with pytest.raises(error, match=message):
        run_constants(push, spec)
    assert work_done(vkt.device()) == before


def test_a_shader_for_kompute_runs_unchanged():
    t, result = vkt.arange(4.0), vkt.empty(3)
    for push in [2.0, 0.0, 10.0], np.float32([2, -1, 0, 10]):  # the second has the padding
        kernel(KOMPUTE)(t[1:], t[:-1], result, groups=[3, 1, 1], push=push, spec=[50.0, 0.0, 2.0])
        assert result.tolist() == [102, 114, 126]
    kernel(KOMPUTE)(vkt.broadcast_to(t[1], (3,)), t, result, groups=3, push=[1, 0, 1])
    assert result.tolist() == [1, 2, 3]


def test_the_parts_for_another_executor():
    specialization = kernel(KOMPUTE)._specialize({"TWO": 3})
    assert specialization.constants == {2: struct.pack("<I", 3)}
    assert specialization.push.pack({"first": 1, "second": (2, 3)}) == struct.pack(
        "<f4x2f", 1, 2, 3
    )
    assert [binding.written for binding in specialization.descriptors] == [False, False, True]
    y = vkt.zeros(2)
    vkt.Kernel(specialization.compiled.shader.spirv)(y + 1, y + 2, y, groups=2, push=[1, 0, 1])
    assert y.tolist() == [3, 3]


@pytest.mark.parametrize("tag", [None, "minimum+staged"])
def test_a_uniform_block_takes_values_or_a_tensor(tag):
    y = vkt.ones(2, device=device_with(tag))
    kernel(UNIFORM)({"scale": [2, 3], "bias": [10, 20]}, y, groups=1)
    kernel(UNIFORM)([1, 2, 100, 200], y, groups=1)
    block = vkt.zeros(12, device=y.device)
    block[:2], block[4::4] = -1, 1
    kernel(UNIFORM)(block, y, groups=1)
    assert y.tolist() == [-111, -245]
    with pytest.raises(TypeError, match=r"missing binding 0 \('u'\) member 'bias'"):
        kernel(UNIFORM)({"scale": [2, 3]}, y, groups=1)
    with pytest.raises(ValueError, match=r"binding 0 .* at least 48 bytes"):
        kernel(UNIFORM)(block[:4], y, groups=1)


def test_an_array_of_descriptors_takes_a_list():
    joined = kernel("""layout(local_size_x = 1) in;
        layout(binding = 0) buffer X { vec2 x[]; } parts[3];
        void main() { parts[2].x[0] = parts[0].x[0] + parts[1].x[0]; }""")
    t = vkt.asarray(counting((3, 2)))
    joined([t[0], t[1], t[2]], groups=1)
    assert t.tolist()[2] == [2, 4]
    with pytest.raises(TypeError, match="list of 3"):
        joined(t, groups=1)
    with pytest.raises(ValueError, match="vec2, 8 bytes apart"):
        joined([t[0], t[1], vkt.ones(3)], groups=1)


def test_threads_round_up_on_each_axis():
    grid = kernel("""layout(local_size_x = 4, local_size_y = 2) in;
        layout(binding = 0) buffer N { uvec3 n; };
        void main() { if (gl_GlobalInvocationID == uvec3(0)) n = gl_NumWorkGroups; }""")
    n = vkt.zeros(3, dtype=vkt.uint32)
    for size, expected in [
        ({"threads": (9, 4, 3)}, [3, 2, 3]),
        ({"threads": np.int64(4)}, [1, 1, 1]),
        ({"groups": [5, 2]}, [5, 2, 1]),
        ({"threads": (7, 0)}, [5, 2, 1]),
    ]:
        grid(n, **size)
        assert n.tolist() == expected


def test_bad_arguments_raise_before_any_work():
    small = device_with("minimum")
    x, y = vkt.ones(16, device=small)[::2], vkt.ones(8, device=small)
    ints, elsewhere = y.view(vkt.int32), vkt.ones(8, device=device_with("staged"))
    consumed = y.copy()
    consumed.create_view((8,), consume=True)
    huge = vkt.broadcast_to(y[0], (2**25 + 1,))
    before = work_done(small)
    for arguments, size, error, message in [
        ((x,), {"threads": 8}, TypeError, r"no argument for binding 1 \('y'\)"),
        ((x, y, y), {"threads": 8}, TypeError, "got 3 arguments"),
        ((x, np.ones(8, "f4")), {"threads": 8}, TypeError, r"binding 1 .*vkt\.asarray"),
        ((x, ints), {"threads": 8}, TypeError, r"binding 1 .*float32.*int32.*\.view"),
        ((x, elsewhere), {"threads": 8}, ValueError, "cannot mix devices"),
        ((x, consumed), {"threads": 8}, ValueError, "consumed"),
        ((x, huge[:8]), {"threads": 8}, ValueError, "binding 1 .*broadcast"),
        ((huge, y), {"threads": 8}, vkt.LimitError, "binding 0 .*max_storage_buffer_range"),
        ((x, y), {}, TypeError, "threads= or groups="),
        ((x, y), {"threads": 8, "groups": 1}, TypeError, "threads= or groups="),
        ((x, y), {"threads": -1}, ValueError, "negative"),
        ((x, y), {"threads": 8.0}, TypeError, "integer"),
        ((x, y), {"groups": (1, 1, 1, 1)}, ValueError, "one to three"),
        ((x, y), {"threads": 8 * 65535 + 1}, vkt.LimitError, "max_workgroup_count"),
    ]:
        with pytest.raises(error, match=message):
            kernel(AXPY)(*arguments, push=[1], **size)
    assert work_done(small) == before


def test_only_conflicts_get_barriers(monkeypatch):
    x, outputs = vkt.ones(8), [vkt.zeros(8) for _ in range(3)]
    driver = Reversing().install(monkeypatch)
    before = x.device.stats().barriers
    for a, y in enumerate(outputs):
        axpy(x, y, a)
    assert x.device.stats().barriers == before
    axpy(outputs[2], x)  # after a write to its input, and after reads of its output
    kernel(UNIFORM)(vkt.concat([x, x]), outputs[1][:2], groups=1)
    assert [t.tolist()[0] for t in (x, *outputs)] == [5, 0, 10, 2]
    assert driver.reordered >= 2


def test_many_calls_make_several_submits():
    x, y = vkt.ones(2**16), vkt.zeros(2**16)
    before = x.device.stats().submits
    for _ in range(100):
        axpy(x, y)
    assert x.device.stats().submits >= before + 3
    assert_same(y, np.full(2**16, 200, "f4"))


def test_a_launch_can_be_recorded_again_on_other_operands(monkeypatch):
    x, y, other, seen = vkt.ones(8), vkt.zeros(8), vkt.ones(8), []
    monkeypatch.setattr(plan, "watchers", [lambda *launch: nullcontext(seen.append(launch))])
    axpy(x, y)
    [(runtime, steps, operands)] = seen
    assert [(step.pipeline.name, step.written) for step in steps] == [("kernel", (1,))]
    plan.launch(runtime, steps, [y._operand, other._operand, operands[-1]])
    assert other.tolist() == [5] * 8


def test_threads_share_a_kernel():
    def work(k):
        y = vkt.zeros(k + 1)
        for _ in range(50):
            axpy(vkt.ones(k + 1), y, k)
        return y.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [[50 * k] * (k + 1) for k in range(8)]


def test_pipelines_go_with_their_kernel_but_not_before_their_commands(monkeypatch):
    x, y = vkt.ones(8), vkt.zeros(8)
    gc.collect()
    driver = Counting().install(monkeypatch)
    own = vkt.Kernel(AXPY)
    own(x, y, threads=8, push=[3])
    del own
    x.device._runtime.deletion_queue.collect()
    assert driver.live["ComputePipelines"] + driver.live["Pipeline"] == 1
    vkt.synchronize()
    assert driver.live["ComputePipelines"] + driver.live["Pipeline"] == 0
    assert not any(n for kind, n in driver.live.items() if "Layout" in kind or "Template" in kind)
    assert y.tolist() == [3] * 8


FILE = """layout(local_size_x = 1) in;
#include "value.glsl"
layout(binding = 0) buffer Y { int y; };
void main() { y = VALUE * SIGN; }
"""


@pytest.mark.parametrize("watching", [True, False])
def test_a_file_reloads_and_keeps_its_last_good_version(tmp_path, watching):
    main, include = tmp_path / "set it.comp", tmp_path / "value.glsl"
    main.write_text(FILE)
    include.write_text("#define VALUE 1")
    own = vkt.Kernel(main, defines={"SIGN": -1}, reload=watching)
    y = vkt.zeros(1, dtype=vkt.int32)

    def value():
        own(y, groups=1)
        return y.item()

    def refresh():
        return value() if watching else own.reload()

    assert (own.name, value()) == ("set it", -1)
    include.write_text("#define VALUE 2")
    assert value() == (-2 if watching else -1)
    assert refresh()
    include.write_text("#define VALUE oops")
    with pytest.warns(RuntimeWarning, match=r"(?s)last good.*set it.comp:4.*oops"):
        refresh()
    assert value() == -2
    main.unlink()
    with pytest.warns(RuntimeWarning, match="last good"):
        refresh()
    main.write_text(FILE)
    include.write_text("#define VALUE 3")
    refresh()
    assert value() == -3


def test_a_kernel_is_pickled_as_its_source():
    y = vkt.zeros(2)
    axpy(y + 1, y)
    pickle.loads(pickle.dumps(kernel(AXPY)))(y + 1, y, threads=2, push=[1])
    assert y.tolist() == [5, 5]


def test_only_a_file_reloads():
    with pytest.raises(ValueError, match="from a file"):
        vkt.Kernel(AXPY, reload=True)
    with pytest.raises(ValueError, match="from a file"):
        kernel(AXPY).reload()


def test_an_unused_binding_takes_none_and_counts_against_no_limit():
    spare = "".join(f"layout(binding = {n}) buffer S{n} {{ float s{n}; }};" for n in range(1, 40))
    first = kernel(f"""layout(binding = 0) buffer X {{ float x; }}; {spare}
        layout(binding = 40) uniform sampler2D pictures[2];
        layout(set = 40, binding = 0) uniform U {{ float u; }};
        void main() {{ x += 1; }}""")
    x = vkt.zeros(1, device=device_with("minimum"))
    first(*[x] * 40, None, [2], groups=1)
    first(x, *[None] * 41, groups=1)
    assert x.tolist() == [2]
    with pytest.raises(TypeError, match=r"no argument for set 40, binding 0.*None will do"):
        first(x, *[None] * 40, groups=1)
    with pytest.raises(TypeError, match=r"binding 0 .*not NoneType"):
        first(*[None] * 42, groups=1)
    with pytest.raises(TypeError, match=r"binding 1 .*int32"):
        first(x, x.view(vkt.int32), *[None] * 40, groups=1)


def test_a_run_time_index_into_bindings_needs_its_feature():
    each = kernel("""layout(constant_id = 0) const int N = 2;
        layout(binding = 0) buffer X { uint x; } parts[N];
        void main() { parts[gl_WorkGroupID.x].x = 7; }""")
    for device in device_with(), device_with("raspberry-pi-5"):
        x = vkt.zeros(1, dtype=vkt.uint32, device=device)
        able = "shaderStorageBufferArrayDynamicIndexing" in device.features.vulkan
        refused = pytest.raises(vkt.UnsupportedError, match="descriptor_array_indexing")
        with nullcontext() if able else refused:
            each([x], groups=1, spec={"N": 1})
        assert x.tolist() == [7 * able]
    assert not able


def test_every_device_has_std430_uniform_blocks_and_one_member_structs_unwrap():
    wrapped = kernel("""#extension GL_EXT_scalar_block_layout : require
        struct Taps { float data[3]; };
        struct Options { Taps taps; float scale; };
        layout(binding = 0, std430) uniform U { Options options; };
        layout(binding = 1) buffer Y { float y; };
        void main() { y += options.scale * options.taps.data[2]; }""")
    y = vkt.zeros(1, device=device_with("minimum"))
    wrapped({"options": {"taps": {"data": [1, 2, 3]}, "scale": 1}}, y, groups=1)
    wrapped({"taps": np.array([1, 2, 3]), "scale": 10}, y, groups=1)
    assert y.tolist() == [33]
    with pytest.raises(TypeError, match="no member 'gain'; 'options' has taps, scale"):
        wrapped({"gain": 1}, y, groups=1)


def test_rows_of_three_are_no_padded_vec3s():
    second = kernel("layout(binding = 0) buffer X { vec3 x[]; }; void main() { x[1] = vec3(1); }")
    with pytest.raises(ValueError, match=r"vec3, 16 bytes apart.*rows have 3"):
        second(vkt.zeros((4, 3)), groups=1)
    x = vkt.zeros((3, 4))
    second(x, groups=1)
    assert x.tolist()[1][:3] == [1, 1, 1]


def test_a_compiled_file_has_the_name_of_its_source(tmp_path):
    path = tmp_path / "axpy.comp.spv"
    path.write_bytes(kernel(AXPY)._specialize(None).compiled.shader.spirv)
    assert vkt.Kernel(path).name == "axpy"
