"""Runs a function once under a tracer, to find its launches, its results and what escapes it."""

from __future__ import annotations

import gc
import operator
from collections.abc import Callable, Hashable
from copy import copy
from threading import get_ident
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from ..._storage.operand import Operand
from ..._storage.storage import UNWRITTEN, vTensorStorage
from ..._tensor.base import TensorBase
from ..._tensor.tensor import wrap
from ..._tracing import traced_by, tracers
from ..._tracing.floats import TracedFloat
from ..._tracing.scalars import ScalarExpressions, ScalarRef
from ..._tracing.trees import Flattener, contents, unflatten
from .arguments import FlatArguments
from .graph import Origin, Value, value_of
from .state import objects
from .state.guards import Guards
from .state.libraries import package
from .state.reads import Finding, Problem, ReadLog
from .state.watcher import Watcher
from .stepwise import duplicate, run_stepwise
from .tracer import GraphTracer


class Argument(NamedTuple):
    """A result that is one of the arguments, by its position among their leaves and then nodes."""

    position: int


class Copied(NamedTuple):
    """A result that the function made on the host, and that a caller may change."""

    original: Any


class Capture(NamedTuple):
    tracer: GraphTracer
    arguments: list[Value]  # one for each group of overlapping tensors
    # The tree (result, [(an argument's node that changed, its new contents), …]).
    # A leaf is an `Operand`, a `ScalarRef`, an `Argument`, a `Copied`, or else a constant.
    treedef: Hashable
    leaves: list[Any]
    changes_arguments: bool
    findings: list[Finding]
    guards: Guards | None  # None if no later call may replay this trace
    escaped: dict[Value, vTensorStorage]  # new storages that outlive the call, and wait for memory


class _Alias(vTensorStorage):
    """A second object for an argument's storage, so that the trace can tell it from a capture.

    Other threads cannot use it, since the trace's writes to it have not run.
    """

    __slots__ = ("original",)
    original: vTensorStorage

    def __new__(cls, original: vTensorStorage) -> _Alias:
        alias = object.__new__(cls)
        alias.original = original
        alias.share_memory()
        alias._span, alias._image = UNWRITTEN, alias._image and UNWRITTEN
        return alias

    def share_memory(self) -> None:
        for name in set(vTensorStorage.__slots__) - {"__weakref__"}:
            setattr(self, name, getattr(self.original, name))

    @property
    def _first_byte(self) -> int:
        return self.original._first_byte

    def __del__(self) -> None:
        """The original owns the memory, so there is nothing to free."""


def capture(
    function: Callable[..., Any],
    call: FlatArguments,
    *,
    fast_math: bool | None = False,
    on_expiry: Callable[[], object] = lambda: None,
) -> Capture:
    """With `fast_math=None`, no jitted function inside can turn that on."""
    tracer = GraphTracer(ScalarExpressions(len(call.floats)), fast_math=fast_math)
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
    watcher = Watcher([function, *call.objects], set(map(type, nodes)), tracer.hide_writes)
    log = watcher.log

    try:
        with traced_by(tracer):
            result = watcher.call(function, tree[0], tree[1] if len(tree) > 1 else {})
    finally:
        tracer.restore_hidden()

    changed = [
        (node, contents(node))
        for node, old in zip(nodes, before, strict=True)
        if len(new := _items(node)) != len(old) or not all(map(operator.is_, new, old))
    ]
    positions = {id(each): Argument(k) for k, each in enumerate([*given, *nodes])}
    flat = Flattener(lambda instance, _: id(instance) not in log.outside, positions)
    treedef = flat.flatten((result, changed))
    leaves = [positions.get(id(leaf)) or _symbolic(leaf, tracer, log) for leaf in flat.leaves]
    can_replay = all(map(_can_be_returned_again, leaves, [log] * len(leaves)))
    can_replay &= all(each.problem >= Problem.APPENDED for each in log.finish())
    guards = Guards(log, watcher.roots, call.identities, on_expiry) if can_replay else None
    return Capture(tracer, arguments, treedef, leaves, bool(changed), log.findings, guards, {})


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


def _symbolic(leaf: Any, tracer: GraphTracer, log: ReadLog) -> Any:
    if isinstance(leaf, TensorBase):
        return tracer.symbolic(leaf._operand)
    if type(leaf) is TracedFloat:
        return leaf.reference_in(tracer.scalars)
    if objects.is_immutable(leaf):
        return leaf
    tracer.scalars.make_static()  # an object may hold a traced float
    if id(leaf) in log.outside:
        log.touch(leaf, objects.identity)
    elif type(leaf) in (set, bytearray) or (type(leaf) is np.ndarray and objects.is_array(leaf)):
        return Copied(copy(leaf))
    return leaf


def _can_be_returned_again(leaf: Any, log: ReadLog) -> bool:
    """An object that the function made cannot, unless it is a value."""
    kind: Any = type(leaf)
    if kind in (Operand, Copied) or id(leaf) in log.outside or objects.is_immutable(leaf):
        return True
    has_value = objects.has_value(leaf) and kind is not MethodType
    is_shared = issubclass(kind, type) or package(kind.__module__) == "vkt"
    return has_value or is_shared or (kind is FunctionType and not leaf.__closure__)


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
    for alias in aliases:
        alias.share_memory()
