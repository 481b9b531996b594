"""The derivatives of scans, by any row of the op table.

Each step is `after = op(before, element)`, so the cotangents of the totals follow a linear
recurrence, whose factors are the row's own derivatives. Nothing is divided, and zeros need no care.
"""

from __future__ import annotations

from typing import Any

from ...._dtypes import bool_
from ...._numpy.arguments import cast
from ...._numpy.arithmetic import sign
from ...._numpy.common_dtype import widened
from ...._numpy.creation import full
from ...._numpy.joining import concatenate
from ...._numpy.manipulation import broadcast_to, moveaxis
from ...._numpy.searching import where
from ...._primitives import ops
from ...._primitives.elementwise import applied
from ...._primitives.folding import scan_in_order
from ...._primitives.scan import scan
from ...._tensor.tensor import vTensor, wrap
from ..registry import defvjp, rule_of
from .reductions import EXTREMES, is_same


def carried_back(g: vTensor, factors: vTensor, links: vTensor) -> vTensor:
    """Solve `s[i] = g[i] + factors[i] * s[i + 1]`, whose last term counts only where `links[i]`.

    This is cyclic reduction: the even rows follow a recurrence of half the length.
    """
    if len(g) == 1:
        return g
    inner = (len(g) - 1) // 2
    s = g.copy()
    s[:-1:2] += where(links[::2], factors[::2] * g[1::2], 0)
    pairs = slice(0, 2 * inner, 2)
    even = carried_back(s[::2], factors[pairs] * factors[1::2], links[pairs] & links[1::2])
    s[::2] = even
    s[1:-1:2] += where(links[1::2], factors[1::2] * even[1:], 0)
    return s


def through_steps(
    op: ops.Op,
    g: vTensor,
    before: vTensor,
    elements: vTensor | None,
    after: vTensor,
    links: vTensor,
    mask: vTensor | None = None,
) -> tuple[vTensor, Any]:
    """From the cotangent of `after`, return those of `before` and of the elements.

    `links` says where a step goes on from the one before it, and `mask` which steps are taken.
    """
    rule = rule_of(applied, op) or {}
    values = {"a": before, "b": elements, "result": after}
    if mask is not None:  # a NaN in a step that is left out must not reach a second derivative
        values = {name: x if x is None else where(mask, x, True) for name, x in values.items()}

    def pulled_back(name: str, cotangent: vTensor, skipped: int) -> vTensor:
        pullback = rule.get(name)
        taken = cotangent if mask is None else where(mask, cotangent, 0)
        found = pullback and pullback.function(taken, **{k: values[k] for k in pullback.needs})
        found = _everywhere(0, cotangent) if found is None else found
        return found if mask is None else where(mask, found, skipped)

    g = widened(g)
    factors = pulled_back("a", _everywhere(1, g), 1)
    s = carried_back(g, factors[1:], links[1:])
    return factors * s, None if elements is None else pulled_back("b", s, 0)


def _everywhere(value: bool | int, like: vTensor) -> vTensor:
    dtype = bool_ if isinstance(value, bool) else like.dtype
    return broadcast_to(full((), value, dtype, device=like.device), like.shape)


def _rows(x: vTensor, axis: int, include_initial: bool = False) -> vTensor:
    return moveaxis(x, axis, 0)[int(include_initial) :]


def _cumsum(g: vTensor, axis: int, include_initial: bool) -> vTensor:
    return moveaxis(_rows(g, axis, include_initial)[::-1].cumsum(0)[::-1], 0, axis)


def _running_extreme(g: vTensor, x: vTensor, axis: int, result: vTensor) -> vTensor:
    """Of the elements that tie, the latest gets the cotangent, as in PyTorch's `cummax`."""
    wins, g = _rows(is_same(cast(x, result.dtype), result), axis), widened(_rows(g, axis))
    s = carried_back(g, _everywhere(1, g[1:]), ~wins[1:])
    return moveaxis(where(wins, s, 0), 0, axis)


def _scan_in_order(g: vTensor, op: ops.Op, x: vTensor, axis: int, result: vTensor) -> vTensor:
    g, x, totals = (_rows(each, axis) for each in (g, x, result))
    if len(x) > 1:
        links = _everywhere(True, g[1:])
        before, later = through_steps(op, g[1:], totals[:-1], x[1:], totals[1:], links)
        g = concatenate([g[:1] + before[:1], later])
    return moveaxis(g, 0, axis)


def _scan(
    g: vTensor, op: ops.Op, x: vTensor, axis: int, include_initial: bool, result: vTensor
) -> vTensor:
    x, totals = cast(x, result.dtype), _rows(result, axis, include_initial)
    x = _rows(widened(x), axis)
    if totals.dtype != x.dtype:  # the kernel's totals had more digits than it stored
        totals = wrap(scan(op, x._operand, 0, x.dtype))
    found = _scan_in_order(_rows(g, axis, include_initial), op, x, 0, totals)
    if op is ops.hypot:  # its first total has lost the sign
        found = concatenate([found[:1] * sign(x[:1]), found[1:]])
    return moveaxis(found, 0, axis)


defvjp(scan, x=_scan)
defvjp(scan, ops.add, x=_cumsum)
for _op in EXTREMES:
    defvjp(scan, _op, x=_running_extreme)
defvjp(scan_in_order, x=_scan_in_order)
