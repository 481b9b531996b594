"""Reading and assigning through integer arrays and masks, against NumPy."""

import numpy as np
import pytest
from helpers import (
    BUFFER,
    DTYPES,
    INTEGERS,
    PLACEMENTS,
    TARGET_TAGS,
    TEXTURE,
    assert_same,
    cases,
    confirm_absent,
    counting,
    device_with,
    random_array,
)
from random_keys import random_array_key
from random_views import pick, random_recipe
from strict_driver import Reversing

import vkt
from vkt._kernels.launch import splitting
from vkt._storage.operand import Operand
from vkt._tensor.tensor import wrap


def on_device(key, device=None):
    key = key if isinstance(key, tuple) else (key,)
    arrays = (np.ndarray, list, bool)
    return tuple(vkt.asarray(i, device=device) if isinstance(i, arrays) else i for i in key)


def in_any_form(rng, item, device):
    if not isinstance(item, np.ndarray):
        return item
    form = pick(rng, ["tensor", "tensor", "array", "list"])
    if form == "tensor":
        return vkt.asarray(item, device=device)
    return item.tolist() if form == "list" and item.ndim else item


def assign_in_order(array, key, value):
    """NumPy does not promise which duplicate wins, so this writes one element at a time."""
    numbers = np.asarray(np.arange(array.size).reshape(array.shape)[key])
    for number, element in zip(
        numbers.flat, np.broadcast_to(value, numbers.shape).flat, strict=True
    ):
        array[np.unravel_index(number, array.shape)] = element


@pytest.mark.parametrize(
    ("dtype", "placement", "tag"),
    cases(
        DTYPES, PLACEMENTS, TARGET_TAGS, count=15, full_count=45, where=lambda d, p, _: p.holds(d)
    ),
)
def test_random_keys_on_random_views(rng, dtype, placement, tag):
    device = device_with(tag)
    if confirm_absent(device, dtype):
        return
    for _ in range(4):
        shape = tuple(pick(rng, [2, 3, 4]) for _ in range(rng.integers(1, 4)))
        base, cut, axes = random_recipe(rng, shape)
        host = random_array(rng, base, dtype)
        whole = placement.upload(host, device)
        array, tensor = (each[cut].transpose(axes) for each in (host, whole))
        key = random_array_key(rng, shape, [np.dtype("i8")])
        ours = tuple(in_any_form(rng, item, device) for item in key)
        result = tensor[ours]
        assert_same(result, array[key], str(key))
        assert result.storage is not whole.storage
        sizes = [pick(rng, [n, n, n, 1]) for n in result.shape[pick(rng, [0, 0, 1]) :]]
        value = random_array(rng, sizes, dtype)
        tensor[ours] = pick(rng, [value, vkt.asarray(value, device=device)])
        assign_in_order(array, key, value)
        assert_same(whole, host, str(key))


@pytest.mark.parametrize(
    ("dtype", "placement"),
    cases(INTEGERS, [BUFFER, TEXTURE], count=8, where=lambda d, p: p.holds(d)),
)
def test_indices_of_any_dtype_and_storage(rng, dtype, placement):
    array = counting((300,))
    info = np.iinfo(dtype)
    index = rng.integers(max(info.min, -300), min(info.max, 299) + 1, (9, 50)).astype(dtype)
    tensor = vkt.asarray(array)
    assert_same(tensor[placement.upload(index)[::-2].T], array[index[::-2].T])
    assert_same(tensor[index.astype(dtype.newbyteorder())], array[index])


@pytest.mark.parametrize(
    ("dtype", "index_dtype", "placement", "tag", "host"),
    [
        ("f4", "i4", BUFFER, None, False),
        ("f4", "i8", TEXTURE, None, False),
        ("u1", "u1", BUFFER, "minimum", False),
        ("f2", "i2", BUFFER, None, True),
        ("i8", "i2", BUFFER, "minimum", False),
        ("i8", "i1", BUFFER, None, False),
    ],
    ids=str,
)
def test_many_indices_are_read_in_runs(rng, dtype, index_dtype, placement, tag, host):
    device, array = device_with(tag), random_array(rng, (3, 100), dtype)
    index = rng.integers(max(np.iinfo(index_dtype).min, -100), 100, 4200, index_dtype)
    tensor = placement.upload(array, device)
    ours = index if host else vkt.asarray(index, device=device)
    # With a remainder, aligned to two indices, unaligned, and in rows that are aligned or not.
    for rows, cut in (1, np.s_[4:-1]), (1, np.s_[2:]), (1, np.s_[1:]), (..., ()), (..., np.s_[:-2]):
        assert_same(tensor[rows, ours[cut]], array[rows, index[cut]], str(cut))


@pytest.mark.parametrize(
    ("call", "dispatches"),
    [("x[0][i]", 1), ("x.take(i)", 1), ("x[i[:2]]", 1), ("x[i]", 2), ("x[:, i[::-1]]", 1)],
)
def test_one_index_tensor_is_checked_by_the_gather_unless_rows_are_long(rng, call, dispatches):
    arrays = {"x": counting((8, 64)), "i": rng.integers(-8, 8, 8192, "i4")}
    tensors = {name: vkt.asarray(each) for name, each in arrays.items()}
    before = vkt.device().stats().dispatches
    result = eval(call, tensors)
    assert vkt.device().stats().dispatches - before == dispatches
    assert_same(result, eval(call, arrays))


KEYS = [
    True,
    False,
    (True, [2, 0]),
    (0, True, 1),
    (slice(None), False, ..., None),
    np.array(1),
    (1, slice(None), [3, 0]),
    (slice(None), [0, 2], ..., [1, 3]),
    (slice(None), [[0], [2]], [1, 3]),
    (slice(None), slice(0), [1]),
    np.zeros((0, 2), int),
    np.zeros(0, bool),
    np.zeros((3, 3), bool),
    np.ones((3, 3, 4), bool),
    ([True, False, True], slice(None), [False, True, True, False]),
    (np.zeros(0, int), [7]),
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
@pytest.mark.parametrize("form", [lambda key: key, on_device], ids=["host", "tensor"])
def test_corner_keys(key, form):
    array = counting((3, 3, 4))
    tensor = vkt.asarray(array)
    assert_same(tensor[form(key)], array[key])
    tensor[form(key)] = array[key] = -1
    tensor[form(key)] += 5
    array[key] += 5
    assert_same(tensor, array)


def test_sequences_0d_empty_and_32_dimensions():
    array = counting((4, 3))
    tensor = vkt.asarray(array)
    for key in [], [[]], ((0, 1), (2, 1)), range(3), [np.int8(1), 2], np.True_:
        assert_same(tensor[key], array[key])
    point = vkt.asarray(2.0)
    point[point > 1] = 3
    assert_same(point[point > 1], np.array([3], "f4"))
    empty = vkt.empty((3, 0), storage_type="texture_2d")
    empty[on_device([2])] = 1
    assert_same(empty[on_device([2, 1])], np.empty((2, 0), "f4"))
    deep = counting((2,) * 8 + (1,) * 24).T
    assert_same(vkt.asarray(deep.T).T[..., [1, 0, 1], :], deep[..., [1, 0, 1], :])


@pytest.mark.parametrize(
    ("dtype", "width", "start"),
    cases(["u1", "f2", "f4", "i8"], [2, 4, 12, 32], [0, 1, 8], count=10),
)
def test_rows_move_in_chunks_only_where_they_are_aligned(rng, dtype, width, start):
    host, index = random_array(rng, (20, 48), dtype), rng.permutation(20)[:9]
    whole, key = vkt.asarray(host), (index, slice(start, start + width))
    assert_same(whole[on_device(key)], host[key])
    whole[on_device(key)] = host[key] = random_array(rng, (9, width), dtype)
    assert_same(whole, host)


@pytest.mark.parametrize(
    ("placement", "tag", "spacing"), cases([BUFFER, TEXTURE], [None, "minimum"], [1, 97], count=4)
)
def test_the_last_duplicate_wins(rng, monkeypatch, placement, tag, spacing):
    device, array = device_with(tag), np.zeros(8 * 200 * 125, "u1")
    tensor = placement.upload(array.reshape(8, 200, 125), device).reshape(-1)
    index, value = rng.integers(0, 2000, 20_000) * spacing, random_array(rng, 20_000, "u1")
    Reversing().install(monkeypatch)
    tensor[on_device(index - array.size * (index % 3 == rng.integers(3, size=20_000)), device)] = (
        value
    )
    for at, element in zip(index, value, strict=True):
        array[at] = element
    assert_same(tensor, array)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_index_value_and_target_may_overlap(rng, placement):
    array = rng.permutation(600).astype("i4")
    tensor = placement.upload(array)
    tensor[tensor] = tensor[::-1]
    array[array.copy()] = array[::-1].copy()
    tensor[tensor[::-1] > 200] = tensor[7]
    array[array[::-1] > 200] = array[7]
    assert_same(tensor, array)
    flags = random_array(rng, (30, 30), bool)
    tensor = placement.upload(flags)
    tensor[tensor.T] = False
    assert_same(tensor, flags & ~flags.T)


def test_values_are_cast_and_lose_leading_ones():
    array = counting((4, 3), "i2")
    tensor, value = vkt.asarray(array), np.array([[[1.5, -2.5, 3]]], "f4")
    tensor[[3, 0]] = vkt.asarray(value)
    array[[3, 0]] = value
    tensor[:, [1]] = array[:, [1]] = [[7], [8], [9], [10]]
    assert_same(tensor, array)


def test_a_mask_with_one_value_and_index_tensors_need_no_wait(rng):
    array, mask = counting((5, 6, 3)), random_array(rng, (5, 6), bool)
    tensor, chosen, index = on_device((array, mask, [4, 1, 4]))
    before = tensor.device.stats().bytes_downloaded
    for target, where, rows in (tensor, chosen, index), (array, mask, [4, 1, 4]):
        target[where] = [1, 2, 3]
        target[target > 70] = 0
        target[1:, where[0], 2] = [[5], [6], [7], [8]]
        target[rows] += target[rows[1]]
    assert tensor.device.stats().bytes_downloaded == before
    assert_same(tensor, array)


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("t[[0, 3]]", IndexError, "index 3 is out of bounds for axis 0 with size 3"),
        ("t[:, [-5, 0]] = 1", IndexError, "index -5 .* axis 1 with size 4"),
        ("t[[2**32]] = 1", IndexError, "4294967296"),
        ("t[np.array([2**64 - 1], 'u8')]", IndexError, "18446744073709551615"),
        ("t[[2**70]]", IndexError, "64 bits"),
        ("t[1:2][np.array([1])] = 1", IndexError, "size 1"),
        ("t[bad, [9]] = 1", IndexError, "index 9"),
        ("t[[], np.array(4)]", IndexError, "index 4"),
        ("t[bad, 4]", IndexError, "index 4"),
        ("t[[0.5]]", IndexError, "integer or boolean"),
        ("t[t] = 1", IndexError, "float32"),
        ("t[['a']]", IndexError, "integers"),
        ("t[[0, 1], [0, 1, 2]]", IndexError, r"\(2,\) \(3,\)"),
        ("t[[0], [0], [0]]", IndexError, "too many"),
        ("t[..., [0], ...]", IndexError, "ellipsis"),
        ("t[t.T > 0] = 1", IndexError, "axis 0; size of axis is 3 .* is 4"),
        ("t[np.zeros((1,) * 32, int)]", IndexError, "33 dimensions"),
        ("t[bad] = [1, 2, 3]", ValueError, r"\(3,\).*\(1, 4\)"),
        ("t[t > 3] = [1, 2]", ValueError, r"\(2,\).*\(8,\)"),
        ("t[bad] = 1j", TypeError, "complex"),
        ("vkt.broadcast_to(t, (2, 3, 4))[[0]] = 1", ValueError, "share"),
        ("t[bad.to(other)]", ValueError, "mix devices"),
        ("t[[0]] = t[0].to(other)", ValueError, "mix devices"),
    ],
)
def test_bad_keys_and_values_raise_at_once_and_change_nothing(code, error, message):
    device, array = device_with(), counting((3, 4))
    tensor, bad = on_device((array, [99]), device)
    with pytest.raises(error, match=message):
        exec(code, {"t": tensor, "bad": bad, "np": np, "vkt": vkt, "other": device_with("staged")})
    assert_same(tensor, array)


@pytest.mark.parametrize("placement", [BUFFER, TEXTURE], ids=str)
def test_work_cut_into_pieces(rng, monkeypatch, request, placement):
    device = device_with()
    device._runtime.plans.clear()
    request.addfinalizer(device._runtime.plans.clear)
    monkeypatch.setattr(splitting, "MAX_ELEMENTS", 40)
    monkeypatch.setattr(splitting, "MAX_REACH", 600)
    array, index = counting((50, 37)), rng.integers(-50, 50, 130)
    tensor, mask = placement.upload(array, device), random_array(rng, (50, 37), bool)
    assert_same(tensor[::-1][on_device(index, device)], array[::-1][index])
    assert_same(tensor[on_device(mask, device)], array[mask])
    tensor[on_device(index, device)] = value = -counting((130, 37))
    assign_in_order(array, index, value)
    assert_same(tensor, array)


def test_row_lookup_in_a_table_taller_than_an_image():
    array = counting((32769, 2))
    assert_same(vkt.asarray(array)[[32768, 0, 16384]], array[[32768, 0, 16384]])


@pytest.mark.slow
def test_a_few_values_go_into_a_huge_tensor_with_little_scratch():
    device = device_with()
    tensor, index = vkt.empty(2**29, "u1", device=device), vkt.asarray([5, -1, 5], device=device)
    before = device.stats().bytes_reserved
    tensor[index] = [1, 2, 3]
    assert device.stats().bytes_reserved - before <= 64 << 20
    assert tensor[[5, 2**29 - 1]].tolist() == [3, 2]
    del tensor
    device.empty_cache()


def test_distances_past_32_bits_are_not_wrapped():
    """Few drivers hold 8 GiB, so the view starts that far before its storage."""
    array = counting((8,), "u1")
    storage, geometry, dtype = vkt.asarray(array)._operand
    far = wrap(Operand(storage, geometry._replace(sizes=(2**33 + 8,), offset=-(2**33)), dtype))
    index = vkt.asarray([2**33 + 5, -1, 2**33 + 5])
    assert far[index].tolist() == [5, 7, 5]
    far[index] = [20, 30, 40]
    assert far[2**33 :].tolist() == [0, 1, 2, 3, 4, 40, 6, 30]
