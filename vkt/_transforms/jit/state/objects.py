"""Kinds of Python objects, and readers that look into them without running their code.

A reader is called like `getattr` and `dict.get`: with an owner, an argument, and `MISSING`.
"""

from __future__ import annotations

import gc
import pickle
from _random import Random
from collections import OrderedDict, deque
from collections.abc import Callable
from contextvars import ContextVar
from enum import Enum
from pathlib import PurePath
from types import CellType, CodeType, EllipsisType, MethodType, NoneType, SimpleNamespace
from typing import Any, TypeAlias
from weakref import ref

import numpy as np

from ..host_data import Snapshot, as_array
from .libraries import OPAQUE, package

Reader: TypeAlias = "Callable[[Any, Any, Any], Any]"

MISSING = object()

_SCALARS = (NoneType, EllipsisType, int, float, complex, str, bytes, range, np.generic, np.dtype)
_IMMUTABLE = (*_SCALARS, Enum, CodeType, PurePath)
_CONTAINERS = (OrderedDict, dict, list, tuple, set, frozenset, deque)
_PROTOCOLS = "__dlpack__", "__array__"
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9  # in a class's `__flags__`


def is_immutable(value: Any) -> bool:
    kind = type(value)  # not `isinstance`, to which a traced float is a float
    if kind is tuple:
        return all(map(is_immutable, value))
    return kind is object or (issubclass(kind, _IMMUTABLE) and kind is not np.void)


def is_same(new: Any, old: Any) -> bool:
    """Tell whether two objects are one, or are equal and immutable. 0, 0.0 and -0.0 all differ."""
    if new is old or type(new) is not type(old):
        return new is old
    if type(old) is tuple:
        return len(new) == len(old) and all(map(is_same, new, old))
    if type(old) in (int, str, bytes):
        return bool(new == old)
    return issubclass(type(old), _IMMUTABLE) and repr(new) == repr(old)


def has_value(value: Any) -> bool:
    """Tell whether an object is hashed by its value, which then should never change."""
    kind: Any = type(value)
    return kind.__hash__ not in (None, object.__hash__)


def is_native(kind: type) -> bool:
    """Tell whether a class is written in C."""
    return kind.__flags__ & (_IMMUTABLE_TYPE | _HEAP_TYPE) != _HEAP_TYPE


def is_opaque(kind: type) -> bool:
    return package(kind.__module__) in OPAQUE


def is_frozen(kind: type) -> bool:
    """Tell whether a class is a frozen dataclass."""
    return bool(getattr(getattr(kind, "__dataclass_params__", None), "frozen", False))


def is_structural(value: Any) -> bool:
    """Tell whether another object may take this one's place, if the same is read from it."""
    kind = type(value)
    if issubclass(kind, (*_CONTAINERS, np.ndarray, np.void, MethodType, CellType, SimpleNamespace)):
        return not is_immutable(value)
    if is_frozen(kind):
        return True
    # To hold an object that has no weak references would keep its tensors alive.
    return not (kind.__weakrefoffset__ or is_native(kind) or is_opaque(kind) or is_immutable(value))


def identity(owner: Any, _: Any, __: Any) -> int:
    return id(owner)


def length(owner: Any, _: Any, __: Any) -> int:
    return len(owner)


def element(owner: Any, index: int, missing: Any) -> Any:
    """Read from a list or a tuple."""
    base: Any = list if isinstance(owner, list) else tuple
    try:
        return base.__getitem__(owner, index)
    except IndexError:
        return missing


def part_of_array(owner: Any, key: Any, missing: Any) -> Any:
    """This gives a new view each time. It is the read of that view's elements that counts."""
    try:
        return np.asarray(owner[key])
    except IndexError:
        return missing


def cell_contents(cell: CellType, _: Any, missing: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return missing


def referent(proxy: Any, _: Any, __: Any) -> Any:
    return proxy.__repr__.__self__  # a weak proxy has no attribute for this


def through(owner: Any, descriptor: Any, missing: Any) -> Any:
    """Read a slot, or an attribute that C code keeps."""
    try:
        return descriptor.__get__(owner)
    except AttributeError:
        return missing


def container_base(value: Any) -> Any:
    """Return the argument for `contents`, or None if C code keeps no other objects in this one."""
    kind = type(value)
    for base in (*_CONTAINERS, ref, ContextVar, np.ndarray):
        if issubclass(kind, base):
            return base
    # A compiled function refers to all of its module.
    is_holder = is_native(kind) and not callable(value) and not kind.__dictoffset__
    return object if is_holder and gc.is_tracked(value) else None


def contents(owner: Any, base: Any, missing: Any) -> list[Any]:
    """Return all that a container holds; of a dict, the keys and then the values."""
    if base is object:
        return gc.get_referents(owner)
    if base is dict or base is OrderedDict:
        return [*base.keys(owner), *base.values(owner)]
    if base is np.ndarray:
        return [owner.shape, *owner.flat]
    if base is ref or base is ContextVar:
        return [ref.__call__(owner) if base is ref else owner.get(missing)]
    return list(base.__iter__(owner))


def is_random_generator(value: Any) -> bool:
    """Tell whether this is one of the host's random generators."""
    kind = type(value)
    is_torch = (package(kind.__module__), kind.__name__) == ("torch", "Generator")
    return issubclass(kind, Random) or str(kind.__module__).startswith("numpy.random.") or is_torch


def generator_state(owner: Any, _: Any, __: Any) -> bytes:
    if package(type(owner).__module__) == "torch":
        return bytes(owner.get_state().numpy())
    return pickle.dumps(Random.getstate(owner) if isinstance(owner, Random) else owner)


def is_array(value: Any) -> bool:
    """Tell whether NumPy can see this as an array of numbers."""
    kind = type(value)
    if issubclass(kind, np.ndarray):
        return not value.dtype.hasobject
    if hasattr(kind, "__array_interface__") or all(hasattr(kind, each) for each in _PROTOCOLS):
        return True
    try:
        memoryview(value).release()
    except (TypeError, ValueError):
        return False
    return True


def matches(owner: Any, old: Snapshot, _: Any) -> bool:
    return old.matches(as_array(owner))
