"""A command buffer, with the descriptor sets that live as long as its commands."""

from __future__ import annotations

from collections.abc import Sequence

from .._errors import Error
from .api import Handle, array, check, create, destroy, ffi, struct, vk
from .pipelines import DESCRIPTOR_TYPES

_SETS_PER_POOL = 64
_DESCRIPTORS_PER_POOL = 4 * _SETS_PER_POOL


def command_buffer(device: Handle, pool: Handle, level: int) -> Handle:
    """Return a new one, as an array of one."""
    buffers = array("VkCommandBuffer", 1)
    info = struct("VkCommandBufferAllocateInfo", commandPool=pool, commandBufferCount=1)
    info.level = level
    check(vk.vkAllocateCommandBuffers(device, info, buffers), "vkAllocateCommandBuffers")
    return buffers


class Batch:
    def __init__(self, device: Handle, queue_family: int | None) -> None:
        self.epoch = 0  # the timeline semaphore's value once this batch has run
        self.work = 0  # in bytes moved
        self._device = device
        flags = vk.VK_COMMAND_POOL_CREATE_TRANSIENT_BIT
        self._pool = create("CommandPool", device, flags=flags, queueFamilyIndex=queue_family)
        try:
            self.buffers = command_buffer(device, self._pool, vk.VK_COMMAND_BUFFER_LEVEL_PRIMARY)
        except Error:
            destroy("CommandPool", device, self._pool)
            raise
        self._begin = struct(
            "VkCommandBufferBeginInfo", flags=vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
        )
        self._descriptor_pools: list[tuple[Handle, int]] = []  # each with its capacity
        self._pools_used = self._sets_left = self._descriptors_left = 0
        self._request = struct("VkDescriptorSetAllocateInfo")

    def begin(self) -> Handle:
        """Forget the finished commands, and return the command buffer ready for new ones."""
        check(vk.vkResetCommandPool(self._device, self._pool, 0), "vkResetCommandPool")
        for pool, _ in self._descriptor_pools[: self._pools_used]:
            vk.vkResetDescriptorPool(self._device, pool, 0)
        self._pools_used = self._sets_left = 0
        check(vk.vkBeginCommandBuffer(self.buffers[0], self._begin), "vkBeginCommandBuffer")
        return self.buffers[0]

    def destroy(self) -> None:
        for pool, _ in self._descriptor_pools:
            destroy("DescriptorPool", self._device, pool)
        destroy("CommandPool", self._device, self._pool)

    def allocate(self, layouts: Handle, descriptors: int, sets: Handle) -> None:
        """Fill the array `sets` with new ones, which hold `descriptors` in all."""
        count, request = len(sets), self._request
        if count > self._sets_left or descriptors > self._descriptors_left:
            self._next_pool(max(descriptors, _DESCRIPTORS_PER_POOL))
        self._sets_left -= count
        self._descriptors_left -= descriptors
        request.descriptorSetCount, request.pSetLayouts = count, layouts
        if result := vk.vkAllocateDescriptorSets(self._device, request, sets):
            check(result, "vkAllocateDescriptorSets")

    def _next_pool(self, room: int) -> None:
        pools, number = self._descriptor_pools, self._pools_used
        if number == len(pools) or pools[number][1] < room:
            sizes = [(type_, room) for type_ in DESCRIPTOR_TYPES.values()]
            pool = create("DescriptorPool", self._device, maxSets=_SETS_PER_POOL, pPoolSizes=sizes)
            pools.insert(number, (pool, room))
        self._pools_used += 1
        self._request.descriptorPool, self._descriptors_left = pools[number]
        self._sets_left = _SETS_PER_POOL

    def describe(self, layouts: Handle, views: Sequence[Handle]) -> Handle:
        """Return a set, as an array of one, that has these storage images as its bindings."""
        kind = vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
        sets = ffi.new("VkDescriptorSet[1]")
        self.allocate(layouts, len(views), sets)
        for binding, view in enumerate(views):
            image = ffi.new("VkDescriptorImageInfo *", (ffi.NULL, view, vk.VK_IMAGE_LAYOUT_GENERAL))
            write = struct(
                "VkWriteDescriptorSet",
                dstSet=sets[0],
                dstBinding=binding,
                descriptorCount=1,
                descriptorType=kind,
                pImageInfo=image,
            )
            vk.vkUpdateDescriptorSets(self._device, 1, write, 0, ffi.NULL)
        return sets
