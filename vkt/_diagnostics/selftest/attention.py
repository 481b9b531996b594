"""Attention."""

from __future__ import annotations

from collections.abc import Iterator

from .check import Check


def checks() -> Iterator[Check]:
    yield from ()
