"""Arguments by name, buffer references, indirect dispatch, and the reflection."""

import pickle

import numpy as np
import pytest
from helpers import device_with

import vkt

SCALE = """
    layout(local_size_x = 2) in;
    layout(constant_id = 2) const float FACTOR = 0.1;
    layout(binding = 0) readonly buffer Input { float data[]; } source;
    layout(binding = 1) buffer Spare { float spare[]; };
    layout(binding = 2) writeonly buffer Output { float data[]; } target;
    void main() {
        uint i = gl_GlobalInvocationID.x + gl_NumWorkGroups.x * 2 * gl_WorkGroupID.y;
        target.data[i] = FACTOR * source.data[i];
    }
"""


def test_arguments_go_by_the_names_of_variables_and_blocks():
    kernel, x, y = vkt.Kernel(SCALE), vkt.arange(4.0), vkt.zeros(4)
    kernel(target=y, Input=x, threads=4, spec=[2])
    assert y.tolist() == [0, 2, 4, 6]
    kernel(x, Output=y, threads=4, spec=[3])
    assert y.tolist() == [0, 3, 6, 9]
    for arguments, named, message in [
        ((x,), {"source": x}, r"\('source'\) is given twice"),
        ((), {"source": x}, r"no argument for binding 2 \('target'\)"),
        ((x,), {"data": y}, "'data' is in binding 0 .* by position"),
        ((x,), {"targe": y}, r"no binding 'targe'; the shader has .*\('target'\)"),
    ]:
        with pytest.raises(TypeError, match=message):
            kernel(*arguments, **named, threads=4)


@pytest.mark.parametrize("spec", [{0: 7, 2: 5, 9: 1.5}, [7, 7, 5, 7]])
def test_removed_constants_are_ignored_on_request(spec):
    x, y = vkt.ones(2), vkt.zeros(2)
    with pytest.raises(TypeError, match="strict_spec=False"):
        vkt.Kernel(SCALE)(x, None, y, threads=2, spec=spec)
    lenient = pickle.loads(pickle.dumps(vkt.Kernel(SCALE, strict_spec=False)))
    lenient(x, None, y, threads=2, spec=spec)
    assert y.tolist() == [5, 5]
    with pytest.raises(TypeError, match="no specialization constant 'FACTRO'"):
        lenient(x, None, y, threads=2, spec={"FACTRO": 1})


@pytest.mark.parametrize(
    ("option", "value", "kind"),
    [
        ("checks", "race", ValueError),
        ("checks", True, ValueError),
        ("language", "cuda", ValueError),
        ("entry", None, TypeError),
        ("include_dirs", 3, TypeError),
        ("subgroup_size", 12, ValueError),
        ("subgroup_size", 8.0, TypeError),
    ],
)
def test_a_bad_option_is_named(option, value, kind):
    with pytest.raises(kind, match=option):
        vkt.Kernel(SCALE, **{option: value})


def test_the_reflection_describes_the_interface():
    reflection = pickle.loads(pickle.dumps(vkt.Kernel(SCALE).reflection))
    assert reflection.local_size == (2, 1, 1)
    assert [(b.name, b.readonly, b.used) for b in reflection.bindings] == [
        ("source", True, True),
        ("spare", False, False),
        ("target", False, True),
    ]
    assert reflection.bindings[0].members[0].stride == 4
    assert [(each.id, each.name, each.default) for each in reflection.spec] == [(2, "FACTOR", 0.1)]
    assert "set 0, binding 2 (target): storage buffer, writeonly" in str(reflection)
    [tensor] = vkt.Kernel(
        "#include <vkt.glsl>\nTENSOR_IN(0, int, x);\nvoid main() {}"
    ).reflection.bindings
    assert (tensor.name, tensor.kind, tensor.type) == ("x", "tensor", "int")


@pytest.mark.parametrize("transform", [lambda f: f, vkt.jit], ids=["plain", "jit"])
def test_an_indirect_dispatch_takes_its_counts_on_the_device(transform):
    kernel, x = vkt.Kernel(SCALE), vkt.arange(1.0, 9.0)

    @transform
    def run(halves):
        y = vkt.zeros(8)
        kernel(x, None, y, groups=(halves // 2)[::-1], spec=[1])
        return y

    for counts in [1, 1, 3], [1, 2, 2], [0, 1, 1]:
        before = vkt.device().stats().bytes_downloaded
        y = run(2 * vkt.asarray(counts, dtype=vkt.uint32))
        assert vkt.device().stats().bytes_downloaded == before
        done = 2 * np.prod(counts)
        assert y.tolist() == [*range(1, done + 1), *[0] * (8 - done)]


def test_indirect_counts_past_the_limit_run_nothing_and_raise_at_the_next_wait():
    with device_with("minimum"):
        kernel, y = vkt.Kernel(SCALE), vkt.zeros(4)
        kernel(vkt.ones(4), None, y, groups=vkt.asarray([1, 65536, 1], dtype=vkt.uint32))
        with pytest.raises(vkt.LimitError, match=r"did not run.*max_workgroup_count"):
            vkt.synchronize()
        assert not y.any()
        with pytest.raises(vkt.LimitError):  # other tensors are read at once
            kernel(vkt.ones(4), None, y, groups=vkt.asarray([1, 65536, 1]))
        with pytest.raises(TypeError, match="either threads= or groups="):
            kernel(y, None, y, threads=1, groups=vkt.ones(3, dtype=vkt.uint32))


REFERENCES = """#version 460
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) readonly buffer In { vec2 v[]; };
    layout(buffer_reference) buffer Out { vec2 v[]; };
    layout(buffer_reference) readonly buffer Table { uint count; In terms[]; };
    layout(push_constant) uniform Push { float scale; In x; Out y; };
    layout(binding = 0) uniform More { Table table; };
    void main() {
        uint i = gl_GlobalInvocationID.x;
        vec2 sum = x.v[i];
        for (uint k = 0; k < table.count; k++) sum += table.terms[k].v[i];
        y.v[i] = scale * sum;
    }
"""


def zero_term():
    return {"table": {"count": 1, "terms": [vkt.zeros(8)]}}


@pytest.mark.parametrize("transform", [lambda f: f, vkt.jit], ids=["plain", "jit"])
def test_tensors_are_the_values_of_references(transform, rng):
    kernel = vkt.Kernel(REFERENCES)

    @transform
    def run(x, y, scale):
        terms = [x[1:7] * 2, x[::-1][:6]]
        more = {"table": {"count": len(terms), "terms": terms}}
        kernel(more, threads=3, push={"scale": scale, "x": x[1:7], "y": y[::2]})
        return y + 1

    for scale in 1.0, 2.0, 3.0:
        x, y = rng.integers(9, size=8).astype("f4"), np.full(12, -1, "f4")
        result = run(vkt.asarray(x), vkt.asarray(y), scale)
        y[::2] = scale * (3 * x[1:7] + x[::-1][:6])
        np.testing.assert_array_equal(result.numpy(), y + 1)


def test_a_reference_is_ordered_and_copied_as_a_binding_is():
    kernel, x, more = vkt.Kernel(REFERENCES), vkt.arange(12.0), zero_term()
    kernel(more, threads=4, push=[1, x[:8], x[4:]])
    assert x.tolist() == [0, 1, 2, 3, *range(8)]
    a, b, c = vkt.ones(4), vkt.zeros(4), vkt.zeros(4)
    vkt.synchronize()
    before = vkt.device().stats().barriers
    kernel(more, threads=2, push=[2, a, b])
    kernel(more, threads=2, push=[3, b, c])
    assert vkt.device().stats().barriers > before
    assert c.tolist() == [6] * 4


def test_a_wrong_reference_is_refused_before_anything_runs():
    kernel, x, more = vkt.Kernel(REFERENCES), vkt.ones(4), zero_term()
    for push, kind, message in [
        ([1, x.astype("i4"), x], TypeError, "push constant 'x' holds float32"),
        ([1, x[:3], x.copy()], ValueError, "push constant 'x' is an array of vec2"),
        ([1, x, vkt.broadcast_to(x[0], (4,))], ValueError, "'y' may be written"),
        ({"scale": 1, "x": x, "y": [[1, 2]]}, TypeError, "takes a vTensor and not host values"),
        ([1, x, x.to(device=device_with("staged"))], ValueError, "cannot mix devices"),
    ]:
        before = vkt.device().stats().dispatches
        with pytest.raises(kind, match=message):
            kernel(more, threads=1, push=push)
        assert vkt.device().stats().dispatches == before


@pytest.mark.parametrize("type_", ["uvec2", "uint64_t"])
def test_an_integer_that_is_cast_to_a_reference_takes_a_tensor(type_):
    source = """
        #extension GL_EXT_buffer_reference_uvec2 : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(buffer_reference) buffer Floats { float at[]; };
        layout(buffer_reference) readonly buffer Wide { vec4 all[8]; };
        layout(push_constant) uniform Push { uint count; ADDRESS y, unused; };
        layout(binding = 0) uniform More { ADDRESS x; };
        void main() {
            for (uint k = 0; k < count; k++) Floats(y).at[k] = 2 * Floats(x).at[k];
            if (count > 9) Floats(y).at[0] = Wide(unused).all[0].x;
        }
    """
    kernel, x, y = vkt.Kernel(source, defines={"ADDRESS": type_}), vkt.arange(4.0), vkt.zeros(6)
    if type_ == "uint64_t" and not vkt.device().features.int64:
        with pytest.raises(vkt.UnsupportedError, match="shaderInt64"):
            kernel([x], groups=1, push=[3, y, None])
        return
    kernel([x[1:]], groups=1, push=[3, y[::2], None])
    assert y.tolist() == [2, 0, 4, 0, 6, 0]
    with pytest.raises(TypeError, match="holds float32, but the tensor is int32"):
        kernel([x], groups=1, push=[3, y.astype("i4"), None])
    with pytest.raises(TypeError, match=r"'count' takes a real number, not a tensor$"):
        kernel([x], groups=1, push=[x, y, None])


def confirm_no_runtime_arrays(kernel, call):
    """Whether the device lacks them and the kernel needs them; if so, asserts the refusal."""
    absent = "runtimeDescriptorArray" not in vkt.device().features.vulkan
    if absent := absent and "RuntimeDescriptorArray" in kernel.reflection.capabilities:
        with pytest.raises(vkt.UnsupportedError, match="runtimeDescriptorArray"):
            call()
    return absent


SUM_OF_REFERENCES = """
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Term { float at[]; };
    layout(binding = 0) writeonly buffer Y { float y; };
    %s
    void main() {
        float sum = 0;
        for (int k = 0; k < COUNT; k++) sum += TERM;
        y = sum;
    }
"""


def test_a_reference_that_no_invocation_follows_may_be_anything():
    """lavapipe would follow it, in the pass that leaves a loop."""
    x, y = vkt.arange(4.0), vkt.empty(1)
    source = SUM_OF_REFERENCES % "layout(push_constant) uniform P { Term terms[2]; int count; };"
    kernel = vkt.Kernel(source, defines={"COUNT": "count", "TERM": "terms[k].at[3]"})
    for terms, count in ([x, x * 2], 2), ([x, None], 1), ([None, None], 0):
        kernel(y, groups=1, push=[terms, count])
        assert y.item() == [0, 3, 9][count]


@pytest.mark.parametrize("transform", [lambda f: f, vkt.jit], ids=["plain", "jit"])
def test_a_buffer_of_references_takes_host_values(transform):
    source = SUM_OF_REFERENCES % "layout(binding = 1) buffer Table { Term terms[]; };"
    kernel = vkt.Kernel(source, defines={"COUNT": "terms.length()", "TERM": "terms[k].at[1]"})

    @transform
    def total(x, count):
        kernel(y := vkt.empty(1), [x * 10**k for k in range(count)], groups=1)
        return y

    if confirm_no_runtime_arrays(kernel, lambda: total(vkt.zeros(2), 1)):  # glslang asks for them
        return
    for value, count, expected in (1, 0, 0), (2, 3, 222), (3, 3, 333), (4, 1, 4):
        assert total(vkt.asarray([0.0, value]), count).item() == expected


BINDLESS = """
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) buffer Part { float at[]; } parts[];
    layout(binding = 1) uniform sampler2D pictures[];
    layout(binding = 2) uniform sampler2D spare[];
    void main() {
        uvec2 n = gl_WorkGroupID.xy;
        parts[n.x].at[n.y] = float(n.x) + texelFetch(pictures[n.y], ivec2(0), 0).x;
    }
"""


@pytest.mark.parametrize("transform", [lambda f: f, vkt.jit], ids=["plain", "jit"])
def test_a_runtime_sized_array_of_bindings_takes_a_list_of_any_length(transform):
    kernel = vkt.Kernel(BINDLESS, checks="bounds")
    assert [each.count for each in kernel.reflection.bindings[:2]] == [None, None]

    @transform
    def table(pictures, rows):
        parts = [vkt.zeros(len(pictures)) for _ in range(rows)]
        kernel(parts=parts, pictures=pictures, groups=(rows, len(pictures)))
        return vkt.stack(parts)

    pictures = [vkt.full((4, 1, 1), 10.0 * n, storage_type="texture_2d") for n in range(3)]
    if confirm_no_runtime_arrays(kernel, lambda: table(pictures, 1)):
        return
    for rows, columns in (2, 3), (3, 1), (2, 3):
        expected = np.add.outer(range(rows), 10 * np.arange(columns))
        np.testing.assert_array_equal(table(pictures[:columns], rows).numpy(), expected)
    kernel([vkt.zeros(1) for _ in range(3)], pictures[:1], None, groups=4)
    with pytest.raises(IndexError, match=r"index 3 is out of range .*'parts'.* length is 3"):
        vkt.synchronize()


def test_a_runtime_sized_array_is_checked_as_a_list():
    kernel, device = vkt.Kernel(BINDLESS), device_with("minimum")
    pictures = [vkt.zeros((4, 1, 1), storage_type="texture_2d", device=device)]
    for parts in [], vkt.zeros(1, device=device):
        with pytest.raises(TypeError, match="a list of one or more"):
            kernel(parts, pictures, None, groups=1)
    with pytest.raises(vkt.LimitError, match="5 storage buffers"):
        kernel([vkt.zeros(1, device=device) for _ in range(5)], pictures, None, groups=1)


def test_a_shader_that_cannot_be_bound_has_a_reflection():
    kernel = vkt.Kernel("layout(binding = 0) uniform sampler1D line; void main() {}")
    assert kernel.reflection.bindings[0].type == "sampler1D"


def test_a_whole_shader_can_be_included_after_what_its_engine_adds(tmp_path):
    (tmp_path / "fill.comp").write_text("""#version 450
        layout(binding = 0) buffer Y { uint y[]; };
        void main() { y[gl_LocalInvocationIndex] = gl_WorkGroupSize.x; }
    """)
    source = 'layout(local_size_x = 3) in;\n#include "fill.comp"'
    vkt.Kernel(source, include_dirs=[tmp_path])(y := vkt.zeros(3, dtype=vkt.uint32), groups=1)
    assert y.tolist() == [3, 3, 3]


def test_a_repeated_call_sees_what_changed_since_the_last():
    """It skips the descriptors and constants that it has set already."""
    source = """
        layout(binding = 0, r32i) readonly uniform iimage2D x;
        layout(binding = 1) buffer Y { int y; };
        layout(push_constant) uniform Push { int factor; };
        void main() { y = 10 * y + factor * imageLoad(x, ivec2(0)).x; }
    """
    kernel, y = vkt.Kernel(source), vkt.zeros(1, dtype="i4")
    for value in 1, 2, 3:
        x = vkt.asarray([[value]], dtype="i4", storage_type="texture_2d", texel_components=1)
        y[...] = 0
        for factor in 1, 1, 2:
            kernel(x, y, groups=1, push=[factor])
        y += 1
        kernel(x, y, groups=1, push=[2])
        assert y.item() == 1122 * value + 10
        del x
        vkt.synchronize()  # destroys the image, whose handles the next may get
