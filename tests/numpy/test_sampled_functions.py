"""Interpolation, convolution, derivatives, integrals and windows."""

import itertools

import numpy as np
import pytest
from helpers import FULL_SWEEP, assert_same, cases, device_with
from numpy2 import NUMPY_2
from twice import MODES, check, lines

import vkt

_rng = np.random.default_rng(0)
ARRAYS = {
    "a": _rng.normal(size=(3, 4, 5)).astype("f4"),
    "v": _rng.normal(size=5).astype("f4"),
    "z": _rng.normal(size=10).astype("f4").view("c8"),
    "t": np.array([-1, -0.5, 0.25, 0.5, 2], "f4"),
    "i": np.array([3, 4, 9, 11, 30]),
    "x": np.array([-np.inf, -2, -1, -0.75, 0.25, 0.3, 0.45, 1.9, 2, 3, np.inf, np.nan], "f4"),
}

CALLS = """
    xp.interp(x, t, v), xp.interp(x, t, v, -7, nan), xp.interp(a, t, i), xp.interp(0.4, t, v)
    xp.interp(x, t, z, 1j), xp.interp(x, [0.25], [4], 1, 2), xp.interp(i, [0, 10], [0, 1])
    xp.interp(x, t, [0, inf, 1, inf, inf]), xp.interp(x, t, [1, nan, 2, -inf, inf])
    xp.interp(x, [-inf, 0, 1, inf], [1, 2, 3, 4]), xp.interp(x, [-1, 0.25, 0.25, 2], v[:4])
    xp.interp(x[1:-2], t, v, 9, period=-2.125), xp.interp(i, [350, 10], [1, 2], period=360)
    xp.interp(i + 2**40, [2**40, 2**40 + 20], [0, 1]), xp.interp(v[:0], t, v)
    xp.interp(x, t, v[1:])
    xp.interp(x, t[:0], v[:0])
    xp.interp(x, t, v, period=0)
    xp.interp(z, t, v)
    xp.convolve(v, 2), xp.convolve(z, t[:2]), xp.correlate(z[:3], z, 'full'), xp.convolve(i, v, 1)
    xp.convolve(i * 2**40 + 1, [3, -1]), xp.convolve(i > 9, i < 4)
    xp.convolve(i, [1, nan, 2, 3]), xp.correlate([1, 2, 3, inf, 1], i, 'full')
    xp.convolve(v, v[:0])
    xp.convolve(a, v)
    xp.correlate(v, 2)
    xp.convolve(v, v, 'wrap')
    xp.gradient(a), xp.gradient(a, 2, edge_order=2), xp.gradient(i), xp.gradient(z, t)
    xp.gradient(a, t, 0.5, axis=(-1, 0)), xp.gradient(a, i, axis=2, edge_order=2)
    xp.gradient(v[:2], t[:2]), xp.gradient(v[:3], t[:3], edge_order=2), xp.gradient(v, t[-1])
    xp.gradient([1, 2, nan, 4, 5], xp.arange(5)), xp.gradient(v, 2**40 - i)
    xp.gradient(v[:1])
    xp.gradient(v[:2], edge_order=2)
    xp.gradient(v, edge_order=3)
    xp.gradient(a, 1, 2)
    xp.gradient(v, t[1:])
    xp.ediff1d(a, [1, 2], 0.5), xp.ediff1d(i[:0], 1), xp.ediff1d(i, to_begin=i[:2, None])
    xp.ediff1d(i, 0.5)
    xp.unwrap(a * 9), xp.unwrap(a * 9, 5, 0), xp.unwrap(i), xp.unwrap(i, period=4)
    xp.unwrap(-i, period=5), xp.unwrap([0, 2, 0, -2, nan, 1], period=4.0), xp.unwrap(v[:1])
    xp.bartlett(6), xp.blackman(10), xp.hamming(2), xp.hanning(9.0), xp.kaiser(12, -5)
    xp.hanning(1), xp.hamming(0), xp.bartlett(-3), xp.kaiser(1, 3), xp.kaiser(4, 0)
"""
CALLS_OF_NUMPY_2 = """
    xp.trapezoid(a, t), xp.trapezoid(a, t[:3], axis=0), xp.trapezoid(a, a**2, axis=1)
    xp.trapezoid(i, dx=2), xp.trapezoid(z, i), xp.trapezoid(v[:1]), xp.trapezoid(v, dx=t[1:])
"""


@pytest.mark.parametrize(("call", "mode"), cases(lines(CALLS + NUMPY_2 * CALLS_OF_NUMPY_2), MODES))
def test_calls_mean_what_they_do_in_numpy(call, mode):
    check(call, ARRAYS, mode)


@pytest.mark.parametrize(
    ("name", "mode"), cases(["convolve", "correlate"], ["full", "same", "valid"])
)
def test_each_alignment_of_a_convolution(rng, name, mode):
    sizes = [1, 2, 3, 4, 7, 18, 65, 300] if FULL_SWEEP else [1, 4, 7]
    for n, m in itertools.product(sizes, repeat=2):
        a, v = rng.integers(-9, 9, n), rng.integers(-9, 9, m)
        assert_same(getattr(vkt, name)(a, v, mode), getattr(np, name)(a, v, mode), f"{n}, {m}")


def test_interp_is_accurate_beside_each_sample():
    x = np.float32(1) - np.float32(2.0**-20)
    assert vkt.interp(x, [0, 1], [3e7, 0]).item() == pytest.approx(3e7 * 2.0**-20, rel=1e-6)


def test_unwrap_adds_up_no_rounding_errors():
    phases = (np.arange(20000) * 2.5 % (2 * np.pi)).astype("f4")
    np.testing.assert_allclose(vkt.unwrap(phases).numpy(), np.arange(20000) * 2.5, rtol=2e-7)


def test_a_narrow_kaiser_window_does_not_overflow():
    np.testing.assert_allclose(vkt.kaiser(41, 120).numpy(), np.kaiser(41, 120), 1e-4, 1e-30)


def test_lists_go_to_the_tensors_device():
    x = vkt.arange(3.0, device=device_with("minimum"))
    results = [vkt.convolve([2], x), vkt.ediff1d(x, [1])]
    if FULL_SWEEP:
        results += [vkt.interp([1], x, [1, 2, 3], 0), vkt.gradient([1, 2, 4], x)]
    assert {each.device for each in results} == {x.device}
