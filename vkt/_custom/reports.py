"""The host's side of printf and of debug mode's range checks."""

from __future__ import annotations

import atexit
import sys
from collections.abc import Hashable, Iterator
from contextlib import suppress
from weakref import WeakValueDictionary

import numpy as np

from .._compiler import records
from .._compiler.instrument import FAULT_PREFIX, Site
from .._compiler.instrument import instrument as rewrite
from .._compiler.reflection import reflect
from .._compiler.shaders import Shader
from .._compiler.sources import at_line
from .._errors import Error
from .._storage import host
from .._storage.storage import new_buffer
from .._tracing import traced_by
from .._vulkan.deferred import pending
from .._vulkan.device import Device
from .._vulkan.instance import debugging
from .._vulkan.memory import Span

_buffers: dict[Device, _Buffer] = {}


class Reporter:
    """An instrumented shader. It lives as long as its pipelines, and its unread records."""

    def __init__(
        self, buffer: _Buffer, shader: Shader, name: str, address: int, first: int
    ) -> None:
        # The new module has the interface that the shader had.
        self.spirv, sites = rewrite(shader.spirv, shader.texts, address, first, ranges=debugging())
        self.sites = dict(enumerate(sites, first))
        self.prints = not all(site.is_fault for site in sites)
        self.name, self.texts, self._buffer = name, shader.texts, buffer

    def arm(self) -> Span:
        """Call before each dispatch, and hold the stream's lock over both.

        A dispatch that `prints` lists the span among its writes, which keeps the lines in order.
        """
        return self._buffer.arm(self)


def instrument(device: Device, shader: Shader, name: str) -> Reporter | None:
    """Return what to run in place of a shader, unless it has nothing to report."""
    if not debugging() and not reflect(shader.spirv).prints:
        return None
    with device._runtime.stream.lock, traced_by(None):
        if device not in _buffers:
            _buffers[device] = _Buffer(device)
        return _buffers[device].reporter(shader, name)


_Sites = dict[int, tuple[Site, Reporter]]


class _Caller:
    """One thread's launches on one device since its last wait."""

    def __init__(self, buffer: _Buffer) -> None:
        self.buffer = buffer
        self.fault: IndexError | None = None

    def error(self) -> IndexError | None:
        self.buffer.settle(self)
        return self.fault


class _Buffer:
    """A device's report buffer. It holds one caller's records at a time, and is never freed."""

    def __init__(self, device: Device) -> None:
        self._stream = device._runtime.stream
        self._storage = new_buffer(device, 4 * records.WORDS)
        self._span = self._storage._span
        self._next_site = 1
        self._reporters: WeakValueDictionary[Hashable, Reporter] = WeakValueDictionary()
        self._armed: set[Reporter] = set()  # whose records may be in the buffer
        self._caller: _Caller | None = None
        self._clear()
        atexit.register(self._print_the_rest)

    def reporter(self, shader: Shader, name: str) -> Reporter | None:
        key = shader.spirv, repr(shader.texts), name, debugging()
        reporter = self._reporters.get(key)
        if reporter is None:
            reporter = Reporter(self, shader, name, self._span.address, self._next_site)
            self._reporters[key] = reporter
            self._next_site += len(reporter.sites)
        return reporter if reporter.sites else None

    def arm(self, reporter: Reporter) -> Span:
        caller = pending.checks.get(self)
        if not isinstance(caller, _Caller):
            caller = _Caller(self)
        if caller is not self._caller:
            self._collect()  # so that each thread gets its own faults
        self._caller = pending.checks[self] = caller
        self._armed.add(reporter)
        return self._span

    def settle(self, caller: _Caller) -> None:
        self._stream.wait(self._stream.epoch)  # the long wait needs no lock
        with self._stream.lock:
            if caller is self._caller:
                self._collect()

    def _print_the_rest(self) -> None:
        """At exit, for a program that never waited."""
        with suppress(Error):
            if self._caller and (fault := self._caller.error()):
                print(f"IndexError: {fault}", file=sys.stderr)

    def _collect(self) -> None:
        if (caller := self._caller) is None:
            return
        self._stream.wait(self._stream.epoch)
        head = self._read(0, records.LOG)
        log = self._read(records.LOG, head[records.USED]) if head[records.USED] else []
        sites: _Sites = {}
        if any(head[: records.FAULT + 1]):
            sites = {n: (site, one) for one in self._armed for n, site in one.sites.items()}
            self._clear()
        self._caller, self._armed = None, set()
        if head[records.FAULT] and caller.fault is None:
            caller.fault = _fault(sites, iter(head[records.FAULT :]))
        if text := "".join(_lines(sites, iter(log), head[records.DROPPED])):
            # On Windows a pipe or a file has a code page, which lacks most letters.
            encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)

    def _read(self, start: int, count: int) -> list[int]:
        words = np.empty(count, np.uint32)
        host.read_aside(self._storage, 4 * start, words)
        return list(words.tolist())

    def _clear(self) -> None:
        self._stream.fill_aside(self._span, 4 * records.LOG, 0)


def _lines(sites: _Sites, words: Iterator[int], dropped: int) -> Iterator[str]:
    while number := next(words, 0):
        yield sites[number][0].message.show(words)
    if dropped:
        yield (
            f"vkt: {dropped:,} more printf lines were dropped, since the buffer of "
            f"{4 * records.LOG_WORDS:,} bytes was full; print less between waits\n"
        )


def _fault(sites: _Sites, words: Iterator[int]) -> IndexError:
    site, reporter = sites[next(words)]
    invocation = next(words), next(words), next(words)
    what = site.message.show(words).removeprefix(FAULT_PREFIX).rstrip()
    message = f"kernel {reporter.name!r}, invocation {invocation}: {what}"
    return IndexError(at_line(reporter.texts, site.place, message))
