"""The heaps and budgets of real cards, faked over this machine's driver."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import assert_same, device_with
from strict_driver import Wrapper

import vkt
from vkt._kernels.launch.plan import launch
from vkt._vulkan.api import ffi, vk
from vkt._vulkan.device import _registry
from vkt._vulkan.heaps import CACHED, COHERENT, LOCAL, MEMORY_BUDGET, VISIBLE, Heaps
from vkt._vulkan.memory import staging_choices, tensor_choices
from vkt._vulkan.physical import PhysicalDevice, physical_devices

MIB, HOST = 2**20, VISIBLE | COHERENT
INTEGRATED, DISCRETE = 1, 2  # of VkPhysicalDeviceType
FILL = """#version 450
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) uniform Settings { float value; };
void main() { x[gl_GlobalInvocationID.x] = value; }
"""


class Card(Wrapper):
    """Reports heaps of `sizes` MiB and `types` of (flags, heap), all in real host-visible memory.

    A heap refuses what is past its size. `others` is what other programs have taken of each.
    """

    def __init__(self, kind, sizes, types):
        self.kind, self.sizes, self.types = kind, [size * MIB for size in sizes], types
        self.others, self.taken = [0] * len(sizes), {}
        self.model = device_with()._physical
        self.real = next(t.number for t in self.model.heaps.types if t.flags & HOST == HOST)

    def usage(self, heap):
        return sum(size for where, size in self.taken.values() if where == heap)

    def vkGetPhysicalDeviceProperties(self, physical, properties):
        vk.vkGetPhysicalDeviceProperties(physical, properties)
        properties.deviceType = self.kind

    def vkGetPhysicalDeviceMemoryProperties(self, _, memory):
        memory.memoryHeapCount, memory.memoryTypeCount = len(self.sizes), len(self.types)
        for heap, size in enumerate(self.sizes):
            memory.memoryHeaps[heap].size = size
        for number, type_ in enumerate(self.types):
            memory.memoryTypes[number] = type_

    def vkGetPhysicalDeviceMemoryProperties2(self, _, memory):
        now = ffi.cast("VkPhysicalDeviceMemoryBudgetPropertiesEXT *", memory.pNext)
        for heap, size in enumerate(self.sizes):
            now.heapBudget[heap], now.heapUsage[heap] = size - self.others[heap], self.usage(heap)

    def vkGetBufferMemoryRequirements(self, device, buffer, needs):
        vk.vkGetBufferMemoryRequirements(device, buffer, needs)
        needs.memoryTypeBits = 2 ** len(self.types) - 1

    def vkGetImageMemoryRequirements(self, device, image, needs):
        vk.vkGetImageMemoryRequirements(device, image, needs)
        needs.memoryTypeBits = 2 ** len(self.types) - 1

    def vkAllocateMemory(self, device, info, allocator, memory):
        heap = self.types[info.memoryTypeIndex][1]
        if self.usage(heap) + info.allocationSize > self.sizes[heap]:
            return vk.VK_ERROR_OUT_OF_DEVICE_MEMORY
        real = ffi.new("VkMemoryAllocateInfo *", info[0])
        real.memoryTypeIndex = self.real
        result = vk.vkAllocateMemory(device, real, allocator, memory)
        self.taken[memory[0]] = heap, info.allocationSize
        return result

    def vkFreeMemory(self, device, memory, allocator):
        self.taken.pop(memory, None)
        vk.vkFreeMemory(device, memory, allocator)


@pytest.fixture
def plug_in(monkeypatch):
    """Gives a `Card` and its device, which the rest of the process never sees."""
    monkeypatch.setattr(_registry, "devices", dict(_registry.devices))
    opened = []

    def plug(kind, sizes, types, budgeted=True):
        card = Card(kind, sizes, types).install(monkeypatch)
        physical = PhysicalDevice(card.model.handle)
        physical.heaps._budgeted, physical.host_alignment = budgeted, 0
        listed = (*physical_devices(), physical)
        monkeypatch.setattr("vkt._vulkan.device.physical_devices", lambda: listed)
        opened.append(_registry.get(physical, ()))
        return card, opened[-1]

    yield plug
    for device in opened:
        if runtime := _registry.runtimes.pop(device, None):
            runtime.stream.wait_submitted()


def apu(carve_out=16, shared=512):
    """As RADV reports a Steam Deck."""
    return INTEGRATED, [shared, carve_out], [(LOCAL, 1), (HOST, 0), (LOCAL | HOST, 1)]


def mebibytes(count, device, **keywords):
    return vkt.full((count, MIB // 4), 3, dtype="i4", device=device, **keywords)


@pytest.mark.parametrize(
    ("window", "expected"),
    [(2, [(1, False), (4, False)]), (1, [(4, True), (1, False), (4, False)])],
    ids=["a small window", "a resizable BAR"],
)
def test_memory_types_of_a_discrete_card(monkeypatch, window, expected):
    types = [(0, 0), (LOCAL, 1), (HOST, 0), (HOST | CACHED, 0), (LOCAL | HOST, window)]
    types.append((LOCAL | 0x40, 1))  # AMD's device-coherent memory needs a feature
    Card(DISCRETE, [32768, 8192, 256], types).install(monkeypatch)
    heaps = Heaps(None, "discrete", budgeted=False)
    choices = tensor_choices(heaps, staged=False)
    assert [(choice.type.number, choice.mapped) for choice in choices] == expected
    assert not any(choice.readable for choice in choices)
    assert staging_choices(heaps, download=False, staged=False)[0].type.number == 2
    assert staging_choices(heaps, download=True, staged=False)[0].type.number == 3
    assert heaps.size == heaps.largest == 8192 * MIB


@pytest.mark.parametrize("budgeted", [False, True])
def test_on_an_apu_a_tensor_can_be_larger_than_the_carve_out(plug_in, budgeted):
    card, device = plug_in(*apu(), budgeted)
    assert device.memory.size == 528 * MIB
    assert device.limits.max_allocation_size == 512 * MIB
    large = mebibytes(40, device)
    assert card.usage(0) >= 40 * MIB
    assert large.sum().item() == 30 * MIB


@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
def test_on_an_apu_tensors_go_on_past_a_full_carve_out(plug_in, storage_type):
    card, device = plug_in(*apu())
    tensors = [
        vkt.full((1024, 1536), k, dtype="i4", device=device, storage_type=storage_type)
        for k in range(6)
    ]
    assert card.usage(1) >= 6 * MIB
    assert [tensor.max().item() for tensor in tensors] == list(range(6))


@pytest.mark.parametrize("kind", [INTEGRATED, DISCRETE])
@pytest.mark.parametrize("storage_type", ["buffer", "texture_2d"])
def test_a_device_needs_no_local_heap(plug_in, kind, storage_type):
    _, device = plug_in(kind, [256], [(HOST, 0), (HOST | CACHED, 0)])
    assert device.memory.size == device.limits.max_allocation_size == 256 * MIB
    data = np.arange(12, dtype="f4").reshape(3, 4)
    assert_same(vkt.asarray(data, device=device, storage_type=storage_type).T + 1, data.T + 1)


def test_a_full_card_says_so_and_takes_no_system_memory(plug_in):
    card, device = plug_in(DISCRETE, [1024, 64], [(LOCAL, 1), (HOST, 0)])
    kept = mebibytes(40, device)
    free = 64 * MIB - card.usage(1)
    with pytest.raises(vkt.OutOfMemoryError, match=f"has {64 * MIB:,}, with {free:,} free"):
        mebibytes(40, device)
    assert kept[-1, -1].item() == 3


def test_free_memory_follows_this_process_and_others(plug_in):
    card, device = plug_in(DISCRETE, [1024, 256], [(LOCAL, 1), (HOST, 0)])
    assert device.memory.free == 256 * MIB
    tensor = mebibytes(40, device)
    card.others[1] = 100 * MIB
    assert 100 * MIB < device.memory.free <= 116 * MIB
    card.others[1] = 250 * MIB
    assert device.memory.free == 0
    del tensor
    device.empty_cache()
    assert device.memory.free == 6 * MIB


def test_free_memory_is_known_just_where_the_driver_tells():
    device = device_with()
    memory = device.memory
    if MEMORY_BUDGET in device._physical.extensions:
        assert 0 < memory.free <= memory.size
    else:
        assert memory.free is None


def test_the_cache_is_given_back_before_the_budget_is_passed(plug_in):
    card, device = plug_in(DISCRETE, [1024, 512], [(LOCAL, 1), (HOST, 0)])
    mebibytes(40, device)
    device.synchronize()
    assert card.usage(1) >= 40 * MIB
    card.others[1] = 412 * MIB
    larger = mebibytes(80, device)
    assert card.usage(1) <= 100 * MIB
    assert larger[-1, -1].item() == 3


def test_a_heap_with_room_comes_first_and_a_budget_never_refuses(plug_in):
    card, device = plug_in(*apu(carve_out=256))
    card.others[1] = 250 * MIB
    first = mebibytes(40, device)
    assert card.usage(1) == 0
    card.others[0] = 500 * MIB
    assert (first + mebibytes(40, device))[-1, -1].item() == 6


def card_with_window(window):
    types = [(LOCAL, 1), (HOST, 0), (LOCAL | HOST, 2)]
    return DISCRETE, [1024, 8192, window], types if window else types[:2]


@pytest.mark.parametrize(("window", "near"), [(256, True), (1, False), (0, False)])
@pytest.mark.parametrize("kernel", ["built in", "a user's"])
def test_parameters_are_in_the_cards_memory_if_it_has_room(plug_in, window, near, kernel):
    card, device = plug_in(*card_with_window(window))
    data = np.arange(3**8, dtype="f4").reshape([3] * 8)
    x = vkt.asarray(data, device=device)
    assert card.usage(2) == 0
    if kernel == "built in":
        assert_same(x + x.T, data + data.T)
    else:
        vkt.Kernel(FILL)(x, {"value": 5.0}, threads=x.size)
        assert_same(x, np.full_like(data, 5))
    assert bool(card.usage(2)) == near
    device.empty_cache()
    assert card.usage(2) == 0


def step(mebibytes):
    """A command that claims to move so much, and does nothing."""

    def record(runtime, _):
        runtime.stream.prepare((), ())
        runtime.stream.dispatches += 1
        runtime.stream.recorded(mebibytes * MIB)

    return SimpleNamespace(record=record, written=())


def submits(device, *plans):
    """Those made by the time that the operations return, with no wait."""
    device.synchronize()
    before = device.stats().submits
    for plan in plans:
        launch(device._runtime, plan, ())
    return device.stats().submits - before


@pytest.mark.parametrize(
    ("kind", "memory", "expected"),
    [(DISCRETE, 65536, 2), (DISCRETE, 2048, 8), (INTEGRATED, 65536, 32)],
)
def test_an_operation_takes_batches_that_suit_the_device(plug_in, kind, memory, expected):
    _, device = plug_in(kind, [1024, memory], [(LOCAL, 1), (HOST, 0)])
    assert submits(device, [step(256)] * 32) == expected
    assert submits(device, [step(100)] * 2) >= 1  # and none is held back once it returns


def test_batches_grow_only_while_the_card_is_behind(plug_in, monkeypatch):
    _, device = plug_in(*card_with_window(0))
    stream = device._runtime.stream
    monkeypatch.setattr(stream, "finished", lambda epoch: stream.wait(epoch) or True)
    assert submits(device, *[[step(200)]] * 40) == 40
    monkeypatch.setattr(stream, "finished", lambda epoch: epoch <= stream.completed)
    assert 5 <= submits(device, *[[step(200)]] * 40) <= 10
    assert submits(device, *[[step(0)]] * 16) == 1
    assert submits(device, [step(4096)], *[[step(0)]] * 256) == 3


@pytest.mark.parametrize(
    "kind", ["Kernel", "ElementwiseKernel", "jit", "float64", "imported", "built in"]
)
def test_work_of_unknown_speed_keeps_a_batch_small(plug_in, kind):
    _, device = plug_in(*card_with_window(0))
    x, stream = vkt.zeros(8, device=device), device._runtime.stream
    if kind == "float64" and not device.features.float64:
        pytest.skip("the device has no float64")
    own = vkt.ElementwiseKernel("float32 a", "float32 b", "b = a + 1")
    jitted = vkt.jit(own)
    first = {
        "Kernel": lambda: vkt.Kernel(FILL)(x, {"value": 1.0}, threads=8),
        "ElementwiseKernel": lambda: own(x),
        "jit": lambda: jitted(x),
        "float64": lambda: x.astype("f8"),
        "imported": lambda: setattr(stream.imports, "used", stream.epoch),
        "built in": lambda: x + 1,
    }[kind]
    first()
    device.synchronize()
    before = device.stats().submits
    first()
    launch(device._runtime, [step(200)] * 3, ())
    assert device.stats().submits - before == (1 if kind == "built in" else 2)
