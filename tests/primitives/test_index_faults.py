"""An index tensor that is out of range: what is read and written, and who is told when."""

import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, assert_same, cases, counting, device_with, run

import vkt
from vkt._vulkan.deferred import outstanding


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


def test_another_thread_is_told_only_if_it_reads_a_result_first():
    tensor, index = vkt.ones(3), vkt.asarray([0, 3])
    with ThreadPoolExecutor(1) as other:
        theirs = other.submit(lambda: tensor[index]).result()
        vkt.synchronize()
        assert (tensor + 1).tolist() == [2, 2, 2]
        with raises(3, 0, 3):
            theirs.tolist()
        assert theirs.tolist() == [1, 0]
        with raises(3, 0, 3):
            other.submit(tensor.numpy).result()
        ours = tensor[index]
        with raises(3, 0, 3):
            vkt.synchronize()
        assert other.submit(ours.tolist).result() == [1, 0]


def test_each_result_of_a_worker_that_never_waits_has_its_own_fault():
    tensor, indices = vkt.ones(3), [vkt.asarray([k]) for k in (4, 0, 5, 1)]
    with ThreadPoolExecutor(1) as worker:
        first, good, second, later = worker.map(tensor.take, indices)
        assert good.item() == 1
        for result, bad in (first, 4), (second, 5):
            with raises(bad, 0, 3):
                result.item()
        assert later.item() == 1
    vkt.synchronize()
    assert not outstanding


def scattered(tensor, index):
    tensor[index] = 5
    return tensor


def on_a_thread_that_ends(function, *arguments):
    with ThreadPoolExecutor(1) as other:
        return other.submit(function, *arguments).result()


_long_chain = vkt.jit(lambda x: x.cumsum().cumsum().cumsum())
_gather = vkt.jit(lambda x, index: x[index].cumsum().cumsum())
MAKERS = {"gather": vkt.take, "scatter": scattered, "jit": _gather}
READERS = {
    "values": lambda x: x.numpy(),
    "a strided view": lambda x: x[::-1].numpy(),
    "later work": lambda x: (x + 1).sum().item(),
    "a replay": lambda x: _long_chain(x).numpy(),
    "a texture": lambda x: x.to(storage_type="texture_2d").numpy(),
    "another device": lambda x: x.to(device_with("minimum")),
    "DLPack": np.from_dlpack,
    "a file": lambda x: vkt.save(BytesIO(), x),
}


@pytest.mark.parametrize(("maker", "reader"), cases(MAKERS, READERS, count=8))
def test_the_fault_of_a_thread_that_has_ended_follows_its_result(maker, reader):
    result = on_a_thread_that_ends(MAKERS[maker], vkt.ones(3), vkt.asarray([0, 3]))
    assert vkt.ones(1).item() == 1
    with raises(3, 0, 3):
        READERS[reader](result)
    READERS[reader](result)
    assert not outstanding


def test_the_checks_of_threads_that_have_ended_do_not_pile_up():
    results = [on_a_thread_that_ends(vkt.take, vkt.ones(3), vkt.asarray([2])) for _ in range(3)]
    vkt.synchronize()
    assert not outstanding
    assert [each.item() for each in results] == [1, 1, 1]


def test_a_fault_that_no_one_got_is_printed_at_exit():
    source = """if True:
        import threading, vkt
        def gather(bad):
            results.append(vkt.ones(3)[vkt.asarray([bad])])
        results = []
        for bad in 4, 5:
            thread = threading.Thread(target=gather, args=[bad])
            thread.start(), thread.join()
        try:
            results[0].item()
        except IndexError:
            gather(6)
    """
    result = run(sys.executable, "-c", source)
    lines = [line.partition(" is out")[0] for line in result.stderr.splitlines()]
    assert (result.returncode, lines) == (0, ["IndexError: index 5", "IndexError: index 6"])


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
