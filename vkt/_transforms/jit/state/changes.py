"""What a trace changed of Python's state, found by making each of its reads again."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Sequence
from types import SimpleNamespace
from typing import Any

from ...._tracing.floats import TracedFloat
from ...._tracing.trees import refill
from . import objects
from .objects import MISSING
from .reads import Finding, Problem, Read, ReadLog


class Changes:
    """Making one completes the log's findings, and sorts them with the gravest first."""

    def __init__(self, log: ReadLog) -> None:
        self._reads: list[Read] = []
        self._caches = log.filled_caches
        looked_into = {read.owner for read in log.reads if not _is_bookkeeping(read)}
        for read in log.reads:
            if read.owner is None or read.reader is objects.part_of_array:
                continue
            if _is_unchanged(read, now := read.again()):
                read.is_blind = False  # adding changed nothing only because of what it held
                continue
            read.is_blind &= read.owner not in looked_into
            log.findings.append(Finding(_problem(read, now), read.subject, read.site))
            self._reads.append(read)
            # No traced float may stay in the user's state, where `self.time += step` puts one.
            if (plain := _without_traced_floats(now, log.outside, set())) is not now:
                _write(read, plain)
        log.findings.sort(key=lambda each: each.problem)

    def undo(self) -> None:
        """Put the old values back, since the new ones may be tensors that were never computed."""
        for read in reversed(self._reads):
            _write(read, read.value)
        for function in self._caches:
            function.cache_clear()


def _is_bookkeeping(read: Read) -> bool:
    return read.is_blind or (read.reader is getattr and read.argument == "__class__")


def _is_unchanged(read: Read, now: Any) -> bool:
    if read.reader is objects.contents:
        return objects.is_same(tuple(now), tuple(read.value))
    return objects.is_same(now, read.value)


def _problem(read: Read, now: Any) -> Problem:
    if read.is_blind:
        return Problem.APPENDED
    if read.reader is objects.contents and issubclass(read.argument, dict):
        old, new = ({(id(k), id(v)) for k, v in _pairs(each)} for each in (read.value, now))
        is_filled = old <= new
    elif read.reader in (objects.contents, objects.length):
        is_filled = not read.value
    else:
        is_filled = read.value is None or read.value is MISSING
    return Problem.FILLED if is_filled else Problem.CHANGED


def _pairs(contents: Sequence[Any]) -> list[tuple[Any, Any]]:
    return list(zip(contents, contents[len(contents) // 2 :], strict=False))


def _write(read: Read, value: Any) -> None:
    """Make a read give this value, where Python has a way to."""
    assert read.owner
    owner, reader, key = read.owner.value, read.reader, read.argument
    if reader is dict.get:
        dict.pop(owner, key, None) if value is MISSING else dict.__setitem__(owner, key, value)
    elif reader is objects.cell_contents and value is MISSING:
        del owner.cell_contents
    elif reader is objects.cell_contents:
        owner.cell_contents = value
    elif reader is objects.through:
        key.__delete__(owner) if value is MISSING else key.__set__(owner, value)
    elif reader is objects.element and type(owner) is list and value is not MISSING:
        owner[key : key + 1 or None] = [value]
    elif reader is objects.contents and isinstance(owner, (list, deque, dict)):
        refill(owner, _pairs(value) if isinstance(owner, dict) else value)


def _without_traced_floats(value: Any, outside: Container[int], seen: set[int]) -> Any:
    """Return a new list or tuple if it had any. Dicts and objects are changed in place."""
    kind = type(value)
    if kind is TracedFloat:
        return value.unguarded
    is_skipped = id(value) in outside or id(value) in seen
    if is_skipped or objects.is_immutable(value) or objects.is_opaque(kind):
        return value
    seen.add(id(value))
    if kind in (list, tuple):
        items = [_without_traced_floats(each, outside, seen) for each in value]
        return value if objects.is_same(tuple(items), tuple(value)) else kind(items)
    if kind is SimpleNamespace or (kind.__dictoffset__ and not objects.is_native(kind)):
        _without_traced_floats(vars(value), outside, seen)
    for key, item in list(value.items()) if kind is dict else ():
        value[key] = _without_traced_floats(item, outside, seen)
    return value
