"""The `vTensor` class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, SupportsIndex, cast

from .._dtypes import DTypeLike, as_dtype, float32
from .._layout.geometry import Geometry, SizesLike, as_sizes, check_countable, is_row_major
from .._layout.geometry import row_major as row_major_of
from .._layout.indexing import select
from .._layout.kinds import MemoryLayout, StorageType
from .._layout.views import broadcast, permute, reverse_axes
from .._storage.operand import Operand, allocate
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device
from .._vulkan.target import Target
from . import array_indexing, views
from .base import Unusable
from .copies import assign, converted, fresh_geometry
from .methods import Methods
from .operators import Operators
from .pickling import Pickling
from .products import Products
from .protocols import Protocols
from .readout import Readout
from .selection import Selection
from .sorting import Sorting

_new_object, _new_tuple = object.__new__, tuple.__new__


class vTensor(Operators, Methods, Pickling, Products, Protocols, Readout, Selection, Sorting):
    """Sizes, strides, an offset, a dtype and a layout, over a storage that views share.

    The constructor gives an uninitialised tensor. With `physical_sizes` the storage is allocated
    for those sizes, and the tensor is the row-major view of its start.
    """

    __module__ = "vkt"
    __slots__ = ()

    def __init__(
        self,
        sizes: SizesLike,
        dtype: DTypeLike | None = float32,
        *,
        storage_type: StorageType | str | None = None,
        memory_layout: MemoryLayout | str | None = None,
        physical_sizes: SizesLike | None = None,
        device: DeviceLike = None,
    ) -> None:
        logical = as_sizes(sizes)
        physical = logical if physical_sizes is None else as_sizes(physical_sizes)
        if 0 in logical:
            check_countable(logical)
        whole = geometry = fresh_geometry(physical, storage_type, memory_layout)
        if physical_sizes is not None:
            geometry = row_major_of(logical)._replace(packing=whole.packing)
            if geometry.size > whole.size:
                raise ValueError(f"sizes {logical} do not fit into physical_sizes {physical}")
            width_packed = (
                memory_layout is None or MemoryLayout(memory_layout).name == "WIDTH_PACKED"
            )
            if not whole.packing and not width_packed:
                raise ValueError(
                    "with physical_sizes, a buffer's memory_layout must be width_packed"
                )
        dtype = float32 if dtype is None else as_dtype(dtype)
        self._operand = allocate(find_device(device), whole, dtype).seen_as(geometry)

    # Views

    def _view(self, geometry: Geometry) -> vTensor:
        storage, _, dtype = self._operand
        view = _new_object(vTensor)
        view._operand = _new_tuple(Operand, (storage, geometry, dtype))
        return view

    def __getitem__(self, key: Any) -> vTensor:
        geometry = select(self._operand[1], key)
        if geometry is None:
            return wrap(array_indexing.read(self._operand, key))
        return self._view(geometry)

    def __setitem__(self, key: Any, value: Any) -> None:
        geometry = select(self._operand[1], key)
        if geometry is None:
            array_indexing.write(self._operand, key, value)
        else:
            assign(self._operand.seen_as(geometry), value, across_devices=False)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d tensor")
        return self.shape[0]

    def __iter__(self) -> Iterator[vTensor]:
        if not self.shape:
            raise TypeError("iteration over a 0-d tensor")
        return (self[i] for i in range(len(self)))

    @property
    def T(self) -> vTensor:
        """The view with the axes reversed."""
        return self._view(reverse_axes(self._operand.geometry))

    @property
    def mT(self) -> vTensor:
        """The view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least 2 dimensions, and the shape is {self.shape}")
        return self.transpose(*range(self.ndim - 2), -1, -2)

    @property
    def real(self) -> vTensor:
        """The view of the real parts."""
        return wrap(views.complex_part(self._operand, 0)) if self.dtype.kind == "c" else self[...]

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> vTensor:
        """The view of the imaginary parts; for a real dtype, a broadcast zero."""
        if self.dtype.kind == "c":
            return wrap(views.complex_part(self._operand, 1))
        zero = vTensor((), self.dtype, device=self.device).copyfrom(0)
        return zero._view(broadcast(zero._operand.geometry, self.shape))

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"a tensor of {self.dtype} has no imaginary part to set")
        self.imag[...] = value

    def transpose(self, *axes: SizesLike | None) -> vTensor:
        """Return the view with the axes in this order; reversed, if none are given."""
        if not axes or (len(axes) == 1 and axes[0] is None):
            return self.T
        return self._view(permute(self._operand.geometry, axes[0] if len(axes) == 1 else axes))

    def reshape(self, *shape: SizesLike, copy: bool | None = None) -> vTensor:
        """Return the elements in another shape: a view where strides allow, else a copy."""
        if not shape:
            raise TypeError("reshape needs a shape")
        return wrap(views.reshaped(self._operand, shape[0] if len(shape) == 1 else shape, copy))

    def view(self, dtype: DTypeLike | None = None) -> vTensor:
        """Return the same bytes as another dtype. The last axis takes up a change of item size."""
        return wrap(views.reinterpreted(self._operand, self._or_own(dtype)))

    def as_strided(
        self, sizes: SizesLike, strides: SizesLike, offset: SupportsIndex | None = None
    ) -> vTensor:
        """Return any view of a buffer, in elements from the start of the storage.

        `offset` defaults to this tensor's.
        """
        return wrap(views.strided(self._operand, sizes, strides, offset))

    def create_view(
        self,
        shape: SizesLike,
        dtype: DTypeLike | None = None,
        byte_offset: SupportsIndex = 0,
        *,
        consume: bool = False,
    ) -> vTensor:
        """Return a row-major view of this row-major tensor's bytes.

        With `consume`, later use of this tensor is a `ValueError`; views made earlier live on.
        """
        view = wrap(views.over_bytes(self._operand, shape, self._or_own(dtype), byte_offset))
        if consume:
            message = "this tensor was consumed by create_view(consume=True); use the view"
            self._operand = cast("Operand", Unusable("consumed", ValueError, message))
        return view

    def _or_own(self, dtype: DTypeLike | None) -> Any:
        return self.dtype if dtype is None else as_dtype(dtype)

    # Copies

    def copyfrom(self, src: Any) -> vTensor:
        """Assign a host value, or a tensor on any device, to all of this tensor, and return it."""
        assign(self._operand, src, across_devices=True)
        return self

    def copyto(self, target: vTensor | Device | Target | str) -> vTensor:
        """Copy into a tensor, or into a new one on a device, and return the destination."""
        if isinstance(target, vTensor):
            return target.copyfrom(self)
        if not isinstance(target, (Device, Target, str)):
            raise TypeError(f"copyto takes a vTensor or a device, not {type(target).__name__}")
        return wrap(converted(self._operand, device=target, copy=True))

    def copy(self) -> vTensor:
        """Return a copy with the same storage type and layout."""
        return wrap(converted(self._operand, copy=True))

    def contiguous(self) -> vTensor:
        """Return a row-major buffer: this tensor if it is one, else a copy."""
        geometry = self._operand.geometry
        if not geometry.packing and is_row_major(geometry):
            return self
        return self.to(storage_type=StorageType.BUFFER, memory_layout=MemoryLayout.CONTIGUOUS)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> vTensor:
        """Return the values converted to `dtype`, with the same storage type and layout.

        Without `copy`, a tensor that already has the dtype is returned itself.
        """
        return self._same_or_new(converted(self._operand, dtype=as_dtype(dtype), copy=copy or None))

    def to(
        self,
        device: DeviceLike = None,
        dtype: DTypeLike | None = None,
        *,
        storage_type: StorageType | str | None = None,
        memory_layout: MemoryLayout | str | None = None,
    ) -> vTensor:
        """Return a copy with these changes, or this tensor where nothing changes.

        A new storage type takes its own default layout.
        """
        result = converted(
            self._operand,
            device=device,
            dtype=dtype,
            storage_type=storage_type,
            memory_layout=memory_layout,
        )
        return self._same_or_new(result)

    def _same_or_new(self, operand: Operand) -> vTensor:
        return self if operand is self._operand else wrap(operand)


def wrap(operand: Operand) -> vTensor:
    tensor = _new_object(vTensor)
    tensor._operand = operand
    return tensor
