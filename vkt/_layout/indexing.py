"""Basic indexing: integers, slices, new axes and the ellipsis."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from operator import index
from typing import Any

from .geometry import MAX_RANK, Geometry, Sizes

_new = tuple.__new__  # a NamedTuple's own constructor doubles the cost of a view


def is_array_index(item: object) -> bool:
    """Tell whether NumPy would read this part of a key as an integer array or a mask."""
    if isinstance(item, (bool, list, tuple, range)):
        return True
    kind = getattr(getattr(item, "dtype", None), "kind", None)
    return kind is not None and (kind == "b" or hasattr(item, "__len__"))


def select(geometry: Geometry, key: Any) -> Geometry | None:
    """Return the view that `key` selects, or None where the key holds an array or a mask."""
    old_sizes, old_strides, offset, packing = geometry
    if type(key) is not tuple:
        key = key if isinstance(key, tuple) else (key,)
    rank = len(old_sizes)
    sizes: Sizes = ()
    strides: Sizes = ()
    axis = 0
    for item in key:
        if type(item) is slice:
            if axis >= rank:
                raise _too_many(rank, key)
            start, stop, step = item.indices(old_sizes[axis])
            size = (stop - start + step - (1 if step > 0 else -1)) // step
            stride = old_strides[axis]
            if size > 0:
                offset += start * stride
                sizes += (size,)
                strides += (stride * step,)
            else:
                sizes += (0,)
                strides += (stride,)
            axis += 1
        elif item is None:
            sizes += (1,)
            strides += (0,)
        elif item is Ellipsis:
            if any(map(is_array_index, key)):
                return None
            if sum(other is Ellipsis for other in key) > 1:
                raise IndexError("an index can only have a single ellipsis ('...')")
            end = axis + max(rank - _indexed(key), 0)
            sizes += old_sizes[axis:end]
            strides += old_strides[axis:end]
            axis = end
        else:
            if type(item) is not int:
                if is_array_index(item):
                    return None
                item = _as_integer(item)
            if axis >= rank:
                raise _too_many(rank, key)
            size = old_sizes[axis]
            if not -size <= item < size:
                raise IndexError(f"index {item} is out of bounds for axis {axis} with size {size}")
            offset += item % size * old_strides[axis]
            axis += 1
    if axis < rank:
        sizes += old_sizes[axis:]
        strides += old_strides[axis:]
    if len(sizes) > MAX_RANK:
        raise IndexError(f"the result would have {len(sizes)} dimensions; the most is {MAX_RANK}")
    return _new(Geometry, (sizes, strides, offset, packing))


def _indexed(key: tuple[Any, ...]) -> int:
    return sum(item is not None and item is not Ellipsis for item in key)


def _too_many(rank: int, key: tuple[Any, ...]) -> IndexError:
    return IndexError(
        f"too many indices for array: array is {rank}-dimensional, but {_indexed(key)} were indexed"
    )


def _as_integer(item: Any) -> int:
    try:
        return index(item)
    except TypeError:
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), None and integer or boolean arrays "
            f"are valid indices, not {item!r}"
        ) from None


def slabs(sizes: Sizes, most: int) -> Iterator[tuple[Any, ...]]:
    """Yield keys that cut a shape, in row-major order, into runs of at most `most` elements."""
    axis, inner = len(sizes), 1
    while axis and inner * sizes[axis - 1] <= most:
        axis -= 1
        inner *= sizes[axis]
    if not axis:
        yield (...,)
        return
    step = most // inner
    for outer in product(*map(range, sizes[: axis - 1])):
        for start in range(0, sizes[axis - 1], step):
            yield (*outer, slice(start, start + step))
