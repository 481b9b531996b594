"""Sets pictures side by side, and finds how far to reduce or enlarge them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import ceil, prod, sqrt

import numpy as np

from ..._dtypes import Array

_GAP, _BACKGROUND = 2, (70, 90, 120, 255)  # which no grey picture has
_COMFORTABLE = 512  # pixels, up to which small pictures are enlarged
_MOST_PIXELS = 1 << 30


class Grid:
    """The cells for arrays of shapes (..., H, W, C), in row-major order."""

    def __init__(self, shapes: Sequence[tuple[int, ...]], columns: int | None) -> None:
        batches = [shape[:-3] for shape in shapes]
        self._count = sum(map(prod, batches))
        self._columns = min(columns or _columns_for(batches, self._count), self._count)
        rows = -(-self._count // self._columns)
        self._heights, self._widths = np.zeros(rows, np.int64), np.zeros(self._columns, np.int64)
        start = 0
        for *batch, height, width, _ in shapes:
            end = start + prod(batch)
            in_rows = slice(start // self._columns, (end - 1) // self._columns + 1)
            in_columns = np.arange(start, min(end, start + self._columns)) % self._columns
            self._heights[in_rows] = np.maximum(self._heights[in_rows], height)
            self._widths[in_columns] = np.maximum(self._widths[in_columns], width)
            start = end

    def _edges(self, factor: int, zoom: int) -> list[Array]:
        """Return where each row and each column starts, and where one more would."""
        sizes = (-(-each // factor) * zoom + _GAP for each in (self._heights, self._widths))
        return [np.append(0, np.cumsum(each)) for each in sizes]

    def _extent(self, factor: int, zoom: int = 1) -> int:
        return max(int(edges[-1]) for edges in self._edges(factor, zoom)) - _GAP

    def factor(self, max_size: int | None) -> int:
        """Return the least number of elements, each way, that must become one pixel."""
        if max_size is None:
            return 1
        low, high = 1, int(max(self._heights.max(), self._widths.max()))
        if self._extent(high) > max_size:
            raise ValueError(
                f"{self._count:,} pictures in {self._columns:,} columns do not fit in "
                f"max_size={max_size}; index some of them, or change columns"
            )
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self._extent(middle) > max_size else (low, middle)
        return low

    def zoom(self, factor: int, max_size: int | None) -> int:
        most, zoom = min(_COMFORTABLE, max_size or _COMFORTABLE), 1
        while self._extent(factor, zoom + 1) <= most:
            zoom += 1
        return zoom

    def assemble(self, tiles: Iterable[Array], factor: int, zoom: int) -> Array:
        tops, lefts = self._edges(factor, min(zoom, _MOST_PIXELS))
        height, width = int(tops[-1]) - _GAP, int(lefts[-1]) - _GAP
        if height * width > _MOST_PIXELS:
            raise ValueError(f"{width:,} x {height:,} pixels are too many; lower zoom or max_size")
        pixels = np.full((height, width, 4), _BACKGROUND, np.uint8)
        for k, tile in enumerate(tiles):
            row, column = divmod(k, self._columns)
            tile = tile.repeat(zoom, 0).repeat(zoom, 1)
            pixels[tops[row] :, lefts[column] :][: tile.shape[0], : tile.shape[1]] = tile
        return pixels


def _columns_for(batches: Sequence[tuple[int, ...]], count: int) -> int:
    """Keep the rows that several leading axes make, and else aim at a square."""
    axes = [size for size in (len(batches), *batches[0]) if size > 1]
    if len(axes) > 1 and len(set(batches)) == 1:
        return axes[-1]
    return count if count <= 3 else ceil(sqrt(count))
