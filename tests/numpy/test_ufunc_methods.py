"""Ufuncs as objects: their attributes, and `reduce`, `accumulate`, `reduceat`, `outer`, `at`."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from expressions import both, evaluated, sampled
from helpers import BUFFER, FULL_SWEEP, PLACEMENTS, assert_same, cases, confirm_absent, device_with
from operations import compare

import vkt
from vkt._kernels.scan import folds

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

dir(vkt)  # loads every chapter
UFUNCS = {
    twin.__name__: twin
    for name, twin in sorted(vars(np).items())
    if isinstance(twin, np.ufunc) and isinstance(getattr(vkt, name, None), vkt.ufunc)
}
BINARY = [name for name, f in UFUNCS.items() if (f.nin, f.nout) == (2, 1) and name != "ldexp"]
UNARY = [name for name, f in UFUNCS.items() if (f.nin, f.nout) == (1, 1)]
if not FULL_SWEEP:  # each is a new shader
    BINARY, UNARY = ["bitwise_or", "copysign", "lcm", "less", "minimum"], ["negative", "rint"]
HOSTS = {
    "x": np.array([[0.5, -1, 4, 2], [2, 8, -3, 1], [1, 1, 2, -2]], "f4"),
    "i": np.array([[12, -18, 27, 6], [1, 100, -2, 4], [0, 5, 5, 9]], "i8"),
    "n": np.array([np.nan, 1, np.nan, 3, 2], "f4"),
    "m": np.array([True, False, True, True]),
    "k": np.array([2, 0, 2, -1, 2], "i8"),
}


def test_attributes_are_numpys():
    assert len(UFUNCS) > 80
    for name, twin in UFUNCS.items():
        own = getattr(vkt, name)
        for attribute in "nin", "nout", "nargs", "identity", "signature":
            assert getattr(own, attribute) == getattr(twin, attribute), (name, attribute)
        assert pickle.loads(pickle.dumps(own)) is copy.deepcopy(own) is getattr(vkt, own.__name__)
    assert repr(vkt.add) == "<ufunc 'add'>"
    assert list(inspect.signature(vkt.sin).parameters) == ["x", "out", "kwargs"]


def test_methods_pickle_and_released_ones_open():
    assert pickle.loads(pickle.dumps(vkt.add.reduce)) == vkt.add.reduce
    assert pickle.loads(b"\x80\x04\x8c\x03vkt\x8c\x0aadd.reduce\x93.") == vkt.add.reduce


def agree(call, *hosts):
    """vkt gives what NumPy gives, or raises the same class of error."""
    try:
        expected = call(np, *map(np.array, hosts))
    except TypeError:
        with pytest.raises(TypeError):
            call(vkt, *map(vkt.asarray, hosts))
    else:
        compare(call(vkt, *map(vkt.asarray, hosts)), expected, 16)


METHODS = {
    "reduce": lambda f, a: f.reduce(a, 1),
    "accumulate": lambda f, a: f.accumulate(a, 1),
    "reduceat": lambda f, a: f.reduceat(a, [0, 2, 1, 1], 1),
    "at": lambda f, a: (f.at(a, [1, 0, 1], a[:, :1].copy()[[0, 0, 1]]), a),
}


@pytest.mark.parametrize(
    ("name", "method", "dtype"),
    cases(
        BINARY,
        METHODS,
        ["?", "i1", "i8", "f4", "c8"],
        count=6,
        full_count=300,
        where=lambda name, _, dtype: name != "float_power" or dtype in ("f4", "c8"),
    ),
)
def test_every_binary_function(name, method, dtype):
    host = np.array([[3, 1, 2, 1], [2, 2, 1, 3]]) - (dtype == "?")
    agree(lambda xp, a: METHODS[method](getattr(xp, name), a), host.astype(dtype))


@pytest.mark.parametrize(("name", "dtype"), cases(UNARY, ["f4"]))
def test_every_unary_function_at(name, dtype):
    host = np.array([0.75, 0.5, 0.25], dtype)
    agree(lambda xp, a: (getattr(xp, name).at(a, [0, 2, 0]), a), host)


EXPRESSIONS = [
    "xp.subtract.reduce(x), xp.subtract.reduce(x, -1, keepdims=True)",
    "xp.subtract.reduce(x, ())",
    "xp.subtract.reduce(x, 1, initial=1, where=m), xp.subtract.reduce(x[:0], initial=3)",
    "xp.subtract.accumulate(x), xp.subtract.accumulate(x[:0])",
    "xp.subtract.accumulate(x, 1, out=x)",
    "xp.divide.reduce(i[:2]), xp.subtract.reduce(x[0, 0])",
    "xp.gcd.reduce(i, None), xp.gcd.reduce(i[:1]), xp.gcd.accumulate(i), xp.gcd.reduce(i[:0])",
    "xp.hypot.reduce(x[:1]), xp.hypot.accumulate(x)",
    "xp.logaddexp.reduce(x, 1, where=m), xp.logaddexp.reduce(x[:0])",
    "xp.logaddexp.accumulate(x)",
    "xp.bitwise_and.reduce(i, 1, where=m), xp.logical_xor.accumulate(i, 1)",
    "xp.maximum.accumulate(n[1:]), xp.fmin.accumulate(n), xp.fmin.reduce(n[:1])",
    "xp.add.reduceat(x, abs(k)), xp.add.reduceat(x, k[:0], 1), xp.add.reduceat(m, [0, 1])",
    "xp.add.reduceat(x, [0, 2, 1], out=x), xp.divmod.outer(k[:2], [3, 4])",
    "xp.add.at(x, k, 1), xp.add.at(x, (k, k), 0.5), x",
    "xp.subtract.at(x, (..., k), x[:, :1].copy()), x",
    "xp.add.at(i, (k, k), k), xp.add.at(i, (1, k), -3), xp.add.at(i, (k[:, None], k), k), i",
    "xp.add.at(i, (k, k), 0.75), xp.add.at(i[0], k, k), i",
    "xp.add.at(x, 1, x[0]), xp.add.at(x, np.s_[:, ::2], 1), xp.add.at(x, [], 1), x",
    "xp.add.at(x, x > 1, 2), xp.add.at(x, (0, m), [1, 2, 3]), xp.add.at(x, True, 1), x",
    "xp.add.at(x[::-1, ::-2], (k, None, [0]), 1), xp.add.at(x.T, np.array([[0], [0]]), 1), x",
    "xp.maximum.at(n, k, n[::-1].copy()), xp.multiply.at(x, k, x[0].copy()), n, x",
    "xp.ldexp.at(x, k, 1), xp.power.at(x, [0, 0], 2), x",
]


@pytest.mark.parametrize("source", sampled(EXPRESSIONS))
def test_as_in_numpy(source):
    compare(*both(source, HOSTS))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("xp.sin.reduce(x)", ValueError),
        ("xp.sin.outer(x, x)", ValueError),
        ("xp.divmod.reduce(x)", ValueError),
        ("xp.less.reduce(x)", TypeError),
        ("xp.subtract.reduce(x, None)", ValueError),
        ("xp.subtract.reduce(x[:0])", ValueError),
        ("xp.fmax.reduce(x[:0])", ValueError),
        ("xp.subtract.reduce(x, where=m)", ValueError),
        ("xp.add.accumulate(x, None)", ValueError),
        ("xp.add.reduceat(x, [0, 3])", IndexError),
        ("xp.add.reduceat(x, k).tolist()", IndexError),
        ("xp.add.reduceat(x, [[0]])", ValueError),
        ("xp.add.at(x, [0])", ValueError),
        ("xp.negative.at(x, [0], 1)", ValueError),
        ("xp.add.at(x, [3], 1)", IndexError),
        ("xp.add.at(x, [0.5], 1)", IndexError),
        ("xp.add.at(x, k, [1, 2])", ValueError),
        ("xp.bitwise_or.at(x, k, 1)", TypeError),
        ("xp.add.at([1], [0], 1)", TypeError),
    ],
)
def test_bad_input(source, error):
    for xp in np, vkt:
        with pytest.raises(error):
            evaluated(source, HOSTS, xp)


@pytest.mark.parametrize("dtype", ["i8", "f4"])
@pytest.mark.parametrize("size", [3, 99])
def test_an_index_out_of_range_writes_nothing(dtype, size):
    x = vkt.zeros(size, dtype)
    vkt.add.at(x, vkt.asarray([0, 99, 1]), vkt.asarray([1, 2, 3], dtype))
    with pytest.raises(IndexError, match="index 99"):
        vkt.synchronize()
    assert not x.any()


def test_a_bool_view_that_starts_inside_a_word():
    b = vkt.zeros(7, "?", device=device_with("minimum"))
    np.add.at(b[3:], [0, 2, 2], True)
    assert b.view("u1").tolist() == [0, 0, 0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("placement", "dtype"),
    [(BUFFER, "f4"), *[(BUFFER, "i8"), (PLACEMENTS[5], "f4")] * FULL_SWEEP],
    ids=str,
)
@pytest.mark.parametrize("size", [50, 5000])
def test_many_indices_collide(rng, placement, dtype, size):
    """The longest segments reach the third level of the pyramid. Whole numbers add up exactly."""
    index = rng.integers(size, size=40_000) * (rng.random(40_000) < 0.5)
    values = (rng.integers(-99, 99, index.size) * (2**40 + 1 if dtype == "i8" else 1)).astype(dtype)
    host = np.arange(size).astype(dtype).reshape(50, -1)
    x, key = placement.upload(host), np.unravel_index(index, host.shape)
    vkt.add.at(x, tuple(map(vkt.asarray, key)), vkt.asarray(values))
    np.add.at(host, key, values)
    assert_same(x, host)


def test_long_and_overlapping_segments(rng):
    host, starts = rng.integers(-99, 99, (17_000, 2)), rng.integers(17_000, size=200)
    starts[:6] = 0, 16_999, 127, 256, 128, 16_384
    assert_same(vkt.add.reduceat(vkt.asarray(host), starts), np.add.reduceat(host, starts))


def test_a_left_fold_goes_on_from_one_dispatch_to_the_next(rng, monkeypatch):
    monkeypatch.setattr(folds, "_MOST_STEPS", 7)
    host = rng.normal(size=(30, 2)).astype("f4")
    x = vkt.asarray(host)
    assert_same(vkt.subtract.accumulate(x), np.subtract.accumulate(host))
    assert_same(vkt.subtract.reduceat(x, [1, 22, 0]), np.subtract.reduceat(host, [1, 22, 0]))


def test_loops_are_not_cut_short(rng):
    host = rng.integers(1, 2**40, 70_000) * 6
    assert_same(vkt.subtract.reduce(vkt.asarray(host)), np.subtract.reduce(host))
    assert_same(vkt.gcd.reduce(vkt.asarray(host)), np.gcd.reduce(host))


@pytest.mark.parametrize("style", ["gpu", *["cpu"] * FULL_SWEEP])
def test_running_maxima_of_a_long_row(rng, tuned, style):
    host = (rng.normal(size=20_000) + np.linspace(-9, 0, 20_000)).astype("f4")
    host[-99] = np.nan
    result = vkt.maximum.accumulate(vkt.asarray(host, device=tuned(style)))
    assert_same(result, np.maximum.accumulate(host), any_nan=True)


def test_a_python_float_keeps_its_digits_beside_doubles():
    if not confirm_absent(vkt.device(), "f8"):
        x = vkt.zeros(2, "f8")
        vkt.add.at(x, [1, 1], 0.1)
        assert x.tolist() == [0, 0.2]


def test_under_jit(rng):
    def step(xp, x, counts, k):
        xp.add.at(x, k, x[::-1] * 2)
        xp.add.at(counts, k, 1)
        xp.add.at(x, x > 0, 1)
        return x, counts, xp.subtract.accumulate(x), xp.add.reduceat(x, k), xp.fmax.reduce(x)

    jitted = vkt.jit(lambda *tensors: step(vkt, *tensors))
    for _ in "trace", "replay":
        hosts = rng.integers(-9, 9, 6).astype("f4"), *rng.integers(6, size=(2, 6))
        compare(jitted(*map(vkt.asarray, hosts)), step(np, *hosts))
    assert vkt.jit(vkt.add)(vkt.ones(1), 2).tolist() == [3]
    assert vkt.jit(vkt.add.reduce)(vkt.ones(2)).item() == 2
