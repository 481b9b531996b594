"""Structured arrays in the layout of a shader's structs."""

import pickle
import warnings

import numpy as np
import pytest
from helpers import device_with

import vkt

PARTICLE = """
    struct Spin { uint turns; vec2 axis; };
    struct Particle { vec3 place; float weights[2]; mat2x3 frame; Spin spins[2]; int id; };
"""
DTYPE = np.dtype(
    [
        ("id", "i8"),
        ("place", "f8", 3),
        ("weights", "f4", 2),
        ("frame", "f4", (3, 2)),
        ("spins", [("turns", "u4"), ("axis", "f4", 2)], 2),
    ]
)


def stepping(layout="std430"):
    return vkt.Kernel(f"""{PARTICLE}
        layout(binding = 0, {layout}) buffer Particles {{ Particle p[]; }};
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            p[i].place += p[i].frame * p[i].spins[1].axis * p[i].weights[1];
            p[i].spins[0].turns += p[i].id;
        }}
    """)


def stepped(host):
    result = host.copy()
    pushed = np.einsum("nrc,nc->nr", host["frame"], host["spins"]["axis"][:, 1])
    result["place"] += pushed * host["weights"][:, 1:]
    result["spins"]["turns"][:, 0] += host["id"].astype("u4")
    return result


def particles(rng, count=5):
    host = np.zeros(count, DTYPE)
    for field in (
        *(host[name] for name in DTYPE.names[:4]),
        *map(host["spins"].__getitem__, ("turns", "axis")),
    ):
        field[...] = rng.integers(0, 9, field.shape)
    return host


def assert_same(structs, host):
    got = structs.numpy()
    assert got.shape == host.shape
    for name in host.dtype.names:
        np.testing.assert_array_equal(got[name], host[name])


@pytest.mark.parametrize("layout", ["std430", "std140", "std430, row_major"])
def test_the_shader_sees_the_fields_of_a_structured_array(layout, rng):
    kernel, host = stepping(layout), particles(rng)
    structs = kernel.struct_array("p", host)
    kernel(structs, threads=len(structs))
    assert_same(structs, stepped(host))
    assert structs.dtype.names == ("place", "weights", "frame", "spins", "id")
    assert structs.numpy().dtype == np.asarray(structs).dtype == structs.dtype


def test_fields_and_slices_are_views(rng):
    kernel, host = stepping(), particles(rng)
    structs = kernel.struct_array(0, host)
    assert structs["place"].storage is structs["spins"]["axis"].storage
    for each in structs, host:
        each["place"] *= 2
        each[1:]["spins"]["axis"][:, 1] = 3
        each[0] = each[4]
    kernel(p=structs[::-2], threads=3)
    host[::-2] = stepped(host[::-2])
    assert_same(structs, host)
    assert_same(structs[structs["id"] > 3], host[host["id"] > 3])
    assert [each["id"].item() for each in structs] == host["id"].tolist()


def test_jit_takes_and_returns_them(rng):
    kernel = stepping()

    @vkt.jit
    def step(structs):
        kernel(structs, threads=len(structs))
        return structs[1:], structs["id"] + 1

    for host in particles(rng), particles(rng), particles(rng):
        rest, ids = step(kernel.struct_array("p", host))
        assert_same(rest, stepped(host)[1:])
        assert ids.tolist() == (host["id"] + 1).tolist()


def test_another_layout_is_refused_and_can_be_converted(rng):
    host, wide, tight = particles(rng), stepping("std140"), stepping()
    structs = wide.struct_array("p", host)
    with pytest.raises(
        TypeError, match=r"(?s)holds Particle, \d+ bytes.*stride 4.*given.*stride 16"
    ):
        tight(structs, threads=5)
    tight(structs := tight.struct_array("p", structs), threads=5)
    assert_same(structs, stepped(host))


def test_a_block_with_a_header_is_one_struct():
    kernel = vkt.Kernel("""
        struct Pair { float key; uvec2 value; };
        layout(binding = 0) buffer List { uint count; Pair pairs[]; };
        layout(binding = 1) uniform Options { float scale; vec2 shift; };
        void main() { count = pairs.length(); pairs[1].key = pairs[1].key * scale + shift.y; }
    """)
    pairs = {"key": vkt.asarray([1.0, 2.0, 3.0]), "value": [7, 8]}
    block = kernel.struct_array("List", {"count": 0, "pairs": pairs})
    options = np.array((10, [0, 5]), [("scale", "f4"), ("shift", "f4", 2)])
    kernel(block, kernel.struct_array("Options", options), threads=1)
    assert (block.shape, block["count"].item()) == ((), 3)
    assert block["pairs"]["key"].tolist() == [1, 25, 3]
    assert block.numpy()["pairs"]["value"].tolist() == [[7, 8]] * 3
    kernel(block := kernel.struct_array("List", 2), options, threads=1)
    assert block["pairs"]["key"].tolist() == [0, 5]


def test_fields_may_be_empty_swapped_or_on_another_device():
    kernel = vkt.Kernel("""
        struct Range { int low; int high; };
        layout(binding = 0) buffer List { Range range; uint ids[]; };
        void main() {}
    """)
    low = vkt.asarray(1, device=device_with("staged"))
    block = kernel.struct_array("List", {"range": {"low": low, "high": 2}, "ids": []})
    assert (block.device, block["ids"].shape) == (low.device, (0,))
    block["range"] = {"low": block["range"]["high"], "high": block["range"]["low"]}
    assert block.numpy()["range"].tolist() == (2, 1)
    with pytest.raises(IndexError, match=r"structs of shape \(\)"):
        block[0]
    with pytest.raises(IndexError, match="one field's name"):
        block[["range", "ids"]]


PAIRS = """
    struct Pair { vec3 a; uvec3 b; };
    layout(binding = 0) buffer Pairs { Pair pairs[]; };
    layout(binding = 1, rgba8) uniform image2D picture;
    void main() { pairs[0].a.x = 9; }
"""


@pytest.mark.parametrize(
    ("name", "data", "kind", "message"),
    [
        ("pairs", {"a": 1}, ValueError, "'b' is missing"),
        ("pairs", {"a": 1, "b": 1, "c": 1}, ValueError, "'c' is unknown"),
        ("pairs", {"a": 1, "b": 0.5}, TypeError, "'b' is uint32 .* cannot hold float64"),
        ("pairs", {"a": 1, "b": -1}, OverflowError, "-1 is out of range"),
        ("pairs", {"a": np.ones((2, 4)), "b": 1}, ValueError, r"value has the shape \(2, 4\)"),
        ("pairs", np.ones((2, 6)), TypeError, "not a ndarray of float64"),
        ("pairs", {"a": np.ones((2, 3)), "b": [[1] * 3] * 4}, ValueError, r"'a' \(2,\), 'b' \(4,"),
        ("pairs", None, ValueError, "needs its values, or a length"),
        ("pairs", -1, ValueError, "not negative"),
        ("picture", 1, TypeError, "holds no structs"),
        ("pears", 1, TypeError, "there is no binding 'pears'"),
    ],
)
def test_bad_data_is_named(name, data, kind, message):
    with pytest.raises(kind, match=message):
        vkt.Kernel(PAIRS).struct_array(name, data)


def test_mistakes_point_to_the_cure():
    kernel = vkt.Kernel(PAIRS)
    structs = kernel.struct_array("pairs", 2)
    with pytest.raises(TypeError, match="convert it with the kernel's struct_array"):
        kernel(structs.numpy(), None, threads=1)
    with pytest.raises(ValueError, match="no field 'c' in Pair"):
        structs["c"]
    with pytest.raises(TypeError, match=r"\.numpy\(\)"):
        pickle.dumps(structs)


@pytest.mark.parametrize("shape", [(4, 6), (8, 7), (4, 2, 3)])
def test_rows_without_the_padding_warn_once_and_still_run(shape):
    kernel, rows = vkt.Kernel(PAIRS), vkt.zeros(shape)
    with pytest.warns(RuntimeWarning, match=r"(?s)Pair, 32 bytes:.*offset 16 +uvec3 b"):
        kernel(rows, None, threads=1)
    assert rows.ravel()[0].item() == 9
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        kernel(vkt.zeros((8, 6)), None, threads=1)
        for padded in (3, 8), (3, 2, 4), (24,):
            vkt.Kernel(PAIRS)(vkt.zeros(padded), None, threads=1)
