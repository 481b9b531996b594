"""cumulative_sum and cumulative_prod against NumPy."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    COMPLEXES,
    DTYPES,
    FLOATS,
    FULL_SWEEP,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    TUNINGS,
    assert_same,
    cases,
    confirm_absent,
    device_with,
    random_array,
)
from random_views import random_recipe

import vkt
from vkt._kernels.elementwise import ops
from vkt._kernels.launch import splitting
from vkt._kernels.scan.planner import scan

SCANS = {"sum": (vkt.cumulative_sum, np.cumsum), "prod": (vkt.cumulative_prod, np.cumprod)}


def exact_terms(rng, shape, dtype, name):
    """Elements whose scan is exact in any order, and whose product does not end up as 0."""
    dtype = np.dtype(dtype)
    if dtype in FLOATS + COMPLEXES:
        units = [1, -1, 1j, -1j] if dtype in COMPLEXES else [1, -1]
        return rng.choice(units, shape).astype(dtype)
    terms = random_array(rng, shape, dtype)
    return terms | dtype.type(1) if name == "prod" and dtype.kind != "b" else terms


def assert_equal(actual, expected):
    """As `assert_same`, but for the signs of a complex number's zeros."""
    assert_same(actual.numpy() + expected.dtype.type(0), expected + expected.dtype.type(0))


@pytest.mark.parametrize(
    ("name", "dtype", "placement", "tag"),
    cases(
        SCANS,
        DTYPES if FULL_SWEEP else ["?", "i2", "f2", "f8", "c8"],
        PLACEMENTS if FULL_SWEEP else [BUFFER, TEXTURE],
        TARGET_TAGS,
        count=5,
        full_count=20,
        where=lambda _, dtype, placement, __: placement.holds(dtype),
    ),
)
def test_views(rng, name, dtype, placement, tag):
    device, (ours, theirs) = device_with(tag), SCANS[name]
    if confirm_absent(device, dtype):
        return
    base, key, axes = random_recipe(rng, (3, 37))
    host = exact_terms(rng, base, dtype, name)
    x = placement.upload(host, device)[key].transpose(axes)
    for axis in 0, -1:
        result = ours(x, axis=axis)
        assert_equal(result, theirs(host[key].transpose(axes), axis))
        assert result.contiguous() is result


@pytest.mark.parametrize(
    ("tuning", "name", "dtype", "tag"),
    cases(TUNINGS, SCANS, ["u1", "i8", "f4", "c8"], [None, "minimum"], count=4, full_count=8),
)
def test_many_segments(rng, tuned, tuning, name, dtype, tag):
    device, (ours, theirs) = tuned(tuning, tag), SCANS[name]
    for shape, axis in ((300_007,), 0), ((3, 1031), 1), ((5000, 3), 0):
        host = exact_terms(rng, shape, dtype, name)
        result = ours(vkt.asarray(host, device=device), axis=axis, dtype=dtype)
        assert_equal(result, theirs(host, axis, dtype))


@pytest.mark.parametrize("tag", [None, "minimum"], ids=["subgroups", "shared-memory"])
def test_rows_for_each_size_of_workgroup(rng, tuned, tag):
    device = tuned("gpu", tag)
    for length in 256, 511, 1024, 9000:
        host = random_array(rng, (2, length), "u4")
        result = vkt.cumulative_sum(vkt.asarray(host, device=device), axis=1, dtype="u4")
        assert_same(result, np.cumsum(host, 1, "u4"))


@pytest.mark.parametrize("tuning", TUNINGS)
def test_float_sums_are_compensated_and_repeatable(rng, tuned, tuning):
    host = rng.random(400_000, "f4")
    x = vkt.asarray(host, device=tuned(tuning))
    result = vkt.cumulative_sum(x).numpy()
    np.testing.assert_allclose(result, np.cumsum(host, dtype="f8"), rtol=2**-23)
    assert_same(vkt.cumulative_sum(x), result)


def test_half_precision_accumulates_wide():
    result = vkt.cumulative_sum(vkt.ones(5000, dtype="f2"))
    assert_same(result, np.arange(1, 5001).astype("f2"))


@pytest.mark.parametrize(("tuning", "name"), cases(TUNINGS, SCANS))
def test_special_values(tuned, tuning, name):
    device, (ours, theirs) = tuned(tuning), SCANS[name]
    host = np.ones((6, 2000), "f4")
    host[0] = -0.0
    host[1, 5], host[2, [5, 1500]], host[3, 700] = np.inf, (np.inf, -np.inf), np.nan
    host[4, [3, 900]] = 0, np.inf
    host[5] = np.arange(2000)  # the product of each later segment overflows
    with np.errstate(invalid="ignore"):
        assert_same(ours(vkt.asarray(host, device=device), axis=1), theirs(host, 1), any_nan=True)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
def test_a_product_crosses_the_whole_range(dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    reach = np.finfo(dtype).maxexp - 8
    host = np.ones(3000, dtype)
    host[[0, 2000, 2001, 2500]] = 2.0**-reach, 2.0**reach, 3 * 2.0**reach, 2.0**-reach
    assert_same(vkt.cumulative_prod(vkt.asarray(host)), np.cumprod(host))


@pytest.mark.parametrize(("source", "dtype"), [("f4", "i4"), ("i4", "?"), ("?", "f4")])
def test_elements_are_cast_first(rng, source, dtype):
    host = (rng.random(1500) * 3).astype(source)
    host[:1200] = 0
    assert_same(vkt.cumulative_sum(vkt.asarray(host), dtype=dtype), np.cumsum(host, dtype=dtype))


@pytest.mark.parametrize(
    ("name", "shape"), cases(SCANS, [(), (0,), (0, 3), (3, 0), (2, 5), (1,) * 30 + (2, 3)])
)
def test_odd_shapes_and_the_initial_value(rng, name, shape):
    (ours, theirs), host = SCANS[name], np.asarray(rng.integers(1, 9, shape))
    axis = -1 if len(shape) > 1 else None
    expected = theirs(host, axis)
    assert_same(ours(vkt.asarray(host), axis=axis), expected)
    expected = np.insert(expected, 0, name == "prod", axis=-1)
    assert_same(ours(vkt.asarray(host), axis=axis, include_initial=True), expected)


def test_dropping_imaginary_parts_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        result = vkt.cumulative_sum(vkt.asarray([1 + 2j, 3j]), dtype="f4")
    assert_same(result, np.ones(2, "f4"))


def test_a_broadcast_source():
    x = vkt.broadcast_to(vkt.asarray([[2], [3]]), (2, 1500))
    assert_same(vkt.cumulative_sum(x, axis=1), np.outer([2, 3], np.arange(1, 1501)))


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_the_kernel_writes_to_a_view_of_its_source(rng, placement):
    host = random_array(rng, (2, 1500), "i4")
    x = placement.upload(host)
    scan(ops.add, x[:, :0:-1]._operand, x[:, :-1]._operand, 1)
    host[:, :0:-1] = np.cumsum(host[:, :-1], 1, "i4")
    assert_same(x, host)


def test_work_cut_into_pieces(rng, tuned, monkeypatch):
    host = random_array(rng, (70, 300), "i8")
    x = vkt.asarray(host, device=tuned("cpu"))[::-1]
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 3000)
    monkeypatch.setattr(splitting, "MAX_REACH", 20_000)
    for axis in 0, 1:
        assert_same(vkt.cumulative_sum(x, axis=axis), np.cumsum(host[::-1], axis))
    monkeypatch.setattr(splitting, "MAX_REACH", 2000)
    with pytest.raises(vkt.LimitError, match=r"axis 0 of shape \(69, 300\)"):
        vkt.cumulative_sum(x[1:], axis=0)


@pytest.mark.parametrize("function", [vkt.cumulative_sum, vkt.cumulative_prod])
def test_bad_input(function):
    with pytest.raises(ValueError, match=r"needs an axis.*\(2, 3\)"):
        function(vkt.zeros((2, 3)))
    with pytest.raises(np.exceptions.AxisError):
        function(vkt.zeros((2, 3)), axis=2)
    with pytest.raises(TypeError, match="takes a tensor, an array or numbers"):
        function("12")
