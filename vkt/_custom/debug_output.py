"""The host's side of printf, of the bounds and race checks, and of the guard on loops."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, cast
from weakref import WeakValueDictionary

import numpy as np

from .._compiler.instrument import FAULT_PREFIX, Site
from .._compiler.instrument import instrument as rewrite
from .._compiler.loop_guard import has_loops, with_loop_guard
from .._compiler.reflection import reflect
from .._compiler.report_buffer import (
    DROPPED,
    FAULT,
    LOG,
    LOG_WORDS,
    RACE_WORDS,
    RACES,
    USED,
    WORDS,
)
from .._compiler.shaders import Shader
from .._compiler.sources import at_line
from .._errors import LimitError, RaceError, warn
from .._storage import host
from .._storage.storage import new_buffer
from .._tracing import traced_by
from .._vulkan.deferred import defer, inherit, shared_ticket
from .._vulkan.device import Device
from .._vulkan.quirks import LOOP_LIMIT

if TYPE_CHECKING:
    from .shadow_memory import RaceChecker

_buffers: dict[Device, _ReportBuffer] = {}
_LOOPS_CUT = _RACES = Site(None, None)  # the host knows their records by where they are
_NO_RACE = "\nNo race was found."
_with_loop_guard = lru_cache(maxsize=64)(with_loop_guard)


class _Reporter:
    """What writes to the report buffer. It lives while a pipeline or a record needs it."""

    races: RaceChecker | None = None

    def __init__(
        self, buffer: _ReportBuffer, name: str, texts: Mapping[str, str], sites: list[Site]
    ) -> None:
        self.name, self.texts, self.buffer = name, texts, buffer
        self.sites = dict(enumerate(sites, buffer.next_site))
        buffer.next_site += len(sites)


class InstrumentedShader(_Reporter):
    def __init__(
        self,
        buffer: _ReportBuffer,
        shader: Shader,
        name: str,
        spec: Mapping[int, Any],
        checks: str,
        *,
        guard: bool,
    ) -> None:
        address, first = buffer.span.address, buffer.next_site
        bounds = checks != "none"
        unroll = guard or not bounds  # a rolled loop counts toward the limit that is guarded
        # The new module has the interface that the shader had.
        self.spirv, sites = rewrite(
            shader.spirv,
            shader.texts,
            address,
            first,
            check_bounds=bounds,
            unroll=unroll,
            always_ends=checks == "all",
        )
        if checks == "all":
            from .shadow_memory import RaceChecker

            site = first + len(sites)
            self.races = RaceChecker(buffer.device, shader.spirv, self.spirv, spec, address, site)
            self.spirv = self.races.spirv
            sites.append(_RACES)
        if guard:
            self.spirv = with_loop_guard(self.spirv, address, first + len(sites))
            sites.append(_LOOPS_CUT)
        self.prints = not all(site.is_fault for site in sites)
        super().__init__(buffer, name, shader.texts, sites)


class _BodyGuard(_Reporter):
    """The `LoopGuard` of all the shaders that are generated for the bodies of one name."""

    def __init__(self, buffer: _ReportBuffer, name: str) -> None:
        super().__init__(buffer, name, {}, [_LOOPS_CUT])

    def guarded(self, spirv: bytes) -> bytes:
        (site,) = self.sites
        return _with_loop_guard(spirv, self.buffer.span.address, site)

    def before_dispatch(self, outputs: Iterable[Any]) -> None:
        self.buffer.before_dispatch(self, outputs)


def instrument(
    device: Device, shader: Shader, name: str, spec: Mapping[int, Any], checks: str
) -> InstrumentedShader | None:
    """Return what to run in place of a shader, unless it has nothing to report."""
    guard = device._runtime.physical.quirks.limits_loops and has_loops(shader.spirv)
    if not (guard or checks != "none" or reflect(shader.spirv).prints):
        return None
    with device._runtime.stream.lock:
        return _buffer_of(device).get(shader, name, spec, checks, guard=guard)


def loop_guard(device: Device, name: str) -> _BodyGuard | None:
    """Return the guard for a body that has loops, if the driver may cut them short."""
    if not device._runtime.physical.quirks.limits_loops:
        return None
    with device._runtime.stream.lock:
        return _buffer_of(device).guard(name)


def _buffer_of(device: Device) -> _ReportBuffer:
    if device not in _buffers:
        with traced_by(None):
            _buffers[device] = _ReportBuffer(device)
    return _buffers[device]


_Sites = dict[int, tuple[Site, _Reporter]]


class _ThreadLaunches:
    """One thread's launches on one device since its last wait."""

    def __init__(self, buffer: _ReportBuffer) -> None:
        self.buffer = buffer
        self.fault: Exception | None = None

    def error(self) -> Exception | None:
        self.buffer.wait(self)
        return self.fault


class _ReportBuffer:
    """A device's report buffer. It holds one thread's records at a time, and is never freed."""

    def __init__(self, device: Device) -> None:
        self.device, self._stream = device, device._runtime.stream
        self._storage = new_buffer(device, 4 * WORDS)
        self.span = self._storage._span
        self.next_site = 1
        # Kept, so that a kernel that is made anew in a loop finds its pipelines.
        self.guard = cache(lambda name: _BodyGuard(self, name))
        self._shaders: WeakValueDictionary[Hashable, InstrumentedShader] = WeakValueDictionary()
        self._dispatched: set[_Reporter] = set()  # whose records may be in the buffer
        self._launches: _ThreadLaunches | None = None
        self._clear()

    def get(
        self, shader: Shader, name: str, spec: Mapping[int, Any], checks: str, *, guard: bool
    ) -> InstrumentedShader | None:
        key = (
            shader.spirv,
            repr(shader.texts),
            name,
            checks,
            *(spec.items() if checks == "all" else ()),
        )
        instrumented = self._shaders.get(key)
        if instrumented is None:
            instrumented = InstrumentedShader(self, shader, name, spec, checks, guard=guard)
            self._shaders[key] = instrumented
        return instrumented if instrumented.sites else None

    def before_dispatch(self, instrumented: _Reporter, outputs: Iterable[Any]) -> None:
        """Call before each dispatch, and hold the stream's lock over both.

        A dispatch that `prints` lists `span` among its writes, which keeps the lines in order.
        """
        ticket = shared_ticket(self) or defer(self, _ThreadLaunches(self))
        launches = cast("_ThreadLaunches", ticket.check)
        if launches is not self._launches:
            self._collect()  # so that each thread gets its own faults
        self._launches = launches
        self._dispatched.add(instrumented)
        storages = [each.storage for each in outputs]
        inherit(storages, storages, ticket)

    def wait(self, launches: _ThreadLaunches) -> None:
        self._stream.wait(self._stream.epoch)  # the long wait needs no lock
        with self._stream.lock:
            if launches is self._launches:
                self._collect()

    def _collect(self) -> None:
        if (launches := self._launches) is None:
            return
        self._stream.wait(self._stream.epoch)
        head = self._read(0, LOG)
        log = self._read(LOG, head[USED]) if head[USED] else []
        sites: _Sites = {}
        if any(head):
            sites = {n: (site, one) for one in self._dispatched for n, site in one.sites.items()}
            self._clear()
        self._launches, self._dispatched = None, set()
        gaps: list[str] = []
        text = "".join(_lines(sites, iter(log), head[DROPPED], gaps))
        launches.fault = _foremost(launches.fault, sites, head, is_complete=not gaps)
        if text:
            # On Windows a pipe or a file has a code page, which lacks most letters.
            encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
        for gap in () if launches.fault else dict.fromkeys(gaps):
            warn(gap, RuntimeWarning)

    def _read(self, start: int, count: int) -> list[int]:
        words = np.empty(count, np.uint32)
        host.read_uncounted(self._storage, 4 * start, words)
        return list(words.tolist())

    def _clear(self) -> None:
        self._stream.fill_uncounted(self.span, 4 * LOG, 0)


def _lines(sites: _Sites, words: Iterator[int], dropped: int, gaps: list[str]) -> Iterator[str]:
    """Yield printf's lines, and add to `gaps` what the race checker had to leave out."""
    while number := next(words, 0):
        site, reporter = sites[number]
        if site.message:
            yield site.message.show(words)
        elif reporter.races:
            start = f"kernel {reporter.name!r} was not fully checked for races. Left out: "
            gaps += (start + gap for gap in reporter.races.legend.gaps(next(words)))
    if dropped:
        yield (
            f"vkt: {dropped:,} more printf lines were dropped, since the buffer of "
            f"{4 * LOG_WORDS:,} bytes was full; print less between waits\n"
        )


def _foremost(
    earlier: Exception | None, sites: _Sites, head: list[int], *, is_complete: bool
) -> Exception | None:
    """Some shaders go out of range on purpose, and that must not hide their races."""
    fault = earlier or (_fault(sites, iter(head[FAULT:])) if head[FAULT] else None)
    race = _race(sites, head[RACES:])
    if not isinstance(fault, IndexError):
        return fault or race
    if race:
        also = "An access was also out of range, which may be the cause:"
        return RaceError(f"{race}\n{also}\n{str(fault).removesuffix(_NO_RACE)}")
    is_clean = not earlier and is_complete and sites[head[FAULT]][1].races
    return IndexError(f"{fault}{_NO_RACE}") if is_clean else fault


def _race(sites: _Sites, words: list[int]) -> RaceError | None:
    """Return the first kind of fault in the first dispatch that had any."""
    records = enumerate(words[at : at + RACE_WORDS] for at in range(0, len(words), RACE_WORDS))
    found = sorted((record[1], kind, record) for kind, record in records if record[0])
    for _, kind, (number, *record) in found:
        reporter = sites[number][1]
        if reporter.races:
            legend = reporter.races.legend
            return RaceError(legend.describe(kind, record, reporter.name, reporter.texts))
    return None


def _fault(sites: _Sites, words: Iterator[int]) -> Exception:
    site, instrumented = sites[next(words)]
    if site.message is None:
        return LimitError(
            f"kernel {instrumented.name!r} gave wrong results: lavapipe before Mesa 25.1 ends an "
            f"invocation's loops after {LOOP_LIMIT:,} iterations in all; use a newer Mesa, or "
            "spread the work over more elements or calls"
        )
    invocation = next(words), next(words), next(words)
    what = site.message.show(words).removeprefix(FAULT_PREFIX).rstrip()
    message = f"kernel {instrumented.name!r}, invocation {invocation}: {what}"
    return IndexError(at_line(instrumented.texts, site.location, message))
