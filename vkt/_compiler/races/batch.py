"""Gathers the accesses of a block, so that one copy of each check serves them all.

Drivers inline every call, and their compile time grows faster than the code. A check does not
depend on the order of accesses, so it can wait until the block ends or the clock advances.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeAlias

from .builder import Builder, Private, Word

_MOST_UNROLLED = 2  # more calls take a loop
_MOST_PICKED = 32  # more rows are indexed in memory, and not chosen among

_Kept: TypeAlias = "Word | Private"
_Check: TypeAlias = "Callable[..., None]"


class Batch:
    """An access that fails its bounds check leaves zeros here, for the words that can vary."""

    def __init__(self, build: Builder) -> None:
        self._build = build
        self._rows: dict[tuple[_Check, object], list[list[_Kept]]] = defaultdict(list)

    def call(self, check: _Check, *args: Word, of: object = None) -> None:
        """As `Builder.call`, but at the next `flush`."""
        self._rows[check, of].append([self._keep(word) for word in args])

    def _keep(self, word: Word) -> _Kept:
        if word.known is not None:
            return word
        kept = Private(self._build)
        kept.set(word)
        return kept

    def flush(self) -> None:
        for (check, of), rows in self._rows.items():
            if len(rows) > _MOST_UNROLLED:
                self._loop(check, of, rows)
                continue
            for row in rows:
                self._build.call(check, *map(_word, row), of=of)
        for rows in self._rows.values():
            for kept in chain.from_iterable(rows):
                if isinstance(kept, Private):
                    kept.set(self._build.word(0))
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
