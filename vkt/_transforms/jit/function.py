"""`vkt.jit`, and each function's cache of traces."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..._errors import warn
from ..._tracing import tracer, tracers
from .call import Call
from .trace import Trace

P = ParamSpec("P")
R = TypeVar("R")

_MOST_TRACES = 128
_PATIENCE = 8  # calls that keep tensors, before a warning; the first few may just fill caches


def jit(function: Callable[P, R], /) -> Callable[P, R]:
    """Return a function that does the same, with fused kernels and no Python for each operation.

    `function` runs once for each signature: its tensors' shapes, strides, dtypes, storage types,
    alignment and overlap, and the values of its other arguments. A float may differ from call to
    call, unless the function reads its value. It cannot read a tensor's values.
    """
    if not callable(function):
        raise TypeError(f"jit takes a function, not {type(function).__name__}")
    traces = _Traces(function)

    @wraps(function)
    def jitted(*args: P.args, **kwargs: P.kwargs) -> Any:
        return traces.run(args, kwargs)  # it names no global, which cloudpickle would copy

    return jitted


class _Traces:
    """The least recently used one goes first. A signature has a trace for each static value."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._lock = threading.RLock()
        self._by_key: dict[Hashable, tuple[Trace, ...]] = {}
        self._keys: OrderedDict[Trace, Hashable] = OrderedDict()
        self._uncached = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process, such as a Dask worker, traces for itself."""
        return _Traces, (self._function,)

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if tracers and tracer():  # it becomes part of the caller's trace
            return self._function(*args, **kwargs)
        call = Call(args, kwargs)
        trace, storages = self.find(call) or self.add(call)
        if trace.is_aliased(call, storages):
            return self._function(*args, **kwargs)
        return trace.run(call, storages)

    def find(self, call: Call) -> tuple[Trace, list[Any]] | None:
        try:
            traces = self._by_key.get(call.key, ())
        except TypeError:
            call.check_hashable()
            raise
        for trace in traces:
            storages = trace.storages(call) if trace.fits(call) else None
            if storages is not None:
                # With no lock, which a forked child could find taken for ever.
                try:  # noqa: SIM105 - slow
                    self._keys.move_to_end(trace)
                except KeyError:  # another thread has just dropped it
                    pass
                return trace, storages
        return None

    def add(self, call: Call) -> tuple[Trace, list[Any]]:
        thread = threading.get_ident()
        try:
            trace = Trace(self._function, call)
        finally:
            tracers.pop(thread, None)  # a Ctrl-C can come at the very edge of a `with` block
        storages = trace.storages(call) or []
        if trace.is_for_once:
            self._uncached += 1
            if self._uncached == _PATIENCE:
                name = getattr(self._function, "__name__", "a jitted function")
                warn(f"{name} {_KEEPS_TENSORS}", RuntimeWarning)
            return trace, storages
        with self._lock:
            self._uncached = 0
            self._by_key[call.key] = trace, *self._by_key.get(call.key, ())
            self._keys[trace] = call.key
            if len(self._keys) > _MOST_TRACES:
                oldest, key = self._keys.popitem(last=False)
                if others := tuple(each for each in self._by_key.pop(key) if each is not oldest):
                    self._by_key[key] = others
        return trace, storages


_KEEPS_TENSORS = (
    "is traced on every call, which is slow, since it keeps tensors or new generators in "
    "variables or objects outside itself. Return tensors in tuples, lists or dicts, or write into "
    "existing ones with [...]"
)
