"""`vkt.jit`, and each function's cache of traces."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, overload

import numpy as np

from ..._errors import warn
from ..._tracing import tracer, tracers
from .arguments import FlatArguments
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

    Arguments and results may be nested in tuples, named tuples, lists and dicts. Results are new
    tensors on each call, or views of the arguments where the function returns those. Writes to
    arguments, and changes to their lists and dicts, reach the caller.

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
    - another value in a global, closure variable, attribute or item that its code names.

    It keeps the 128 most recently used traces. Captured tensors are read at their current values,
    but captured NumPy arrays are uploaded once. Python's side effects, such as `print`, happen
    only during a trace. Random numbers are those that the plain function would get.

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
    """An LRU cache of one function's traces. A key has several if they read different values."""

    def __init__(self, function: Callable[..., Any], fast_math: bool) -> None:
        self._function, self._fast_math = function, fast_math
        self._lock = threading.RLock()
        self._by_key: dict[Hashable, tuple[Trace, ...]] = {}
        self._keys: OrderedDict[Trace, Hashable] = OrderedDict()
        self._uncached = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as `jit(function)`, which is called the same way and makes its own traces."""
        return partial(jit, fast_math=True) if self._fast_math else jit, (self._function,)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if tracers and (outer := tracer()):  # it becomes part of the caller's trace
            before, outer.fast_math = outer.fast_math, self._fast_math
            try:
                return self._function(*args, **kwargs)
            finally:
                outer.fast_math = before
        call = FlatArguments(args, kwargs)
        trace, storages = self.find(call) or self.add(call)
        if trace.is_aliased(call, storages):
            return self._function(*args, **kwargs)
        return trace.run(call, storages)

    def find(self, call: FlatArguments) -> tuple[Trace, list[Any]] | None:
        try:
            traces = self._by_key.get(call.key, ())
        except TypeError:
            call.check_hashable()
            raise
        for trace in traces:
            storages = trace.storages(call) if trace.fits(call) else None
            if storages is not None:
                # No lock here: a forked child could inherit it locked.
                try:  # noqa: SIM105 - slow
                    self._keys.move_to_end(trace)
                except KeyError:  # another thread has just dropped it
                    pass
                return trace, storages
        return None

    def add(self, call: FlatArguments) -> tuple[Trace, list[Any]]:
        thread = threading.get_ident()
        try:
            trace = Trace(self._function, call, fast_math=self._fast_math)
        finally:
            tracers.pop(thread, None)  # a Ctrl-C can come at the very edge of a `with` block
        storages = trace.storages(call) or []
        if trace.is_single_use:
            self._uncached += 1
            if self._uncached == _RETRACES_BEFORE_WARNING:
                name = getattr(self._function, "__name__", "a jitted function")
                warn(f"{name} {_KEEPS_TENSORS}", RuntimeWarning)
            return trace, storages
        with self._lock:
            self._uncached = 0
            self._by_key[call.key] = trace, *self._by_key.get(call.key, ())
            self._keys[trace] = call.key
            if len(self._keys) > _MAX_TRACES:
                oldest, key = self._keys.popitem(last=False)
                if others := tuple(each for each in self._by_key.pop(key) if each is not oldest):
                    self._by_key[key] = others
        return trace, storages


_KEEPS_TENSORS = (
    "is traced on every call, which is slow, since it keeps tensors or new generators in "
    "variables or objects outside itself. Return tensors in tuples, lists or dicts, or write into "
    "existing ones with [...]"
)
