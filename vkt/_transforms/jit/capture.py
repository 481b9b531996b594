"""Runs a function once under a tracer, to find its launches, its results and what escapes it."""

from __future__ import annotations

import gc
import operator
from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.reduction.shader import Reduction
from ..._layout.geometry import Sizes
from ..._storage.operand import Operand, reported
from ..._storage.storage import vTensorStorage
from ..._tensor.base import TensorBase
from ..._tensor.tensor import wrap
from ..._tracing import traced_by, tracers
from ..._tracing.floats import TracedFloat
from ..._tracing.scalars import ScalarExpressions, ScalarRef
from ..._tracing.tape import recorders
from ..._tracing.trees import Flattener, contents, unflatten
from .arguments import FlatArguments
from .graph import Origin, Value, value_of
from .results import Argument, Results
from .state.changes import Changes
from .state.guards import Guards
from .state.reads import Finding, Problem
from .state.watcher import Watcher
from .stepwise import duplicate, run_stepwise
from .tracer import GraphTracer


class Capture(NamedTuple):
    tracer: GraphTracer
    arguments: list[Value]  # one for each group of overlapping tensors
    # The tree (result, [(an argument's node that changed, its new contents), …]).
    treedef: Hashable
    leaves: list[Any]
    findings: list[Finding]
    changes: Changes
    guards: Guards | None  # None if no later call may replay this trace
    escaped: dict[Value, vTensorStorage]  # new storages that outlive the call, and wait for memory


class _Alias(vTensorStorage):
    """A second object for an argument's storage, so that the trace can tell it from a capture."""

    __slots__ = ("original",)
    original: vTensorStorage

    def __new__(cls, original: vTensorStorage) -> _Alias:
        alias = object.__new__(cls)
        for name in set(vTensorStorage.__slots__) - {"__weakref__"}:
            setattr(alias, name, getattr(original, name))
        alias.original = original
        return alias

    def __del__(self) -> None:
        """The original owns the memory, so there is nothing to free."""


class _Tracer(GraphTracer):
    def reduced(self, reduction: Reduction, axes: Sizes, operands: Sequence[Any]) -> bool:
        """A reduction that a trace takes is never launched, so tapes learn of it here."""
        if recorders:
            operands = reported(operands, range(reduction.outputs))
        return super().reduced(reduction, axes, operands)


def capture(
    function: Callable[..., Any],
    call: FlatArguments,
    *,
    fast_math: bool | None = False,
    on_expiry: Callable[[], object] = lambda: None,
) -> Capture:
    """With `fast_math=None`, no jitted function inside can turn that on."""
    tracer = _Tracer(ScalarExpressions(len(call.floats)), fast_math=fast_math)
    thread = get_ident()
    try:
        captured = _run(function, call, tracer, on_expiry)
    except BaseException:
        tracers.pop(thread, None)  # in case a Ctrl-C left the tracer installed
        _compute_escaped(tracer, call)
        raise
    finally:
        tracer.scalars.open = False
    if captured.guards and (_escaped(tracer) or tracer.generators):
        gc.collect()  # garbage in a reference cycle has not escaped
    escaped = _escaped(tracer)
    _replace_aliases(escaped)
    kept = {tracer.values[each]: each for each in escaped if type(each) is not _Alias}
    for value in [*kept, *(value_of(leaf) for leaf in captured.leaves if type(leaf) is Operand)]:
        if value.origin is Origin.TEMPORARY:
            value.origin = Origin.RESULT
    is_single_use = escaped or tracer.generators
    return captured._replace(guards=None if is_single_use else captured.guards, escaped=kept)


def _compute_escaped(tracer: GraphTracer, call: FlatArguments) -> None:
    """Compute the tensors that outlive a failed trace, such as a table that it put in a cache.

    Arguments and captured tensors must not change, so launches that write them write copies.
    """
    escaped = _escaped(tracer)
    _replace_aliases(escaped)
    kept = {tracer.values[each]: each for each in escaped if type(each) is not _Alias}
    if not kept:
        return
    for value in kept:
        value.origin = Origin.RESULT
    outside = {
        value: call.storages[value.source] if value.origin is Origin.ARGUMENT else value.source
        for node in tracer.nodes
        for value in node.values
        if value.origin in (Origin.ARGUMENT, Origin.CAPTURED)
    }
    outputs = (out for node in tracer.nodes for out in node.outputs)
    written = {outside[value_of(out)]: out for out in outputs if value_of(out) in outside}
    copies = {each: duplicate(out._replace(storage=each)) for each, out in written.items()}
    storages = {value: copies.get(each, each) for value, each in outside.items()}
    run_stepwise(tracer.nodes, storages, kept, tracer.scalars.run(call.floats))
    for value, placeholder in kept.items():
        placeholder._take_memory(storages[value])


def _run(
    function: Callable[..., Any],
    call: FlatArguments,
    tracer: GraphTracer,
    on_expiry: Callable[[], object],
) -> Capture:
    arguments = [Value(each._device, Origin.ARGUMENT, k) for k, each in enumerate(call.storages)]
    given = _symbolic_arguments(call, tracer, arguments)
    nodes: list[Any] = []
    tree = unflatten(call.treedef, iter(given), nodes)
    before = [_items(node) for node in nodes]
    stand_ins = [*(each for each in given if isinstance(each, TensorBase)), *nodes]
    watcher = Watcher([function, *call.objects], stand_ins, tracer.hide_writes)
    log, result = watcher.log, None
    tracer.outside = ChainMap[int, Any](dict.fromkeys(map(id, stand_ins)), log.outside)
    try:
        with traced_by(tracer):
            result = watcher.call(function, tree[0], tree[1] if len(tree) > 1 else {})
    except Exception:
        if not any(each.problem is Problem.UNTRACEABLE for each in log.findings):
            raise
    else:
        if tracer.read_at:
            subject = "catches the error for reading a tensor's values"
            log.findings.append(Finding(Problem.UNTRACEABLE, subject, tracer.read_at))
    finally:
        tracer.restore_hidden()
        tracer.outside = ()  # the log would keep what it read alive

    changed = [
        (node, contents(node))
        for node, old in zip(nodes, before, strict=True)
        if len(new := _items(node)) != len(old) or not all(map(operator.is_, new, old))
    ]
    positions = {id(each): Argument(k) for k, each in enumerate([*given, *nodes])}
    flat, results = Flattener(lambda *_: True, {*positions, *log.outside}), Results(tracer, log)
    treedef = flat.flatten((result, changed))
    leaves = [positions.get(id(leaf)) or results.symbolic(leaf) for leaf in flat.leaves]
    call.returned = [read.value for read in results.returned]
    changes, guards = Changes(log), None
    if results.can_be_replayed and all(each.problem >= Problem.APPENDED for each in log.findings):
        guards = Guards(log, watcher.roots, results.returned, call.identities, on_expiry)
    return Capture(tracer, arguments, treedef, leaves, log.findings, changes, guards, {})


def _symbolic_arguments(call: FlatArguments, tracer: GraphTracer, values: list[Value]) -> list[Any]:
    aliases = [_Alias(storage) for storage in call.storages]
    tracer.values.update(zip(aliases, values, strict=True))
    groups, floats = iter(call.groups), iter(range(len(call.floats)))
    given: list[Any] = []
    tensors: dict[int, Any] = {}
    for leaf in call.leaves:
        if isinstance(leaf, TensorBase):
            operand = leaf._operand._replace(storage=aliases[next(groups)])
            leaf = tensors.setdefault(id(leaf), wrap(operand))
        elif isinstance(leaf, (float, np.floating)):
            leaf = TracedFloat(leaf, tracer.scalars, ScalarRef(k := next(floats)), frozenset([k]))
        given.append(leaf)
    return given


def _items(node: Any) -> list[Any]:
    """Return what a node holds, to compare by identity."""
    items = contents(node)
    return items if isinstance(node, (list, tuple)) else [each for pair in items for each in pair]


def _escaped(tracer: GraphTracer) -> list[vTensorStorage]:
    """Return the storages made during the trace that are still alive."""
    ours = Origin.TEMPORARY, Origin.ARGUMENT
    return [storage for storage, value in tracer.values.items() if value.origin in ours]


def _replace_aliases(escaped: list[vTensorStorage]) -> None:
    """Point escaped views of arguments at the real storages, since overlap checks compare those."""
    aliases = {each for each in escaped if type(each) is _Alias}
    for each in gc.get_objects() if aliases else ():
        operand = getattr(each, "_operand", None) if issubclass(type(each), TensorBase) else None
        if type(operand) is Operand and type(operand.storage) is _Alias:
            original = operand.storage.original if operand.storage in aliases else operand.storage
            each._operand = operand._replace(storage=original)
