"""Marks the classes of `vkt.types` that are imported on first use."""

from typing import TypeVar

_Class = TypeVar("_Class", bound=type)


def in_types(cls: _Class) -> _Class:
    """Give a class its public path, which is what pickles then name."""
    cls.__module__ = "vkt.types"
    return cls
