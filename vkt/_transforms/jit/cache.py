"""A jitted function's traces, and the choice between a replay, a new trace and the plain call."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from types import MethodType
from typing import Any
from weakref import ref

from ..._tracing import tracer, tracers
from ..._tracing.tape import recorder, recorders
from .arguments import FlatArguments
from .messages import Warnings
from .trace import Trace

_MAX_TRACES = 128
_PLAIN = object()  # in place of a result: the plain function must run


class TraceCache:
    """An LRU cache of one function's traces. A key has several if they read different values.

    The cache has no lock, since a dying object evicts traces from any thread and inside any call.
    A race can only lose a trace.
    """

    def __init__(self, function: Callable[..., Any], fast_math: bool) -> None:
        self._function, self._fast_math = function, fast_math
        code = getattr(function, "__code__", None)
        self._is_method = code is not None and code.co_varnames[:1] == ("self",)
        self._is_method &= not isinstance(function, MethodType)
        self._warnings = Warnings(getattr(function, "__name__", type(function).__name__))
        self._tracing, self._is_untraceable = _Turn(), False
        self._by_key: dict[Hashable, tuple[Trace, ...]] = {}
        self._keys: OrderedDict[Trace, Hashable] = OrderedDict()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if tracers and (outer := tracer()):  # it becomes part of the caller's trace
            before = outer.fast_math
            outer.fast_math = None if before is None else self._fast_math
            try:
                return self._function(*args, **kwargs)
            finally:
                outer.fast_math = before
        if recorders and recorder():  # a tape must see each operation
            return self._function(*args, **kwargs)
        mode = os.environ.get("VKT_JIT")
        if self._is_untraceable or (mode and mode != "check" and _is_off(mode)):
            return self._function(*args, **kwargs)
        call = FlatArguments(args, kwargs, self._is_method)
        if mode == "check" or (found := self._find(call, call.key)) is None:
            with self._tracing:
                result = self._check(call) if mode == "check" else self._first_call(call)
        else:
            trace, storages = found
            result = _PLAIN if trace.is_aliased(call, storages) else trace.run(call, storages)
        return self._function(*args, **kwargs) if result is _PLAIN else result

    def _first_call(self, call: FlatArguments) -> Any:
        if found := self._find(call, call.key):  # another thread has just traced it
            return self._run(found[0], call, found[1])
        stale = self._by_key.get(call.key, ())
        trace, storages = self._add(call, self._trace(call), call.key)
        result = self._run(trace, call, storages)
        self._warnings.traced(trace, call.key, stale[0].guards if stale else None)
        return result

    def _check(self, call: FlatArguments) -> Any:
        """Run the function again and unfused, and compare that with what a replay would run."""
        key = "check", call.key
        found = self._find(call, key)
        returned, trace = call.returned, self._trace(call, is_checked=True)
        storages = trace.storages(call) if found else self._add(call, trace, key)[1]
        result = self._run(trace, call, storages or [])
        self._warnings.traced(trace)
        if found and (found[0].outline, *map(id, returned)) != (
            trace.outline,
            *map(id, call.returned),
        ):
            self._warnings.differed()
        return result

    def _run(self, trace: Trace, call: FlatArguments, storages: list[Any]) -> Any:
        """Run a new trace. If that fails, or the plain function must run, undo its changes."""
        changes, trace.changes, result = trace.changes, None, _PLAIN
        self._is_untraceable |= not trace.is_faithful
        try:
            if trace.is_faithful and not trace.is_aliased(call, storages):
                result = trace.run(call, storages)
        finally:
            if result is _PLAIN and changes:
                changes.undo()
        return result

    def _find(self, call: FlatArguments, key: Hashable) -> tuple[Trace, list[Any]] | None:
        try:
            traces = self._by_key.get(key, ())
        except TypeError:
            call.check_hashable()
            raise
        for trace in traces:
            storages = trace.storages(call) if trace.fits(call) else None
            if storages is not None:
                try:  # noqa: SIM105 - slow
                    self._keys.move_to_end(trace)
                except KeyError:  # another thread has just dropped it
                    pass
                self._warnings.retraces = 0
                return trace, storages
        return None

    def _trace(self, call: FlatArguments, *, is_checked: bool = False) -> Trace:
        thread, on_expiry = threading.get_ident(), partial(_evict_expired, ref(self))
        try:
            return Trace(
                self._function, call, on_expiry, fast_math=self._fast_math, is_checked=is_checked
            )
        finally:
            tracers.pop(thread, None)  # a Ctrl-C can come at the very edge of a `with` block

    def _add(self, call: FlatArguments, trace: Trace, key: Hashable) -> tuple[Trace, list[Any]]:
        storages = trace.storages(call) or []
        if trace.guards is None or trace.guards.is_expired:
            return trace, storages
        for other in self._by_key.get(key, ()):
            # An array that has changed will hardly change back, and its old upload takes memory.
            if other.guards and other.guards.has_stale_arrays:
                self.evict(other)
        self._keys[trace] = key
        self._by_key[key] = trace, *self._by_key.get(key, ())
        for oldest in list(self._keys)[:-_MAX_TRACES]:
            self.evict(oldest)
        return trace, storages

    def evict(self, trace: Trace) -> None:
        key = self._keys.pop(trace, None)
        if others := tuple(each for each in self._by_key.pop(key, ()) if each is not trace):
            self._by_key[key] = others


class _Turn:
    """Lets threads trace a function one at a time, so that none finds a cache half filled.

    A thread waits only so long, since the one that is tracing may be waiting for it.
    """

    _PATIENCE = 10  # seconds

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire(timeout=self._PATIENCE)

    def __exit__(self, *_: object) -> None:
        with suppress(RuntimeError):  # it was not acquired
            self._lock.release()


def _evict_expired(reference: ref[TraceCache]) -> None:
    cache = reference()
    for trace in list(cache._keys) if cache else ():
        if cache and trace.guards and trace.guards.is_expired:
            cache.evict(trace)


def _is_off(mode: str) -> bool:
    if mode not in ("on", "off"):
        raise ValueError(f"VKT_JIT is on, off or check, not {mode!r}")
    return mode == "off"
