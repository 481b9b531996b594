"""`grad` and its kin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from ..._layout.geometry import as_integers
from ..._numpy.creation import ones
from ..._storage.operand import without_alias
from ..._tensor.copies import converted
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.tape import recorded_by
from ..._tracing.trees import mapped
from .arguments import as_tensor_if_inexact, check_callable, check_transparent, positions
from .custom import custom_vjp

__all__ = ["custom_vjp", "grad", "stop_gradient", "value_and_grad", "vjp"]


def grad(
    fun: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable[..., Any]:
    """Return a function that gives the gradient of `fun`.

    `fun` runs once for each call, so it may branch, loop, and write to views. Each argument counts
    as a variable of its own, even if it shares memory with another or with a captured tensor.

    Args:
        fun: A function that returns a real 0-d tensor.
        argnums: The position of the argument to differentiate by, or several. Each is a float or
            complex tensor, array or number, or tuples, lists, dicts and dataclasses of them.
        has_aux: `fun` returns a pair, of which the second is passed on and not differentiated.
        holomorphic: `fun` returns a complex number, and is holomorphic. Without this, the gradient
            by `x + iy` is `df/dx - i df/dy`, as in JAX: the conjugate of PyTorch's.
        allow_int: Give None for the integers, bools and other objects in an argument. An
            object that holds float tensors is still refused.

    Returns:
        A function of the same arguments. It returns new tensors, nested as the argument is; for
            several `argnums`, a tuple of those; with `has_aux`, the pair `(gradient, aux)`. It
            raises `UnsupportedError` if the result depends on an operation with no derivative, and
            `vkt.Error` if `fun` reads differentiated floats on the host, as `float(x)` does.

    Examples:
        >>> vkt.grad(lambda x: (x * x).sum())(vkt.asarray([1.0, 2.0])).tolist()
        [2.0, 4.0]
    """
    both = value_and_grad(fun, argnums, has_aux, holomorphic, allow_int)

    @wraps(fun, updated=())
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, found = both(*args, **kwargs)
        return (found, value[1]) if has_aux else found

    return gradient


def value_and_grad(
    fun: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable[..., tuple[Any, Any]]:
    """Return a function that gives both the value of `fun` and its gradient.

    Args:
        fun: A function that returns a real 0-d tensor.
        argnums: As for `grad`.
        has_aux: As for `grad`.
        holomorphic: As for `grad`.
        allow_int: As for `grad`.

    Returns:
        A function of the same arguments, which returns `(value, gradient)`; with `has_aux`,
            `((value, aux), gradient)`.

    Examples:
        >>> value, gradient = vkt.value_and_grad(lambda x: x * x)(3.0)
        >>> value.item(), gradient.item()
        (9.0, 6.0)
    """
    from .recording import Recording

    check_callable(fun, "grad")
    numbers = as_integers(argnums, "argnums")
    is_several = np.ndim(argnums) > 0

    @wraps(fun, updated=())
    def both(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        chosen = positions(numbers, len(args), "argnums")
        recording = Recording(fun, args, kwargs, chosen, has_aux=has_aux, allow_int=allow_int)
        value = _checked_scalar(as_tensor_if_inexact(recording.result), holomorphic)
        found = recording.pull_back(ones((), value.dtype, device=value.device), is_last=True)
        return (value, recording.aux) if has_aux else value, found if is_several else found[0]

    return both


def _checked_scalar(value: Any, holomorphic: bool) -> vTensor:
    if not isinstance(value, vTensor):
        hint = "; for a pair (value, aux), pass has_aux=True" * isinstance(value, (tuple, list))
        raise TypeError(f"grad needs a tensor as the result, not {type(value).__name__}{hint}")
    if value.shape:
        raise TypeError(
            f"grad needs a 0-d result, not one of shape {value.shape}; sum it, or use vkt.vjp"
        )
    if value.dtype.kind in "biu" or (value.dtype.kind == "c") != bool(holomorphic):
        wanted = "complex result with holomorphic=True" if holomorphic else "float result"
        hint = "; take its .real, or pass holomorphic=True" * (value.dtype.kind == "c")
        raise TypeError(f"grad needs a {wanted}, not {value.dtype}{hint}")
    return value


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Call `fun`, and return its result with a function that multiplies by its Jacobian.

    Args:
        fun: A function that returns tensors, which may be nested.
        *primals: Its arguments, each as for `grad`.
        has_aux: `fun` returns a pair, of which the second is passed on and not differentiated.

    Returns:
        `(result, pullback)`; with `has_aux`, `(result, pullback, aux)`. `pullback` takes
            cotangents that are nested and shaped as the result is, and returns a tuple with one
            for each of `primals`. It may be called many times, and keeps its own copy of each
            tensor that it needs and that a later write could reach.

    Examples:
        >>> y, pullback = vkt.vjp(lambda x: x * x, vkt.asarray([1.0, 2.0]))
        >>> pullback(vkt.asarray([1.0, 10.0]))[0].tolist()
        [2.0, 40.0]
    """
    from .recording import Recording

    check_callable(fun, "vjp")
    recording = Recording(fun, primals, {}, range(len(primals)), has_aux=has_aux, is_kept=True)
    result, aux, recording.result, recording.aux = recording.result, recording.aux, None, None

    def pullback(cotangent: Any, /) -> tuple[Any, ...]:
        return recording.pull_back(cotangent, is_last=False)

    return (result, pullback, aux) if has_aux else (result, pullback)


def stop_gradient(x: Any) -> Any:
    """Return the same values as constants, through which no gradient goes.

    Args:
        x: A tensor, or tuples, lists, dicts and dataclasses that have some.

    Returns:
        The same, with a copy of each tensor. The host may read those.

    Examples:
        >>> vkt.grad(lambda x: x * vkt.stop_gradient(x))(3.0).item()
        3.0
    """

    def constant(leaf: Any) -> Any:
        if not isinstance(leaf, vTensor):
            return leaf
        return wrap(recorded_by(None, converted, without_alias(leaf._operand), copy=True))

    check_transparent(x, "stop_gradient's argument")
    return mapped(constant, x)
