"""Figures and tables for people to read."""

from __future__ import annotations

from collections.abc import Sequence


def _scaled(value: float, units: Sequence[str]) -> str:
    """Give three digits, in the largest unit that fits. Each is a thousand of the last."""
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
    """Return the lines. The first column is set to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
