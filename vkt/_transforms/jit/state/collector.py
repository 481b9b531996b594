"""Tells when a thread is collecting garbage, whose finalizers and callbacks are not the function's.

All traces share one pair of callbacks. Python walks `gc.callbacks` by position, so if one thread
changed the list while another collected, some would be skipped.
"""

from __future__ import annotations

import gc
import threading
from contextlib import suppress

_lock = threading.RLock()
_watchers: set[object] = set()
_collecting: int | None = None  # the thread


def is_collecting() -> bool:
    return _collecting == threading.get_ident()


def follow(watcher: object) -> None:
    with _lock:
        _watchers.add(watcher)
        if _last not in gc.callbacks:
            _last()
            gc.callbacks[:] = [_first, *gc.callbacks, _last]


def unfollow(watcher: object) -> None:
    with _lock:
        _watchers.discard(watcher)
        for callback in () if _watchers else (_first, _last):
            with suppress(ValueError):
                gc.callbacks.remove(callback)


def _first(*_: object) -> None:
    global _collecting
    _collecting = threading.get_ident()


def _last(*_: object) -> None:
    global _collecting
    _collecting = None
