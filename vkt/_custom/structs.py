"""The public `StructArray`, and how one is made from fields."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import index
from typing import Any, NoReturn

import numpy as np

from .._compiler.types import Struct
from .._dtypes import uint8
from .._layout.geometry import Geometry, Sizes
from .._numpy.creation import zeros
from .._results import in_types
from .._storage.operand import Operand, check_dtype
from .._tensor.tensor import vTensor
from .._vulkan.device import Device, DeviceLike
from .struct_layout import StructLayout, element_of, struct_layout, with_length
from .wrapped import WrappedTensor


@in_types
@dataclass(init=False, eq=False, repr=False)  # so that `jit` finds the tensor in it
class StructArray(WrappedTensor):
    """Structs on a device, laid out as a shader declares them. `Kernel.struct_array` makes one.

    A field's name gives a strided view of that field, as a tensor or as the inner structs. Any
    other index selects structs, as for a tensor. Both can be assigned to. A vector or an array
    adds an axis, and a matrix adds its rows and then its columns.

    Examples:
        >>> kernel = vkt.Kernel('''
        ...     struct Star { vec3 position; uint age; };
        ...     layout(binding = 0) buffer Stars { Star stars[]; };
        ...     void main() { stars[gl_GlobalInvocationID.x].age++; }
        ... ''')
        >>> stars = kernel.struct_array("stars", 3)
        >>> stars["position"][:, 1] = 5
        >>> kernel(stars[1:], threads=2)
        >>> stars["age"].tolist(), stars["position"].strides
        ([0, 1, 1], (4, 1))
    """

    __slots__ = ()
    _tensor: vTensor
    _modes: StructLayout

    def __init__(self, _bytes: vTensor, _layout: StructLayout) -> None:
        self._tensor, self._modes = _bytes, _layout  # the last axis is one struct's bytes

    @property
    def shape(self) -> Sizes:
        """The number of structs along each axis."""
        return self._tensor.shape[:-1]

    @property
    def dtype(self) -> np.dtype[np.void]:
        """The structured dtype that `numpy` gives, which has no padding."""
        return self._modes.dtype

    @property
    def itemsize(self) -> int:
        """The bytes that one struct takes on the device, with its padding."""
        return self._modes.itemsize

    @property
    def device(self) -> Device:
        """The device that holds them."""
        return self._tensor.device

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single struct has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[StructArray]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return StructArray(self._tensor[self._with_bytes(key)], self._modes)
        if key not in self._modes.fields:
            raise ValueError(f"there is no field {key!r} in {self._modes}")
        offset, sizes, strides, element = self._modes.fields[key]
        storage, outer, _ = self._tensor._operand
        sizes, strides = outer.sizes[:-1] + sizes, outer.strides[:-1] + strides
        offset += outer.offset
        if isinstance(element, StructLayout):
            inner = Geometry((*sizes, element.itemsize), (*strides, 1), offset)
            return StructArray(self._tensor._wrap(Operand(storage, inner, uint8)), element)
        check_dtype(storage._device, element)
        steps = tuple(stride // element.itemsize for stride in strides)
        numbers = Geometry(sizes, steps, offset // element.itemsize)
        return self._tensor._wrap(Operand(storage, numbers, element))

    def __setitem__(self, key: Any, value: Any) -> None:
        if not isinstance(key, str):
            # The fields go through a copy, since they may be views of the target.
            structs = _filled(self._modes, _shape_of(value, self._modes), value, self.device)
            self._tensor[self._with_bytes(key)] = structs._tensor
        elif isinstance(field := self[key], StructArray):
            field[...] = value
        else:
            _assign(field, value, key)

    def _with_bytes(self, key: Any) -> tuple[Any, ...]:
        """Return the index into the tensor, whose last axis users never see."""
        parts = key if isinstance(key, tuple) else (key,)
        if isinstance(key, list) and any(isinstance(each, str) for each in key):
            raise IndexError(f"give one field's name at a time, not {key!r}")
        if sum(isinstance(each, (int, np.integer, slice)) for each in parts) > len(self.shape):
            raise IndexError(f"too many indices for structs of shape {self.shape}")
        return *parts, slice(None)

    def numpy(self) -> np.ndarray[Any, np.dtype[np.void]]:
        """Wait for the device, and copy the structs to the host.

        Returns:
            A structured array.

        Examples:
            >>> source = "layout(binding = 0) buffer B { uint n; vec2 v; }; void main() {}"
            >>> block = vkt.Kernel(source).struct_array("B", {"n": 2, "v": [1, 0.5]})
            >>> block.numpy()["v"].tolist()
            [1.0, 0.5]
        """
        array = np.empty(self.shape, self.dtype)
        for name in self._modes.fields:
            array[name] = self[name].numpy()
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("a StructArray is on a device, so NumPy can only have a copy")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a StructArray has a shader's layout; pickle or copy its .numpy()")

    def __repr__(self) -> str:
        return f"<vkt.StructArray of shape {self.shape} on {self.device}: {self._modes}>"


def for_block(block: Struct, label: str, data: Any, device: DeviceLike) -> StructArray:
    """Return a block's structs, or the block as one struct, from a length or from fields."""
    if device is None:
        device = next(_devices_of(data), None)
    length, element = _length(data), element_of(block)
    if (length is None and data is None and block.runtime_array) or (length or 0) < 0:
        raise ValueError(f"{label} needs its values, or a length that is not negative")
    fields = data if length is None else None
    if element:
        if fields is not None:
            return _filled(element, _shape_of(fields, element), fields, device)
        length = block.size // element.itemsize if length is None else length
        return _filled(element, (length,), None, device)
    if block.runtime_array and fields is not None:
        layout = struct_layout(block, block.size)
        name, (_, sizes, _, inner) = [*layout.fields.items()][-1]
        last = _fields(fields, layout)[name]
        shape = _shape_of(last, inner) if isinstance(inner, StructLayout) else np.shape(last)
        if len(shape) < 1 + len(sizes[1:]):
            raise ValueError(f"the field {name!r} sets the length of {label}, so give it in full")
        length = shape[0]
    elif length is not None and not block.runtime_array:
        raise ValueError(f"{label} has no array of any length; give its fields, or nothing")
    block = with_length(block, length or 0)
    return _filled(struct_layout(block, block.size), (), fields, device)


def _devices_of(data: Any) -> Iterator[Device]:
    if isinstance(data, (StructArray, vTensor)):
        yield data.device
    elif isinstance(data, Mapping):
        for value in data.values():
            yield from _devices_of(value)


def _length(data: Any) -> int | None:
    return index(data) if isinstance(data, (int, np.integer)) else None


def _filled(layout: StructLayout, shape: Sizes, data: Any, device: DeviceLike) -> StructArray:
    structs = StructArray(zeros((*shape, layout.itemsize), dtype=uint8, device=device), layout)
    if data is not None:
        _assign(structs, data, "")
    return structs


def _fields(data: Any, layout: StructLayout) -> dict[str, Any]:
    """Return the value for each field. They are matched by name, in any order."""
    dtype = getattr(data, "dtype", None)
    names = [*data] if isinstance(data, Mapping) else getattr(dtype, "names", None)
    if names is None:
        given = type(data).__name__ + f" of {dtype}" * (dtype is not None)
        raise TypeError(f"give a structured array or a dict of fields, not a {given}, for {layout}")
    problems = [f"{name!r} is missing" for name in layout.fields if name not in names]
    problems += [f"{name!r} is unknown" for name in names if name not in layout.fields]
    if problems:
        raise ValueError(f"the field {', '.join(problems)}, for {layout}")
    return {name: data[name] for name in layout.fields}


def _shape_of(data: Any, layout: StructLayout) -> Sizes:
    """A dict's values broadcast, without the axes of their fields."""
    shapes = []
    for name, value in _fields(data, layout).items():
        _, sizes, _, inner = layout.fields[name]
        shape = _shape_of(value, inner) if isinstance(inner, StructLayout) else np.shape(value)
        shapes.append(shape[: max(len(shape) - len(sizes), 0)])
    if not isinstance(data, Mapping):
        return tuple(data.shape)
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        counts = ", ".join(map("{!r} {}".format, layout.fields, shapes))
        raise ValueError(f"the fields are for different numbers of structs: {counts}") from None


def _assign(target: StructArray | vTensor, value: Any, path: str) -> None:
    """Everything is checked before anything is written."""
    for view, checked in [*_assignments(target, value, path)]:
        view[...] = checked


def _assignments(target: Any, value: Any, path: str) -> Iterator[tuple[vTensor, Any]]:
    if isinstance(target, StructArray):
        for name, inner in _fields(value, target._modes).items():
            yield from _assignments(target[name], inner, f"{path}.{name}".lstrip("."))
        return
    if not isinstance(value, vTensor):
        value = np.asarray(value)
        value = value if value.size else np.empty(value.shape, target.dtype)  # `[]` has no dtype
    what = f"the field {path!r} is {target.dtype} of shape {target.shape}"
    is_whole = target.dtype.kind in "iu"
    if value.dtype.kind in "cOSU" or value.dtype.names or (is_whole and value.dtype.kind == "f"):
        raise TypeError(f"{what}, and cannot hold {value.dtype}")
    ends = zip(value.shape[::-1], target.shape[::-1], strict=False)
    if value.ndim > target.ndim or any(given not in (1, wanted) for given, wanted in ends):
        raise ValueError(f"{what}, but its value has the shape {value.shape}")
    if isinstance(value, np.ndarray):
        given, value = value, value.astype(target.dtype)
        if is_whole and not np.array_equal(given, value):
            raise OverflowError(f"{what}, for which {given[given != value][0]} is out of range")
    yield target, value
