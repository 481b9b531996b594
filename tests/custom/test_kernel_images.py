"""vkt.Kernel on storage images and sampled textures."""

from functools import cache

import numpy as np
import pytest
from helpers import assert_same, counting, device_with, work_done
from strict_driver import Counting

import vkt

SHIFT = """
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, FORMAT) uniform readonly IMAGE source;
layout(set = 1, binding = 2, FORMAT) uniform writeonly IMAGE target;
void main() {
    AT at = AT(gl_GlobalInvocationID);
    if (all(lessThan(at, imageSize(target)))) imageStore(target, at, imageLoad(source, at).yzwx);
}
"""
SAMPLE = """
layout(local_size_x = 1) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) readonly buffer U { float u[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
void main() { y[gl_WorkGroupID.x] = textureLod(picture, vec2(u[gl_WorkGroupID.x], 0.5), 0).r; }
"""


@cache
def shift(format_="rgba32f", image="image2D"):
    at = "ivec3" if "3D" in image else "ivec2"
    return vkt.Kernel(SHIFT, defines={"FORMAT": format_, "IMAGE": image, "AT": at})


sample = cache(lambda: vkt.Kernel(SAMPLE))


def flat(array, **options):
    return vkt.asarray(array, storage_type="texture_2d", **options)


@pytest.mark.parametrize("tag", [None, "minimum"])
@pytest.mark.parametrize(
    ("dtype", "format_", "image"),
    [
        ("f4", "rgba32f", "image2D"),
        ("f2", "rgba16f", "image3D"),
        ("i2", "rgba16i", "iimage2D"),
        ("u1", "rgba8ui", "uimage3D"),
        ("u1", "rgba8", "image2D"),
    ],
)
def test_a_storage_image_has_the_documented_texels(dtype, format_, image, tag):
    host = counting((4, 5, 6), dtype)
    storage = f"texture_{image[-2:].lower()}"
    source = vkt.asarray(host, storage_type=storage, device=device_with(tag))
    target = vkt.empty_like(source, storage_type=storage)
    before = work_done(source.device)
    shift(format_, image)(source, target, threads=source.storage.extents)
    assert work_done(source.device) == (before[0] + 1, *before[1:])
    assert_same(target, np.roll(host, -1, axis=0))


def test_a_view_of_a_texture_is_an_image_of_its_own():
    host = counting((4, 7, 6))
    t = flat(host)
    shift()(t[:, :3, ::-1], t[:, 2:5], threads=(6, 3))
    host[:, 2:5] = np.roll(host[:, :3, ::-1], -1, axis=0)
    shift()(t, t, threads=(6, 7))
    assert_same(t, np.roll(host, -1, axis=0))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [10, 20, 40, 10]),
        ({"filter": "linear"}, [10, 17.5, 40, 10]),
        ({"address": "repeat"}, [10, 20, 20, 40]),
        ({"address": "mirrored_repeat"}, [10, 20, 30, 10]),
        ({"address": "border"}, [10, 20, 0, 0]),
    ],
)
@pytest.mark.parametrize(("dtype", "unit"), [("f2", 1), ("u1", 255)])
def test_filters_and_address_modes(options, expected, dtype, unit):
    picture = flat(np.tile(np.array([10, 20, 30, 40], dtype), (4, 1, 1)))
    u, y = vkt.asarray([0.125, 0.3125, 1.375, -0.125]), vkt.empty(4)
    sample()(vkt.Sampled(picture, **options), u, y, groups=4)
    np.testing.assert_allclose(y.numpy() * unit, expected, atol=0.6)


def test_a_separate_texture_and_sampler():
    separate = vkt.Kernel("""layout(local_size_x = 1) in;
        layout(binding = 0) uniform utexture2D picture;
        layout(binding = 1) uniform sampler how;
        layout(binding = 2) buffer Y { uint y; };
        void main() { y = textureLod(usampler2D(picture, how), vec2(1.75, 0.5), 0).g; }""")
    picture, y = flat(counting((4, 1, 2), "u4")), vkt.zeros(1, dtype=vkt.uint32)
    separate(picture, vkt.Sampled(picture, address="repeat"), y, groups=1)
    assert y.item() == 3


def test_bad_images_raise_before_any_work():
    host = counting((4, 2, 2))
    good, buffer, half = flat(host), vkt.asarray(host), flat(host, dtype=vkt.float16)
    deep, ints = vkt.asarray(host, storage_type="texture_3d"), flat(host, dtype=vkt.int32)
    before = work_done(good.device)
    for target, error, message in [
        (buffer, TypeError, r"set 1, binding 2 \('target'\).*buffer.*texture_2d"),
        (deep, TypeError, "2D image.*texture_3d"),
        (half, TypeError, "rgba32f.*float16 is rgba16f"),
        (vkt.Sampled(good), TypeError, "not a sampler"),
        (good[:0], ValueError, "empty"),
    ]:
        with pytest.raises(error, match=message):
            shift()(good[:, ::-1], target, groups=1)
    with pytest.raises(TypeError, match=r"'picture'.*int32 is rgba32i"):
        sample()(ints, buffer, buffer, groups=1)
    shift()(good[:0], good[:0], threads=0)
    assert work_done(good.device) == before
    with pytest.raises(TypeError, match="not a buffer"):
        vkt.Sampled(buffer)
    with pytest.raises(ValueError, match="nearest, linear"):
        vkt.Sampled(good, filter="cubic")
    with pytest.raises(ValueError, match="repeat"):
        vkt.Sampled(good, address="wrap")


def test_integers_have_no_linear_filter_and_lines_no_texture():
    source = "layout(local_size_x = 1) in; layout(binding = 0) uniform TYPE s; void main() {}"
    picture = vkt.Sampled(flat(counting((4, 2, 2), "i4")), filter="linear")
    with pytest.raises(vkt.UnsupportedError, match=r"binding 0 .*no linear filter for rgba32i"):
        vkt.Kernel(source, defines={"TYPE": "isampler2D"})(picture, groups=1)
    with pytest.raises(vkt.UnsupportedError, match=r"binding 0 .*is a isampler1D; vkt binds"):
        vkt.Kernel(source, defines={"TYPE": "isampler1D"})(picture, groups=1)


def test_an_images_views_go_with_it(monkeypatch):
    driver = Counting().install(monkeypatch)
    t = flat(counting((4, 2, 2)))
    shift()(t, vkt.empty_like(t, storage_type="texture_2d"), groups=1)
    assert driver.live["ImageView"] == 4
    del t
    vkt.synchronize()
    assert driver.live["ImageView"] == driver.live["Image"] == 0


def test_a_shadow_sampler_is_refused():
    shadow = vkt.Kernel("""layout(binding = 0) uniform sampler2DShadow depths;
        layout(binding = 1) buffer Y { float y; };
        void main() { y = textureLod(depths, vec3(0.5), 0); }""")
    with pytest.raises(vkt.UnsupportedError, match="shadow sampler"):
        shadow(vkt.zeros((4, 2, 2), storage_type="texture_2d"), vkt.zeros(1), groups=1)


def test_a_separate_sampler_filters_no_integers():
    apart = vkt.Kernel("""layout(binding = 0) uniform utexture2D counts;
        layout(binding = 1) uniform sampler modes;
        layout(binding = 2) buffer Y { uint y; };
        void main() { y = textureLod(usampler2D(counts, modes), vec2(0.5), 0).x; }""")
    counts = vkt.ones((4, 2, 2), dtype=vkt.uint32, storage_type="texture_2d")
    y = vkt.zeros(1, dtype=vkt.uint32)
    with pytest.raises(vkt.UnsupportedError, match=r"'counts'.*no linear filter"):
        apart(counts, vkt.Sampled(counts, "linear"), y, groups=1)
    apart(counts, vkt.Sampled(counts), y, groups=1)
    assert y.tolist() == [1]
