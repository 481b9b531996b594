"""Functions of a float's parts, special functions, `emath`, and the keywords of ufuncs.

The rows of the op table meet their special values in the selftest, and their errors in test_maths.
"""

import numpy as np
import pytest
from expressions import both, evaluated, sampled
from helpers import FULL_SWEEP, assert_same, confirm_absent
from numpy import inf, nan
from operations import compare

import vkt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIALS = np.array([0, -0.0, 1, -1, 2.5, -0.75, 1e-40, 3e38, inf, -inf, nan], "f4")
HOSTS = {
    "s": SPECIALS,
    "z": np.array([complex(nan, inf), complex(-inf, 1), 2, -1j], "c8"),
    "x": np.array([[0.5, -1, 4], [2, 0, -3]], "f4"),
    "i": np.array([[7, -7, 0], [1, 100, -2]], "i4"),
    "m": np.array([True, False, True]),
}


EXPRESSIONS = [
    "xp.frexp(s)[0], xp.frexp(s[:8])[1]",
    "xp.frexp(x, x, i), x, i",
    "xp.modf(x, out=(None, x)), x",
    "xp.divmod(x, 2, out=(x, x.copy()), where=m)",
    "xp.ldexp(x, xp.asarray([2**40, -(2**40), 3])), xp.ldexp(s[6], 140)",
    "xp.ldexp(x, 1, dtype='f4')",
    "xp.nan_to_num(s), xp.nan_to_num(z), xp.nan_to_num(i)",
    "xp.nan_to_num(s, False, 1, 2, 3) is s, s",
    "xp.isposinf(s), xp.isneginf(s), xp.isposinf(i)",
    "xp.angle(s), xp.angle(z[1:], deg=True), xp.isreal(z), xp.iscomplex(z)",
    "xp.real_if_close(z[2:]), xp.real_if_close(z[2:] * 1e-9), xp.real_if_close(z[3:] / 4, 0.5)",
    "xp.signbit(s[:2] ** 0.5), s**0.5, m**2, xp.round(m)",
    "xp.sinc(x), xp.sinc(s[-3:])",
    "xp.array_equiv(x, x[0]), xp.array_equiv(x, [1, 2]), xp.array_equiv(x[:1], x[0])",
    "xp.emath.sqrt(x), xp.emath.sqrt(abs(x)), xp.emath.log(i[0, :2])",
    "xp.emath.arccos(x), xp.emath.power(x[0], x[1]), xp.emath.power(abs(i[1]), -1)",
    "xp.abs(z[2:], dtype='f4'), xp.isnan(x, dtype=bool)",
    "xp.add(i, i, signature='ff->f', casting='unsafe')",
    "xp.add(x, x, casting='no'), xp.add(x, x, casting='safe', out=(None,))",
    "[xp.add(v, v, order=o).strides[0] == t for v in (x, x.T) for o in 'CFA'"
    " for t in [xp.ones(2, 'f4').strides[0]]]",
]


@pytest.mark.parametrize("source", sampled(EXPRESSIONS))
def test_as_in_numpy(source):
    compare(*both(source, HOSTS))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("xp.ldexp(x, x)", TypeError),
        ("xp.gcd(x, x)", TypeError),
        ("xp.lcm(m, m)", TypeError),
        ("xp.isposinf(z)", TypeError),
        ("xp.i0(z)", TypeError),
        ("xp.frexp(x, out=(x,))", ValueError),
        ("xp.sin(i, casting='no')", TypeError),
        ("xp.add(x, x, out=i, casting='safe')", TypeError),
        ("xp.add(x, x, casting='any')", ValueError),
        ("xp.add(x, x, order='Z')", ValueError),
        ("xp.add(x, x, signature='ff')", ValueError),
    ],
)
def test_bad_input(source, error):
    with pytest.raises(error):
        evaluated(source, HOSTS)


def test_where_without_out_leaves_zeros():
    x = vkt.asarray(HOSTS["x"])
    assert_same(vkt.add(x, 1, where=HOSTS["m"]), np.where(HOSTS["m"], HOSTS["x"] + 1, 0))


@pytest.mark.parametrize("dtype", ["f2", "f4", *["f8"] * FULL_SWEEP])
def test_spacing_is_exact_down_to_subnormals(rng, dtype):
    if not confirm_absent(vkt.device(), dtype):
        info = np.finfo(dtype)
        powers = np.ldexp(1.0, np.arange(info.minexp - info.nmant, info.maxexp))
        sizes = np.r_[0, powers, powers * rng.uniform(1, 1.9, powers.size), info.max, inf, nan]
        x = np.r_[sizes, -sizes].astype(dtype)
        assert_same(vkt.spacing(vkt.asarray(x)), np.spacing(x), any_nan=True)


def test_whole_cubes_and_powers_of_two_are_exact():
    n = np.arange(-120, 120, dtype="f4")
    assert_same(vkt.cbrt(vkt.asarray(n * n * n)), n)
    assert_same(vkt.exp2(vkt.asarray(n)), np.ldexp(np.float32(1), n.astype("i4")))


@pytest.mark.parametrize("dtype", ["f4", *["f8"] * FULL_SWEEP])
def test_i0_is_within_sixteen_ulps(dtype):
    if not confirm_absent(vkt.device(), dtype):
        x = np.linspace(-91, 91, 20_001).astype(dtype)
        expected = np.i0(x.astype("g"))
        error = abs(vkt.i0(vkt.asarray(x)).numpy() - expected) / np.spacing(expected.astype(dtype))
        assert error.max() <= 16


@pytest.mark.parametrize(
    "source",
    sampled(["xp.cbrt(i)", "xp.float_power(x, 2)", "xp.sinc(i.astype('i1'))", "xp.emath.sqrt(i)"]),
)
def test_double_mode_gives_numpys_dtypes(source):
    if not confirm_absent(vkt.device(), "f8"):
        with vkt.precision("double"):
            actual, expected = both(source, HOSTS)
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(actual.numpy(), expected, 1e-14, 1e-15)


def test_a_traced_exponent_of_a_half_is_a_root_too():
    x, power = vkt.asarray(SPECIALS), vkt.jit(lambda x, p: x**p)
    for exponent in 1.5, 0.5:
        assert_same(power(x, exponent), (x**exponent).numpy(), any_nan=True)
