"""What a class and its bases define, found without running their code."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from types import FunctionType
from typing import Any

from .objects import MISSING, is_native, is_opaque

CACHED_FUNCTION = type(cache(id))


def is_native_code(value: Any) -> bool:
    return callable(value) and is_native(type(value)) and type(value) is not FunctionType


def lookup(kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if name in (namespace := vars(base)):
            return namespace[name]
    return MISSING


def written_in_python(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if not is_native(base) and not is_opaque(base)]


def functions_behind(value: Any) -> Iterator[FunctionType]:
    if type(value) is property:
        for each in value.fget, value.fset, value.fdel:
            yield from functions_behind(each)
    elif type(value) in (staticmethod, classmethod, CACHED_FUNCTION):
        yield from functions_behind(value.__wrapped__)
    elif type(value) is FunctionType:
        yield value
        yield from functions_behind(vars(value).get("__wrapped__"))


def attribute_names(owner: Any) -> list[str]:
    kind = owner if issubclass(type(owner), type) else type(owner)
    names = [name for base in written_in_python(kind) for name in vars(base)]
    return ["__dict__"] * (kind is not owner) + [n for n in names if not n.startswith("__")]


def is_native_field(found: Any) -> bool:
    kind = type(found)
    if kind is property:
        return is_native_code(found.fget)
    return is_native(kind) and hasattr(kind, "__set__")


def is_native_iterator(kind: type) -> bool:
    return hasattr(lookup(kind, "__next__"), "__objclass__")


def is_local(kind: type) -> bool:
    """`threading.local` has a `__dict__` that its class does not declare."""
    return any(base.__name__ == "_local" for base in kind.__mro__)
