"""`vkt.jit`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, overload

import numpy as np

from .cache import TraceCache

P = ParamSpec("P")
R = TypeVar("R")


@overload
def jit(function: Callable[P, R], /, *, fast_math: bool = False) -> Callable[P, R]: ...
@overload
def jit(*, fast_math: bool = False) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def jit(function: Any = ..., /, *, fast_math: bool = False) -> Any:
    """Return a function that gives the same results with fused kernels and far less Python.

    The first call traces `function`: it runs once, and its operations are recorded and fused into
    few shaders. Later calls replay those. Fused operations round as they do alone, so results
    have the same bits as without `jit`, except that a float reduction may add in another order.

    Arguments and results may be nested in tuples, named tuples, lists, dicts, slices, dataclasses
    and `SimpleNamespace`s. Results are new tensors on each call, or views of the arguments where
    the function returns those. Writes to arguments, and changes to their containers, reach the
    caller.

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
    traces = _PicklableCache(function, bool(fast_math))

    @wraps(function)
    def jitted(*args: Any, **kwargs: Any) -> Any:
        return traces(*args, **kwargs)  # uses no global, since cloudpickle would copy it

    return jitted


class _PicklableCache(TraceCache):
    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as `jit(function)`, which is called the same way and makes its own traces."""
        return partial(jit, fast_math=True) if self._fast_math else jit, (self._function,)
