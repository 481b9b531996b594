"""A command buffer, with the descriptor sets that live as long as its commands."""

from __future__ import annotations

from collections.abc import Sequence

from .api import Handle, array, check, create, destroy, ffi, struct, vk

_SETS_PER_POOL = 64
_IMAGES_PER_POOL = 4 * _SETS_PER_POOL


class Batch:
    def __init__(self, device: Handle, queue_family: int | None) -> None:
        self.epoch = 0  # what the timeline reads once this batch has run
        self._device = device
        self._pool = create(
            "CommandPool",
            device,
            flags=vk.VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
            queueFamilyIndex=queue_family,
        )
        self.buffers = ffi.new("VkCommandBuffer[1]")
        info = struct("VkCommandBufferAllocateInfo", commandPool=self._pool, commandBufferCount=1)
        check(vk.vkAllocateCommandBuffers(device, info, self.buffers), "vkAllocateCommandBuffers")
        self._begin = struct(
            "VkCommandBufferBeginInfo", flags=vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
        )
        self._descriptor_pools: list[Handle] = []
        self._sets = 0

    def begin(self) -> Handle:
        """Forget the finished commands, and return the command buffer ready for new ones."""
        check(vk.vkResetCommandPool(self._device, self._pool, 0), "vkResetCommandPool")
        for pool in self._descriptor_pools[: -(-self._sets // _SETS_PER_POOL)]:
            vk.vkResetDescriptorPool(self._device, pool, 0)
        self._sets = 0
        check(vk.vkBeginCommandBuffer(self.buffers[0], self._begin), "vkBeginCommandBuffer")
        return self.buffers[0]

    def destroy(self) -> None:
        for pool in self._descriptor_pools:
            destroy("DescriptorPool", self._device, pool)
        destroy("CommandPool", self._device, self._pool)

    def describe(self, layout: Handle, views: Sequence[Handle]) -> Handle:
        """Return a set, as an array of one, that has these storage images as its bindings."""
        kind = vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
        number = self._sets // _SETS_PER_POOL
        if number == len(self._descriptor_pools):
            sizes = struct("VkDescriptorPoolSize", type=kind, descriptorCount=_IMAGES_PER_POOL)
            self._descriptor_pools.append(
                create(
                    "DescriptorPool",
                    self._device,
                    maxSets=_SETS_PER_POOL,
                    poolSizeCount=1,
                    pPoolSizes=sizes,
                )
            )
        self._sets += 1
        sets = ffi.new("VkDescriptorSet[1]")
        info = struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=self._descriptor_pools[number],
            descriptorSetCount=1,
            pSetLayouts=array("VkDescriptorSetLayout", [layout]),
        )
        check(vk.vkAllocateDescriptorSets(self._device, info, sets), "vkAllocateDescriptorSets")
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
