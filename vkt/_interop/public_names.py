"""Gives public functions and classes their public paths, which is what pickles then name."""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType
from typing import Any


def publish(namespace: dict[str, Any], names: Iterable[str]) -> None:
    """Make a public module, given by its `globals()`, the `__module__` of some of its names.

    This runs after the classes are made, since `dataclass` looks up a class's module.
    """
    module, exported = namespace["__name__"], [namespace.get(name) for name in names]
    exported = [each for each in exported if getattr(each, "__module__", "").startswith("vkt")]
    for value in exported:
        if isinstance(value, (FunctionType, type)):
            value.__module__ = module
    for cls in (value for value in exported if isinstance(value, type)):
        for name in dir(cls):
            method = getattr(cls, name, None)
            if type(method) is FunctionType and method.__module__.startswith("vkt._"):
                method.__module__, method.__qualname__ = module, f"{cls.__name__}.{name}"
                method.__name__ = name  # a bound method is pickled by this
