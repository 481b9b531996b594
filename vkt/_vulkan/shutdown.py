"""The end of the process.

Nothing is destroyed: a driver may unload before finalizers run, and the process's end frees
everything. But a driver must not be at work while that happens.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress

from .._errors import Error
from .api import vk
from .deferred import print_undelivered
from .runtime import Runtime

_GRACE = 0.25  # seconds that a device gets after Ctrl-C


def shut_down(runtimes: Sequence[Runtime]) -> None:
    streams = [runtime.stream for runtime in runtimes]
    is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    is_interrupted |= any(stream.is_interrupted for stream in streams)
    try:
        if is_interrupted and not all(map(_finishes_soon, runtimes)):
            _abandon(runtimes)
            return
        print_undelivered()
        for runtime in runtimes:
            runtime.stream.wait_submitted()
            runtime.pipelines.cache.save()
    except KeyboardInterrupt:
        _abandon(runtimes)


def _finishes_soon(runtime: Runtime) -> bool:
    with suppress(Error):
        return runtime.stream.wait(runtime.stream.epoch, _GRACE)
    return True


def _abandon(runtimes: Sequence[Runtime]) -> None:
    """Let the process end around a busy driver, since Vulkan cannot cancel submitted work."""
    import ctypes

    # The driver's code and the host arrays that it works on must outlive the interpreter.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((vk, runtimes)))
    # A software driver's exit handlers would join its threads, or free what those are using.
    # Handlers run last first, so this one ends the process before them, with the same status.
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "on_exit"):
        libc.fflush(None)
        libc.on_exit(libc._exit, None)
