"""Images: their creation, their deferred destruction, and the transfer commands for them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from .api import Handle, array, check, create, destroy, number_of, struct, vk
from .deletion import DeletionQueue, Objects
from .instance import name_object
from .memory import Span
from .stream import ACCESSES

_COLOR = 1  # VK_IMAGE_ASPECT_COLOR_BIT
WHOLE = (_COLOR, 0, 1, 0, 1)  # VkImageSubresourceRange
_LAYER = (_COLOR, 0, 0, 1)  # VkImageSubresourceLayers
_ORIGIN = (0, 0, 0)
_UNDEFINED, _GENERAL, _SOURCE, _TARGET = 0, 1, 6, 7  # VkImageLayout; the last two for transfers
_TRANSFERS, SAMPLED, STORAGE = 1 | 2, 4, 8  # VkImageUsageFlagBits


def texel_format(bits: int, numeric: str) -> int:
    """Return the VkFormat of four lanes; `numeric` is UINT, SINT, SFLOAT, UNORM or SNORM."""
    return int(getattr(vk, f"VK_FORMAT_R{bits}G{bits}B{bits}A{bits}_{numeric}"))


class Image(NamedTuple):
    handle: Handle
    view: Handle  # unsigned, which keeps every bit
    span: Span
    extents: tuple[int, int, int]
    is_2d: bool
    other_views: dict[tuple[int, int], Handle]  # by format and usage
    objects: Objects  # all of these handles, for the deletion queue


class Images:
    """Images stay in the general layout. Callers hold the stream's lock, except to `retire`."""

    def __init__(self, deletion_queue: DeletionQueue, take: Callable[[Handle], Span]) -> None:
        self._device, self._stream = deletion_queue.device, deletion_queue.stream
        self._deletion_queue, self._take = deletion_queue, take

    def create(
        self, extents: tuple[int, int, int], *, is_2d: bool, bits: int, numeric: str
    ) -> Image:
        """Make an image of four `bits`-wide lanes; `numeric` is UINT, SINT or SFLOAT."""
        self._deletion_queue.collect()
        with ExitStack() as undo:
            handle = create(
                "Image",
                self._device,
                flags=vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
                imageType=vk.VK_IMAGE_TYPE_2D if is_2d else vk.VK_IMAGE_TYPE_3D,
                format=texel_format(bits, numeric),
                extent=extents,
                mipLevels=1,
                arrayLayers=1,
                samples=vk.VK_SAMPLE_COUNT_1_BIT,
                usage=STORAGE | SAMPLED | _TRANSFERS,
            )
            undo.callback(destroy, "Image", self._device, handle)
            needs = struct("VkMemoryRequirements")
            vk.vkGetImageMemoryRequirements(self._device, handle, needs)
            span = self._take(needs)
            undo.callback(span.free_list.append, span)
            result = vk.vkBindImageMemory(self._device, handle, span.block.memory, span.offset)
            check(result, "vkBindImageMemory")
            view = self._create_view(handle, is_2d, texel_format(bits, "UINT"), STORAGE)
            undo.pop_all()
        name_object(self._device, "Image", handle, f"vkt texture of extents {extents}")
        objects = [("Image", handle), ("ImageView", view)]
        image = Image(handle, view, span, extents, is_2d, {}, objects)
        try:
            # This writes the image, so its barrier also orders it after all that used the memory.
            self._stream.prepare((), ())
            span.used = span.written = self._stream.epoch
            self._stream.barrier(_layout_changes([(image, _UNDEFINED, _GENERAL)]))
            self._stream.recorded(0)
        except BaseException:
            self.retire(image)
            raise
        return image

    def view(self, image: Image, format_: int, usage: int) -> int:
        """Return the handle, as a number, of a view that lives as long as the image."""
        views, key = image.other_views, (format_, usage)
        if key not in views:
            views[key] = self._create_view(image.handle, image.is_2d, format_, usage)
            image.objects.append(("ImageView", views[key]))
        return number_of(views[key])

    def _create_view(self, image: Handle, is_2d: bool, format_: int, usage: int) -> Handle:
        return create(
            "ImageView",
            self._device,
            # The format need not allow all the uses that the image has.
            pNext=struct("VkImageViewUsageCreateInfo", usage=usage),
            image=image,
            viewType=vk.VK_IMAGE_VIEW_TYPE_2D if is_2d else vk.VK_IMAGE_VIEW_TYPE_3D,
            format=format_,
            subresourceRange=WHOLE,
        )

    def retire(self, image: Image) -> None:
        """Free the memory at once, and destroy the handles once the last command has run."""
        self._deletion_queue.waiting.append((image.span.used, image.objects))
        image.span.free_list.append(image.span)

    def from_buffer(self, target: Image, source: Span, at: int) -> None:
        region = [(source.offset + at, 0, 0, _LAYER, _ORIGIN, target.extents)]
        arguments = source.block.buffer, target.handle, _TARGET, 1, region
        layouts = [(target, _TARGET)]
        self._transfer(vk.vkCmdCopyBufferToImage, arguments, target.span, source, layouts)

    def to_buffer(self, target: Span, at: int, source: Image) -> None:
        region = [(target.offset + at, 0, 0, _LAYER, _ORIGIN, source.extents)]
        arguments = source.handle, _SOURCE, target.block.buffer, 1, region
        layouts = [(source, _SOURCE)]
        self._transfer(vk.vkCmdCopyImageToBuffer, arguments, target, source.span, layouts)

    def copy(self, target: Image, source: Image) -> None:
        region = [(_LAYER, _ORIGIN, _LAYER, _ORIGIN, source.extents)]
        arguments = source.handle, _SOURCE, target.handle, _TARGET, 1, region
        layouts = [(target, _TARGET), (source, _SOURCE)]
        self._transfer(vk.vkCmdCopyImage, arguments, target.span, source.span, layouts)

    def _transfer(
        self,
        command: Callable[..., None],
        arguments: tuple[object, ...],
        written: Span,
        read: Span,
        layouts: list[tuple[Image, int]],
    ) -> None:
        """Record a transfer between two barriers, with the images in their best layouts for it."""
        stream = self._stream
        commands = stream.prepare((), ())
        barrier = commands, *stream.barrier_arguments[:-2], len(layouts)
        there = _layout_changes([(image, _GENERAL, layout) for image, layout in layouts])
        back = _layout_changes([(image, layout, _GENERAL) for image, layout in layouts])
        read.used = stream.epoch
        for span in written, *(image.span for image, _ in layouts):  # a new layout is a write
            span.used = span.written = stream.epoch
        try:  # Ctrl-C comes just after a call, so it cannot leave an image in another layout
            vk.vkCmdPipelineBarrier(*barrier, there)
            command(commands, *arguments)
        finally:
            stream.epoch += 1
            vk.vkCmdPipelineBarrier(*barrier, back)
        stream.barriers += 2
        stream.copies += 1
        stream.recorded(2 * layouts[0][0].span.size)


def _layout_changes(changes: list[tuple[Image, int, int]]) -> Handle:
    """Return the barriers that take each image from an old layout to a new one."""
    same = {
        "sType": vk.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        "srcAccessMask": ACCESSES,
        "dstAccessMask": ACCESSES,
        "srcQueueFamilyIndex": 0xFFFFFFFF,  # VK_QUEUE_FAMILY_IGNORED
        "dstQueueFamilyIndex": 0xFFFFFFFF,
        "subresourceRange": WHOLE,
    }
    each = [{"image": one.handle, "oldLayout": old, "newLayout": new} for one, old, new in changes]
    return array("VkImageMemoryBarrier", [same | fields for fields in each])
