"""The `vTensor` class."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextvars import ContextVar
from inspect import isfunction
from types import GenericAlias
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, cast
from weakref import WeakValueDictionary, getweakrefs

from .._dtypes import DOUBLES, DTypeLike, as_dtype, default_float, named_dtype
from .._errors import Error
from .._layout.geometry import Geometry, Sizes, SizesLike, as_sizes, check_countable, is_row_major
from .._layout.geometry import row_major as row_major_of
from .._layout.indexing import select
from .._layout.kinds import MemoryLayout, StorageType
from .._layout.views import broadcast, infer_sizes, permute, reshape, reverse_axes
from .._storage.operand import Operand, allocate, complex_part
from .._tracing import CapturedRef, tracer
from .._vulkan.device import Device, DeviceLike
from .._vulkan.device import device as find_device
from .._vulkan.target import Target
from . import array_indexing, views
from .base import Unusable
from .copies import assign, converted, fresh_geometry
from .flat import flatiter
from .options import Order
from .readback import Readback

if TYPE_CHECKING:
    from .._interop.dlpack.protocol import DLPack
    from .._interop.numpy import NumPyProtocols
    from .._interop.pickling import Pickling
    from .._numpy.methods import Methods
    from .._numpy.operators import Operators

    # Higher layers define these, and `extends_tensor` copies their members onto vTensor. Only
    # editors and type checkers see them as its bases.
    class _Base(Operators, Methods, NumPyProtocols, DLPack, Pickling, Readback): ...

else:
    _Base = Readback

_Class = TypeVar("_Class", bound=type)
_new_object, _new_tuple = object.__new__, tuple.__new__
# By id, the 0-d tensors that may be keys.
HASHED: WeakValueDictionary[int, vTensor] = WeakValueDictionary()
# False while vkt only asks whether an object has a hash, which must leave its tensors as they are.
MAY_HASH = ContextVar("vkt.may_hash", default=True)
_DASK = "dask.", "distributed."


class vTensor(_Base):
    """Sizes, strides, an offset, a dtype and a layout, over a storage that views share.

    The constructor gives an uninitialised tensor. `asarray` and `zeros` make ones with values.

    Args:
        sizes: The shape.
        dtype: The type of the elements; by default float32.
        storage_type: "buffer", which is the default, "texture_2d", "texture_3d" or
            "texture_2d_array".
        memory_layout: The order of the elements in the storage: a `MemoryLayout`, or its name.
        texel_components: The elements in a texture's texel: 1, 2, or by default 4.
        physical_sizes: Allocate the storage for this shape instead. The tensor is then the
            row-major view of its start, and `as_strided` reaches the rest.
        device: The device; by default the current one.

    Examples:
        >>> t = vkt.vTensor((2, 3), storage_type="texture_2d").copyfrom(1)
        >>> t[:, 1] = 5
        >>> t.tolist()
        [[1.0, 5.0, 1.0], [1.0, 5.0, 1.0]]
    """

    __slots__ = ()
    __class_getitem__: Any = classmethod(GenericAlias)  # for annotations such as ndarray[Any, Any]
    __array_priority__ = 100  # Dask, and older code, choose among array types by it

    def __init__(
        self,
        sizes: SizesLike,
        dtype: DTypeLike | None = None,
        *,
        storage_type: StorageType | str | None = None,
        memory_layout: MemoryLayout | str | None = None,
        texel_components: int | None = None,
        physical_sizes: SizesLike | None = None,
        device: DeviceLike = None,
    ) -> None:
        logical = as_sizes(sizes)
        physical = logical if physical_sizes is None else as_sizes(physical_sizes)
        if 0 in logical:
            check_countable(logical)
        whole = geometry = fresh_geometry(physical, storage_type, memory_layout, texel_components)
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
        dtype = default_float() if dtype is None else as_dtype(dtype)
        self._operand = allocate(find_device(device), whole, dtype).seen_as(geometry)

    # Views

    def _view(self, geometry: Geometry) -> vTensor:
        storage, _, dtype = self._operand
        view = _new_object(vTensor)
        view._operand = _new_tuple(Operand, (storage, geometry, dtype))
        return view

    def __getitem__(self, key: Any) -> vTensor:
        """Index as NumPy does. A mask tensor waits for the device, since it decides the shape.

        Args:
            key: Integers, slices, None, `...`, and arrays, lists or tensors of indices or bools.
                An index tensor that is out of range raises its `IndexError` at the next wait.

        Returns:
            A view, or a copy if the key has an array.

        Examples:
            >>> vkt.arange(6).reshape(2, 3)[[1, 0], ::2].tolist()
            [[3, 5], [0, 2]]
        """
        geometry = select(self._operand[1], key)
        if geometry is None:
            return wrap(array_indexing.read(self._operand, key))
        return self._view(geometry)

    def __setitem__(self, key: Any, value: Any) -> None:
        """Assign to the elements that a key selects. Among duplicate indices the last wins.

        A mask tensor waits for the device, unless it is the key's only array and the value does
        not vary along it.

        Args:
            key: As for reading.
            value: A tensor, an array, a number or nested lists, which broadcasts.

        Examples:
            >>> x = vkt.arange(4)
            >>> x[x > 1] = 0
            >>> x.tolist()
            [0, 1, 0, 0]
        """
        geometry = select(self._operand[1], key)
        if geometry is None:
            array_indexing.write(self._operand, key, value)
        else:
            assign(self._operand.seen_as(geometry), value, across_devices=False)

    def __hash__(self) -> int:
        """Hash a 0-d tensor as its value, so that it can be a key as NumPy's scalars can.

        A key must not change. So it stops being a view, and `+=` on it gives a new tensor.
        """
        # Dask hashes whatever it is given, in search of its own keys.
        if self.shape or sys._getframe(1).f_globals.get("__name__", "").startswith(_DASK):
            raise TypeError(f"unhashable type: a vTensor of shape {self.shape}")
        if tracer() or not MAY_HASH.get():
            raise TypeError("unhashable type: a vTensor under jit, where it has no value yet")
        value = self.item()
        if id(self) not in HASHED:
            self._become(converted(self._operand, copy=True))
            HASHED[id(self)] = self
        return hash(value) if value == value else id(self)  # a NaN's hash is by identity

    def _become(self, operand: Operand) -> None:
        """Take another operand. The traces that captured this tensor have the old one, and end."""
        if (tracing := tracer()) and id(self) in tracing.outside:
            raise Error(
                "a jitted function cannot change the shape of a tensor that it did not make; "
                "use the view that reshape returns"
            )
        self._operand = operand
        for reference in getweakrefs(self):
            if type(reference) is CapturedRef:
                reference.__callback__(reference)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d tensor")
        return self.shape[0]

    def __iter__(self) -> Iterator[vTensor]:
        if not self.shape:
            raise TypeError("iteration over a 0-d tensor")
        return (self[i] for i in range(len(self)))

    @property
    def shape(self) -> Sizes:
        """The size of each axis. Assigning to it reshapes this tensor, if that needs no copy."""
        return self._operand.geometry.sizes

    @shape.setter
    def shape(self, shape: SizesLike) -> None:
        sizes = infer_sizes(shape, self.size)
        if (geometry := reshape(self._operand.geometry, sizes)) is None:
            raise AttributeError(f"this view needs a copy to take shape {sizes}; use reshape")
        if sizes != self.shape:
            self._become(self._operand.seen_as(geometry))

    @property
    def flat(self) -> flatiter:
        """The elements in row-major order, to index as a vector, assign to or iterate over."""
        return flatiter(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        self.flat[:] = value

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
        return wrap(complex_part(self._operand, 0)) if self.dtype.kind == "c" else self[...]

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> vTensor:
        """The view of the imaginary parts; for a real dtype, a broadcast zero."""
        if self.dtype.kind == "c":
            return wrap(complex_part(self._operand, 1))
        zero = vTensor((), self.dtype, device=self.device).copyfrom(0)
        return zero._view(broadcast(zero._operand.geometry, self.shape))

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"a tensor of {self.dtype} has no imaginary part to set")
        self.imag[...] = value

    def transpose(self, *axes: SizesLike | None) -> vTensor:
        """Return the view with the axes in this order; reversed, if none are given.

        Args:
            *axes: The new order, as one sequence or as separate arguments.

        Returns:
            A view.

        Examples:
            >>> vkt.zeros((2, 3, 4)).transpose(2, 0, 1).shape
            (4, 2, 3)
        """
        if not axes or (len(axes) == 1 and axes[0] is None):
            return self.T
        return self._view(permute(self._operand.geometry, axes[0] if len(axes) == 1 else axes))

    def reshape(self, *shape: SizesLike, order: Order = "C", copy: bool | None = None) -> vTensor:
        """Return the elements in another shape.

        Args:
            *shape: The new shape, as one sequence or as separate arguments. One size may be -1.
            order: "C" for row-major order, "F" for column-major, or "A", as in `vkt.reshape`.
            copy: True always copies, and False raises a `ValueError` where a copy is needed.

        Returns:
            A view where the strides allow one, else a copy.

        Examples:
            >>> vkt.arange(6).reshape(2, -1)
            vTensor([[0, 1, 2],
                     [3, 4, 5]], dtype=int64)
        """
        if not shape:
            raise TypeError("reshape needs a shape")
        sizes = shape[0] if len(shape) == 1 else shape
        return wrap(views.reshaped_in_order(self._operand, sizes, order, copy))

    def flatten(self, order: Order = "C") -> vTensor:
        """Return a copy of the elements in one row.

        Args:
            order: "C" for row-major order, "F" for column-major, "A" or "K", as in `vkt.ravel`.

        Returns:
            A vector.

        Examples:
            >>> vkt.asarray([[1, 2], [3, 4]]).T.flatten()
            vTensor([1, 3, 2, 4], dtype=int64)
        """
        return self._wrap(views.raveled(self._operand, order, copy=True))

    def view(self, dtype: DTypeLike | None = None) -> vTensor:
        """Return the same bytes as another dtype. The last axis takes up a change of item size.

        Args:
            dtype: The new dtype; by default the same. A texture's cannot change.

        Returns:
            A view.

        Examples:
            >>> hex(vkt.ones(1).view(vkt.uint32).item())
            '0x3f800000'
        """
        return wrap(views.reinterpreted(self._operand, self._or_own(dtype)))

    def as_strided(
        self, sizes: SizesLike, strides: SizesLike, offset: SupportsIndex | None = None
    ) -> vTensor:
        """Return any view of a buffer, in elements from the start of the storage.

        Args:
            sizes: The view's shape.
            strides: Its step along each axis, in elements. They may be negative or zero.
            offset: The index of its first element in the storage; by default this tensor's.

        Returns:
            A view. One that would reach outside the storage is a `ValueError`.

        Examples:
            >>> vkt.arange(4).as_strided((3, 2), (1, 1))
            vTensor([[0, 1],
                     [1, 2],
                     [2, 3]], dtype=int64)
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

        Args:
            shape: The view's shape.
            dtype: Its dtype; by default this tensor's.
            byte_offset: Where it starts in this tensor. It must be aligned for the dtype.
            consume: Make later use of this tensor a `ValueError`. Views made earlier live on.

        Returns:
            A view.

        Examples:
            >>> vkt.arange(8, dtype="u1").create_view((2, 2), byte_offset=4)
            vTensor([[4, 5],
                     [6, 7]], dtype=uint8)
        """
        view = wrap(views.over_bytes(self._operand, shape, self._or_own(dtype), byte_offset))
        if consume:
            message = "this tensor was consumed by create_view(consume=True); use the view"
            self._operand = cast("Operand", Unusable("consumed", ValueError, message))
        return view

    def _or_own(self, dtype: DTypeLike | None) -> Any:
        """Bytes are read as the dtype that is named, unless they may be narrowed doubles."""
        if dtype is None:
            return self.dtype
        return as_dtype(dtype) if self.dtype in DOUBLES.values() else named_dtype(dtype)

    # Copies

    def copyfrom(self, src: Any) -> vTensor:
        """Assign to all of this tensor, with broadcasting and a cast.

        Args:
            src: A number, an array, nested lists, or a tensor on any device.

        Returns:
            This tensor.

        Examples:
            >>> vkt.empty((2, 2)).copyfrom([1, 2])
            vTensor([[1., 2.],
                     [1., 2.]], dtype=float32)
        """
        assign(self._operand, src, across_devices=True)
        return self

    def fill(self, value: Any, /) -> None:
        """Set every element to one value.

        Args:
            value: A number, or a 0-d tensor.

        Examples:
            >>> t = vkt.zeros(3)
            >>> t[1:].fill(7)
            >>> t
            vTensor([0., 7., 7.], dtype=float32)
        """
        if isinstance(value, (list, tuple, range)) or getattr(value, "ndim", 0) > 0:
            raise ValueError("fill takes one number; assign a sequence with t[...] = values")
        assign(self._operand, value, across_devices=False)

    def copyto(self, target: vTensor | Device | Target | str) -> vTensor:
        """Copy into another tensor, or into a new one on a device.

        Args:
            target: A tensor on any device, or a device or its name.

        Returns:
            The destination.

        Examples:
            >>> vkt.arange(3).copyto(vkt.empty(3))
            vTensor([0., 1., 2.], dtype=float32)
        """
        if isinstance(target, vTensor):
            return target.copyfrom(self)
        if not isinstance(target, (Device, Target, str)):
            raise TypeError(f"copyto takes a vTensor or a device, not {type(target).__name__}")
        return wrap(
            converted(self._operand, device=target, storage_type=self.storage_type, copy=True)
        )

    def contiguous(self) -> vTensor:
        """Return the elements as a row-major buffer.

        Returns:
            This tensor if it is one already, else a copy.

        Examples:
            >>> vkt.zeros((2, 3)).T.contiguous().strides
            (2, 1)
        """
        geometry = self._operand.geometry
        if not geometry.packing and is_row_major(geometry):
            return self
        return self.to(storage_type=StorageType.BUFFER, memory_layout=MemoryLayout.CONTIGUOUS)

    def to(
        self,
        device: DeviceLike = None,
        dtype: DTypeLike | None = None,
        *,
        storage_type: StorageType | str | None = None,
        memory_layout: MemoryLayout | str | None = None,
        texel_components: int | None = None,
    ) -> vTensor:
        """Change the device, dtype, storage type, layout or texel. What is None is kept.

        Args:
            device: The new device, or its name.
            dtype: The new dtype.
            storage_type: The new storage type, which takes its own default layout.
            memory_layout: The new layout.
            texel_components: The new number of elements in a texture's texel: 1, 2 or 4.

        Returns:
            A copy, or this tensor where nothing changes.

        Raises:
            UnsupportedError: The result would be a texture of a dtype that textures cannot hold.

        Examples:
            >>> vkt.ones((2, 2)).to(storage_type="texture_2d").storage_type.value
            'texture_2d'
        """
        result = converted(
            self._operand,
            device=device,
            dtype=dtype,
            storage_type=self.storage_type if storage_type is None else storage_type,
            memory_layout=memory_layout,
            texel_components=texel_components,
        )
        return self._same_or_new(result)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> vTensor:
        """Move the tensor to a device. This is the Array API's spelling of `to`.

        Args:
            device: The device, or its name.
            stream: Must be None, since a device has only one stream.

        Returns:
            A copy on that device, or this tensor if it is there.

        Examples:
            >>> t = vkt.zeros(2)
            >>> t.to_device(t.device) is t
            True
        """
        if stream is not None:
            raise ValueError(f"a device has only one stream, so stream must be None: {stream!r}")
        result = converted(self._operand, device=device, storage_type=self.storage_type)
        return self if result is self._operand else self._wrap(result)

    def _same_or_new(self, operand: Operand) -> vTensor:
        return self if operand is self._operand else wrap(operand)


def wrap(operand: Operand) -> vTensor:
    tensor = _new_object(vTensor)
    tensor._operand = operand
    return tensor


def extends_tensor(mixin: _Class) -> _Class:
    """Give `vTensor` the methods of a class. List that class among the bases of `_Base`, too."""
    for name, member in vars(mixin).items():
        if isfunction(member):
            setattr(vTensor, name, member)
    return mixin
