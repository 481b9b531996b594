"""Transfers, copies and views, of buffers and textures. All must keep every bit."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle

import numpy as np

import vkt

from ..comparison import assert_same
from .check import Check, Rng, plain
from .samples import DTYPES, random_bits

_LAYOUTS = "width_packed", "height_packed", "channels_packed"
_TEXTURE_DTYPES = [name for name in DTYPES if not name.endswith(("64", "128"))]


def views(
    rng: Rng,
    storage: str = "buffer",
    layout: str = "width_packed",
    dtype: str = "uint8",
    components: int = 4,
) -> None:
    """Prime sizes leave padding in texels, and the write must spare its neighbours in a word."""
    a, b = random_bits(rng, (2, 5, 7, 11), dtype), random_bits(rng, (2, 4, 4, 6), dtype)
    x = vkt.asarray(a, storage_type=storage, memory_layout=layout, texel_components=components)
    assert_same(x, a, "an upload and a download")
    assert_same(x[::-1, 1:, ::2].mT, a[::-1, 1:, ::2].swapaxes(2, 3), "a strided view")
    x[:, 1:, ::2, ::-2], a[:, 1:, ::2, ::-2] = vkt.asarray(b), b
    assert_same(x, a, "a write to a strided view")


def narrow_texels(rng: Rng, storage: str, layout: str, dtype: str, components: int) -> None:
    if not vkt.device().features.image_extended_formats:
        dtype, components = "float32", 1  # which every device has
    views(rng, storage, layout, dtype, components)


def mip_levels(rng: Rng) -> None:
    a = rng.integers(256, size=(4, 8, 16)).astype("float32")
    mipmap = vkt.Mipmap(vkt.asarray(a, storage_type="texture_2d"))
    assert_same(mipmap[2], a.reshape(4, 2, 4, 4, 4).mean(axis=(2, 4)), "mip level 2")
    assert_same(mipmap[0], a, "mip level 0")


def texture_transfer_commands(rng: Rng, storage: str) -> None:
    a = random_bits(rng, (3, 5, 8), "float32")
    source = vkt.asarray(a)  # kept, or the result could be right by reusing its memory
    x = source.to(storage_type=storage, memory_layout="width_packed")
    assert_same(x.copy().contiguous(), a, "a copy from buffer to image to image to buffer")


def fills(rng: Rng) -> None:
    for dtype in "uint8", "float32", "int64":
        a = random_bits(rng, (1001,), dtype)
        x = vkt.asarray(a)
        x[4:400] = a[4:400] = 7
        x[501:-2] = a[501:-2] = 9
        assert_same(x, a, f"a fill of {dtype}")


def overlap(rng: Rng) -> None:
    a = random_bits(rng, (5003,), "int32")
    x = vkt.asarray(a)
    x[1:], a[1:] = x[:-1], a[:-1]
    assert_same(x, a, "x[1:] = x[:-1]")


def many_axes(rng: Rng) -> None:
    """Its parameters do not fit in the push constants."""
    a = random_bits(rng, (2,) * 11, "int32")
    assert_same(vkt.asarray(a).T.contiguous(), a.T, "a transpose of 11 axes")


def empty_and_0d(rng: Rng) -> None:
    a = np.asarray(rng.integers(1, 99, dtype="i4"))
    assert_same(vkt.asarray(a) + vkt.asarray(a), a + a, "a sum of 0-d tensors")
    assert_same(vkt.zeros((0, 3)).sum(axis=0), np.zeros(3, "f4"), "a sum of nothing")


def large_transfers(rng: Rng) -> None:
    """It is more than the staging memory holds, and more than 65,535 workgroups of 128."""
    a = rng.integers(2**31, size=9_000_001, dtype="i4")
    assert_same(vkt.asarray(a).copy()[::-1], a[::-1], "36 MB, copied and reversed")


def barriers(rng: Rng) -> None:
    """With no wait between them, commands read what others wrote, and overwrite what they read."""
    a, b, c = rng.integers(2**31, size=(3, 1 << 16), dtype="i4")
    x, y, z = map(vkt.asarray, (a, b, c))
    for step in range(100):
        for u, v, w in (a, b, c), (x, y, z):
            u += v[::-1]
            v[...] = w
            w[:1024] = step
            w += u[::-1]
    assert_same(z, c, "a chain of 400 dependent commands")


def checks() -> Iterator[Check]:
    for dtype in DTYPES:
        yield Check("storage", views, ("buffer", "width_packed", dtype))
    for layout in _LAYOUTS[1:]:
        yield Check("storage", views, ("buffer", layout, "float32"))
    layouts = cycle(_LAYOUTS)
    for storage in "texture_2d", "texture_3d":
        for dtype in _TEXTURE_DTYPES:
            yield Check("storage", views, (storage, next(layouts), dtype))
        yield Check("storage", texture_transfer_commands, (storage,))
    yield Check("storage", narrow_texels, ("texture_2d", "height_packed", "float16", 2))
    yield Check("storage", narrow_texels, ("texture_2d_array", "width_packed", "uint8", 1))
    yield Check("storage", texture_transfer_commands, ("texture_2d_array",))
    yield from plain("storage", mip_levels)
    yield from plain("storage", fills, overlap, many_axes, empty_and_0d, large_transfers, barriers)
