"""Gathers the accesses of a block, so that one copy of each check serves them all.

Drivers inline every call, and their compile time grows faster than the code. A check does not
depend on the order of accesses, so it can wait until the block ends or the clock advances.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeAlias

from .builder import Builder, Private, Word

_MOST_UNROLLED = 2  # more calls take a loop
_MOST_PICKED = 32  # more rows are indexed in memory, and not chosen among

_Kept: TypeAlias = "Word | Private"
_Check: TypeAlias = "Callable[..., None]"


class Batch:
    """A row is all zeros until its access runs, and so it stays if a bounds check skips that."""

    def __init__(self, build: Builder) -> None:
        self._build = build
        self._rows: dict[tuple[_Check, object], list[list[_Kept]]] = defaultdict(list)

    def call(self, check: _Check, site: Word, *args: Word, of: object = None) -> None:
        """As `Builder.call`, but at the next `flush`."""
        rest = (self._keep(word) if word.known is None else word for word in args)
        self._rows[check, of].append([self._keep(site), *rest])

    def _keep(self, word: Word) -> Private:
        kept = Private(self._build)
        kept.set(word)
        return kept

    def flush(self) -> None:
        for (check, of), rows in self._rows.items():
            if len(rows) > _MOST_UNROLLED:
                self._loop(check, of, rows)
            else:
                for row in rows:
                    self._build.call(check, *map(_word, row), of=of)
            for kept in (each for row in rows for each in row if isinstance(each, Private)):
                kept.set(0)
        self._rows.clear()

    def _loop(self, check: _Check, of: object, rows: Sequence[Sequence[_Kept]]) -> None:
        build = self._build

        def loop() -> None:
            columns = [self._column([*map(_word, each)]) for each in zip(*rows, strict=True)]
            with build.count(0, len(rows)) as index:
                build.call(check, *(column(index) for column in columns), of=of)

        build.call(loop)

    def _column(self, words: list[Word]) -> Callable[[Word], Word]:
        if len(words) <= _MOST_PICKED:
            return lambda index: self._build.pick(words, index)
        array = Private(self._build, len(words))
        array.set_all(words)
        return array.get


def _word(kept: _Kept) -> Word:
    return kept if isinstance(kept, Word) else kept.get()
