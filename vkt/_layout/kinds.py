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
    """What holds a tensor's elements.

    Every `storage_type=` also takes a member's name, in any letter case. A texture holds real
    dtypes of up to 4 bytes, `texel_components` elements to a texel: four by default.

    Attributes:
        BUFFER: A range of a `VkBuffer`, which is the default.
        TEXTURE_2D: A 2-D image, which stacks the depth slices of the 3-D one.
        TEXTURE_3D: A 3-D image.
        TEXTURE_2D_ARRAY: A 2-D image with a layer for each depth slice. Six square ones are a cube.

    Examples:
        >>> vkt.zeros((2, 3), storage_type="texture_2d").storage_type
        StorageType.TEXTURE_2D
    """

    BUFFER = "buffer"
    TEXTURE_2D = "texture_2d"
    TEXTURE_3D = "texture_3d"
    TEXTURE_2D_ARRAY = "texture_2d_array"


class MemoryLayout(_Named):
    """Which of the dimensions …N, C, H, W has its neighbours next to each other in memory.

    Dimensions count from the right. In a buffer the packed one has stride 1, and the others keep
    their order. In a texture, neighbours along the packed one share a texel. Every
    `memory_layout=` also takes a member's name, in any letter case.

    Attributes:
        WIDTH_PACKED: Row-major. It is the default, but for textures of three or more dimensions.
        HEIGHT_PACKED: The last two dimensions are column-major.
        CHANNELS_PACKED: NHWC in a buffer, and the default for those textures.
        CONTIGUOUS: Another name for `WIDTH_PACKED`.
        CHANNELS_LAST: Another name for `CHANNELS_PACKED`.

    Examples:
        >>> vkt.zeros((2, 3, 4, 5), memory_layout=vkt.MemoryLayout.CHANNELS_PACKED).strides
        (60, 1, 15, 3)
    """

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
