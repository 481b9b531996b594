"""The log of what a trace read from objects that were there before it, and of what it changed."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum, auto
from types import MethodType
from typing import Any, NamedTuple, TypeAlias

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
    is_guarded: bool = True  # if not, it only shows whether the trace changed something

    def again(self) -> Any:
        assert self.owner
        return self.reader(self.owner.value, self.argument, MISSING)

    @property
    def subject(self) -> str:
        """What messages call it."""
        assert self.owner
        if self._name:
            return repr(self._name)
        kind = type(self.owner.value).__name__
        return f"the {kind} {self.owner._name!r}" if self.owner._name else f"an outside {kind}"

    @property
    def _name(self) -> str | None:
        name = self.label or self.argument
        return name if type(name) is str and not name.startswith("__") else None


class Problem(IntEnum):
    """Why a replay may differ from the plain call. The first four keep a trace from the cache."""

    UNTRACEABLE = auto()  # the trace itself differed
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
        self.filled_caches: list[Any] = []  # of `functools`
        self._by_location: dict[Hashable, Read] = {}

    def add(self, read: Read) -> Read:
        self.reads.append(read)
        value = read.value
        if id(value) not in self.outside and not objects.is_immutable(value):
            self.outside[id(value)] = read
            is_namespace = read.reader is getattr and read.argument == "__dict__"
            if objects.is_structural(value) and read.owner and not is_namespace:
                self.read(value, getattr, "__class__")
            for name in ("__self__", "__func__") if type(value) is MethodType else ():
                self.read(value, getattr, name)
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
        location = source, reader, repr(argument) if reader is objects.part_of_array else argument
        if location not in self._by_location:
            read = Read(reader(owner, argument, MISSING), source, reader, argument, self.site)
            self._by_location[location] = read
            if reader is objects.contents:
                self.reads.append(read)  # its list is ours, and no outside object
            else:
                self.add(read)
        return self._by_location[location]

    def has_contents(self, owner: Any) -> bool:
        """Tell whether all of a container has been read already."""
        location = self.outside.get(id(owner)), objects.contents, objects.container_base(owner)
        return location in self._by_location

    def add_items(self, contents: Read) -> list[Any]:
        """Log the objects in a container's contents, and return them."""
        return [
            self.add(Read(value, contents, objects.element, position, self.site)).value
            for position, value in enumerate(contents.value)
            if not objects.is_immutable(value)
        ]

    def advanced(self, iterator: Any) -> None:
        """Note the use of an outside iterator, whose position C code keeps to itself."""
        self.report(Problem.CHANGED, Read(None, self.outside[id(iterator)]).subject)

    def report(self, problem: Problem, subject: str) -> None:
        if all(each.problem is not problem for each in self.findings):
            self.findings.append(Finding(problem, subject, self.site))
