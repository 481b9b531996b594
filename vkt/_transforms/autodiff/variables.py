"""Which storages hold differentiated data, and the places whose cotangents a step reads or adds to.

Each argument is given to the function as an alias of its storage, so that it has a cotangent of its
own even where it shares memory with another argument or a captured tensor. A write is seen through
every alias, so it takes the cotangents of them all.
"""

from __future__ import annotations

import gc
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

from ..._dtypes import DOUBLES, DType, part_of
from ..._layout.geometry import Geometry
from ..._storage.aliases import Alias, root_of
from ..._storage.operand import Operand
from ..._storage.storage import vTensorStorage
from ..._tensor.base import TensorBase
from ..._tensor.tensor import vTensor, wrap
from .regions import as_reals, hull, region_of


class Memory:
    """What a tape knows of a storage, which it does not keep alive."""

    __slots__ = ("device", "frames", "is_written", "reference")

    def __init__(self, storage: vTensorStorage, known: dict[int, Memory]) -> None:
        key = id(storage)
        self.device = storage._device
        self.reference = ref(storage, lambda _: known.pop(key, None))
        # By alias and real dtype, the region of an argument, or one that has all that was written.
        self.frames: dict[tuple[int, DType], Geometry] = {}
        self.is_written = False


SHARED = 0  # in place of an alias's number: the storage itself
FROZEN = -1  # an alias through which no gradient goes


class Place(NamedTuple):
    """A view of differentiated data."""

    memory: Memory
    alias: int
    geometry: Geometry
    dtype: DType

    @property
    def region(self) -> Geometry:
        return region_of(as_reals(self.geometry) if self.dtype.kind == "c" else self.geometry)


class Variables:
    def __init__(self, depth: int) -> None:
        self.depth = depth  # the number of tapes outside this one
        self.has_doubles = False
        self._memories: dict[int, Memory] = {}  # by their storages' ids
        self._aliases: WeakKeyDictionary[Alias, int] = WeakKeyDictionary()  # with their numbers
        self._numbers = count(SHARED + 1)
        self._stand_ins: list[ref[vTensor]] = []

    def argument(self, tensor: vTensor) -> tuple[vTensor, Place]:
        """Return the tensor that stands for an argument, and where its gradient will be."""
        number = next(self._numbers)
        stand_in = self._stand_in(tensor, number)
        storage, geometry, dtype = stand_in._operand
        self.has_doubles |= dtype in DOUBLES
        place = Place(self._memory(storage), number, geometry, dtype)
        place.memory.frames[number, part_of(dtype)] = place.region
        return stand_in, place

    def frozen(self, tensor: vTensor) -> vTensor:
        """Return a view that counts as a constant."""
        return self._stand_in(tensor, FROZEN)

    def _stand_in(self, tensor: vTensor, number: int) -> vTensor:
        alias = Alias(tensor._operand.storage, self.depth)
        self._aliases[alias] = number
        stand_in = wrap(tensor._operand._replace(storage=alias))
        self._stand_ins.append(ref(stand_in))
        return stand_in

    def _memory(self, storage: vTensorStorage) -> Memory:
        root = root_of(storage)
        if id(root) not in self._memories:
            self._memories[id(root)] = Memory(root, self._memories)
        return self._memories[id(root)]

    def alias_of(self, storage: vTensorStorage) -> int:
        while type(storage) is Alias:
            if number := self._aliases.get(storage):
                return number
            storage = storage.parent
        return SHARED

    def read(self, operand: Operand) -> Place | None:
        """Return where a view's cotangent goes, or None if it is a constant."""
        storage, geometry, dtype = operand
        memory = self._memories.get(id(root_of(storage)))
        if memory is None or 0 in geometry.sizes:
            return None
        alias = self.alias_of(storage)
        if alias == FROZEN or (alias == SHARED and not memory.is_written):
            return None
        return Place(memory, alias, geometry, dtype)

    def is_tracked(self, storage: vTensorStorage) -> bool:
        """Tell whether a write to a storage may replace differentiated data."""
        return id(root_of(storage)) in self._memories

    def written(self, operand: Operand) -> Place:
        """Note that a view now has differentiated data."""
        storage, geometry, dtype = operand
        self.has_doubles |= dtype in DOUBLES
        place = Place(self._memory(storage), SHARED, geometry, dtype)
        place.memory.is_written = True
        frames, key, region = place.memory.frames, (SHARED, part_of(dtype)), place.region
        if frames.setdefault(key, region) != region:
            frames[key] = hull([frames[key], region])
        return place

    def outside(self, value: Any) -> Any:
        """Return an operand or a tensor as it is known outside this tape."""
        operand = value._operand if isinstance(value, TensorBase) else value
        if type(operand) is not Operand:
            return value
        storage = operand.storage
        while type(storage) is Alias and storage.depth >= self.depth:
            storage = storage.parent
        if storage is operand.storage:
            return value
        operand = operand._replace(storage=storage)
        return wrap(operand) if isinstance(value, TensorBase) else operand

    def close(self) -> None:
        """Point the tensors that the function has kept at the real storages.

        Checks for overlap compare storages, and would miss an alias.
        """
        while self._stand_ins:
            self._redirect(self._stand_ins.pop()())
        if self._aliases:  # it has kept other views of them; an instance refers to its class
            for each in gc.get_referrers(vTensor):
                self._redirect(each)
        self._aliases.clear()
        self._memories.clear()

    def _redirect(self, tensor: Any) -> None:
        operand = (
            getattr(tensor, "_operand", None) if issubclass(type(tensor), TensorBase) else None
        )
        if type(operand) is Operand and operand.storage in self._aliases:
            tensor._operand = self.outside(operand)
