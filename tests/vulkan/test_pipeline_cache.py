"""The driver's pipeline cache on disk. Software drivers put nothing in one, so a wrapper does."""

import os

import pytest
from helpers import device_with, run_python
from strict_driver import Wrapper

import vkt
from vkt import _cache
from vkt._vulkan import pipeline_cache
from vkt._vulkan.api import ffi, vk
from vkt._vulkan.pipeline_cache import PipelineCache

HEADER = 32


class Filling(Wrapper):
    """A cache's data is the real header, and then a byte for each pipeline."""

    def __init__(self):
        self.contents, self.given, self.used = {}, [], []

    def vkCreatePipelineCache(self, device, info, allocator, handle):
        data = bytes(ffi.buffer(info.pInitialData, info.initialDataSize))
        self.given.append(data)
        info.initialDataSize = 0
        result = vk.vkCreatePipelineCache(device, info, allocator, handle)
        self.contents[handle[0]] = set(data[HEADER:])
        return result

    def vkMergePipelineCaches(self, device, target, count, sources):
        self.contents[target] |= self.contents[sources[0]]
        return 0

    def vkGetPipelineCacheData(self, device, cache, size, data):
        entries = bytes(sorted(self.contents[cache]))
        if data != ffi.NULL:
            vk.vkGetPipelineCacheData(device, cache, ffi.new("size_t *", HEADER), data)
            ffi.memmove(data + HEADER, entries, len(entries))
        size[0] = HEADER + len(entries)
        return 0

    def vkCreateComputePipelines(self, device, cache, *rest):
        self.used.append(cache)
        return vk.vkCreateComputePipelines(device, ffi.NULL, *rest)

    def process(self, compiles=b""):
        runtime = device_with()._runtime
        cache = PipelineCache(runtime.handle, runtime.physical)
        self.contents[cache.handle] |= set(compiles)
        return cache


@pytest.fixture
def driver(monkeypatch, tmp_path):
    monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path))
    return Filling().install(monkeypatch)


def test_processes_add_to_each_other_s_pipelines(driver):
    first, second = driver.process(b"ab"), driver.process(b"bc")
    first.save()
    second.save()
    driver.process()
    assert driver.given[-1][HEADER:] == b"abc"


def test_it_is_saved_only_if_it_grew_and_not_by_a_forked_child(driver, monkeypatch, tmp_path):
    driver.process(b"a").save()
    same, grown = driver.process(b"a"), driver.process(b"b")
    _cache.remove(same.key)
    same.save()
    with monkeypatch.context() as child:
        child.setattr(os, "getpid", lambda: 0)
        grown.save()
    assert not list(tmp_path.iterdir())
    grown.save()
    assert list(tmp_path.iterdir()) == [_cache.path_of(grown.key)]


def test_damaged_or_foreign_data_never_reaches_the_driver(driver):
    cache = driver.process(b"abc")
    cache.save()
    path, data = _cache.path_of(cache.key), _cache.read(cache.key)
    intact = path.read_bytes()
    driver.given.clear()
    for damaged in b"", intact[:-1], intact[:-1] + b"d", intact + b"d":
        path.write_bytes(damaged)
        driver.process()
    for at in 0, 4, 8, 12, 31:  # each field of the header, under a good checksum
        _cache.write(cache.key, data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        driver.process()
    assert driver.given == [b""] * 9


def test_a_full_cache_starts_again(driver, monkeypatch, tmp_path):
    monkeypatch.setattr(pipeline_cache, "MAX_BYTES", HEADER + 2)
    driver.process(b"ab").save()
    assert list(tmp_path.iterdir())
    driver.process(b"c").save()
    assert not list(tmp_path.iterdir())


def test_a_driver_s_failure_is_silent(driver, tmp_path):
    cache = driver.process(b"a")
    driver.vkMergePipelineCaches = lambda *_: vk.VK_ERROR_OUT_OF_HOST_MEMORY
    cache.save()
    assert not list(tmp_path.iterdir())


def test_built_in_and_users_pipelines_use_it(driver, monkeypatch, retune):
    device, cache = retune(), driver.process()
    monkeypatch.setattr(device._runtime.pipelines, "cache", cache)
    monkeypatch.setattr(device._runtime.pipelines, "_pipelines", {})
    x = -vkt.asarray([1], dtype="i4", device=device)
    source = "layout(local_size_x = 1) in; layout(binding = 0) buffer X { int x; };"
    vkt.Kernel(source + "void main() { x *= 7; }")(x, groups=1)
    assert (x.tolist(), driver.used) == ([-7], [cache.handle] * 2)


def test_the_real_driver_s_data_is_saved_at_exit_and_taken_back(tmp_path):
    source = """
        import vkt
        cache = vkt.device()._runtime.pipelines.cache
        print((vkt._cache.read(cache.key) or b"").startswith(cache._header), (-vkt.ones(1)).item())
        cache._known_size = 0  # as though it had grown
    """
    env = {"VKT_CACHE_DIR": tmp_path}
    assert [run_python(source, env) for _ in range(2)] == ["False -1.0", "True -1.0"]
    (path,) = tmp_path.glob("pipelines-*")
    path.write_bytes(path.read_bytes()[:-1])
    assert run_python(source, env) == "False -1.0"
