"""What an invocation has found. It reports that when it ends, so that the checks need no branch."""

from __future__ import annotations

from enum import IntEnum
from itertools import zip_longest

from ..editor import NUM_WORKGROUPS
from ..report_buffer import RACE_WORDS, RACES
from .builder import Builder, Flag, Operand, Private, Word
from .parameters import REPORTED_GAPS, SERIAL, Gap

WORKGROUP_ID, LOCAL_INVOCATION_INDEX = 26, 29  # of BuiltIn


class Kind(IntEnum):
    """A fault of one kind can cause those after it, so the first in a dispatch is raised."""

    BARRIER = 0
    SHARED = 1
    UNWRITTEN = 2
    BUFFER = 3


def workgroup_number(build: Builder) -> Word:
    """Return the workgroup's flat index plus 1, so that 0 can stand for none."""
    (x, y, z), (width, height, _) = build.input(WORKGROUP_ID, 3), build.input(NUM_WORKGROUPS, 3)
    return (z * height + y) * width + x + 1


class Findings:
    """Keeps the first of each kind.

    A record has the checker's site, the dispatch's serial number, the workgroup counts along x and
    y, the workgroup's number, the invocation's index, and then the words of its kind.
    """

    def __init__(self, build: Builder, site: int) -> None:
        self._build, self._site = build, site
        self._kept: dict[Kind, list[Private]] = {}
        self._gaps = Private(build)

    def note(self, kind: Kind, first: Word, *words: Operand) -> None:
        """`first` is 0 if there is nothing to note."""
        if kind not in self._kept:
            self._kept[kind] = [Private(self._build) for _ in (first, *words)]
        is_new = self._kept[kind][0].get().equals(0)
        for kept, word in zip(self._kept[kind], (first, *words), strict=True):
            kept.set(is_new.choose(word, kept.get()))

    def note_gap(self, gap: Gap, condition: Flag) -> None:
        self._gaps.set(self._gaps.get() | condition.choose(gap, 0))

    def report(self, has_slot: Word) -> None:
        """Write this last, when all kinds are known. Without a slot they mean nothing."""
        build, reports, gaps = self._build, self._build.reports, self._gaps.get()
        record = [build.word(0)] * 2  # where it goes, and its words
        for kind in sorted(self._kept, reverse=True):
            words = [build.word(RACES + kind * RACE_WORDS)]
            words += (each.get() for each in self._kept[kind])
            is_found = words[1].differs(0)
            record = [is_found.choose(*pair) for pair in zip_longest(words, record, fillvalue=0)]
        at = record.pop(0)
        with build.when(at.differs(0) & has_slot.differs(0)):
            is_first = reports.compare_exchange(at, 0, self._site).equals(0)
            with build.when(is_first):
                head = [reports.constant(SERIAL), *build.input(NUM_WORKGROUPS, 3)[:2]]
                head += workgroup_number(build), *build.input(LOCAL_INVOCATION_INDEX)
                whole = head + record
                # One store in a loop compiles much sooner than a dozen.
                with build.count(0, len(whole)) as index:
                    reports.store(at + 1 + index, build.pick(whole, index))
        with build.when(gaps.differs(0)):
            is_new = (reports.set_bits(REPORTED_GAPS, gaps) & gaps).differs(gaps)
            with build.when(is_new):
                build.writer.log(self._site, [gaps.id])
