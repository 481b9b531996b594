"""The log of what a trace read from objects that were there before it, and of what it changed."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any, NamedTuple, TypeAlias

from ...._tracing.floats import TracedFloat
from . import objects
from .objects import MISSING, Reader

Site: TypeAlias = "tuple[str, int] | None"  # a line of the user's


@dataclass(eq=False, slots=True)
class Read:
    """`value` was `reader(owner.value, argument, MISSING)` when the trace first touched it.

    With no owner it is a root, which each call gives, or an anchor: something that lasts, such as
    a module's globals.
    """

    value: Any
    owner: Read | None = None
    reader: Reader = getattr
    argument: Any = None
    site: Site = None
    label: object = None  # its name in the user's code
    is_blind: bool = False  # the trace only added to this container

    def again(self) -> Any:
        assert self.owner
        return self.reader(self.owner.value, self.argument, MISSING)


class Problem(IntEnum):
    """Why a replay may differ from the plain call. The first three keep a trace from the cache."""

    CHANGED = auto()  # the trace changed something that it may have read
    VOLATILE = auto()  # it used something like the clock
    FILLED = auto()  # it set what was None, missing or empty, as a cache does once
    APPENDED = auto()  # it added to a container that it did not read
    LIMIT = auto()  # not everything is watched


class Finding(NamedTuple):
    problem: Problem
    subject: str
    site: Site


class ReadLog:
    """An object is *outside* once it has been read from a root, an anchor or another such object.

    All others were made during the trace, and so depend only on what the log has.
    """

    def __init__(self) -> None:
        self.reads: list[Read] = []  # each after its owner
        self.outside: dict[int, Read] = {}  # by id, the first read that gave each object
        self.site: Site = None  # where the trace is now
        self.findings: list[Finding] = []
        self._by_location: dict[Hashable, Read] = {}

    def add(self, read: Read) -> Read:
        self.reads.append(read)
        value = read.value
        if id(value) not in self.outside and not objects.is_immutable(value):
            self.outside[id(value)] = read
            is_namespace = read.reader is getattr and read.argument == "__dict__"
            if objects.is_structural(value) and read.owner and not is_namespace:
                self.read(value, getattr, "__class__")
        return read

    def anchor(self, value: Any) -> Any:
        if id(value) not in self.outside:
            self.add(Read(value))
        return value

    def read(self, owner: Any, reader: Reader, argument: Any = None) -> Any:
        """Return a part of an object, and log it if the object is outside."""
        self.touch(owner, reader, argument)
        return reader(owner, argument, MISSING)

    def touch(self, owner: Any, reader: Reader, argument: Any = None) -> Read | None:
        """Return the log's entry for a part of an outside object. Later writes do not alter it."""
        source = self.outside.get(id(owner))
        if source is None:
            return None
        location = source, reader, argument
        if location not in self._by_location:
            read = Read(reader(owner, argument, MISSING), source, reader, argument, self.site)
            self._by_location[location] = read
            if reader is objects.contents:
                self.reads.append(read)  # its list is ours, and no outside object
            else:
                self.add(read)
        return self._by_location[location]

    def add_items(self, contents: Read) -> list[Any]:
        """Log the objects in a container's contents, and return them."""
        return [
            self.add(Read(value, contents, objects.element, position, self.site)).value
            for position, value in enumerate(contents.value)
            if not objects.is_immutable(value)
        ]

    def advanced(self, iterator: Any) -> None:
        """Note the use of an outside iterator, whose position C code keeps to itself."""
        self.report(Problem.CHANGED, _subject(Read(None, self.outside[id(iterator)])))

    def report(self, problem: Problem, subject: str) -> None:
        if all(each.problem is not problem for each in self.findings):
            self.findings.append(Finding(problem, subject, self.site))

    def finish(self) -> list[Finding]:
        """Compare everything with its value now, and return all findings, the gravest first."""
        looked_into = {read.owner for read in self.reads if not _is_bookkeeping(read)}
        for read in self.reads:
            if read.owner is None or _is_array_part(read):
                continue
            now = read.again()
            if read.reader is objects.contents:
                if objects.is_same(tuple(now), tuple(read.value)):
                    read.is_blind = False  # adding changed nothing only because of what it held
                    continue
            elif objects.is_same(now, read.value):
                continue
            read.is_blind &= read.owner not in looked_into
            self.findings.append(Finding(_problem(read, now), _subject(read), read.site))
            _store_plain_floats(read, now)
        self.findings.sort(key=lambda each: each.problem)
        return self.findings


def _is_bookkeeping(read: Read) -> bool:
    return read.is_blind or (read.reader is getattr and read.argument == "__class__")


def _is_array_part(read: Read) -> bool:
    """Such a read gives a new view each time. The read of that view's elements is what counts."""
    return read.reader is objects.element and objects.is_array(read.owner and read.owner.value)


def _problem(read: Read, now: Any) -> Problem:
    if read.is_blind:
        return Problem.APPENDED
    if read.reader is objects.contents and issubclass(read.argument, dict):
        is_filled = _pairs(read.value) <= _pairs(now)
    elif read.reader in (objects.contents, objects.length):
        is_filled = not read.value
    else:
        is_filled = read.value is None or read.value is MISSING
    return Problem.FILLED if is_filled else Problem.CHANGED


def _pairs(contents: Sequence[Any]) -> set[tuple[int, int]]:
    return set(zip(map(id, contents), map(id, contents[len(contents) // 2 :]), strict=False))


def _subject(read: Read) -> str:
    assert read.owner
    if label := _label(read):
        return repr(label)
    kind = type(read.owner.value).__name__
    return f"the {kind} {label!r}" if (label := _label(read.owner)) else f"an outside {kind}"


def _label(read: Read) -> object:
    name = read.label or getattr(read.argument, "__name__", read.argument)
    return name if type(name) is str and read.reader is not objects.contents else None


def _store_plain_floats(read: Read, now: Any) -> None:
    """Leave no traced float in the user's state, where `self.time += step` would put one."""
    assert read.owner
    owner = read.owner.value
    for key, value in _entries(read, now):
        if type(value) is not TracedFloat:
            continue
        if read.reader is objects.cell_contents:
            owner.cell_contents = value.unguarded
        elif read.reader is objects.through:
            key.__set__(owner, value.unguarded)
        elif type(owner) in (dict, list):
            owner[key] = value.unguarded


def _entries(read: Read, now: Any) -> Iterator[tuple[Any, Any]]:
    if read.reader is not objects.contents:
        yield read.argument, now
    elif issubclass(read.argument, dict):
        yield from zip(now, now[len(now) // 2 :], strict=False)
    else:
        yield from enumerate(now)
