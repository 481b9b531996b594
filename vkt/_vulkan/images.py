"""Images: their creation, their deferred destruction, and the transfer commands for them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from enum import IntEnum
from typing import NamedTuple

from .api import Handle, array, check, create, destroy, number_of, struct, vk
from .deletion import DeletionQueue, Objects
from .instance import name_object
from .memory import Span
from .stream import ACCESSES

_COLOR = 1  # VK_IMAGE_ASPECT_COLOR_BIT
_ORIGIN = (0, 0, 0)
_UNDEFINED, _GENERAL, _SOURCE, _TARGET = 0, 1, 6, 7  # VkImageLayout; the last two for transfers
_TRANSFERS, SAMPLED, STORAGE = 1 | 2, 4, 8  # VkImageUsageFlagBits


class ViewType(IntEnum):
    """VkImageViewType."""

    FLAT = 1
    VOLUME = 2
    CUBE = 3
    ARRAY = 5
    CUBE_ARRAY = 6


class Texel(NamedTuple):
    lanes: int
    bits: int  # of each
    numeric: str  # UINT, SINT, SFLOAT, UNORM or SNORM

    @property
    def format(self) -> int:
        """Its VkFormat."""
        components = "".join(f"{letter}{self.bits}" for letter in "RGBA"[: self.lanes])
        return int(getattr(vk, f"VK_FORMAT_{components}_{self.numeric}"))


class Image(NamedTuple):
    """A `VkImage`, or one of its mip levels. Those share the span, and so the barriers."""

    handle: Handle
    view: Handle  # unsigned, which keeps every bit
    span: Span
    extents: tuple[int, int, int]  # the last counts an array's layers
    view_type: ViewType
    texel: Texel
    levels: range
    other_views: dict[tuple[int, int, int], int]  # by format, usage and type
    objects: Objects  # all handles of the VkImage, for the deletion queue
    holders: list[int]  # 0, 1, …: one for each record that shares the VkImage

    @property
    def layers(self) -> int:
        return self.extents[2] if self.view_type is ViewType.ARRAY else 1

    @property
    def size(self) -> tuple[int, int, int]:
        """The VkExtent3D of a layer."""
        width, height, depth = self.extents
        return width, height, depth // self.layers

    @property
    def subresources(self) -> tuple[int, ...]:
        """Its VkImageSubresourceRange."""
        return _COLOR, self.levels.start, len(self.levels), 0, self.layers

    @property
    def first_level(self) -> tuple[int, ...]:
        """The VkImageSubresourceLayers that transfers take."""
        return _COLOR, self.levels.start, 0, self.layers


class Images:
    """Images stay in the general layout. Callers hold the stream's lock, except to `retire`."""

    def __init__(self, deletion_queue: DeletionQueue, take: Callable[[Handle], Span]) -> None:
        self._device, self._stream = deletion_queue.device, deletion_queue.stream
        self._deletion_queue, self._take = deletion_queue, take

    def create(
        self,
        extents: tuple[int, int, int],
        view_type: ViewType,
        texel: Texel,
        *,
        levels: int = 1,
        cubes: bool = False,
    ) -> Image:
        """Make an image. With `cubes`, an array's layers can also be seen as those."""
        self._deletion_queue.collect()
        layers = extents[2] if view_type is ViewType.ARRAY else 1
        with ExitStack() as undo:
            handle = create(
                "Image",
                self._device,
                flags=vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT
                | vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * cubes,
                imageType=vk.VK_IMAGE_TYPE_3D
                if view_type is ViewType.VOLUME
                else vk.VK_IMAGE_TYPE_2D,
                format=texel.format,
                extent=(*extents[:2], extents[2] // layers),
                mipLevels=levels,
                arrayLayers=layers,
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
            objects = [("Image", handle)]
            image = self._with_view(
                Image(
                    handle, None, span, extents, view_type, texel, range(levels), {}, objects, [0]
                )
            )
            undo.pop_all()
        name_object(self._device, "Image", handle, f"vkt texture of extents {extents}")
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

    def level(self, image: Image, number: int, extents: tuple[int, int, int]) -> Image:
        """Return a mip level, which keeps the image alive until it is retired too."""
        only = range(number, number + 1)
        level = self._with_view(image._replace(extents=extents, levels=only, other_views={}))
        image.holders.append(len(image.holders))
        return level

    def _with_view(self, image: Image) -> Image:
        unsigned = image.texel._replace(numeric="UINT").format
        return image._replace(view=self._create_view(image, unsigned, STORAGE, image.view_type))

    def view(self, image: Image, format_: int, usage: int, view_type: int) -> int:
        """Return the handle, as a number, of a view that lives as long as the image."""
        views, key = image.other_views, (format_, usage, view_type)
        return views.get(key) or views.setdefault(key, number_of(self._create_view(image, *key)))

    def _create_view(self, image: Image, format_: int, usage: int, view_type: int) -> Handle:
        view = create(
            "ImageView",
            self._device,
            # The format need not allow all the uses that the image has.
            pNext=struct("VkImageViewUsageCreateInfo", usage=usage),
            image=image.handle,
            viewType=view_type,
            format=format_,
            subresourceRange=image.subresources,
        )
        image.objects.append(("ImageView", view))
        return view

    def retire(self, image: Image) -> None:
        """Free the memory at once, and destroy the handles once the last command has run."""
        if image.holders.pop() == 0:  # one step, since any thread may come here
            self._deletion_queue.waiting.append((image.span.used, image.objects))
            image.span.free_list.append(image.span)

    def from_buffer(self, target: Image, source: Span, at: int) -> None:
        region = [(source.offset + at, 0, 0, target.first_level, _ORIGIN, target.size)]
        arguments = source.block.buffer, target.handle, _TARGET, 1, region
        layouts = [(target, _TARGET)]
        self._transfer(vk.vkCmdCopyBufferToImage, arguments, target.span, source, layouts)

    def to_buffer(self, target: Span, at: int, source: Image) -> None:
        region = [(target.offset + at, 0, 0, source.first_level, _ORIGIN, source.size)]
        arguments = source.handle, _SOURCE, target.block.buffer, 1, region
        layouts = [(source, _SOURCE)]
        self._transfer(vk.vkCmdCopyImageToBuffer, arguments, target, source.span, layouts)

    def copy(self, target: Image, source: Image) -> None:
        region = [(source.first_level, _ORIGIN, target.first_level, _ORIGIN, source.size)]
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
    }
    each = [
        {
            "image": one.handle,
            "subresourceRange": one.subresources,
            "oldLayout": old,
            "newLayout": new,
        }
        for one, old, new in changes
    ]
    return array("VkImageMemoryBarrier", [same | fields for fields in each])
