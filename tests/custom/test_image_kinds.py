"""vkt.Kernel on narrow and packed texels, arrays, cubes, atomics and texel buffers."""

import pickle
import warnings
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from helpers import assert_same, counting, device_with, work_done
from strict_driver import Counting

import vkt


def texture(array, components=1, storage="texture_2d"):
    return vkt.asarray(array, storage_type=storage, texel_components=components)


@cache
def reader(declaration, expression):
    """A kernel that gives `y[i] = expression`, over the bindings before y."""
    return vkt.Kernel(f"""layout(local_size_x = 1) in;
        layout(binding = 0{declaration};
        layout(binding = 3) writeonly buffer Y {{ vec4 y[]; }};
        void main() {{ int i = int(gl_WorkGroupID.x); y[i] = vec4({expression}); }}""")


def read(declaration, expression, *arguments, count=1):
    y = vkt.empty((count, 4))
    reader(declaration, expression)(*arguments, y, groups=count)
    return y.numpy()


def has(feature, call):
    """Whether the device has a feature; if not, asserts that the call is refused for it."""
    if not (present := getattr(vkt.device().features, feature)):
        with pytest.raises(vkt.UnsupportedError, match=feature):
            call()
    return present


@pytest.mark.parametrize(
    ("format_", "dtype", "components", "unit"),
    [("r32f", "f4", 1, 1), ("rg16f", "f2", 2, 1), ("r8", "u1", 1, 255)],
)
def test_a_narrow_image_has_the_documented_texels(format_, dtype, components, unit):
    host = counting((components, 3, 5), dtype)

    def call():
        view = texture(host, components)[:, ::-1]
        image = f", {format_}) uniform readonly image2D x"
        return read(image, "imageLoad(x, ivec2(i % 5, i / 5))", view, count=15)

    if format_ == "r32f" or has("image_extended_formats", call):
        texels = call()[:, :components].T.reshape(host.shape)
        np.testing.assert_allclose(texels * unit, host[:, ::-1], atol=1e-3)


def test_a_format_error_says_what_would_fit():
    grey, load = counting((2, 4)), "imageLoad(x, ivec2(0))"
    for format_, tensor, cure in [
        ("r32f", texture(grey, 4), r"is rgba32f; pass tensor.to\(texel_components=1\).*\(H, W\)"),
        ("r32f", texture(grey.astype("u1"), 4), "dtype='float32', texel_components=1"),
        ("r32f", vkt.asarray(grey), "storage_type='texture_2d', texel_components=1"),
        ("rgba8", texture(grey, 4), r"to\(dtype='uint8'\), after scaling 1.0 to 255"),
    ]:
        with pytest.raises(TypeError, match=cure):
            read(f", {format_}) uniform image2D x", load, tensor)


def test_an_unused_image_may_be_of_any_kind():
    assert read(") uniform sampler2DMS x", "7", None).tolist() == [[7] * 4]


def test_layers_and_cubes():
    host = counting((6, 2, 2))
    layers = texture(host, storage="texture_2d_array")
    array = ") uniform sampler2DArray x", "texelFetch(x, ivec3(1, 0, i), 0)"
    assert_same(read(*array, layers, count=6)[:, 0], host[:, 0, 1])
    assert read(*array, texture(host[3]))[0, 0] == host[3, 0, 1]
    face = ", r32f) uniform readonly imageCube x", "imageLoad(x, ivec3(0, 1, i))"
    assert_same(read(*face, layers, count=6)[:, 0], host[:, 1, 0])
    cube = ") uniform samplerCube x", "textureLod(x, vec3(0.5, -1, 0.5), 0)"
    assert read(*cube, layers)[0, 0] == host[3, 0, 1]
    with pytest.raises(ValueError, match=r"six square layers.*has 5 of 2 by 2"):
        read(*cube, layers[1:])
    with pytest.raises(TypeError, match="texture_2d_array"):
        read(*array, texture(host))


def test_image_atomics(rng):
    count = vkt.Kernel("""layout(local_size_x = 32) in;
        layout(binding = 0) readonly buffer X { ivec2 at[]; };
        layout(binding = 1, r32ui) uniform uimage2D counts;
        layout(binding = 2, r32i) uniform iimageBuffer lowest;
        void main() {
            ivec2 p = at[gl_GlobalInvocationID.x];
            imageAtomicAdd(counts, p, 1u);
            imageAtomicMin(lowest, p.y, -int(gl_GlobalInvocationID.x));
        }""")
    at = rng.integers(3, size=(256, 2), dtype="i4")
    expected, least = np.zeros((3, 3), "u4"), np.zeros(3, "i4")
    counts, lowest = texture(expected), vkt.asarray(least)
    count(vkt.asarray(at), counts, lowest, threads=256)
    np.add.at(expected, (at[:, 1], at[:, 0]), 1)
    np.minimum.at(least, at[:, 1], -np.arange(256, dtype="i4"))
    assert_same(counts, expected)
    assert_same(lowest, least)


def test_float_image_atomics():
    add = vkt.Kernel("""#extension GL_EXT_shader_atomic_float : require
        layout(binding = 0, r32f) uniform image2D x;
        void main() { imageAtomicAdd(x, ivec2(gl_WorkGroupID.x % 2, 0), 0.5); }""")
    sums = texture(np.ones((1, 2), "f4"))
    if "shaderImageFloat32AtomicAdd" in vkt.device().features.vulkan:
        add(sums, groups=7)
        assert sums.tolist() == [[3, 2.5]]
    else:
        with pytest.raises(vkt.UnsupportedError, match=r"AtomicAdd|AtomicFloat32Add"):
            add(sums, groups=7)


def test_a_cube_array_with_levels():
    host = counting((12, 2, 2))
    cubes = vkt.Mipmap(texture(host, storage="texture_2d_array"))
    lookup = ") uniform samplerCubeArray x", "textureLod(x, vec4(0, -1, 0, i), 1)", cubes
    if "imageCubeArray" in vkt.device().features.vulkan:
        assert_same(read(*lookup, count=2)[:, 0], host[3::6].mean((1, 2)))
    else:
        with pytest.raises(vkt.UnsupportedError, match="imageCubeArray"):
            read(*lookup)


@pytest.mark.skipif(not find_spec("slangpy"), reason="needs the extra [slang]")
def test_hlsl_texel_buffers():
    kernel = vkt.Kernel(
        """Buffer<float2> x; RWBuffer<uint> y;
        [numthreads(3, 1, 1)] void main(uint i : SV_GroupIndex) { y[i] = x[i].y; }""",
        language="hlsl",
    )
    y = vkt.empty(3, dtype="u4")
    kernel(vkt.asarray(counting((3, 2), "f2")), y, groups=1)
    assert y.tolist() == [1, 3, 5]


def test_packed_formats():
    def store():
        packed = texture(np.zeros((1, 1), "u4"))
        vkt.Kernel("""layout(binding = 0, rgb10_a2) uniform writeonly image2D x;
            void main() { imageStore(x, ivec2(0), vec4(1, 0, 1, 0)); }""")(packed, groups=1)
        return packed.item()

    if has("image_extended_formats", store):
        assert store() == 1023 | 1023 << 20
    floats = texture(np.array([[15 << 6 | 16 << 17 | 14 << 27]], "u4"))
    sampled = pickle.loads(pickle.dumps(vkt.Sampled(floats, format="r11f_g11f_b10f")))
    color = read(") uniform sampler2D x", "texelFetch(x, ivec2(0), 0)", sampled)
    assert color.tolist() == [[1, 2, 0.5, 1]]


def test_an_image_with_no_format():
    def fill():
        target = texture(np.zeros((1, 2), "f4"))
        vkt.Kernel("""layout(binding = 0) uniform writeonly image2D x;
            void main() { imageStore(x, ivec2(1, 0), vec4(7)); }""")(target, groups=1)
        return target.tolist()

    if has("image_write_without_format", fill):
        assert fill() == [[0, 7]]


def test_a_sampler_needs_no_texture():
    apart = ") uniform texture2D x; layout(binding = 1) uniform sampler s"
    lookup, picture = (
        "textureLod(sampler2D(x, s), vec2(1.25, 0.5), 0)",
        texture(counting((1, 2)) + 5),
    )
    for address, expected in ("repeat", 5), ("clamp", 6), ("border", 0):
        assert read(apart, lookup, picture, vkt.Sampled(address=address))[0, 0] == expected
    with pytest.raises(TypeError, match="fills only a `sampler`"):
        read(apart, lookup, vkt.Sampled(), vkt.Sampled())


FETCH = ") uniform samplerBuffer x", "texelFetch(x, i)"


@pytest.mark.parametrize(
    ("components", "dtype", "unit"), [(1, "f4", 1), (2, "f2", 1), (4, "u1", 255)]
)
def test_a_texel_buffer_has_a_texel_for_each_row(components, dtype, unit):
    host = counting((7, components), dtype)
    texels = read(*FETCH, vkt.asarray(host)[1:], count=6)
    np.testing.assert_allclose(texels[:, :components] * unit, host[1:], atol=1e-3)


def test_a_written_texel_buffer_under_jit_frees_its_views(monkeypatch):
    double = vkt.Kernel("""layout(binding = 0, rgba32f) uniform imageBuffer x;
        void main() { int i = int(gl_WorkGroupID.x); imageStore(x, i, 2 * imageLoad(x, i)); }""")
    driver, host = Counting().install(monkeypatch), counting(96)
    t, jitted = vkt.asarray(host), vkt.jit(lambda x: double(x, groups=2))
    for start in 0, 64, 9:
        jitted(t[start : start + 8])
        host[start : start + 8] *= 2
    assert_same(t, host)
    vkt.synchronize()
    assert driver.live["BufferView"] == 0
    with pytest.raises(ValueError, match="no multiple"):
        double(t[:7], groups=1)


def test_bad_texel_buffers_raise_before_any_work():
    with device_with("minimum") as device:
        y, picture = vkt.empty(4), texture(counting((2, 2)))
        bad = [
            (vkt.empty(65537), vkt.LimitError, "maxTexelBufferElements of 65,536"),
            (vkt.empty(0), ValueError, "no empty ones"),
            (vkt.empty(4, dtype="i8"), TypeError, "int64 is in no format.*float32"),
            (picture, TypeError, "contiguous"),
        ]
        before = work_done(device)
        for tensor, error, message in bad:
            with pytest.raises(error, match=message):
                reader(*FETCH)(tensor, y, groups=1)
        assert work_done(device) == before


COPY = """layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0, rgba32f) uniform readonly image2D source;
    layout(binding = 1, rgba32f) uniform writeonly image2D target;
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID);
        bool inside = all(lessThan(at, min(imageSize(source), imageSize(target))));
        if (inside) imageStore(target, at, imageLoad(source, at));
    }"""


@pytest.mark.parametrize(
    ("shapes", "size", "warned"),
    [
        ([(8, 8), (4, 8, 8)], {"threads": (8, 8)}, 1),
        ([(20, 30), (4, 20, 30)], {"groups": (4, 3)}, 1),
        ([(8, 8), (8, 8)], {"threads": (2, 8)}, 0),
        ([(8, 8), (8, 8)], {"groups": (1, 1)}, 0),
        ([(8, 16), (8, 64)], {"threads": (16, 8)}, 0),  # as in a product of (8, 16) by (16, 64)
        ([(4, 8, 8), (4, 8, 8)], {"threads": (8, 8)}, 0),
    ],
)
def test_a_greyscale_picture_in_four_components_warns_once(shapes, size, warned):
    kernel, (source, target) = vkt.Kernel(COPY), (texture(counting(each) + 1, 4) for each in shapes)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        kernel(source, target, **size)
        kernel(source[::-1], target, **size)
    assert ["texel_components=1" in str(each.message) for each in caught] == [True] * warned
    assert target.numpy().flat[0] == source.numpy()[::-1].flat[0]


@pytest.mark.parametrize(("threads", "warned"), [((20, 12), 1), ((4, 60), 0)])
def test_a_picture_with_its_channels_last_warns(threads, warned):
    source, target = (texture(counting(each), 4) for each in [(12, 20, 4), (4, 12, 20)])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        vkt.Kernel(COPY)(source, target, threads=threads)
    assert ["transpose(2, 0, 1)" in str(each.message) for each in caught] == [True] * warned
