"""A trace's graph: launches in order, over symbolic values in place of storages."""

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
    """Where a call gets a value's storage. The comments say what `Value.source` then is."""

    ARGUMENT = auto()  # the index of a group in `FlatArguments.storages`
    CAPTURED = auto()  # a storage that the function found in a closure, global or attribute
    CONSTANT = auto()  # a `Snapshot` of host data, and the dtype to upload it as
    PROVIDED = auto()  # a `ScalarRef` to an operand from `Tracer.provided`
    RESULT = auto()  # none, or a mip level's `among` (see `Tracer.created`): new for each call
    TEMPORARY = auto()  # likewise, but other temporaries may reuse one that is no mip level


@dataclass(eq=False)
class Value:
    """A symbolic storage. Operands hold it in place of a real one, for planning."""

    _device: Device
    origin: Origin
    source: Any = None
    nbytes: int = 0
    texture: tuple[Packing, DType] | None = None  # for a texture that the function allocated

    @property
    def _runtime(self) -> Runtime:
        return self._device._runtime

    @property
    def is_allocated(self) -> bool:
        return self.origin in (Origin.RESULT, Origin.TEMPORARY)

    @property
    def footprint(self) -> int:
        """The bytes that it takes, if the function allocated it."""
        if self.texture is None:
            return self.nbytes
        packing, dtype = self.texture
        return packing.lanes * prod(packing.extents) * dtype.itemsize

    def seen_as(self, geometry: Geometry, dtype: DType) -> Operand:
        return Operand(cast("Any", self), geometry, dtype)


def value_of(operand: Operand) -> Value:
    return cast("Value", operand.storage)


def covers(operand: Operand) -> bool:
    """Tell whether a written view covers all of a storage that the function allocated."""
    value, geometry = value_of(operand), operand.geometry
    if value.texture:
        return prod(value.texture[0].whcn) == geometry.size
    return value.is_allocated and value.nbytes == geometry.size * operand.dtype.itemsize


class AxisReduction(NamedTuple):
    reduction: Reduction
    axes: Sizes


class Node(NamedTuple):
    """One launch. If it has an `operation`, its operands are an output and then the inputs.

    Without one it is opaque: it is never fused, and may touch any part of its operands' storages.
    """

    operation: Expression | AxisReduction | None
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
    def is_in_place(self) -> bool:
        """An input shares its storage with an output."""
        read = (x for k, x in enumerate(self.operands) if k not in self.written)
        written = set(map(value_of, self.outputs))
        return any(type(each) is Operand and value_of(each) in written for each in read)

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
