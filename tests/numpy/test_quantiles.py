"""Medians, quantiles, weighted averages and correlations."""

from fractions import Fraction

import numpy as np
import pytest
from helpers import assert_same, cases
from numpy2 import NUMPY_2
from twice import MODES, check, lines

import vkt
from vkt._numpy.quantile_methods import METHODS, neighbours

_rng = np.random.default_rng(0)
ARRAYS = {
    "a": _rng.normal(size=(3, 4, 5)).astype("f4"),
    "m": _rng.normal(size=(3, 7)).astype("f4"),
    "z": _rng.normal(size=(3, 14)).astype("f4").view("c8"),
    "i": _rng.integers(0, 50, (3, 7)),
    "w": np.array([0, 2, 1, 3, 1, 3, 0]),
    "holes": np.array([[5, np.nan, 1, 2, 4], [5, 3, 1, 2, 4], [np.nan] * 5], "f4"),
}

CALLS = """
    xp.median(holes, axis=1), xp.nanmedian(holes, 1), xp.nanmedian(holes, 0, keepdims=True)
    xp.median(a, (2, 0), keepdims=True), xp.median(a, ()), xp.median(i), xp.median([1, 2.5])
    xp.median(xp.asarray([1, inf, inf], 'f4')), xp.nanmedian(xp.asarray([3e38, nan], 'f4') / 2)
    xp.median(a[:, :0], 1), xp.median(a[:0], 1), xp.nanmedian(i, 0)
    xp.median(a, (0, 0))
    xp.median(a, 3)
    xp.quantile(a, [[0.1, 0.5], [1, 0]], (0, 2), keepdims=True), xp.quantile(a, [], 1)
    xp.quantile(holes, [0, 0.6], 1), xp.quantile(holes, 0.2, 1, method='lower')
    xp.nanquantile(holes, [0, 0.6, 1], 1), xp.nanpercentile(holes, 40.0, 0, keepdims=True)
    xp.quantile(i, 1), xp.quantile(i, 1.0), xp.percentile(i, 100), xp.quantile(i, [0, 1], 1)
    xp.percentile(i, (25, 75), 0), xp.percentile(m, xp.asarray([25, 75]), 1)
    xp.quantile(m, [xp.asarray(0.5), 0.25], -1), xp.quantile(m, np.linspace(0, 1, 4))
    xp.quantile(xp.asarray([-inf, 1, 2, 3, inf], 'f4'), [0, 0.1, 0.3, 0.9, 1])
    xp.quantile(m, 0.5, 1, xp.zeros(3, m.dtype))
    xp.quantile(m, 1.01)
    xp.quantile(m, nan)
    xp.percentile(m, xp.asarray([50, -1]))
    xp.quantile(m, 0.5, method='cubic')
    xp.quantile(z, 0.5)
    xp.average(m, 1, w, True), xp.average(i, -1, w, keepdims=True), xp.average(m, returned=True)
    xp.average(m, weights=i), xp.average([1, 2], weights=[0.25, 2])
    xp.average(m, weights=w)
    xp.average(m, 0, w)
    xp.average(m, 1, w * 0)
    xp.cov(m), xp.cov(m[0]), xp.cov(m[0], i[0]), xp.cov(m.T, i.T, False), xp.cov(m[0], m[1], False)
    xp.cov(m, bias=True), xp.cov(m, ddof=3), xp.cov(z), xp.cov(m[:0]), xp.cov(i, dtype='f4')
    xp.cov(m, fweights=w), xp.cov(m, aweights=w / 2), xp.cov(z, None, True, False, 2, w, i[0])
    xp.cov(a)
    xp.cov(m, ddof=0.5)
    xp.cov(m, fweights=w / 2)
    xp.cov(m, aweights=-w)
    xp.cov(m, aweights=w[1:])
    xp.corrcoef(m), xp.corrcoef(m[0]), xp.corrcoef(m.T, i.T, False), xp.corrcoef(z)
    xp.corrcoef(m[0], m[0] * 0), abs(xp.corrcoef(m, 3 * m)).max() <= 1
"""
CALLS_OF_NUMPY_2 = """
    xp.quantile(m, [0, 0.2, 0.3, 0.65, 1], 1, method='inverted_cdf', weights=w)
    xp.percentile(i, 40, method='inverted_cdf', weights=abs(m))
    xp.quantile(a, 0.4, (2, 0), method='inverted_cdf', weights=i.T[:5], keepdims=True)
    xp.quantile(holes, 0.2, 1, method='inverted_cdf', weights=w[:5])
    xp.nanquantile(holes, [0, 0.5, 1], 1, method='inverted_cdf', weights=i[:, :5])
    xp.quantile(m, 0.5, 1, weights=w)
    xp.quantile(m, 0.5, 1, method='inverted_cdf', weights=-w)
    xp.quantile(m, 0.5, 1, method='inverted_cdf', weights=0 * w)
    xp.average(a, (2, 0), i.T[:5])
    xp.cov(m[:1], rowvar=False, bias=True)
"""


@pytest.mark.parametrize(("call", "mode"), cases(lines(CALLS + NUMPY_2 * CALLS_OF_NUMPY_2), MODES))
def test_calls_mean_what_they_do_in_numpy(call, mode):
    check(call, ARRAYS, mode)


@pytest.mark.parametrize(("method", "mode"), cases(METHODS, MODES))
def test_each_method_jumps_where_numpys_does(rng, method, mode):
    if method == "closest_observation" and not NUMPY_2:
        pytest.skip("NumPy 1.26 breaks its ties the other way")
    # Row k has k numbers, so many virtual indices are whole, or miss that by a rounding error.
    x = rng.permuted(np.where(np.tri(101, 100, -1), rng.random((101, 100)), np.nan), axis=1)
    q = f"np.arange(201) / 200, 1, method={method!r}"
    call = f"xp.nanquantile(x[1:], {q}), xp.quantile(x[-1:], {q})"
    check(call, {"x": x.astype("f4")}, mode, ulps=16)


@pytest.mark.parametrize("method", ["lower", "higher", "nearest"])
def test_a_tensor_of_tenths_means_tenths(method):
    x, q = vkt.arange(11), vkt.asarray(np.arange(11, dtype="f4") / 10)
    assert_same(vkt.quantile(x, q, method=method), np.arange(11))


def test_virtual_indices_are_exact_on_long_axes():
    count, q = 2**30 - 5, np.array([[0.1, 1 / 3, 0.999999]])
    below, above, share = neighbours(METHODS["linear"], vkt.asarray([[count]]), q, vkt.device())
    exact = [divmod(Fraction(each) * (count - 1), 1) for each in q[0]]
    assert below.tolist() == (above - 1).tolist() == [[whole for whole, _ in exact]]
    np.testing.assert_allclose(share.numpy()[0], [float(part) for _, part in exact], atol=2e-7)


def test_the_former_name_of_method():
    assert vkt.percentile([1, 2], 50, interpolation="higher").item() == 2
    with pytest.raises(TypeError, match="only one"):
        vkt.percentile([1, 2], 50, method="lower", interpolation="higher")


def test_checks_of_tensors_come_later_under_jit():
    quantile, x = vkt.jit(vkt.quantile), vkt.arange(5.0)
    assert [quantile(x, q).item() for q in (0.25, 0.5, vkt.asarray(0.75))] == [1, 2, 3]
    with pytest.raises(ValueError, match="range"):
        quantile(x, vkt.asarray(1.5)).item()


def test_half_floats_do_not_overflow():
    x = vkt.asarray([-60000, 60000], "f2")
    assert_same(vkt.quantile(x, 0.75), np.float16(30000))
    assert_same(vkt.average(abs(x), weights=abs(x)), np.float16(60000))


def test_too_few_observations_warn():
    with pytest.warns(RuntimeWarning, match="Degrees of freedom"):
        assert np.isnan(vkt.cov([1.0]).item())


def test_a_numpy_scalar_as_q_promotes_as_an_array_does():
    halves = vkt.ones(2, "f2")
    assert vkt.quantile(halves, 0.5).dtype == vkt.float16
    assert vkt.quantile(halves, np.float64(0.5)).dtype == vkt.float32
