"""Zeros, infinities and NaNs in the elementary functions: NumPy's, unless the standard differs."""

import numpy as np
import pytest
from helpers import COMPLEXES, assert_same, cases, confirm_absent
from numpy import inf, nan

import vkt
from benchmarks.accuracy import BINARY, COMPLEX_FUNCTIONS, REAL_FUNCTIONS, numpy_function

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in :RuntimeWarning")


def signed(sizes, dtype):
    sizes = np.array(sizes, dtype)
    return np.concatenate([sizes, -sizes, np.array([nan], dtype)])


def pairs(values):
    return [grid.ravel() for grid in np.meshgrid(values, values)]


def complex_of(real, imag):
    return np.stack([real, imag], -1).view(f"c{2 * real.itemsize}")[:, 0]


def outline(values):
    """Keep signs, zeros, infinities and NaNs. A subnormal counts as zero, and all else as one."""
    size = np.where(np.isfinite(values), abs(values) >= np.finfo(values.dtype).tiny, abs(values))
    return np.copysign(size, values)


def by_the_standard(name, *operands):
    """NumPy's result, mended where the standard asks for another."""
    result, z = numpy_function(name)(*operands), operands[0]
    if name == "floor_divide":
        return np.where(np.isinf(z) | np.isinf(operands[1]), z / operands[1], result)
    if z.dtype.kind != "c":
        return result
    if name == "reciprocal":
        return np.ones_like(z) / z
    if name == "sign":
        at_infinity = complex_of(*(np.where(np.isinf(p), np.sign(p), 0) for p in (z.real, z.imag)))
        result = np.where(np.isinf(z), at_infinity, complex_of(z.real / abs(z), z.imag / abs(z)))
        undefined = np.isnan(z) | (np.isinf(z.real) & np.isinf(z.imag))
        return np.where(undefined, complex(nan, nan), np.where(z == 0, 0, result)).astype(z.dtype)
    if name == "expm1":
        return np.where(np.isfinite(z) & (z != 0), result, np.exp(z) - 1)
    if name == "acosh":  # NumPy 1.26 has a NaN here
        result.imag[(z.real == 0) & np.isnan(z.imag)] = np.pi / 2
    if name == "cosh":  # Microsoft's C library has other signs here
        far = np.isinf(z.real) & np.isfinite(z.imag) & (z.imag != 0)
        result[far] = complex_of(inf * np.cos(z.imag), z.real * np.sin(z.imag))[far]
    if name == "cos":
        return by_the_standard("cosh", complex_of(-z.imag, z.real))
    if name == "tanh":
        result.imag[np.isinf(z.real)] = np.copysign(0, z.imag[np.isinf(z.real)])
        result.real[z.real == 0] = z.real[z.real == 0]
    if name == "tan":
        swapped = by_the_standard("tanh", complex_of(z.imag, z.real))
        return complex_of(swapped.imag, swapped.real)
    return result


@pytest.mark.parametrize(("name", "dtype"), cases(REAL_FUNCTIONS, ["f4", "f8"]))
def test_real_functions(name, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    info = np.finfo(dtype)
    values = signed([0, info.smallest_subnormal, info.tiny, 0.5, 1, 2, 3, info.max, inf], dtype)
    operands = pairs(values) if name in BINARY else [values]
    result = getattr(vkt, name)(*map(vkt.asarray, operands)).numpy()
    expected = by_the_standard(name, *operands)
    if name.startswith("logaddexp"):  # a flushed term has no sign
        result, expected = (np.where(abs(v) < info.tiny, 0, v) for v in (result, expected))
    assert_same(outline(result), outline(expected), any_nan=True)
    np.testing.assert_allclose(result, expected, rtol=8 * info.eps, atol=info.tiny)


@pytest.mark.parametrize(
    ("name", "dtype"),
    cases([name for name in COMPLEX_FUNCTIONS if name != "pow"], COMPLEXES, count=23),
)
def test_complex_functions_and_their_branch_cuts(name, dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    info = np.finfo(dtype)
    values = complex_of(*pairs(signed([0, 0.5, 1, 2, 3, inf], info.dtype)))
    operands = pairs(values) if name in BINARY else [values]
    result = getattr(vkt, name)(*map(vkt.asarray, operands)).numpy()
    expected = by_the_standard(name, *operands)
    for got, wanted in [(result.real, expected.real), (result.imag, expected.imag)]:
        # Beside a NaN, the sign of a zero or an infinity is left open.
        either = np.isnan(expected) & (np.isinf(wanted) | (wanted == 0))
        got, wanted = np.where(either, abs(got), got), np.where(either, abs(wanted), wanted)
        np.testing.assert_allclose(got, wanted, rtol=8 * info.eps, atol=8 * info.eps)
        zero = (wanted == 0) & (got == 0)
        assert_same(got[zero], wanted[zero])


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_powers_of_zero_and_to_zero(dtype):
    if not confirm_absent(vkt.device(), dtype):
        a = np.array([0, nan, inf, 0, 0, 0], dtype)
        b = np.array([0, 0, 0, 2.5, -1, 1j], dtype)
        expected = np.array([1, 1, 1, 0, complex(nan, nan), complex(nan, nan)], dtype)
        assert_same(vkt.pow(vkt.asarray(a), vkt.asarray(b)), expected, any_nan=True)
