"""What kernels do about a driver that silently ends long loops."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, Protocol

from ..._vulkan.quirks import LOOP_LIMIT
from ..._vulkan.runtime import Runtime

# The iterations that a planner may hand out to an invocation. The rest are for a shader's own.
BUDGET = LOOP_LIMIT - 2048


class LoopGuard(Hashable, Protocol):
    """Turns loops that were cut short into an error. Users' loops have no bound to plan by."""

    def guarded(self, spirv: bytes) -> bytes:
        """Return a module that checks itself."""

    def before_dispatch(self, outputs: Iterable[Any]) -> None:
        """Called under the stream's lock."""


def most_elements(runtime: Runtime, iterations: int) -> int | None:
    """Return how many elements an invocation can take, if each loops so often. None is no limit."""
    return BUDGET // (iterations + 1) if runtime.physical.quirks.limits_loops else None
