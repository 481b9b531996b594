"""Turns a shader's loads and stores into accesses to the cells that their scalars lie in."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..._errors import UnsupportedError
from ..bounds import is_atomic
from ..declarations import expect
from ..opcodes import Op, StorageClass
from ..spirv import Instruction
from ..types import Array, Image, Matrix, Reference, Scalar, Struct, Type, Vector, aligned, scalars
from .accesses import Access, History
from .batch import Batch
from .builder import WORKGROUP, Builder, Word
from .code import Code, atomic_operands
from .findings import LOCAL_INVOCATION_INDEX
from .pointers import BUFFERS, Pointers, checked_count, length_of, scalar_range, scalars_of

MATRIX_ACCESSES = Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR
_OTHER_LOADS, _OTHER_STORES = (5359, 5367), (5360, 5368)  # of NVIDIA's matrices
_SUBGROUP_SIZE, _SUBGROUP_INVOCATION = 36, 41  # of BuiltIn
_GROUP_NON_UNIFORM, _IMAGE_QUERY = 61, 50  # capabilities
_AXES = {"1D": 1, "2D": 2, "Rect": 2, "3D": 3, "Buffer": 1}


def access_of(code: Code, instruction: Instruction) -> tuple[Access, int] | None:
    """Return how an instruction uses shared memory, or writes a buffer, and its pointer."""
    op, args = instruction
    if is_atomic(op):
        kind = Access.ATOMIC_READ if op == Op.AtomicLoad else Access.ATOMIC
        pointer = atomic_operands(instruction)[0]
    elif op in (Op.Load, Op.CooperativeMatrixLoadKHR):
        kind, pointer = Access.READ, args[2]
    else:
        kind, pointer = Access.WRITE, code.written_pointer(instruction) or 0
    storage = code.storage(pointer)
    is_checked = storage == StorageClass.Workgroup or (storage in BUFFERS and kind == Access.WRITE)
    return (kind, pointer) if is_checked else None


def _refuse_other_matrices(code: Code, instruction: Instruction) -> None:
    op, args = instruction
    if op in _OTHER_STORES or (
        op in _OTHER_LOADS and code.storage(args[2]) == StorageClass.Workgroup
    ):
        raise UnsupportedError(
            'checks="all" cannot follow the loads and stores of GL_NV_cooperative_matrix or '
            'GL_NV_cooperative_matrix2; use checks="bounds"'
        )


class Cells:
    """A cell is as large as the smallest scalar that the shader accesses there, up to a word."""

    history: History  # set once the sizes are known

    def __init__(self, build: Builder, code: Code, pointers: Pointers) -> None:
        self._build, self._code, self._pointers = build, code, pointers
        order = {id_: number for number, id_ in enumerate(build.declared.types)}
        for id_, parts in build.declared.inner.items():
            if any(order.get(part, -1) >= order[id_] for part in parts):
                raise ValueError("a type is used before it is declared")
        self._matrices = {a[0]: a[1:] for a in build.module.all(Op.TypeCooperativeMatrixKHR)}
        self._matrix_values = {
            args[1]: args[0] for _, (_, args) in code if args[1:] and args[0] in self._matrices
        } | {id_: type_ for id_, type_ in build.type_ids.items() if type_ in self._matrices}
        self.shared_bytes = self.buffer_bytes = 4
        self.kinds: set[Access] = set()  # in shared memory
        self.writes: set[int | None] = set()  # the storage classes of the others
        for _, instruction in code:
            _refuse_other_matrices(code, instruction)
            if instruction.op == Op.ImageWrite:
                self.writes.add(StorageClass.Image)
            elif found := access_of(code, instruction):
                self._survey(instruction, *found)
        self.shared_count = -(-pointers.shared_bytes // self.shared_bytes)
        self.batch = Batch(build)

    def _survey(self, instruction: Instruction, kind: Access, pointer: int) -> None:
        sizes = [
            4 if each.kind == "b" else each.itemsize
            for each in scalars(self._pointers.pointee(pointer))
        ]
        if instruction.op in MATRIX_ACCESSES:
            sizes.append(self._matrix_shape(instruction)[0])
        if (storage := self._code.storage(pointer)) == StorageClass.Workgroup:
            self.kinds.add(kind)
            self.shared_bytes = min([self.shared_bytes, *sizes])
        else:
            self.writes.add(storage)
            self.buffer_bytes = min([self.buffer_bytes, *sizes])

    def _words(self, value: int) -> Iterator[list[Word]]:
        """Yield the one or two words of each scalar of a value."""
        build, type_id = self._build, self._build.type_ids[value]
        type_ = build.declared.known(type_id)
        if isinstance(type_, (Struct, Array, Matrix)):
            inner = build.declared.inner[type_id]
            for n, part in enumerate(
                inner if isinstance(type_, Struct) else inner * length_of(type_)
            ):
                yield from self._words(build.value(Op.CompositeExtract, part, value, n))
        elif isinstance(type_, Reference):
            yield self._pointers.halves(value)
        else:
            words = [Word(build, id_) for id_ in build.words(value)]
            step = len(words) // (type_.count if isinstance(type_, Vector) else 1)
            yield from (words[n : n + step] for n in range(0, len(words), step))

    def _pieces(self, words: list[Word], size: int, cell_bytes: int) -> list[Word]:
        """Cut a scalar into cells, so that views of other widths agree on each cell's value."""
        if cell_bytes == 4:
            return words
        starts = range(0, size, cell_bytes)
        return [words[at // 4] >> 8 * (at % 4) & 256**cell_bytes - 1 for at in starts]

    def _written(self, pointer: int, value: int, *, shared: bool) -> list[tuple[int, int, Word]]:
        """Return the scalar's number, the cell's offset and the value for each cell of a store."""
        cell_bytes, type_ = self.shared_bytes if shared else self.buffer_bytes, self._type(pointer)
        cells = []
        parts = zip(scalars_of(type_), self._words(value), strict=True)
        for number, ((offset, size), words) in enumerate(parts):
            if shared and not self._pointers.has_aliases:  # a scalar's first cell stands for it
                pieces = [self._build.hashed(words)]
            else:
                pieces = self._pieces(words, size, cell_bytes)
            cells += [(number, at, each) for at, each in enumerate(pieces, offset // cell_bytes)]
        return cells

    def _type(self, pointer: int) -> Type:
        checked_count(type_ := self._pointers.laid_out(pointer))
        return type_

    def hash_of(self, value: int) -> Word:
        checked_count(self._build.type_of(value))
        words = [word for scalar in self._words(value) for word in scalar]
        return self._build.hashed(words or [self._build.word(0)])

    def _needed(self, value: int, count: int) -> set[int]:
        """Return the scalars of a load that anything uses: `v.xy` loads the whole vector."""
        type_, needed = self._build.type_of(value), set[int]()
        for op, args in self._code.uses.get(value, ()):
            if op == Op.CompositeExtract:
                needed.update(range(count)[scalar_range(type_, args[3:])])
            elif op == Op.VectorShuffle:
                second = checked_count(self._build.type_of(args[2]))
                for first in (n * second for n in range(2) if args[2 + n] == value):
                    needed.update(n - first for n in args[4:] if 0 <= n - first < count)
            elif op == Op.Phi and value >= self._code.first_added > args[1]:  # of a bounds check
                needed |= self._needed(args[1], count)
            else:
                return set(range(count))
        return needed

    def use_shared(self, kind: Access, pointer: int, site: Word, result: int = 0) -> list[Word]:
        """Write a load or an atomic, and return the origin of each scalar."""
        build, history, step = self._build, self.history, self.shared_bytes
        first = self._pointers.place(pointer).offset // step
        parts = list(scalars_of(self._type(pointer)))
        needed = sorted(self._needed(result, len(parts))) if result else range(len(parts))
        origins = [build.word(0)] * len(parts)
        for number in needed:
            offset, size = parts[number]
            for at in range(offset, offset + (size if self._pointers.has_aliases else 1), step):
                self.batch.call(history.use_shared, site, cell := first + at // step, of=kind)
                origins[number] = build.maximum(
                    [origins[number], build.call(history.origin, cell, site)]
                )
        return origins

    def change_origin(self, pointer: int, origin: Word, *, replace: bool) -> None:
        first, step = self._pointers.place(pointer).offset // self.shared_bytes, self.shared_bytes
        change = self.history.set_origin if replace else self.history.add_origin
        for at in range(0, self._type(pointer).size if self._pointers.has_aliases else 1, step):
            self._build.call(change, first + at // step, origin)

    def write_shared(self, pointer: int, value: int, site: Word, origins: Sequence[Word]) -> None:
        first = self._pointers.place(pointer).offset // self.shared_bytes
        for number, at, word in self._written(pointer, value, shared=True):
            self.batch.call(self.history.write_shared, site, cell := first + at, word)
            self._build.call(self.history.set_origin, cell, origins[number])

    def address(self, pointer: int) -> tuple[Word, Word]:
        """Return the offset and the region of a pointer into a binding, or an address's halves."""
        place = self._pointers.place(pointer)
        if self._code.storage(pointer) != StorageClass.PhysicalStorageBuffer:
            return place
        base, high = self._pointers.halves(self._code.path(pointer)[0])
        low = base + place.offset
        return low, high + (low < base).choose(1, 0)

    def _region_and_cell(self, pointer: int) -> tuple[Word, Word]:
        build, (low, high), step = self._build, self.address(pointer), self.buffer_bytes
        if self._code.storage(pointer) != StorageClass.PhysicalStorageBuffer:
            return high, low // step
        region = build.call(self.history.find_region, low, high, of=step)
        return region, build.call(self.history.cell_at, region, low, high, of=step)

    def write_buffer(self, pointer: int, value: int, site: Word, mark: Word) -> None:
        """`mark` is of updates.py."""
        region, first = self._region_and_cell(pointer)
        for _, at, word in self._written(pointer, value, shared=False):
            self.batch.call(self.history.write_region, site, region, first + at, word ^ mark)

    def write_image(self, pointer: int, image: int, at: int, texel: int, site: Word) -> None:
        build, type_ = self._build, expect(self._build.type_of(image), Image)
        axes = _AXES[type_.dim] + type_.arrayed
        build.declare(Op.Capability, _IMAGE_QUERY)
        extents = build.lanes(build.value(Op.ImageQuerySize, build.uints(axes), image), axes)
        cell = build.word(0)
        for (coordinate, *_), extent in reversed(list(zip(self._words(at), extents, strict=False))):
            cell = cell * Word(build, extent) + coordinate
        # Components that the format lacks are dropped.
        channels = re.sub(r"[^rgba]", "", (type_.format or "rgba").removesuffix("_snorm"))
        value = self._build.hashed([words[0] for words in self._words(texel)][: len(channels)])
        region = self._pointers.place(pointer).region
        self.batch.call(self.history.write_region, site, region, cell, value)

    def is_checked_image(self, image: int) -> bool:
        return expect(self._build.type_of(image), Image).dim in _AXES

    def _matrix_shape(self, instruction: Instruction) -> tuple[int, ...]:
        """Return the bytes of a component, the scope, and the numbers of rows and columns."""
        (op, args), declared = instruction, self._build.declared
        type_id = args[0] if op == Op.CooperativeMatrixLoadKHR else self._matrix_values[args[1]]
        component, *numbers = self._matrices[type_id]
        size = expect(declared.types[component], Scalar).size
        return size, *map(declared.integer, numbers[:3])

    def use_matrix(
        self, instruction: Instruction, pointer: int, site: Word, group_size: int
    ) -> None:
        """Which invocation has which element is not known, so they take turns at the cells."""
        build, history, (op, args) = self._build, self.history, instruction
        is_load, is_shared = op == Op.CooperativeMatrixLoadKHR, self._is_shared(pointer)
        layout, *stride = args[2 + is_load :][:2]
        size, scope, lines, length = self._matrix_shape(instruction)
        if build.declared.integer(layout):  # column-major
            lines, length = length, lines
        step, element = self.shared_bytes if is_shared else self.buffer_bytes, self._type(pointer)
        width, value = length * size // step, build.word(0)
        pitch = build.index(stride[0]) * aligned(element.size, element) // step
        if not is_load:
            component = self._matrices[self._matrix_values[args[1]]][0]
            value = self._build.hashed(
                next(self._words(build.value(Op.CompositeExtract, component, args[1], 0)))
            )
        if is_shared:
            region, first = build.word(0), self._pointers.place(pointer).offset // step
        else:
            region, first = self._region_and_cell(pointer)
        build.declare(Op.Capability, _GROUP_NON_UNIFORM)

        def loop(region: Word, first: Word, pitch: Word, value: Word) -> None:
            (lane,), (lanes,) = build.input(_SUBGROUP_INVOCATION), build.input(_SUBGROUP_SIZE)
            if scope == WORKGROUP:
                (lane,), lanes = build.input(LOCAL_INVOCATION_INDEX), build.word(group_size)
            with build.count(lane, lines * width, lanes) as index:
                cell = first + index // width * pitch + index % width
                if is_load:
                    build.call(history.use_shared, site, cell, of=Access.READ)
                elif is_shared:
                    build.call(history.write_shared, site, cell, value)
                    build.call(history.set_origin, cell, 0)
                else:
                    build.call(history.write_region, site, region, cell, value)

        build.call(loop, region, first, pitch, value)

    def _is_shared(self, pointer: int) -> bool:
        return self._code.storage(pointer) == StorageClass.Workgroup
