"""Runs a function once under a tracer, to find its launches, its results and what escapes it."""

from __future__ import annotations

import gc
import operator
from collections.abc import Callable, Hashable
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from ..._storage.operand import Operand
from ..._storage.storage import vTensorStorage
from ..._tensor.base import TensorBase
from ..._tensor.tensor import wrap
from ..._tracing import traced_by, tracers
from ..._tracing.floats import TracedFloat
from ..._tracing.scalars import ScalarExpressions, ScalarRef
from ..._tracing.trees import contents, flatten, unflatten
from .arguments import FlatArguments
from .graph import Origin, Value, value_of
from .tracer import GraphTracer
from .unfused import duplicate, run_unfused


class Argument(NamedTuple):
    """A result that is one of the arguments, by its position among their leaves."""

    position: int


# Results that cannot hide a traced float.
_PLAIN = Operand, ScalarRef, Argument, type(None), int, float, complex, str, np.generic, np.dtype


class Capture(NamedTuple):
    tracer: GraphTracer
    arguments: list[Value]  # one for each group of overlapping tensors
    # The tree (result, {index: new contents of an argument's list or dict that changed}).
    # A leaf is an `Operand`, a `ScalarRef`, an `Argument`, or else a constant.
    treedef: Hashable
    leaves: list[Any]
    is_single_use: bool  # new tensors or generators escaped, which a replay could not repeat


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


def capture(function: Callable[..., Any], call: FlatArguments, fast_math: bool = False) -> Capture:
    tracer = GraphTracer(ScalarExpressions(len(call.floats)), fast_math=fast_math)
    arguments = [
        Value(storage._device, Origin.ARGUMENT, number)
        for number, storage in enumerate(call.storages)
    ]
    thread = get_ident()
    try:
        treedef, leaves = _run(function, call, tracer, arguments)
    except BaseException:
        tracers.pop(thread, None)  # in case a Ctrl-C left the tracer installed
        _compute_escaped(tracer, call)
        raise
    finally:
        tracer.scalars.open = False
    if _escaped(tracer) or tracer.generators:
        gc.collect()  # garbage in a reference cycle has not escaped
    escaped = _escaped(tracer)
    for storage in escaped:
        value = tracer.values[storage]
        if value.origin is Origin.TEMPORARY:
            value.origin, value.source = Origin.CAPTURED, storage
    _replace_aliases(escaped)
    for leaf in leaves:
        if type(leaf) is Operand and value_of(leaf).origin is Origin.TEMPORARY:
            value_of(leaf).origin = Origin.RESULT
        elif not isinstance(leaf, _PLAIN):  # an object, which may hold a traced float
            tracer.scalars.static.update(range(len(call.floats)))
    return Capture(tracer, arguments, treedef, leaves, bool(escaped or tracer.generators))


def _compute_escaped(tracer: GraphTracer, call: FlatArguments) -> None:
    """Compute the tensors that outlive a failed trace, such as a table that it put in a cache.

    Arguments and captured tensors must not change, so launches that write them write copies.
    """
    escaped = _escaped(tracer)
    _replace_aliases(escaped)
    storages = {tracer.values[each]: each for each in escaped if type(each) is not _Alias}
    if not storages:
        return
    outside = {
        value: call.storages[value.source] if value.origin is Origin.ARGUMENT else value.source
        for node in tracer.nodes
        for value in node.values
        if value.origin in (Origin.ARGUMENT, Origin.CAPTURED)
    }
    outputs = (out for node in tracer.nodes for out in node.outputs)
    written = {outside[value_of(out)]: out for out in outputs if value_of(out) in outside}
    copies = {each: duplicate(out._replace(storage=each)) for each, out in written.items()}
    storages |= {value: copies.get(each, each) for value, each in outside.items()}
    run_unfused(tracer.nodes, storages, tracer.scalars.run(call.floats))


def _run(
    function: Callable[..., Any], call: FlatArguments, tracer: GraphTracer, arguments: list[Value]
) -> tuple[Hashable, list[Any]]:
    aliases = [_Alias(storage) for storage in call.storages]
    tracer.values.update(zip(aliases, arguments, strict=True))
    groups, floats = iter(call.groups), iter(range(len(call.floats)))
    given: list[Any] = []
    for leaf in call.leaves:
        if isinstance(leaf, TensorBase):
            leaf = wrap(leaf._operand._replace(storage=aliases[next(groups)]))
        elif isinstance(leaf, (float, np.floating)):
            leaf = TracedFloat(leaf, tracer.scalars, ScalarRef(k := next(floats)), frozenset([k]))
        given.append(leaf)
    tree = unflatten(call.treedef, iter(given))
    containers: list[Any] = []
    flatten(tree, [], containers)
    before = [contents(container) for container in containers]

    with traced_by(tracer):
        result = function(*tree[0], **tree[1] if len(tree) > 1 else {})

    changed = {
        number: container
        for number, (container, old) in enumerate(zip(containers, before, strict=True))
        if len(new := contents(container)) != len(old) or not all(map(operator.is_, new, old))
    }
    leaves: list[Any] = []
    treedef = flatten((result, changed), leaves, [])
    positions = {id(leaf): Argument(position) for position, leaf in enumerate(given)}
    return treedef, [positions.get(id(leaf)) or _symbolic_leaf(leaf, tracer) for leaf in leaves]


def _symbolic_leaf(leaf: Any, tracer: GraphTracer) -> Any:
    if isinstance(leaf, TensorBase):
        return tracer.symbolic(leaf._operand)
    return leaf.reference_in(tracer.scalars) if type(leaf) is TracedFloat else leaf


def _escaped(tracer: GraphTracer) -> list[vTensorStorage]:
    """Return the storages made during the trace that are still alive."""
    ours = Origin.TEMPORARY, Origin.ARGUMENT
    return [storage for storage, value in tracer.values.items() if value.origin in ours]


def _replace_aliases(escaped: list[vTensorStorage]) -> None:
    """Point escaped views of arguments at the real storages, since overlap checks compare those."""
    originals: dict[Any, Any] = {each: each.original for each in escaped if type(each) is _Alias}
    for each in gc.get_objects() if originals else ():
        operand = getattr(each, "_operand", None) if issubclass(type(each), TensorBase) else None
        if type(operand) is Operand and operand.storage in originals:
            each._operand = operand._replace(storage=originals[operand.storage])
