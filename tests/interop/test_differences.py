"""`vkt.testing`'s comparisons in ulps. Exact fractions and bit patterns are the oracles."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from helpers import FLOATS, TEXTURE, counting, random_array

import vkt
from vkt._interop.differences import differences
from vkt.testing import assert_close, ulp_distance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:vkt._interop")


def message(actual, expected, **options):
    with pytest.raises(AssertionError) as caught:
        assert_close(actual, expected, **options)
    return str(caught.value)


def ordinals(array):
    sign = 1 << 8 * array.itemsize - 1
    return [sign - b if b & sign else b for b in array.view(f"u{array.itemsize}").tolist()]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_distance_counts_the_floats_between(rng, dtype):
    a = random_array(rng, 4000, dtype)
    near = (a.view(f"u{a.itemsize}") - rng.integers(0, 4, a.size, "u1")).view(dtype)
    for b in near, random_array(rng, a.size, dtype):
        pairs = zip(ordinals(a), ordinals(b), strict=True)
        counted = np.array([float(abs(p - q)) for p, q in pairs])
        with np.errstate(invalid="ignore"):
            finite, same = np.isfinite(a) & np.isfinite(b), (a == b) | np.isnan(a) & np.isnan(b)
        expected = np.where(finite, counted, np.where(same, 0, np.inf))
        np.testing.assert_allclose(ulp_distance(a, b), expected, rtol=1e-15)


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
def test_a_wider_reference_gives_fractions(dtype):
    info = ml_dtypes.finfo(dtype)
    eps, least, top = float(info.eps), float(info.smallest_subnormal), float(info.max)
    last = 2.0 ** (info.maxexp - 1) * eps
    rows = [
        (1, 1 + eps / 4, 0.25),
        (1, 1 - eps / 4, 0.5),
        (1 + eps, 1 - eps / 4, 1.5),
        (-0.0, 2.5 * least, 2.5),
        (-least, least / 2, 1.5),
        (top, top + last / 4, 0.25),
        (np.inf, top + last / 4, np.inf),
        (np.inf, top + last / 2, 0),
        (-np.inf, 1e300, np.inf),
        (top, np.inf, np.inf),
    ]
    actual, expected, distances = np.array(rows).T
    assert ulp_distance(actual.astype(dtype), expected).tolist() == distances.tolist()
    assert differences(actual.astype(dtype), expected).count == 6


def test_integers_are_exact():
    top = np.array([2**64 - 1, 2**63, 0], "u8")
    assert ulp_distance(top, [2**64 - 2, 2**63 + 3, 0]).tolist() == [1, 3, 0]
    assert ulp_distance(top, np.array([-1, 2**63 - 1, -5])).tolist() == [2.0**64, 1, 5]
    floats = [2.0**53, -1 - 2.0**-40, np.nan]
    exact = float(Fraction(-1) - Fraction(floats[1]))
    assert ulp_distance(np.array([2**53 + 1, -1, 0]), floats).tolist() == [1, exact, np.inf]
    assert ulp_distance(np.int8([-128]), np.int8([127])).tolist() == [255]
    assert ulp_distance([True, False], True).tolist() == [0, 1]
    assert differences(np.int32([2]), [2.25])


def test_a_complex_number_has_its_worse_part_s_distance():
    z = np.array([1 + 2j, 1, complex(np.nan, 1)], "c8")
    expected = [1 + 2.0**-23 + (2 + 2.0**-20) * 1j, 1, complex(np.nan, 2)]
    assert ulp_distance(z, expected).tolist() == [4, 0, 2**23]
    assert differences(np.float32([1]), [1 + 1j], atol=0.5)


def test_either_tolerance_will_do_but_not_for_nan_or_infinity():
    actual, expected = np.float32([1 + 2.0**-22, 1e-9, 101]), [1, 0, 100]
    assert differences(actual, expected, ulps=2).count == 2
    assert differences(actual, expected, ulps=1, atol=1e-8).count == 2
    assert_close(actual, expected, ulps=2, atol=[0, 1e-8, 1])
    assert_close(actual, expected, rtol=0.01, atol=1e-8)
    for pair in (np.nan, 1), (1, np.nan), (1.0, np.inf), (np.inf, -np.inf):
        assert differences(*pair, ulps=np.inf, rtol=1, atol=np.inf)


def test_the_worst_is_the_furthest_past_the_tolerance():
    expected = np.ones((3, 40_000))
    expected[0, 1] = 0
    actual = expected.astype("f4")
    actual[0, 1], actual[2, 7] = 0.01, 1.5
    found = differences(actual, expected, atol=1e-3)
    assert (found.count, found.index, found.max_abs) == (2, (2, 7), 0.5)
    assert found.max_ulps == ordinals(np.float32([0.01]))[0]
    assert differences(actual, expected, ulps=1).index == (0, 1)


def test_tensors_of_any_kind_and_scalars():
    host = counting((3, 4, 5), "f2")
    assert_close(TEXTURE.upload(host)[::-1].T, vkt.asarray(host[::-1].T.astype("f4")))
    assert_close(vkt.full((2, 3), 0.1), 0.1, atol=vkt.zeros(3))
    assert_close(vkt.empty((0, 2)), np.empty((0, 2)))
    assert message(vkt.asarray(1.0), 2, err_msg="sum").startswith("sum: 1 of 1 float32")


@pytest.mark.parametrize("shapes", [((3, 1), (3,)), ((2, 3), (3,)), ((), (1,)), ((0,), (0, 2))])
def test_shapes_do_not_broadcast(shapes):
    actual, expected = map(np.zeros, shapes)
    assert f"actual is {shapes[0]}, and expected {shapes[1]}" in message(actual, expected)
    with pytest.raises(ValueError, match="shapes differ"):
        ulp_distance(actual, expected)


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        (np.s_[:, 13:], 0, ["all of [:, 13:16]", "(columns): only the last 3 of 16", "Each is 0"]),
        (np.s_[:2], np.nan, ["(rows): only the first 2 of 9", "Each is NaN"]),
        (np.s_[:, 3::4], -7, ["[:, 3:16:4]", "1 in every 4, from 3 to 15", "Each is -7.0"]),
        (np.s_[[0, 8]], 0, ["the first 1 and the last 1 of 9"]),
        (np.s_[[2, 3], [5, 9]], np.inf, ["lie within [2:4, 5:10]"]),
        (counting((9, 16)) >= 125, 0, ["row-major order: only the last 19 of 144, from 125"]),
        (counting((9, 16)) % 7 > 4, 0, ["row-major order: 2 in every 7, from 5"]),
    ],
)
def test_the_message_finds_the_pattern(key, value, words):
    expected = counting((9, 16)) + 1
    actual = expected.copy()
    actual[key] = value
    text = message(actual, expected, ulps=2)
    assert f"{actual[key].size} of 144 float32 elements differ by more than ulps=2" in text
    assert [word for word in words if word not in text] == []


def test_the_message_knows_a_transpose_and_a_flush():
    square = counting((4, 4))
    assert "last two axes swapped" in message(square.T, square)
    assert "subnormal" in message(np.float32([0, 1]), [1e-40, 1])
    assert "never written" not in message(square + 1, square)


@pytest.mark.parametrize(
    ("expected", "options", "error", "words"),
    [
        ("1", {}, TypeError, "expected must hold numbers"),
        (np.zeros(2, "f4,f4"), {}, TypeError, "each field"),
        (1, {"ulps": -1}, ValueError, "ulps must be 0 or more"),
        (1, {"atol": np.nan}, ValueError, "atol must be 0 or more"),
        (1, {"rtol": "1"}, TypeError, "rtol is a number"),
        (1, {"atol": [1, 2, 3]}, ValueError, "does not broadcast"),
    ],
)
def test_bad_input(expected, options, error, words):
    with pytest.raises(error, match=words):
        assert_close(np.ones(2), expected, **options)
