"""vkt.Mipmap: its levels as tensors, and the whole in a sampler."""

import copy
import itertools
import pickle
from functools import cache

import numpy as np
import pytest
from helpers import assert_same, cases, counting, traced
from strict_driver import Counting

import vkt

LOOKUP = """layout(local_size_x = 1) in;
    layout(binding = 0) uniform sampler2D picture;
    layout(binding = 1) writeonly buffer Y { float y; };
    layout(push_constant) uniform Push { float lod; };
    void main() { y = textureLod(picture, vec2(0.125), lod).r; }"""
_lookup = cache(lambda: vkt.Kernel(LOOKUP))


def lookup(picture, lod):
    y = vkt.empty(())
    _lookup()(picture, y, groups=1, push=[lod])
    return y


def texture(array, components=1, storage="texture_2d"):
    return vkt.asarray(array, storage_type=storage, texel_components=components)


def area_mean(array, shape):
    for axis, (old, new) in enumerate(zip(array.shape, shape, strict=True)):
        spread = np.moveaxis(array, axis, -1).repeat(new, axis=-1)
        array = np.moveaxis(spread.reshape(*spread.shape[:-1], new, old).mean(axis=-1), -1, axis)
    return array


CHAINS = {
    "grey": (1, "texture_2d", [(5, 12), (2, 6), (1, 3), (1, 1)]),
    "layers": (4, "texture_2d_array", [(2, 3, 4, 3), (2, 3, 2, 1), (2, 3, 1, 1)]),
    "volume": (1, "texture_3d", [(4, 2, 3), (2, 1, 1), (1, 1, 1)]),
}


@pytest.mark.parametrize(("chain", "dtype"), cases(CHAINS, ["f4", "u4"], count=3))
def test_each_level_is_the_mean_of_the_one_before(rng, chain, dtype):
    components, storage, shapes = CHAINS[chain]
    host = rng.integers(2**32, size=shapes[0]).astype(dtype)
    levels = [level.numpy() for level in vkt.Mipmap(texture(host, components, storage))]
    assert [level.shape for level in levels] == shapes
    assert_same(levels[0], host)
    tolerance = {"rtol": 1e-6} if dtype == "f4" else {"rtol": 0, "atol": 0.501}
    for before, level in itertools.pairwise(levels):
        np.testing.assert_allclose(level, area_mean(before.astype("f8"), level.shape), **tolerance)


def steps():
    return vkt.Mipmap([texture(np.zeros((4, 4), "f4")), np.full((2, 2), 8), [[24]]])


def test_a_sampler_sees_every_level_and_writes_to_them():
    m = steps()
    assert [lookup(m, lod).item() for lod in (0, 1, 1.75)] == [0, 8, 24]
    m[1] += 8
    assert lookup(m, 1).item() == lookup(m[1], 0).item() == 16
    halves = vkt.Mipmap([texture(np.zeros((4, 2, 2), "f2"), 4), np.full((4, 1, 1), 8)])
    assert lookup(vkt.Sampled(halves, "linear"), 0.25).item() == pytest.approx(2, abs=0.1)
    assert lookup(vkt.Sampled(halves, "linear", mipmap_filter="nearest"), 0.25).item() == 0


def test_one_dispatch_samples_the_whole_and_writes_an_array_of_levels():
    spread = vkt.Kernel("""layout(local_size_x = 1) in;
        layout(binding = 0) uniform sampler2DArray source;
        layout(binding = 1, r32f) uniform writeonly image2DArray levels[2];
        layout(binding = 2, r32f) uniform coherent image2DArray middle;
        void main() {
            imageStore(middle, ivec3(0), texelFetch(source, ivec3(3, 3, 0), 0));
            int count = textureQueryLevels(source);
            imageStore(levels[1], ivec3(0), imageLoad(middle, ivec3(0)) + count);
        }""")
    m = vkt.Mipmap(texture(counting((4, 4))))
    spread(m, m[1:], m[1], groups=vkt.ones(3, dtype=vkt.uint32))
    assert (m[1][0, 0].item(), m[2].item()) == (15, 18)


def test_a_level_keeps_the_image_alive(monkeypatch):
    vkt.synchronize()
    driver = Counting().install(monkeypatch)
    level = steps()[1]
    vkt.synchronize()
    other = steps()
    other[1] = 0
    assert_same(level, np.full((2, 2), 8, "f4"))
    del level, other
    vkt.synchronize()
    assert driver.live["Image"] == driver.live["ImageView"] == 0


def test_jit_orders_a_lookup_among_writes_to_a_level():
    def body(m, x):
        m[1] = x + 1
        seen = lookup(m, 1)
        m[1] = x + 2
        return seen

    def made_inside(x):
        twin, m = x.copy(), vkt.Mipmap([x, x[:2, :2] + 1])
        return lookup(m, 0) + twin[0, 0], lookup(m, 1), m

    def only_inside(x):
        twin = x.copy()
        return lookup(vkt.Mipmap([x]), 0) + twin[0, 0]

    kept = steps()
    functions = body, lambda x: body(kept, x), made_inside, only_inside
    (given, captured, inside, only), traces = zip(*map(traced, functions), strict=True)
    results = []
    for value in 1, 5:
        m, x = steps(), texture(np.full((4, 4), value, "f4"))
        assert given(m, x[:2, :2]).item() == captured(x[:2, :2]).item() == value + 1
        assert m[1][1, 1].item() == kept[1][1, 1].item() == value + 2
        assert only(x).item() == 2 * value
        results.append(inside(x))
    seen = [(a.item(), b.item(), lookup(m, 1).item()) for a, b, m in results]
    assert seen == [(2, 2, 2), (10, 6, 6)]
    assert [len(each) for each in traces] == [1] * 4


def test_pickles_and_copies_are_new_images():
    m = steps()
    for other in pickle.loads(pickle.dumps(m, 2)), copy.deepcopy(m):
        assert repr(other) == "<vkt.Mipmap float32 (4, 4), texture_2d, 3 levels>"
        assert lookup(other, 2).item() == 24
        other[2] = 0
    assert m[-1].item() == 24


def test_a_slice_of_levels_is_filled():
    m = vkt.Mipmap(texture(counting((2, 4))))
    m[1:] = 9
    assert [level.tolist() for level in m] == [counting((2, 4)).tolist(), [[9, 9]], [[9]]]


def test_bad_mipmaps_are_refused():
    grey = texture(counting((4, 4)))
    for arguments, error, message in [
        ([vkt.zeros((4, 4))], TypeError, "not a buffer"),
        ([counting((4, 4))], TypeError, "vkt.asarray"),
        ([[]], ValueError, "at least one"),
        ([grey, 4], ValueError, "1 to 3 mip levels"),
        ([[grey, grey]], ValueError, r"level 1 must have shape \(2, 2\)"),
        ([grey[:0]], ValueError, "empty"),
        ([texture(counting((4, 4)), 4)], ValueError, "texel_components=1"),
        ([texture(counting((2, 4, 4)))], ValueError, "texture_2d_array"),
        ([texture(counting((8, 4, 4)), 4, "texture_3d")], ValueError, "depth"),
    ]:
        with pytest.raises(error, match=message):
            vkt.Mipmap(*arguments)
    with pytest.raises(IndexError, match="3 levels"):
        steps()[3]
    with pytest.raises(TypeError, match="takes a level"):
        steps()[0, 1]
    for function in np.asarray, vkt.sum:
        with pytest.raises(TypeError, match=r"mipmap\[0\]"):
            function(steps())
    stored = vkt.Kernel("layout(binding = 0, r32f) uniform image2D x; void main() {}")
    with pytest.raises(TypeError, match=r"mipmap\[0\]"):
        stored(steps(), groups=1)
