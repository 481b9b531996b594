"""Figures and tables for people to read."""

from __future__ import annotations

from collections.abc import Sequence


def _scaled(value: float, units: Sequence[str]) -> str:
    """Format three digits, in the largest unit that fits. Each unit is 1,000 of the one before."""
    for unit in units:
        if value < 999.5 or unit == units[-1]:
            break
        value /= 1000
    return f"{figure(value)} {unit}"


def figure(value: float) -> str:
    if 0 < value < 0.001:
        return "<0.001"
    return f"{value:.0f}" if value >= 99.95 else f"{value:.3g}"


def duration(seconds: float | None) -> str:
    return "-" if seconds is None else _scaled(seconds * 1e9, ("ns", "us", "ms", "s"))


def size(nbytes: int) -> str:
    return _scaled(nbytes, ("B", "kB", "MB", "GB", "TB"))


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a table's lines. The first column is aligned left, and the others right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
