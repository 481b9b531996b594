"""Every exact element-wise operation against NumPy. The elementary functions are in test_maths."""

import operator
import warnings

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    DOUBLE_DTYPES,
    DTYPES,
    FLOATS,
    PLACEMENTS,
    TARGET_TAGS,
    assert_same,
    cases,
    confirm_absent,
    device_with,
    random_array,
)
from random_views import pick, random_recipe

import vkt

UNARY = [
    "abs",
    "bitwise_invert",
    "ceil",
    "conj",
    "floor",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "logical_not",
    "negative",
    "positive",
    "real",
    "reciprocal",
    "round",
    "sign",
    "signbit",
    "square",
    "trunc",
]
BINARY = [
    "add",
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "copysign",
    "divide",
    "equal",
    "floor_divide",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "nextafter",
    "not_equal",
    "pow",
    "remainder",
    "subtract",
]
OLD_NAMES = {
    "bitwise_invert": "invert",
    "bitwise_left_shift": "left_shift",
    "bitwise_right_shift": "right_shift",
    "pow": "power",
}
# These are rounded as the device likes, to within a bound that test_maths holds them to.
ROUNDED = {"f": "pow", "c": "abs divide pow reciprocal sign multiply square"}


def sample(rng, shape, dtype):
    """Extremes, special values and small numbers, but no subnormals, which a device may flush."""
    values = random_array(rng, shape, dtype)
    small = rng.integers(-9, 70, shape) / (1 if dtype.kind in "biu" else 2)
    with np.errstate(all="ignore"):
        values = np.where(rng.random(shape) < 0.4, small.astype("f4").astype(dtype), values)
        if dtype.kind not in "biu":
            for part in (values.real, values.imag) if dtype.kind == "c" else (values,):
                size = np.abs(part.astype("f8"))
                part[(size > 0) & (size < 1e-12) | (size > 1e12) & (size < np.inf)] = 3
    return values


def oracle(name, *arrays):
    """NumPy's result, under vkt's rule that only an array can ask for double precision."""
    function = getattr(np, OLD_NAMES.get(name, name))
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = np.asarray(function(*arrays))
        if name in ("ceil", "floor", "trunc") and arrays[0].dtype.kind in "biu":
            return arrays[0]  # the standard keeps the dtype
        asked = any(getattr(array, "dtype", None) in DOUBLE_DTYPES for array in arrays)
        if result.dtype in DOUBLE_DTYPES and not asked:
            narrow = np.dtype("f4" if result.dtype.kind == "f" else "c8")
            return np.asarray(function(*(np.asarray(array, narrow) for array in arrays)))
    return result


def check(name, arrays, device, placement=BUFFER):
    tensors = [placement.upload(array, device) for array in arrays]
    try:
        expected = oracle(name, *arrays)
    except TypeError:
        with pytest.raises(TypeError, match=name):
            getattr(vkt, name)(*tensors)
        return
    actual = getattr(vkt, name)(*tensors).numpy()
    # Either zero is as good, and ml_dtypes differs from NumPy in the sign of zero's sign.
    if name in ("maximum", "minimum", "clip") or (name == "sign" and actual.dtype == BFLOAT16):
        with np.errstate(invalid="ignore"):
            actual, expected = (np.where(x == 0, np.zeros_like(x), x) for x in (actual, expected))
    # Vulkan allows a division 2.5 ulps.
    if name in ("divide", "reciprocal") and expected.dtype in FLOATS:
        wide = [x.astype("f8") for x in (actual, expected)]
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(*wide, rtol=2.5 * float(vkt.finfo(actual.dtype).eps))
    else:
        assert_same(actual, expected, name, any_nan=True)


def is_exact(name, dtype):
    return name not in ROUNDED.get("f" if dtype in FLOATS else dtype.kind, "").split()


@pytest.mark.parametrize(
    ("name", "dtype", "tag"),
    cases(
        UNARY + BINARY,
        DTYPES,
        [None, "minimum"],
        count=60,
        full_count=420,
        where=lambda n, d, _: is_exact(n, d),
    ),
)
def test_one_dtype(rng, name, dtype, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    arrays = [sample(rng, 1500, dtype) for _ in range(1 + (name in BINARY))]
    if name == "pow" and dtype.kind == "i":
        arrays[1] &= np.iinfo(dtype).max  # NumPy refuses negative powers
    if name == "reciprocal" and dtype.kind in "biu":
        arrays[0][arrays[0] == 0] = 1  # NumPy's result is the processor's
    if name == "floor_divide" and dtype in FLOATS:  # at infinities the standard is not NumPy
        with np.errstate(invalid="ignore"):
            arrays = [np.where(np.isinf(array), np.ones_like(array), array) for array in arrays]
    check(name, arrays, device)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    cases(
        ["add", "less", "equal", "maximum"],
        DTYPES,
        DTYPES,
        count=24,
        full_count=100,
        where=lambda _, a, b: a != b and BFLOAT16 not in (a, b),
    ),
)
def test_two_dtypes(rng, name, first, second):
    if not confirm_absent(device_with(), first, second):
        check(name, [sample(rng, 500, first), sample(rng, 500, second)], device_with())


@pytest.mark.parametrize(("name", "dtype"), cases(["multiply", "square"], ["c8"]))
def test_complex_products(rng, name, dtype):
    arrays = rng.normal(size=(1 + (name in BINARY), 600)).astype("f4").view(dtype)
    actual = getattr(vkt, name)(*map(vkt.asarray, arrays)).numpy()
    expected = oracle(name, *arrays)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=3e-7)


@pytest.mark.parametrize("tag", [None, "minimum"])
def test_mixed_comparisons_are_exact_without_float64(tag):
    device = device_with(tag)
    pairs = [
        (
            np.array([2**24 + 1, -(2**24) - 1, 0, 5], "i4"),
            np.array([2**24, -(2**24), -0.0, np.nan], "f4"),
        ),
        (np.array([-1, 2**63 - 1, 7, 0], "i8"), np.array([2**64 - 1, 2**63, 7, 0], "u8")),
        (np.array([2**24 + 1, 2**24, -3, 0], "i8"), 16777216.5),
        (np.array([0, 255], "u1"), 256),
        (np.array([0, 255], "u1"), -1),
    ]
    for a, b in pairs:
        x, y = (vkt.asarray(v, device=device) if np.ndim(v) else v for v in (a, b))
        for compare in operator.lt, operator.eq, operator.ne, operator.ge:
            assert_same(compare(x, y), compare(a, b), f"{compare} {a} {b}")
        assert_same(y < x, b < a)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"])
def test_integer_division_by_zero_and_overflow(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    a, b = np.meshgrid(np.array([low, high, 7, 0], dtype), np.array([0, -1, 1, low]).astype(dtype))
    check("floor_divide", [a, b], None)
    check("remainder", [a, b], None)


@pytest.mark.parametrize("dtype", ["bool", "i1", "u4", "i8", "u8", "f2", "f4"])
def test_clip(rng, dtype):
    check("clip", [sample(rng, 300, np.dtype(dtype)) for _ in range(3)], None)


def test_clip_with_open_and_distant_bounds():
    x = vkt.asarray(np.array([0, 100, 255], "u1"))
    assert_same(vkt.clip(x, -5, 1000), x.numpy())
    assert_same(vkt.clip(x, 50), np.array([50, 100, 255], "u1"))
    assert_same(vkt.clip(x, max=50), np.array([0, 50, 50], "u1"))


@pytest.mark.parametrize(
    ("dtype", "tag"), cases([np.dtype(d) for d in ("u1", "f2", "f4")], TARGET_TAGS, count=5)
)
def test_any_views_of_any_storages(rng, dtype, tag):
    device = device_with(tag)
    placements = [BUFFER] * 3 + [pick(rng, PLACEMENTS)]
    for _ in range(5):
        shape = pick(rng, [(3, 5, 7), (3, 40, 52), (64, 96), (67, 71), (130, 40)])
        hosts, bases, views = [], [], []
        for sizes in shape, shape, pick(rng, [shape, shape[-1:], (*shape[:-1], 1)]):
            base, key, axes = random_recipe(rng, sizes)
            hosts.append(sample(rng, base, dtype))
            placement = pick(rng, placements if max(base) <= 256 else [BUFFER])
            fits = np.prod(base[:-1]) <= 4096
            bases.append((placement if fits else BUFFER).upload(hosts[-1], device))
            views.append([each[key].transpose(axes) for each in (hosts[-1], bases[-1])])
        with np.errstate(all="ignore"):
            for xp, (out, a, b) in zip((np, vkt), zip(*views, strict=True), strict=True):
                assert xp.subtract(a, b, out=out) is out
        assert_same(bases[0], hosts[0], any_nan=True)
