"""Bounds checks: compares each index and texel coordinate in a shader with its bound."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .constants import from_words
from .declarations import expect
from .editor import Editor
from .opcodes import Op, StorageClass
from .printf import words_in
from .reflection import BOUND, binding_of
from .spirv import Instruction
from .types import Array, Image, Matrix, Scalar, Struct, Type, Vector

_IMAGE_QUERY = 50  # the capability
_AXES = {"1D": 1, "2D": 2, "3D": 3, "Buffer": 1}
_ACCESS_CHAINS = (Op.AccessChain, Op.InBoundsAccessChain)
_FLOAT_ATOMICS = (Op.AtomicFAddEXT, Op.AtomicFMinEXT, Op.AtomicFMaxEXT)
_IMAGE_AT: dict[int, int] = {Op.ImageRead: 2, Op.ImageWrite: 0, Op.ImageTexelPointer: 2}


class Bound(NamedTuple):
    """What a check guards, to describe its failure from the index's words and the length's."""

    target: str
    scalar: Scalar  # of the index
    axes: int = 0  # of an image

    def show(self, words: Iterator[int]) -> str:
        count = self.axes or 1
        width = range(words_in(self.scalar))
        index = tuple(from_words(self.scalar, [next(words) for _ in width]) for _ in range(count))
        size = tuple(next(words) for _ in range(count))
        if self.axes:
            return f"texel {index} is out of range for {self.target}, whose extents are {size}"
        return f"index {index[0]} is out of range for {self.target}, whose length is {size[0]}"


class Check(NamedTuple):
    passed: int  # the id of a bool
    bound: Bound
    words: list[int]


class _Origin(NamedTuple):
    """Where a pointer, or an image, comes from."""

    owner: str  # the binding, if any
    path: str  # as in GLSL
    checks: tuple[Check, ...] = ()
    length: int | None = None  # the id of it, for a pointer to a runtime array

    def __str__(self) -> str:
        if not self.owner:
            return repr(self.path) if self.path else "an array"
        named = not self.path or self.owner.endswith(f"({self.path!r})")
        return self.owner if named else f"{self.path!r} in {self.owner}"


class BoundsChecks:
    """An index that fails becomes 0, so that pointers stay valid whatever then uses them."""

    def __init__(self, edit: Editor) -> None:
        self._edit, self._declared = edit, edit.declared
        self._origins = {
            id_: _Origin(str(binding_of(edit.module, edit.declared, id_)), edit.module.name(id_))
            for id_, variable in edit.declared.variables.items()
            if variable.storage in BOUND
        }

    def check(self, instruction: Instruction) -> tuple[Instruction, tuple[Check, ...]]:
        """Write the comparisons for an instruction. Return it, and the checks of its accesses."""
        op, args = instruction
        if op in _ACCESS_CHAINS and self._edit.type_ids.get(args[2]) in self._declared.pointers:
            return Instruction(op, (*args[:3], *self._indices(*args[1:]))), ()
        if op == Op.ImageTexelPointer:
            pointee = self._declared.pointers[self._edit.type_ids[args[2]]].type
            origin = self._origin(args[2])
            checks = self._texel(self._edit.value(Op.Load, pointee, args[2]), args[3], origin)
            self._origins[args[1]] = origin._replace(checks=origin.checks + checks)
            return instruction, ()
        if op in _IMAGE_AT:
            image, coordinate = args[_IMAGE_AT[op] :][:2]
            return instruction, self._texel(image, coordinate, self._origin(image))
        if op == Op.CopyObject:
            self._origins[args[1]] = self._origin(args[2])
            return instruction, ()
        if op == Op.Load and isinstance(self._declared.types.get(args[0]), Image):
            self._origins[args[1]] = self._origin(args[2])._replace(checks=())
        return instruction, tuple(
            check for id_ in _pointers(instruction) for check in self._origin(id_).checks
        )

    def _origin(self, id_: int) -> _Origin:
        return self._origins.get(id_) or _Origin("", self._edit.module.name(id_))

    def _indices(self, result: int, base: int, *indices: int) -> list[int]:
        edit, declared = self._edit, self._declared
        storage, type_id = declared.pointers[edit.type_ids[base]]
        origin, safe = self._origin(base), list[int]()
        for index in indices:
            type_ = declared.types.get(type_id)
            if isinstance(type_, Struct):
                member = declared.integer(index)
                path = ".".join(filter(None, (origin.path, type_.members[member].name)))
                origin = origin._replace(path=path, length=None)
                is_sized = type_.members[member] is not type_.runtime_array
                if not is_sized and storage != StorageClass.PhysicalStorageBuffer:
                    block = base
                    if safe:
                        pointer = edit.type(Op.TypePointer, storage, type_id)
                        block = edit.value(Op.AccessChain, pointer, base, *safe)
                    length = edit.value(Op.ArrayLength, edit.uint, block, member)
                    origin = origin._replace(length=length)
                type_id = declared.inner[type_id][member]
            elif isinstance(type_, (Array, Matrix, Vector)):
                checks = origin.checks
                if length := self._length(type_id, type_, index, origin):
                    checks += (self._index(index, length, origin),)
                    zero = edit.constant(Op.ConstantNull, edit.type_ids[index])
                    index = edit.value(
                        Op.Select, edit.type_ids[index], checks[-1].passed, index, zero
                    )
                origin = _Origin(origin.owner, origin.path and f"{origin.path}[]", checks)
                type_id = declared.inner[type_id][0]
            safe.append(index)
        self._origins[result] = origin
        return safe

    def _length(self, type_id: int, type_: Type, index: int, origin: _Origin) -> int:
        """Return the id of a length, or 0 if it is not known or the index needs no check."""
        declared = self._declared
        if isinstance(type_, Array):
            if type_.length is None:
                return origin.length or 0
            if (length := declared.lengths[type_id]) not in declared.literals:
                return self._edit.words(length)[0]
            count = type_.length
        else:
            count = type_.columns if isinstance(type_, Matrix) else expect(type_, Vector).count
        is_safe = index in declared.literals and 0 <= declared.integer(index) < count
        return 0 if is_safe else self._edit.number(count)

    def _index(self, index: int, length: int, origin: _Origin) -> Check:
        edit = self._edit
        low, *high = words = edit.words(index)
        passed = [edit.value(Op.ULessThan, edit.bool, low, length)]
        passed += [edit.value(Op.IEqual, edit.bool, word, edit.number(0)) for word in high]
        bound = Bound(str(origin), expect(edit.type_of(index), Scalar))
        return Check(edit.all(passed), bound, [*words, length])

    def _texel(self, image: int, coordinate: int, origin: _Origin) -> tuple[Check, ...]:
        edit = self._edit
        type_, of = expect(edit.type_of(image), Image), edit.type_of(coordinate)
        scalar = of.scalar if isinstance(of, Vector) else expect(of, Scalar)
        if type_.dim not in _AXES or scalar.size > 4:
            return ()
        axes = _AXES[type_.dim] + type_.arrayed
        edit.declare(Op.Capability, _IMAGE_QUERY)
        extents = edit.lanes(edit.value(Op.ImageQuerySize, edit.uints(axes), image), axes)
        words = edit.words(coordinate)[:axes]
        passed = [
            edit.value(Op.ULessThan, edit.bool, *pair) for pair in zip(words, extents, strict=True)
        ]
        return (Check(edit.all(passed), Bound(str(origin), scalar, axes), words + extents),)


def _pointers(instruction: Instruction) -> tuple[int, ...]:
    """Return the operands through which an instruction may read or write."""
    op, args = instruction
    if op in (Op.Store, Op.AtomicStore):
        return args[:1]
    if op == Op.CopyMemory:
        return args[:2]
    if op == Op.Load or is_atomic(op):
        return args[2:3]
    return {Op.FunctionCall.value: args[3:], Op.ExtInst.value: args[4:]}.get(op, ())


def is_atomic(op: int) -> bool:
    return Op.AtomicLoad <= op <= Op.AtomicXor or op in _FLOAT_ATOMICS
