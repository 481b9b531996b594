"""The history of each cell of shared memory and of the buffers, and the races in it.

A cell keeps a few *witnesses* of each kind of access since the last barrier: the first one, one by
another invocation, and with subgroup barriers one by another subgroup. If a later access races with
any access of that kind, it races with a witness. An access adds itself before it looks for others,
so of two that race at least one sees the other, in whichever order they run.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from enum import Enum

from .builder import GOLDEN, WORKGROUP, Builder, Flag, Memory, Word
from .findings import Findings, Kind, workgroup_number
from .handoffs import FLAG_BITS, RELEASES_FAR, RELEASES_NEAR
from .parameters import BY_ADDRESS, CELLS, FIRST_WORD, HIGH, LOW, REGION_WORDS, REGIONS, Gap
from .workgroups import Workgroup


class Access(Enum):
    READ = "reads it"
    WRITE = "writes it"
    ATOMIC = "changes it atomically"
    ATOMIC_READ = "reads it atomically"


_CONFLICTS = {
    Access.READ: (Access.WRITE, Access.ATOMIC),
    Access.WRITE: (Access.READ, Access.ATOMIC, Access.ATOMIC_READ),
    Access.ATOMIC: (Access.READ, Access.WRITE),
    Access.ATOMIC_READ: (Access.WRITE,),
}
# The words of any cell. A store that is not wanted goes to the spare one, in place of a branch.
# `_VALUE` has the time and the hash of the last write, and `_CHANGED` the time of a value that
# another one replaced.
_SPARE, _VALUE, _CHANGED = range(3)
_ORIGIN, _SHARED_WITNESSES = 3, 4  # in shared memory; see unwritten.py
# In a buffer: the first workgroup to write, a second one and its tag, and the first's witnesses.
_OWNER, _INTRUDER, _INTRUDER_TAG, _BUFFER_WITNESSES = range(3, 7)
_WRITTEN = 1  # as an origin


def shared_cell_words(kinds: Collection[Access], *, subgroups: bool) -> int:
    return _SHARED_WITNESSES + (2 + subgroups) * len(kinds)


class _Now:
    """An access in the making, which compares itself with the tags of others."""

    def __init__(self, build: Builder, group: Workgroup, site: Word, flags: list[int]) -> None:
        self._build, self._group, self._site, self._flags = build, group, site, flags
        self.shadow: Memory = group.shadow()
        self._bits = bits = group.bits
        self._invocation, self.count = group.invocation(), 2 + group.has_subgroups
        self.time, self.start = (
            each.get() << bits.time_shift for each in (group.time, group.start)
        )
        self.tag = self.time | self._invocation << bits.site | site

    def _invocation_of(self, tag: Word) -> Word:
        return tag >> self._bits.site & (1 << self._bits.invocation) - 1

    def _is_mine(self, tag: Word) -> Flag:
        return self._invocation_of(tag).equals(self._invocation)

    def _since(self, tag: Word) -> Word:
        """Return the time of the last barrier that this invocation shared with a tag's."""
        if not self._group.has_subgroups:
            return self.time
        is_near = self._group.is_in_subgroup(self.shadow, self._invocation_of(tag))
        return is_near.choose(self.time, self.start)

    def witnesses(self, at: Word) -> list[Word]:
        return [self.shadow.load(at + index) for index in range(self.count)]

    def adds_nothing(self, first: Word, second: Word, third: Word | None = None) -> Flag:
        known = (first >= self.time) & self._is_mine(first)
        if third is None:
            return known | (second >= self.time)
        is_near = self._group.is_in_subgroup(self.shadow, self._invocation_of(first))
        return known | (third >= self.start) | (second >= self.time) & is_near

    def add(self, at: Word, spare: Word, seen: list[Word], wanted: Flag | None = None) -> None:
        """Become a witness if one is missing. `seen` are those that were just loaded."""
        is_stale = seen[0] < self._since(seen[0])
        is_stale = is_stale & wanted if wanted else is_stale
        first = self.shadow.compare_exchange(at, seen[0], is_stale.choose(self.tag, seen[0]))
        is_needed = ~(is_stale & first.equals(seen[0])) & ~self._is_mine(first)
        is_missing, at = seen[1] < self.time, at + 1
        if self._group.has_subgroups:
            is_near = self._group.is_in_subgroup(self.shadow, self._invocation_of(first))
            is_missing = is_near & is_missing | ~is_near & (seen[2] < self.start)
            at += is_near.choose(0, 1)
        is_needed = is_needed & wanted if wanted else is_needed
        self.shadow.store((is_needed & is_missing).choose(at, spare), self.tag)

    def write(self, cell: Word, value: Word) -> None:
        hashed = value * GOLDEN >> 32 - self._bits.time_shift
        before = self.shadow.exchange(cell + _VALUE, self.time | hashed)
        mask = 2**self._bits.time_shift - 1
        is_changed = before.differs(0) & (before & mask).differs(hashed)
        self.shadow.store(cell + is_changed.choose(_CHANGED, _SPARE), before | mask)

    def rival(self, tags: Iterable[Word], changed: Word | None = None) -> Word:
        """Return one of these tags that nothing orders with this access, or 0.

        With `changed`, only if the cell's value has changed since the two were last ordered.
        """
        rivals = []
        for tag in tags:
            since = self._since(tag)
            races = (tag >= since) & ~self._is_mine(tag)
            races = races & (changed >= since) if changed else races
            rivals.append(races.choose(self.unless_excused(tag, RELEASES_NEAR), 0))
        return self._group.is_timed().choose(self._build.maximum(rivals), 0)

    def unless_excused(self, tag: Word, release: int) -> Word:
        if not any(each & release * 3 for each in self._flags):
            return tag
        mine, theirs = (self._flags_of(each) for each in (self._site, tag & 2**self._bits.site - 1))
        return ((mine & theirs >> 1 | theirs & mine >> 1) & release).equals(0).choose(tag, 0)

    def _flags_of(self, site: Word) -> Word:
        packed, step = self._build.word(0), 32 // FLAG_BITS
        for first in range(0, len(self._flags), step):
            flags = enumerate(self._flags[first : first + step])
            if word := sum(each << FLAG_BITS * index for index, each in flags):
                packed = (site // step).equals(first // step).choose(word, packed)
        return packed >> site % step * FLAG_BITS


class History:
    """Its methods write functions for `Builder.call`. `flags` are of handoffs.py, by site.

    The site 0 stands for an access that was skipped.
    """

    def __init__(
        self,
        build: Builder,
        findings: Findings,
        group: Workgroup,
        kinds: Collection[Access],
        cells: int,
        zeroed_cells: int,
        flags: list[int],
    ) -> None:
        self._build, self._findings, self._group, self._flags = build, findings, group, flags
        count, self._cells = 2 + group.has_subgroups, cells
        self._zeroed_cells = zeroed_cells
        used = (kind for kind in Access if kind in kinds)
        self._witnesses = {kind: _SHARED_WITNESSES + count * n for n, kind in enumerate(used)}
        self._shared_words = shared_cell_words(kinds, subgroups=group.has_subgroups)
        self.buffer_words = _BUFFER_WITNESSES + count
        self.cell_bits = max(cells.bit_length(), 1)

    def _shared_cell(self, cell: Word) -> Word:
        cell = self._build.minimum(cell, self._cells - 1)
        return self._group.slot.get() + self._group.cells + cell * self._shared_words

    def _note_shared(self, now: _Now, kind: Access, cell: Word, rivals: list[Word]) -> None:
        for other in _CONFLICTS[kind]:
            if other in self._witnesses:
                at = self._shared_cell(cell) + self._witnesses[other]
                rivals.append(now.rival(now.witnesses(at)))
        self._findings.note(Kind.SHARED, self._build.maximum(rivals), now.tag, cell)

    def use_shared(self, kind: Access, site: Word, cell: Word) -> None:
        """Note any access but a plain write."""
        build, now = self._build, _Now(self._build, self._group, site, self._flags)
        at = self._shared_cell(cell)
        seen = now.witnesses(at + self._witnesses[kind])
        with build.when(site.differs(0) & ~now.adds_nothing(*seen)):
            now.add(at + self._witnesses[kind], at + _SPARE, seen)
            build.fence(WORKGROUP)
            self._note_shared(now, kind, cell, [])

    def origin(self, cell: Word, site: Word) -> Word:
        origin = self._group.shadow().load(self._shared_cell(cell) + _ORIGIN)
        here = site << self.cell_bits | cell
        if self._zeroed_cells:
            here = (cell < self._zeroed_cells).choose(0, here)
        return origin.equals(0).choose(here, origin.equals(_WRITTEN).choose(0, origin))

    def write_shared(self, site: Word, cell: Word, value: Word) -> None:
        now, at = _Now(self._build, self._group, site, self._flags), self._shared_cell(cell)
        writers = at + self._witnesses[Access.WRITE]
        with self._build.when(site.differs(0)):
            now.add(writers, at + _SPARE, now.witnesses(writers))
            self._build.fence(WORKGROUP)
            now.write(at, value)
            self._build.fence(WORKGROUP)
            rival = now.rival(now.witnesses(writers), now.shadow.load(at + _CHANGED))
            self._note_shared(now, Access.WRITE, cell, [rival])

    def set_origin(self, cell: Word, origin: Word) -> None:
        origin = self._build.maximum([origin, self._build.word(_WRITTEN)])
        self._group.shadow().store(self._shared_cell(cell) + _ORIGIN, origin)

    def add_origin(self, cell: Word, origin: Word) -> None:
        at = self._shared_cell(cell) + origin.equals(0).choose(_SPARE, _ORIGIN)
        self._group.shadow().store(at, origin)

    def write_region(self, site: Word, region: Word, cell: Word, value: Word) -> None:
        """Witnesses are kept for the first workgroup. Any other races with it if values differ."""
        build, entry = self._build, region * REGION_WORDS + REGIONS
        is_covered = cell < build.reports.constant(entry + CELLS)
        self._findings.note_gap(Gap.NO_REGION, site.differs(0) & ~is_covered)
        # Some drivers load from a uniform address even where no invocation is active.
        at = (
            build.reports.constant(entry + FIRST_WORD)
            + is_covered.choose(cell, 0) * self.buffer_words
        )
        with build.when(site.differs(0) & is_covered):
            now, group = _Now(build, self._group, site, self._flags), workgroup_number(build)
            shadow, writers = now.shadow, at + _BUFFER_WITNESSES
            owner = shadow.compare_exchange(at + _OWNER, 0, group)
            owns = owner.equals(0) | owner.equals(group)
            now.add(writers, at + _SPARE, now.witnesses(writers), owns)
            with build.when(~owns):
                is_first = shadow.compare_exchange(at + _INTRUDER, 0, group).equals(0)
                shadow.store(at + is_first.choose(_INTRUDER_TAG, _SPARE), now.tag)
            build.fence()
            now.write(at, value)
            build.fence()
            with build.when((changed := shadow.load(at + _CHANGED)).differs(0)):
                witnesses, intruder = now.witnesses(writers), shadow.load(at + _INTRUDER)
                far = owns.choose(shadow.load(at + _INTRUDER_TAG), witnesses[0])
                is_alone = intruder.equals(0)
                near = now.rival(witnesses, changed)
                rival = is_alone.choose(near, now.unless_excused(far, RELEASES_FAR))
                other = is_alone.choose(group, owns.choose(intruder, owner))
                self._findings.note(Kind.BUFFER, rival, now.tag, cell, other, region)

    def find_region(self, cell_bytes: int, low: Word, high: Word) -> Word:
        """Return the region that has an address. If none has, the first one will not cover it."""
        build, found = self._build, self._build.word(0)
        for region in range(BY_ADDRESS):
            cell = self.cell_at(cell_bytes, build.word(region), low, high)
            cells = build.reports.constant(REGIONS + region * REGION_WORDS + CELLS)
            found = (cell < cells).choose(region, found)
        return found

    def cell_at(self, cell_bytes: int, region: Word, low: Word, high: Word) -> Word:
        entry = region * REGION_WORDS + REGIONS
        first_low, first_high = (self._build.reports.constant(entry + half) for half in (LOW, HIGH))
        is_near = (high - (low < first_low).choose(1, 0)).equals(first_high)
        return is_near.choose((low - first_low) // cell_bytes, 2**31)
