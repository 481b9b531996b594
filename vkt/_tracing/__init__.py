"""What the lower layers know of `vkt.jit`: whether this thread is tracing, and whom to tell."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import Any

# By thread. Hot paths test this first, since it is nearly always empty.
tracers: dict[int, Any] = {}


def tracer() -> Any:
    """Return this thread's `_jit.tracer.Tracer`, or None."""
    return tracers.get(get_ident())


@contextmanager
def traced_by(new: Any) -> Iterator[None]:
    """Send this thread's work to a tracer; with None, to the device."""
    thread, old = get_ident(), tracer()

    def choose(chosen: Any) -> None:
        if chosen is None:
            tracers.pop(thread, None)
        else:
            tracers[thread] = chosen

    try:
        choose(new)
        yield
    finally:
        choose(old)
