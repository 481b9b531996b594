"""The host's side of printf and of debug mode's bounds checks."""

from __future__ import annotations

import atexit
import sys
from collections.abc import Hashable, Iterator
from contextlib import suppress
from weakref import WeakValueDictionary

import numpy as np

from .._compiler.instrument import FAULT_PREFIX, Site
from .._compiler.instrument import instrument as rewrite
from .._compiler.reflection import reflect
from .._compiler.report_buffer import DROPPED, FAULT, LOG, LOG_WORDS, USED, WORDS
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

_buffers: dict[Device, _ReportBuffer] = {}


class InstrumentedShader:
    """A shader that writes to the report buffer. It lives while a pipeline or a record needs it."""

    def __init__(self, buffer: _ReportBuffer, shader: Shader, name: str, first: int) -> None:
        # The new module has the interface that the shader had.
        self.spirv, sites = rewrite(
            shader.spirv, shader.texts, buffer.span.address, first, check_bounds=debugging()
        )
        self.sites = dict(enumerate(sites, first))
        self.prints = not all(site.is_fault for site in sites)
        self.name, self.texts, self.buffer = name, shader.texts, buffer


def instrument(device: Device, shader: Shader, name: str) -> InstrumentedShader | None:
    """Return what to run in place of a shader, unless it has nothing to report."""
    if not debugging() and not reflect(shader.spirv).prints:
        return None
    with device._runtime.stream.lock, traced_by(None):
        if device not in _buffers:
            _buffers[device] = _ReportBuffer(device)
        return _buffers[device].get(shader, name)


_Sites = dict[int, tuple[Site, InstrumentedShader]]


class _ThreadLaunches:
    """One thread's launches on one device since its last wait."""

    def __init__(self, buffer: _ReportBuffer) -> None:
        self.buffer = buffer
        self.fault: IndexError | None = None

    def error(self) -> IndexError | None:
        self.buffer.wait(self)
        return self.fault


class _ReportBuffer:
    """A device's report buffer. It holds one thread's records at a time, and is never freed."""

    def __init__(self, device: Device) -> None:
        self._stream = device._runtime.stream
        self._storage = new_buffer(device, 4 * WORDS)
        self.span = self._storage._span
        self._next_site = 1
        self._shaders: WeakValueDictionary[Hashable, InstrumentedShader] = WeakValueDictionary()
        self._dispatched: set[InstrumentedShader] = set()  # whose records may be in the buffer
        self._launches: _ThreadLaunches | None = None
        self._clear()
        atexit.register(self._print_the_rest)

    def get(self, shader: Shader, name: str) -> InstrumentedShader | None:
        key = shader.spirv, repr(shader.texts), name, debugging()
        instrumented = self._shaders.get(key)
        if instrumented is None:
            instrumented = InstrumentedShader(self, shader, name, self._next_site)
            self._shaders[key] = instrumented
            self._next_site += len(instrumented.sites)
        return instrumented if instrumented.sites else None

    def before_dispatch(self, instrumented: InstrumentedShader) -> Span:
        """Call before each dispatch, and hold the stream's lock over both.

        A dispatch that `prints` lists the span among its writes, which keeps the lines in order.
        """
        launches = pending.checks.get(self)
        if not isinstance(launches, _ThreadLaunches):
            launches = _ThreadLaunches(self)
        if launches is not self._launches:
            self._collect()  # so that each thread gets its own faults
        self._launches = pending.checks[self] = launches
        self._dispatched.add(instrumented)
        return self.span

    def wait(self, launches: _ThreadLaunches) -> None:
        self._stream.wait(self._stream.epoch)  # the long wait needs no lock
        with self._stream.lock:
            if launches is self._launches:
                self._collect()

    def _print_the_rest(self) -> None:
        """At exit, for a program that never waited."""
        with suppress(Error):
            if self._launches and (fault := self._launches.error()):
                print(f"IndexError: {fault}", file=sys.stderr)

    def _collect(self) -> None:
        if (launches := self._launches) is None:
            return
        self._stream.wait(self._stream.epoch)
        head = self._read(0, LOG)
        log = self._read(LOG, head[USED]) if head[USED] else []
        sites: _Sites = {}
        if any(head[: FAULT + 1]):
            sites = {n: (site, one) for one in self._dispatched for n, site in one.sites.items()}
            self._clear()
        self._launches, self._dispatched = None, set()
        if head[FAULT] and launches.fault is None:
            launches.fault = _fault(sites, iter(head[FAULT:]))
        if text := "".join(_lines(sites, iter(log), head[DROPPED])):
            # On Windows a pipe or a file has a code page, which lacks most letters.
            encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)

    def _read(self, start: int, count: int) -> list[int]:
        words = np.empty(count, np.uint32)
        host.read_uncounted(self._storage, 4 * start, words)
        return list(words.tolist())

    def _clear(self) -> None:
        self._stream.fill_uncounted(self.span, 4 * LOG, 0)


def _lines(sites: _Sites, words: Iterator[int], dropped: int) -> Iterator[str]:
    while number := next(words, 0):
        yield sites[number][0].message.show(words)
    if dropped:
        yield (
            f"vkt: {dropped:,} more printf lines were dropped, since the buffer of "
            f"{4 * LOG_WORDS:,} bytes was full; print less between waits\n"
        )


def _fault(sites: _Sites, words: Iterator[int]) -> IndexError:
    site, instrumented = sites[next(words)]
    invocation = next(words), next(words), next(words)
    what = site.message.show(words).removeprefix(FAULT_PREFIX).rstrip()
    message = f"kernel {instrumented.name!r}, invocation {invocation}: {what}"
    return IndexError(at_line(instrumented.texts, site.location, message))
