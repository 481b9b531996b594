"""A tag really restricts what reaches the driver."""

import dataclasses
import struct

import numpy as np
from helpers import BUFFER, TEXTURE, assert_same, device_with, random_array
from strict_driver import Wrapper

import vkt
from vkt._kernels.launch import tuning
from vkt._vulkan.api import ffi, vk

# Shader, ImageQuery, SignedZeroInfNanPreserve (no feature) and PhysicalStorageBufferAddresses.
BASELINE_CAPABILITIES = {1, 50, 4466, 5347}


class Watching(Wrapper):
    def __init__(self):
        self.features, self.grids = set(), []

    def vkCreateDevice(self, physical, info, *rest):
        link = ffi.cast("VkPhysicalDeviceFeatures2 *", info.pNext)
        v11 = ffi.cast("VkPhysicalDeviceVulkan11Features *", link.pNext)
        for part in link.features, v11, ffi.cast("VkPhysicalDeviceVulkan12Features *", v11.pNext):
            self.features |= {name for name in dir(part) if getattr(part, name) == 1}
        return vk.vkCreateDevice(physical, info, *rest)

    def vkCmdDispatch(self, commands, *grid):
        self.grids.append(grid)
        vk.vkCmdDispatch(commands, *grid)


def capabilities(spirv):
    words = struct.unpack(f"<{len(spirv) // 4}I", spirv)[5:]
    return {words[i + 1] for i in range(0, 64, 2) if words[i] == 2 << 16 | 17}  # OpCapability


def test_minimum_enables_no_optional_feature(monkeypatch):
    device = device_with("minimum")
    driver = Watching().install(monkeypatch)
    handle, _ = device._physical.open(device.features)
    vk.vkDestroyDevice(handle, ffi.NULL)
    required_by_vulkan = {
        "timelineSemaphore",
        "robustBufferAccess",
        "uniformBufferStandardLayout",
        "shaderSubgroupExtendedTypes",
        "subgroupBroadcastDynamicId",
    }
    assert driver.features == {"bufferDeviceAddress", *required_by_vulkan}
    assert not any(dataclasses.astuple(device.features))


def test_minimums_shaders_stay_inside_its_limits(rng):
    device = device_with("minimum")
    for placement, dtype in (BUFFER, "u1"), (BUFFER, "i8"), (TEXTURE, "f2"):
        host = random_array(rng, (3, 40, 50), dtype)
        assert_same(placement.upload(host, device).T, host.T)
    for spirv, (workgroup, *_) in device._runtime.pipelines._pipelines:
        assert capabilities(spirv) <= BASELINE_CAPABILITIES
        assert capabilities(spirv)
        assert workgroup <= 128


def test_a_long_grid_is_folded(monkeypatch, retune):
    usual = tuning.tuning_for(device_with("minimum")._runtime)
    device = retune(usual._replace(simple_below=2**30), "minimum")
    size = 65536 * 128 + 3
    tensor = vkt.zeros((size, 4), dtype=vkt.uint8, device=device)
    driver = Watching().install(monkeypatch)
    tensor[:, 0] = 1
    monkeypatch.undo()
    assert np.array_equal(tensor.numpy().sum(axis=0), [size, 0, 0, 0])
    assert [(x <= 65535, y) for x, y, _ in driver.grids] == [(True, 2)]


def test_staged_sends_every_byte_through_staging(rng):
    device, host = device_with("staged"), random_array(rng, 100, "f4")
    before = device.stats().copies
    tensor = vkt.asarray(host, device=device)
    assert tensor.storage._span.block.host is None
    assert device.stats().copies == before + 1
    assert_same(tensor, host)
    assert device.stats().copies == before + 2
