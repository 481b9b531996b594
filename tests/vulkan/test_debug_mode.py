"""What VKT_DEBUG adds besides the validation layers: poison and names."""

import dataclasses

import numpy as np
import pytest
from helpers import STORAGES, assert_same, device_with

import vkt
from vkt._vulkan import instance
from vkt._vulkan.api import text


@pytest.mark.parametrize("tag", [None, "staged"])
@pytest.mark.parametrize("storage", STORAGES)
def test_fresh_memory_is_poisoned(monkeypatch, storage, tag):
    options = {"device": device_with(tag), "storage_type": storage}
    monkeypatch.setattr(options["device"]._runtime, "debugging", True)
    for dtype in "f4", "f2", "i2", "u1":
        for settle in vkt.synchronize, lambda: None:  # memory that is idle, then still in use
            vkt.zeros((3, 5), dtype=dtype, **options)
            settle()
            expected = np.full((3, 5), np.nan if "f" in dtype else -1).astype(dtype)
            assert_same(vkt.empty((3, 5), dtype=dtype, **options), expected, any_nan=True)


def test_poison_changes_no_count_and_no_result(monkeypatch):
    device = device_with("staged")

    def counts(debugging):
        monkeypatch.setattr(device._runtime, "debugging", debugging)
        device.synchronize()
        before = dataclasses.astuple(device.stats())
        x = vkt.ones(100, device=device)
        assert ((x + x) * (x + 2)).to(storage_type="texture_2d").tolist() == [6] * 100
        return np.subtract(dataclasses.astuple(device.stats()), before)[:6].tolist()

    counts(False)
    assert counts(True) == counts(False)


def test_objects_are_named(monkeypatch):
    device, names = vkt.device(), []
    device.empty_cache()
    monkeypatch.setattr(instance, "is_validated", lambda: True)
    monkeypatch.setattr(
        instance,
        "extension_function",
        lambda *_: lambda _, info: names.append(text(info.pObjectName)),
    )
    vkt.empty(2**22)
    vkt.empty((2, 8), storage_type="texture_2d")
    vkt.Kernel("layout(local_size_x = 1) in; void main() {}", name="idle")(groups=1)
    assert {"vkt block of 16,777,216 bytes", "vkt texture of extents (2, 2, 1)", "idle"} <= {*names}
