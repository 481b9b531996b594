"""The pool: no leaks, few allocations, little waste, and what happens when memory runs out."""

import gc
import itertools
from functools import partial

import numpy as np
import pytest
from errands import held
from helpers import assert_same, counting, device_with, run_python
from random_views import pick
from strict_driver import Counting, Refusing

import vkt
from vkt._vulkan import staging
from vkt._vulkan.memory import tensor_choices

MIB = 1 << 20


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """These tests collect garbage often, which need not walk what earlier ones have left."""
    gc.collect()
    gc.freeze()


@pytest.mark.parametrize("tag", [None, "staged"])
def test_ten_thousand_tensors_come_and_go(rng, monkeypatch, tag):
    device = device_with(tag)

    def churn(count):
        live = [None] * 50
        for i in range(count):
            if i % 10:
                tensor = vkt.asarray(np.zeros(rng.integers(1, 1 << 14), "u1"), device=device)
            else:
                tensor = vkt.ones((4, 4, 4), storage_type="texture_3d", device=device)
            live[rng.integers(50)] = tensor.copy()[1:]
        return live

    churn(20)  # makes the pipelines
    before, tensors = held(device), sum(type(o) is vkt.vTensorStorage for o in gc.get_objects())
    driver = Counting().install(monkeypatch)
    live = churn(10_000)
    assert driver.live["Image"] > 0
    assert device.stats().bytes_in_use > before[0]
    del live
    assert held(device) == before
    assert sum(type(o) is vkt.vTensorStorage for o in gc.get_objects()) == tensors
    assert +driver.live == -driver.live == {}


def test_ten_thousand_live_tensors_share_a_few_allocations():
    device = device_with("minimum")
    before = device.stats().allocations
    tensors = [vkt.asarray(np.full(1 + i % 500, i, "i4"), device=device) for i in range(10_000)]
    assert device.stats().allocations - before < 50
    for i in range(0, 10_000, 97):
        assert_same(tensors[i], np.full(1 + i % 500, i, "i4"))


def test_live_spans_never_overlap_and_changing_sizes_do_not_grow_the_pool(rng):
    device = device_with()
    before, live = held(device)[1], [None] * 40
    for i in range(4000):
        size = int(2 ** rng.uniform(0, 21))
        live[rng.integers(40)] = vkt.empty(size, dtype=vkt.uint8, device=device).storage
        if i % 100 == 99:
            ranges = sorted((s._span.address, s._span.address + s.buffer_length) for s in live if s)
            assert all(a[1] <= b[0] for a, b in itertools.pairwise(ranges))
    assert device.stats().bytes_reserved - before <= 64 * MIB


def test_large_tensors_waste_little(rng):
    device = device_with()
    for size in 16 * MIB + 1, 33 * MIB + 5, pick(rng, range(64 * MIB, 128 * MIB)):
        before = held(device)[1]
        tensor = vkt.empty(size, dtype=vkt.uint8, device=device)
        assert size <= device.stats().bytes_reserved - before <= 1.1 * size
        del tensor


def test_staging_is_bounded():
    device, host = device_with("staged"), counting((24 * MIB,), "i4")
    before = held(device)[1]
    tensor = vkt.asarray(host, device=device)
    assert np.array_equal(tensor.numpy(), host)
    assert (
        device.stats().bytes_reserved - before == host.nbytes + 2 * staging.CHUNKS * staging.CHUNK
    )


def test_a_refused_allocation_empties_the_cache_and_tries_again(monkeypatch):
    device = device_with("staged")
    before = held(device)[1]
    vkt.empty(32 * MIB, dtype=vkt.uint8, device=device)
    Refusing(len(tensor_choices(device._physical.heaps, staged=True))).install(monkeypatch)
    tensor = vkt.empty(20 * MIB, dtype=vkt.uint8, device=device)
    assert device.stats().bytes_reserved - before == tensor.nbytes


@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
def test_out_of_memory_names_the_size_and_loses_nothing(monkeypatch, storage_type):
    device = device_with()
    kept = vkt.asarray(counting((100,)), device=device)
    before = held(device)
    Refusing(100).install(monkeypatch)
    with pytest.raises(vkt.OutOfMemoryError, match=r"cannot allocate [\d,]{10,} bytes"):
        vkt.empty((4096, 8192), storage_type=storage_type, device=device)
    monkeypatch.undo()
    assert held(device) == before
    assert_same(kept, counting((100,)))


@pytest.fixture
def capped():
    """A device that no other test keeps a tensor on."""
    device = vkt.device(f"{device_with('staged')}+apple-m1")
    assert (device.memory_limit, held(device)) == (None, (0, 0, 0))
    yield device
    device.memory_limit = None


@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
@pytest.mark.parametrize(("limit", "side"), [(MIB // 4, 64), (8 * MIB, 200), (40 * MIB, 1200)])
def test_a_limit_can_be_filled_and_no_more(capped, storage_type, limit, side):
    capped.memory_limit, tensors = limit, []
    kept = vkt.asarray(counting((100,)), device=capped)
    more = partial(vkt.empty, (4, side // 4, side), storage_type=storage_type, device=capped)
    with pytest.raises(vkt.OutOfMemoryError, match=f"cannot allocate .* memory_limit is {limit:,}"):
        tensors.extend(more() for _ in range(1000))
    assert 0.7 * limit < capped.stats().bytes_in_use <= held(capped)[1] <= limit
    assert_same(kept, counting((100,)))


def test_under_a_limit_the_cache_and_garbage_make_room(capped):
    capped.memory_limit = 20 * MIB
    gc.disable()
    try:
        for size in 19 * MIB, 17 * MIB, 15 * MIB, 18 * MIB, 9 * MIB, 12 * MIB:
            cycle = [vkt.empty(size, dtype=vkt.uint8, device=capped)]
            cycle.append(cycle)
            del cycle
            assert size <= capped.stats().bytes_reserved <= 20 * MIB
    finally:
        gc.enable()


@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
def test_any_view_can_be_read_and_saved_at_the_limit(capped, storage_type, tmp_path):
    host = counting((701, 900))
    view = vkt.asarray(host, storage_type=storage_type, device=capped).T
    capped.memory_limit = 0
    filling = []
    with pytest.raises(vkt.OutOfMemoryError):
        filling.extend(vkt.empty(1024, device=capped) for _ in range(10_000))
    before = held(capped)
    assert_same(view.numpy(), host.T)
    vkt.save(tmp_path / "view.npy", view)
    assert_same(np.load(tmp_path / "view.npy"), host.T)
    with pytest.raises(vkt.OutOfMemoryError, match="memory_limit is 0"):
        vkt.empty(1024, device=capped)
    assert held(capped) == before


def test_a_lower_limit_takes_nothing_from_tensors(capped):
    kept = vkt.asarray(counting((1000,)), device=capped)
    capped.memory_limit = np.int64(0)
    with pytest.raises(vkt.OutOfMemoryError):
        vkt.empty(MIB, device=capped)
    assert_same(kept, counting((1000,)))


@pytest.mark.parametrize("limit", [-1, 1e9, "1GB", True])
def test_a_bad_limit_is_refused(capped, limit):
    with pytest.raises(ValueError if limit == -1 else TypeError, match="memory_limit"):
        capped.memory_limit = limit
    assert capped.memory_limit is None


def test_the_limit_comes_from_the_environment():
    source = """
        import os, vkt
        for text, tag in ("lots", ""), ("1.5 MiB", ""), ("2GB", "+staged"), ("77", "+minimum"):
            os.environ["VKT_MEMORY_LIMIT"] = text
            try:
                print(vkt.device(f"{vkt.device()}{tag}").memory_limit)
            except ValueError as error:
                print(str(error).split()[0])
    """
    assert run_python(source).split() == ["VKT_MEMORY_LIMIT", "1572864", "2000000000", "77"]
