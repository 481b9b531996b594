"""The pool: no leaks, few allocations, little waste, and what happens when memory runs out."""

import gc
import itertools

import numpy as np
import pytest
from helpers import assert_same, counting, device_with
from random_views import pick
from strict_driver import Counting, Refusing

import vkt
from vkt._kernels import plan
from vkt._vulkan import staging
from vkt._vulkan.memory import CACHED, COHERENT, LOCAL, VISIBLE, staging_choices, tensor_choices
from vkt._vulkan.physical import MemoryType, PhysicalDevice

MIB = 1 << 20


def held(device):
    gc.collect()
    device.empty_cache()
    stats = device.stats()
    return stats.bytes_in_use, stats.bytes_reserved, stats.allocations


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
    Refusing(len(tensor_choices(device._physical, staged=True))).install(monkeypatch)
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


def test_the_cache_of_plans_is_bounded(monkeypatch):
    monkeypatch.setattr(plan, "_MOST_PLANS", 40)
    device = device_with()
    device._runtime.plans.clear()
    tensor = vkt.asarray(counting((200,)), device=device)
    copies = [tensor[:n].copy() for n in range(200)]
    assert len(device._runtime.plans) <= 40
    assert_same(copies[150], counting((150,)))


def card(kind, *types):
    physical = object.__new__(PhysicalDevice)
    physical.kind = kind
    physical.memory_types = [MemoryType(i, *type_) for i, type_ in enumerate(types)]
    return physical


@pytest.mark.parametrize(("window", "expected"), [(256, [(1, False), (4, False)]), (8192, None)])
def test_memory_types_of_a_discrete_card(window, expected):
    host = VISIBLE | COHERENT
    physical = card(
        "discrete",
        (0, 32768 * MIB),
        (LOCAL, 8192 * MIB),
        (host, 32768 * MIB),
        (host | CACHED, 32768 * MIB),
        (LOCAL | host, window * MIB),
        (LOCAL | 0x40, 8192 * MIB),  # AMD's device-coherent memory needs a feature
    )
    choices = tensor_choices(physical, staged=False)
    resizable = [(4, True), (1, False), (4, False)]
    assert [(choice.type.number, choice.mapped) for choice in choices] == (expected or resizable)
    assert not any(choice.readable for choice in choices)
    assert staging_choices(physical, download=False, staged=False)[0].type.number == 2
    assert staging_choices(physical, download=True, staged=False)[0].type.number == 3
