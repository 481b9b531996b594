"""Moves element-wise work into the product or convolution whose result it reads.

This runs on launches that have their plans, so it joins any kernel that has final dispatches with
any fused expression. If something else needs the result too, the epilogue stores that as well.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, cast

from ..._kernels.elementwise.epilogue import with_epilogue
from ..._kernels.elementwise.planner import Expression
from ..._kernels.launch.builder import FinalDispatch
from ..._layout.geometry import is_row_major
from ..._layout.loops import collapse
from ..._layout.views import broadcast_value
from ..._storage.operand import Operand, Scalar
from .expressions import with_prefix
from .graph import Node, Origin, Value, covers, value_of

# A kernel and its epilogue are at most this many launches apart, so that time stays linear.
_MAX_DISTANCE = 32


def with_epilogues(nodes: Sequence[Node]) -> list[Node]:
    uses = Counter(value for node in nodes for value in set(node.values))
    done: list[Node] = []
    for node in nodes:
        for position in _producers(done, node):
            producer, *between = done[position:]
            result = value_of(producer.operands[0])
            early = not any(_conflict(node, each) for each in between)
            if not early and any(_conflict(producer, each) for each in between):
                continue
            keeps = uses[result] > 2 or result.origin is not Origin.TEMPORARY or bool(result.source)
            if joined := _joined(producer, node, keeps):
                done[position:] = [*joined, *between] if early else [*between, *joined]
                break
        else:
            done.append(node)
    return done


def _producers(done: Sequence[Node], node: Node) -> Iterable[int]:
    """Yield the positions of the kernels that could take a launch as their epilogue, last first."""
    if not isinstance(node.operation, Expression) or node.operation.iterations:
        return
    read = set(_values(node.operands[len(node.written) :]))
    written = set(_values(node.outputs))
    for position in reversed(range(max(len(done) - _MAX_DISTANCE, 0), len(done))):
        other = done[position]
        if (
            other.plan
            and isinstance(other.plan[-1], FinalDispatch)
            and value_of(other.operands[0]) in read
            and covers(other.operands[0])
            and not other.operands[0].geometry.offset
            and not other.is_in_place
            and written.isdisjoint(_values(other.operands[1:]))
        ):
            yield position
        read.difference_update(_values(other.outputs))


def _values(operands: Iterable[Any]) -> Iterable[Value]:
    return (value_of(each) for each in operands if type(each) is Operand)


def _conflict(a: Node, b: Node) -> bool:
    """Tell whether two launches must stay in their order."""
    return b.has_effects or any(
        not set(_values(writer.outputs)).isdisjoint(other.values)
        for writer, other in ((a, b), (b, a))
    )


def _joined(producer: Node, node: Node, keeps: bool) -> list[Node] | None:
    """Return the launches that do the work of both. If `keeps`, they store the result too."""
    expression = with_prefix(cast("Expression", node.operation), "epilogue_")
    result, count = producer.operands[0], expression.outputs
    outputs, inputs = list(node.operands[:count]), node.operands[count:]
    numbers = [k for k, x in enumerate(inputs) if value_of(result) in _values([x])]
    read = inputs[numbers[0]]
    if any(inputs[k] != read for k in numbers) or read.dtype.itemsize != result.dtype.itemsize:
        return None
    if value_of(result) in _values(outputs):  # as in `y += bias`, which leaves nothing to keep
        if any(out[:2] != read[:2] for out in outputs if value_of(out) is value_of(result)):
            return None
    elif keeps:
        body = f"y{count} = x{numbers[0]};\n{expression.body}"
        expression = expression._replace(body=body, outputs=count + 1)
        outputs.append(read)
    others = [x for k, x in enumerate(inputs) if k not in numbers]
    operands = _in_order_of(read, result.geometry.size, [*outputs, *others])
    if operands is None:
        return None
    plan, forms = list(producer.plan or ()), [each.form for each in operands]
    final = [step for step in plan if isinstance(step, FinalDispatch)]
    steps = [new for step in final if (new := with_epilogue(step, expression, forms, numbers))]
    if len(steps) < len(final):
        return None
    outputs, others = operands[: len(outputs)], operands[len(outputs) :]
    earlier = plan[: -len(final)]
    own = result if earlier else _stand_in(result, outputs[0])
    operands = [*outputs, own, *producer.operands[1:], *others]
    fused = Node(None, steps, tuple(operands), tuple(range(len(outputs) + 1)))
    return [producer._replace(plan=earlier), fused] if earlier else [fused]


def _in_order_of(read: Operand, size: int, operands: Sequence[Any]) -> list[Any] | None:
    """Reorder the operands' elements as `read`'s lie in its storage, if it has each one once."""
    sizes = operands[0].geometry.sizes
    views = [each.geometry for each in (read, *operands) if type(each) is not Scalar]
    loop = collapse([broadcast_value(view, sizes) for view in views])
    if loop.size != size or loop.offsets[0] or not is_row_major(loop.view(0)):
        return None
    ordered = (loop.view(k)._replace(packing=view.packing) for k, view in enumerate(views[1:], 1))
    return [x if type(x) is Scalar else x._replace(geometry=next(ordered)) for x in operands]


def _stand_in(result: Operand, out: Operand) -> Operand:
    """The shader declares its own output and never touches it, so another storage can serve."""
    fits = value_of(result).texture == value_of(out).texture
    alike = fits and result.geometry.packing == out.geometry.packing
    return value_of(out).seen_as(result.geometry, result.dtype) if alike else result
