"""Convolutions and their gradients, of small integers, so that every sum is exact in any order."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import vkt

from ..._dtypes import Array
from ..._kernels.launch.variants import GPU
from ..comparison import assert_close
from .check import Check, Rng
from .samples import whole_numbers


def _expected(x: Array, w: Array, dy: Array, groups: int) -> list[Array]:
    """Return y, dx and dw for 3 x 3 kernels with a stride of (1, 2) and padding, tap by tap."""
    padded = np.pad(x.astype("f4"), [(0, 0), (0, 0), (1, 1), (1, 1)])
    xs, dys = (a.reshape(len(a), groups, -1, *a.shape[2:]) for a in (padded, dy.astype("f4")))
    ws = w.astype("f4").reshape(groups, -1, *w.shape[1:])
    y, dx, dw = np.zeros_like(dys), np.zeros_like(xs), np.zeros_like(ws)
    for i, j in np.ndindex(3, 3):
        seen = ..., slice(i, i + dy.shape[2]), slice(j, j + 2 * dy.shape[3], 2)
        y += np.einsum("ngchw,goc->ngohw", xs[seen], ws[..., i, j])
        dx[seen] += np.einsum("ngohw,goc->ngchw", dys, ws[..., i, j])
        dw[..., i, j] = np.einsum("ngohw,ngchw->goc", dys, xs[seen])
    results = y.reshape(dy.shape), dx.reshape(padded.shape)[..., 1:-1, 1:-1], dw.reshape(w.shape)
    return [result.astype(x.dtype) for result in results]


def layer(
    rng: Rng,
    dtype: str = "float32",
    *,
    channels: int = 8,
    groups: int = 1,
    gradients: bool = False,
    **placement: Any,
) -> None:
    x = whole_numbers(rng, (2, channels, 11, 24), dtype, 2)
    w = whole_numbers(rng, (channels, channels // groups, 3, 3), dtype, 2)
    dy = whole_numbers(rng, (2, channels, 11, 12), dtype, 1)
    convolve = partial(vkt.nn.conv2d, stride=(1, 2), padding=1, groups=groups)
    y, pullback = vkt.vjp(convolve, vkt.asarray(x, **placement), vkt.asarray(w))
    results = y, *(pullback(vkt.asarray(dy, **placement)) if gradients else ())
    names = "conv2d", "the gradient of its input", "the gradient of its weight"
    for result, expected, name in zip(results, _expected(x, w, dy, groups), names, strict=False):
        assert_close(result, expected, name, signed_zeros=False)


def checks() -> Iterator[Check]:
    both_ways, in_texels = partial(layer, gradients=True), partial(layer, storage_type="texture_3d")
    check = partial(Check, "convolution")
    yield check(both_ways, label="gradients")
    yield check(partial(layer, groups=8), label="depthwise")
    yield check(in_texels, label="texels")
    yield check(partial(in_texels, groups=8), label="depthwise_texels", only_on="gpu")
    yield check(layer, label="tiles", tuning=GPU)
    wide = partial(both_ways, channels=72)
    yield from (check(wide, (dtype,), "wide", only_on="gpu") for dtype in ("float16", "float32"))
    yield check(partial(wide, memory_layout="channels_packed"), ("float16",), "nhwc", only_on="gpu")
