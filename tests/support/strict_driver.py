"""Stand-ins for Vulkan's functions that are as strict as the specification lets a GPU be.

Each wraps the real driver, which still does the work.
"""

import importlib
import pkgutil
from collections import Counter, defaultdict

import vkt._vulkan
from vkt._vulkan.api import array, create, ffi, struct, vk


class Wrapper:
    def __getattr__(self, name):
        return getattr(vk, name)

    def install(self, monkeypatch):
        vkt.synchronize()
        # All are imported first: one that met the wrapper as it was imported would keep it.
        found = pkgutil.iter_modules(vkt._vulkan.__path__, "vkt._vulkan.")
        for module in [importlib.import_module(each.name) for each in found]:
            monkeypatch.setattr(module, "vk", self, raising=False)
        return self


class Reversing(Wrapper):
    """Runs the commands between two barriers in reverse."""

    def __init__(self):
        self.state, self.held = defaultdict(dict), defaultdict(list)  # by command buffer
        self.reordered = 0

    def __getattr__(self, name):
        function = getattr(vk, name)
        if name.startswith(("vkCmdCopy", "vkCmdFill", "vkCmdClear", "vkCmdUpdate", "vkCmdExecute")):
            return lambda *arguments: self.held[arguments[0]].append([(function, arguments)])
        return function

    def vkCmdBindPipeline(self, *arguments):
        """Another layout may disturb the sets and the constants."""
        self.state[arguments[0]] = {"pipeline": (vk.vkCmdBindPipeline, arguments)}

    def vkCmdBindDescriptorSets(self, *arguments):
        frozen = (*arguments[:5], array("VkDescriptorSet", list(arguments[5])), *arguments[6:])
        self.state[arguments[0]]["sets"] = vk.vkCmdBindDescriptorSets, frozen

    def vkCmdPushConstants(self, *arguments):
        data = arguments[-1]
        frozen = data if isinstance(data, bytes) else ffi.from_buffer(bytes(ffi.buffer(data)))
        self.state[arguments[0]]["push"] = vk.vkCmdPushConstants, (*arguments[:-1], frozen)

    def vkCmdDispatch(self, *arguments):
        state = self.state[arguments[0]]
        self.held[arguments[0]].append([*state.values(), (vk.vkCmdDispatch, arguments)])

    def vkCmdPipelineBarrier(self, commands, *arguments):
        self._release(commands)
        vk.vkCmdPipelineBarrier(commands, *arguments)

    def vkEndCommandBuffer(self, commands):
        self._release(commands)
        return vk.vkEndCommandBuffer(commands)

    def _release(self, commands):
        held = self.held.pop(commands, [])
        self.reordered += max(len(held) - 1, 0)
        for command in reversed(held):
            for function, arguments in command:
                function(*arguments)


class Holding(Wrapper):
    """Accepts submits, and starts none of them until `release`."""

    def __init__(self, device):
        self.device = device._runtime.handle
        kind = struct("VkSemaphoreTypeCreateInfo", semaphoreType=vk.VK_SEMAPHORE_TYPE_TIMELINE)
        self.gate = array("VkSemaphore", [create("Semaphore", self.device, pNext=kind)])
        self.values = array("uint64_t", [1])
        self.stages = array("VkPipelineStageFlags", [vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT])

    def vkQueueSubmit(self, queue, count, info, fence):
        given = ffi.cast("VkTimelineSemaphoreSubmitInfo *", info.pNext)
        timeline, info = (ffi.new(ffi.typeof(each), each[0]) for each in (given, info))
        info.pNext = timeline
        timeline.waitSemaphoreValueCount, timeline.pWaitSemaphoreValues = 1, self.values
        info.waitSemaphoreCount, info.pWaitSemaphores = 1, self.gate
        info.pWaitDstStageMask = self.stages
        return vk.vkQueueSubmit(queue, count, info, fence)

    def release(self):
        vk.vkSignalSemaphore(
            self.device, struct("VkSemaphoreSignalInfo", semaphore=self.gate[0], value=1)
        )


class Incoherent(Wrapper):
    """Maps a shadow of the memory, which meets the real bytes only in a flush or an invalidate."""

    def __init__(self, device):
        self.atom = device.limits.non_coherent_atom_size
        self.sizes, self.mappings = {}, {}

    def vkAllocateMemory(self, device, info, allocator, memory):
        result = vk.vkAllocateMemory(device, info, allocator, memory)
        self.sizes[memory[0]] = info.allocationSize
        return result

    def vkMapMemory(self, device, memory, offset, size, flags, pointer):
        result = vk.vkMapMemory(device, memory, offset, size, flags, pointer)
        shadow = array("char", self.sizes[memory])
        self.mappings[memory] = ffi.cast("char *", pointer[0]), shadow
        pointer[0] = shadow
        return result

    def _ends(self, span):
        assert span.offset % self.atom == span.size % self.atom == 0
        assert span.offset + span.size <= self.sizes[span.memory]
        return [side + span.offset for side in self.mappings[span.memory]]

    def vkFlushMappedMemoryRanges(self, device, count, span):
        ffi.memmove(*self._ends(span), span.size)
        return vk.vkFlushMappedMemoryRanges(device, count, span)

    def vkInvalidateMappedMemoryRanges(self, device, count, span):
        result = vk.vkInvalidateMappedMemoryRanges(device, count, span)
        ffi.memmove(*self._ends(span)[::-1], span.size)
        return result


class Counting(Wrapper):
    """Counts the objects that were made and not destroyed, by kind.

    What earlier tests made may go at any time, and does not count.
    """

    def __init__(self):
        self.live, self._made = Counter(), set()

    def __getattr__(self, name):
        function = getattr(vk, name)
        verbs = {"vkCreate": 1, "vkDestroy": -1, "vkAllocateMem": 1, "vkFreeMem": -1}
        verb = next((verb for verb in verbs if name.startswith(verb)), None)

        def counted(*arguments):
            result = function(*arguments)
            handle = arguments[-1][0] if verbs[verb] > 0 else arguments[-2]
            if verbs[verb] > 0 or handle in self._made:
                (self._made.add if verbs[verb] > 0 else self._made.remove)(handle)
                self.live[name.removeprefix(verb) if "Mem" not in verb else "Memory"] += verbs[verb]
            return result

        return counted if verb else function


class Refusing(Wrapper):
    """Refuses the next `refusals` allocations."""

    def __init__(self, refusals):
        self.refusals = refusals

    def vkAllocateMemory(self, *arguments):
        self.refusals -= 1
        if self.refusals >= 0:
            return vk.VK_ERROR_OUT_OF_DEVICE_MEMORY
        return vk.vkAllocateMemory(*arguments)
