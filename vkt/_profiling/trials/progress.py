"""A line on stderr that says how far a search is, and how long the rest may take."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from math import inf
from time import perf_counter
from typing import TypeVar

_REDRAW_SECONDS, _LOG_SECONDS = 0.1, 10.0

T = TypeVar("T")


class Progress:
    """A terminal or a notebook gets one line, which is erased at the end. A log gets a few."""

    def __init__(self, title: str, *, enabled: bool) -> None:
        self._title, self._stream = title, sys.stderr if enabled else None
        is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._redraws = is_notebook or getattr(self._stream, "isatty", bool)()
        self._opened = self._begun = perf_counter()
        self._width, self._shown, self._later = 0, -inf, 0.0

    def stage(self, later: float) -> None:
        """Begin a stage, after which there are about `later` seconds of work."""
        self._begun, self._later = perf_counter(), later

    def each(self, verb: str, items: Sequence[T], later: float) -> Iterator[T]:
        self.stage(later)
        for number, item in enumerate(items):
            self.show(f"{verb} {number + 1:,} of {len(items):,}", number / len(items))
            yield item

    def show(self, text: str, done: float) -> None:
        """`done` is the fraction of this stage."""
        now = perf_counter()
        if now < self._shown + (_REDRAW_SECONDS if self._redraws else _LOG_SECONDS):
            return
        self._shown = now
        if done:
            left = (now - self._begun) * (1 - done) / done + self._later
            text += (
                f", about {left / 60:.0f} min left" if left > 99 else f", about {left:.0f} s left"
            )
        line = f"{self._title}: {text}"
        if self._redraws:  # a line that wraps cannot be drawn over
            line = line[-max(shutil.get_terminal_size().columns - 1, 1) :]
            self._write(f"\r{line:<{self._width}}")
            self._width = len(line)
        else:
            self._write(f"{line}\n")

    def close(self) -> None:
        if self._redraws:
            self._write(f"\r{'':{self._width}}\r")
        else:
            self._write(f"{self._title}: ended after {perf_counter() - self._opened:.1f} s\n")

    def _write(self, text: str) -> None:
        if self._stream:
            self._stream.write(text)
            self._stream.flush()
