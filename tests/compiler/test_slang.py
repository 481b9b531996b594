"""HLSL and Slang sources."""

from importlib.util import find_spec

import numpy as np
import pytest
from test_compiling import failure, size_of, write

import vkt
from vkt._compiler import slangpy
from vkt._compiler.reflection import reflect
from vkt._compiler.shaders import load

with_slangpy = pytest.mark.skipif(not find_spec("slangpy"), reason="needs the extra [slang]")

HLSL = """
    struct Item { float weight[2]; };
    RWStructuredBuffer<float> y : register(u0);
    AppendStructuredBuffer<uint> large : register(u1);
    SamplerState unused : register(s0);
    ByteAddressBuffer raw : register(t1);
    StructuredBuffer<Item> items : register(t0);
    cbuffer Camera : register(b0) { float3x2 tall; row_major float2x2 square; float taps[2]; };
    struct Push { float2x2 turn; };
    [[vk::push_constant]] Push push;
    [[vk::constant_id(4)]] const int SHIFT = 0;
    groupshared min16float tile[3];
    [numthreads(3, 1, 1)] void blend(uint i : SV_GroupIndex) {
        float2 v = float2(items[0].weight[0], items[0].weight[1]);
        tile[i] = mul(tall, mul(square, mul(push.turn, v)))[i];
        GroupMemoryBarrierWithGroupSync();
        y[i] = TWICE(tile[2 - i]) + taps[1] + SHIFT + OFFSET;
        if (i == 2) large.Append(raw.Load(4));
    }
"""


@with_slangpy
def test_hlsl_runs_with_its_own_names_registers_and_matrices(rng):
    options = {"language": "hlsl", "defines": {"TWICE(x)": "2 * (x)", "OFFSET": -0.5}}
    found = reflect(load(HLSL, **options).spirv)
    assert [(each.binding, each.name, each.readonly) for each in found.bindings] == [
        (0, "Camera", True),
        (1, "items", True),
        (2, "raw", True),
        (3, "y", False),
        (4, "large", False),
        (5, "large.counter", False),
        (6, "unused", True),
    ]
    assert (found.entry, str(found.bindings[1].type.members[0].type)) == ("blend", "Item[]")
    tall, square, turn, v = (rng.integers(9, size=s) for s in ((3, 2), (2, 2), (2, 2), 2))
    y, large, count = vkt.zeros(3), vkt.zeros(2, dtype="u4"), vkt.ones(1, dtype="i4")
    vkt.Kernel(HLSL, **options)(
        {"tall": tall, "square": square, "taps": [1, 10]},
        vkt.asarray(v, dtype="f4"),
        vkt.asarray([5, 6], dtype="u4"),
        y=y,
        large=large,
        counter=count,
        groups=1,
        push={"turn": turn},
        spec={"SHIFT": 100},
    )
    np.testing.assert_array_equal(y.numpy(), 2 * (tall @ square @ turn @ v)[::-1] + 109.5)
    assert (large.tolist(), count.item()) == ([0, 6], 2)


@with_slangpy
def test_slang_takes_uniforms_and_pointers():
    source = """
        [shader("compute")] [numthreads(2, 1, 1)]
        void main(uint i : SV_GroupIndex, uniform float **rows, uniform float2x2 m,
                  uniform int *steps, RWStructuredBuffer<float> y) {
            y[i] = rows[i][1] + m[0][1] + steps[i];
            rows[i][0] = -1;
        }
    """
    kernel, a, b, y = vkt.Kernel(source, language="slang"), *vkt.arange(6.0).reshape(3, 2)
    push = {"rows": [a, b], "m": [[0, 10], [20, 0]], "steps": [100, 200]}
    kernel(y=y, groups=1, push=push)
    assert [t.tolist() for t in (a, b, y)] == [[-1, 1], [-1, 3], [111, 213]]


@with_slangpy
def test_printf_and_checks_name_the_user_s_lines(tmp_path, capfd):
    files = {
        "é.comp.hlsl": '#include "ü.h"\n[numthreads(1, 1, 1)] void main() {\n'
        '    printf("größe %d", 3); put(5); }',
        "ü.h": "RWStructuredBuffer<float> y;\nvoid put(uint i) {\n    y[i] = 1;\n}",
    }
    vkt.Kernel(write(tmp_path, files), checks="bounds")(vkt.zeros(2), groups=1)
    with pytest.raises(IndexError, match=r"(?s)ü\.h:3.*y\[i\] = 1"):
        vkt.synchronize()
    assert "größe 3" in "".join(capfd.readouterr())


@with_slangpy
def test_the_cache_and_reloading_know_every_file(tmp_path, monkeypatch):
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path / "cache"))
    files = {
        "src/main.slang": '#include "LIB\\A.h"\nimport b;\n[numthreads(A + B, 1, 1)] void f() {}',
        "src/lib/a.h": "// 表\r\n#define A 1".encode("shift_jis"),
        "two/b.slang": "static const int B = N;".encode("utf-16"),
        "one/other": "",
    }
    path, folders = write(tmp_path, files), [tmp_path / "one", tmp_path / "two"]

    def loaded():
        shader = load(path, include_dirs=folders, defines={"N": 2})
        assert {path, tmp_path / "src/lib/a.h", tmp_path / "one/b.slang"} <= set(shader.files)
        return reflect(shader.spirv).local_size[0], shader.compiled

    assert [loaded(), loaded()] == [(3, True), (3, False)]
    write(tmp_path, {"one/b.slang": "static const int B = 4;"})
    assert loaded() == (5, True)
    write(tmp_path, {"one/b.slang": "\nstatic const int B = absent;"})
    error = failure(path, include_dirs=folders)
    assert str(error).startswith(f"{tmp_path / 'one/b.slang'}:2: undefined identifier 'absent'")
    assert str(error).endswith("2 | static const int B = absent;")
    assert tmp_path / "one/b.slang" in error._files


@with_slangpy
def test_entry_points_are_chosen_or_listed():
    source = "[numthreads(2, 1, 1)] void a() {}\n[numthreads(3, 1, 1)]\nvoid b() {}"
    assert size_of(source, language="hlsl", entry="b") == 3
    assert "no entry point 'main', only a, b" in str(failure(source, language="hlsl"))


@with_slangpy
def test_a_file_that_cannot_be_read_is_the_error(tmp_path):
    files = {"main.hlsl": '#include "a"', "a": b"\0\1\2\3\xff\0\0" * 9}
    assert "a is a binary file" in str(failure(write(tmp_path, files)))


def test_without_the_extra_the_error_has_the_command(monkeypatch):
    monkeypatch.setattr(slangpy, "locate", lambda _: (None, ""))
    assert 'pip install "slangpy>=' in str(failure("void main() {}", language="slang"))


@with_slangpy
def test_a_sampled_image_takes_any_format_and_unused_push_constants_need_no_values():
    source = """
        Texture2D<uint> ids; Texture2D<uint4> more[1]; Buffer<uint> table;
        RWStructuredBuffer<uint> y;
        struct Push { uint shift; };
        [[vk::push_constant]] Push push;
        uint first(Texture2D<uint> t) { return t[int2(0, 0)]; }
        uint last(Texture2D<uint4> t) { return t[int2(0, 0)].w; }
        [numthreads(1, 1, 1)] void main() { y[0] = first(ids) + last(more[0]) + table[1]; }
    """
    texture = vkt.arange(1, 5, dtype="u1").reshape(4, 1, 1).to(storage_type="texture_2d")
    table, y = vkt.asarray([0, 300], dtype="u2"), vkt.empty(1, dtype="u4")
    vkt.Kernel(source, language="hlsl")(texture, [texture], table, y, groups=1)
    assert y.item() == 305


@with_slangpy
def test_an_image_that_is_only_written_needs_no_feature_for_reads():
    source = "RWTexture2D<float4> y; [numthreads(1, 1, 1)] void main() { y[int2(0, 0)] = 1; }"
    capabilities = vkt.Kernel(source, language="hlsl").reflection.capabilities
    assert [each for each in capabilities if "Format" in each] == ["StorageImageWriteWithoutFormat"]
