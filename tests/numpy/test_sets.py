"""searchsorted, isin and the unique functions against NumPy."""

import itertools

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    FULL_SWEEP,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    assert_same,
    cases,
    confirm_absent,
    device_with,
)
from ordering import comparable, with_ties
from random_views import random_recipe

import vkt

pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")

everywhere = pytest.mark.parametrize(
    ("dtype", "placement", "tag"),
    cases(
        DTYPES if FULL_SWEEP else ["?", "i2", "f4", "u8", "c8"],
        PLACEMENTS if FULL_SWEEP else [BUFFER, TEXTURE],
        TARGET_TAGS if FULL_SWEEP else [None, "minimum"],
        count=5,
        full_count=15,
        where=lambda dtype, placement, _: placement.holds(dtype),
    ),
)


def random_view(rng, dtype, placement, device):
    base, key, axes = random_recipe(rng, (4, 23))
    host = with_ties(rng, base, dtype)
    return placement.upload(host, device)[key].transpose(axes), host[key].transpose(axes)


def assert_all_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_same(ours, theirs)


def numpy_unique(host, equal_nan):
    """All four parts, with the values' own bits and the inverse in NumPy 2's shape."""
    _, first, inverse, counts = np.unique(comparable(host), True, True, True, equal_nan=equal_nan)
    return host.ravel()[first], first, inverse.reshape(host.shape), counts


@everywhere
def test_searching_views(rng, dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    x, host = random_view(rng, dtype, placement, device)
    entries = rng.choice(host.ravel(), 37)
    entries = entries[np.argsort(comparable(entries), kind="stable")]
    table = placement.upload(np.concatenate([entries[:3], entries]), device)[3:]
    keys, values = comparable(entries), comparable(host)
    for side in "left", "right":
        assert_same(vkt.searchsorted(table, x, side=side), np.searchsorted(keys, values, side))
    found = (values[..., None] == keys).any(-1)
    assert_same(vkt.isin(x, table), found)
    assert_same(vkt.isin(x, table, invert=True), ~found)


@everywhere
def test_unique_views(rng, dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    x, host = random_view(rng, dtype, placement, device)
    assert_all_same(vkt.unique_all(x), numpy_unique(host, equal_nan=False))
    assert_all_same(vkt.unique(x, True, True, True), numpy_unique(host, equal_nan=True))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (1,), (2,), (30, 700)])
def test_every_form_of_unique(rng, shape):
    host = np.asarray(rng.integers(-500, 500, shape))
    x, expected = vkt.asarray(host), numpy_unique(host, equal_nan=False)
    parts = dict(zip(["values", "indices", "inverse_indices", "counts"], expected, strict=True))
    assert vkt.unique_all(x)._fields == tuple(parts)
    for result in vkt.unique_all(x), vkt.unique_counts(x), vkt.unique_inverse(x):
        assert_all_same(result, [parts[name] for name in result._fields])
    assert_same(vkt.unique_values(x), expected[0])
    assert_same(vkt.unique(x), expected[0])
    for flags in list(itertools.product([False, True], repeat=3))[1:]:
        assert_all_same(vkt.unique(x, *flags), itertools.compress(expected, (True, *flags)))


def test_every_table_size_and_place():
    for size in range(10):
        table, values = 2 * np.arange(size), np.arange(-1, 2 * size + 1)
        backwards = vkt.asarray(table[::-1])
        for side in "left", "right":
            result = vkt.searchsorted(backwards[::-1], values, side=side)
            assert_same(result, np.searchsorted(table, values, side))
        assert_same(vkt.isin(values, backwards, invert=True), np.isin(values, table, invert=True))
        assert_same(vkt.searchsorted(backwards, values[:0]), values[:0])


def test_a_sorter(rng):
    host, values = rng.integers(0, 30, 50), rng.integers(-2, 32, (3, 4))
    x, order = vkt.asarray(host), np.argsort(host)
    for sorter in vkt.argsort(x), order.astype("u1"), order.tolist():
        result = vkt.searchsorted(x, values, sorter=sorter)
        assert_same(result, np.searchsorted(host, values, sorter=order))


@pytest.mark.parametrize(
    ("dtype", "entries", "numbers"),
    [
        ("u1", [0, 1, 7, 255], [7, -1, 256, 6.5, 7.0, np.nan, 10**30]),
        ("i8", [-5, 2**53, 2**53 + 1], [2**53 + 1, -5, 2**63 + 5, -(10**30)]),
        ("u8", [3, 2**63, 2**64 - 2, 2**64 - 1], [2**64 - 1, 2**63 + 1, 3, -1]),
        ("f4", [-1, 0.5, 3], [3, 0.5, -np.inf]),
    ],
)
def test_numbers_are_compared_exactly_without_float64(dtype, entries, numbers):
    x = vkt.asarray(np.array(entries, dtype), device=device_with("minimum"))
    for number in numbers:
        before = sum(not entry >= number for entry in entries)
        assert_same(vkt.searchsorted(x, number), np.int64(before), repr(number))
        assert_same(vkt.isin(number, x), np.bool_(number in entries), repr(number))
        assert_same(vkt.isin(x, number), [entry == number for entry in entries], repr(number))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_python_floats_take_the_dtype_of_a_float_tensor(dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    x = vkt.asarray([0.1, 0.7], dtype=dtype)
    for value in 0.7, [0.7]:
        places = [vkt.searchsorted(x, value, side=side).item() for side in ("left", "right")]
        assert places == [1, 2]
        assert vkt.isin(value, x)
        assert vkt.isin(x, value).tolist() == [False, True]


def test_mixed_dtypes_are_not_rounded():
    device = device_with("minimum")
    ints, floats = np.array([2**24, 2**24 + 1, 2**24 + 2], "i4"), np.array([2**24, 2**24 + 2], "f4")
    for a, b in (ints, floats), (floats, ints):
        x = vkt.asarray(a, device=device)
        assert_same(vkt.searchsorted(x, b, side="right"), np.searchsorted(a, b, "right"))
        assert_same(vkt.isin(x, b), np.isin(a, b))
    signed = np.array([-1, 2**62, 2**62 + 1])
    unsigned = vkt.asarray(np.array([2**64 - 1, 2**62 + 1], "u8"), device=device)
    assert_same(vkt.isin(signed, unsigned), [False, False, True])
    assert_same(vkt.isin(unsigned, signed, invert=True), [True, False])


def test_bad_input():
    x = vkt.asarray([1, 2, 3])
    with pytest.raises(ValueError, match="'middle'"):
        vkt.searchsorted(x, 1, side="middle")
    with pytest.raises(ValueError, match=r"\(1, 3\)"):
        vkt.searchsorted(x[None], 1)
    with pytest.raises(ValueError, match=r"\(2,\).*\(3,\)"):
        vkt.searchsorted(x, 1, sorter=[0, 1])
    with pytest.raises(TypeError, match="integers"):
        vkt.searchsorted(x, 1, sorter=[0.0, 1.0, 2.0])
    with pytest.raises(IndexError, match="index 3"):
        vkt.searchsorted(x, 1, sorter=[0, 1, 3])
    other = x.to(device_with("staged" if x.device is device_with("minimum") else "minimum"))
    for function in vkt.searchsorted, vkt.isin:
        with pytest.raises(ValueError, match="mix devices"):
            function(x, other)
    with pytest.raises(TypeError, match="takes a tensor, an array or numbers"):
        vkt.unique("12")
