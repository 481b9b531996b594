"""Under `VKT_DEBUG`, fresh memory holds all ones: NaN in every float type.

Callers hold the stream's lock.
"""

from __future__ import annotations

import numpy as np

from .api import struct, vk
from .images import Image
from .memory import Span
from .stream import Stream

_MAX_BYTES = 64 << 20  # of a buffer, so that a huge one stays quick to make


def poison_buffer(stream: Stream, span: Span) -> None:
    size, host = min(span.size, _MAX_BYTES) & -4, span.block.host
    if host is not None and stream.finished(span.used):
        np.ndarray(size, np.uint8, host, span.offset).fill(255)
    else:
        stream.fill_uncounted(span, size, 2**32 - 1)


def poison_image(stream: Stream, image: Image) -> None:
    _, bits, numeric = image.texel
    lane = 2 ** (bits if numeric == "UINT" else 32) - 1
    color = struct("VkClearColorValue", uint32=[lane] * 4)
    with stream.uncounted(image.span) as commands:
        vk.vkCmdClearColorImage(
            commands, image.handle, vk.VK_IMAGE_LAYOUT_GENERAL, color, 1, [image.subresources]
        )
