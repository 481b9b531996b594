"""Receives a thread's launches in place of the device, and builds their graph."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any, NoReturn
from weakref import WeakKeyDictionary, WeakSet, ref

from ..._dtypes import Array, DType
from ..._errors import Error, user_frame
from ..._kernels.elementwise.copy import copy
from ..._kernels.elementwise.evaluation import plan_expression
from ..._kernels.elementwise.planner import Expression
from ..._kernels.launch.plan import Plan, planned
from ..._kernels.reduction.shader import Reduction
from ..._layout.geometry import Geometry, Sizes, row_major
from ..._layout.packing import Packing
from ..._storage.operand import Operand
from ..._storage.storage import UNWRITTEN, vTensorStorage
from ..._tracing import traced_by
from ..._tracing.scalars import ScalarExpressions, ScalarRef
from .graph import AxisReduction, Node, Origin, Value, value_of
from .host_data import snapshot


class GraphTracer:
    """The `_tracing.Tracer` of `vkt.jit`. That protocol documents the hooks.

    It refers weakly to the storages that the function creates. So it can tell how much memory the
    plain function would need, and that a storage which is still alive at the end has escaped.
    """

    is_lowering = False

    def __init__(self, scalars: ScalarExpressions, *, fast_math: bool | None = False) -> None:
        self.scalars, self.fast_math = scalars, fast_math
        self.nodes: list[Node] = []
        self.values: WeakKeyDictionary[vTensorStorage, Value] = WeakKeyDictionary()
        self.pinned: set[Value] = set()  # arguments whose absolute offset the trace depends on
        self.generators: WeakSet[object] = WeakSet()
        self.outside: Container[int] = ()
        self.conditions: dict[tuple[Callable[..., bool], tuple[Hashable, ...]], None] = {}
        self.read_at: tuple[str, int] | None = None  # a line that tried to read values
        self._provided: dict[Hashable, Operand] = {}
        self._hidden: dict[vTensorStorage, tuple[Any, Any]] = {}
        self.plain_peak = self._in_use = 0  # bytes
        self._footprints: dict[ref[vTensorStorage], int] = {}
        self._freed: list[ref[vTensorStorage]] = []

    def symbolic(self, operand: Any) -> Any:
        """Return the operand with its storage replaced by that storage's `Value`."""
        if type(operand) is not Operand or type(value_of(operand)) is Value:
            return operand
        storage = operand.storage
        if storage not in self.values:
            self.values[storage] = Value(storage._device, Origin.CAPTURED, storage)
        return self.values[storage].seen_as(operand.geometry, operand.dtype)

    def created(
        self,
        storage: vTensorStorage,
        texture: tuple[Packing, DType] | None,
        among: tuple[ScalarRef, int] | None = None,
    ) -> None:
        value = Value(storage._device, Origin.TEMPORARY, among, storage._length, texture)
        self.values[storage] = value
        self._footprints[ref(storage, self._freed.append)] = value.footprint
        self._in_use += value.footprint
        while self._freed:
            self._in_use -= self._footprints.pop(self._freed.pop())
        self.plain_peak = max(self.plain_peak, self._in_use)

    def launched(self, plan: Plan, operands: Sequence[Any]) -> None:
        if not plan:
            return
        expression = getattr(plan, "expression", None)
        if self.fast_math and expression and expression.fast:
            expression, forms = expression.fast, [each.form for each in operands]
            plan = planned(operands[0].storage._runtime, plan_expression, expression, *forms)
        written = tuple(sorted({number for step in plan for number in step.written}))
        operation = expression if expression and _is_fusible(expression) else None
        self.nodes.append(Node(operation, plan, tuple(map(self.symbolic, operands)), written))

    def reduced(self, reduction: Reduction, axes: Sizes, operands: Sequence[Any]) -> bool:
        sizes = [each.geometry.sizes for each in operands if hasattr(each, "geometry")]
        if not _is_fusible(reduction) or any(0 in each for each in sizes):
            return False
        self.nodes.append(
            Node(AxisReduction(reduction, axes), None, tuple(map(self.symbolic, operands)))
        )
        return True

    def uploaded(self, storage: vTensorStorage, at: int, array: Array, dtype: DType) -> None:
        """Keep a copy of host data, and copy from its upload on each call."""
        geometry = row_major((array.size,))
        value = Value(storage._device, Origin.CONSTANT, (snapshot(array), dtype))
        target = Operand(storage, Geometry(*geometry[:2], at // dtype.itemsize), dtype)
        copy(target, value.seen_as(geometry, dtype))

    def provided(self, provide: Callable[..., Operand], *arguments: Any) -> Operand:
        reference = self.scalars.once(provide, *arguments)
        if reference not in self._provided:
            with traced_by(None):
                self._provided[reference] = operand = provide(*arguments)
            value = Value(operand.storage._device, Origin.PROVIDED, reference)
            self.values[operand.storage] = value
        return self._provided[reference]

    def pin(self, storage: vTensorStorage) -> None:
        if storage in self.values:
            self.pinned.add(self.values[storage])

    def hide_writes(self) -> None:
        """Make other threads' use of the outside storages that the trace has written an error."""
        outputs = {value_of(out) for node in self.nodes for out in node.outputs}
        for storage, value in list(self.values.items()):
            if value in outputs and value.origin in (Origin.ARGUMENT, Origin.CAPTURED):
                self._hidden.setdefault(storage, (storage._span, storage._image))
                storage._span, storage._image = UNWRITTEN, storage._image and UNWRITTEN

    def restore_hidden(self) -> None:
        for storage, memory in self._hidden.items():
            storage._span, storage._image = memory
        self._hidden.clear()

    def requires(self, condition: Callable[..., bool], *arguments: Hashable) -> None:
        self.conditions[condition, arguments] = None

    def read(self) -> NoReturn:
        frame = user_frame()[0]
        file, line = frame.f_code.co_filename, frame.f_lineno
        self.read_at = file, line
        text = linecache.getline(file, line).strip()
        raise Error(
            f"{file}:{line}: a tensor's values were read while vkt.jit was tracing, when nothing "
            "has run yet" + f":\n    {text}\n" * bool(text) + ". " * (not text) + _ADVICE
        )


_ADVICE = (
    "To branch on values use vkt.where, and in place of a mask's elements use vkt.where or "
    "multiply by the mask. Else return the tensor, and read it outside the jitted function."
)


def _is_fusible(operation: Expression | Reduction) -> bool:
    """Users' kernels are not fused, since their GLSL names could collide."""
    return operation.outputs == 1 and not operation.preamble and not operation.tables
