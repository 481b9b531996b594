"""The views that need more than geometry: they may copy, or change the dtype."""

from __future__ import annotations

from operator import index
from typing import Any

from .._dtypes import DType
from .._errors import UnsupportedError
from .._layout import views
from .._layout.geometry import (
    Geometry,
    as_integers,
    as_sizes,
    check_countable,
    is_row_major,
    row_major,
)
from .._primitives.copying import contiguous
from .._storage.aliases import root_of
from .._storage.operand import Operand, check_dtype
from .._tracing import tracer
from .options import Order, as_order


def reshaped(operand: Operand, shape: Any, copy: bool | None) -> Operand:
    sizes = views.infer_sizes(shape, operand.geometry.size)
    if not copy and (geometry := views.reshape(operand.geometry, sizes)):
        return operand.seen_as(geometry)
    if copy is not None and not copy:
        raise ValueError(
            f"copy=False, but this view of shape {operand.geometry.sizes} needs a copy "
            f"to take shape {sizes}"
        )
    return contiguous(operand).seen_as(row_major(sizes))


def reshaped_in_order(operand: Operand, shape: Any, order: Order, copy: bool | None) -> Operand:
    if order == "C" or not _goes_by_columns(as_order(order, "C", "CFA"), operand.geometry):
        return reshaped(operand, shape, copy)
    sizes = views.infer_sizes(shape, operand.geometry.size)
    return _transposed(reshaped(_transposed(operand), sizes[::-1], copy))


def raveled(operand: Operand, order: Order, *, copy: bool) -> Operand:
    """Return the elements in one dense row, which is a view if they lie in that order."""
    geometry, letter = operand.geometry, as_order(order, "C")
    if letter == "K":
        operand = operand.seen_as(views.in_memory_order(geometry))
    elif _goes_by_columns(letter, geometry):
        operand = _transposed(operand)
    return reshaped(operand, -1, copy or not is_row_major(operand.geometry))


def _goes_by_columns(order: str, geometry: Geometry) -> bool:
    return order == "F" or (order == "A" and views.is_only_column_major(geometry))


def _transposed(operand: Operand) -> Operand:
    return operand.seen_as(views.reverse_axes(operand.geometry))


def reinterpreted(operand: Operand, dtype: DType) -> Operand:
    storage, geometry, old = operand
    _check_new_dtype(operand, dtype)
    return Operand(storage, views.reinterpret(geometry, old.itemsize, dtype.itemsize), dtype)


def strided(operand: Operand, sizes: Any, strides: Any, offset: Any) -> Operand:
    storage, geometry, dtype = operand
    if geometry.packing:
        raise UnsupportedError("a texture has no strides; use .to(storage_type='buffer') first")
    start = geometry.offset if offset is None else index(offset)
    capacity = storage.buffer_length // dtype.itemsize
    view = views.within(as_sizes(sizes), as_integers(strides, "strides"), start, capacity)
    if view.size and view.bounds[0] * dtype.itemsize < storage._first_byte:
        raise ValueError(
            f"the view reaches outside the shared array, which starts at byte {storage._first_byte}"
        )
    if tracing := tracer():
        (low, high), (least, most) = view.bounds, geometry.bounds
        if offset is not None or low < least or high > most or not geometry.size:
            tracing.pin(root_of(storage))
    return operand.seen_as(view)


def over_bytes(operand: Operand, shape: Any, dtype: DType, byte_offset: Any) -> Operand:
    storage, geometry, old = operand
    _check_new_dtype(operand, dtype)
    if not is_row_major(geometry):
        raise ValueError("create_view needs a row-major tensor; call .contiguous() first")
    view, skip = row_major(as_sizes(shape)), index(byte_offset)
    check_countable(view.sizes)
    wanted, held = view.size * dtype.itemsize, geometry.size * old.itemsize
    if skip < 0 or skip + wanted > held:
        raise ValueError(
            f"shape {view.sizes} of {dtype} takes {wanted} bytes from byte_offset {skip}, "
            f"outside the tensor's {held} bytes"
        )
    offset, misaligned = divmod(geometry.offset * old.itemsize + skip, dtype.itemsize)
    if misaligned:
        raise ValueError(
            f"byte_offset {skip} is not aligned: a view of {dtype} must start at a multiple of "
            f"{dtype.itemsize} bytes in the storage"
        )
    return Operand(storage, Geometry(view.sizes, view.strides, offset, geometry.packing), dtype)


def _check_new_dtype(operand: Operand, dtype: DType) -> None:
    if operand.geometry.packing and dtype != operand.dtype:
        raise UnsupportedError(
            f"a texture of {operand.dtype} cannot be viewed as dtype {dtype}; "
            "use .to(storage_type='buffer') first, or .astype to convert the values"
        )
    check_dtype(operand.storage._device, dtype)
