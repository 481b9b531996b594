"""Textures of one and two components, and arrays of layers, in built-in operations."""

import pickle

import numpy as np
import pytest
from helpers import LAYOUTS, assert_same, cases, counting, device_with, random_array

import vkt

TEXTURES = ["texture_2d", "texture_3d", "texture_2d_array"]


def texture(array, components, storage="texture_2d", **options):
    return vkt.asarray(array, storage_type=storage, texel_components=components, **options)


def confirm_absent():
    """Whether the device lacks the narrow formats; if so, asserts that it refuses them."""
    if vkt.device().features.image_extended_formats:
        return False
    with pytest.raises(vkt.UnsupportedError, match="image_extended_formats"):
        texture(counting(3), 2)
    return True


@pytest.mark.parametrize(
    ("shape", "components", "storage", "extents"),
    [
        ((3, 5), 1, "texture_2d", (5, 3, 1)),
        ((3, 5), 2, "texture_2d", (3, 3, 1)),
        ((2, 3, 5), 2, "texture_2d", (5, 3, 1)),
        ((7, 3, 5), 1, "texture_3d", (5, 3, 7)),
        ((6, 3, 3, 5), 4, "texture_2d_array", (5, 3, 6)),
    ],
)
def test_extents(shape, components, storage, extents):
    if components != 2 or not confirm_absent():
        t = vkt.empty(shape, storage_type=storage, texel_components=components)
        assert (t.storage.extents, t.texel_components) == (extents, components)


@pytest.mark.parametrize(
    ("components", "storage", "layout", "dtype"),
    cases([1, 2], TEXTURES, LAYOUTS, ["u1", "f2", "i4"], count=3),
)
def test_operations_agree_with_numpy(rng, components, storage, layout, dtype):
    if confirm_absent():
        return
    a = rng.integers(0, 4, (5, 30, 34)).astype(dtype)
    t = texture(a, components, storage, memory_layout=layout)
    assert_same(t.copy(), a)
    assert_same(t[1:, ::-1] + t[:-1], a[1:, ::-1] + a[:-1])
    assert_same(t.max(axis=1), a.max(axis=1))
    b = random_array(rng, (3, 29, 31), dtype)
    t[1:4, 1:, 3:], a[1:4, 1:, 3:] = vkt.asarray(b), b
    t[:, [7, 2]], a[:, [7, 2]] = 9, 9
    assert_same(t, a)


def test_results_keep_the_texel():
    t = texture(counting((3, 5)), 1)
    kept = [t + t, t.T.copy(), t.astype("i4"), vkt.empty_like(t), t.to(storage_type="texture_3d")]
    kept += vkt.jit(lambda x: x + x)(t), pickle.loads(pickle.dumps(t)), t.to(device_with("staged"))
    assert [each.texel_components for each in kept] == [1] * len(kept)
    assert t.to(texel_components=1) is t
    four = t.to(texel_components=4)
    assert (four.storage.extents, (four + t).texel_components) == ((2, 3, 1), None)
    assert t.astype("i8").storage_type is t.contiguous().storage_type is vkt.StorageType.BUFFER
    assert "texel_components=1" in repr(t)
    assert b"texel_components" not in pickle.dumps(four)


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: vkt.array([[1, 2]], "f4", **options),
        lambda **options: vkt.asarray([vkt.ones(2)], **options),
        lambda **options: vkt.full(3, 1.0, **options),
        lambda **options: vkt.ones(3, **options),
        lambda **options: vkt.zeros_like(vkt.ones(3), shape=2, **options),
        lambda **options: vkt.identity(2, **options),
        lambda **options: vkt.linspace(0, 1, 3, **options),
        lambda **options: vkt.meshgrid(vkt.ones(2), **options)[0],
    ],
)
def test_creation_takes_the_keyword(make):
    made = make(storage_type="texture_2d", texel_components=1)
    assert made.texel_components == 1
    assert_same(made, make().numpy())


def test_bad_texels_are_refused():
    for components, error in (3, ValueError), (0, ValueError), ("1", TypeError), (True, TypeError):
        with pytest.raises(error, match="1, 2 or 4"):
            texture(counting(3), components)
    with pytest.raises(ValueError, match="storage_type='texture_2d'"):
        vkt.asarray(counting(3), texel_components=1)
    with pytest.raises(ValueError, match="copy=False"):
        texture(texture(counting(3), 4), 1, copy=False)
    assert vkt.zeros(3, texel_components=4).texel_components is None


def test_a_minimal_device_has_only_the_32_bit_single_component():
    device = device_with("minimum")
    t = texture(counting((2, 3)), 1, device=device)
    for dtype, components in ("f2", 1), ("f4", 2):
        with pytest.raises(vkt.UnsupportedError, match="image_extended_formats"):
            t.to(dtype=dtype, texel_components=components)
    assert t.astype(np.float16).storage_type is vkt.StorageType.BUFFER
    with pytest.raises(vkt.LimitError, match="maxImageArrayLayers of 256"):
        vkt.empty((257, 1, 1), storage_type="texture_2d_array", texel_components=1, device=device)
