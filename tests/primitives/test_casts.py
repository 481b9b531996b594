"""Casts give NumPy's bits: at rounding ties, on overflow and among subnormals."""

import math
import warnings
from contextlib import nullcontext
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    PLACEMENTS,
    TEXTURE_DTYPES,
    assert_same,
    cases,
    confirm_absent,
    device_with,
    random_array,
    special_bits,
    work_done,
)
from numpy.exceptions import ComplexWarning

import vkt

# The ml_dtypes for NumPy 1.26 does, by way of float32.
ROUNDS_TWICE = float(np.array(2**24 + 2**16 + 1).astype(BFLOAT16)) == 2**24


def with_8_bits(number):
    if not abs(number) < 2**128:
        return number
    unit = Fraction(2) ** (max(math.frexp(number)[1], -125) - 8)
    return math.copysign(round(Fraction(number) / unit) * unit, number)


def numpy_cast(array, dtype):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        if ROUNDS_TWICE and dtype == BFLOAT16 and not np.can_cast(array.real.dtype, "f4"):
            array = np.array([with_8_bits(number) for number in array.real.tolist()])
        return array.astype(dtype)


def precision(dtype):
    """Significant bits of a float dtype. Integers get float32's, as any will do."""
    return int(ml_dtypes.finfo(dtype if dtype in FLOATS + COMPLEXES else "f4").nmant) + 1


def hard_integers(source, destination):
    """Powers of two, the ties above them and the one below, each with its neighbours."""
    centres = [0]
    for power in range(65):
        half_ulp = 1 << max(0, power - precision(destination))
        centres += [2**power + n for n in (0, half_ulp, 3 * half_ulp, -(half_ulp // 2))]
    values = {sign * centre + step for centre in centres for sign in (1, -1) for step in (-1, 0, 1)}
    limits = np.iinfo(source)
    return np.array(sorted(n for n in values if limits.min <= n <= limits.max), source)


def hard_floats(source, destination):
    """The destination's ties and limits, each with its neighbours in the source."""
    if destination in FLOATS + COMPLEXES:
        limits = ml_dtypes.finfo(destination)
        tie = 2.0 ** -precision(destination)
        scales = [float(limits.tiny), 1.0, 2.0 ** (limits.maxexp - 1)]
        values = [scale * m for scale in scales for m in (1 + tie, 1 + 3 * tie, 2 - tie, 1 - tie)]
        values += [float(limits.smallest_subnormal) * m for m in (0.25, 0.5, 1, 1.5, 2.5)]
    else:
        values = [2.0**power + step for power in range(-1, 65) for step in (-0.5, 0, 0.5)]
    bits = numpy_cast(np.array(values + [-value for value in values]), source)
    bits = bits.view(f"u{source.itemsize}")
    return np.concatenate([bits - 1, bits, bits + 1, special_bits(source)]).view(source)


def cast_input(rng, source, destination, size):
    """`size` values, the hard ones first, whose cast to `destination` NumPy defines."""
    if source in COMPLEXES:
        real = cast_input(rng, np.dtype(f"f{source.itemsize // 2}"), destination, size)
        imaginary = np.where(rng.random(size) < 0.3, real.dtype.type(0), rng.permutation(real))
        return np.stack([real, imaginary], axis=-1).view(source).reshape(size)
    values = random_array(rng, size, source)
    if source in INTEGERS:
        values[::2] >>= rng.integers(8 * source.itemsize, size=values[::2].size).astype(source)
        values = np.concatenate([hard_integers(source, destination), values])
    elif source in FLOATS:
        moderate = rng.standard_normal(size) * 2.0 ** rng.integers(-28, 66, size)
        values[::2] = numpy_cast(moderate[::2], source)
        values = np.concatenate([hard_floats(source, destination), values])
        if destination in INTEGERS:
            limits, whole = np.iinfo(destination), np.trunc(numpy_cast(values, "f8"))
            values = values[(whole >= float(limits.min)) & (whole < float(limits.max + 1))]
    return np.resize(values, size)


def check_cast(rng, source, destination, size, device):
    if confirm_absent(device, source, destination):
        return
    with np.errstate(invalid="ignore"):
        data = cast_input(rng, source, destination, size)
    t = vkt.asarray(data, device=device)
    before = work_done(device)
    loses_imaginary = source in COMPLEXES and destination.kind not in "cb"
    with pytest.warns(ComplexWarning) if loses_imaginary else nullcontext():
        result = t.astype(destination)
    assert work_done(device)[2:] == before[2:]
    assert_same(result, numpy_cast(data, destination), any_nan=True)


@pytest.mark.parametrize(
    ("source", "destination"), cases(DTYPES, DTYPES, count=24, where=lambda a, b: a != b)
)
def test_cast_between_any_two_dtypes(source, destination, rng):
    check_cast(rng, source, destination, int(rng.choice([3001, 10_007])), device_with())


@pytest.mark.parametrize("source", ["i4", "u4", "i8", "u8", "f8", ">i8"])
def test_the_host_rounds_to_bfloat16_as_the_device_does(source, rng):
    native = np.dtype(source).newbyteorder("=")
    with np.errstate(invalid="ignore"):
        data = cast_input(rng, native, BFLOAT16, 2000)
    expected = numpy_cast(data, BFLOAT16)
    with np.errstate(all="ignore"):
        assert_same(vkt.asarray(data.astype(source), dtype=BFLOAT16), expected, any_nan=True)
    near_tie, nearest = native.type(2**24 + 2**16 + 1).item(), [2**24 + 2**17]
    assert vkt.asarray([near_tie], dtype=BFLOAT16).tolist() == nearest
    assert vkt.full(1, near_tie, dtype=BFLOAT16).tolist() == nearest
    assert (vkt.zeros(1, dtype=BFLOAT16) + near_tie).tolist() == nearest
    assert vkt.arange(near_tie, near_tie + 1, dtype=BFLOAT16).tolist() == nearest


HARD_PAIRS = [
    ("float32", "float16"),
    ("float32", "bfloat16"),
    ("float64", "float16"),
    ("float64", "float32"),
    ("float32", "float64"),
    ("int64", "float32"),
    ("uint64", "float32"),
    ("uint64", "float64"),
    ("uint32", "float32"),
    ("float32", "int64"),
    ("float32", "uint64"),
    ("float32", "bool"),
    ("int8", "uint64"),
]


@pytest.mark.parametrize(("pair", "tag"), cases(HARD_PAIRS, [None, "minimum"], count=13))
def test_casts_that_hardware_gets_wrong(pair, tag, rng):
    source, destination = map(np.dtype, pair)
    device = device_with(tag)
    if confirm_absent(device, source, destination):
        device = device_with()
    check_cast(rng, source, destination, 10_007, device)


@pytest.mark.parametrize("half", FLOATS[:2], ids=str)
def test_every_half_value_survives_a_trip_through_float32(half):
    data = np.arange(2**16, dtype="u2").view(half)
    wide = vkt.asarray(data).astype("f4")
    assert_same(wide, numpy_cast(data, "f4"), any_nan=True)
    assert_same(wide.astype(half), data, any_nan=True)


@pytest.mark.parametrize(
    ("source", "destination", "old", "new"),
    cases(
        PLACEMENTS,
        PLACEMENTS,
        TEXTURE_DTYPES,
        TEXTURE_DTYPES,
        count=10,
        full_count=20,
        where=lambda source, destination, old, new: old != new,
    ),
)
def test_cast_between_views_of_any_storage(source, destination, old, new, rng):
    shape = [(5, 7, 11), (7, 31, 37)][rng.integers(2)]
    with np.errstate(invalid="ignore"):
        data = cast_input(rng, old, new, int(np.prod(shape))).reshape(shape)
    expected = random_array(rng, shape, new)
    t = destination.upload(expected)
    t[1:, :, 1:-1] = source.upload(data)[:-1, ::-1, 2:]
    expected[1:, :, 1:-1] = numpy_cast(data[:-1, ::-1, 2:], new)
    assert_same(t, expected, any_nan=True)


@pytest.mark.parametrize("placement", PLACEMENTS[2::3], ids=str)
def test_astype_keeps_storage_type_and_layout(placement, rng):
    data = random_array(rng, (5, 3, 7), "u1")
    t = placement.upload(data)
    for result in (t.astype("f4"), t.to(dtype="f4")):
        assert (result.storage_type, result.memory_layout) == (t.storage_type, t.memory_layout)
        assert_same(result, data.astype("f4"))


def test_astype_to_the_same_dtype_is_a_copy(rng):
    data = random_array(rng, 101, "f4")
    t = vkt.asarray(data)
    result = t.astype("f4")
    assert result.storage is not t.storage
    assert_same(result, data)
