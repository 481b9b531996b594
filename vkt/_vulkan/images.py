"""Images: their creation, their delayed destruction, and the transfer commands for them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from .api import Handle, check, create, destroy, struct, vk
from .memory import Span
from .stream import ACCESSES, Stream

_COLOR = 1  # VK_IMAGE_ASPECT_COLOR_BIT
_WHOLE = (_COLOR, 0, 1, 0, 1)  # VkImageSubresourceRange
_LAYER = (_COLOR, 0, 0, 1)  # VkImageSubresourceLayers
_ORIGIN = (0, 0, 0)


class Image(NamedTuple):
    handle: Handle
    view: Handle  # unsigned, which keeps every bit
    span: Span
    extents: tuple[int, int, int]


class Images:
    """All images stay in the general layout. Callers hold the stream's lock, except to `retire`."""

    def __init__(self, device: Handle, stream: Stream, take: Callable[[Handle], Span]) -> None:
        self._device, self._stream, self._take = device, stream, take
        self._retired: deque[tuple[int, Image]] = deque()

    def create(self, extents: tuple[int, int, int], *, flat: bool, bits: int, number: str) -> Image:
        """Make an image of four `bits`-wide lanes; `number` is UINT, SINT or SFLOAT."""
        self.reap()
        lanes = f"VK_FORMAT_R{bits}G{bits}B{bits}A{bits}"
        with ExitStack() as undo:
            handle = create(
                "Image",
                self._device,
                flags=vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT,
                imageType=vk.VK_IMAGE_TYPE_2D if flat else vk.VK_IMAGE_TYPE_3D,
                format=getattr(vk, f"{lanes}_{number}"),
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
            view = create(
                "ImageView",
                self._device,
                image=handle,
                viewType=vk.VK_IMAGE_VIEW_TYPE_2D if flat else vk.VK_IMAGE_VIEW_TYPE_3D,
                format=getattr(vk, f"{lanes}_UINT"),
                subresourceRange=_WHOLE,
            )
            undo.pop_all()
        image = Image(handle, view, span, extents)
        try:
            self._enter_general_layout(image)
        except BaseException:
            self.retire(image)
            raise
        return image

    def _enter_general_layout(self, image: Image) -> None:
        # The barrier also orders the image after whatever had its memory before.
        self._stream.prepare((), ())
        image.span.used = image.span.written = self._stream.epoch
        self._stream.barrier(
            struct(
                "VkImageMemoryBarrier",
                srcAccessMask=ACCESSES,
                dstAccessMask=ACCESSES,
                oldLayout=vk.VK_IMAGE_LAYOUT_UNDEFINED,
                newLayout=vk.VK_IMAGE_LAYOUT_GENERAL,
                srcQueueFamilyIndex=0xFFFFFFFF,  # VK_QUEUE_FAMILY_IGNORED
                dstQueueFamilyIndex=0xFFFFFFFF,
                image=image.handle,
                subresourceRange=_WHOLE,
            )
        )
        self._stream.recorded(0)

    def retire(self, image: Image) -> None:
        """Let the memory go at once, and the handles once the last command has run."""
        self._retired.append((image.span.used, image))
        image.span.home.append(image.span)

    def reap(self) -> None:
        while self._retired and self._stream.finished(self._retired[0][0]):
            _, image = self._retired.popleft()
            destroy("ImageView", self._device, image.view)
            destroy("Image", self._device, image.handle)

    def from_buffer(self, target: Image, source: Span, at: int) -> None:
        commands = self._stream.prepare((target.span,), (source,))
        region = [(source.offset + at, 0, 0, _LAYER, _ORIGIN, target.extents)]
        layout = vk.VK_IMAGE_LAYOUT_GENERAL
        vk.vkCmdCopyBufferToImage(commands, source.block.buffer, target.handle, layout, 1, region)
        self._copied(target)

    def to_buffer(self, target: Span, at: int, source: Image) -> None:
        commands = self._stream.prepare((target,), (source.span,))
        region = [(target.offset + at, 0, 0, _LAYER, _ORIGIN, source.extents)]
        layout = vk.VK_IMAGE_LAYOUT_GENERAL
        vk.vkCmdCopyImageToBuffer(commands, source.handle, layout, target.block.buffer, 1, region)
        self._copied(source)

    def copy(self, target: Image, source: Image) -> None:
        commands = self._stream.prepare((target.span,), (source.span,))
        region = [(_LAYER, _ORIGIN, _LAYER, _ORIGIN, source.extents)]
        layout = vk.VK_IMAGE_LAYOUT_GENERAL
        vk.vkCmdCopyImage(commands, source.handle, layout, target.handle, layout, 1, region)
        self._copied(source)

    def _copied(self, image: Image) -> None:
        self._stream.copies += 1
        self._stream.recorded(2 * image.span.size)
