"""`jit`'s fused shaders, and their replay on other arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import vkt

from ..comparison import assert_close, assert_within
from ..report import programs
from .check import Check, Rng, plain
from .samples import whole_numbers


def _replayed(
    rng: Rng, program: Callable[[Any, Any], Any], shape: tuple[int, int], ulps: int = 0
) -> None:
    jitted = vkt.jit(lambda x: program(vkt, x))
    for what in "the first call", "a replay", "a second replay":
        a = whole_numbers(rng, shape, "float32")
        expected = program(np, a.astype("f8")).astype("f4")
        assert_close(jitted(vkt.asarray(a)), expected, what, ulps=ulps, signed_zeros=False)


def expression(rng: Rng) -> None:
    _replayed(rng, lambda xp, x: xp.where(x > 0, x * x.T, 2 - x[::-1]), (37, 37))


def reduction(rng: Rng) -> None:
    _replayed(rng, lambda xp, x: xp.sum(x * x + 1, axis=0), (29, 37))


def several_kernels(rng: Rng) -> None:
    _replayed(rng, lambda xp, x: (x @ x.T + 1) @ x, (13, 13))


def softmax(rng: Rng) -> None:
    _replayed(rng, programs.softmax, (37, 1024), ulps=16)


def special_values(rng: Rng) -> None:
    """A driver that folds a constant or a repeated operand loses a NaN or a zero's sign."""

    def program(xp: Any, x: Any, n: Any) -> Any:
        zero = (n - n).astype(x.dtype)
        return xp.where(
            n < 2, xp.where(n < 1, x - x, zero - x), xp.where(n < 3, x * zero, zero / x)
        )

    values = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, -1], "f4")
    x, n = np.meshgrid(rng.permutation(values), np.arange(4, dtype="i4"))
    with np.errstate(all="ignore"):
        expected = program(np, x, n)
    result = vkt.jit(partial(program, vkt))(vkt.asarray(x), vkt.asarray(n))
    assert_close(result, expected, "special values", ulps=0)


def fast_math(rng: Rng) -> None:
    """The bound is loose, since it is only what Vulkan promises of the driver's functions."""

    def program(xp: Any, x: Any) -> Any:
        return xp.tanh(30 * x) + x**3 / xp.exp(x)

    a = rng.uniform(-2, 2, 1001).astype("f4")
    result = vkt.jit(partial(program, vkt), fast_math=True)(vkt.asarray(a))
    assert_within(result.numpy(), program(np, a), "fast_math", 1e-3)


def checks() -> Iterator[Check]:
    yield from plain(
        "jit", expression, reduction, several_kernels, softmax, special_values, fast_math
    )
