"""Checks before each replay that everything the trace read still has its value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from ...._tracing import CapturedRef
from . import objects
from .objects import MISSING, Reader, is_same
from .reads import Problem, Read, ReadLog

# Past these, the checks would take longer than a small model's replay by far.
_MAX_GUARDS = 100_000
_MAX_ITEMS = 1_000_000


class Guards:
    """Repeats a log's reads, starting from each call's roots.

    No guard keeps a tensor alive. Containers are compared by what was read from them. Other objects
    are compared by id, which is sound while they live: when one dies, `on_expiry` is called.
    """

    def __init__(
        self,
        log: ReadLog,
        roots: Sequence[Read],
        returned: Sequence[Read],
        identities: Iterable[Any],
        on_expiry: Callable[[], object],
    ) -> None:
        """`identities` are the objects that the cache's key has by their ids."""
        self._dead: list[object] = []
        self._expire = partial(_expire, self._dead, on_expiry)  # no cycle through `self`
        self._references: dict[int, Any] = {}
        for each in identities:
            if type(each).__weakrefoffset__ or not objects.is_structural(each):
                self._hold(each)

        reads = _needed(log, returned)
        anchors = [read for read in reads if read.owner is None and read not in roots]
        self._anchors = [read.value for read in anchors]
        numbers = {read: number for number, read in enumerate([*anchors, *roots])}
        # Each is an owner's number, a reader, its argument, an id or 0 for any, and a value.
        self._guards: list[tuple[int, Reader, Any, int, Any]] = []
        self._contents: list[tuple[int, _Contents]] = []
        self._aliases: list[tuple[int, int]] = []
        items = 0
        for read in reads:
            if read.owner is None:
                continue
            if len(self._guards) == _MAX_GUARDS:
                log.report(Problem.LIMIT, f"over {_MAX_GUARDS:,} variables, attributes and items")
                break
            numbers[read] = number = len(numbers)
            value, identity, expected = read.value, 0, MISSING
            if read.reader is objects.contents:
                if (items := items + len(value)) > _MAX_ITEMS:
                    log.report(Problem.LIMIT, f"containers of over {_MAX_ITEMS:,} items")
                else:
                    self._contents.append((number, _Contents(value, self._hold)))
            elif not objects.is_structural(value):
                identity, expected = id(value), self._hold(value)
            self._guards.append(
                (numbers[read.owner], read.reader, read.argument, identity, expected)
            )
        for read, number in numbers.items():
            first = log.outside.get(id(read.value), read)
            if first is not read and objects.is_structural(read.value):
                self._aliases.append((number, numbers[first]))
        # One that is past the limit stays the object that the trace returned.
        self._returned = [
            (numbers.get(read), None if read in numbers else read.value) for read in returned
        ]
        self._subjects = [read.subject for read in numbers if read.owner]
        self.changed: str | None = None  # what failed the last check
        self.has_stale_arrays = False  # a check has failed on an array's elements

    def _hold(self, value: Any) -> Any:
        """Keep an object's id meaningful. Return the object if an equal one would do as well."""
        if objects.is_immutable(value):
            return value
        is_weak = type(value).__weakrefoffset__
        self._references[id(value)] = CapturedRef(value, self._expire) if is_weak else value
        return MISSING

    @property
    def is_expired(self) -> bool:
        return bool(self._dead)

    def check(self, roots: Sequence[Any]) -> list[Any] | None:
        """Return the outside objects among the results, or None if any guard fails."""
        values = [*self._anchors, *roots]
        first = len(values)
        try:
            for owner, reader, argument, identity, expected in self._guards:
                value = reader(values[owner], argument, MISSING)
                if id(value) != identity and identity and not is_same(value, expected):
                    self.has_stale_arrays |= reader is objects.matches
                    self.changed = self._subjects[len(values) - first]
                    return None
                values.append(value)
        except Exception:  # an owner is now of another kind
            return None
        for number, contents in self._contents:
            if not contents.are(values[number]):
                self.changed = self._subjects[number - first]
                return None
        for one, other in self._aliases:
            if values[one] is not values[other]:
                return None
        if self._dead:
            return None
        return [fixed if number is None else values[number] for number, fixed in self._returned]


def _expire(dead: list[object], on_expiry: Callable[[], object], reference: object) -> None:
    dead.append(reference)
    on_expiry()


class _Contents:
    """What a container held. Items that are containers too have guards of their own."""

    def __init__(self, items: Sequence[Any], hold: Callable[[Any], Any]) -> None:
        self._ids = list(map(id, items))
        self._expected = [_ANY if objects.is_structural(each) else hold(each) for each in items]

    def are(self, items: list[Any]) -> bool:
        ids = list(map(id, items))
        return ids == self._ids or (
            len(ids) == len(self._ids)
            and all(
                now == then or expected is _ANY or is_same(item, expected)
                for item, expected, now, then in zip(
                    items, self._expected, ids, self._ids, strict=True
                )
            )
        )


_ANY = object()


def _needed(log: ReadLog, returned: Sequence[Read]) -> list[Read]:
    """Leave out the anchors and items that nothing was read from, and blind writes."""
    needed: set[Read | None] = set(returned)
    for read in reversed(log.reads):
        is_item = read.owner is not None and read.owner.reader is objects.contents
        is_checked = (
            read.owner is not None and not is_item and read.is_guarded and not read.is_blind
        )
        if is_checked or read in needed or (is_item and objects.is_structural(read.value)):
            needed |= {read, read.owner}
            if objects.is_structural(read.value):
                needed.add(log.outside.get(id(read.value)))
    return [read for read in log.reads if read in needed]
