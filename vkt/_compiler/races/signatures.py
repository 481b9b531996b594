"""Tells one run of a barrier from another, by the calls and iterations that led to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..opcodes import Op
from .builder import GOLDEN, Builder, Private, Word
from .code import Code


class Signatures:
    """Only the functions and the loops that have a barrier keep count."""

    def __init__(self, build: Builder, code: Code, barriers: Sequence[int]) -> None:
        self._build, self._code = build, code
        # For each function, the site and the signature of the call that is under way.
        self._calls = {id_: Private(build, 2) for id_ in sorted(code.leading_to(barriers))}
        blocks = code.blocks_leading_to(barriers)
        self._loops: dict[int, tuple[set[int], Private]] = {}  # by header: the body and a counter
        for at, (op, args) in code:
            if op == Op.LoopMerge and code.function_at[at].id in self._calls:
                body = code.loop_body(code.label_at[at], args[0])
                if body & blocks:
                    self._loops[code.label_at[at]] = body, Private(build)
        self._iterations: dict[int, Word] = {}

    def enter(self, label: int) -> None:
        if label in self._loops:
            self._iterations[label] = self._loops[label][1].get()

    def branch(self, label: int, following: int) -> None:
        if following in self._loops:
            body, counter = self._loops[following]
            counter.set(self._iterations[following] + 1 if label in body else 0)

    def call(self, at: int, site: Callable[[], Word]) -> None:
        if (callee := self._code.instructions[at].args[2]) in self._calls:
            self._calls[callee].set_all([site(), self.at(at)[1]])

    def at(self, at: int) -> tuple[Word, Word]:
        """Return the site of the innermost call, and the signature of a place in the code."""
        call, signature = self._calls[self._code.function_at[at].id].get_all(2)
        label = self._code.label_at[at]
        loops = [self._iterations[each] for each, (body, _) in self._loops.items() if label in body]
        for word in *loops, self._build.word(at):
            signature = (signature + word) * GOLDEN
            signature ^= signature >> 15
        return call, signature | 1  # so that no number of invocations adds up to nothing
