"""Chooses checks or rows by the names that a user typed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase


def matching(names: Collection[str], patterns: Sequence[str], what: str) -> list[str]:
    """A pattern is a name, or its first parts, with the shell's wildcards. None means all."""

    def matches(name: str, pattern: str) -> bool:
        return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern.rstrip('/')}/*")

    for pattern in patterns:
        if not any(matches(name, pattern) for name in names):
            starts = dict.fromkeys(name.partition("/")[0] for name in names)
            raise ValueError(f"no {what} matches {pattern!r}; there are {', '.join(starts)}")
    return [name for name in names if any(matches(name, each) for each in patterns or ["*"])]
