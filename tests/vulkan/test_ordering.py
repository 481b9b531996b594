"""Barriers, host writes and staging, under a driver that takes every liberty it may."""

import numpy as np
import pytest
from helpers import BUFFER, TEXTURE, assert_same, counting, device_with, random_array, run_python
from random_views import pick
from strict_driver import Holding, Incoherent, Reversing

import vkt
from vkt._vulkan import instance, staging, stream
from vkt._vulkan.api import ffi, struct, vk

SHAPE = (4, 8, 8)


def random_program(rng, device):
    """Runs copies among tensors that come and go, and says whether NumPy ends up the same."""
    hosts = [random_array(rng, SHAPE, "i4") for _ in range(8)]
    tensors = [pick(rng, [BUFFER] * 3 + [TEXTURE]).upload(host, device) for host in hosts]
    for _ in range(400):
        to, from_ = rng.integers(len(hosts), size=2)
        action, value = rng.integers(6), random_array(rng, SHAPE, "i4")
        for group in hosts, tensors:
            if action == 0:
                group[to][...] = group[from_]
            elif action == 1:
                group[to][:, :4] = group[from_].transpose(0, 2, 1)[:, 4:]
            elif action == 2:
                group[to][1] = value[0, 0, 0]
            elif action == 3:  # the old tensor's memory goes back to the pool while still in use
                group[to] = group[from_].copy()
            elif action == 4:
                group[to][2] = value[2]
            else:
                group[to] = value.copy() if group is hosts else BUFFER.upload(value, device)
        if rng.random() < 0.05 and not (tensors[to].numpy() == hosts[to]).all():
            return False
    return all((tensor.numpy() == host).all() for tensor, host in zip(tensors, hosts, strict=True))


@pytest.mark.parametrize("tag", [None, "staged"])
def test_commands_between_barriers_can_run_in_reverse(rng, monkeypatch, tag):
    driver = Reversing().install(monkeypatch)
    assert random_program(rng, device_with(tag))
    vkt.synchronize()
    assert driver.reordered > 50


@pytest.mark.parametrize("forgotten", ["reads", "writes"])
def test_reversal_notices_a_missing_barrier(monkeypatch, validation_records, forgotten):
    prepare = stream.Stream.prepare

    def careless(self, writes, reads):
        return prepare(self, writes, ()) if forgotten == "reads" else prepare(self, (), reads)

    Reversing().install(monkeypatch)
    a, b = vkt.asarray(counting(SHAPE)), vkt.zeros(SHAPE)
    vkt.synchronize()
    monkeypatch.setattr(stream.Stream, "prepare", careless)
    b[...] = a
    a[...] = 0
    c = b.copy()
    vkt.synchronize()
    monkeypatch.undo()
    assert not (c.numpy() == counting(SHAPE)).all()
    validation_records.clear()  # the layers see the same hazards


def test_independent_commands_get_no_barrier():
    device = device_with()
    source, *targets = (vkt.zeros(SHAPE, device=device) for _ in range(9))
    device.synchronize()
    before = device.stats().barriers
    for target in targets:
        target[...] = source.mT
    assert device.stats().barriers == before
    source[...] = 1
    assert device.stats().barriers == before + 1


@pytest.mark.parametrize("tag", [None, "staged"])
def test_a_host_write_does_not_overtake_a_submit_that_is_held_back(monkeypatch, tag):
    device, old, new = device_with(tag), counting((777,)), -counting((777,))
    device.empty_cache()
    kept, dropped = vkt.asarray(old, device=device), vkt.asarray(old, device=device)
    driver = Holding(device).install(monkeypatch)
    try:
        copies = [kept.copy(), dropped.copy()]
        with device._runtime.stream.lock:
            device._runtime.stream.submit()
        del dropped
        kept.copyfrom(new)
        reused = [vkt.asarray(new, device=device) for _ in range(4)]
    finally:
        driver.release()
    for tensor in copies:
        assert_same(tensor, old)
    for tensor in kept, *reused:
        assert_same(tensor, new)


def test_staging_works_through_memory_that_is_not_coherent(rng, monkeypatch):
    device = device_with("staged")
    device.empty_cache()
    Incoherent(device).install(monkeypatch)
    try:
        for size in 1, 255, 4097, staging.CHUNK - 3, (staging.CHUNKS + 2) * staging.CHUNK + 5:
            host = random_array(rng, size, "u1")
            assert_same(vkt.asarray(host, device=device), host)
        host = random_array(rng, (2,) * 12, "i4")  # its parameters go through staging too
        assert_same(vkt.asarray(host, device=device).T, host.T)
    finally:
        device.empty_cache()


def test_much_work_is_submitted_in_several_batches():
    device = device_with()
    a, b = vkt.ones(4 << 20, device=device), vkt.empty(4 << 20, device=device)
    before = device.stats().submits
    for _ in range(20):
        b[...] = a
    assert device.stats().submits - before >= 4
    assert_same(b[-2:], np.ones(2, "f4"))


def test_a_mistake_reaches_the_log_exactly_when_debugging(validation_records):
    handle = device_with()._runtime.handle
    if instance.debugging():
        # An unknown flag is invalid, and harmless.
        info = struct("VkFenceCreateInfo", flags=1 << 20)
        fence = ffi.new("VkFence *")
        vk.vkCreateFence(handle, info, ffi.NULL, fence)
        vk.vkDestroyFence(handle, fence[0], ffi.NULL)
    assert ["VUID" in r.getMessage() for r in validation_records] == [True] * instance.debugging()
    validation_records.clear()


def test_a_lost_device_says_so_from_then_on():
    assert (
        run_python("""
        import vkt
        from vkt._vulkan import api, stream

        class Lost:
            def __getattr__(self, name):
                return getattr(api.vk, name)

            def vkQueueSubmit(self, *arguments):
                return api.vk.VK_ERROR_DEVICE_LOST

        tensor = vkt.ones(8)
        stream.vk = Lost()
        for use in tensor.numpy, tensor.numpy, tensor.copy, vkt.synchronize:
            try:
                use()
            except vkt.DeviceLostError:
                print("lost")
    """).split()
        == ["lost"] * 4
    )
