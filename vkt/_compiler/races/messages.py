"""From the checker's records to messages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from ..sources import at_line
from ..types import Array, Matrix, Struct, Type, Vector
from .accesses import Access
from .code import Location
from .parameters import BY_ADDRESS, Gap
from .pointers import SharedVariable, part_of
from .workgroups import TagBits


class Target(NamedTuple):
    """What a write to a buffer or an image names. With a type, it is spelled as in GLSL."""

    owner: str
    name: str = ""
    type: Type | None = None
    element_bytes: int = 0  # 0 for an image


class Site(NamedTuple):
    location: Location
    function: str
    access: Access | None = None
    target: Target | None = None
    flags: int = 0  # of handoffs.py
    place: int = 0  # tells apart barriers and calls that have one line, or none


class _Header(NamedTuple):
    serial: int
    width: int
    height: int
    group: int
    invocation: int

    def workgroup(self, number: int) -> str:
        return f"workgroup {_coordinates(number - 1, self.width, self.height)}"


_Event = tuple[Site, str]


@dataclass(frozen=True)
class Legend:
    """What the numbers in one shader's records stand for."""

    accesses: Sequence[Site]  # those that tags name
    others: Sequence[Site]  # barriers, calls and uses
    shared: Sequence[SharedVariable]
    local_size: tuple[int, int, int]
    bits: TagBits
    cell_bits: int  # in an origin
    shared_cell_bytes: int
    buffer_cell_bytes: int

    def describe(self, kind: int, words: Sequence[int], name: str, texts: Mapping[str, str]) -> str:
        """`kind` is a `Kind`, and `words` are the record after its site."""
        explain = self._barrier, self._shared, self._unwritten, self._buffer
        summary, events = explain[kind](_Header(*words[:5]), words[5:])
        lines = [f"kernel {name!r} {summary}"]
        for site, text in events:
            where = f"in {site.function or 'a function with no name'}: " * (not site.location)
            lines.append(at_line(texts, site.location, where + text))
        if not all(site.location for site, _ in events):
            lines.append(
                "The SPIR-V has no line numbers. To get them, give the Kernel the source, "
                "or compile it with `glslang -g`, `glslc -g` or `slangc -g1`."
            )
        return "\n".join(lines)

    def gaps(self, bits: int) -> Iterator[str]:
        if bits & Gap.NO_SLOT:
            yield (
                "some workgroups, since more ran at once than the checker has memory for; "
                "dispatch fewer"
            )
        if bits & Gap.CLOCK:
            yield (
                f"what its workgroups did after their first {self.bits.last_time - 2:,} barriers; "
                "give each less work"
            )
        if bits & Gap.NO_REGION:
            yield (
                "some of its writes: the outputs are too large for the checker's memory, or an "
                f"address is outside the first {BY_ADDRESS} tensors that the call gave as writable "
                "references; use smaller or fewer tensors"
            )

    def _invocation(self, index: int) -> str:
        return f"local invocation {_coordinates(index, *self.local_size[:2])}"

    def _access(self, tag: int, workgroup: str = "") -> _Event:
        site = self.accesses[tag % 2**self.bits.site]
        who = self._invocation((tag >> self.bits.site) % 2**self.bits.invocation)
        return site, f"{who}{workgroup} {site.access.value if site.access else ''}"

    def _shared_name(self, cell: int, site: Site) -> str:
        offset = cell * self.shared_cell_bytes
        there = [each for each in self.shared if 0 <= offset - each.offset < each.type.size]
        named = [each for each in there if site.target and each.name == site.target.name]
        first, name, type_ = (named or there or self.shared)[0]
        return "shared " + _path(name, type_, offset - first)

    def _barrier(self, head: _Header, words: Sequence[int]) -> tuple[str, list[_Event]]:
        number, site, call, one, their_number, their_site, their_call = words[:7]
        me, them = self._invocation(one), self._invocation((one + 1) % prod(self.local_size))
        events = [(self.others[site], f"{me} waits here, at its barrier number {number:,}")]
        events += [(self.others[call], "which it reached through this call")] * bool(call)
        summary = f"has a barrier that only part of {head.workgroup(head.group)} reaches"
        if their_number < number:
            summary += f": {them} ends without it"
        elif (their_site, their_call) == (site, call):
            summary += f" at once: {them} comes in another iteration of a loop, or by other calls"
        else:
            events.append((self.others[their_site], f"{them} waits here instead"))
            if their_call:
                events.append((self.others[their_call], "which it reached through this call"))
        return summary, events

    def _shared(self, head: _Header, words: Sequence[int]) -> tuple[str, list[_Event]]:
        events = _in_order(self._access(words[0]), self._access(words[1]))
        are_writes = all(site.access == Access.WRITE for site, _ in events)
        return (
            f"has a race on {self._shared_name(words[2], events[0][0])} in "
            f"{head.workgroup(head.group)}: no barrier separates these "
            + ("writes of different values" if are_writes else "accesses"),
            events,
        )

    def _unwritten(self, head: _Header, words: Sequence[int]) -> tuple[str, list[_Event]]:
        number, cell = divmod(words[0], 2**self.cell_bits)
        site, who = self.accesses[number], self._invocation(head.invocation)
        return (
            f"reads {self._shared_name(cell, site)}, which nothing in "
            f"{head.workgroup(head.group)} has written",
            [
                (site, "it is read here"),
                (self.others[words[1]], f"{who} depends on its value here"),
            ],
        )

    def _buffer(self, head: _Header, words: Sequence[int]) -> tuple[str, list[_Event]]:
        theirs, mine, cell, their_group = words[:4]
        own = self._access(mine, f" of {head.workgroup(head.group)}")
        other = self._access(theirs, f" of {head.workgroup(their_group)}")
        owner, name, type_, element_bytes = own[0].target or Target("a buffer")
        offset = cell * self.buffer_cell_bytes
        if type_:
            what = f"{_path(name, type_, offset)} in {owner}"
        elif element_bytes:
            what = f"element {offset // element_bytes} of {owner}"
        else:
            what = f"texel {cell}, counted row by row, of {owner}"
        summary = f"has a race on {what}: nothing orders these writes, and their order matters"
        return summary, _in_order(other, own)


def _in_order(*events: _Event) -> list[_Event]:
    return sorted(events, key=lambda event: (event[0].location or ("", 0), event[1]))


def _coordinates(index: int, width: int, height: int) -> tuple[int, int, int]:
    return index % width, index // width % height, index // (width * height)


def _path(name: str, type_: Type, offset: int) -> str:
    """Spell the scalar at an offset in a variable."""
    while True:
        if isinstance(type_, Struct) and type_.members:
            before = [each for each in type_.members if each.offset <= offset] or type_.members
            member = max(before, key=lambda each: each.offset)
            name = ".".join(filter(None, (name, member.name)))
            type_, offset = member.type, offset - member.offset
        elif isinstance(type_, Matrix) and type_.row_major:
            row, offset = divmod(offset, type_.stride)
            return f"{name}[{offset // type_.column.scalar.size}][{row}]"
        elif isinstance(type_, (Array, Matrix, Vector)):
            part, stride = part_of(type_)
            index, offset = divmod(offset, max(stride, 1))
            name += f".{'xyzw'[index % 4]}" if isinstance(type_, Vector) else f"[{index}]"
            type_ = part
        else:
            return name if name[:1] not in "[." else f"(no name){name}"
