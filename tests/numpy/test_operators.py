"""Operators: their operands, result dtypes and layouts, in-place forms and errors."""

import itertools
import operator

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    DOUBLE_DTYPES,
    DTYPES,
    PLACEMENTS,
    TEXTURE,
    assert_same,
    confirm_absent,
    counting,
    device_with,
)
from numpy2 import NUMPY_2

import vkt
from vkt._kernels.elementwise import evaluation as elementwise
from vkt._kernels.elementwise import ops
from vkt._promotion import result_type

NAMES = ["add", "sub", "mul", "floordiv", "mod", "pow", "and_", "or_", "xor", "lshift", "rshift"]


@pytest.mark.parametrize("name", NAMES)
def test_plain_reflected_and_in_place(name):
    plain, in_place = getattr(operator, name), getattr(operator, f"i{name.rstrip('_')}")
    a, b = np.array([7, 2, 9], "i4"), np.array([3, 5, 1], "i4")
    x, y = vkt.asarray(a), vkt.asarray(b)
    for left, right in (x, y), (a, y), (x, b):
        result = plain(left, right)
        assert type(result) is vkt.vTensor
        assert_same(result, plain(a, b))
    assert in_place(x, y) is x
    assert_same(x, plain(a, b))


def test_the_other_operators():
    a = np.array([7, -2, 9], "i4")
    x = vkt.asarray(a)
    for function in operator.neg, operator.pos, abs, operator.invert, lambda v: 10 - v:
        assert_same(function(x), function(a))
    for actual, expected in zip(divmod(x, 4), divmod(a, 4), strict=True):
        assert_same(actual, expected)
    assert_same(x / 2, (a / 2).astype("f4"))
    assert_same(1 / vkt.asarray([2.0, 4.0]), np.array([0.5, 0.25], "f4"))
    assert (9 in x, 8 in x) == (True, False)


def narrowed(dtype, *operands):
    asked = any(isinstance(each, np.dtype) and each in DOUBLE_DTYPES for each in operands)
    return dtype if asked else {"float64": "f4", "complex128": "c8"}.get(dtype.name, dtype)


def test_promotion_is_numpys_without_unasked_doubles():
    plain = [dtype for dtype in DTYPES if dtype != BFLOAT16]
    for dtypes in itertools.product(plain, plain, plain):
        assert result_type(*dtypes) == narrowed(np.result_type(*dtypes), *dtypes), dtypes
    for dtype, number in itertools.product(plain, [True, 1, 1.0, 1j]):
        if NUMPY_2 or number is True:  # NumPy 1 looks at the value
            assert result_type(dtype, type(number)) == narrowed(
                np.result_type(dtype, number), dtype
            )


@pytest.mark.parametrize(
    ("other", "expected"),
    [("bool", BFLOAT16), ("u1", BFLOAT16), ("i2", "f4"), ("f2", "f4"), ("f8", "f8"), ("c8", "c8")],
)
def test_bfloat16_promotes_as_a_half_type(other, expected):
    assert result_type(BFLOAT16, np.dtype(other)) == expected
    assert result_type(BFLOAT16, float) == BFLOAT16


@pytest.mark.parametrize(
    ("dtype", "expected"), [("bool", "f2"), ("u1", "f2"), ("i2", "f4"), ("i8", "f4")]
)
def test_functions_of_integers_are_floats(dtype, expected):
    assert elementwise.resolve(ops.sin, [np.dtype(dtype)]).result == expected
    assert elementwise.resolve(ops.divide, [np.dtype(dtype), int]).result == "f4"


def test_numbers_are_weak_and_numpys_integers_are_not():
    x = vkt.asarray(np.array([200, 3], "u1"))
    assert_same(x + 100, np.array([44, 103], "u1"))
    assert_same(x + np.int16(100), np.array([300, 103], "i2"))
    assert_same(x * np.float64(0.5), np.array([100, 1.5], "f4"))
    assert_same(x + [1, 2], np.array([201, 5]))  # noqa: RUF005
    assert_same(x * 1j, np.array([200j, 3j], "c8"))
    assert_same(vkt.asarray(np.ones(2, "f2")) * 0.1, np.full(2, 0.1, "f2"))
    assert_same(vkt.add(1, 2.5), np.float32(3.5))


def test_a_list_is_not_rounded_beside_double_precision():
    if not confirm_absent(device_with(), "f8"):
        x = vkt.asarray(np.array([0.1]))
        assert (x == [0.1]).item()
        assert (x @ [0.1]).item() == 0.1 * 0.1


def test_host_floats_compare_exactly_on_any_device():
    x = vkt.asarray(np.array([2**24 + 1], "i4"), device=device_with("minimum"))
    assert (x == [2.0**24 + 1]).item()
    assert (x.astype("f4") < np.array([2.0**24 + 1])).item()


def test_scalars_format_and_round_as_numbers():
    x = vkt.asarray([1.25, 2.0])
    assert (f"{x.sum():.1f}", round(x.sum()), f"{x}") == ("3.2", 3, str(x))
    assert "a" not in x


def test_the_parts_of_a_complex_tensor_can_be_set():
    z = vkt.asarray([1 + 2j, 3 + 4j])
    z.real += 1
    z.imag = 0
    assert z.tolist() == [2, 4]
    with pytest.raises(ValueError, match="broadcast"):
        z.real.imag[...] = 1


def test_bounds_that_are_tensors_choose_the_device():
    n = vkt.asarray(3, device=device_with("minimum+staged"))
    results = vkt.arange(n), vkt.linspace(0, n), vkt.random.default_rng(0).integers(n)
    assert [result.device for result in results] == [n.device] * 3


def test_a_zero_before_unsigned_sums_does_not_make_them_floats():
    sums = np.array([2**40 + 1, 2**40 + 4], "u8")
    assert_same(vkt.diff(vkt.asarray(sums), prepend=0), np.array([2**40 + 1, 3], "u8"))


def test_a_repeated_call_uses_its_own_numbers_and_offsets():
    a = counting((40, 3), "u1")
    x = vkt.asarray(a)
    for i, number in itertools.product([0, 1, 16, 17, 0], [2, 3, 2]):
        assert_same(x[i] * number, a[i] * number)
        assert_same(x[i] ** number, a[i] ** number)
        assert_same(x[i] < 100 * number, a[i].astype(int) < 100 * number)
    for exponent in 1.0, 2.0, 3.0, 2.0:
        assert_same(vkt.asarray([2.0]) ** exponent, np.array([2**exponent], "f4"))


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_results_keep_storage_and_layout_where_operands_agree(placement):
    a = counting((2, 3, 4, 5))
    x = placement.upload(a)
    other = (TEXTURE if placement == BUFFER else BUFFER).upload(a)
    for result, kept in (x + x, placement), (x + other, BUFFER):
        assert (result.storage_type.value, result.memory_layout.value) == kept[:2]
        assert result.texel_components == (None if kept == BUFFER else x.texel_components)
        assert_same(result, a + a)
    if placement.is_texture:
        assert (x * 1j).storage_type is vkt.StorageType.BUFFER
    else:
        assert (x + a).memory_layout is x.memory_layout


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_in_place_through_views_and_under_overlap(placement):
    a = counting((70, 70), "i4")
    x = placement.upload(a)
    for v in a, x:
        v -= v.T
        v[1:] -= v[:-1]
        v.T[::2] -= v[0]
    assert_same(x, a)


def test_only_a_real_overlap_pays_for_a_copy():
    device = device_with()
    x = vkt.ones((8, 8), device=device)
    before = device.stats()
    x += x
    x[::2] += x[1::2]
    after = device.stats()
    assert (after.dispatches - before.dispatches, after.copies - before.copies) == (2, 0)


def test_known_faults_with_arithmetic():
    x = vkt.zeros((2, 3))
    view = x.T
    view += counting((3, 2))
    assert x.tolist() == [[0, 2, 4], [1, 3, 5]]
    halves = vkt.asarray(counting((8,), "f2"))
    assert (halves[1:4] + halves[3:6]).tolist() == [4, 6, 8]
    product = vkt.asarray(5.0) * vkt.asarray(3.0)
    assert (product.shape, product.item()) == ((), 15)
    assert (vkt.asarray(np.array([1, 258, -2.5], ">f4")) + 1).tolist() == [2, 259, -1.5]
    assert (vkt.ones((0, 3)) + vkt.ones(3)).shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: x + vkt.ones(4), ValueError, r"\(2, 3\) \(4,\)"),
        (lambda x: operator.iadd(x[0], x), ValueError, r"\(3,\).*\(2, 3\)"),
        (lambda x: operator.iadd(x, 0.5), TypeError, "float32 to uint8"),
        (lambda x: operator.itruediv(x, x), TypeError, "same_kind"),
        (lambda x: operator.iadd(x, np.int8(1)), TypeError, "int16 to uint8"),
        (lambda x: operator.iadd(x, 256), OverflowError, "256"),
        (lambda x: operator.iadd(vkt.broadcast_to(x[0], (5, 3)), 3), ValueError, "broadcast"),
        (lambda x: x**-1, ValueError, "negative"),
        (lambda x: x ** np.array([1, -1, 1]), ValueError, "negative"),
        (lambda x: x + "1", TypeError, "str"),
        (lambda x: x + vkt.ones(3, device=device_with("minimum+staged")), ValueError, "mix"),
        (lambda x: vkt.add(x, x, out=np.zeros((2, 3))), TypeError, "vTensor"),
        (lambda x: -(x > 0), TypeError, "negative.*bool"),
        (lambda x: (x / 2) & 1, TypeError, "bitwise_and.*float32"),
    ],
)
def test_bad_operands_raise_and_write_nothing(call, error, words):
    x = vkt.asarray(counting((2, 3), "u1"))
    with pytest.raises(error, match=words):
        call(x)
    assert_same(x, counting((2, 3), "u1"))


def test_a_new_shape_compiles_nothing_and_allocates_only_its_result():
    device = device_with()
    x = vkt.ones((64, 96, 5), device=device)
    assert (x[0, 0] + x[0, 0]).shape == (5,)
    before = device.stats()
    results = [x[:n, 1:, :m] + x[:n, :-1, :m] for n, m in ((3, 5), (64, 2), (17, 1))]
    results += [x + x, x.reshape(96, -1).T + x.reshape(-1, 96)]
    after = device.stats()
    assert after.shaders_compiled == before.shaders_compiled
    assert after.bytes_in_use - before.bytes_in_use <= 1.1 * sum(r.nbytes + 256 for r in results)
