"""Finds the memory that a Ctrl-C leaked.

An interrupt can come between any two calls, and in a finaliser. Guarding each change of owner would
slow every operation. So blocks and spans stay in a registry, which is searched for leaks when
memory is short.
"""

from __future__ import annotations

from collections.abc import Iterable
from sys import getrefcount
from typing import Any, TypeVar

T = TypeVar("T")


def unreferenced(registry: Iterable[T]) -> list[T]:
    """Return the members of a collection to which nothing else refers."""
    baseline: set[Any] = {object()}
    members = [*baseline, *registry]
    counts = [*map(getrefcount, members)]
    return [each for each, n in zip(members[1:], counts[1:], strict=True) if n == counts[0]]
