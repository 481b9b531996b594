"""A workgroup's shadow memory and clock, and the check that its invocations meet at each barrier.

A workgroup takes a free slot of the shadow memory when it starts, and gives it back when it ends.
So the memory depends on how many workgroups run at once, and not on how many there are.

An invocation's clock advances at each barrier. An access is known by its *tag*: the time, the
invocation and the site, in one word.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..opcodes import Op
from .builder import GOLDEN, SUBGROUP, WORKGROUP, Builder, Flag, Memory, Private, Word
from .findings import LOCAL_INVOCATION_INDEX, Findings, Kind, workgroup_number
from .parameters import ADDRESS, SLOTS, Gap

_SUBGROUP_ID = 40  # of BuiltIn
_GROUP_NON_UNIFORM = 61  # the capability
_MAX_TIME_BITS = 16  # a value's hash shares a word with a time

# A slot starts with these words. Barriers use each pair in turn, so that none needs a reset.
_SIGNATURES, _TIMES = 0, 2
_COURSE, _MOST_BARRIERS, _ENDED, _FINISHED, _LEFT, _HEADER = range(4, 10)
_ODD = 1 << 16  # is added to `_ENDED` by an invocation whose course was not the first one's
_MOST_CLEARING_PASSES = 4096  # of a loop, since older lavapipe allows only so many
_LAST_WORDS = 4  # for each invocation: its last barrier's number, site, call and signature


class TagBits(NamedTuple):
    site: int
    invocation: int

    @property
    def time_shift(self) -> int:
        return max(self.site + self.invocation, 32 - _MAX_TIME_BITS)

    @property
    def last_time(self) -> int:
        return (1 << 32 - self.time_shift) - 1


class Workgroup:
    """After the header, a slot has the subgroups' clocks, the shared memory's cells, and tables."""

    bits: TagBits  # set once all sites are known

    def __init__(
        self, build: Builder, findings: Findings, size: int, cell_words: int, scopes: set[int]
    ) -> None:
        self._build, self._findings, self.size = build, findings, size
        self._has_barriers, self.has_subgroups = WORKGROUP in scopes, SUBGROUP in scopes
        self.cells = _HEADER + size * self.has_subgroups
        self._cleared = self.cells + cell_words
        self._subgroups = self._cleared
        self._last = self._subgroups + size * self.has_subgroups
        words = self._last + _LAST_WORDS * size * self._has_barriers
        self.slot_words = words + -words % 32 if cell_words or scopes else 0
        self.slot, self.has_slot, self._owner = Private(build), Private(build), Private(build)
        self.time, self.start = Private(build), Private(build)  # now, and at the last barrier
        self._address = Private(build, 2)
        self._barriers, self._diverged = Private(build), Private(build)
        self._course = Private(build)  # a hash of all its barriers
        self._expected, self._last_barrier = Private(build, 2), Private(build, _LAST_WORDS)
        if self.has_subgroups:
            build.declare(Op.Capability, _GROUP_NON_UNIFORM)
            magic, version, generator = build.module.header
            build.module.header = magic, max(version, 0x10300), generator

    def shadow(self) -> Memory:
        build = self._build
        halves = (half.id for half in self._address.get_all(2))
        return Memory(build, build.value(Op.CompositeConstruct, build.uints(2), *halves))

    def invocation(self) -> Word:
        return self._build.input(LOCAL_INVOCATION_INDEX)[0]

    def is_in_subgroup(self, shadow: Memory, invocation: Word) -> Flag:
        at = self.slot.get() + self._subgroups + self._build.minimum(invocation, self.size - 1)
        return shadow.load(at).equals(self._build.input(_SUBGROUP_ID)[0])

    def enter(self) -> None:
        build = self._build
        for private in self.time, self.start, self.has_slot:
            private.set(1)
        self._address.set_all(build.reports.constant(ADDRESS + half) for half in range(2))
        if not self.slot_words:
            return
        shadow, slots, invocation = self.shadow(), build.reports.constant(SLOTS), self.invocation()
        group = workgroup_number(build)
        with build.when(invocation.equals(0)):
            self._search(group, slots, lambda at: shadow.compare_exchange(at, 0, group).equals(0))
            build.fence()
        build.barrier()
        # The shader may use all the shared memory, so the others search too.
        self._search(group, slots, lambda at: shadow.load(at).equals(group))
        has_slot = self._owner.get() < slots
        self.has_slot.set(has_slot.choose(1, 0))
        self._findings.note_gap(Gap.NO_SLOT, ~has_slot)
        self.slot.set(slot := slots + self._owner.get() * self.slot_words)
        at_once = -(-self._cleared // (self.size * _MOST_CLEARING_PASSES))
        with build.count(invocation, self._cleared, self.size * at_once) as first:
            for step in range(at_once):
                shadow.store(slot + build.minimum(first + step * self.size, self._cleared - 1), 0)
        if self.has_subgroups:
            shadow.store(slot + self._subgroups + invocation, build.input(_SUBGROUP_ID)[0])
        build.barrier()

    def _search(self, group: Word, slots: Word, is_found: Callable[[Word], Flag]) -> None:
        """Find a slot. Those who find none share a spare one after the last."""
        build, tried = self._build, Private(self._build)
        with build.loop() as leave_if:
            count = tried.get()
            self._owner.set(slots)
            leave_if(count >= slots)
            self._owner.set(at := (group + count) % slots)
            leave_if(is_found(at))
            tried.set(count + 1)

    def before_barrier(self, site: Word, call: Word, signature: Word) -> None:
        """A signature tells this run of the barrier from any other; see signatures.py."""
        shadow, slot = self.shadow(), self.slot.get()
        self._barriers.set(number := self._barriers.get() + 1)
        self._course.set(self._course.get() * GOLDEN + (signature << 1))
        is_in_step = self._diverged.get().equals(0)
        for index, word in enumerate((number, site, call, signature)):
            self._last_barrier.set(is_in_step.choose(word, self._last_barrier.get(index)), index)
        shadow.add(slot + _SIGNATURES + (number & 1), is_in_step.choose(signature, 0))
        # The total of this turn is first, so that no index varies.
        self._expected.set_all(
            [self._expected.get(1) + signature * self.size, self._expected.get()]
        )
        if self.has_subgroups:
            shadow.maximum(slot + _TIMES + (number & 1), self.time.get())
        self._build.fence(WORKGROUP)

    def after_barrier(self) -> None:
        self._build.fence(WORKGROUP)
        shadow, turn = self.shadow(), self.slot.get() + (self._barriers.get() & 1)
        missed = shadow.load(turn + _SIGNATURES) ^ self._expected.get()
        self._diverged.set(self._diverged.get() | missed)
        self._advance(shadow.load(turn + _TIMES) if self.has_subgroups else self.time.get())
        self.start.set(self.time.get())

    def subgroup_barrier(self) -> None:
        """Only the active invocations take part, so their clocks may differ until they meet."""
        build, shadow = self._build, self.shadow()
        at = self.slot.get() + _HEADER + build.input(_SUBGROUP_ID)[0]
        shadow.maximum(at, self.time.get())
        build.barrier(SUBGROUP)
        self._advance(shadow.load(at))
        build.barrier(SUBGROUP)

    def _advance(self, latest: Word) -> None:
        self.time.set(self._build.minimum(latest + 1, self.bits.last_time))

    def is_timed(self) -> Flag:
        """Tell whether the clock still runs. Once it stops, no two accesses can be ordered."""
        is_timed = self.time.get() < self.bits.last_time
        self._findings.note_gap(Gap.CLOCK, ~is_timed)
        return is_timed

    def compare_barriers(self) -> None:
        """The last invocation to end looks for neighbours that parted at a barrier."""
        if not self._has_barriers:
            return
        build, shadow, slot = self._build, self.shadow(), self.slot.get()
        for index, word in enumerate(self._last_barrier.get_all(_LAST_WORDS)):
            shadow.store(slot + self._last + self.invocation() * _LAST_WORDS + index, word)
        course = self._course.get() | 1
        first = shadow.compare_exchange(slot + _COURSE, 0, course)
        is_odd = first.differs(0) & first.differs(course)
        shadow.maximum(slot + _MOST_BARRIERS, self._barriers.get())
        build.fence(WORKGROUP)
        ended = shadow.add(slot + _ENDED, step := is_odd.choose(_ODD + 1, 1)) + step
        build.fence(WORKGROUP)
        must_look = (ended % _ODD).equals(self.size) & (ended >= _ODD)
        with build.when(must_look), build.count(0, self.size) as one:
            other = (one + 1) % self.size
            a, b = (
                [
                    shadow.load(slot + self._last + each * _LAST_WORDS + n)
                    for n in range(_LAST_WORDS)
                ]
                for each in (one, other)
            )
            is_ahead = (b[0] < a[0]) | (b[0].equals(a[0]) & b[3].differs(a[3]))
            self._findings.note(Kind.BARRIER, is_ahead.choose(a[0], 0), *a[1:3], one, *b[:3])

    def leave(self) -> None:
        """Findings are reported first, since lavapipe stops a workgroup once part of it ends."""
        if not self.slot_words:
            return
        build, shadow, slot = self._build, self.shadow(), self.slot.get()
        with build.when(self.has_slot.get().differs(0)):
            if self._has_barriers:
                self._wait_for_all(shadow, slot)
            build.fence()
            with build.when(shadow.add(slot + _LEFT, 1).equals(self.size - 1)):
                build.fence()
                shadow.store(self._owner.get(), 0)

    def _wait_for_all(self, shadow: Memory, slot: Word) -> None:
        """Make up for any skipped barriers, at which a GPU may wait for every invocation."""
        build = self._build
        shadow.add(slot + _FINISHED, 1)
        with build.loop() as leave_if:
            build.barrier()
            self._barriers.set(number := self._barriers.get() + 1)
            is_last = shadow.load(slot + _FINISHED) >= self.size
            build.fence(WORKGROUP)
            leave_if(is_last & (shadow.load(slot + _MOST_BARRIERS) < number))
