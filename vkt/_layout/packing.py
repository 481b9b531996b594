"""How a texture's elements sit in its texels."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from .kinds import PACKED_AXIS, MemoryLayout, StorageType

LANES = 4  # the most components of a texel, and the default
COMPONENTS = {1: "r", 2: "rg", 4: "rgba"}  # as the names of formats have them


class Packing(NamedTuple):
    """The map from the row-major order of the tensor that an image was made for to its texels."""

    storage_type: StorageType
    layout: MemoryLayout
    whcn: tuple[int, int, int, int]
    lanes: int = LANES

    @classmethod
    def of(
        cls,
        sizes: tuple[int, ...],
        storage_type: StorageType,
        layout: MemoryLayout,
        lanes: int = LANES,
    ) -> Packing:
        *batch, c, h, w = (1, 1, 1, *sizes)
        return cls(storage_type, layout, (w, h, c, prod(batch)), lanes)

    @property
    def axis(self) -> int:
        """The packed dimension's index in `whcn`. With one lane, all layouts are the same."""
        return PACKED_AXIS[self.layout] if self.lanes > 1 else 0

    @property
    def packed_size(self) -> int:
        return self.whcn[self.axis]

    @property
    def packed_stride(self) -> int:
        """The distance, in row-major order, between neighbouring lanes of a texel."""
        return prod(self.whcn[: self.axis])

    @property
    def texels(self) -> tuple[int, ...]:
        """`whcn` with the packed dimension counted in texels."""
        return tuple(-(-n // self.lanes) if i == self.axis else n for i, n in enumerate(self.whcn))

    @property
    def extents(self) -> tuple[int, int, int]:
        x, y, c, n = self.texels
        if self.storage_type is StorageType.TEXTURE_2D:
            return x, y * c * n, 1
        return x, y, c * n

    def image_order(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return sizes and strides that visit the lanes in the order of the image's bytes.

        They visit padding too, unless the packed size is a multiple of `lanes`.
        """
        strides = [prod(self.whcn[:i]) * (self.lanes if i == self.axis else 1) for i in range(4)]
        return (*self.texels[::-1], self.lanes), (*strides[::-1], self.packed_stride)
