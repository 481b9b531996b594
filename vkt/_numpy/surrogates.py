"""Gradients for results whose own steps would give a wrong one.

Steps that guard a special case, work on bits or pass through the host give the right value, but
hide how it varies. Under `grad`, a plain formula for the same value stands in for them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._tensor.tensor import vTensor
from .._tracing.tape import differentiable, recorder
from .arguments import cast


def is_taped() -> bool:
    """Return whether this thread is inside a function that is being differentiated."""
    return recorder() is not None


def differentiated_as(value: vTensor, formula: Callable[[], Any]) -> vTensor:
    """Return `value`, with the derivatives of `formula()`, which only a tape evaluates."""
    if not is_taped() or value.dtype.kind in "biu":
        return value
    surrogate = formula()
    if not isinstance(surrogate, vTensor):
        return value
    return _substituted(value, cast(surrogate, value.dtype).reshape(value.shape))


@differentiable(lambda cotangent, *_: (None, cotangent), needs_result=False)
def _substituted(value: vTensor, surrogate: vTensor) -> vTensor:
    return value.copy()
