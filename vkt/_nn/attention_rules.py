"""Attention as the tape sees it: the kernels, and their derivatives.

The output and the gradients of queries, keys and values come from kernels that store no scores.
A mask's gradient stores those of a few queries at a time, and second derivatives all of them.
Every tensor here has the same number of axes.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod
from typing import Any, NamedTuple

from .._numpy.arguments import cast
from .._numpy.exponents import exp
from .._numpy.joining import concatenate, stack
from .._numpy.prototypes import zeros_like
from .._numpy.ranges import arange
from .._numpy.searching import where
from .._primitives import attention as primitives
from .._primitives.attention import Inputs, Options
from .._tensor.tensor import vTensor, wrap
from .._tracing.tape import differentiable
from .arguments import widened

# So many scores may be stored at a time, however small the operands are.
_FEW_SCORES = 2**20


class _Backward(NamedTuple):
    """What the gradients are functions of."""

    query: vTensor
    key: vTensor
    value: vTensor
    mask: vTensor | None
    seed: vTensor | None
    cotangent: vTensor
    statistics: vTensor  # nothing depends on the choice of a peak, so that counts as a constant
    delta: vTensor

    def of_queries(self, rows: slice) -> _Backward:
        named = ["query", "cotangent", "statistics", "delta"]
        named += ["mask"] * (self.mask is not None and self.mask.shape[-2] > 1)
        return self._replace(**{name: getattr(self, name)[..., rows, :] for name in named})


class _Stored(NamedTuple):
    """What the kernels work out for each pair of a query and a key."""

    key: vTensor  # this and the value are zeros where no query sees them
    value: vTensor
    weights: vTensor
    gains: vTensor | float  # of dropout
    score_gradient: vTensor
    totals: vTensor


def _pull_back_output(
    cotangents: Any, results: Any, wanted: Sequence[bool], *inputs: Any, options: Options
) -> list[vTensor | None]:
    (cotangent, of_statistics), (output, statistics) = cotangents, results
    cotangent = zeros_like(output) if cotangent is None else cast(cotangent, output.dtype)
    delta = (widened(cotangent) * output).sum(-1, keepdims=True)
    if of_statistics is not None:
        delta = delta - of_statistics[..., 1:] * statistics[..., 1:]
    backward = _Backward._make((*inputs, cotangent, statistics, delta))
    names = tuple(name for name, flag in zip(Inputs._fields[:3], wanted, strict=False) if flag)
    found = {}
    if names:
        found = dict(zip(names, _gradients(*backward, names=names, options=options), strict=True))
    if wanted[3]:
        found["mask"] = _mask_gradient(backward, options)
    return _fitted(found, Inputs._fields, inputs)


@differentiable(_pull_back_output)
def attend(*inputs: vTensor | None, options: Options) -> tuple[vTensor, vTensor]:
    """Return the output and its statistics, for the tensors of an `Inputs`."""
    output, statistics = primitives.attend(_operands(inputs), options)
    return wrap(output), wrap(statistics)


def _pull_back_gradients(
    cotangents: Any,
    _: None,
    wanted: Sequence[bool],
    *arguments: Any,
    names: Sequence[str],
    options: Options,
) -> list[vTensor | None]:
    backward = _Backward(*arguments)
    key, value, weights, gains, score_gradient, totals = _stored(backward, 0, options)
    query, cotangent = widened(backward.query), widened(backward.cotangent)
    given = dict(zip(names, cotangents, strict=True))
    of_query, of_key, of_value = (
        zeros_like(x) if (each := given.get(name)) is None else widened(each)
        for name, x in zip(Inputs._fields, (query, key, value), strict=False)
    )
    of_score_gradient = (of_query @ key.mT + query @ of_key.mT) * options.scale
    of_slopes, kept = of_score_gradient * weights, weights * gains
    of_scores = of_score_gradient * score_gradient + cotangent @ of_value.mT * kept
    of_totals = -of_scores.sum(-1) / totals[..., 0]
    rules = {
        "query": lambda: (of_scores @ key + score_gradient @ of_key) * options.scale,
        "key": lambda: (of_scores.mT @ query + score_gradient.mT @ of_query) * options.scale,
        "value": lambda: (of_slopes * gains).mT @ cotangent,
        "mask": lambda: of_scores,
        "cotangent": lambda: of_slopes * gains @ value + kept @ of_value,
        "statistics": lambda: stack([zeros_like(of_totals), of_totals], -1),
        "delta": lambda: -of_slopes.sum(-1, keepdims=True),
    }
    fields = _Backward._fields
    found = {name: rules[name]() for name, flag in zip(fields, wanted, strict=True) if flag}
    return _fitted(found, fields, backward)


@differentiable(_pull_back_gradients, needs_result=False)
def _gradients(*arguments: Any, names: Sequence[str], options: Options) -> tuple[vTensor, ...]:
    """Return the gradients of some of the query, key and value, for a `_Backward`'s tensors."""
    cotangent, statistics, delta = (x._operand for x in arguments[-3:])
    inputs = _operands(arguments[:-3])
    found = primitives.attention_gradients(names, inputs, cotangent, statistics, delta, options)
    return tuple(map(wrap, found))


def _mask_gradient(backward: _Backward, options: Options) -> vTensor:
    """Each block of queries has no more scores than some operand has elements."""
    query, key, value, mask, *_ = backward
    assert mask is not None
    in_a_row = prod(backward.delta.shape[:-2]) * key.shape[-2]
    rows = max(key.shape[-1], value.shape[-1], max(mask.size, _FEW_SCORES) // in_a_row)
    blocks: list[vTensor] = []
    for first in range(0, query.shape[-2], rows):
        block = backward.of_queries(slice(first, first + rows))
        gradient = _summed_to(_stored(block, first, options).score_gradient, mask)
        blocks.append(blocks.pop() + gradient if blocks and mask.shape[-2] == 1 else gradient)
    return concatenate(blocks, -2) if len(blocks) > 1 else blocks[0]


def _stored(backward: _Backward, first_query: int, options: Options) -> _Stored:
    query, key, value, mask, seed, cotangent, statistics, delta = backward
    key, value = widened(key), widened(value)
    seen, bias = (mask, None) if mask is not None and mask.dtype.kind == "b" else (None, mask)
    if options.causal:
        rows = arange(first_query, first_query + query.shape[-2], device=query.device)
        earlier = rows[:, None] >= arange(key.shape[-2], device=query.device)
        seen = earlier if seen is None else seen & earlier
    if seen is not None:
        by_any = seen.any(-2)[..., None]
        key, value = where(by_any, key, 0), where(by_any, value, 0)
    scores = widened(query) @ key.mT * options.scale
    scores = scores if bias is None else scores + cast(bias, scores.dtype)
    scores = scores if seen is None else where(seen, scores, -inf)
    peaks, totals = statistics[..., :1], statistics[..., 1:]
    totals = where(totals == 0, 1, totals)
    weights = exp(scores - peaks) / totals
    gains: vTensor | float = 1.0
    if seed is not None:
        kept = primitives.kept_weights(seed._operand, weights.shape, first_query, options)
        gains = cast(wrap(kept), weights.dtype) * options.gain
    slopes = widened(cotangent) @ value.mT * gains
    return _Stored(key, value, weights, gains, weights * (slopes - delta), totals)


def _operands(tensors: Sequence[vTensor | None]) -> Inputs:
    return Inputs._make(None if x is None else x._operand for x in tensors)


def _fitted(found: dict[str, vTensor], names: Sequence[str], inputs: Any) -> list[vTensor | None]:
    """Give each cotangent that was found the shape and the dtype of its input."""
    return [
        cast(_summed_to(found[name], x), x.dtype) if name in found else None
        for name, x in zip(names, inputs, strict=True)
    ]


def _summed_to(gradient: vTensor, x: vTensor) -> vTensor:
    axes = tuple(axis for axis, n in enumerate(x.shape) if n == 1 != gradient.shape[axis])
    return gradient.sum(axes, keepdims=True) if axes else gradient
