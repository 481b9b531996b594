"""The candidates of a search: each is a dict with a value for every parameter."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from math import prod
from numbers import Integral
from typing import Any, TypeAlias

from ..._layout.geometry import as_integers

Candidate: TypeAlias = "dict[Any, Any]"
DEFINE, SPEC, EXTRA, LOCAL_SIZE, SUBGROUP_SIZE = KINDS = (
    *("defines", "spec", "extra"),
    *("local_size", "subgroup_size"),
)
_MOST = 1_000_000  # combinations to go through


class Space:
    """The product of some lists of values.

    Attributes:
        kinds: The keyword that gave each parameter.
        tuned: The parameters that have a list of values.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.kinds: dict[Any, str] = {}
        self.tuned: list[Any] = []
        self._axes: list[list[Candidate]] = []
        self._fixed: Candidate = {}
        for kind, values in given.items():
            if values is None:
                continue
            if kind in (LOCAL_SIZE, SUBGROUP_SIZE):
                values = {kind: _local_sizes(values) if kind == LOCAL_SIZE else values}
            if not isinstance(values, Mapping):
                raise TypeError(f"{kind} is a dict such as {{'TILE': [8, 16]}}, not {values!r}")
            for key, value in values.items():
                self._add(kind, key, value)
        if not self.tuned:
            raise TypeError(
                "there is nothing to tune; give a list of values in defines=, spec=, extra=, "
                "local_size= or subgroup_size="
            )

    def _add(self, kind: str, key: Any, values: Any) -> None:
        names = key if isinstance(key, tuple) else (key,)
        for name in names:
            if name in self.kinds:
                raise TypeError(f"{name!r} is in both {self.kinds[name]} and {kind}")
            self.kinds[name] = kind
        if not isinstance(key, tuple) and not _is_list(values):
            self._fixed[key] = values
            return
        axis: dict[str, Candidate] = {}
        for value in values if _is_list(values) else [values]:
            row = value if isinstance(key, tuple) else (value,)
            if not _is_list(row) or len(row := tuple(row)) != len(names):
                raise TypeError(f"{key!r} takes a list of tuples of {len(names)}, not {value!r}")
            axis[repr(row)] = dict(zip(names, row, strict=True))  # 1 and 1.0 are two defines
        if not axis:
            raise ValueError(f"{key!r} has no values to try")
        self._axes.append(list(axis.values()))
        self.tuned += names

    @property
    def size(self) -> int:
        return prod(map(len, self._axes))

    def candidates(
        self, where: Callable[[Candidate], object] | None, limit: int | None
    ) -> list[Candidate]:
        """Return those that `where` accepts, or a sample of them, in the order of the lists."""
        if limit is not None and (not isinstance(limit, Integral) or limit < 1):
            raise ValueError(f"max_candidates must be a positive integer or None, not {limit!r}")
        if limit is None and self.size > _MOST:
            raise ValueError(f"there are {self.size:,} candidates; give max_candidates=")
        numbers = range(self.size) if limit is None else islice(_shuffled(self.size), _MOST)
        numbered = ((number, self._candidate(number)) for number in numbers)
        kept = dict(islice((x for x in numbered if not where or where(dict(x[1]))), limit))
        if not kept:
            raise ValueError("where= left no candidate")
        return [kept[number] for number in sorted(kept)]

    def _candidate(self, number: int) -> Candidate:
        values: Candidate = {}
        for axis in reversed(self._axes):
            number, choice = divmod(number, len(axis))
            values = axis[choice] | values
        return self.completed(values)

    def completed(self, tuned: Candidate) -> Candidate:
        """Add the parameters that have one value, and then those that are functions."""
        values = tuned | {name: x for name, x in self._fixed.items() if not callable(x)}
        for name, value in self._fixed.items():
            values[name] = value_for(value, values)
        return values

    def part(self, candidate: Candidate, kind: str) -> Candidate:
        return {name: value for name, value in candidate.items() if self.kinds[name] == kind}


def value_for(given: Any, candidate: Candidate) -> Any:
    return given(dict(candidate)) if callable(given) else given


def _is_list(value: Any) -> bool:
    is_one = isinstance(value, (str, bytes, Mapping)) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_one


def _local_sizes(given: Any) -> Any:
    if isinstance(given, tuple) and len(given) in (2, 3) and not any(map(_is_list, given)):
        raise TypeError(
            f"local_size={given} could mean two things; write [{given}] for one size, "
            f"or {list(given)} for several"
        )
    if not _is_list(given):
        return given
    sizes = [(as_integers(size, "a local size"), _is_list(size)) for size in given]
    if bad := [size for size, _ in sizes if not 1 <= len(size) <= 3 or min(size) < 1]:
        raise ValueError(f"a local size is one to three positive counts, not {bad[0]}")
    return [size if is_tuple else size[0] for size, is_tuple in sizes]


def _shuffled(count: int) -> Iterator[int]:
    """Fisher and Yates's shuffle, of a range that may be far too long to store."""
    rng, moved = random.Random(0), dict[int, int]()
    for first in range(count):
        chosen = rng.randrange(first, count)
        yield moved.get(chosen, chosen)
        moved[chosen] = moved.get(first, first)
