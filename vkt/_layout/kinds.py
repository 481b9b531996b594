"""The storage types and memory layouts."""

from __future__ import annotations

from enum import Enum


class _Named(Enum):
    """An enum whose members can also be given by name, in any letter case."""

    @classmethod
    def _missing_(cls, value: object) -> _Named:
        if isinstance(value, str) and value.upper() in cls.__members__:
            return cls[value.upper()]
        known = ", ".join(name.lower() for name in cls.__members__)
        raise ValueError(f"unknown {cls.__name__} {value!r}; the known ones are {known}")

    def __repr__(self) -> str:
        return str(self)


class StorageType(_Named):
    """What holds a tensor's elements."""

    __module__ = "vkt"

    BUFFER = "buffer"
    TEXTURE_2D = "texture_2d"
    TEXTURE_3D = "texture_3d"


class MemoryLayout(_Named):
    """Which of the dimensions …N, C, H, W has its neighbours next to each other in memory."""

    __module__ = "vkt"

    WIDTH_PACKED = "width_packed"
    HEIGHT_PACKED = "height_packed"
    CHANNELS_PACKED = "channels_packed"
    CONTIGUOUS = WIDTH_PACKED
    CHANNELS_LAST = CHANNELS_PACKED


# In the order in which a view that is dense in several is named.
LAYOUTS = MemoryLayout.WIDTH_PACKED, MemoryLayout.CHANNELS_PACKED, MemoryLayout.HEIGHT_PACKED

# The packed dimension, counted from the right.
PACKED_AXIS = {
    MemoryLayout.WIDTH_PACKED: 0,
    MemoryLayout.HEIGHT_PACKED: 1,
    MemoryLayout.CHANNELS_PACKED: 2,
}
