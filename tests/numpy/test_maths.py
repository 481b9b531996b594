"""The elementary functions' errors, against NumPy in a wider type."""

import ml_dtypes
import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    COMPLEXES,
    PLACEMENTS,
    assert_same,
    cases,
    confirm_absent,
    device_with,
)

import vkt
from benchmarks import accuracy
from benchmarks.accuracy import BINARY, COMPLEX_FUNCTIONS, REAL_FUNCTIONS, numpy_function

SINGLE, DOUBLE = REALS = [np.dtype("f4"), np.dtype("f8")]

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in :RuntimeWarning")


@pytest.fixture
def _wider_oracle(dtype):
    if np.finfo(dtype).bits == 64 and not accuracy.HAS_LONG_DOUBLE:
        pytest.skip("the oracle needs a long double, and this system's is only a double")


def assert_within(bound, name, *operands):
    result = getattr(vkt, name)(*map(vkt.asarray, operands)).numpy()
    ulps = accuracy.errors(name, result, *operands)
    assert ulps.max() <= bound, [operand[ulps.argmax()] for operand in operands]


@pytest.mark.usefixtures("_wider_oracle")
@pytest.mark.parametrize(("name", "dtype"), cases(REAL_FUNCTIONS, REALS))
def test_real_functions_are_within_four_ulps(name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        worst = accuracy.measure(name, dtype, 20_000)
        assert worst.ulps <= 4, worst


@pytest.mark.parametrize("name", ["sqrt", "tanh"])
def test_a_gpus_refined_roots_and_quotients_are_within_two_ulps_and_a_half(tuned, name):
    with tuned("gpu"):
        assert accuracy.measure(name, SINGLE, 20_000).ulps <= 2.5


@pytest.mark.usefixtures("_wider_oracle")
@pytest.mark.parametrize(("name", "dtype"), cases(COMPLEX_FUNCTIONS, COMPLEXES, count=24))
def test_complex_functions_are_within_six_ulps_of_the_modulus(name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        worst = accuracy.measure(name, dtype, 10_000)
        assert worst.ulps <= 6, worst


@pytest.mark.parametrize(("name", "dtype"), cases(["sin", "pow"], [SINGLE, COMPLEXES[0]], count=2))
def test_single_precision_needs_no_optional_feature(name, dtype):
    worst = accuracy.measure(name, dtype, 5_000, device_with("minimum"))
    assert worst.ulps <= 4, worst


@pytest.mark.usefixtures("_wider_oracle")
@pytest.mark.parametrize(("name", "dtype"), cases(["sin", "cos", "tan"], REALS))
def test_angles_next_to_multiples_of_a_right_angle(name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        # Then the numbers of each format that come closest of all, and one in every binade.
        closest = 16367173 * 2.0**72 if dtype == SINGLE else 6381956970095103 * 2.0**797
        binades = np.ldexp(1.7, np.arange(np.finfo(dtype).maxexp))
        angles = np.r_[np.arange(1, 20_000) * (np.pi / 2), closest, binades]
        assert_within(4, name, angles.astype(dtype))


@pytest.mark.usefixtures("_wider_oracle")
@pytest.mark.parametrize(("name", "dtype"), cases(["pow"], REALS))
def test_powers_that_magnify_the_logarithm_most(rng, name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        x = rng.uniform(1.39, 1.43, 20_000) / rng.choice([1, 2], 20_000)
        y = rng.uniform(0.9, 1, x.size) * np.finfo(dtype).maxexp / np.log2(x)
        assert_within(2, name, x.astype(dtype), y.astype(dtype))


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_results_that_can_be_exact_are(dtype):
    if confirm_absent(vkt.device(), dtype):
        return
    n = np.arange(1, 200, dtype=dtype)
    x = vkt.asarray(n)
    assert_same(vkt.sqrt(x * x), n)
    assert_same(vkt.hypot(3 * x, 4 * x), 5 * n)
    assert_same(vkt.pow(-x, vkt.asarray(np.full_like(n, 3))), -n * n * n)
    assert_same(vkt.log2(vkt.asarray(np.ldexp(dtype.type(1), np.arange(-149, 50)))), n - 150)
    assert_same(vkt.log10(vkt.asarray(np.array([10**i for i in range(1, 11)], dtype))), n[:10])


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_remainders_have_no_error(rng, dtype):
    if not confirm_absent(vkt.device(), dtype):
        a, b = accuracy.operands_for("remainder", rng, 20_000, dtype)
        expected = np.remainder(a, b)
        normal = (expected == 0) | (abs(expected) >= np.finfo(dtype).tiny)
        assert_same((vkt.asarray(a) % vkt.asarray(b)).numpy()[normal], expected[normal])


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_small_whole_powers_of_complex_numbers_are_exact(dtype):
    if not confirm_absent(vkt.device(), dtype):
        a = np.array([1 + 2j, 3 - 1j, 1j, 1 + 1j, 2j, 0], dtype)
        b = np.array([2, 7, 99, 40, -3, 5], dtype)
        expected = [-3 + 4j, -1992 - 2456j, -1j, 2**20, 0.125j, 0]
        assert vkt.pow(vkt.asarray(a), vkt.asarray(b)).tolist() == expected


@pytest.mark.parametrize(
    ("name", "dtype"),
    cases(
        ["sqrt", "exp", "log", "tan", "tanh", "pow", "divide"], [np.dtype("f2"), BFLOAT16], count=7
    ),
)
def test_every_half_precision_number_is_within_one_ulp(rng, name, dtype):
    every = np.arange(2**16, dtype="u2").view(dtype)
    operands = [every, rng.permutation(every)][: 1 + (name in BINARY)]
    result = getattr(vkt, name)(*map(vkt.asarray, operands))
    assert result.dtype == dtype
    # Through float32, which makes signalling NaNs quiet.
    wide = [operand.astype("f4").astype("f8") + -0.0 for operand in operands]
    info = ml_dtypes.finfo(dtype)
    np.testing.assert_allclose(
        result.numpy().astype("f8"),
        numpy_function(name)(*wide).astype("f4").astype(dtype).astype("f8"),
        rtol=float(info.eps),
        atol=max(float(info.smallest_subnormal), float(np.finfo("f4").tiny)),
    )


everywhere = pytest.mark.parametrize(
    ("placement", "tag"), cases(PLACEMENTS[::3], [None, "minimum"], count=3)
)


@everywhere
def test_tanh_saturates(placement, tag):
    x = placement.upload(np.array([-1e4, -95, 95, np.inf], "f4"), device_with(tag))
    assert vkt.tanh(x).tolist() == [-1, -1, 1, 1]


@everywhere
def test_a_power_of_a_negative_base_has_its_sign(placement, tag):
    x, y = (placement.upload(np.array(v, "f4"), device_with(tag)) for v in ([-2, -3, 0], [3, 2, 0]))
    assert (x**y).tolist() == [-8, 9, 1]


@everywhere
def test_integer_division_floors_negative_operands(placement, tag):
    a, b = (
        placement.upload(np.array(v, "i4"), device_with(tag)) for v in ([-7, 7, -7], [3, -3, -3])
    )
    assert ((a % b).tolist(), (a // b).tolist()) == ([2, -2, -1], [-3, -3, 2])


@everywhere
def test_narrowing_to_half_rounds_and_overflows(placement, tag):
    x = placement.upload(np.array([70000, 2051, -65520], "f4"), device_with(tag))
    assert x.astype("f2").tolist() == [np.inf, 2052, -np.inf]


@pytest.mark.parametrize(("name", "dtype"), cases(["floor", "ceil", "trunc", "round"], REALS))
def test_rounding_is_exact_in_every_binade(name, dtype):
    if not confirm_absent(vkt.device(), dtype):
        wholes = np.ldexp(1.0, np.arange(-3, 56))[:, None] + np.arange(-2, 3)
        x = (wholes[..., None] + [0, 0.25, 0.5, 0.75]).astype(dtype).ravel()
        x = np.r_[x, np.nextafter(x, 2 * x), np.nextafter(x, x / 2)]
        x = np.r_[x, -x]
        assert_same(getattr(vkt, name)(vkt.asarray(x)), getattr(np, name)(x))


@pytest.mark.parametrize("name", ["floor_divide", "remainder", "pow"])
def test_what_rounds_on_the_way_takes_large_doubles(rng, name):
    if not confirm_absent(vkt.device(), DOUBLE):
        large = np.round(np.exp2(rng.uniform(20, 52, 500)) * 2) / 2
        x, y = (np.full(500, -1.0), large) if name == "pow" else (large, rng.uniform(1, 9, 500))
        result = getattr(vkt, name)(vkt.asarray(x), vkt.asarray(y))
        assert_same(result, numpy_function(name)(x, y), any_nan=True)
