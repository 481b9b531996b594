"""Advanced indexing: which axes a key's arrays choose along, and where their shape goes.

An array here is anything with a `shape` and a `dtype`. Its values are never read.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from .geometry import MAX_RANK, Geometry, Sizes, check_countable
from .indexing import is_array_index
from .views import broadcast, broadcast_sizes, part


class ArrayIndex(NamedTuple):
    """An array of a key, and the axes that it indexes: one, or several as a mask does."""

    array: Any
    axis: int  # the first of them
    sizes: Sizes
    strides: Sizes


class ArrayKey(NamedTuple):
    """A key, applied but for its arrays. `rest` is the view that they would select if all 0."""

    arrays: tuple[ArrayIndex, ...]
    rest: Geometry
    at: int  # how many axes of `rest` come before the arrays' shape

    def table(self, shape: Sizes) -> Geometry:
        """Return `rest` in the result's shape, given the one that the arrays broadcast to."""
        table = self.around(Geometry(shape, (0,) * len(shape)))
        if (rank := len(table.sizes)) > MAX_RANK:
            raise IndexError(f"the result would have {rank} dimensions; the most is {MAX_RANK}")
        check_countable(table.sizes)
        return table

    def around(self, inner: Geometry) -> Geometry:
        """Return `rest` with more axes where the arrays' shape goes."""
        (sizes, strides, offset, packing), at = self.rest, self.at
        sizes, strides = (
            (*old[:at], *new, *old[at:])
            for old, new in ((sizes, inner.sizes), (strides, inner.strides))
        )
        return Geometry(sizes, strides, offset, packing)

    def spread(self, array: Geometry) -> Geometry:
        """Return an array of the arrays' shape, repeated along the axes of `rest`."""
        ones = len(self.rest.sizes) - self.at
        padded = array._replace(
            sizes=array.sizes + (1,) * ones, strides=array.strides + (0,) * ones
        )
        return broadcast(padded, self.around(array).sizes)


def is_mask(array: Any) -> bool:
    return bool(array.dtype.kind == "b")


def read_key(geometry: Geometry, key: tuple[Any, ...]) -> ArrayKey:
    """Read a key whose lists and bools have been made arrays. It holds at least one array."""
    widths = _widths(key, len(geometry.sizes))
    basic: list[Any] = []
    arrays: list[ArrayIndex] = []
    picked: list[int] = []  # the axes of the basic view that arrays index
    advanced: list[tuple[int, int]] = []  # of each array and integer: its index in key and view
    axis = view_axis = 0
    for number, (item, width) in enumerate(zip(key, widths, strict=True)):
        if is_array_index(item):
            axes = slice(axis, axis + width)
            arrays.append(ArrayIndex(item, axis, geometry.sizes[axes], geometry.strides[axes]))
            advanced.append((number, view_axis))
            basic += [slice(None)] * width
            picked += range(view_axis, view_axis + width)
            view_axis += width
        else:
            basic.append(item)
            if item is None or item is Ellipsis or type(item) is slice:
                view_axis += 1 if item is None else width
            else:
                advanced.append((number, view_axis))
        axis += width
    view = part(geometry, tuple(basic))
    for index in arrays:
        _check_mask_fits(index)
    kept = [i for i in range(len(view.sizes)) if i not in picked]
    sizes, strides = (tuple(values[i] for i in kept) for values in (view.sizes, view.strides))
    # The arrays' shape takes their place if they and the integers are neighbours, else the front.
    (first, at), (last, _) = advanced[0], advanced[-1]
    together = last - first + 1 == len(advanced)
    return ArrayKey(tuple(arrays), view._replace(sizes=sizes, strides=strides), at * together)


def _widths(key: tuple[Any, ...], rank: int) -> list[int]:
    """Return how many axes each item of a key indexes."""
    widths = []
    for item in key:
        if not is_array_index(item):
            widths.append(int(item is not None and item is not Ellipsis))
        elif item.dtype.kind in "biu":
            widths.append(len(item.shape) if is_mask(item) else 1)
        else:
            raise IndexError(
                f"arrays used as indices must be of integer or boolean type, not {item.dtype}"
            )
    if (used := sum(widths)) > rank:
        raise IndexError(
            f"too many indices for array: array is {rank}-dimensional, but {used} were indexed"
        )
    return [rank - used if item is Ellipsis else n for item, n in zip(key, widths, strict=True)]


def _check_mask_fits(index: ArrayIndex) -> None:
    if not is_mask(index.array):
        return
    for axis, (size, given) in enumerate(
        zip(index.sizes, index.array.shape, strict=True), index.axis
    ):
        if given not in (size, 0):
            raise IndexError(
                f"boolean index did not match indexed array along axis {axis}; size of axis is "
                f"{size} but size of corresponding boolean axis is {given}"
            )


def common_shape(*shapes: Sizes) -> Sizes:
    """Return the shape that index arrays broadcast to."""
    try:
        return shapes[0] if len(shapes) == 1 else broadcast_sizes(*shapes)
    except ValueError:
        raise IndexError(
            "shape mismatch: indexing arrays could not be broadcast together with shapes "
            + " ".join(map(str, shapes))
        ) from None


def out_of_bounds(index: int, axis: int, size: int) -> str:
    return f"index {index} is out of bounds for axis {axis} with size {size}"
