"""Views that address the storage itself: view, as_strided, create_view and physical_sizes."""

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, TEXTURES, assert_same, counting, random_array
from numpy.lib.stride_tricks import as_strided

import vkt


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("f4", "u4", np.s_[::-1, ::3]),
        ("f4", "u1", np.s_[1:, 2:5]),
        ("u1", "f4", np.s_[::2, 4:]),
        ("f2", "i8", np.s_[1]),
        ("c8", "f4", np.s_[::-1]),
        ("f4", "i4", np.s_[1, 2, ...]),
    ],
)
def test_view_reinterprets_bytes(old, new, key, rng):
    data = random_array(rng, (3, 8), old)
    t = vkt.asarray(data)
    view, expected = t[key].view(new), data[key].view(new)
    assert view.storage is t.storage
    assert_same(view, expected)
    view[...] = expected[...] = random_array(rng, view.shape, new)
    assert_same(t, data)


@pytest.mark.parametrize(
    ("sizes", "strides", "offset"),
    [
        ((22, 3), (1, 1), 0),
        ((4, 3), (-6, 2), 19),
        ((5, 2), (0, 23), 0),
        ((), (), 23),
        ((1, 4), (2**40, 1), 20),
    ],
)
def test_as_strided_counts_from_the_start_of_the_storage(sizes, strides, offset):
    data = counting((24,))
    expected = as_strided(data[offset:], sizes, [4 * stride for stride in strides])
    t = vkt.asarray(data)
    view = t[10:12].as_strided(sizes, strides, offset)
    assert view.storage is t.storage
    assert (view.shape, view.offset) == (sizes, offset)
    assert_same(view, expected)


def test_interleaved_strides_that_never_meet_can_be_written():
    t = vkt.zeros(8)
    t.as_strided((3, 2), (2, 3), 0)[...] = np.array([[1, 2], [3, 4], [5, 6]], "f4")
    assert t.tolist() == [1, 0, 3, 2, 5, 4, 0, 6]


@pytest.mark.parametrize("strides", [(1, 1), (2, 4), (0, 1), (-2, 1)], ids=str)
def test_strides_that_meet_cannot_be_written(strides):
    t = vkt.zeros(32)
    with pytest.raises(ValueError, match=r"share|overlap|broadcast"):
        t.as_strided((3, 3), strides, 8)[...] = 1
    assert_same(t, np.zeros(32, "f4"))


def test_create_view_counts_from_the_start_of_the_tensor(rng):
    data = random_array(rng, (4, 6), "f4")
    t = vkt.asarray(data)
    view = t[1:].create_view((2, 5), "u2", 6)
    expected = data.reshape(-1).view("u2")[15:25].reshape(2, 5)
    assert view.storage is t.storage
    assert (view.strides, view.offset) == ((5, 1), 15)
    assert_same(view, expected)
    view[...] = expected[...] = random_array(rng, (2, 5), "u2")
    assert_same(t, data)


def test_create_view_is_checked_against_the_bytes_of_the_tensor():
    row = vkt.asarray(counting((4, 6)))[1]
    assert row.create_view((2,), byte_offset=16).tolist() == [10, 11]
    for shape, byte_offset in [((7,), 0), ((2,), 20), ((1,), -4)]:
        with pytest.raises(ValueError, match="byte"):
            row.create_view(shape, byte_offset=byte_offset)


@pytest.mark.parametrize("placement", TEXTURES, ids=str)
def test_a_fresh_texture_is_row_major_for_create_view(placement):
    data = counting((3, 5, 7))
    t = placement.upload(data)
    view, expected = t.create_view((4, 11), byte_offset=12), data.reshape(-1)[3:47].reshape(4, 11)
    assert view.storage is t.storage
    assert_same(view, expected)
    view[...] = expected[...] = -expected
    assert_same(t, data)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_consuming_spares_views_made_earlier(placement):
    t = placement.upload(counting((4, 6)))
    earlier = t[1]
    view = t.create_view((3, 3), consume=True)
    view[2] = -1
    assert view.tolist() == [[0, 1, 2], [3, 4, 5], [-1, -1, -1]]
    assert earlier.tolist() == [-1, -1, -1, 9, 10, 11]


USES = {
    "numpy": lambda t: t.numpy(),
    "np.asarray": np.asarray,
    "tolist": lambda t: t.tolist(),
    "index": lambda t: t[0],
    "assign": lambda t: t.__setitem__(0, 1),
    "T": lambda t: t.T,
    "reshape": lambda t: t.reshape(-1),
    "view": lambda t: t.view("i4"),
    "as_strided": lambda t: t.as_strided((1,), (1,), 0),
    "create_view": lambda t: t.create_view((1,)),
    "broadcast_to": lambda t: vkt.broadcast_to(t, (2, 4, 6)),
    "copy": lambda t: t.copy(),
    "contiguous": lambda t: t.contiguous(),
    "astype": lambda t: t.astype("i4"),
    "to": lambda t: t.to(),
    "asarray": vkt.asarray,
    "copyfrom": lambda t: t.copyfrom(np.zeros((4, 6), "f4")),
    "source": lambda t: vkt.empty((4, 6)).copyfrom(t),
    "destination": lambda t: vkt.empty((4, 6)).copyto(t),
    "shares_memory": lambda t: vkt.shares_memory(t, vkt.empty(1)),
}


@pytest.mark.parametrize("use", USES)
def test_a_consumed_tensor_refuses_use(use):
    t = vkt.empty((4, 6))
    t.create_view((2,), consume=True)
    with pytest.raises(ValueError, match="consume"):
        USES[use](t)


def test_a_refused_view_does_not_consume():
    t = vkt.asarray(counting((4,)))
    with pytest.raises(ValueError, match="byte"):
        t.create_view((5,), consume=True)
    assert_same(t, counting((4,)))


def test_physical_sizes_of_a_buffer():
    t = vkt.vTensor((2, 3), physical_sizes=(4, 5))
    assert (t.shape, t.strides, t.offset) == ((2, 3), (3, 1), 0)
    assert (t.nbytes, t.storage.buffer_length) == (24, 80)
    whole = t.as_strided((20,), (1,), 0)
    whole[...] = -1
    t[...] = counting((2, 3))
    assert whole.tolist() == [*range(6), *[-1] * 14]


@pytest.mark.parametrize("placement", TEXTURES, ids=str)
def test_physical_sizes_of_a_texture(placement):
    t = vkt.vTensor((2, 3, 5), physical_sizes=(5, 6, 7), **placement.keywords)
    assert t.storage.extents == vkt.vTensor((5, 6, 7), **placement.keywords).storage.extents
    t[...] = counting((2, 3, 5))
    assert_same(t, counting((2, 3, 5)))
    assert t.reshape(-1).storage is t.storage
