"""Guards on the Python state that a function can reach, so that a new value gets a new trace."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from inspect import getattr_static
from operator import attrgetter, itemgetter
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple, TypeAlias
from weakref import ref

import numpy as np

from ..._tensor.base import TensorBase

Reader: TypeAlias = "Callable[[Any], Any]"

# Each call checks every guard. The search is breadth first, so the nearest variables get one.
_MAX_GUARDS = 1024
_MAX_ITEMS = 128
_NUMBERS = (int, float, complex, str, np.generic)
_CONTAINERS = (tuple, list, dict)
_LIBRARIES = ("vkt", "numpy")
_MISSING = (AttributeError, LookupError, ValueError)


class _Guard(NamedTuple):
    """Checks one global, variable of an enclosing function, attribute or item."""

    owner: int  # an index into the roots, followed by the values of the earlier guards
    read: Reader
    is_same: Callable[[Any], bool]
    is_tensor: bool


class Guards:
    """The guards of one trace. Its roots are the function and the arguments.

    Each call reads the values again, starting from the roots, so no guard keeps a tensor alive.
    """

    def __init__(self, roots: Sequence[Any]) -> None:
        names, known = {"__call__"}, 0
        while len(names) > known:  # each function found may name more attributes
            known = len(names)
            self._guards = _reachable(roots, names)

    def forget_changed(self, roots: Sequence[Any]) -> bool:
        """Drop the guards on what the function itself assigned, such as a count of its calls.

        Return whether it assigned a tensor, as in swapping two, which a replay would not do.
        """
        values, kept = list(roots), []
        numbers = {number: number for number in range(len(roots))}
        for number, (owner, read, is_same, is_tensor) in enumerate(self._guards, len(roots)):
            with suppress(*_MISSING):
                if is_same(value := read(values[numbers[owner]])):
                    kept.append(_Guard(numbers[owner], read, is_same, is_tensor))
                    numbers[number] = len(values)
                    values.append(value)
        before, self._guards = self._guards, kept
        return sum(each.is_tensor for each in kept) < sum(each.is_tensor for each in before)

    def are_unchanged(self, roots: list[Any]) -> bool:
        """Tell whether every guard holds. This appends the values that it reads to `roots`."""
        try:
            for owner, read, is_same, _ in self._guards:
                if not is_same(value := read(roots[owner])):
                    return False
                roots.append(value)
        except _MISSING:
            return False
        return True


def _reachable(roots: Sequence[Any], names: set[str]) -> list[_Guard]:
    values, guards, seen = list(roots), list[_Guard](), set()
    for owner, value in enumerate(values):  # which grows meanwhile
        if id(value) in seen:
            continue
        seen.add(id(value))
        for read in _readers(value, names):
            if len(guards) == _MAX_GUARDS:
                return guards
            with suppress(*_MISSING):  # such as a variable that is not assigned yet
                values.append(found := read(value))
                is_tensor = issubclass(type(found), TensorBase)
                guards.append(_Guard(owner, read, _test_for(found), is_tensor))
    return guards


def _test_for(old: Any) -> Callable[[Any], bool]:
    kind = type(old)
    if issubclass(kind, _NUMBERS):
        return lambda new: new is old or (type(new) is kind and repr(new) == repr(old))
    if issubclass(kind, _CONTAINERS):  # the items of a short one get guards too
        length, identity = len(old), len(old) > _MAX_ITEMS and id(old)
        return lambda new: type(new) is kind and len(new) == length and identity in (0, id(new))
    try:
        weak = ref(old)
    except TypeError:
        return lambda new: new is old
    return lambda new: new is weak() and new is not None


def _readers(owner: Any, names: set[str]) -> list[Reader]:
    kind = type(owner)
    if kind is FunctionType:
        return _of_function(owner, names)
    if kind is MethodType:
        return [attrgetter("__self__"), attrgetter("__func__")]
    if kind is partial:
        return [attrgetter("func"), attrgetter("args"), attrgetter("keywords")]
    if issubclass(kind, _CONTAINERS):
        keys = owner if issubclass(kind, dict) else range(len(owner))
        return list(map(itemgetter, keys)) if len(owner) <= _MAX_ITEMS else []
    if kind is ModuleType and _is_library(owner.__name__):
        return []
    if issubclass(kind, (TensorBase, *_NUMBERS)) or _package(kind.__module__) in _LIBRARIES:
        return []
    return [read for name in sorted(names) if (read := _of_attribute(owner, name))]


def _of_function(function: FunctionType, names: set[str]) -> list[Reader]:
    if _is_library(function.__globals__.get("__name__", "")):
        return [attrgetter("__wrapped__")]  # as a jitted function has
    own = dict.fromkeys(_names(function.__code__))
    names.update(own)
    return [
        *(partial(_enclosed, k) for k in range(len(function.__closure__ or ()))),
        *(partial(_global, name) for name in own if name in function.__globals__),
    ]


def _of_attribute(owner: Any, name: str) -> Reader | None:
    """Return a reader of an attribute, or of the function behind it, that runs no user code."""
    found = getattr_static(owner, name, _MISSING)
    kind = type(found)
    if found is _MISSING:
        return None
    if kind is MemberDescriptorType or not hasattr(kind, "__get__"):
        return attrgetter(name)
    if name in getattr(owner, "__dict__", ()):
        return lambda each: each.__dict__[name]
    behind = {property: "fget", staticmethod: "__func__", classmethod: "__func__"}
    found = getattr(found, behind[kind]) if kind in behind else found
    return (lambda _: found) if type(found) is FunctionType else None


def _enclosed(number: int, function: Any) -> Any:
    return function.__closure__[number].cell_contents


def _global(name: str, function: Any) -> Any:
    return function.__globals__[name]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _package(module: object) -> str:
    return str(module).partition(".")[0]


def _is_library(module: str) -> bool:
    return _package(module) in _LIBRARIES or _package(module) in sys.stdlib_module_names
