"""Attributes, dtypes, and where each layout puts a tensor's elements."""

import gc

import numpy as np
import pytest
from helpers import (
    BFLOAT16,
    BUFFER,
    DTYPES,
    LAYOUTS,
    PLACEMENTS,
    TEXTURE,
    TEXTURES,
    Placement,
    assert_same,
    cases,
    confirm_absent,
    counting,
    work_done,
)

import vkt
from vkt import MemoryLayout, StorageType


def test_a_new_tensor_is_a_row_major_float32_buffer():
    t = vkt.vTensor([2, 3, 5])
    assert t.sizes == t.shape == (2, 3, 5)
    assert (t.strides, t.offset) == ((15, 5, 1), 0)
    assert (t.ndim, t.size, t.nbytes, len(t)) == (3, 30, 120, 2)
    assert t.dtype is vkt.float32
    assert t.storage_type is t.storage.storage_type is StorageType.BUFFER
    assert t.memory_layout is MemoryLayout.WIDTH_PACKED
    assert t.device is t.storage.device is vkt.device()
    assert isinstance(t.storage, vkt.vTensorStorage)
    assert t.storage.extents == (0, 0, 0)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes_are_those_of_numpy(dtype):
    assert getattr(vkt, dtype.name) is np.dtype(dtype.type)
    if confirm_absent(vkt.device(), dtype):
        return
    for spelling in (dtype, dtype.type, dtype.name):
        t = vkt.vTensor((7,), spelling)
        assert t.dtype == dtype
        assert t.nbytes == t.storage.buffer_length == 7 * dtype.itemsize


@pytest.mark.parametrize(
    ("layout", "strides", "extents"),
    [
        (MemoryLayout.WIDTH_PACKED, (60, 20, 5, 1), (2, 4, 6)),
        (MemoryLayout.HEIGHT_PACKED, (60, 20, 1, 4), (5, 1, 6)),
        (MemoryLayout.CHANNELS_PACKED, (60, 1, 15, 3), (5, 4, 2)),
    ],
)
def test_the_layout_table(layout, strides, extents):
    buffer, flat, solid = (
        vkt.vTensor((2, 3, 4, 5), storage_type=storage, memory_layout=layout)
        for storage in (StorageType.BUFFER, StorageType.TEXTURE_2D, StorageType.TEXTURE_3D)
    )
    assert (buffer.strides, buffer.memory_layout) == (strides, layout)
    assert buffer.storage.buffer_length == 480
    assert solid.storage.extents == extents
    assert flat.storage.extents == (extents[0], extents[1] * extents[2], 1)
    for texture in (flat, solid):
        assert (texture.strides, texture.memory_layout) == ((0, 0, 0, 0), layout)
        assert (texture.storage.buffer_length, texture.nbytes) == (0, 480)


SHAPES = [(), (1,), (9,), (5, 7), (5, 2, 3), (3, 9, 8, 4), (2, 3, 5, 6, 7), (2, 1, 3, 2, 4, 5)]


@pytest.mark.parametrize(("layout", "shape"), cases(LAYOUTS, SHAPES))
def test_extents_at_every_rank(layout, shape):
    *batch, c, h, w = (1, 1, 1, 1, *shape)
    n = int(np.prod(batch))
    x, y, z = {
        "width_packed": (-(-w // 4), h, n * c),
        "height_packed": (w, -(-h // 4), n * c),
        "channels_packed": (w, h, n * -(-c // 4)),
    }[layout]
    for storage, extents in [("texture_3d", (x, y, z)), ("texture_2d", (x, y * z, 1))]:
        t = vkt.vTensor(shape, storage_type=storage, memory_layout=layout)
        assert (t.shape, t.storage.extents) == (shape, extents)


@pytest.mark.parametrize(("layout", "shape"), cases(LAYOUTS, [(5, 2, 3), (2, 3, 5, 6, 7)]))
def test_a_buffer_holds_its_elements_in_the_order_of_its_layout(layout, shape):
    placement = Placement("buffer", layout)
    mirror = placement.mirror(counting(shape))
    t = placement.upload(counting(shape))
    assert t.strides == tuple(stride // 4 for stride in mirror.strides)
    assert_same(t.as_strided((t.size,), (1,), 0), mirror.ravel("K"))


@pytest.mark.parametrize(("storage", "shape"), cases(["texture_2d", "texture_3d"], SHAPES[:6]))
def test_textures_default_to_channels_packed_from_three_dimensions(storage, shape):
    expected = MemoryLayout.CHANNELS_PACKED if len(shape) >= 3 else MemoryLayout.WIDTH_PACKED
    assert vkt.empty(shape, storage_type=storage).memory_layout is expected


def test_the_layout_of_a_buffer_view_is_the_first_in_which_it_is_dense():
    t = vkt.empty((2, 3, 4, 5))
    assert t[1].memory_layout is MemoryLayout.WIDTH_PACKED
    assert t.mT.memory_layout is MemoryLayout.HEIGHT_PACKED
    assert t.transpose(0, 3, 1, 2).memory_layout is MemoryLayout.CHANNELS_PACKED
    for sparse in (t.T, t[..., :4], t[::-1], vkt.broadcast_to(t, (2, *t.shape))):
        assert sparse.memory_layout is None

    one_channel = vkt.empty((2, 1, 4, 5), memory_layout="channels_packed")
    assert one_channel.memory_layout is MemoryLayout.WIDTH_PACKED
    one_row = vkt.empty((2, 3, 1, 5), memory_layout="height_packed")
    assert one_row.memory_layout is MemoryLayout.WIDTH_PACKED
    assert vkt.empty((5, 7), memory_layout="height_packed").strides == (1, 5)


@pytest.mark.parametrize("placement", TEXTURES, ids=str)
def test_a_texture_view_keeps_its_packing_and_counts_its_offset_row_major(placement):
    t = vkt.empty((2, 3, 4, 5), **placement.keywords)
    view = t[1, 2:, ::-1].T
    assert (view.strides, view.offset) == ((0, 0, 0), 60 + 2 * 20 + 3 * 5)
    assert view.memory_layout is t.memory_layout
    assert view.storage_type is t.storage_type


def test_enum_aliases_and_strings():
    assert MemoryLayout.CONTIGUOUS is MemoryLayout.WIDTH_PACKED
    assert MemoryLayout.CHANNELS_LAST is MemoryLayout.CHANNELS_PACKED
    for case in (str.lower, str.upper, str.title):
        for name, storage in StorageType.__members__.items():
            assert vkt.empty((2, 3, 4), storage_type=case(name)).storage_type is storage
        for name, layout in MemoryLayout.__members__.items():
            assert vkt.empty((2, 3, 4), memory_layout=case(name)).memory_layout is layout


@pytest.mark.parametrize(
    "name", ["sizes", "strides", "offset", "dtype", "storage", "memory_layout", "device"]
)
def test_a_tensor_is_an_immutable_description(name):
    t = vkt.empty((2, 3))
    with pytest.raises(AttributeError):
        setattr(t, name, getattr(t, name))


def test_a_storage_knows_nothing_of_geometry():
    storage = vkt.empty((2, 3)).storage
    names = ["sizes", "shape", "strides", "offset", "memory_layout"]
    assert not [name for name in names if hasattr(storage, name)]


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_a_view_keeps_its_storage_alive(placement):
    data = counting((3, 5, 7))
    view = placement.upload(data)[1:]
    gc.collect()
    others = [vkt.zeros(data.shape, **placement.keywords) for _ in range(8)]
    assert_same(view, data[1:])
    assert all(other.storage is not view.storage for other in others)


@pytest.mark.parametrize(("placement", "shape"), cases(PLACEMENTS, [(0,), (2, 0, 3), (3, 4, 0)]))
def test_empty_tensors_need_no_work(placement, shape):
    before = work_done(vkt.device())
    t = placement.upload(np.zeros(shape, "f4"))
    t[...] = 1
    assert (t.size, t.nbytes) == (0, 0)
    assert_same(t.copy(), np.zeros(shape, "f4"))
    assert_same(t.T.astype("i2"), np.zeros(shape[::-1], "i2"))
    assert_same(t.reshape(0, 7), np.zeros((0, 7), "f4"))
    assert work_done(vkt.device()) == before


def test_sizes_are_python_integers_whatever_was_passed():
    for shape in ((np.int8(100), np.uint8(200)), np.array([100, 200], "i2"), [100, 200]):
        t = vkt.empty(shape)
        assert (t.shape, t.size) == ((100, 200), 20000)
        assert {type(n) for n in (*t.shape, *t.strides, t.offset, t.size)} == {int}
    assert vkt.empty(5).shape == vkt.empty(np.int64(5)).shape == (5,)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(True, bool), (-(2**63), "i8"), (2**64 - 1, "u8"), (1.5, "f2"), (2.5, BFLOAT16), (1j, "c8")],
)
def test_item_gives_a_python_scalar(value, dtype):
    for shape in ((), (1, 1)):
        item = vkt.asarray(np.full(shape, value, dtype)).item()
        assert (item, type(item)) == (value, type(value))


def test_tolist_and_iteration_follow_the_view():
    data = counting((3, 4), "i4")
    t = vkt.asarray(data)
    assert t[::-1].tolist() == data[::-1].tolist()
    assert t[1, 2].tolist() == 6
    assert [row.tolist() for row in t] == data.tolist()
