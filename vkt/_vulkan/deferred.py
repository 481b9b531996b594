"""Errors that a device finds after the call has returned. A thread gets its own when it waits."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Protocol

from .._tracing import traced_by


class Check(Protocol):
    def error(self) -> Exception | None:
        """Wait for the device, and return what it found."""


class _Pending(threading.local):
    def __init__(self) -> None:
        # One for each device, however many calls report to it.
        self.checks: dict[Hashable, Check] = {}


pending = _Pending()


def raise_deferred() -> None:
    """Wait for all of this thread's checks, and raise the first error among them."""
    if checks := pending.checks:
        pending.checks = {}
        with traced_by(None):  # the checks are of calls that came before the trace
            errors = [check.error() for check in checks.values()]
        for error in errors:
            if error is not None:
                raise error
