"""Einstein summation.

Each operand is viewed with distinct labels, and summed over those that it alone has. Then pairs go
to the primitive `contract`, in the order that `subscripts` planned.
"""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

from .._dtypes import DType, DTypeLike, as_dtype, float32, kind_of
from .._layout.axes import along
from .._primitives.contraction import contract
from .._promotion import result_type
from .._tensor.options import Order
from .._tensor.tensor import vTensor, wrap
from . import subscripts
from .arguments import Out, as_output, cast, check_cast, check_option, stored
from .creation import asarray, resolved_order, zeros
from .joining import concatenate
from .linear_algebra import as_factors
from .manipulation import shape
from .registry import export
from .subscripts import Plan


@export
def einsum(
    *operands: Any,
    out: Out = None,
    optimize: Any = False,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: str = "safe",
) -> vTensor:
    """Sum products over labelled axes.

    In `einsum("ij,jk->ik", a, b)` a letter labels each axis, and the labels that the output lacks
    are summed over. A label that an operand repeats takes its diagonal, and `...` stands for axes
    that broadcast. Without `->` the output has those axes, and then the labels that occur once,
    sorted. `einsum(a, [0, 1], b, [1, 2], [0, 2])` says the same with numbers.

    Args:
        *operands: The subscripts, and then tensors, arrays, numbers or nested lists.
        out: A tensor of the result's shape to write it into. It may overlap an operand.
        optimize: A path from `einsum_path`, or the name of a method of opt_einsum's to find one.
            Even with False the operands are multiplied in pairs, in a good order.
        dtype: The type to compute in; by default the one that the operands and `out` promote to.
        order: "F" asks for a column-major result, as "A" does if all the operands are.
        casting: NumPy's rule for the casts to `dtype`, and from it to `out`.

    Returns:
        The sums, or `out`. One operand with nothing to sum gives a view.

    Examples:
        >>> t = vkt.asarray([[1, 2], [3, 4]])
        >>> vkt.einsum("ij,j", t, [1, 10])
        vTensor([21, 43], dtype=int64)
        >>> vkt.einsum("ii->i", t)
        vTensor([1, 4], dtype=int64)
    """
    text, values = subscripts.split_arguments(operands)
    out = None if out is None else as_output(out, "einsum")
    factors = as_factors(values, out)
    plan = subscripts.plan(text, tuple(x.shape for x in factors), subscripts.as_order(optimize))
    dtype = _common_dtype(factors, out, dtype, casting)
    inputs, output, sizes = plan.equation
    terms = [_Term(x, labels) for x, labels in zip(factors, inputs, strict=True)]
    layouts = {resolved_order(order, x) for x in factors}
    if not plan.steps and plan.reduced == plan.distinct:
        return stored(cast(terms[0].seen_as(output), dtype), out, "einsum", casting)
    result_shape = [sizes[x] for x in output]
    if 0 in sizes.values():  # in pairs, an empty sum could meet an infinity
        result = zeros(result_shape, dtype, device=factors[0].device)
    else:
        result = cast(_evaluated(terms, plan, dtype), dtype).reshape(result_shape)
    if out is None and layouts == {"F"}:
        return asarray(result, order="F")
    return stored(result, out, "einsum", casting)


@export
def einsum_path(
    *operands: Any, optimize: Any = "greedy", einsum_call: bool = False
) -> tuple[list[Any], str]:
    """Find an order in which `einsum` can multiply its operands. Only their shapes are read.

    Args:
        *operands: As for `einsum`.
        optimize: The method, such as "greedy" or "optimal"; or that and the most elements that an
            intermediate result may have; or a path to report on. False takes all in one step.
        einsum_call: Must be False.

    Returns:
        The path, for `einsum`'s `optimize`, and a report on its cost.

    Differences from NumPy:
        The path and the report are opt_einsum's, which by default limits no intermediate result.

    Examples:
        >>> vkt.einsum_path("ij,jk,k", vkt.eye(9), vkt.eye(9), vkt.ones(9))[0]
        ['einsum_path', (1, 2), (0, 1)]
    """
    check_option("einsum_path", "einsum_call", einsum_call, False)
    text, values = subscripts.split_arguments(operands)
    equation = subscripts.parse(text, [shape(x) for x in values])
    order = subscripts.as_order(optimize or ["einsum_path", range(len(values))])
    if not isinstance(order.method, str):
        subscripts.check_path(order.method, len(values))
    path, report = subscripts.search(equation, order)
    return ["einsum_path", *path], str(report)


def _common_dtype(factors: list[vTensor], out: Out, asked: Any, casting: str) -> DType:
    dtypes = [x.dtype for x in (*factors, out) if x is not None]
    dtype = result_type(*dtypes) if asked is None else as_dtype(asked)
    # Promotion counts as safe, even where it gives single precision for NumPy's double.
    if asked is not None or casting != "safe":
        for x in factors:
            check_cast("einsum", x.dtype, dtype, casting)
    return dtype


class _Term(NamedTuple):
    """A tensor, and a label for each of its axes."""

    tensor: vTensor
    labels: str

    def seen_as(self, labels: str) -> vTensor:
        """Return the view with these axes. Axes of size 1 come and go, and repeated ones merge."""
        view = self.tensor._operand.geometry
        sizes, strides = dict.fromkeys(labels, 1), dict.fromkeys(labels, 0)
        for label, size, stride in zip(self.labels, view.sizes, view.strides, strict=True):
            if size != 1:
                sizes[label], strides[label] = size, strides[label] + stride
        return self.tensor._view(
            view._replace(sizes=tuple(sizes.values()), strides=tuple(strides.values()))
        )

    def cut(self, label: str, part: slice) -> _Term:
        if label not in self.labels:
            return self
        view = along(self.tensor._operand.geometry, self.labels.index(label), part)
        return _Term(self.tensor._view(view), self.labels)


def _evaluated(terms: list[_Term], plan: Plan, dtype: DType) -> vTensor:
    """Return the result, without its axes of size 1."""
    passes = len(plan.steps) + (plan.reduced != plan.distinct)
    if passes > 1 and dtype.itemsize == 2 and kind_of(dtype) == "f":
        dtype = float32  # else an intermediate result could overflow
    ready = []
    for term, distinct, kept in zip(terms, plan.distinct, plan.reduced, strict=True):
        if not plan.steps:
            kept = "".join(label for label in plan.equation.output if label in kept)
        summed = "".join(label for label in distinct if label not in kept)
        x = term.seen_as(kept + summed)
        x = x.sum(tuple(range(len(kept), x.ndim)), dtype) if summed else cast(x, dtype)
        ready.append(_Term(x, kept))
    return _in_slabs(ready, plan) if len(ready) > 2 else _multiplied(ready, plan)


def _in_slabs(terms: list[_Term], plan: Plan) -> vTensor:
    """Halve the work until no intermediate result is much larger than the operands."""
    sizes = {x: n for tensor, labels in terms for x, n in zip(labels, tensor.shape, strict=True)}
    elements, largest = max((prod(sizes[x] for x in labels), labels) for *_, labels in plan.steps)
    if elements <= plan.most_elements:
        return _multiplied(terms, plan)
    label, output = max(largest, key=sizes.__getitem__), plan.steps[-1].labels
    first, second = (
        _in_slabs([term.cut(label, half) for term in terms], plan)
        for half in (slice(sizes[label] // 2), slice(sizes[label] // 2, None))
    )
    return concatenate([first, second], output.index(label)) if label in output else first + second


def _multiplied(terms: list[_Term], plan: Plan) -> vTensor:
    terms = list(terms)
    for first, second, kept in plan.steps:
        b, a = terms.pop(second), terms.pop(first)
        summed = "".join(label for label in a.labels if label not in kept)
        left, right = (term.seen_as(kept + summed)._operand for term in (a, b))
        terms.append(_Term(wrap(contract("einsum", left, right, len(summed), None)), kept))
    return terms[0].tensor
