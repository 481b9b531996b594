"""An index tensor that is out of range: what is read and written, and who is told when."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, assert_same, cases, counting, device_with

import vkt


def raises(index, axis, size):
    text = f"index {index} is out of bounds for axis {axis} with size {size} "
    return pytest.raises(IndexError, match=text)


@pytest.mark.parametrize(
    ("placement", "tag", "dtype", "bad"),
    [
        pytest.param(*case.values[:2], *case.values[2], id=case.id)
        for case in cases(
            [BUFFER, TEXTURE],
            [None, "staged", "minimum"],
            [("i1", -6), ("u1", 255), ("i4", 5), ("u4", 2**32 - 1), ("u8", 2**64 - 1)]
            + [("i8", bad) for bad in (2**32, 1 - 2**32, -(2**63), 2**63 - 1)],
            count=9,
        )
    ],
)
def test_a_gather_gives_zero_and_a_scatter_writes_nothing(placement, tag, dtype, bad):
    device, array = device_with(tag), counting((3, 8)) + 1
    whole = placement.upload(array, device)
    view, index = whole[:, 1:6], vkt.asarray(np.array([4, bad, 0], dtype), device=device)
    result = view[:, index]
    with raises(bad, 1, 5):
        result.numpy()
    assert_same(result, array[:, [5, 0, 1]] * np.array([1, 0, 1], "f4"))
    for key in (..., index), ([0, 1, 2], index), (0, index[1]):
        view[key] = -1
        with raises(bad, 1, 5):
            device.synchronize()
    assert_same(whole, array)


@pytest.mark.parametrize(("dtype", "bad"), [("i4", -6), ("u8", 2**63)])
def test_a_fault_anywhere_in_a_run_of_indices_gives_one_zero(rng, dtype, bad):
    array = counting((5,)) + 1
    tensor, jitted = vkt.asarray(array), vkt.jit(lambda x, index: x[index])
    for at, gather in enumerate([vkt.take, jitted] * 3, 4092):  # the last two are a remainder
        index = rng.integers(0, 5, 4098, dtype)
        expected = array[index]
        index[at], expected[at] = bad, 0
        result = gather(tensor, vkt.asarray(index))
        with raises(bad, 0, 5):
            vkt.synchronize()
        assert_same(result, expected)


WAITS = {
    "synchronize": lambda _: vkt.synchronize(),
    "empty_cache": lambda other: other.device.empty_cache(),
    "another tensor": lambda other: other.item(),
    "an empty tensor": lambda other: other[:0].numpy(),
    "a shape": lambda other: other.nonzero(),
}


@pytest.mark.parametrize(("wait", "tag"), cases(WAITS, [None, "staged"], count=5))
def test_any_wait_raises_the_first_fault_once(wait, tag):
    other = vkt.ones(1, device=device_with(tag))
    for device in device_with(), device_with("minimum"):
        for bad in 7, 8:
            vkt.zeros(3, device=device)[vkt.asarray([bad], device=device)]
    with raises(7, 0, 3):
        WAITS[wait](other)
    WAITS[wait](other)


def test_a_fault_does_not_spoil_other_calls():
    tensor = vkt.zeros(3)
    for index in [0, 1], [2, 3], [1, 2]:
        tensor[vkt.asarray(index)] += 1
    with raises(3, 0, 3):
        vkt.synchronize()
    assert tensor.tolist() == [1, 2, 1]


def test_only_the_calling_thread_is_told():
    tensor, index = vkt.ones(3), vkt.asarray([0, 3])
    with ThreadPoolExecutor(1) as other:
        theirs = other.submit(lambda: tensor[index]).result()
        vkt.synchronize()
        assert theirs.tolist() == [1, 0]
        with raises(3, 0, 3):
            other.submit(tensor.numpy).result()
        ours = tensor[index]
        assert other.submit(ours.tolist).result() == [1, 0]
    with raises(3, 0, 3):
        ours.tolist()


def test_many_calls_between_waits_keep_one_record():
    tensor, index = vkt.ones(3), vkt.asarray([0, 3])
    tensor[index]
    before = tensor.device.stats()
    for _ in range(300):
        tensor[index] = tensor[index]
    after = tensor.device.stats()
    assert after.bytes_in_use <= before.bytes_in_use
    assert after.bytes_downloaded == before.bytes_downloaded
    with raises(3, 0, 3):
        vkt.synchronize()


def test_empty_axes_and_results():
    index = vkt.asarray([[0], [0]])
    for gather in (lambda t: t[index[:, 0]], lambda t: vkt.take_along_axis(t, index, axis=0)):
        result = gather(vkt.empty((0, 4), storage_type="texture_2d"))
        with raises(0, 0, 0):
            vkt.synchronize()
        assert_same(result, np.zeros((2, 4), "f4"))
    vkt.empty((2, 0))[index + 2] = 1
    with raises(2, 0, 2):
        vkt.synchronize()
