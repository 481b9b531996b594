"""What the host works out anew for each call of a traced function, such as `1 - rate`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """A place in the list that `ScalarExpressions.run` returns."""

    place: int


class ScalarExpressions:
    """The first entries are the call's floats. Each later one is a function of earlier ones."""

    def __init__(self, floats: int) -> None:
        self.static: set[int] = set()  # the floats whose values the trace depends on
        self.open = True
        self._floats = floats
        self._steps: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._known: dict[Hashable, Entry] = {}

    def append(self, function: Callable[..., Any], *arguments: Any) -> Entry:
        """Add a step whose arguments are entries or constants."""
        self._steps.append((function, arguments))
        return Entry(self._floats + len(self._steps) - 1)

    def once(self, function: Callable[..., Any], *arguments: Any) -> Entry:
        """As `append`, for a step that gives the same result all through a call."""
        key = function, repr(arguments), tuple(map(type, arguments))  # 0.0 == -0.0 == 0
        if key not in self._known:
            self._known[key] = self.append(function, *arguments)
        return self._known[key]

    def run(self, floats: list[Any]) -> list[Any]:
        """Append the later entries to the floats."""
        for function, arguments in self._steps:
            floats.append(function(*[floats[a[0]] if type(a) is Entry else a for a in arguments]))
        return floats


class Varying(bytes):
    """A scalar's bits, which on each call are those of an entry of the scalar expressions."""

    entry: Entry

    @classmethod
    def of(cls, entry: Entry, size: int) -> Varying:
        bits = cls(size)
        bits.entry = entry
        return bits

    def __eq__(self, other: object) -> bool:
        return type(other) is Varying and self.entry == other.entry

    def __hash__(self) -> int:
        return hash(self.entry)
