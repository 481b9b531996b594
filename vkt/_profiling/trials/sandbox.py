"""Copies of a call's arguments, which kernels may write while the user's stay as they are."""

from __future__ import annotations

import copy
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeAlias, cast

import numpy as np

from ..._custom.wrapped import WrappedTensor
from ..._dtypes import Array, uint8
from ..._errors import Error
from ..._layout.geometry import Geometry, row_major
from ..._layout.packing import Packing
from ..._primitives import copying
from ..._storage.levels import new_levels
from ..._storage.operand import Operand, allocate
from ..._storage.storage import new_buffer, vTensorStorage
from ..._tensor.tensor import vTensor
from ..._tracing import tracer
from ..._vulkan.deferred import raise_deferred
from ..._vulkan.pool import ALIGNMENT

Path: TypeAlias = "tuple[Any, ...]"  # the keys that lead to a part of an argument


class Sandbox:
    """Copies storages and not tensors, so that views keep their strides, alignment and overlaps."""

    def __init__(self, values: Any) -> None:
        if tracer():
            raise Error("kernels cannot be tuned or compared inside vkt.jit, where nothing runs")
        raise_deferred()  # an earlier call's error is not to be blamed on these
        self._views: dict[vTensorStorage, list[Operand]] = {}
        self._arrays: dict[int, tuple[Array, Array]] = {}
        mapped(values, self._note)
        self._copies: dict[vTensorStorage, tuple[Operand, Operand]] = {}
        for _, value in leaves(values):
            is_mipmap = isinstance(value, WrappedTensor) and value._mip_levels()
            if is_mipmap and value._tensor.storage not in self._copies:
                self._copies |= _copies_of_levels(value)
        for storage, views in self._views.items():
            if storage not in self._copies:
                self._copies[storage] = _copy_for(views)

    def _note(self, value: vTensor | Array) -> vTensor | Array:
        if isinstance(value, vTensor):
            self._views.setdefault(value.storage, []).append(value._operand)
        elif id(value) not in self._arrays:
            self._arrays[id(value)] = value.copy("K"), value
        return value

    def inside(self, values: Any) -> Any:
        """Return some of the values that it was made from, with the copies in them."""
        return mapped(values, self._inside)

    def _inside(self, value: vTensor | Array) -> vTensor | Array:
        if not isinstance(value, vTensor):
            return self._arrays[id(value)][0]
        storage, geometry, dtype = value._operand
        ours, theirs = self._copies[storage]
        shift = (theirs.geometry.offset - ours.geometry.offset) // dtype.itemsize
        offset = geometry.offset - shift if geometry.size else 0
        return value._wrap(Operand(ours.storage, geometry._replace(offset=offset), dtype))

    def reset(self, storages: Container[vTensorStorage] | None = None) -> None:
        """Give the copies, or these among them, the user's values, and wait for that."""
        for ours, theirs in self._copies.values():
            if storages is None or ours.storage in storages:
                copying.copy(ours, theirs)
                stream = ours.storage._runtime.stream
                stream.wait(stream.epoch)
        for array, original in self._arrays.values():
            np.copyto(array, original)


def _copy_for(views: list[Operand]) -> tuple[Operand, Operand]:
    """Return new memory, and the part of the views' storage that it stands for."""
    storage, geometry, dtype = views[0]
    if packing := geometry.packing:
        whole = row_major(packing.whcn[::-1])._replace(packing=packing)
        return allocate(storage._device, whole, dtype), Operand(storage, whole, dtype)
    reaches = [(*each.bounds, kind.itemsize) for _, each, kind in views if each.size]
    start = min((low * size for low, _, size in reaches), default=0)
    end = max(((high + 1) * size for _, high, size in reaches), default=0)
    padding = start % ALIGNMENT
    ours = new_buffer(storage._device, padding + end - start)
    return (
        Operand(ours, Geometry((end - start,), (1,), padding), uint8),
        Operand(storage, Geometry((end - start,), (1,), start), uint8),
    )


def _copies_of_levels(mipmap: WrappedTensor) -> dict[vTensorStorage, tuple[Operand, Operand]]:
    """Levels are storages of their own, which must share one image with the whole."""
    theirs = [each._operand for each in (mipmap._tensor, *mipmap._mip_levels())]
    packings = [cast(Packing, each.geometry.packing) for each in theirs[1:]]
    ours = new_levels(mipmap._tensor.device, packings, mipmap._tensor.dtype)
    return {x.storage: (x._replace(storage=new), x) for new, x in zip(ours, theirs, strict=True)}


def mapped(value: Any, function: Callable[[Any], Any]) -> Any:
    """Return a value with `function` applied to each tensor and NumPy array in it."""
    if isinstance(value, (vTensor, np.ndarray)):
        return function(value)
    if isinstance(value, Mapping):
        return {key: mapped(item, function) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        items = [mapped(item, function) for item in value]
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, WrappedTensor):
        wrapped = object.__new__(type(value))
        for cls in type(value).__mro__:
            for name in vars(cls).get("__slots__", ()):
                part = getattr(value, name)
                part = part if name == "_modes" else mapped(part, function)
                object.__setattr__(wrapped, name, part)
        return wrapped
    if names := _field_names(value):
        value = copy.copy(value)
        for name in names:
            object.__setattr__(value, name, mapped(getattr(value, name), function))
    return value


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Go through all that a value is made of. An array of structs is made of its fields."""
    parts: Any
    if names := getattr(getattr(value, "dtype", None), "names", None):
        parts = ((name, value[name]) for name in names)
    elif isinstance(value, Mapping):
        parts = value.items()
    elif isinstance(value, (list, tuple)):
        parts = enumerate(value)
    elif not isinstance(value, WrappedTensor) and (names := _field_names(value)):
        parts = ((name, getattr(value, name)) for name in names)
    else:
        yield path, value
        return
    for key, part in parts:
        yield from leaves(part, (*path, key))


def tensors_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Go through the leaves, with a `Sampled` as its texture, and a `Mipmap` as its levels."""
    for place, leaf in leaves(value, path):
        if not isinstance(leaf, WrappedTensor):
            yield place, leaf
        else:
            yield from leaves(leaf._mip_levels() or leaf._tensor, place)


def _field_names(value: Any) -> list[str]:
    is_instance = is_dataclass(value) and not isinstance(value, type)
    return [field.name for field in fields(value)] if is_instance else []


def label_of(name: str, path: Path) -> str:
    return name + "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in path)


def on_host(value: Any) -> Any:
    """Return a value with a NumPy array of its own for each tensor and array in it."""
    if isinstance(value, Mapping):
        return {key: on_host(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [on_host(item) for item in value]
    if isinstance(value, WrappedTensor) and not hasattr(value, "numpy"):
        return on_host(value._mip_levels() or value._tensor)
    if isinstance(value, np.ndarray):
        return value.copy()
    return value.numpy() if hasattr(value, "numpy") else value
