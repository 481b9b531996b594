"""Images: their creation, their delayed destruction, and the transfer commands for them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from .api import Handle, check, create, destroy, number_of, struct, vk
from .instance import name_object
from .memory import Span
from .stream import ACCESSES, Stream

_COLOR = 1  # VK_IMAGE_ASPECT_COLOR_BIT
WHOLE = (_COLOR, 0, 1, 0, 1)  # VkImageSubresourceRange
_LAYER = (_COLOR, 0, 0, 1)  # VkImageSubresourceLayers
_ORIGIN = (0, 0, 0)
_UNDEFINED, _GENERAL, _SOURCE, _TARGET = 0, 1, 6, 7  # VkImageLayout; the last two for transfers
SAMPLED, STORAGE = 4, 8  # VkImageUsageFlagBits


def texel_format(bits: int, number: str) -> int:
    """Return the VkFormat of four lanes; `number` is UINT, SINT, SFLOAT, UNORM or SNORM."""
    return int(getattr(vk, f"VK_FORMAT_R{bits}G{bits}B{bits}A{bits}_{number}"))


class Image(NamedTuple):
    handle: Handle
    view: Handle  # unsigned, which keeps every bit
    span: Span
    extents: tuple[int, int, int]
    flat: bool
    other_views: dict[tuple[int, int], Handle]  # by format and usage


class Images:
    """Images rest in the general layout. Callers hold the stream's lock, except to `retire`."""

    def __init__(self, device: Handle, stream: Stream, take: Callable[[Handle], Span]) -> None:
        self._device, self._stream, self._take = device, stream, take
        self._retired: deque[tuple[int, Image]] = deque()

    def create(self, extents: tuple[int, int, int], *, flat: bool, bits: int, number: str) -> Image:
        """Make an image of four `bits`-wide lanes; `number` is UINT, SINT or SFLOAT."""
        self.reap()
        with ExitStack() as undo:
            handle = create(
                "Image",
                self._device,
                flags=vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
                imageType=vk.VK_IMAGE_TYPE_2D if flat else vk.VK_IMAGE_TYPE_3D,
                format=texel_format(bits, number),
                extent=extents,
                mipLevels=1,
                arrayLayers=1,
                samples=vk.VK_SAMPLE_COUNT_1_BIT,
                usage=vk.VK_IMAGE_USAGE_STORAGE_BIT
                | vk.VK_IMAGE_USAGE_SAMPLED_BIT
                | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
                | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
            )
            undo.callback(destroy, "Image", self._device, handle)
            needs = struct("VkMemoryRequirements")
            vk.vkGetImageMemoryRequirements(self._device, handle, needs)
            span = self._take(needs)
            undo.callback(span.home.append, span)
            result = vk.vkBindImageMemory(self._device, handle, span.block.memory, span.offset)
            check(result, "vkBindImageMemory")
            view = self._create_view(handle, flat, texel_format(bits, "UINT"), STORAGE)
            undo.pop_all()
        name_object(self._device, "Image", handle, f"vkt texture of extents {extents}")
        image = Image(handle, view, span, extents, flat, {})
        try:
            self._change_layout(image, _UNDEFINED, _GENERAL)
            self._stream.recorded(0)
        except BaseException:
            self.retire(image)
            raise
        return image

    def view(self, image: Image, format_: int, usage: int) -> int:
        """Return the handle, as a number, of a view that lives as long as the image."""
        views, key = image.other_views, (format_, usage)
        if key not in views:
            views[key] = self._create_view(image.handle, image.flat, format_, usage)
        return number_of(views[key])

    def _create_view(self, image: Handle, flat: bool, format_: int, usage: int) -> Handle:
        return create(
            "ImageView",
            self._device,
            # The format need not allow all the uses that the image has.
            pNext=struct("VkImageViewUsageCreateInfo", usage=usage),
            image=image,
            viewType=vk.VK_IMAGE_VIEW_TYPE_2D if flat else vk.VK_IMAGE_VIEW_TYPE_3D,
            format=format_,
            subresourceRange=WHOLE,
        )

    def _change_layout(self, image: Image, old: int, new: int) -> None:
        # This writes the image, so its barrier also orders it after all that used the memory.
        self._stream.prepare((), ())
        image.span.used = image.span.written = self._stream.epoch
        self._stream.barrier(
            struct(
                "VkImageMemoryBarrier",
                srcAccessMask=ACCESSES,
                dstAccessMask=ACCESSES,
                oldLayout=old,
                newLayout=new,
                srcQueueFamilyIndex=0xFFFFFFFF,  # VK_QUEUE_FAMILY_IGNORED
                dstQueueFamilyIndex=0xFFFFFFFF,
                image=image.handle,
                subresourceRange=WHOLE,
            )
        )

    def retire(self, image: Image) -> None:
        """Let the memory go at once, and the handles once the last command has run."""
        self._retired.append((image.span.used, image))
        image.span.home.append(image.span)

    def reap(self) -> None:
        while self._retired and self._stream.finished(self._retired[0][0]):
            _, image = self._retired.popleft()
            for view in image.view, *image.other_views.values():
                destroy("ImageView", self._device, view)
            destroy("Image", self._device, image.handle)

    def from_buffer(self, target: Image, source: Span, at: int) -> None:
        region = [(source.offset + at, 0, 0, _LAYER, _ORIGIN, target.extents)]
        with self._transfer(target.span, source, [(target, _TARGET)]) as commands:
            vk.vkCmdCopyBufferToImage(
                commands, source.block.buffer, target.handle, _TARGET, 1, region
            )

    def to_buffer(self, target: Span, at: int, source: Image) -> None:
        region = [(target.offset + at, 0, 0, _LAYER, _ORIGIN, source.extents)]
        with self._transfer(target, source.span, [(source, _SOURCE)]) as commands:
            vk.vkCmdCopyImageToBuffer(
                commands, source.handle, _SOURCE, target.block.buffer, 1, region
            )

    def copy(self, target: Image, source: Image) -> None:
        region = [(_LAYER, _ORIGIN, _LAYER, _ORIGIN, source.extents)]
        layouts = [(target, _TARGET), (source, _SOURCE)]
        with self._transfer(target.span, source.span, layouts) as commands:
            vk.vkCmdCopyImage(commands, source.handle, _SOURCE, target.handle, _TARGET, 1, region)

    @contextmanager
    def _transfer(
        self, written: Span, read: Span, layouts: list[tuple[Image, int]]
    ) -> Iterator[Handle]:
        """Give the command buffer, with the images in their best layouts for one transfer."""
        with ExitStack() as restore:
            for image, layout in layouts:
                self._change_layout(image, _GENERAL, layout)
                restore.callback(self._change_layout, image, layout, _GENERAL)
            yield self._stream.prepare((written,), (read,))
        self._stream.copies += 1
        self._stream.recorded(2 * layouts[0][0].span.size)
