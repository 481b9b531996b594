"""What NumPy's users type beyond the standard: older names, methods and comparisons."""

import itertools

import numpy as np
import pytest
from helpers import BUFFER, FULL_SWEEP, TEXTURE, assert_same, cases, counting, device_with
from numpy2 import numpy2

import vkt

OLD_AND_NEW = [
    (vkt.absolute, vkt.abs, np.absolute),
    (vkt.conjugate, vkt.conj, np.conjugate),
    (vkt.mod, vkt.remainder, np.mod),
    (vkt.power, vkt.pow, np.power),
    (vkt.true_divide, vkt.divide, np.true_divide),
    (vkt.arccos, vkt.acos, np.arccos),
    (vkt.arccosh, vkt.acosh, np.arccosh),
    (vkt.arcsin, vkt.asin, np.arcsin),
    (vkt.arcsinh, vkt.asinh, np.arcsinh),
    (vkt.arctan, vkt.atan, np.arctan),
    (vkt.arctan2, vkt.atan2, np.arctan2),
    (vkt.arctanh, vkt.atanh, np.arctanh),
    (vkt.invert, vkt.bitwise_invert, np.invert),
    (vkt.left_shift, vkt.bitwise_left_shift, np.left_shift),
    (vkt.right_shift, vkt.bitwise_right_shift, np.right_shift),
]


def test_older_names_stand_for_what_they_do_in_numpy():
    for old, new, numpys in OLD_AND_NEW:
        assert old is new
        assert getattr(numpy2, new.__name__) is numpys


@pytest.mark.parametrize(
    "source",
    [
        "xp.rint(x / 2)",
        "xp.rint(x.astype('i1'))",
        "(x / 2).round()",
        "x.clip(-1, 2)",
        "x.clip(max=x[0])",
        "x.clip(0, out=x)",
        "x.conj()",
        "(x + 1j).conj()",
        "xp.amax(x)",
        "xp.amin(x, 1, keepdims=True)",
        "xp.cumsum(x.T)",
        "xp.cumsum(x, 0, 'i4')",
        "xp.cumprod(x[:, 1:] + 9)",
        "xp.cumprod(x[0] + 9, axis=-1)",
    ],
)
def test_functions_and_methods(source):
    array = counting((2, 3)) - 3
    made = eval(source, {"xp": vkt, "x": TEXTURE.upload(array)})
    assert_same(made, eval(source, {"xp": np, "x": array}))


VALUES = {
    "f4": [0, -0.0, 1e-9, 1, 1.000001, 1.001, 3e38, -3e38, np.inf, -np.inf, np.nan],
    "c8": [0, 1j, 1e-6 + 1j, 1 + 1j, np.inf, np.nan],
    "i4": [-(2**31), 0, 2**24, 2**24 + 1, 2**31 - 1],
    "u8": [0, 1, 2**40, 2**40 + 1, 2**64 - 1],
    "?": [False, True],
}


@pytest.mark.parametrize(
    ("dtype", "placement"),
    cases(
        VALUES if FULL_SWEEP else ["f4", "i4"],
        [BUFFER, TEXTURE],
        count=2,
        full_count=5,
        where=lambda d, p: p.holds(d),
    ),
)
def test_isclose(dtype, placement):
    array = np.array(VALUES[dtype], dtype)
    x = placement.upload(array, device_with("minimum"))
    for options in {}, {"rtol": 0, "atol": 0}, {"rtol": 0.3, "atol": 1, "equal_nan": True}:
        with np.errstate(all="ignore"):
            expected = np.isclose(array[:, None], array, **options)
        assert_same(vkt.isclose(x[:, None], x, **options), expected, options)


def test_allclose_and_array_equal():
    a = np.array([[1, 2, np.nan]], "f4")
    values = [a, a[0], a[:, :2], a[:, :2] + 1e-6, a[:0, :1]]
    for (x, y), equal_nan in itertools.product(itertools.product(values, repeat=2), [False, True]):
        expected = np.array_equal(x, y, equal_nan)
        assert vkt.array_equal(vkt.asarray(x), y, equal_nan) is expected
        if x.shape == y.shape:
            expected = np.allclose(x, y, equal_nan=equal_nan)
            assert vkt.allclose(x, vkt.asarray(y), equal_nan=equal_nan) is expected


def test_a_number_is_compared_in_the_tensors_precision():
    x = vkt.full((), 0.1, "f8" if vkt.device().features.float64 else "f2")
    assert vkt.allclose(x, 0.1, rtol=0, atol=0)
    assert vkt.array_equal([0.1], x[None])
