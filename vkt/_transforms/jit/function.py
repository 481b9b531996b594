"""`vkt.jit`, and each function's cache of traces."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial, wraps
from types import MethodType
from typing import Any, ParamSpec, TypeVar, overload
from weakref import ref

import numpy as np

from ..._errors import warn
from ..._tracing import tracer, tracers
from . import messages
from .arguments import FlatArguments
from .state.reads import Problem
from .trace import Trace

P = ParamSpec("P")
R = TypeVar("R")

_MAX_TRACES = 128
_RETRACES_BEFORE_WARNING = 8  # the first few calls may only be filling the user's caches


@overload
def jit(function: Callable[P, R], /, *, fast_math: bool = False) -> Callable[P, R]: ...
@overload
def jit(*, fast_math: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def jit(function: Any = ..., /, *, fast_math: bool = False) -> Any:
    """Return a function that gives the same results with fused kernels and far less Python.

    The first call traces `function`: it runs once, and its operations are recorded and fused into
    few shaders. Later calls replay those. Fused operations round as they do alone, so results
    have the same bits as without `jit`, except that a float reduction may add in another order.

    Arguments and results may be nested in tuples, named tuples, lists, dicts, slices and
    dataclasses. Results are new tensors on each call, or views of the arguments where the function
    returns those. Writes to arguments, and changes to their containers, reach the caller.

    The function is traced again for:

    - a tensor with another shape, strides, dtype, storage type, layout, device, offset modulo
      16 bytes, or overlap with the other arguments;
    - any other offset of a texture, or of a tensor whose `.offset` the function reads or that it
      reaches outside of with `as_strided`; another offset modulo 256 bytes of one that a `Kernel`
      takes;
    - another value of an int, a bool, a string or any other hashable argument, so pass a number
      that changes on each call, such as a position, as a 0-d tensor;
    - another value of a float, but only if the function reads it: by a comparison, `math`, NumPy
      or formatting, or as a bound of `arange`, `linspace` or a random sample;
    - another value in any variable, attribute, item or host array that it read, through any call;
    - a `Kernel` that has been reloaded.

    It keeps the 128 most recently used traces. Captured tensors are read at their current values,
    and random numbers are those that the plain function would get. A function that changes
    Python's state gets one `RuntimeWarning`, and `print` runs only during a trace. `VKT_JIT=off`
    runs the plain function, and `VKT_JIT=check` also warns where a replay would have differed.

    Args:
        function: What to trace. It works on one device, and must not read a tensor's values.
            Without it the result is a decorator, for `@vkt.jit(fast_math=True)`.
        fast_math: For floats of up to 32 bits, use the driver's own division, square root and
            transcendentals, and let it fuse and reorder arithmetic. Results then differ between
            devices, and are undefined at infinities, NaNs and the ends of the range. The manual's
            page on accuracy has the errors. A jitted function inside keeps its own setting.

    Returns:
        A function with the signature, name and docstring of `function`. A call of it raises
            `TypeError` for an unhashable argument such as a NumPy array, and `vkt.Error` if the
            function reads values, as `if x > 0`, `x.numpy()`, `x[mask]` and `unique` do.

    Examples:
        >>> @vkt.jit
        ... def step(x, rate):
        ...     print("tracing")
        ...     return x - rate * x * x
        >>> x = vkt.asarray([1.0, 2.0])
        >>> step(x, 0.5).tolist()
        tracing
        [0.5, 0.0]
        >>> step(x, 0.25).tolist()
        [0.75, 1.0]
    """
    if not isinstance(fast_math, (bool, np.bool_)):
        raise TypeError(f"fast_math is True or False, not {fast_math!r}")
    if function is ...:
        return partial(jit, fast_math=fast_math)
    if not callable(function):
        raise TypeError(f"jit takes a function, not {type(function).__name__}")
    traces = _TraceCache(function, bool(fast_math))

    @wraps(function)
    def jitted(*args: Any, **kwargs: Any) -> Any:
        return traces(*args, **kwargs)  # uses no global, since cloudpickle would copy it

    return jitted


class _TraceCache:
    """An LRU cache of one function's traces. A key has several if they read different values.

    It has no lock, since a dying object evicts traces from any thread and inside any call. A race
    can only lose a trace.
    """

    def __init__(self, function: Callable[..., Any], fast_math: bool) -> None:
        self._function, self._fast_math = function, fast_math
        code = getattr(function, "__code__", None)
        self._is_method = code is not None and code.co_varnames[:1] == ("self",)
        self._is_method &= not isinstance(function, MethodType)
        self._name = getattr(function, "__name__", type(function).__name__)
        self._by_key: dict[Hashable, tuple[Trace, ...]] = {}
        self._keys: OrderedDict[Trace, Hashable] = OrderedDict()
        self._uncached = 0
        self._warned: set[Hashable] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as `jit(function)`, which is called the same way and makes its own traces."""
        return partial(jit, fast_math=True) if self._fast_math else jit, (self._function,)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if tracers and (outer := tracer()):  # it becomes part of the caller's trace
            before = outer.fast_math
            outer.fast_math = None if before is None else self._fast_math
            try:
                return self._function(*args, **kwargs)
            finally:
                outer.fast_math = before
        if (mode := os.environ.get("VKT_JIT")) and mode != "check" and _is_off(mode):
            return self._function(*args, **kwargs)
        call = FlatArguments(args, kwargs, self._is_method)
        if mode == "check":
            return self._checked(call)
        trace, storages = self._find(call, call.key) or self._add(call, self._trace(call), call.key)
        if trace.is_aliased(call, storages):
            return self._function(*args, **kwargs)
        result = trace.run(call, storages)
        if not trace.is_reported:
            self._report(trace)  # after the run, since a filter may make the warning an error
        return result

    def _checked(self, call: FlatArguments) -> Any:
        """Run the function again and unfused, and compare that with what a replay would run."""
        key = "check", call.key
        found = self._find(call, key)
        trace = self._trace(call, is_checked=True)
        storages = trace.storages(call) if found else self._add(call, trace, key)[1]
        result = trace.run(call, storages or [])
        self._report(trace)
        if found and found[0].outline != trace.outline:
            self._warn_once("check", messages.about_difference(self._name))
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

    def _report(self, trace: Trace) -> None:
        trace.is_reported = True
        if trace.guards is not None:
            self._uncached = 0
            for each in {finding.problem: finding for finding in trace.findings[::-1]}.values():
                self._warn_once((each.problem, each.site), messages.about_finding(self._name, each))
            return
        self._uncached += 1
        first = next(iter(trace.findings), None)
        is_lasting = first is not None and first.problem < Problem.FILLED
        if is_lasting or self._uncached >= _RETRACES_BEFORE_WARNING:
            if first is not None and first.problem <= Problem.FILLED:
                self._warn_once("slow", messages.about_finding(self._name, first))
            else:
                self._warn_once("slow", messages.about_escapes(self._name))

    def _warn_once(self, topic: Hashable, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            warn(message, RuntimeWarning)


def _evict_expired(reference: ref[_TraceCache]) -> None:
    cache = reference()
    for trace in list(cache._keys) if cache else ():
        if cache and trace.guards and trace.guards.is_expired:
            cache.evict(trace)


def _is_off(mode: str) -> bool:
    if mode not in ("on", "off"):
        raise ValueError(f"VKT_JIT is on, off or check, not {mode!r}")
    return mode == "off"
