"""Waits out Windows' sharing violations.

There a file cannot be replaced or deleted while anyone has it open, as another process's reader or
a virus scanner has for a moment, and cannot be opened while it is being replaced.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from time import sleep
from typing import TypeVar

_T = TypeVar("_T")
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.3) if sys.platform == "win32" else ()  # seconds


def patiently(action: Callable[..., _T], *arguments: object) -> _T:
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action(*arguments)
        sleep(pause)
    return action(*arguments)
