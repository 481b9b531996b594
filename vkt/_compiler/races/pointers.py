"""The memory that a pointer names, and the scalars that lie there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._errors import CompileError, UnsupportedError
from ..declarations import expect
from ..opcodes import Decoration, Op, StorageClass
from ..types import Array, Matrix, Reference, Scalar, Struct, Type, Vector, aligned
from .builder import Builder, Private, Word
from .code import Code
from .parameters import BY_ADDRESS, MAX_DESCRIPTORS

BUFFERS = StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer
_PASSED_ON = StorageClass.Workgroup, StorageClass.UniformConstant, *BUFFERS[:2]
_POINTER_CHAINS = Op.PtrAccessChain, Op.InBoundsPtrAccessChain
MAX_SCALARS = 1 << 16  # in one value


class Place(NamedTuple):
    offset: Word  # in bytes
    region: Word  # of a descriptor


class SharedVariable(NamedTuple):
    offset: int
    name: str
    type: Type


def scalar_count(type_: Type | None) -> int:
    if isinstance(type_, Struct):
        return sum(scalar_count(member.type) for member in type_.members)
    if isinstance(type_, (Array, Matrix, Vector)):
        return length_of(type_) * scalar_count(part_of(type_)[0])
    return int(isinstance(type_, (Scalar, Reference)))


def checked_count(type_: Type | None) -> int:
    if (count := scalar_count(type_)) > MAX_SCALARS:
        raise CompileError(f'checks="all" takes no value of over {MAX_SCALARS:,} numbers: {type_}')
    return count


def length_of(type_: Array | Matrix | Vector) -> int:
    if isinstance(type_, Array):
        return max(type_.length or 0, 0)
    return type_.columns if isinstance(type_, Matrix) else type_.count


def part_of(type_: Type) -> tuple[Type, int]:
    """Return what an index selects, and the bytes between those."""
    if isinstance(type_, Array):
        return type_.element, type_.stride
    if isinstance(type_, Matrix):
        scalar = type_.column.scalar
        if type_.row_major:
            return Array(scalar, type_.column.count, type_.stride), scalar.size
        return type_.column, type_.stride
    scalar = expect(type_, Vector).scalar
    return scalar, scalar.size


def scalars_of(type_: Type, offset: int = 0) -> Iterator[tuple[int, int]]:
    """Yield the offset and the size of each scalar, in the order of the indices."""
    if isinstance(type_, Struct):
        for member in type_.members:
            yield from scalars_of(member.type, offset + member.offset)
    elif isinstance(type_, (Array, Matrix, Vector)) and scalar_count(type_):
        part, stride = part_of(type_)
        for index in range(length_of(type_)):
            yield from scalars_of(part, offset + index * stride)
    elif isinstance(type_, (Scalar, Reference)):
        yield offset, type_.size


def scalar_range(type_: Type, indices: Sequence[int]) -> slice:
    """Return which of a value's scalars some literal indices select."""
    first = 0
    for index in indices:
        if isinstance(type_, Struct):
            first += sum(scalar_count(member.type) for member in type_.members[:index])
            type_ = type_.members[index].type
        elif scalar_count(type_):  # a cooperative matrix has none
            type_ = part_of(type_)[0]
            first += index * scalar_count(type_)
    return slice(first, first + scalar_count(type_))


class Pointers:
    """Lays the shared variables out in one range of bytes, and gives each descriptor its region.

    A pointer that goes through a parameter or a phi takes its place along in private variables.
    """

    def __init__(
        self, build: Builder, code: Code, descriptors: Mapping[tuple[int, int], int], count: int
    ) -> None:
        self._build, self._code, self._descriptors = build, code, descriptors
        self.no_region = BY_ADDRESS + min(count, MAX_DESCRIPTORS)
        self._sent: dict[int, Private] = {}
        self._received: dict[int, list[Word]] = {}
        self.shared: dict[int, SharedVariable] = {}
        self.shared_bytes = self.zeroed_bytes = 0
        self.has_aliases = False
        self._lay_out_shared()

    def _lay_out_shared(self) -> None:
        """Variables with an initializer come first. Blocks all alias each other."""
        module, declared = self._build.module, self._build.declared
        zeroed = {args[1] for args in module.all(Op.Variable) if len(args) > 3}
        for id_ in sorted(declared.variables, key=lambda id_: id_ not in zeroed):
            storage, type_id = declared.variables[id_]
            if storage != StorageClass.Workgroup or id_ not in self._code.uses:
                continue
            type_, is_block = (
                declared.known(type_id),
                Decoration.Block in module.decorations(type_id),
            )
            offset = 0 if is_block else aligned(self.shared_bytes, type_)
            self.has_aliases |= is_block and bool(self.shared)
            self.shared[id_] = SharedVariable(offset, module.name(id_), type_)
            self.shared_bytes = max(self.shared_bytes, offset + type_.size)
            self.zeroed_bytes = self.shared_bytes if id_ in zeroed else self.zeroed_bytes

    def pointee(self, pointer: int) -> Type:
        declared = self._build.declared
        return declared.known(declared.pointers[self._build.type_ids[pointer]].type)

    def descriptor(self, variable: int) -> int | None:
        own = self._build.module.decorations(variable)
        location = own.get(Decoration.DescriptorSet, 0), own.get(Decoration.Binding, 0)
        return self._descriptors.get(location)

    def place(self, pointer: int) -> Place:
        """Write the arithmetic for a pointer. An address's offset counts from its root."""
        build, (root, chains) = self._build, self._code.path(pointer)
        type_, (offset, region) = self.pointee(root), self._root(root)
        in_descriptors = root in build.declared.variables and root not in self.shared
        for op, (_, _, base, *indices) in chains:
            if op in _POINTER_CHAINS:
                stride = build.module.decorations(build.type_ids[base]).get(Decoration.ArrayStride)
                offset += build.index(indices.pop(0)) * (stride or aligned(type_.size, type_))
            for index in indices:
                if isinstance(type_, Struct):
                    member = type_.members[build.declared.integer(index)]
                    type_, offset, in_descriptors = member.type, offset + member.offset, False
                elif in_descriptors:
                    type_ = expect(type_, Array).element
                    region += build.index(index) * _descriptor_count(type_)
                else:
                    type_, stride = part_of(type_)
                    offset += build.index(index) * stride
        return Place(offset, build.minimum(region, self.no_region))

    def _root(self, root: int) -> list[Word]:
        build, storage = self._build, self._code.storage(root)
        if root in self._received:
            return self._received[root]
        if root in self.shared:
            return [build.word(self.shared[root].offset), build.word(0)]
        if root in build.declared.variables or storage == StorageClass.PhysicalStorageBuffer:
            first = self.descriptor(root)
            return [
                build.word(0),
                build.word(self.no_region if first is None else BY_ADDRESS + first),
            ]
        op, args = self._code.definitions[root]
        if op != Op.Select:
            raise UnsupportedError(
                'checks="all" cannot follow a pointer to shared memory or to a binding that is '
                'kept in a variable, or that a function returns; use checks="bounds"'
            )
        a, b = (self.place(each) for each in args[3:])
        return [Word(build, build.select(args[2], x.id, y.id)) for x, y in zip(a, b, strict=True)]

    def laid_out(self, pointer: int) -> Type:
        """Return a pointer's type with the layout of its matrices, which the struct above gives."""
        root, chains = self._code.path(pointer)
        type_ = self.pointee(root)
        for op, args in chains:
            for index in args[3 + (op in _POINTER_CHAINS) :]:
                if isinstance(type_, Struct):
                    type_ = type_.members[self._build.declared.integer(index)].type
                else:
                    type_ = part_of(type_)[0]
        return type_

    def halves(self, address: int) -> list[Word]:
        build = self._build
        halves = build.lanes(build.value(Op.Bitcast, build.uints(2), address), 2)
        return [Word(build, half) for half in halves]

    def _channel(self, target: int) -> Private | None:
        if target not in self._sent and self._code.storage(target) in _PASSED_ON:
            self._sent[target] = Private(self._build, 2)
        return self._sent.get(target)

    def send(self, pointer: int, target: int) -> None:
        if channel := self._channel(target):
            channel.set_all(self.place(pointer))

    def receive(self, target: int) -> None:
        if channel := self._channel(target):
            self._received[target] = channel.get_all(2)


def _descriptor_count(type_: Type) -> int:
    return length_of(type_) * _descriptor_count(type_.element) if isinstance(type_, Array) else 1
