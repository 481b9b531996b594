"""What the lower layers know of `vkt.grad`: whether this thread has a tape, and whom to tell."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from threading import get_ident
from typing import Any, NamedTuple, Protocol, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    """The derivative of a function. `differentiable` describes the fields."""

    pullback: Callable[..., Sequence[Any]]
    needs_result: bool


class Recorder(Protocol):
    def call(
        self,
        function: Callable[..., Any],
        rule: Rule,
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        """Return `function(*args, **options)`, which the tape takes as one step."""


# By thread id. Hot paths test this first, since it is nearly always empty.
recorders: dict[int, Recorder] = {}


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
            if recorders and (recorder := recorders.get(get_ident())):
                return recorder.call(function, rule, args, options)
            return function(*args, **options)

        return cast("Function", call)

    return decorate
