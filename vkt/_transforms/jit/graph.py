"""What a trace is: launches in their order, over values that stand for storages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import prod
from typing import Any, NamedTuple, cast

from ..._dtypes import DType
from ..._kernels.elementwise.planner import Expression
from ..._kernels.launch.plan import BUILT_IN_STEPS, Plan
from ..._kernels.reduction.shader import Reduction
from ..._layout.geometry import Geometry, Sizes
from ..._layout.packing import Packing
from ..._storage.operand import Operand
from ..._vulkan.device import Device
from ..._vulkan.runtime import Runtime


class Origin(Enum):
    """Where a call gets a value's storage. `Value.source` says the rest."""

    ARGUMENT = auto()  # the number of a group of arguments
    CAPTURED = auto()  # a storage that the function reached by itself
    CONSTANT = auto()  # a storage of host data, which nothing writes
    PROVIDED = auto()  # an entry of the scalar expressions, which is an operand
    RESULT = auto()  # new for each call
    TEMPORARY = auto()  # shared with others


@dataclass(eq=False)
class Value:
    """Takes a storage's place in operands, so that kernels can be planned over it."""

    _device: Device
    origin: Origin
    source: Any = None
    nbytes: int = 0
    texture: tuple[Packing, DType] | None = None  # of one that the function made

    @property
    def _runtime(self) -> Runtime:
        return self._device._runtime

    @property
    def is_made(self) -> bool:
        return self.origin in (Origin.RESULT, Origin.TEMPORARY)

    def seen_as(self, geometry: Geometry, dtype: DType) -> Operand:
        return Operand(cast("Any", self), geometry, dtype)


def value_of(operand: Operand) -> Value:
    return cast("Value", operand.storage)


def covers(operand: Operand) -> bool:
    """Tell whether a written view is all of a storage that the function made."""
    value, geometry = value_of(operand), operand.geometry
    if value.texture:
        return prod(value.texture[0].whcn) == geometry.size
    return value.is_made and value.nbytes == geometry.size * operand.dtype.itemsize


class Reducing(NamedTuple):
    reduction: Reduction
    axes: Sizes


class Node(NamedTuple):
    """One launch. If `how` says what it computes, its operands are an output and then inputs.

    Without `how`, it may touch any part of its operands' storages.
    """

    how: Expression | Reducing | None
    plan: Plan | None  # a reduction is planned when it is lowered
    operands: tuple[Any, ...]
    written: tuple[int, ...] = (0,)

    @property
    def outputs(self) -> list[Operand]:
        return [self.operands[number] for number in self.written]

    @property
    def values(self) -> Iterator[Value]:
        return (value_of(each) for each in self.operands if type(each) is Operand)

    @property
    def has_textures(self) -> bool:
        return any(type(each) is Operand and each.geometry.packing for each in self.operands)

    @property
    def has_effects(self) -> bool:
        """A user's shader may print, or write through an address."""
        return not all(isinstance(step, BUILT_IN_STEPS) for step in self.plan or ())

    def renamed(self, names: dict[Value, Value]) -> Node:
        return self._replace(operands=tuple(renamed(self.operands, names)))


def renamed(operands: Sequence[Any], names: dict[Value, Value]) -> Iterator[Any]:
    for each in operands:
        known = type(each) is Operand and value_of(each) in names
        yield names[value_of(each)].seen_as(each.geometry, each.dtype) if known else each
