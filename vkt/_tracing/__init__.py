"""What the lower layers know of `vkt.jit`: whether this thread is tracing, and whom to tell."""

from __future__ import annotations

from threading import get_ident
from typing import Any

# By thread. Hot paths test this first, since it is nearly always empty.
tracers: dict[int, Any] = {}


def tracer() -> Any:
    """Return this thread's `_jit.tracer.Tracer`, or None."""
    return tracers.get(get_ident())


class traced_by:
    """Send this thread's work to a tracer; with None, to the device.

    A generator that a Ctrl-C left suspended would bring the old tracer back at any later time.
    """

    def __init__(self, new: Any) -> None:
        self._new, self._old = new, tracer()

    def __enter__(self) -> None:
        _choose(self._new)

    def __exit__(self, *_: object) -> None:
        _choose(self._old)


def _choose(chosen: Any) -> None:
    if chosen is None:
        tracers.pop(get_ident(), None)
    else:
        tracers[get_ident()] = chosen
