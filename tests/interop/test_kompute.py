"""The bridge to Kompute, and Kompute's shaders in vkt."""

import gc

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    PLACEMENTS,
    assert_same,
    cases,
    confirm_absent,
    counting,
    random_array,
    run,
    run_python,
)

import vkt
from vkt._compiler import glslang
from vkt.kompute import from_kp, to_kp

HELD = [np.dtype(name) for name in ("?", "i4", "u4", "f4", "f8")]
VIEWS = {
    "whole": lambda x: x,
    "strided": lambda x: x[1:, ::-2, 1:4],
    "transposed": lambda x: x.T,
    "element": lambda x: x[1, 2, 3, ...],
}
X = "layout(binding = 0) buffer X { float x[]; };"

# As Kompute's users write them: floats for everything, no `readonly`, a gap in the ids, padding.
KOMPUTE_STYLE = """#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) buffer A { float a[]; };
layout(set = 0, binding = 1) buffer B { float b[]; };
layout(constant_id = 0) const float width = 0;
layout(constant_id = 2) const float shift = 0;
layout(push_constant) uniform Push { float scale; vec2 weights; } p;
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    uint i = at.y * uint(width) + at.x;
    b[i] = a[i] * p.scale + p.weights.x * at.x + p.weights.y * at.y + shift;
}
"""


def kernel(declarations, body="", **options):
    return vkt.Kernel(f"{declarations}\nvoid main() {{ {body} }}", **options)


def compiled(folder, source, *flags):
    (folder / "shader.comp").write_text(source)
    result = run(glslang.find(), "-V", *flags, "-o", folder / "out.spv", folder / "shader.comp")
    assert result.returncode == 0, result.stdout
    return (folder / "out.spv").read_bytes()


@pytest.fixture(scope="module")
def opened():
    import kp

    names = [device["device_name"] for device in kp.Manager().list_devices()]
    manager = kp.Manager(names.index(vkt.device().name))
    yield kp, manager
    gc.collect()
    manager.destroy()


@pytest.fixture
def kp(opened):
    return opened[0]


@pytest.fixture
def manager(opened):
    return opened[1]


@pytest.fixture(params=["vkt", pytest.param("kompute", marks=pytest.mark.kompute)])
def call(request):
    """Runs a kernel on one executor or the other, which must give the same."""
    if request.param == "vkt":
        return lambda kernel, *arguments, **options: kernel(*arguments, **options)
    manager = request.getfixturevalue("manager")
    return lambda *arguments, **options: vkt.kompute.run(manager, *arguments, **options)


def test_without_kp_the_bridge_says_how_to_get_it():
    output = run_python("""
        import sys, vkt
        assert "kompute" in dir(vkt) and "vkt.kompute" not in sys.modules
        functions = vkt.kompute.to_kp, vkt.kompute.run, lambda *_: vkt.kompute.from_kp(None)
        assert "kp" not in sys.modules
        sys.modules["kp"] = None
        for function in functions:
            try:
                function(None, None)
            except ImportError as error:
                print(error)
    """)
    assert output.count("pip install 'vkt[kompute]'") == 3


@pytest.mark.kompute
class TestTensors:
    @pytest.mark.parametrize(
        ("dtype", "placement", "view", "tensor_type"),
        cases(
            HELD,
            PLACEMENTS,
            VIEWS,
            ["device", "host"],
            count=20,
            full_count=60,
            where=lambda dtype, placement, *_: placement.holds(dtype),
        ),
    )
    def test_every_bit_goes_there_and_back(self, rng, manager, dtype, placement, view, tensor_type):
        if confirm_absent(vkt.device(), dtype):
            return
        host = random_array(rng, (3, 5, 7), dtype)
        theirs = to_kp(manager, VIEWS[view](placement.upload(host)), tensor_type=tensor_type)
        expected = VIEWS[view](host).ravel()
        assert theirs.tensor_type().name == tensor_type
        assert_same(theirs.data(), expected)
        assert_same(from_kp(theirs), expected)
        if tensor_type == "device":
            theirs.data()[:] = 0  # so that what comes back is the device's
        assert_same(from_kp(theirs, sync=manager), expected)

    def test_both_directions_copy(self, kp, manager):
        ours = vkt.asarray(counting((4,)))
        theirs = to_kp(manager, ours, tensor_type=kp.TensorTypes.host)
        back = from_kp(theirs, device="minimum")
        theirs.data()[:] = 9
        theirs.destroy()
        assert back.device is vkt.device("minimum")
        assert ours.tolist() == back.tolist() == [0, 1, 2, 3]

    def test_a_tensor_that_was_never_synced_keeps_its_data(self, manager):
        theirs = manager.tensor([1, 2, 3])
        assert from_kp(theirs).tolist() == theirs.data().tolist() == [1, 2, 3]

    @pytest.mark.parametrize("dtype", [d for d in DTYPES if d not in HELD and d != "c16"], ids=str)
    def test_no_dtype_is_converted(self, manager, dtype):
        with pytest.raises(vkt.UnsupportedError, match=f"is {dtype}, .* only bool, int32.*astype"):
            to_kp(manager, vkt.empty(4, dtype=dtype))

    def test_bad_input(self, kp, manager):
        x = vkt.ones(3)
        with pytest.raises(ValueError, match="no empty tensors"):
            to_kp(manager, x[:0])
        with pytest.raises(vkt.LimitError, match="under 4 GiB"):
            to_kp(manager, vkt.broadcast_to(x[0], (2**30,)))
        for tensor_type in "gpu", kp.TensorTypes.storage:
            with pytest.raises(ValueError, match="'device' or 'host'"):
                to_kp(manager, x, tensor_type=tensor_type)
        with pytest.raises(vkt.UnsupportedError, match="storage tensor"):
            from_kp(manager.tensor([1], kp.TensorTypes.storage))
        with pytest.raises(TypeError, match=r"kp\.Manager, not vTensor"):
            to_kp(x, manager)
        with pytest.raises(TypeError, match="vTensor, not ndarray"):
            to_kp(manager, x.numpy())
        with pytest.raises(TypeError, match=r"kp\.Tensor, not vTensor"):
            from_kp(x)
        with pytest.raises(TypeError, match=r"kp\.Manager, not bool"):
            from_kp(manager.tensor([1]), sync=True)

    def test_a_destroyed_manager_is_an_error(self, kp):
        manager, x = kp.Manager(), vkt.ones(3)
        theirs = to_kp(manager, x)
        manager.destroy()
        with pytest.raises(ValueError, match="destroyed"):
            from_kp(theirs, sync=manager)
        with pytest.raises(RuntimeError, match="device is null"):
            to_kp(manager, x)
        with pytest.raises(RuntimeError, match="device is null"):
            vkt.kompute.run(manager, kernel(X, "x[0] = 1;"), x, threads=1)


class TestBothExecutors:
    def test_mixed_constants_arrive_bit_for_bit(self, call):
        shader = kernel(
            """
            layout(binding = 0) buffer Out { uint words[]; };
            layout(push_constant) uniform Push { int i; float f; uvec3 v; bool b; } p;
            layout(constant_id = 0) const int I = 1;
            layout(constant_id = 1) const float KEPT = 0.1;
            layout(constant_id = 3) const uint U = 1;
            layout(constant_id = 4) const bool B = false;
            layout(constant_id = 5) const float F = 1;
            layout(constant_id = 9) const int LAST = -7;
            """,
            """
            uint all[] = uint[](p.i, floatBitsToUint(p.f), p.v.x, p.v.y, p.v.z, uint(p.b),
                I, floatBitsToUint(KEPT), U, uint(B), floatBitsToUint(F), LAST);
            words[gl_WorkGroupID.x] = all[gl_WorkGroupID.x];
            """,
        )
        # As floats, these would be a signalling NaN, a subnormal and a NaN with a payload.
        vector = [0x7F800001, 1, 0xFFFFFFFF]
        push = {"i": 2**24 + 1, "f": -0.0, "v": vector, "b": True}
        pushed = [2**24 + 1, 2**31, *vector, 1]
        tenth, one = np.float32([0.1, 1]).view("u4").tolist()
        out = vkt.zeros(12, dtype=vkt.uint32)
        call(shader, out, groups=12, push=push, spec={"I": -3, "U": vector[0], 4: True, "F": -2})
        assert out.tolist() == [*pushed, 2**32 - 3, tenth, vector[0], 1, 0xC0000000, 2**32 - 7]
        call(shader, out, groups=12, push=push)
        assert out.tolist() == [*pushed, 1, tenth, 1, 0, one, 2**32 - 7]

    @pytest.mark.parametrize("placement", [BUFFER, PLACEMENTS[2]], ids=str)
    def test_views_threads_and_gaps_between_bindings(self, rng, call, placement):
        shader = kernel(
            """
            layout(local_size_x_id = 0) in;
            layout(binding = 1) buffer A { int a[]; };
            layout(binding = 3) buffer B { int b[]; };
            """,
            "uint i = gl_GlobalInvocationID.x; if (i < b.length() - 1) b[i] ^= a[i];",
        )
        a, b = random_array(rng, (2, 3, 5, 4), "i4")
        x, y = placement.upload(a), placement.upload(b)
        call(shader, x[:, ::-1, 1].T, y[:, :, 2], threads=15, spec=[4])
        b[:, :, 2] ^= np.append(a[:, ::-1, 1].T.ravel()[:-1], np.int32(0)).reshape(3, 5)
        assert_same(y, b)
        assert_same(x, a)

    def test_arguments_that_overlap(self, call):
        shader = kernel(
            f"{X} layout(binding = 1) buffer Y {{ float y[]; }};"
            "layout(binding = 2) buffer Z { float z[]; };",
            "y[0] = x[1]; z[1] = x[0];",
        )
        t = vkt.asarray([1.0, 2.0, 3.0])
        call(shader, t, t, t[:], groups=1)
        assert t.tolist() == [2, 1, 3]
        with pytest.raises(ValueError, match="overlap"):
            call(shader, t, t[:2], t[1:], groups=1)

    def test_no_groups_is_no_work(self, call):
        shader, t = kernel(X, "x[0] = 1;"), vkt.zeros(3)
        for groups in 0, (1, 0):
            call(shader, t, groups=groups)
        call(shader, t[:0], threads=0)
        assert t.tolist() == [0, 0, 0]

    def test_files_includes_defines_and_reloading(self, call, tmp_path):
        (tmp_path / "value.glsl").write_text("const float value = 2;")
        main = tmp_path / "main.comp"
        main.write_text(f'#include "value.glsl"\n{X}\nvoid main() {{ x[0] = value * SCALE; }}')
        shader, t = vkt.Kernel(main, defines={"SCALE": 3}, reload=True), vkt.zeros(2)
        call(shader, t, groups=1)
        (tmp_path / "value.glsl").write_text("const float value = 5;")
        call(shader, t[1:], groups=1)
        assert t.tolist() == [6, 15]

    def test_subgroups_and_printf(self, call):
        shader = kernel(
            f"#extension GL_KHR_shader_subgroup_basic : require\n{X}",
            'if (subgroupElect()) x[0] = 4; if (x[1] > 0) printf("%f", x[1]);',
        )
        t = vkt.zeros(2)
        call(shader, t, groups=1)
        assert t.tolist() == [4, 0]

    def test_bad_calls_change_nothing(self, call):
        shader, t = kernel(X, "x[0] = 1;"), vkt.zeros(3)
        with pytest.raises(TypeError, match="no argument for binding 0"):
            call(shader, groups=1)
        with pytest.raises(TypeError, match="holds float32, but the tensor is int32"):
            call(shader, t.view("i4"), groups=1)
        with pytest.raises(TypeError, match="threads= or groups="):
            call(shader, t)
        with pytest.raises(vkt.LimitError, match="max_workgroup_count"):
            call(shader, t, groups=(1, 1, 2**32))
        assert t.tolist() == [0, 0, 0]


class TestKomputesShaders:
    """The same SPIR-V and the same lists, given to each library's own interface."""

    workgroup, spec, push = (4, 3, 1), (4.0, 99.0, 0.5), (2.0, 99.0, 100.0, 1000.0)
    a = counting((3, 4))
    expected = np.float32(2 * a + 100 * np.arange(4) + 1000 * np.arange(3)[:, None] + 0.5)

    @pytest.mark.parametrize("form", ["glsl", "spirv"])
    def test_as_a_kernel(self, call, tmp_path, form):
        shader = vkt.Kernel(KOMPUTE_STYLE if form == "glsl" else compiled(tmp_path, KOMPUTE_STYLE))
        a, b = vkt.asarray(self.a), vkt.zeros((3, 4))
        call(shader, a, b, groups=self.workgroup, spec=[*self.spec], push=[*self.push])
        assert_same(b, self.expected)

    @pytest.mark.kompute
    def test_in_kompute_alone(self, kp, manager, tmp_path):
        tensors = [manager.tensor(x, kp.TensorTypes.host) for x in (self.a, np.zeros(12))]
        spirv = compiled(tmp_path, KOMPUTE_STYLE)
        algorithm = manager.algorithm(tensors, spirv, self.workgroup, [*self.spec], [*self.push])
        manager.sequence().eval(kp.OpAlgoDispatch(algorithm))
        assert_same(tensors[1].data().reshape(3, 4), self.expected)


@pytest.mark.kompute
class TestRun:
    def test_vkt_does_not_run_the_shader(self, manager):
        shader, t = kernel(X, "x[0] += 1;", name="mine"), vkt.zeros(1)
        with vkt.profile() as profile:
            vkt.kompute.run(manager, shader, t, groups=1)
        assert t.tolist() == [1]
        assert "mine" not in {event.name for event in profile.events}

    @pytest.mark.parametrize(
        ("declarations", "body", "message"),
        [
            ("layout(binding = 0) uniform U { float u; };", "", "is a uniform buffer"),
            ("layout(binding = 0, rgba32f) uniform image2D i;", "", "is a storage image"),
            ("layout(set = 1, binding = 0) buffer X { float x[]; };", "", "not in set 0"),
            ("layout(binding = 0) buffer X { float x[]; } xs[2];", "", "array of descriptors"),
            ("#include <vkt.glsl>\nTENSOR_IN(0, float, x);", "", r"tensor of vkt\.glsl"),
            (X, "x[0] = float(double(x[0]) / 3);", "Float64.*no device feature"),
            (
                "#extension GL_EXT_scalar_block_layout : require\n"
                "layout(binding = 0, scalar) buffer X { vec3 x[]; };",
                "x[1] = x[0];",
                "scalar_block_layout",
            ),
        ],
        ids=["uniform", "image", "set", "array", "tensor", "double", "scalar"],
    )
    def test_what_kompute_cannot_run(self, manager, declarations, body, message):
        with pytest.raises(vkt.UnsupportedError, match=f"cannot run on Kompute.*{message}"):
            vkt.kompute.run(manager, kernel(declarations, body), vkt.zeros(6), groups=1)

    @pytest.mark.parametrize(
        ("flags", "message"),
        [
            ("--target-env vulkan1.2", r"SPIR-V 1\.5.*vulkan1\.1"),
            ("-e other --source-entrypoint main", "entry point is 'other'"),
        ],
    )
    def test_spirv_that_kompute_cannot_run(self, manager, tmp_path, flags, message):
        spirv = compiled(tmp_path, f"#version 450\n{X} void main() {{}}", *flags.split())
        with pytest.raises(vkt.UnsupportedError, match=message):
            vkt.kompute.run(manager, vkt.Kernel(spirv), vkt.zeros(1), groups=1)

    def test_an_empty_argument_is_named(self, manager):
        with pytest.raises(ValueError, match=r"binding 0 \('x'\) is empty"):
            vkt.kompute.run(manager, kernel(X, "x[0] = 1;"), vkt.zeros(0), groups=1)
