"""The rules of primitives.

A rule has a pullback for each parameter that it differentiates. A pullback takes the result's
cotangent first, and then says by its parameters' names what else it needs. The tape keeps only
that, and only for the arguments that need a gradient:

| name                 | value                                                                   |
|----------------------|-------------------------------------------------------------------------|
| any of a primitive's | that argument as it was before the call; an operand comes as a tensor   |
| `result`             | what the primitive returned, or the view that it wrote                  |
| `x_shape`, `x_dtype` | those of the operand `x`, which is not kept                             |

For several results, the cotangent is a tuple, with None for each that nothing depends on. A
pullback writes to nothing that it is given, and uses only differentiable functions. It may return
None for zero. `_tracing/tape.py` says how its result is fitted, and what a complex one means.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from inspect import signature
from typing import Any, NamedTuple

from ..._kernels.elementwise.ops import Op
from ..._primitives.elementwise import applied


class Pullback(NamedTuple):
    function: Callable[..., Any]
    needs: tuple[str, ...]


Rule = dict[str, Pullback | None]

_rules: dict[Hashable, Rule] = {}


def defvjp(
    primitive: Callable[..., Any], op: Op | None = None, /, **pullbacks: Callable[..., Any] | None
) -> None:
    """Give a primitive its rule; with `op`, only for calls whose parameter `op` is that row.

    A pullback of None says that the derivative is zero. An argument that has no pullback raises
    if a gradient needs one, but for the view that is written: with none, all of that is replaced.
    A write that leaves some elements alone has instead the pullback `kept`, which zeroes the rest.
    """
    _rules[primitive, op] = {
        name: function and Pullback(function, tuple(signature(function).parameters)[1:])
        for name, function in pullbacks.items()
    }


def defop(op: Op, *pullbacks: Callable[..., Any] | None) -> None:
    """Give a row of the op table a pullback for each of its inputs, `a`, `b` and `c`.

    An input is a tensor of any dtype, or a number, which under `jit` may be a `TracedFloat`.
    """
    defvjp(applied, op, **dict(zip("abc", pullbacks, strict=False)))


def rule_of(primitive: Callable[..., Any], op: Op | None) -> Rule | None:
    return _rules.get((primitive, op), _rules.get((primitive, None)))
