"""The variables outside a function that it names, so that a new value gets a new trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any
from weakref import ref

from .._tensor.base import Described

_NUMBERS = (int, float, complex, str)


class Variable:
    """A global, a variable of an enclosing function or an attribute, and its value when made."""

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read, value = read, read()
        self._tensor = ref(value) if isinstance(value, Described) else None
        self._number = None if self._tensor else value

    def is_unchanged(self) -> bool:
        try:
            value = self._read()
        except (KeyError, ValueError):  # it was deleted
            return False
        if self._tensor:
            return value is self._tensor()
        return value is self._number or (
            type(value) is type(self._number) and repr(value) == repr(self._number)
        )


def variables_of(function: Any, arguments: Sequence[Any]) -> list[Variable]:
    """Return those that hold a tensor, a number or a string."""
    code = getattr(function, "__code__", None)
    if code is None:
        return []
    names = set(_names(code))
    readers = [partial(getattr, cell, "cell_contents") for cell in function.__closure__ or ()]
    readers += _readers(function.__globals__, names)
    for owner in [getattr(function, "__self__", None), *arguments, *_values(readers).values()]:
        if type(owner).__dictoffset__:
            readers += _readers(vars(owner), names)
    found = _values(readers).items()
    return [Variable(read) for read, value in found if isinstance(value, (Described, *_NUMBERS))]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _readers(space: Any, names: set[str]) -> list[Any]:
    return [partial(space.__getitem__, name) for name in names if name in space]


def _values(readers: Sequence[Any]) -> dict[Any, Any]:
    values = {}
    for read in readers:
        with suppress(ValueError):  # an enclosing function has not assigned it yet
            values[read] = read()
    return values
