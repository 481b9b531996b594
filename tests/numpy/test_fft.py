"""The functions of vkt.fft: options, dtypes, special values and errors."""

import pickle

import numpy as np
import pytest
from helpers import BFLOAT16, assert_same, confirm_absent, traced
from spectra import assert_transforms, error_of, signal

import vkt


def f4(values):
    return vkt.asarray(values, dtype="f4")


def test_a_real_round_trip_of_odd_length_keeps_its_order():
    samples = [3, 1, 4, 1, 5, 9, 2]
    np.testing.assert_allclose(vkt.fft.irfft(vkt.fft.rfft(f4(samples)), 7).numpy(), samples, 2e-6)


def test_an_inverse_real_transform_keeps_its_input():
    host = np.array([[4, 2j, 1], [0, 1, 3]], "c8")
    z = vkt.asarray(host)
    vkt.fft.irfft2(z)
    assert vkt.fft.irfft2(z)[0].tolist() == [1.25, -0.5, 0.75, 0.5]
    assert_same(z, host)


def test_sides_with_a_large_prime_factor_leave_no_streaks():
    x = vkt.zeros((302, 302), "c8")
    x[1, 2] = 1
    y = vkt.fft.fft2(x).numpy()
    assert abs(y[100, 7] - (-0.7181 - 0.696j)) < 1e-4
    assert abs(abs(y) - 1).max() < 1e-5


def test_empty_axes():
    assert vkt.fft.rfft(vkt.zeros((2, 0, 5))).shape == (2, 0, 3)
    assert_same(vkt.fft.fft(vkt.zeros((2, 0)), 4), np.zeros((2, 4), "c8"))


@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_lengths_axes_and_norms(rng, name, norm):
    a = signal(rng, name, (4, 5, 3))
    for n, axis in (None, 0), (4, 1), (8, 1), (5, -1), (1, 0):
        assert_transforms(name, a, n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "irfft2"])
def test_several_axes(rng, name):
    a = signal(rng, name, (4, 5, 3))
    for s, axes in (None, (2, 0)), ((4, 8), (1, 0)), ((5,), (-1,)), ((4, 4), (0, 0)):
        assert_transforms(name, a, s=s, axes=axes, norm="ortho")
    x, function = vkt.asarray(a), getattr(vkt.fft, name)
    expected = function(x, (5, 4), (1, 2)).numpy()
    assert_same(function(x, (-1, 4), axes=[1, -1]), expected)
    assert_same(function(x, (None, 4), range(1, 3)), expected)
    assert_same(function(x, np.array([5, 4]), None), expected)


def test_no_axes_change_nothing():
    assert_same(vkt.fft.fftn(f4([1, 2]), axes=()), np.float32([1, 2]))


@pytest.mark.parametrize("view", ["[1:5]", "[::-2]", "[:8:2]", "[:3]"])
def test_real_rows_whose_pairs_are_not_aligned(rng, view):
    a = signal(rng, "rfft", (8,))
    result = vkt.fft.rfft(eval(f"x{view}", {"x": vkt.asarray(a)}), 4)
    assert error_of(result, np.fft.rfft(eval(f"a{view}").astype("f8"), 4)) < 2


def test_a_broadcast_row(rng):
    a = signal(rng, "fft", (4,))
    result = vkt.fft.fft2(vkt.broadcast_to(vkt.asarray(a), (5, 4)))
    assert error_of(result, np.fft.fft2(np.broadcast_to(a.astype("c16"), (5, 4)))) < 2


def test_the_result_keeps_the_order_of_the_axes_in_memory():
    assert vkt.fft.fft(vkt.ones((4, 5), "c8").T)._operand.geometry.strides == (1, 5)


@pytest.mark.parametrize("n", [4, 5])
def test_imaginary_parts_that_symmetry_forbids_are_ignored(n):
    half = np.array([complex(1, np.nan), 2j, complex(3, np.inf if n == 4 else 1)], "c8")
    clean = np.where(np.isfinite(half), half, half.real)
    assert_same(vkt.fft.irfft(half, n), vkt.fft.irfft(clean, n).numpy())


@pytest.mark.parametrize("n", [4, 5, 17])
def test_terms_that_symmetry_makes_real_are_exactly_so(rng, n):
    spectrum = vkt.fft.rfft(signal(rng, "rfft", (n,))).numpy()
    assert not spectrum[[0, -1] if n % 2 == 0 else 0].imag.any()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("n", [8, 17])
def test_nan_and_infinity_reach_their_whole_row_and_no_other(n, bad):
    a = np.ones((3, n), "c8")
    a[1, 2] = bad
    is_finite = np.isfinite(vkt.fft.fft(a).numpy())
    assert is_finite[::2].all()
    assert not is_finite[1].any()


def test_what_is_cut_off_is_not_read():
    assert vkt.fft.fft(f4([1, 1, 1, 1, np.nan]), 4).tolist() == [4, 0, 0, 0]


@pytest.mark.parametrize(
    ("dtype", "spectrum", "back"),
    [
        ("?", "c8", "f4"),
        ("i8", "c8", "f4"),
        ("f2", "c8", "f2"),
        (BFLOAT16, "c8", BFLOAT16),
        ("f8", "c16", "f8"),
    ],
)
def test_dtypes(dtype, spectrum, back):
    if not confirm_absent(vkt.device(), dtype):
        x = vkt.asarray(np.array([1, 0, 1], dtype))
        assert_same(vkt.fft.rfft(x, 4), np.array([2, 0, 2], spectrum))
        assert_same(vkt.fft.irfft(x), np.array([0.5, 0, 0.5, 0], back))


def test_half_floats_do_not_overflow():
    assert vkt.fft.rfft(vkt.full(4, 60_000, "f2"))[0].item() == 240_000


def test_integers_follow_the_precision_mode():
    if not confirm_absent(vkt.device(), "f8"):
        with vkt.precision("double"):
            assert_same(vkt.fft.rfft([2**30 + 1, 0, 0, 0]), np.full(3, 2**30 + 1, "c16"))
            assert_same(vkt.fft.fftfreq(7, 0.3), np.fft.fftfreq(7, 0.3))


@pytest.mark.parametrize("name", ["fft", "hfft", "irfft2", "ifftn"])
def test_out_may_be_a_view_and_the_input(rng, name):
    x, function = vkt.asarray(signal(rng, name, (4, 4))), getattr(vkt.fft, name)
    options = {"s": (4, 4), "axes": (0, 1)} if name[-1] in "2n" else {"n": 4}
    expected, out = function(x, **options).numpy().astype("c8"), x[::-1]
    assert function(x, **options, out=out) is out
    assert_same(out, expected)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("fft(x, 0)", ValueError, r"data points \(0\)"),
        ("fft(x[:, :0])", ValueError, r"data points \(0\)"),
        ("irfft(x[:, :1])", ValueError, r"data points \(0\)"),
        ("fft(x, 4.0)", TypeError, "integer"),
        ("fft(x, axis=2)", IndexError, "axis 2"),
        ("fft2(x[0])", IndexError, "axis -2"),
        ("ifft(x, norm='none')", ValueError, "norm value 'none'"),
        ("rfft(x * 1j)", TypeError, "real numbers"),
        ("fft(x, out=x)", TypeError, "complex64 to float32"),
        ("rfft(x, out=x * 1j)", ValueError, "shape"),
        ("fftn(x, s=(4, 4), axes=(0,))", ValueError, "different lengths"),
        ("fftn(x, s=4)", TypeError, "sequence"),
        ("rfftn(x, axes=())", IndexError, "one axis"),
        ("fft(x, 2**40)", vkt.LimitError, "points"),
        ("fft(None)", TypeError, "fft takes a tensor"),
        ("fftshift(x, 2)", IndexError, "axis 2"),
        ("fftfreq(4.0)", ValueError, "integer"),
        ("rfftfreq(-4)", ValueError, "negative"),
        ("fftfreq(4, 0)", ZeroDivisionError, "division"),
        ("fftfreq(4, dtype=int)", TypeError, "floats"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        eval(call, vars(vkt.fft) | {"x": vkt.ones((4, 4))})


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_are_numpys_rounded_once(name):
    ours, numpys = getattr(vkt.fft, name), getattr(np.fft, name)
    for n, d in (1, 1.0), (2, 3), (1000, 0.003), (np.int32(333), np.float64(1 / 44_100)):
        assert_same(ours(n, d), numpys(n, d).astype("f4"))
    assert_same(ours(np.uint8(255)), ours(255))
    assert_same(ours(vkt.asarray(4)), ours(4))
    spacings = np.array([[1], [2]], "f4")
    assert_same(ours(4, spacings), numpys(4, spacings).astype("f4"))
    np.testing.assert_allclose(ours(9, -0.3).numpy(), numpys(9, -0.3), 1e-7)
    assert ours(4, dtype="f2").dtype == "f2"


def test_the_spacing_may_change_under_jit():
    jitted, traces = traced(lambda d: vkt.fft.fftfreq(6, d))
    for d in 0.1, 0.7, f4(0.2), f4(0.3):
        np.testing.assert_allclose(jitted(d).numpy(), np.fft.fftfreq(6, float(d)), 3e-7)
    assert len(traces) == 2


@pytest.mark.parametrize("axes", [None, 1, (-1, 0), [], (1, 1)])
def test_shifts(axes):
    a = np.arange(20).reshape(4, 5)
    for name in "fftshift", "ifftshift":
        expected = a if axes == [] else getattr(np.fft, name)(a, axes)
        assert_same(getattr(vkt.fft, name)(a, axes), expected)


def test_functions_pickle_by_their_public_paths():
    assert b"_numpy" not in pickle.dumps(vkt.fft.rfft)
