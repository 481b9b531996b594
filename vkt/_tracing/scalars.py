"""Host arithmetic that is repeated for each call of a traced function, such as `1 - rate`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple


class ScalarRef(NamedTuple):
    """Refers to an item of the list that `ScalarExpressions.run` returns."""

    position: int


class ScalarExpressions:
    """A straight-line program. It starts from the call's floats, and each step appends a value."""

    def __init__(self, floats: int) -> None:
        self.static: set[int] = set()  # the floats whose values the trace depends on
        self.open = True  # until the trace ends
        self._floats = floats
        self.steps: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._known: dict[Hashable, ScalarRef] = {}

    def append(self, function: Callable[..., Any], *arguments: Any) -> ScalarRef:
        """Add a step whose arguments are `ScalarRef`s or constants."""
        self.steps.append((function, arguments))
        return ScalarRef(self._floats + len(self.steps) - 1)

    def once(self, function: Callable[..., Any], *arguments: Any) -> ScalarRef:
        """As `append`, but reuse an equal step: the function must give one result in a call."""
        key = function, repr(arguments), tuple(map(type, arguments))  # 0.0 == -0.0 == 0
        if key not in self._known:
            self._known[key] = self.append(function, *arguments)
        return self._known[key]

    def make_static(self) -> None:
        self.static.update(range(self._floats))

    def run(self, floats: list[Any]) -> list[Any]:
        """Append each step's result to `floats`, and return that list."""
        for function, arguments in self.steps:
            values = [floats[a[0]] if type(a) is ScalarRef else a for a in arguments]
            floats.append(function(*values))
        return floats


class Varying(bytes):
    """A placeholder for a scalar operand's bytes, which each call takes from `reference`."""

    reference: ScalarRef

    @classmethod
    def of(cls, reference: ScalarRef, size: int) -> Varying:
        bits = cls(size)
        bits.reference = reference
        return bits

    def __eq__(self, other: object) -> bool:
        return type(other) is Varying and self.reference == other.reference

    def __hash__(self) -> int:
        return hash(self.reference)
