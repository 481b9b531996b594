"""The derivatives of the op table, of reductions and folds, and of functions with guards."""

from math import inf, nan

import numpy as np
import pytest
from finite_differences import check_gradient, check_second_order, sample
from helpers import BFLOAT16, FULL_SWEEP, TEXTURE, cases, confirm_absent

import vkt
from vkt._numpy.calling import call
from vkt._primitives import ops
from vkt._primitives.elementwise import applied
from vkt._transforms.autodiff import rules  # noqa: F401 - registers them
from vkt._transforms.autodiff.registry import rule_of

ROWS = {
    f"{name}{number or ''}": op
    for name, value in vars(ops).items()
    for number, op in enumerate(value if isinstance(value, tuple) else [value])
    if isinstance(op, ops.Op)
}
FLOAT_ROWS = {
    name: op for name, op in ROWS.items() if "f" in op.code and op.result in ("same", "real")
}


def some(parameters, step):
    """Each case compiles shaders, so only the full sweep has them all."""
    return parameters[:: 1 if FULL_SWEEP else step]


def gradient(function, *values, dtype="f4"):
    tensors = [vkt.asarray(np.array(each, dtype)) for each in values]
    found = vkt.grad(lambda given: function(*given).astype("f4").sum())(tensors)
    return [each.numpy() for each in found]


def test_each_row_with_a_float_result_has_a_rule():
    assert {name for name, op in FLOAT_ROWS.items() if not rule_of(applied, op)} == set()


def row_and_operands(rng, name, dtype):
    op = FLOAT_ROWS[name]
    count = len(rule_of(applied, op))
    hosts = [sample(rng, shape, dtype) for shape in [(4, 3), (3,), (4, 1)][:count]]
    positive = name.startswith(("log", "sqrt", "acosh")) or "power" in name
    if dtype == "c16" or not positive:
        hosts = [each * rng.choice([-1, 1], each.shape) for each in hosts]
    hosts[0] += name == "acosh"
    if name == "where":
        return lambda b, c: call(op, (hosts[0].real > 0, b, c), None, {}), hosts[1:]
    if name == "ldexp":
        return lambda a: call(op, (a, [-3, 0, 5]), None, {}), hosts[:1]
    return lambda *operands: call(op, operands, None, {}), hosts


def has_expression(name, dtype):
    return np.dtype(dtype).kind in FLOAT_ROWS[name].code


@pytest.mark.parametrize(
    ("name", "dtype"), some(cases(FLOAT_ROWS, ["f8", "c16"], where=has_expression), 60)
)
def test_rows_to_the_second_order(rng, name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        function, hosts = row_and_operands(rng, name, dtype)
        check_gradient(rng, function, hosts, dtype)
        check_second_order(rng, function, hosts, dtype)


@pytest.mark.parametrize(("name", "dtype"), some(cases(FLOAT_ROWS, ["f2", BFLOAT16]), 65))
def test_half_floats_keep_their_digits(rng, name, dtype):
    function, hosts = row_and_operands(rng, name, "f8")
    hosts = [np.broadcast_to(each, (4, 3)).astype(dtype) for each in hosts]
    narrow, wide = (gradient(function, *hosts, dtype=each) for each in (dtype, "f4"))
    for actual, expected in zip(narrow, wide, strict=True):
        assert actual.dtype == dtype
        ulp = float(vkt.finfo(dtype).eps)
        np.testing.assert_allclose(actual.astype("f4"), expected, 1.5 * ulp, 1e-7)


MASK = np.arange(30).reshape(2, 3, 5) % 4 != 1
AT = np.array([2, 0, 2, 2, 4])
FOLDS = "add subtract multiply divide power maximum fmin hypot logaddexp logaddexp2 atan2 fmod"
METHODS = {
    "reduce": lambda f, a, b: f.reduce(a, 1),
    "masked": lambda f, a, b: f.reduce(a, -1, keepdims=True, initial=b[0, 0, 0], where=MASK),
    "accumulate": lambda f, a, b: f.accumulate(a, -1),
    "reduceat": lambda f, a, b: f.reduceat(a, [1, 3, 3], -1),
    "overlapping": lambda f, a, b: f.reduceat(a, vkt.asarray([0, 4, 0, 4, 1]), -1),
    "at": lambda f, a, b: (f.at(a, (..., AT), b), a),
    "sparse": lambda f, a, b: (f.at(a, ([1, 1, 0], [2, 2, 0], [3, 3, 1]), b[0, 0, :3]), a),
    "scalar": lambda f, a, b: (f.at(a[0, 0], AT, b[0, 0, 0]), a),
}


@pytest.mark.parametrize(
    ("name", "method", "dtype"),
    some(
        cases(
            FOLDS.split(),
            METHODS,
            ["f8", "c16"],
            where=lambda name, _, dtype: has_expression(name, dtype),
        ),
        200,
    ),
)
def test_the_methods_of_ufuncs(rng, name, method, dtype):
    def function(a, b):
        return METHODS[method](getattr(vkt, name), a, b)

    if not confirm_absent(vkt.device(), dtype):
        hosts = [sample(rng, (2, 3, 5), dtype, 0.5, 1.5) for _ in "ab"]
        check_gradient(rng, lambda a, b: function(a.copy(), b), hosts, dtype)
        check_second_order(rng, lambda a, b: function(a.copy(), b), hosts, dtype)


def holes(a):
    return a + np.where(MASK, 0, nan)


def zeros_in(a):
    """Some elements are 0 at `START`, and still vary with `a`."""
    return a - ZEROED


START = np.linspace(0.5, 1.5, 30, dtype="f4").astype("f8").reshape(2, 3, 5) ** [1, -1, 2, 0.5, 3]
ZEROED = START * np.isin(np.arange(30), [0, 7, 8, 14, 20, 22, 24]).reshape(2, 3, 5)
EVEN = np.arange(5.0) - START[0, 0]
PROGRAMS = [
    "prod(zeros_in(a), -1)",
    "prod(zeros_in(a), (0, 2), keepdims=True)",
    "cumprod(zeros_in(a), -1)",
    "cumulative_prod(zeros_in(a), axis=1, include_initial=True)",
    "multiply.reduceat(zeros_in(a), [0, 2], -1)",
    "cumulative_sum(a, axis=0, include_initial=True)",
    "sum(a, 1, initial=b[0, 0, 0], where=MASK), mean(a, (0, 2), where=MASK)",
    "var(a, (0, 1), ddof=1), std(a, -1, keepdims=True), std(a + 1j * b, 0)",
    "var(a, -1, where=MASK), std(a, -1, mean=b[..., :1])",
    "nanvar(holes(a), -1), nanstd(holes(a), 1), nanmean(holes(a))",
    "nanmax(holes(a), 1), nanprod(holes(a), -1), nanmedian(holes(a), -1)",
    "nanquantile(holes(a), b[0, 0], -1), percentile(a, 99 * b[0, 0], method='normal_unbiased')",
    "sort(a, 1, descending=True), a.sort(0), a",
    "average(a, 1, b), cov(a[0], aweights=b[0, 0])",
    "interp(a * 2 - 1.5, sort(b[0, 0]), b[1, 0]), interp(a, b[0, 0], b[1, 0], period=0.7)",
    "interp(b, [0, 0.5, 1], zeros_in(a)[1, 1, ::2])",
    "gradient(b, a[0, 0] + EVEN, axis=-1, edge_order=2), trapezoid(a, b)",
    "histogram(a, 3, weights=b, density=True)",
    "linspace(a[0, 0, 0], b[0, 0, 0], 4, dtype=float64)",
    "arange(a[0, 0, 0], 4, b[0, 0, 0] + 1, dtype=float64)",
    "sinc(zeros_in(a)), sinc(a / 20), i0(zeros_in(a)), i0(-20 * a) / 1e25",
    "log(zeros_in(a), where=ZEROED == 0), divide(b, zeros_in(a), out=b, where=ZEROED == 0)",
    "sin.at(a, (0, 1, AT)), a",
    "pad(a, 2, 'linear_ramp', end_values=b[0, 0, 0]), pad(a, 1, 'median')",
    "polynomial.chebyshev.chebval(a, b[0, 0]), polynomial.Legendre(b[0, 0]).deriv()(a)",
]


@pytest.mark.parametrize("program", some(PROGRAMS, 30))
def test_programs_to_the_second_order(rng, program):
    def function(a, b):
        return eval(program, globals() | vars(vkt) | {"a": a.copy(), "b": b.copy()})

    if not confirm_absent(vkt.device(), "f8"):
        assert vkt.polynomial
        hosts = [START, sample(rng, (2, 3, 5))]
        check_gradient(rng, function, hosts)
        check_second_order(rng, function, hosts)


def added_at(function, x):
    table = vkt.full(2, 3.0)
    function.at(table, [0, 0, 1, 1], x)
    return table


# Each expression, `x`, and PyTorch's gradient where it has the function.
KINKS = [
    ("where(x > 0, sqrt(x), 0)", [-1, 4], [nan, 0.25]),
    ("sqrt(where(x > 0, x, 1))", [-1, 4], [0, 0.25]),
    ("x.max()", [5, 2, 5, 5], [1 / 3, 0, 1 / 3, 1 / 3]),
    ("x.min()", [nan, 2, 5, nan], [0.5, 0, 0, 0.5]),
    ("nanmax(x)", [nan, 2, 2, 1], [0, 0.5, 0.5, 0]),
    ("maximum(x, 2)", [1, 2, 3], [0, 0.5, 1]),
    ("fmax(x, [1, nan, 4])", [1, 2, 3], [1, 1, 0]),
    ("clip(x, 1, 2)", [0, 1, 2, 3], [0, 1, 1, 0]),
    ("clip(x, 2)", [1, 2, 3], [0, 1, 1]),
    ("clip(x, None, 2)", [1, 2, 3], [1, 1, 0]),
    ("abs(x)", [-1, 0, 2], [-1, 0, 1]),
    ("asarray([0.0, 3]) ** x", [2, 2], [0, 9 * np.log(3)]),
    ("x ** asarray([0.0, 1, 2])", [0, 0, 0], [0, 1, 0]),
    ("x**0 + x**1 + x**2 + x**3", [0, 1, -1], [1, 6, 2]),
    ("atan2(x, x[::-1])", [0, 0], [0, 0]),
    ("logaddexp(x, 0)", [-inf, 0, 1e30], [0, 0.5, 1]),
    ("logaddexp.reduce(x)", [-inf, 1e6, 1e6], [0, 0.5, 0.5]),
    ("x.prod()", [2, 0, 3], [0, 6, 0]),
    ("x.cumprod()", [2, 0, 3, 0], [1, 8, 0, 0]),
    ("maximum.accumulate(x)", [1, 1, 0, 1], [1, 2, 0, 1]),
    ("x.std() + nanstd(x)", [0.1, 0.1, 0.1], [0, 0, 0]),
    ("nanvar(x)", [1, nan, 3], [-1, 0, 1]),
    ("sort(x) * [1, 2, 3]", [5, 5, 1], [2, 3, 1]),
    ("sinc(x)", [0, 1e-6, 1], [0, -1e-6 * np.pi**2 / 3, -1]),
    ("interp(x, [0, 1, 2], [0, 2, 5])", [-1, 0, 1, 3], [0, 2, 3, 0]),
    ("divide(1, x, where=x != 0)", [0, 2], [0, -0.25]),
    ("added_at(maximum, x)", [3, 1, 4, 4], [0.5, 0, 0.5, 0.5]),
    ("linspace(x[0], x[1], 3, retstep=True)[1]", [1, 2], [-0.5, 0.5]),
    ("kaiser(3, x[0])", [2], [-2 * 1.590636855 / 2.279585302**2]),
    ("floor(x) + sign(x) + x // 2", [0, 1.5], [0, 0]),
]


if not FULL_SWEEP:  # these compile many shaders
    KINKS = [row for row in KINKS if not row[0].startswith(("added_at", "x.std", "kaiser"))]


@pytest.mark.parametrize(("expression", "x", "expected"), KINKS, ids=[row[0] for row in KINKS])
def test_ties_and_kinks(expression, x, expected):
    [found] = gradient(lambda x: eval(expression, globals() | vars(vkt) | {"x": x}), x)
    np.testing.assert_allclose(found, expected, 1e-5)


HALVES = {
    "mean": (lambda x: 1024 * x.mean(), np.ones(2**17), 2.0**-7),
    "max": (lambda x: 1024 * x.max(), np.ones(2**17), 2.0**-7),
    "std": (vkt.std, [-6e4, 6e4], [-0.5, 0.5]),
    "tanh": (vkt.tanh, [4], np.cosh(4) ** -2),
    "atan": (lambda x: 100 * vkt.atan(x), [300], 100 / 90001),
}


@pytest.mark.parametrize("name", some(list(HALVES), 3))
def test_float16_neither_overflows_nor_cancels(name):
    function, x, expected = HALVES[name]
    np.testing.assert_allclose(gradient(function, x, dtype="f2")[0], expected, 1e-3)


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var", "cumsum", "cumprod", "sort"])
def test_empty_tensors(name):
    for axis in 0, 1:
        [found] = gradient(lambda x: getattr(vkt, name)(x, axis), np.ones((0, 3)))  # noqa: B023
        assert found.shape == (0, 3)


@pytest.mark.skipif(not FULL_SWEEP, reason="it compiles many shaders")
def test_under_jit_and_on_a_texture(rng):
    def loss(x, power):
        folded = vkt.multiply.reduceat(x, [0, 3, 1], -1)
        return (vkt.sort(x, 1).cumprod(-1) ** power).max(0).std() + folded.prod(-1).mean()

    jitted = vkt.jit(vkt.grad(loss))
    for power in 1.5, 2.5:
        x = sample(rng, (2, 3, 5)).astype("f4")
        expected = vkt.grad(loss)(vkt.asarray(x), power).numpy()
        np.testing.assert_allclose(jitted(TEXTURE.upload(x), power).numpy(), expected, 1e-4, 1e-7)
