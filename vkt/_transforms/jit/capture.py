"""Runs a function once, on stand-ins for its arguments, and sees what it does and what it keeps."""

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
from ..._tracing.scalars import Entry, ScalarExpressions
from ..._tracing.trees import contents, flatten, unflatten
from .call import Call
from .graph import Origin, Value, value_of
from .stepwise import duplicate, run_stepwise
from .tracer import GraphTracer


class Argument(NamedTuple):
    """A result that is one of the call's leaves."""

    place: int


_SEEN_THROUGH = Operand, Entry, Argument, type(None), int, float, complex, str, np.generic, np.dtype


class Capture(NamedTuple):
    tracer: GraphTracer
    arguments: list[Value]  # for each group
    # The result, with the new contents of the arguments' lists and dicts by their numbers.
    # A leaf is an operand, an entry of the scalar expressions, an argument, or else a constant.
    shape: Hashable
    leaves: list[Any]
    is_for_once: bool  # tensors or generators that it made outlive it, as a replay's would not


class _Alias(vTensorStorage):
    """An argument's storage by another name, which tells it from the same one captured."""

    __slots__ = ("original",)
    original: vTensorStorage

    def __new__(cls, original: vTensorStorage) -> _Alias:
        alias = object.__new__(cls)
        for name in set(vTensorStorage.__slots__) - {"__weakref__"}:
            setattr(alias, name, getattr(original, name))
        alias.original = original
        return alias

    def __del__(self) -> None:
        """The memory is the original's."""


def capture(function: Callable[..., Any], call: Call) -> Capture:
    tracer = GraphTracer(ScalarExpressions(len(call.floats)))
    arguments = [
        Value(storage._device, Origin.ARGUMENT, number)
        for number, storage in enumerate(call.storages)
    ]
    thread = get_ident()
    try:
        shape, leaves = _run(function, call, tracer, arguments)
    except BaseException:
        tracers.pop(thread, None)  # in case a Ctrl-C left it
        _rescue(tracer, call)
        raise
    finally:
        tracer.scalars.open = False
    if _survivors(tracer) or tracer.generators:
        gc.collect()  # those in cycles were not kept
    survivors = _survivors(tracer)
    for storage in survivors:
        value = tracer.values[storage]
        if value.origin is Origin.TEMPORARY:
            value.origin, value.source = Origin.CAPTURED, storage
    _replace_aliases(survivors)
    for leaf in leaves:
        if type(leaf) is Operand and value_of(leaf).origin is Origin.TEMPORARY:
            value_of(leaf).origin = Origin.RESULT
        elif not isinstance(leaf, _SEEN_THROUGH):  # an object, which may hold a traced float
            tracer.scalars.static.update(range(len(call.floats)))
    return Capture(tracer, arguments, shape, leaves, bool(survivors or tracer.generators))


def _rescue(tracer: GraphTracer, call: Call) -> None:
    """Give their values to the tensors that outlive a failed trace, such as a table in a cache.

    Arguments and captured tensors stay as they are: what would write them writes copies.
    """
    survivors = _survivors(tracer)
    _replace_aliases(survivors)
    storages = {tracer.values[each]: each for each in survivors if type(each) is not _Alias}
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
    run_stepwise(tracer.nodes, storages, tracer.scalars.run(call.floats))


def _run(
    function: Callable[..., Any], call: Call, tracer: GraphTracer, arguments: list[Value]
) -> tuple[Hashable, list[Any]]:
    aliases = [_Alias(storage) for storage in call.storages]
    tracer.values.update(zip(aliases, arguments, strict=True))
    groups, floats = iter(call.groups), iter(range(len(call.floats)))
    given: list[Any] = []
    for leaf in call.leaves:
        if isinstance(leaf, TensorBase):
            leaf = wrap(leaf._operand._replace(storage=aliases[next(groups)]))
        elif isinstance(leaf, (float, np.floating)):
            leaf = TracedFloat(leaf, tracer.scalars, Entry(k := next(floats)), frozenset([k]))
        given.append(leaf)
    tree = unflatten(call.shape, iter(given))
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
    shape = flatten((result, changed), leaves, [])
    places = {id(leaf): Argument(place) for place, leaf in enumerate(given)}
    return shape, [places.get(id(leaf)) or _described(leaf, tracer) for leaf in leaves]


def _described(leaf: Any, tracer: GraphTracer) -> Any:
    if isinstance(leaf, TensorBase):
        return tracer.stand_in(leaf._operand)
    return leaf.entry_on(tracer.scalars) if type(leaf) is TracedFloat else leaf


def _survivors(tracer: GraphTracer) -> list[vTensorStorage]:
    ours = Origin.TEMPORARY, Origin.ARGUMENT
    return [storage for storage, value in tracer.values.items() if value.origin in ours]


def _replace_aliases(survivors: list[vTensorStorage]) -> None:
    """Give a kept view of an argument its real storage, by which overlap is recognised."""
    originals: dict[Any, Any] = {each: each.original for each in survivors if type(each) is _Alias}
    for each in gc.get_objects() if originals else ():
        operand = getattr(each, "_operand", None) if issubclass(type(each), TensorBase) else None
        if type(operand) is Operand and operand.storage in originals:
            each._operand = operand._replace(storage=originals[operand.storage])
