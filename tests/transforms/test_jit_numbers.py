"""A jitted function's floats, static arguments and random draws."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import assert_same, counting, traced

import vkt


@pytest.mark.parametrize("kind", [float, np.float32, np.float64])
@pytest.mark.parametrize("dtype", ["f4", "f2", "c8"])
def test_a_float_is_a_run_time_parameter(kind, dtype):
    def update(xp, x, rate):
        assert isinstance(rate, kind)
        y = x * (1 - rate / 2) - rate**2
        y[0] = -rate
        return xp.cumsum(y) + xp.full(3, rate, dtype=dtype), rate * 2

    jitted, traces = traced(update)
    x = vkt.asarray(counting(3, dtype))
    for rate in map(kind, (0.5, -1.25, 0.0, 3.0)):
        result, doubled = jitted(vkt, x, rate)
        assert_same(result, update(vkt, x, rate)[0].numpy())
        assert (type(doubled), doubled) == (type(rate * 2), rate * 2)
    assert len(traces) == 1


@pytest.mark.parametrize(
    "read",
    [
        lambda r: 1.0 if r > 1 else 2.0,
        lambda r: math.sqrt(r + 1),
        np.exp,
        lambda r: np.float32(2) * r,
        lambda r: np.ones(2, "f4") * r,
        lambda r: int(r * 4),
        lambda r: max(r, 1.0),
        lambda r: r.is_integer(),
        lambda r: float(f"{r:.0f}"),
        lambda r: vkt.asarray([r, r]),
        lambda r: vkt.linspace(0, r, 2),
        lambda r: abs((r - 1) ** 0.5),
    ],
)
def test_a_float_that_is_read_is_static(read):
    def plain(x, r, other):
        return x * read(r) + other

    jitted, traces = traced(plain)
    x = vkt.ones(2)
    for r, other in (2.0, 1.0), (0.25, 1.0), (2.0, 5.0), (0.25, 7.0):
        assert_same(jitted(x, r, other), plain(x, r, other).numpy())
    assert len(traces) <= 2


def test_a_float_is_static_if_its_arithmetic_fails_or_an_object_may_hold_it():
    def guarded(x, r):
        try:
            return x * (1 / r)
        except ZeroDivisionError:
            return x * 0

    jitted, boxed = vkt.jit(guarded), vkt.jit(lambda r: SimpleNamespace(half=r / 2))
    assert [jitted(vkt.ones(1), r).item() for r in (0.0, 2.0)] == [0, 0.5]
    assert [boxed(r).half for r in (1.0, 3.0)] == [0.5, 1.5]


def test_ints_bools_and_strings_are_static():
    jitted, traces = traced(lambda x, k: x + k if k != "no" else x * 0)
    x = vkt.zeros(1, "bool")
    results = [jitted(x, k) for k in (1, True, 1.0, 2, "no", 1, True)]
    assert [t.dtype.name for t in results[:3]] == ["int64", "bool", "float32"]
    assert [t.item() for t in results] == [1, 1, 1, 2, 0, 1, 1]
    assert len(traces) == 5


def test_random_numbers_are_new_on_each_call_and_the_plain_functions():
    def noisy(rng, x):
        rng.random(7)  # unused, but it moves the stream
        return x + rng.normal(size=5), rng.integers(9, size=3), rng.random(5) - rng.random(5)

    jitted, traces = traced(noisy)
    ours, theirs, x = vkt.random.default_rng(1), vkt.random.default_rng(1), vkt.ones(5)
    for _ in range(3):
        for got, wanted in zip(jitted(ours, x), noisy(theirs, x), strict=True):
            assert_same(got, wanted.numpy())
    assert len(traces) == 1


def test_a_generator_that_the_function_seeds_starts_as_it_does_without_jit():
    def draw(seed):
        rng = vkt.random.default_rng(seed)
        return rng.random(4) - rng.random(4)

    def lazily():
        return kept.setdefault("rng", vkt.random.default_rng(1)).random(4)

    jitted, traces = traced(draw)
    assert [jitted(1).tolist() for _ in range(2)] == [draw(1).tolist()] * 2
    assert jitted(None).tolist() != jitted(None).tolist()
    assert len(traces) == 2
    kept, jitted = {}, vkt.jit(lazily)
    wanted = vkt.random.default_rng(1).random((3, 4))
    assert [jitted().tolist() for _ in range(3)] == wanted.tolist()
