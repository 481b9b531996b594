"""The cotangent of a storage, of which a view's cotangent is the same view.

It is a sum of pieces, each a tensor for one region. Mostly a storage is written whole and read
whole, and its one piece is then the very tensor that a pullback returned. Pieces are added up in a
buffer only when a view cuts across them, or when they would take more room than it.

Complex numbers are kept as their parts' cotangents, which is the conjugate of what rules see.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from ..._dtypes import DType, complex_of, part_of
from ..._layout.geometry import Geometry, is_row_major, row_major
from ..._layout.views import part
from ..._numpy.creation import zeros
from ..._numpy.ranges import arange
from ..._numpy.unbuffered import sum_by_index
from ..._storage.operand import Operand, scratch
from ..._tensor.tensor import vTensor, wrap
from .regions import (
    arranged,
    as_reals,
    coincide,
    contains,
    hull,
    located,
    meet,
    region_of,
    repeats,
    restored,
)

# Each operation looks at every piece and hole, so there may be only so many.
_MOST_PIECES, _MOST_HOLES = 8, 8
# A view that overlaps itself is added in slices that do not, or past so many by its positions.
_MOST_SLICES = 64


class _Piece:
    """`values` has the region's shape. Unless it is owned, others may hold it, and it is constant.

    So what has been cleared of it is noted in `holes`. An owned one is a row-major buffer.
    """

    __slots__ = ("holes", "is_owned", "region", "values")

    def __init__(self, region: Geometry, values: vTensor, *, is_owned: bool = False) -> None:
        self.region, self.values, self.is_owned = region, values, is_owned
        self.holes: list[Geometry] = []

    def own(self) -> None:
        if not self.is_owned:
            self.values, self.is_owned = _dense_copy(self.values), True
            while self.holes:
                self.at(self.holes.pop()).fill(0)

    def at(self, region: Geometry) -> vTensor:
        """Return the values of a region that it contains. Of an owned piece, that is a view."""
        if coincide(self.region, region):
            same = region.sizes == self.region.sizes
            return self.values if same else self.values.reshape(region.sizes)
        view = located(region, self.region, self.values._operand.geometry)
        if view is None:
            assert not self.is_owned
            self.own()
            return self.at(region)
        return self.values._view(view)


class Cotangent:
    """`frame` is a region in which its pieces are expected to lie."""

    __slots__ = ("frame", "pieces")

    def __init__(self, frame: Geometry) -> None:
        self.frame = frame
        self.pieces: list[_Piece] = []

    def add(self, view: Geometry, values: vTensor) -> None:
        """Add values of a view's shape, and of its dtype. It must not be empty."""
        if values.dtype.kind == "c":
            storage, geometry, dtype = values.conj()._operand
            view, values = (
                as_reals(view),
                wrap(Operand(storage, as_reals(geometry), part_of(dtype))),
            )
        if 0 in view.strides and (broadcast := _broadcast_axes(view)):
            values = values.sum(broadcast, keepdims=True)
            view = view._replace(sizes=values.shape)
        region, values = region_of(view), values._view(arranged(values._operand.geometry, view))
        for each in _apart(region, values) if repeats(region) else [(region, values)]:
            self._add(*each)

    def _add(self, region: Geometry, values: vTensor) -> None:
        for piece in self.pieces:
            if piece.is_owned and contains(piece.region, region):
                target = piece.at(region)
                target += values
                return
            if not piece.holes and coincide(piece.region, region):
                piece.region, piece.values = region, piece.at(region) + values
                return
        self.pieces.append(_Piece(region, values))
        if len(self.pieces) > 1:
            held = sum(piece.region.size for piece in self.pieces)
            if len(self.pieces) > _MOST_PIECES or held > 2 * self.frame.size:
                self._join(self.pieces, self.frame)

    def take(self, view: Geometry, dtype: DType, *, clear: bool) -> vTensor | None:
        """Return the cotangent of a view that does not overlap itself, or None if it is zero."""
        view = as_reals(view) if dtype.kind == "c" else view
        values = self._take(region_of(view), clear)
        if values is None:
            return None
        values = values._view(restored(values._operand.geometry, view))
        return _as_complex(values).conj() if dtype.kind == "c" else values

    def _take(self, region: Geometry, clear: bool) -> vTensor | None:
        met = [piece for piece in self.pieces if meet(piece.region, region)]
        if not met:
            return None
        piece = met[0]
        if len(met) > 1 or not contains(piece.region, region):
            piece = self._join(met, region)
        if any(meet(hole, region) for hole in piece.holes) or len(piece.holes) >= _MOST_HOLES:
            piece.own()
        values = piece.at(region)
        if not clear:
            piece.is_owned = False
        elif coincide(piece.region, region):
            self.pieces.remove(piece)
        elif piece.is_owned:
            values, cleared = _dense_copy(values), values
            cleared.fill(0)
        else:
            piece.holes.append(region)
        return values

    def _join(self, pieces: Sequence[_Piece], wanted: Geometry) -> _Piece:
        """Replace some pieces with their sum, in one that contains the `wanted` region too."""
        others = [piece for piece in self.pieces if piece not in pieces]
        regions = [wanted, *(piece.region for piece in pieces)]
        frames = (*regions, self.frame, hull(regions))
        frame = next(each for each in frames if all(contains(each, x) for x in regions))
        for piece in pieces:
            if piece.holes:
                piece.own()
        total = next((each for each in pieces if coincide(each.region, frame)), None)
        rest = [piece for piece in pieces if piece is not total]
        are_apart = total is None and not any(
            meet(a.region, b.region) for k, a in enumerate(rest) for b in rest[:k]
        )
        if total is None:
            like = rest[0].values
            total = _Piece(frame, wrap(scratch(like._operand, frame.sizes, like.dtype)))
            total.is_owned = True
            if not are_apart or sum(piece.region.size for piece in rest) < frame.size:
                total.values.fill(0)
        total.own()
        for piece in rest:
            target = total.at(piece.region)
            if are_apart:
                target[...] = piece.values
            else:
                target += piece.values
        self.pieces = [*others, total]
        return total


def _broadcast_axes(view: Geometry) -> tuple[int, ...]:
    return tuple(k for k, size in enumerate(view.sizes) if size > 1 and not view.strides[k])


def _dense_copy(values: vTensor) -> vTensor:
    return wrap(scratch(values._operand, values.shape, values.dtype)).copyfrom(values)


def _as_complex(parts: vTensor) -> vTensor:
    geometry = parts._operand.geometry
    if geometry.packing or geometry.offset % 2 or not is_row_major(geometry):
        parts = _dense_copy(parts)
    storage, (sizes, _, offset, _), dtype = parts._operand
    return wrap(
        Operand(storage, row_major(sizes[:-1])._replace(offset=offset // 2), complex_of(dtype))
    )


def _apart(region: Geometry, values: vTensor) -> Iterator[tuple[Geometry, vTensor]]:
    """Turn a region that overlaps itself, as sliding windows do, into some that do not."""
    sizes = [1] * len(region.sizes)
    for axis in sorted(range(len(sizes)), key=lambda axis: -region.sizes[axis]):
        sizes[axis] = region.sizes[axis]
        if repeats(region._replace(sizes=tuple(sizes))):
            sizes[axis] = 1
    if region.size // prod(sizes) <= _MOST_SLICES:
        pairs = zip(sizes, region.sizes, strict=True)
        for key in product(*([slice(None)] if kept == n else range(n) for kept, n in pairs)):
            yield part(region, key), values[key]
        return
    whole, positions = hull([region]), zeros((), "int64", device=values.device)
    for size, step in zip(region.sizes, region.strides, strict=True):
        positions = positions[..., None] + arange(0, size * step, step, device=values.device)
    yield whole, sum_by_index(values.reshape(-1), positions.reshape(-1), size=whole.size)
