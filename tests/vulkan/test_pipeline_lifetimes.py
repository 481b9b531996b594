"""Plans and pipelines: how many are kept, and when they go."""

import contextlib
import gc

import numpy as np
import pytest
from errands import SAMPLE, jitted, kernel, mirrored, private_device
from helpers import assert_same, counting, device_with
from strict_driver import Counting

import vkt
from vkt._compiler.glslang import compile_glsl
from vkt._kernels.launch import plan
from vkt._vulkan import builtin_pipelines, pipeline_cache

EMPTY = "#version 450\nlayout(local_size_x_id = 0) in; void main() {}"


def test_the_cache_of_plans_is_bounded(monkeypatch):
    monkeypatch.setattr(plan, "_MAX_PLANS", 40)
    device = device_with()
    device._runtime.plans.clear()
    tensor = vkt.asarray(counting((200,)), device=device)
    copies = [tensor[:n].copy() for n in range(200)]
    assert len(device._runtime.plans) <= 40
    assert_same(copies[150], counting((150,)))


def test_pipelines_go_once_no_cache_plan_recording_or_command_has_them(monkeypatch):
    monkeypatch.setattr(builtin_pipelines, "_MAX_RECENT", 2)
    driver = Counting().install(monkeypatch)

    def alive():
        gc.collect()
        with runtime.stream.lock:
            runtime.deletion_queue.collect()
        return driver.live["ComputePipelines"] + driver.live["Pipeline"]

    with private_device() as device:
        runtime, function = device._runtime, vkt.jit(mirrored)
        jitted(device, function)
        host = counting((3, 3, 3, 3))
        x = vkt.asarray(host, device=device)
        keys = [np.s_[0, 0, 0, ::2], np.s_[0, 0, ::2, ::2], np.s_[0, ::2, ::2, ::2]]
        copies = [x[key].copy() for key in keys]
        made = driver.live["ComputePipelines"]
        runtime.plans.clear()
        assert alive() >= 4  # the copies have not run yet
        device.synchronize()
        assert 2 < alive() < made
        jitted(device, function)
        del function
        runtime.plans.clear()
        device.synchronize()
        assert alive() == 2
        for key, copy in zip(keys, copies, strict=True):
            assert_same(copy, host[key])


def test_pipelines_follow_the_plans_in_use(monkeypatch):
    monkeypatch.setattr(builtin_pipelines, "_MAX_RECENT", 1)
    monkeypatch.setattr(plan, "_MAX_PLANS", 16)
    driver = Counting().install(monkeypatch)
    with private_device() as device:
        x = vkt.asarray(counting((200,)), device=device)
        x[:81].reshape(3, 3, 3, 3)[::2, ::2, ::2, ::2].copy()  # never again
        for n in range(2, 100):
            x[: 2 * n : 2].copy()  # a new plan each time
            negative = -x  # one plan, which leaves the cache again and again
        device.synchronize()
        assert driver.live["ComputePipelines"] == 3  # none was made twice
        assert driver.live["Pipeline"] == -1
        assert_same(negative, -counting((200,)))


def test_plans_hold_only_so_many_pipelines(monkeypatch):
    monkeypatch.setattr(builtin_pipelines, "_MAX_RECENT", 1)
    monkeypatch.setattr(builtin_pipelines, "_MAX_ALIVE", 8)
    monkeypatch.setattr(plan, "_MAX_SURPLUS", 2)
    driver = Counting().install(monkeypatch)

    def planner(runtime, size):
        return runtime.pipelines.get("empty", EMPTY, compile_glsl(EMPTY)[0], (size,), 0)

    with private_device() as device:
        for size in range(1, 41):
            plan.planned(device._runtime, planner, size)
        device.synchronize()
        assert driver.live["ComputePipelines"] == 40
        assert 8 <= 40 + driver.live["Pipeline"] <= 16


def test_a_finaliser_in_a_cycle_can_still_use_a_kernel_and_a_jitted_function(monkeypatch):
    driver, destroyed = Counting().install(monkeypatch), []

    class Model:
        def __init__(self, sample, step):
            self.kernel, self.step, self.cycle = sample, step, self

        def __del__(self):
            device.synchronize()
            destroyed.append(-driver.live["Pipeline"])
            kernel(device, self.kernel)
            with contextlib.suppress(ValueError):  # its own tensors may have been finalised
                jitted(device, self.step)

    with private_device() as device:
        sample, step = vkt.Kernel(SAMPLE), vkt.jit(mirrored)
        kernel(device, sample)
        jitted(device, step)
        gc.collect()
        Model(sample, step)  # the youngest in its cycle, so it is finalised last
        del sample, step
        gc.collect()
        device.synchronize()
        assert (destroyed, -driver.live["Pipeline"]) == ([0], 1)


def test_kernels_of_the_same_code_share_a_pipeline_that_outlives_the_first(monkeypatch):
    monkeypatch.setattr(builtin_pipelines, "_MAX_RECENT", 1)
    driver = Counting().install(monkeypatch)
    spirv, _ = compile_glsl(EMPTY)
    with private_device() as device:
        get = device._runtime.pipelines.get
        get("first", EMPTY, spirv, (1,), 0)
        second = get("second", EMPTY, spirv, (1,), 0)
        get("other", EMPTY, spirv, (2,), 0)
        device.synchronize()
        assert second.name == "second"
        assert get("third", EMPTY, spirv, (1,), 0).handle == second.handle
        assert driver.live["ComputePipelines"] == 2


@pytest.mark.parametrize("bound", ["MAX_BYTES", "_MAX_USES"])
def test_the_driver_s_pipeline_cache_stops_growing(monkeypatch, bound):
    monkeypatch.setattr(pipeline_cache, bound, 0)
    with private_device() as device:
        handles = [device._runtime.pipelines.cache.handle for _ in range(100)]
        assert handles[0]
        assert not handles[-1]
        jitted(device)
