"""Degenerate arguments, the keywords of `ndarray`'s methods, and Python's conversions."""

import copy

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    TEXTURE,
    assert_same,
    cases,
    counting,
    device_with,
    random_array,
)

import vkt

CALLS = """
    np.diff(v, n=0, prepend=9); np.diff(s, n=0); np.diff(v, 0, 5, append=v); np.diff(v, n=5)
    x.conj(); x.conjugate(); np.conj(x); x.conj(x.copy())
    x.T.copy(order="C"); x.T.copy("K"); x.T.flatten("C"); x.T.ravel(order="C")
    x.reshape(3, 2, order="C"); x.T.reshape(-1, order=None)
    x.astype("f4", "C", "safe", False, False); x.astype("i1", casting="same_kind", subok=False)
    x.item(4); x.T.item(-2); x.item(1, -1); x.item((0, 1)); s.item(0); s.item(())
    x.sum(axis=()); x.max(axis=()); s.cumsum(0); np.roll(x, (), ()); np.tile(x, ()); x.repeat(0)
    np.flip(x, ()); v.take([]); np.tril(x, 99); np.isin(x, []); np.tensordot(s, s, 0)
"""


@pytest.mark.parametrize("call", CALLS.strip().replace("\n    ", "; ").split("; "))
def test_calls_give_what_they_do_in_numpy(call):
    def run(x):
        return eval(call, {"np": np, "x": x, "v": x[0], "s": x[0, 2, ...]})

    for placement, dtype in (BUFFER, "?"), (TEXTURE, "i2"):
        host = counting((2, 3), dtype)
        actual, expected = run(placement.upload(host)), run(host)
        if isinstance(expected, (np.ndarray, np.generic)):
            wide = expected.dtype == "i4"  # NumPy 1's default integer on Windows
            assert_same(actual, expected.astype("i8") if wide else expected)
        else:
            assert (type(actual), actual) == (type(expected), expected)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        ("x.tobytes('X')", ValueError, "order must be one of"),
        ("x.astype('f2', casting='safe')", TypeError, "float32 to float16"),
        ("x.astype('i4', casting='same_kind')", TypeError, "float32 to int32"),
        ("x.astype('i4', casting='kind')", ValueError, "casting"),
        ("x.item(6)", IndexError, "6 is out of bounds for size 6"),
        ("x.item(2, 0)", IndexError, "2 is out of bounds for axis 0"),
        ("x.item(0, 0, 0)", ValueError, "3 indices"),
        ("x.item(1.0)", TypeError, "integer"),
    ],
)
def test_bad_keywords_are_named(call, error, cause):
    with pytest.raises(error, match=cause):
        eval(call, {"x": vkt.ones((2, 3))})


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_order_c_is_a_row_major_buffer(placement):
    x = placement.upload(counting((2, 3))).T
    for result in x.copy(order="C"), x.astype("i2", order="C"), x.astype("f4", "C", copy=False):
        assert result.strides == (2, 1)
        assert result.tolist() == x.tolist()


def test_the_conjugate_of_reals_is_a_copy():
    for x in vkt.ones(2), vkt.ones(2, bool):
        assert not vkt.shares_memory(x, x.conj())


@pytest.mark.parametrize(
    ("dtype", "placement"),
    cases(
        ["?", "u1", "i2", "i8", BFLOAT16, "f4", "c8"],
        [BUFFER, TEXTURE],
        count=7,
        where=lambda dtype, placement: placement.holds(dtype),
    ),
)
def test_bytes_are_the_elements_in_row_major_order(rng, dtype, placement):
    host = random_array(rng, (2, 3, 5), dtype)
    t = placement.upload(host)
    for key in ..., (0, 0), np.s_[::-1, :, 1::2], np.s_[:0]:
        assert bytes(t[key].T) == t[key].T.tobytes() == host[key].T.tobytes()
    assert t[1, 1, 1].tobytes() == host[1, 1, 1, ...].tobytes()


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f4"])
def test_bytes_takes_a_0d_integer_as_a_length(dtype):
    host = np.array(3, dtype)
    assert bytes(vkt.asarray(host)) == bytes(host)


def test_what_python_builds_on_bytes():
    t = vkt.asarray([1, 2], "i2")
    assert bytes(t) == b"%s" % t == b"\1\0\2\0"
    assert int.from_bytes(t, "little") == 0x20001


@pytest.mark.parametrize("dtype", ["i8", "c8"])
def test_a_texture_converts_to_a_buffer_where_it_must(dtype):
    host = counting((2, 3, 4), "u1")
    t = TEXTURE.upload(host)
    for result in t.astype(dtype), vkt.asarray(t, dtype), np.array(t, dtype, like=t):
        assert result.strides == (12, 4, 1)
        assert_same(result, host.astype(dtype))
    assert t.astype("f4").storage_type is t.storage_type
    for ask in lambda: t.to(dtype=dtype), lambda: vkt.asarray(t, dtype, **TEXTURE.keywords):
        with pytest.raises(vkt.UnsupportedError, match="a texture cannot hold"):
            ask()


def test_a_view_too_long_for_a_texture_is_copied_to_a_buffer():
    host = counting((160, 160), "u1")
    flat = vkt.asarray(host, device=device_with("minimum"), storage_type="texture_2d").reshape(-1)
    for result in flat.copy(), copy.copy(flat), flat.astype("u1"):
        assert result.storage_type is vkt.StorageType.BUFFER
        assert_same(result, host.ravel())
    with pytest.raises(vkt.LimitError, match="max_image_dimension"):
        flat.to(dtype="f4")
