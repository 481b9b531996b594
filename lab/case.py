"""A case is some work to compile on every GPU, and counts to keep on some of them."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import NamedTuple, TypeVar

import vkt
from lab.capture import Run

F = TypeVar("F", bound=Callable[..., object])


class Count(NamedTuple):
    """A figure of a case's run, and its limits, which leave room for a newer Mesa."""

    title: str
    measure: Callable[[Run], float]
    at_least: float = -inf
    at_most: float = inf
    gpus: tuple[str, ...] = ("amd:navi21",)

    @property
    def limit(self) -> str:
        return f"≤ {self.at_most:g}" if self.at_most < inf else f"≥ {self.at_least:g}"


class Case(NamedTuple):
    work: Callable[[], object]
    counts: tuple[Count, ...]


CASES: dict[str, Case] = {}


def case(*counts: Count) -> Callable[[F], F]:
    """Add a function to the cases, named `family/function`. It need not wait for anything."""

    def add(work: F) -> F:
        CASES[f"{work.__module__.rpartition('.')[2]}/{work.__name__}"] = Case(work, counts)
        return work

    return add


def tensor(*shape: int, dtype: str = "float32") -> vkt.vTensor:
    """Nothing executes, so its values do not matter."""
    return vkt.empty(shape, dtype=dtype)
