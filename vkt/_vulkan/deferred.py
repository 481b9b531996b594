"""Errors that a device finds after the call has returned.

The calling thread gets one at its next wait. Until then, so does any other thread that reads a
result of those calls. One that no thread got is printed at exit.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Hashable, Iterable
from contextlib import suppress
from copy import copy
from typing import Any, Protocol
from weakref import WeakSet, ref

from .._errors import Error
from .._tracing import traced_by

_MAX_APART = 64


class Check(Protocol):
    def error(self) -> Exception | None:
        """Wait for the device, and return what it found."""


class _Thread:
    """Lives as long as its thread does."""


class _Pending(threading.local):
    def __init__(self) -> None:
        self.thread = _Thread()
        self.is_main = threading.current_thread() is threading.main_thread()
        self.tickets: dict[Hashable, list[Ticket]] = {}  # by device and kind of error


class Ticket:
    """A check of some calls. A storage lists the tickets of the calls that its values came from."""

    def __init__(self, check: Check) -> None:
        self.check: Check | None = check  # None once it is closed
        self.caller = ref(pending.thread)
        self.told: WeakSet[_Thread] = WeakSet()
        self.is_read = self.is_delivered = False  # by another thread
        self._found: Exception | None = None

    def error(self) -> Exception | None:
        if self._found is None and (check := self.check) is not None:
            with traced_by(None):  # the check is of calls that came before the trace
                self._found = check.error()
        return copy(self._found)  # each thread's has its own traceback

    def close(self) -> None:
        self.check = self._found = None
        outstanding.pop(self, None)


pending = _Pending()
# Of all threads. Hot paths test this before they call `inherit`.
outstanding: dict[Ticket, None] = {}


def defer(key: Hashable, check: Check) -> Ticket:
    ticket = Ticket(check)
    pending.tickets.setdefault(key, []).append(ticket)
    outstanding[ticket] = None
    return ticket


def shared_ticket(key: Hashable, *, is_cheap: bool = False) -> Ticket | None:
    """Return the ticket that this thread's next call can share, or None if it needs a new one.

    A worker may never wait, and others read its results. So where a check `is_cheap`, its calls
    have one each, up to a limit; and no call shares a ticket that another thread has read.
    """
    tickets = pending.tickets.get(key)
    if not tickets:
        return None
    is_apart = is_cheap and not pending.is_main
    if is_apart or tickets[-1].is_read:
        for ticket in [each for each in tickets if each.is_read and not each.error()]:
            tickets.remove(ticket)
            ticket.close()
        if len(tickets) < _MAX_APART or tickets[-1].is_read:
            return None
    return tickets[-1]


def inherit(targets: Iterable[Any], sources: Iterable[Any], *own: Ticket) -> None:
    """Give storages that a call writes the open tickets of all the storages that it uses."""
    tickets = own
    for source in sources:
        if source._tickets and source._tickets != tickets:
            tickets = tuple({each: None for each in tickets + source._tickets if each.check})
    for target in targets if tickets else ():
        target._tickets = tickets


def raise_deferred(tickets: Iterable[Ticket] = ()) -> None:
    """Wait for all of this thread's checks, and then for these, and raise the first error."""
    if not outstanding:
        return
    errors = []
    own = [ticket for each in pending.tickets.values() for ticket in each]
    for ticket in own:
        try:
            errors.append(ticket.error())
        except Error as error:  # a lost device must not fail the waits for others for ever
            errors.append(error)
    pending.tickets = {}
    for ticket in own:
        ticket.close()
    if first := next(filter(None, errors), None):
        raise first
    for ticket in tickets:
        theirs = None if pending.thread in ticket.told else ticket.error()
        ticket.is_read = True
        if theirs:
            ticket.told.add(pending.thread)
            ticket.is_delivered = True
            raise theirs
    _close_orphans()


def _close_orphans() -> None:
    """Close the tickets of threads that have ended, unless their error has yet to arrive."""
    for ticket in list(outstanding):
        if ticket.caller() is None:
            with suppress(Error):
                if not ticket.is_delivered and ticket.error():
                    continue
            ticket.close()


def print_undelivered() -> None:
    for ticket in list(outstanding):
        with suppress(Error):
            if (error := ticket.error()) and not ticket.is_delivered:
                print(f"{type(error).__name__}: {error}", file=sys.stderr)
        ticket.close()
