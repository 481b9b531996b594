"""Each Vulkan call that can fail does, in turn. Nothing leaks; the device works or is lost."""

import gc
import os
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import errands
import pytest
from errands import held, private_device
from helpers import device_with
from strict_driver import Wrapper

import vkt
from vkt._custom import debug_output
from vkt._vulkan import instance, physical
from vkt._vulkan.api import ffi, number_of, vk

PACKAGE = str(Path(vkt.__file__).parent)
# The specification lets these lose the device. After them vkt cannot know what has run.
LOSING = {"vkQueueSubmit", "vkWaitSemaphores", "vkGetSemaphoreCounterValue"}


@cache
def can_fail(name):
    try:
        result = ffi.typeof(f"PFN_{name}").result
    except Exception:  # cffi's parser has errors of its own
        return False
    return result is ffi.typeof("VkResult") and name != "vkResetDescriptorPool"


class Failing(Wrapper):
    """Fails one call, and keeps a ledger of the objects that are alive."""

    def __init__(self):
        self.doomed, self.result = None, None
        self.calls, self.live, self._callbacks = [], {}, []

    def __getattr__(self, name):
        found = getattr(vk, name)
        if name.endswith("ProcAddr"):
            return lambda owner, asked: self._extension(asked.decode(), found(owner, asked))
        if can_fail(name) or name.startswith(("vkDestroy", "vkFreeMemory")):
            return lambda *arguments: self._call(name, found, arguments)
        return found

    def _extension(self, name, address):
        if name == "vkSetDebugUtilsObjectNameEXT":  # the process keeps this one
            return address
        function = ffi.cast(f"PFN_{name}", address)
        self._callbacks.append(
            ffi.callback(f"PFN_{name}", lambda *arguments: self._call(name, function, arguments))
        )
        return self._callbacks[-1]

    def _call(self, name, function, arguments):
        kind = re.sub(r"^vk(Create|Destroy|Allocate|Free)(Compute)?|(?<=Pipeline)s$", "", name)
        if not can_fail(name):
            handle = arguments[-2]
            del self.live[kind, number_of(handle)]  # which fails if it is destroyed twice
            return function(*arguments)
        self.calls.append((name, callers()))
        if len(self.calls) - 1 == self.doomed:
            return self.result
        result = function(*arguments)
        if name.startswith(("vkCreate", "vkAllocateMemory")) and result == 0:
            self.live[kind, number_of(arguments[-1][0])] = arguments[0], arguments[-1][0]
        return result

    def counts(self):
        return Counter(kind for kind, _ in self.live)

    def destroy_all(self):
        for (kind, _), (_, handle) in self.live.items():
            if kind == "Device":
                vk.vkDeviceWaitIdle(handle)
        for (kind, _), (owner, handle) in reversed(self.live.items()):
            name = "vkFreeMemory" if kind == "Memory" else f"vkDestroy{kind}"
            if kind.endswith("EXT"):
                function = ffi.cast(f"PFN_{name}", vk.vkGetInstanceProcAddr(owner, name.encode()))
            else:
                function = getattr(vk, name)
            function(*[owner] * (kind not in ("Device", "Instance")), handle, ffi.NULL)
        self.live.clear()


def callers():
    """The lines in vkt that led to a call, nearest first."""
    frame, lines = sys._getframe(), []
    while frame and len(lines) < 2:
        if frame.f_code.co_filename.startswith(PACKAGE):
            lines.append((frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    return tuple(lines)


def start(_):
    physical.physical_devices.__wrapped__()
    instance.validation_layers()
    instance.instance.__wrapped__()


def saved_pipelines(device):
    pipelines = device._runtime.pipelines.cache
    assert pipelines.handle
    pipelines._known_size = -1  # software drivers add nothing to it
    pipelines.save()


def imported(device):
    host = errands.DATA.copy()
    try:
        tensor = vkt.from_dlpack(host, device=device, copy=False)
    except BufferError:
        assert not device._runtime.imports._is_offered()
    else:
        errands.same(tensor, host)


STAGES = {
    "start": (start, None),
    "buffers": (errands.buffers, None),
    "staging": (errands.large, "staged"),
    "textures": (errands.textures, None),
    "kernel": (errands.kernel, None),
    "jit": (errands.jitted, None),
    "profile": (errands.profiled, None),
    "import": (imported, None),
    "cache": (saved_pipelines, None),
}


def attempt(driver, stage, doomed=None, result=None):
    """Runs a stage on a new device, then with no fault. Returns what is left; None if lost."""
    errand, tag = STAGES[stage]
    driver.calls, driver.doomed, driver.result = [], doomed, result
    try:
        with private_device(tag) as device:
            try:
                errand(device)
            except vkt.DeviceLostError:
                for use in errands.buffers, errands.textures, vkt.Device.synchronize, held:
                    with pytest.raises(vkt.DeviceLostError):
                        use(device)
                return None
            except vkt.Error:
                assert doomed is not None
                assert not (errand is start and driver.live)
            calls, driver.calls, driver.doomed = driver.calls, [], None
            if errand is not start:
                errand(device)
            debug_output._buffers.pop(device, None)
            memory, driver.calls = held(device) if errand is not start else (), calls
            return memory, driver.counts()
    finally:
        driver.destroy_all()


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    for errand, tag in STAGES.values():
        if errand.__module__ == "errands":
            errand(device_with(tag))  # so that no shader is compiled into the folder below
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("VKT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        gc.collect()
        driver = Failing().install(monkeypatch)
        gc.freeze()  # which makes each collection quick
        attempt(driver, "cache")  # the others then have a file to load
        yield driver
        gc.unfreeze()


@pytest.fixture(scope="module")
def rehearsals(driver):
    """For each stage: what it leaves when nothing fails, and the calls that are to fail."""
    found, seen = {}, set()
    for stage in STAGES:
        left, calls = attempt(driver, stage), {}
        for number, call in enumerate(driver.calls):
            if call not in seen or os.environ.get("VKT_TEST_SWEEP") == "full":
                calls[number] = call
            seen.add(call)
        found[stage] = left, calls
    return found


@pytest.mark.parametrize("stage", STAGES)
def test_each_call_fails_in_turn(driver, rehearsals, stage):
    expected, calls = rehearsals[stage]
    assert calls or stage == "import"
    for number, (name, lines) in calls.items():
        left = attempt(driver, stage, number, vk.VK_ERROR_OUT_OF_HOST_MEMORY)
        if left is None:
            assert driver.calls[number][0] in {*LOSING, "vkEndCommandBuffer"}, (name, lines)
        elif stage != "start":
            assert left == expected, (name, lines)
        if name == "vkGetQueryPoolResults":
            assert attempt(driver, stage, number, vk.VK_ERROR_DEVICE_LOST) is None


def test_no_call_that_can_fail_is_left_out(rehearsals):
    source = "".join(path.read_text(encoding="utf-8") for path in Path(PACKAGE).rglob("*.py"))
    named = set(re.findall(r"\bvk[A-Z]\w+", source))
    named |= {f"vkCreate{kind}" for kind in re.findall(r'create\(\s*"(\w+)"', source)}
    failed = {name for _, calls in rehearsals.values() for name, _ in calls.values()}
    left_out = set(filter(can_fail, named)) - failed
    assert len(failed) > 30
    left_out -= {"vkSetDebugUtilsObjectNameEXT"}  # its result is not used
    # Only the lab calls these, on GPUs' drivers.
    left_out -= {name for name in named if name.startswith("vkGetPipelineExecutable")}
    left_out -= {name for name in named if "FlexibleDimensions" in name}  # asked once, if needed
    if not instance.is_validated():
        left_out -= {"vkCreateDebugUtilsMessengerEXT"}
    if not device_with().features.cooperative_matrix:
        left_out -= {"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"}
    if not device_with()._runtime.imports._is_offered():
        left_out -= {"vkGetMemoryHostPointerPropertiesEXT"}
    assert not left_out


def test_a_timeline_that_jumps_ahead_is_a_lost_device(monkeypatch):
    class Jumping(Wrapper):
        def vkGetSemaphoreCounterValue(self, device, semaphore, value):
            value[0] = 2**64 - 1
            return 0

    with private_device() as device:
        tensor = vkt.zeros(8, device=device)
        device._runtime.stream.submit()
        vk.vkDeviceWaitIdle(device._runtime.handle)
        monkeypatch.setattr("vkt._vulkan.stream.vk", Jumping())
        for use in tensor.copy, tensor.numpy:
            with pytest.raises(vkt.DeviceLostError):
                use()
