"""What the lower layers know of `vkt.grad`: whether this thread has a tape, and whom to tell.

A function over tensors gets a derivative by `differentiable`. A function over operands is marked
`primitive`, and gets one by `defvjp`, in `_transforms/autodiff/registry.py`. Any other launch that
reads differentiated data is an error if a cotangent reaches it.

Complex cotangents follow JAX, in every rule: a pullback is the plain transpose of the derivative,
with no conjugate. So that of `a * b` is `g * b`, of `conj(a)` is `conj(g)`, and of `abs(a)` is
`g * conj(a) / abs(a)`. The gradient of a real `f(x + iy)` is `df/dx - i df/dy`, the conjugate of
PyTorch's. To use a formula `F` in PyTorch's convention, take `conj(F(conj(g)))`.

The tape fits what a pullback returns to its argument: it sums over axes that were broadcast,
broadcasts along those that are missing, takes the real part for a real argument, and casts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from threading import get_ident
from typing import Any, NamedTuple, Protocol, TypeVar, cast

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    """The derivative of a function. `differentiable` describes the fields."""

    pullback: Callable[..., Sequence[Any]]
    needs_result: bool


class Recorder(Protocol):
    """A tape. It runs what it is given under `outer`, the tape that was installed before it."""

    @property
    def outer(self) -> Recorder | None: ...

    def call(
        self,
        function: Callable[..., Any],
        rule: Rule,
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        """Return `function(*args, **options)`, which the tape takes as one step."""

    def primitive(
        self,
        function: Callable[..., Any],
        writes: str | None,
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        """The same for a primitive, which may write to its parameter of that name."""

    def launching(self, operands: Sequence[Any], written: Sequence[Any]) -> None:
        """Note work that is part of no step. It may come from another thread."""

    def exposing(self, storage: Any, dtype: Any) -> None:
        """Raise if the host is about to get values that a gradient would have to go through."""


# By thread id. Hot paths test this first, since it is nearly always empty.
recorders: dict[int, Recorder] = {}


def recorder() -> Recorder | None:
    """Return the innermost tape of this thread, if it has one."""
    return recorders.get(get_ident())


def all_recorders() -> Iterator[Recorder]:
    """Yield the tapes of every thread, the inner ones first."""
    each: Recorder | None
    for each in list(recorders.values()):
        while each:
            yield each
            each = each.outer


def recorded_by(new: Recorder | None, function: Callable[..., T], /, *args: Any, **more: Any) -> T:
    """Call a function with another tape installed, or with none."""
    thread = get_ident()
    old = recorders.get(thread)
    try:
        if new is None:
            recorders.pop(thread, None)
        else:
            recorders[thread] = new
        return function(*args, **more)
    finally:  # no call of a Python function, at whose start a Ctrl-C could come
        if old is None:
            recorders.pop(thread, None)
        else:
            recorders[thread] = old


def primitive(*, writes: str | None = None) -> Callable[[Function], Function]:
    """Make a function over operands one step of a tape, so that `defvjp` can give it a rule.

    It returns a new operand, or a list or tuple of new ones. Or else it is given an operand for
    the parameter that `writes` names, and that view is its result.
    """

    def decorate(function: Function) -> Function:
        @wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            if recorders and (tape := recorder()):
                return tape.primitive(call, writes, args, options)
            return function(*args, **options)

        return cast("Function", call)

    return decorate


def differentiable(
    pullback: Callable[..., Sequence[Any]], *, needs_result: bool = True
) -> Callable[[Function], Function]:
    """Give a function a derivative of its own, so that a tape does not look inside it.

    The function takes its tensors by position, and all else by keyword. It writes to none of them,
    and returns a new tensor or a tuple of new ones.

    Args:
        pullback: `pullback(cotangent, result, wanted, *args, **options)` returns a cotangent for
            each of `args`, of its shape, or None where `wanted` is false for it. For a tuple of
            results, `cotangent` is a tuple, with None for each that nothing depends on. It sees
            the values as they were at the call, and writes to none. It uses only functions that
            are differentiable themselves, so that derivatives of any order follow.
        needs_result: If false, `result` is None, and a later write need not save it.
    """
    rule = Rule(pullback, needs_result)

    def decorate(function: Function) -> Function:
        @wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            if recorders and (tape := recorder()):
                return tape.call(function, rule, args, options)
            return function(*args, **options)

        return cast("Function", call)

    return decorate
