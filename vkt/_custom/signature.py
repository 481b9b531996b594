"""Matches a call's arguments, by position and by name, with a shader's bindings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .bindings import KernelBinding


class Signature:
    def __init__(self, bindings: list[KernelBinding]) -> None:
        self.bindings = bindings
        # One for each descriptor, where an argument is an array of them.
        self.descriptors = [each for each in bindings for _ in range(each.layout.length)]
        self._has_arrays = any(each.variable.is_array for each in bindings)
        self._unsized = [n for n, each in enumerate(bindings) if each.variable.count is None]
        self._positions: dict[str, int] = {}

    def in_order(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> tuple[Any, ...]:
        """Return a call's arguments, some of which are given by name, by position."""
        given = dict(enumerate(arguments))
        for name, argument in named.items():
            if (position := self.position_of(name)) in given:
                raise TypeError(f"{self.bindings[position]} is given twice")
            given[position] = argument
        bindings = list(enumerate(self.bindings))
        if missing := [each.label for n, each in bindings if each.used and n not in given]:
            raise TypeError(f"no argument for {', '.join(missing)}")
        return tuple(given.get(n) for n in range(max(len(bindings), len(arguments))))

    def position_of(self, name: str) -> int:
        """Return the number of the argument that a name stands for."""
        if name not in self._positions:
            found = [n for n, each in enumerate(self.bindings) if name in each.names[:1]]
            found = found or [n for n, each in enumerate(self.bindings) if name in each.names]
            labels = ", ".join(self.bindings[n].label for n in found or range(len(self.bindings)))
            if not found:
                raise TypeError(f"there is no binding {name!r}; the shader has {labels or 'none'}")
            if len(found) > 1:
                raise TypeError(f"the name {name!r} is in {labels}; give those by position")
            self._positions[name] = found[0]
        return self._positions[name]

    def _wrong_count(self, given: int) -> str:
        labels = [binding.label for binding in self.bindings]
        if given < len(labels):
            unused = not any(binding.used for binding in self.bindings[given:])
            hint = "; None will do for a binding that the shader never uses" * unused
            return f"no argument for {', '.join(labels[given:])}{hint}"
        return f"got {given} arguments, but the shader has {', '.join(labels) or 'no bindings'}"

    def _flatten_arrays(self, arguments: Sequence[Any]) -> list[Any]:
        flat: list[Any] = []
        for binding, argument in zip(self.bindings, arguments, strict=True):
            count = binding.layout.length
            if not binding.variable.is_array or (argument is None and not binding.used):
                flat += [argument] * count
            elif isinstance(argument, (list, tuple)) and len(argument) == count:
                flat += argument
            else:
                raise TypeError(f"{binding} is an array: give a list of {count} arguments")
        return flat

    def _lengths(self, arguments: Sequence[Any]) -> dict[tuple[int, int], int]:
        """Return the length that a call gives each runtime-sized array, by set and binding."""
        lengths = {}
        for position in self._unsized:
            binding, argument = self.bindings[position], arguments[position]
            if argument is None and not binding.used:
                argument = [None]
            if not (isinstance(argument, (list, tuple)) and argument):
                raise TypeError(f"{binding} is an array: give a list of one or more arguments")
            lengths[binding.variable.set, binding.variable.binding] = len(argument)
        return lengths
