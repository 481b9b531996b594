"""The leaves of a traced function's result, in a form from which each call makes its own."""

from __future__ import annotations

from copy import copy
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from ..._tensor.base import TensorBase
from ..._tracing.floats import TracedFloat
from .state import objects
from .state.libraries import package
from .state.reads import Read, ReadLog
from .tracer import GraphTracer


class Argument(NamedTuple):
    """One of the arguments, by its position among their leaves and then nodes."""

    position: int


class Outside(NamedTuple):
    """An object that was there before the trace, by its position in `FlatArguments.returned`."""

    position: int


class Copied(NamedTuple):
    """Something that the function made on the host, and that a caller may change."""

    original: Any


class Results:
    """A leaf becomes one of the classes above, an `Operand`, a `ScalarRef`, or else a constant."""

    def __init__(self, tracer: GraphTracer, log: ReadLog) -> None:
        self._tracer, self._log = tracer, log
        self.returned: list[Read] = []
        self.can_be_replayed = True

    def symbolic(self, leaf: Any) -> Any:
        tracer, kind = self._tracer, type(leaf)
        if isinstance(leaf, TensorBase):
            return tracer.symbolic(leaf._operand)
        if kind is TracedFloat:
            return leaf.reference_in(tracer.scalars)
        if objects.is_immutable(leaf):
            return leaf
        if read := self._log.outside.get(id(leaf)):
            self.returned.append(read)
            return Outside(len(self.returned) - 1)
        tracer.scalars.make_static()  # an object may hold a traced float
        if kind is np.ndarray and objects.is_array(leaf):
            return leaf if self._is_view_of_outside(leaf) else Copied(copy(leaf))
        if kind in (set, bytearray):
            return Copied(copy(leaf))
        self.can_be_replayed &= _is_constant(leaf)
        return leaf

    def _is_view_of_outside(self, view: Any) -> bool:
        arrays = [
            read.value for read in self._log.outside.values() if type(read.value) is np.ndarray
        ]
        viewed = [array for array in arrays if np.may_share_memory(array, view)]
        for array in viewed:
            if self._log.outside[id(array)].reader is not objects.part_of_array:
                self._log.touch(array, objects.identity)
        return bool(viewed)


def _is_constant(leaf: Any) -> bool:
    """Tell whether every call may return this very object, which the trace made."""
    kind = type(leaf)
    has_value = objects.has_value(leaf) and kind is not MethodType
    is_shared = issubclass(kind, type) or package(kind.__module__) == "vkt"
    return has_value or is_shared or (kind is FunctionType and not leaf.__closure__)
