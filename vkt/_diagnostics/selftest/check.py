"""What a check is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from numpy.random import Generator

from ..._kernels.launch.variants import Tuning

Rng: TypeAlias = Generator


class Check(NamedTuple):
    """`function(rng, *arguments)` runs on the current device, and raises if a result is wrong.

    It is skipped where the device lacks a dtype that an argument names.
    """

    family: str
    function: Callable[..., None]
    arguments: tuple[Any, ...] = ()
    label: str = ""  # in the name, in place of the function's
    tuning: Tuning | None = None  # in place of the device's own
    tag: str = ""
    only_on: str = ""  # "gpu" or "cpu": on the other kind it runs only if asked for
    needs_matrices: bool = False  # it is there to check the tuning's cooperative matrices

    @property
    def name(self) -> str:
        parts = self.family, self.label or self.function.__name__, *map(str, self.arguments)
        return "/".join(parts)


def plain(family: str, *functions: Callable[[Rng], None]) -> list[Check]:
    """Return the checks of functions that take no more arguments."""
    return [Check(family, function) for function in functions]
