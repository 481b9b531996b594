"""Arguments that NumPy takes and the standard does not ask for."""

import inspect

import numpy as np
import pytest
from helpers import TEXTURE, assert_same, confirm_absent, counting, device_with
from numpy2 import NUMPY_2

import vkt


def flat_indices_of_axes(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):  # it has no signature, or is None
        return set()
    return {
        place
        for place, each in enumerate(parameters)
        if each.name in ("axis", "axes") and each.kind < each.KEYWORD_ONLY
    }


def test_an_axis_is_positional_where_numpy_has_it_so():
    for ours, theirs in (vkt, np), (vkt.vTensor, np.ndarray):
        for name in {*dir(ours)} & {*dir(theirs)} - {"linspace"}:  # it has no axis
            if inspect.isfunction(function := getattr(ours, name)):
                assert flat_indices_of_axes(getattr(theirs, name)) <= flat_indices_of_axes(
                    function
                ), name


@pytest.mark.parametrize(
    "call",
    [
        "xp.take(x, [2, 0], 1)",
        "xp.repeat(x, 2, 0)",
        "x.T.repeat([1, 0, 2] * 4)",
        "xp.tensordot(x, x.T, 1)",
        "xp.dot(x, 300)",
        "xp.dot(-2, x)",
        "xp.dot(x, True)",
        "(x * xp.asarray(1j, 'c8')).conjugate()",
        "xp.array([x[1], x[0]], 'i2')",
        "xp.sort(x[::-1], 0, 'heapsort')",
        "xp.argsort(x // 8, kind='stable')",
        "x.argsort(kind='mergesort')",
    ],
)
def test_calls_mean_what_they_do_in_numpy(call):
    x = counting((3, 4), "u1")
    assert_same(eval(call, {"xp": vkt, "x": vkt.asarray(x)}), eval(call, {"xp": np, "x": x}))


def test_array_copies_by_default():
    x = TEXTURE.upload(counting((2, 3, 4)))
    assert not vkt.shares_memory(vkt.array(x), x)
    assert vkt.array(x).storage_type is x.storage_type
    assert vkt.array(x, copy=None) is vkt.array(x, copy=False) is x


@pytest.mark.parametrize("sort", [vkt.sort, vkt.argsort, vkt.vTensor.sort, vkt.vTensor.argsort])
def test_an_unknown_kind_of_sort_is_refused(sort):
    with pytest.raises(ValueError, match="'bubble'"):
        sort(vkt.ones(3), kind="bubble")


def test_lists_of_tensors_are_joined_on_the_device():
    def work(x):
        i, j = x[0].argmax(), x[0].argmin()
        x[0, :2] = [x[0, 1], x[0, 0]]
        x[[j, 2], [[i], [1]]] = [[x.sum(), 0.5], [7, i]]
        return x, x[:, [i, -1, j]], x.take((j, i))

    tensor = vkt.asarray(counting((3, 4)))
    before = tensor.device.stats().bytes_downloaded
    results = work(tensor)
    assert tensor.device.stats().bytes_downloaded == before
    for result, expected in zip(results, work(counting((3, 4))), strict=True):
        assert_same(result, expected)


def test_a_list_of_views_is_read_before_it_is_written():
    x = vkt.asarray(counting((2, 3)))
    x[:] = [x[1], x[0]]
    assert_same(x, counting((2, 3))[::-1])


def test_a_bad_list_of_tensors_writes_nothing():
    x, elsewhere = vkt.zeros(2), vkt.ones((), device=device_with("apple-m1"))
    one = vkt.ones(())
    for key in ..., [0, 1]:
        for value, text in ([one, elsewhere], "mix devices"), ([one, x], "shapes"):
            with pytest.raises(ValueError, match=text):
                x[key] = value
    with pytest.raises(IndexError, match="float32"):
        x[[one]] = 1
    assert x.tolist() == [0, 0]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8"])
def test_floats_round_to_decimals(rng, dtype):
    if confirm_absent(device_with(), dtype):
        return
    x = np.r_[rng.normal(0, 40, 500), np.arange(-200, 200) / 8, np.inf, np.nan, -0.0].astype(dtype)
    if dtype == "c8":
        x.imag = x.real[::-1]
    for decimals in 1, 2, 3, 7, -1, -2, 400:
        if (dtype, decimals) == ("f2", 7) and not NUMPY_2:
            continue  # NumPy 1 widens, since 10**7 is no float16
        with np.errstate(all="ignore"):
            expected = np.round(x, decimals)
        assert_same(vkt.round(x, decimals), expected, f"{decimals=}", any_nan=True)
    tensor = vkt.asarray(x[:900])
    assert tensor.round(1, out=tensor) is tensor
    assert_same(tensor, x[:900].round(1))


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "u8"])
def test_integers_round_to_decimals(rng, dtype):
    info = np.iinfo(dtype)
    x = np.r_[rng.integers(info.min, info.max, 50, dtype), np.arange(-125, 126, 5).astype(dtype)]
    for decimals in 2, -1, -2, -9, -19, -20:
        exact = [round(n, decimals) % 2**64 for n in x.tolist()]
        assert_same(vkt.round(x, decimals), np.array(exact, "u8").astype(dtype), f"{decimals=}")


def test_bad_decimals_are_refused():
    with pytest.raises(TypeError, match="integer"):
        vkt.round(vkt.ones(2), 1.0)
    with pytest.raises(TypeError, match="bools"):
        vkt.ones(2, bool).round(1)
