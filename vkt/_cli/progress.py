"""Progress on standard error: one line that is rewritten on a terminal, and a few in a log."""

from __future__ import annotations

import os
import shutil
import sys
from typing import TextIO

_LOGGED_LINES = 20


def say(text: str, end: str = "\n") -> None:
    """Write to standard error. The work goes on if no one reads that any more."""
    try:
        print(text, end=end, file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send a broken stream's output nowhere, since Python would flush it once more at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Progress:
    def __init__(self, total: int) -> None:
        self._total, self._done, self._width = total, 0, 0
        self._rewrites = sys.stderr.isatty()

    def step(self, name: str, problem: str = "") -> None:
        """Count one as done. A line with a problem stays."""
        self._done += 1
        line = f"[{self._done}/{self._total}] {name}"
        if problem:
            self.clear()
            say(f"{line}: {problem}")
        elif self._rewrites:
            line = line[: shutil.get_terminal_size().columns - 1]
            say(f"\r{line:{self._width}}", end="")
            self._width = len(line)
        elif (self._total - self._done) % max(self._total // _LOGGED_LINES, 1) == 0:
            say(line)

    def clear(self) -> None:
        if self._width:
            say(f"\r{'':{self._width}}\r", end="")
            self._width = 0
