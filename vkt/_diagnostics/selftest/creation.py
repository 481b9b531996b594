"""Ranges, patterns and random numbers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

import vkt

from ..comparison import assert_close, assert_same, assert_within
from .check import Check, Rng, plain


def arange(rng: Rng, dtype: str) -> None:
    start = int(rng.integers(1, 99)) + (2**32 - 500) * (dtype == "int64")
    expected = np.arange(start, start + 3000, 3, dtype=dtype)
    assert_same(vkt.arange(start, start + 3000, 3, dtype=dtype), expected, "arange")


def linspace(rng: Rng) -> None:
    stop = 1 + rng.random()
    expected = np.linspace(0.1, stop, 1001, dtype="f4")
    assert_close(vkt.linspace(0.1, stop, 1001), expected, "linspace", ulps=1)


def triangles(rng: Rng) -> None:
    a = rng.random((13, 17), "f4")
    assert_same(vkt.tril(vkt.asarray(a), k=1), np.tril(a, 1), "tril")
    assert_same(vkt.eye(13, 17, k=2), np.eye(13, 17, 2, "f4"), "eye")


def known_stream(_: Rng) -> None:
    """A seed gives the same bits on every device. They are not NumPy's."""
    rng = vkt.random.default_rng(2025)
    for what, drawn, bits in [
        ("random", rng.random(3), [0x3DED4230, 0x3F05662B, 0x3F605E70]),
        ("uniform", rng.uniform(-2, 5, 3), [0xBF511860, 0x3F3442D0, 0x409CD637]),
        ("normal", rng.normal(1, 3, 3), [0xBF56D1AC, 0x409F68B6, 0xC00A350C]),
        ("standard_normal", rng.standard_normal(3), [0x3F6ACAE6, 0xBEF279A3, 0x3FAD0A57]),
    ]:
        assert_same(drawn, np.array(bits, "u4").view("f4"), what)
    integers = np.array([-810141523736209, 737625518921499, -981244948978791])
    assert_same(rng.integers(-(10**15), 10**15, 3), integers, "integers")


def known_samplers(_: Rng) -> None:
    """So do those that loop, and that compute their own logarithms and roots."""
    rng = vkt.random.default_rng(2025)
    assert_same(
        rng.gamma([0.1, 2, 1e6]),
        np.array([0x1A022E71, 0x40243091, 0x49743F53], "u4").view("f4"),
        "gamma",
    )
    assert_same(rng.poisson([3, 50, 1e15]), np.array([5, 45, 999999957078276], "i8"), "poisson")
    assert_same(
        rng.choice(10**12, 2, False), np.array([247094590871, 835676177219], "i8"), "choice"
    )


def normal_quantiles(rng: Rng, dtype: str) -> None:
    drawn = vkt.random.default_rng(7).standard_normal(100_000, dtype).numpy()
    shares = np.linspace(0.05, 0.95, 19)
    expected = np.quantile(rng.standard_normal(100_000), shares)
    assert_within(np.quantile(drawn.astype("f8"), shares), expected, "quantiles", 0.05)


def checks() -> Iterator[Check]:
    yield from (Check("creation", arange, (dtype,)) for dtype in ("int64", "float32"))
    yield from plain("creation", linspace, triangles)
    yield from plain("random", known_stream, known_samplers)
    yield from (Check("random", normal_quantiles, (dtype,)) for dtype in ("float32", "float64"))
