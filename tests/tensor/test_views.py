"""Indexing, reshaping and permuting give the views that NumPy gives."""

import itertools

import numpy as np
import pytest
from helpers import (
    BUFFER,
    PLACEMENTS,
    TEXTURE,
    assert_same,
    cases,
    counting,
    random_array,
    work_done,
)

import vkt

KEYS = [
    np.s_[...],
    (),
    1,
    -1,
    np.s_[2, -5, 6],
    np.s_[1:, :-1, 2:5],
    np.s_[::-1, ::2, ::-3],
    np.s_[..., 3],
    np.s_[0, ..., -2],
    np.s_[None, :, None, 1, ..., None],
    np.s_[-100:100, 4:0:-1],
    np.s_[2:1],
    np.s_[:, 7:, ::-1],
    np.s_[:, -9::-1],
    np.s_[:: 2**40, :: -(2**40)],
    np.s_[: 10**30, -(10**30) :],
]


def assert_same_geometry(view, expected, base):
    """The same strides and offset, wherever they matter."""
    assert view.shape == expected.shape
    if expected.size:
        assert view.offset * base.itemsize == expected.ctypes.data - base.ctypes.data
        for size, got, wanted in zip(view.shape, view.strides, expected.strides, strict=True):
            assert size == 1 or got * base.itemsize == wanted


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
@pytest.mark.parametrize("key", KEYS, ids=str)
def test_basic_indexing(placement, key):
    data = counting((3, 5, 7))
    t = placement.upload(data)
    assert t[key].storage is t.storage
    assert_same(t[key], data[key])
    t[key] = data[key] = -1 - data[key]
    assert_same(t, data)


def test_every_slice_of_a_vector_has_the_geometry_of_numpy():
    data = counting((5,))
    t = vkt.empty(5)
    bounds = [None, *range(-7, 8)]
    for key in itertools.starmap(slice, itertools.product(bounds, bounds, [None, 2, 6, -1, -3])):
        assert_same_geometry(t[key], data[key], data)


@pytest.mark.parametrize("placement", PLACEMENTS, ids=str)
def test_views_are_free(placement):
    t = vkt.empty((2, 3, 4, 5), **placement.keywords)
    before = work_done(t.device)
    views = [
        t[1, ::-1, None, 1:3],
        t.T,
        t.mT,
        t.transpose(1, 0, 3, 2),
        t.reshape(2, 3, 2, 2, 5),
        t.view(t.dtype),
        vkt.permute_dims(t, (3, 0, 1, 2)),
        vkt.broadcast_to(t[:, :1], (7, 2, 9, 4, 5)),
    ]
    assert all(view.storage is t.storage for view in views)
    assert work_done(t.device) == before


def test_permutations():
    data = counting((2, 3, 4, 5))
    t = vkt.empty(data.shape)
    for axes in itertools.permutations(range(4)):
        negative = [axis - 4 for axis in axes]
        for view in (t.transpose(axes), t.transpose(*negative), vkt.permute_dims(t, axes)):
            assert_same_geometry(view, data.transpose(axes), data)
    assert_same_geometry(t.T, data.T, data)
    assert_same_geometry(t.transpose(), data.T, data)
    assert_same_geometry(t.mT, data.swapaxes(-1, -2), data)


def shapes_of(size, rank):
    if rank == 1:
        return [(size,)]
    divisors = [n for n in range(1, size + 1) if size % n == 0]
    return [(n, *rest) for n in divisors for rest in shapes_of(size // n, rank - 1)]


SOURCES = {
    "whole": lambda a: a,
    "transposed": lambda a: a.T,
    "swapped": lambda a: a.transpose(1, 0, 2),
    "cropped": lambda a: a[:, :, :4],
    "stepped": lambda a: a[:, :, ::2],
    "reversed": lambda a: a[::-1, ::-1, ::-1],
    "flipped": lambda a: a[:, ::-1],
    "padded": lambda a: a[:, None, :1],
}


@pytest.mark.parametrize(("placement", "source"), cases(PLACEMENTS, SOURCES, count=10))
def test_reshape_is_a_view_exactly_where_that_of_numpy_is(placement, source):
    mirror = placement.mirror(counting((2, 4, 6)))
    base = placement.upload(mirror)
    data, t = SOURCES[source](mirror), SOURCES[source](base)
    for shape in itertools.chain(*(shapes_of(data.size, rank) for rank in (1, 2, 3))):
        expected, result = data.reshape(shape), t.reshape(shape)
        assert (result.storage is base.storage) == np.shares_memory(expected, mirror), shape
        if result.storage is not base.storage:
            assert result.storage_type is vkt.StorageType.BUFFER
            assert_same_geometry(result, expected, expected)
        elif not placement.is_texture:
            assert_same_geometry(result, expected, mirror)
        assert_same(result, expected, f"reshape{shape}")


def test_the_spellings_of_reshape():
    t = vkt.empty((2, 3, 4))
    results = [t.reshape(6, 4), t.reshape((6, -1)), t.reshape([-1, 4]), vkt.reshape(t, (6, 4))]
    assert [result.shape for result in results] == [(6, 4)] * 4
    assert t.reshape(-1).shape == (24,)
    assert t[:1, 0, 0].reshape(()).shape == ()
    assert t[0, 0, 0].reshape(1, -1).shape == (1, 1)
    assert t[:0].reshape(-1, 5).shape == (0, 5)


def test_the_copy_argument_of_reshape():
    t = vkt.asarray(counting((2, 3)))
    assert vkt.reshape(t, (6,), copy=False).storage is t.storage
    copy = vkt.reshape(t, (6,), copy=True)
    assert copy.storage is not t.storage
    assert_same(copy, counting((6,)))
    with pytest.raises(ValueError, match="copy"):
        vkt.reshape(t.T, (6,), copy=False)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_broadcast_to(placement):
    data = counting((3, 1, 5))
    t = placement.upload(data)
    for shape in [(3, 1, 5), (3, 7, 5), (2, 3, 7, 5), (3, 0, 5)]:
        assert_same(vkt.broadcast_to(t, shape), np.broadcast_to(data, shape))
    assert_same(vkt.broadcast_to(t[1, 0, 2], (71, 73)), np.full((71, 73), 7, "f4"))


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_one_row_of_a_broadcast_can_be_written(placement):
    t = vkt.zeros(3, **placement.keywords)
    vkt.broadcast_to(t, (4, 3))[2] = 5
    assert t.tolist() == [5, 5, 5]


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_32_dimensions_of_which_many_do_not_collapse(placement, rng):
    shape = tuple(rng.permutation([2] * 13 + [1] * 19).tolist())
    axes = tuple(rng.permutation(32).tolist())
    key = tuple(slice(None, None, int(step)) for step in rng.choice([1, -1], 32))
    data = random_array(rng, shape, "f4")
    t = placement.upload(data.reshape(16, 16, 32)).reshape(shape)
    view, expected = t.transpose(axes)[key], data.transpose(axes)[key]
    assert_same(view, expected)
    view[...] = expected[...] = random_array(rng, view.shape, "f4")
    assert_same(t, data)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_shares_memory_is_exact(placement):
    views = [
        lambda a: a,
        lambda a: a[:2],
        lambda a: a[2:],
        lambda a: a[:0],
        lambda a: a[:, ::2],
        lambda a: a[:, 1::2],
        lambda a: a[::-1, ::-3].T,
        lambda a: a[1:3, 1:3],
        lambda a: a[3, 5, ...],
        lambda a: a.reshape(-1)[::7],
        lambda a: a.reshape(-1)[1::5],
    ]
    data = counting((4, 6))
    t = vkt.empty(data.shape, **placement.keywords)
    for first, second in itertools.product(views, views):
        assert vkt.shares_memory(first(t), second(t)) is np.shares_memory(first(data), second(data))
    assert not vkt.shares_memory(t, vkt.empty(data.shape, **placement.keywords))


def test_shares_memory_compares_bytes_across_dtypes():
    words = vkt.empty(4, dtype="u4")
    assert vkt.shares_memory(words[::2], words.view("u1")[11:12])
    assert not vkt.shares_memory(words[::2], words.view("u1")[4:8])


def test_repr_shows_values_dtype_and_storage():
    data = counting((2, 3), "i2")
    text = repr(vkt.asarray(data))
    assert text.startswith("vTensor([[0, 1, 2],\n         [3, 4, 5]]")
    assert "int16" in text
    assert "texture_3d" in repr(TEXTURE.upload(data)).lower()
    assert repr(vkt.asarray(2.5)).startswith("vTensor(2.5")
    assert "(0, 3)" in repr(vkt.empty((0, 3)))


@pytest.mark.parametrize("shape", [(100_003,), (307, 311), (2, 50_021)], ids=str)
def test_repr_of_a_large_tensor_downloads_only_its_edges(shape):
    data = counting(shape, "i4")
    t = vkt.asarray(data)
    before = t.device.stats().bytes_downloaded
    text = repr(t)
    assert "".join(np.array2string(data, separator=",").split()) in "".join(text.split())
    assert t.device.stats().bytes_downloaded - before < data.nbytes // 10
