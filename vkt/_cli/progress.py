"""Progress on standard error: one line that is rewritten on a terminal, and a few in a log."""

from __future__ import annotations

import shutil
import sys

_LOGGED_LINES = 20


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
            print(f"{line}: {problem}", file=sys.stderr, flush=True)
        elif self._rewrites:
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = len(line)
        elif (self._total - self._done) % max(self._total // _LOGGED_LINES, 1) == 0:
            print(line, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0
