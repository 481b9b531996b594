"""NumPy's two families of polynomial functions, and their classes."""

import pickle
from importlib import import_module

import numpy as np
import pytest
from helpers import FULL_SWEEP, cases, confirm_absent, device_with
from twice import MODES, check, lines

import vkt
from vkt._numpy.fitting import RankWarning

_rng = np.random.default_rng(0)
ARRAYS = {
    "c": np.array([2, -1, 0.5, 3, 1], "f4"),
    "d": np.array([1, 3, -2, 0], "f4"),
    "i": np.array([0, 2, -3, 1, 0]),
    "z": np.array([1j, 2, 1 - 1j], "c8"),
    "x": np.linspace(-1, 1, 9, dtype="f4"),
    "y": _rng.normal(size=(9, 2)).astype("f4"),
    "m": _rng.normal(size=(3, 3, 2)).astype("f4"),
}

DESCENDING = """
    xp.poly(c), xp.poly(i), xp.poly(z), xp.poly([1j, -1j]), xp.poly(m[..., 0]), xp.poly([]) == 1
    xp.poly(y)
    xp.sort(xp.roots(i)), xp.sort(xp.roots([1, 0, 4]).imag), xp.roots([0, 0]), xp.roots([3, 0])
    xp.roots(y)
    xp.polyval(c, y), xp.polyval(i, 3), xp.polyval(z, x), xp.polyval([], i)
    xp.polyval(y[:3], x[:2])
    xp.polyadd(c, d), xp.polysub(2, i), xp.polymul(i, d), xp.polymul([0], i)
    xp.polydiv(c, d[:3]), xp.polydiv(d, c), xp.polydiv(i, 2), xp.polydiv([1, 0, -1], [1, 1])
    xp.polyder(i, 2), xp.polyder(c, 0), xp.polyder(c, 7)
    xp.polyint(i, 2, [1, 2]), xp.polyint(c, 3, 1)
    xp.polyder(c, -1)
    xp.polyint(c, 3, [1, 2])
    xp.vander(i), xp.vander(c, 3, True), xp.vander(c, 0), xp.vander(c[:0])
    xp.vander(y)
    xp.polyfit(x, y, 2), xp.polyfit(x, y[:, 0], 0), xp.polyfit(x, y, 2, 1e-4, True, x + 2)
    xp.polyfit(x, y, 2, cov=True), xp.polyfit(x, y[:, 0], 1, w=x + 2, cov='unscaled')
    xp.polyfit(x, y[1:], 1)
    xp.polyfit(x, y, -1)
    xp.polyfit(x[:2], y[:2], 1, cov=True)
    (p := xp.poly1d(i)).c, p.order, len(p), p[1], p[9], list(p), p(x), p(p).c, xp.sort(p.r)
    ((p := xp.poly1d(i)) + 1).c, (2 - p).c, (p * [1, 1]).c, (2 * p**2).c, (-p / 2).c, (p - p).c
    [q.c for q in xp.poly1d(c) / xp.poly1d([1, 2])], xp.poly1d([1, 2], True).c
    (p := xp.poly1d(i)).deriv(2).c, p.deriv(9).c, p.integ(2, 1).c, xp.polyder(p).c, p == p, p != p
    (p := xp.poly1d([1, 2])).__setitem__(3, 7), p.c, str(p), repr(p)
    str(xp.poly1d(c, variable='s')), xp.poly1d([0, 0]).c
    xp.poly1d(c) ** -1
    xp.poly1d(y)
"""


@pytest.mark.parametrize(("call", "mode"), cases(lines(DESCENDING), MODES))
def test_descending_powers(call, mode):
    check(call, ARRAYS, mode, ulps=50)


BASES = {
    "Polynomial": "polynomial.poly",
    "Chebyshev": "chebyshev.cheb",
    "Legendre": "legendre.leg",
    "Hermite": "hermite.herm",
    "HermiteE": "hermite_e.herme",
    "Laguerre": "laguerre.lag",
}
# `$` stands for the prefix of a basis' functions, and `K` for its class.
OF_EACH_BASIS = """
    $val(x, c), $val(0.5, i), $val(y, m), $val(x[:2], m, False), $val(x, [3]), $vander(y, 3)
    $add(c, d), $sub(c, c), $mulx(d), $mul(c, d), $mul(z, 2), $pow(d, 2), $line(3, 2), $trim(c, 1)
    $div(c, d), $div(d, c), $div(c, 2), $fromroots(c), $fromroots([]), $companion(c)
    $der(c), $der(c, 2, 0.5), $der(c, 6), $der(m, axis=1), $int(c, 2, [1], 0.5, 2), $int(m, axis=-1)
    $roots($fromroots([-0.5, 1, 3])), $roots([1, 2]), $roots([3, 0]), $fit(x, y, 1)
"""
OF_ANY_BASIS = """
    $val2d(x, x, m), $val3d(x, -x, x, m), $grid2d(x, c, m), $grid3d(x, c, d, m)
    $vander2d(x, -x, [1, 2]), $vander3d(c, i, c, [1, 2, 1])
    $fit(x, y, [0, 2], 1e-5, True, x + 2)
    $val2d(x, c, m)
    $add([], c)
    $div(c, [0, 0])
    $pow(c, 0.5)
    $int(c, 1, [1, 2])
    $fit(x, y, 1.5)
    (p := K(c, [0, 4]))(x), p(2), p.deriv().coef, p.integ(1, 3, 1).coef, p.linspace(5), p.mapparms()
    ((p := K(d)) * p - 1).coef, (2 - p / 2).coef, (p**2 // K(c)).coef, (K(c) % p).coef, p(p).coef
    (p := K(c, [0, 4])).convert().coef, p.convert([1, 2], xp.polynomial.Hermite, [0, 1]).coef
    (p := K.fit(x * 3 + 9, y[:, 0], 1)).coef, p.domain.tolist(), K.fit(x, y[:, 0], 1, []).coef
    K.fromroots([1, 2, 4], [0, 5]).roots(), K.fromroots(c, None).coef, K.basis(3).coef
    (p := K(d)).trim().coef, p.cutdeg(1).coef, p.degree(), p == p.copy(), p != K(d, [0, 2]), list(p)
    K.identity([0, 4]).coef, K.cast(xp.polynomial.Legendre(c)).coef, str(K(c)), f'{K(d):ascii}'
    K(c) + K(c, [0, 2])
    K(c) * K(c, symbol='t')
    K(c) / K(c)
    K(c, [1, 2, 3])
"""


def in_basis(call, name):
    return call.replace("$", f"xp.polynomial.{BASES[name]}").replace("K", f"xp.polynomial.{name}")


@pytest.mark.parametrize(("call", "name", "mode"), cases(lines(OF_EACH_BASIS), BASES, MODES))
def test_the_relations_of_each_basis(call, name, mode):
    check(in_basis(call, name), ARRAYS, mode, ulps=200)


@pytest.mark.parametrize(
    ("call", "name", "mode"), cases(lines(OF_ANY_BASIS), BASES, MODES, count=1)
)
def test_what_the_bases_share(call, name, mode):
    check(in_basis(call, name), ARRAYS, mode, ulps=200)


@pytest.mark.parametrize("name", list(BASES)[1:])
def test_orthogonal_bases(name):
    inverse = BASES[name].replace(".", ".poly2")
    call = f"$gauss(5), $weight(x / 2), $2poly(c), xp.polynomial.{inverse}(c)"
    check(in_basis(call, name), ARRAYS)


def test_functions_of_one_basis():
    for call in lines("""
        xp.polynomial.polynomial.polyvalfromroots(x, m), xp.polynomial.chebyshev.chebpts2(5)
        xp.polynomial.Chebyshev.interpolate(lambda t, k: k / t, 4, [1, 2], (3,)).coef
    """):
        check(call, ARRAYS)


@pytest.mark.parametrize("module", ["", *(f".{path.split('.')[0]}" for path in BASES.values())])
def test_each_module_has_numpys_names_and_constants(module):
    ours, theirs = (import_module(f"{xp}.polynomial{module}") for xp in ("vkt", "numpy"))
    assert set(theirs.__all__) <= set(ours.__all__)
    for name in theirs.__all__:
        if isinstance(constant := getattr(theirs, name), np.ndarray):
            assert np.array_equal(getattr(ours, name), constant)


def test_a_fit_warns_only_where_the_rank_falls_short():
    x = vkt.linspace(0, 1, 20000 if FULL_SWEEP else 9)
    assert vkt.allclose(vkt.polyfit(x, x**4 + 1, 4), [1, 0, 0, 0, 1], atol=1e-2)
    with pytest.warns(RankWarning):
        vkt.polyfit([1, 1, 1], [1, 2, 3], 1)


def test_a_tensor_on_the_left_gives_a_polynomial():
    two = vkt.asarray(2)
    assert two * vkt.poly1d([1, 2]) == vkt.poly1d([2, 4])
    assert two - vkt.polynomial.Legendre([1, 2]) == vkt.polynomial.Legendre([1, -2])


def test_series_evaluate_under_jit():
    p = vkt.polynomial.Chebyshev([1, 2, 3], [0, 2])
    slope = vkt.jit(lambda x: p.integ().deriv(2)(x + 1))
    assert [slope(vkt.asarray([x])).item() for x in (0.0, 1.0)] == [2, 14]


def test_results_stay_on_the_coefficients_device():
    c = vkt.asarray([1.0, 2, 3], device=device_with("minimum"))
    p = vkt.polynomial.Legendre(c, [0, 1])
    results = [p([0.5]), p.deriv().coef]
    if FULL_SWEEP:
        results += [(2 * p + [1, 2]).convert().coef, p.integ().coef, (vkt.poly1d(c) ** 2).c]
    assert {each.device for each in results} == {c.device}


def test_python_floats_keep_their_digits_beside_doubles():
    if not confirm_absent(vkt.device(), "f8"):
        one = vkt.ones(1, "f8")
        assert vkt.polyval([0.1, 0], one).item() == vkt.convolve(one, [0.1]).item() == 0.1
        assert (vkt.polynomial.Polynomial(one) * 0.1)(0).item() == 0.1


def test_pickles_name_only_public_paths():
    values = vkt.poly1d([1, 2]), vkt.polynomial.Hermite([1, 2]), vkt.polynomial.legendre.legval
    data = pickle.dumps(values)
    assert b"vkt._" not in data
    assert pickle.loads(data) == values
