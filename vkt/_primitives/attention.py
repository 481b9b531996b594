"""Attention, and the gradients of its query, key and value.

The operands have the same number of axes, at least three, and all but the last two broadcast.
None has an axis of length 0, but for the features of queries and keys.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._dtypes import bool_, uint32
from .._kernels.attention.planner import Gives, sweep
from .._kernels.attention.planner import Options as Options
from .._kernels.attention.source import KEPT
from .._kernels.elementwise.copy import contiguous, copy, fill
from .._kernels.elementwise.evaluation import evaluate
from .._layout.geometry import Geometry, Sizes, any_row_major
from .._layout.views import broadcast
from .._storage.operand import Counter, Operand, Scalar, scratch
from .scalars import as_scalar

_GRADIENTS: dict[str, Gives] = {
    "query": "query_gradient",
    "key": "key_gradient",
    "value": "value_gradient",
}


class Inputs(NamedTuple):
    query: Operand
    key: Operand
    value: Operand
    mask: Operand | None
    seed: Operand | None  # one uint64, for dropout


def attend(inputs: Inputs, options: Options) -> tuple[Operand, Operand]:
    """Return the output, and each query's statistics, from which its weights follow again.

    They are a `peak` near its largest score, and the total of `exp(score - peak)`.
    """
    output, statistics = sweep("output", _named(inputs), options)
    return _cropped(output, inputs.value), statistics


def attention_gradients(
    wanted: Sequence[str],
    inputs: Inputs,
    cotangent: Operand,
    statistics: Operand,
    delta: Operand,
    options: Options,
) -> list[Operand]:
    """Return the gradients of some inputs, which may still need a sum where those broadcast.

    `delta` is the dot product of each query's output with its cotangent.
    """
    named = _named(inputs) | {
        "cotangent": _in_runs(cotangent),
        "statistics": _in_runs(statistics, 2),
    }
    gradients = []
    for name in wanted:
        read = named if name == "value" else named | {"delta": delta}
        [gradient] = sweep(_GRADIENTS[name], read, options)
        gradients.append(_cropped(gradient, getattr(inputs, name)))
    return gradients


def kept_weights(seed: Operand, sizes: Sizes, first_query: int, options: Options) -> Operand:
    """Return where dropout keeps the weights of some queries, as the sweeps decide it."""
    *batch, _, _ = sizes
    still = (0,) * len(batch)
    heads = Geometry(sizes, (*any_row_major(tuple(batch)).strides, 0, 0))
    queries, keys = Geometry(sizes, (*still, 1, 0), first_query), Geometry(sizes, (*still, 0, 1))
    kept, threshold = scratch(seed, sizes, bool_), options.dropped_below.to_bytes(4, "little")
    evaluate(KEPT, kept, *map(Counter, (heads, queries, keys)), seed, Scalar(threshold, uint32))
    return kept


def _named(inputs: Inputs) -> dict[str, Operand]:
    query, key, value, mask, seed = inputs
    named = {"query": _in_runs(query), "key": _in_runs(key), "value": _in_runs(value)}
    if mask:
        named["mask"] = mask
    if seed:
        named["seed"] = seed.seen_as(broadcast(seed.geometry, (1,) * len(query.geometry.sizes)))
    return named


def _in_runs(x: Operand, run: int = 0) -> Operand:
    """Return an operand whose lines are dense and aligned runs of features, by default of 16 bytes.

    Any other is copied and padded with zeros, but not expanded where it broadcasts.
    """
    sizes, strides, offset, packing = x.geometry
    run, size = run or max(16 // x.dtype.itemsize, 4), sizes[-1]
    steps = [step for n, step in zip(sizes[:-1], strides, strict=False) if n > 1]
    if (
        size
        and strides[-1] == 1
        and not packing
        and not any(n % run for n in (size, offset, *steps))
    ):
        return x
    lines = tuple(n if step else 1 for n, step in zip(sizes[:-1], strides, strict=False))
    padded = max(-(-size // run), 1) * run
    result = scratch(x, (*lines, padded), x.dtype)
    if padded > size:
        fill(result, as_scalar(0, x.dtype))
    if size:
        copy(_resized(result, (*lines, size)), _resized(x, (*lines, size)))
    return result.seen_as(broadcast(result.geometry, (*sizes[:-1], padded)))


def _cropped(result: Operand, like: Operand) -> Operand:
    """Drop the features that `_in_runs` added to `like`."""
    sizes = *result.geometry.sizes[:-1], like.geometry.sizes[-1]
    return result if sizes == result.geometry.sizes else contiguous(_resized(result, sizes))


def _resized(x: Operand, sizes: Sizes) -> Operand:
    return x.seen_as(x.geometry._replace(sizes=sizes))
