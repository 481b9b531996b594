"""Goes through a shader's code, and adds the checks of each instruction beside it."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from ..._errors import CompileError
from ..bounds import is_atomic
from ..constants import Number
from ..opcodes import Op, StorageClass
from ..reflection import COMPUTE, binding_of, reflect
from ..spirv import Instruction, Module, reading, text_of
from ..types import Array, scalars
from .accesses import Access, History, shared_cell_words
from .builder import DONT_UNROLL, SUBGROUP, WORKGROUP, Builder, Private, Word
from .code import BRANCHES, MERGES, Code, Function, atomic_operands
from .data_flow import DataFlow
from .findings import Findings, Kind
from .handoffs import Handoffs
from .memory import MATRIX_ACCESSES, Cells, access_of
from .messages import Legend, Site, Target
from .parameters import BY_ADDRESS, Gap, ShadowSizes
from .pointers import Pointers
from .signatures import Signatures
from .unwritten import Unwritten
from .updates import Updates
from .workgroups import TagBits, Workgroup

_TENSOR_STORE, _TENSOR_TYPE = "vkt_store(", "vkt_type_"  # as vkt.glsl's names start
_MAX_SHARED_BYTES = 1 << 20


class Checked(NamedTuple):
    spirv: bytes
    legend: Legend
    sizes: ShadowSizes


class Descriptors(NamedTuple):
    """The number of the first descriptor of each set and binding, and how many there are."""

    first: Mapping[tuple[int, int], int]
    total: int


def with_race_checks(
    spirv: bytes,
    spec: Mapping[int, Number],
    descriptors: Descriptors,
    *,
    address: int,
    site: int,
    first_added: int,
    fences: bool = True,
) -> Checked:
    """Return a module that reports races to the buffer at `address`, under the number `site`.

    The module has its bounds checks already, so its indices are in range. They added the ids from
    `first_added` on. The result serves only these specialization constants. Without `fences`,
    the device must keep the order of its atomics by itself.
    """
    reflection = reflect(spirv, spec)
    with reading():
        build = Builder(Module(spirv), spec, address, fences=fences)
        entries = (args for args in build.module.all(Op.EntryPoint) if args[0] == COMPUTE)
        entry = next(args[1] for args in entries if text_of(args[2:]) == reflection.entry)
        code = Code(build, entry, first_added)
        return _Rewriter(build, code, descriptors, site, reflection.local_size).run()


class _Rewriter:
    def __init__(
        self,
        build: Builder,
        code: Code,
        descriptors: Descriptors,
        site: int,
        local_size: tuple[int, int, int],
    ) -> None:
        self._build, self._code, self._local_size = build, code, local_size
        self._pointers = pointers = Pointers(build, code, *descriptors)
        if pointers.shared_bytes > _MAX_SHARED_BYTES or min(local_size) < 1:
            raise CompileError("the shader's shared memory or local size fits no device")
        flow = DataFlow(code)
        self._handoffs = Handoffs(build, code, flow)
        self._unwritten = Unwritten(build, code, flow, pointers, self._note_use)
        self._findings = Findings(build, site)
        self._cells = cells = Cells(build, code, pointers)
        barriers = {at: scope for at, each in code if (scope := code.barrier_scope(each))}
        scopes = set(barriers.values())
        words = cells.shared_count * shared_cell_words(cells.kinds, subgroups=SUBGROUP in scopes)
        self._group = Workgroup(build, self._findings, prod(local_size), words, scopes)
        self._updates = Updates(build, code, flow, cells, self._group)
        # The number 0 stands for none.
        self._accesses, self._others = {Site(None, ""): 0}, {Site(None, ""): 0}
        self._flags = [0]
        zeroed = pointers.zeroed_bytes // cells.shared_bytes
        cells.history = History(
            build, self._findings, self._group, cells.kinds, cells.shared_count, zeroed, self._flags
        )
        self._signatures = Signatures(
            build, code, [a for a in barriers if barriers[a] == WORKGROUP]
        )
        accesses = [at for at, each in code if each.op == Op.ImageWrite or access_of(code, each)]
        self._checked = code.blocks_leading_to([*accesses, *barriers])
        self._waiting = code.leading_to(barriers)
        # The stores of vkt.glsl are reported at the user's line, which its caller leaves here.
        stores = [id_ for id_ in code.functions if build.module.name(id_).startswith(_TENSOR_STORE)]
        self._library, self._tensor_site = code.called_by(stores), Private(build)

    def run(self) -> Checked:
        build, code, cells, group = self._build, self._code, self._cells, self._group
        main = build.new_id()
        for function in code.all_functions.values():
            op, args = code.instructions[function.start]
            build.do(op, args[0], main if function.id == code.entry else function.id, *args[2:])
            if function.id in code.functions:
                self._function(function)
            else:
                build.body += code.instructions[function.start + 1 : function.end + 1]
        header = code.instructions[code.functions[code.entry].start].args
        build.do(Op.Function, *header)
        build.do(Op.Label, build.new_id())
        build.call(group.enter)
        build.value(Op.FunctionCall, header[0], main)
        build.call(group.compare_barriers)
        build.call(self._findings.report, group.has_slot.get(), last=True)
        build.call(group.leave)
        build.do(Op.Return)
        build.do(Op.FunctionEnd)
        site_bits, cell_bits = (len(self._accesses) - 1).bit_length(), cells.history.cell_bits
        group.bits = TagBits(site_bits, (group.size - 1).bit_length())
        if max(sum(group.bits) + 4, site_bits + cell_bits) > 32:
            raise CompileError('the shader is too large for checks="all"; use checks="bounds"')
        legend = Legend(
            [*self._accesses],
            [*self._others],
            [*self._pointers.shared.values()],
            self._local_size,
            group.bits,
            cell_bits,
            cells.shared_bytes,
            cells.buffer_bytes,
        )
        sizes = ShadowSizes(
            group.slot_words,
            cells.history.buffer_words * bool(cells.writes),
            cells.buffer_bytes,
            self._pointers.no_region - BY_ADDRESS,
            StorageClass.PhysicalStorageBuffer in cells.writes,
        )
        return Checked(build.finish(), legend, sizes)

    def _function(self, function: Function) -> None:
        build, code = self._build, self._code
        build.body += code.instructions[function.start + 1 : code.blocks[function.labels[0]][0]]
        for label in function.labels:
            *body, end = (at for at in code.blocks[label] if code.instructions[at].op not in MERGES)
            # Phis and variables must come first in their block.
            leading = Op.Label, Op.Phi, Op.Variable
            start = max(n for n, at in enumerate(body, 1) if code.instructions[at].op in leading)
            build.body += [code.instructions[at] for at in body[:start]]
            is_first = label == function.labels[0]
            for id_ in function.parameters if is_first else [phi[1] for phi in code.phis(label)]:
                self._pointers.receive(id_)
                self._unwritten.receive(id_, label)
            self._signatures.enter(label)
            for at in body[start:]:
                self._instruction(at)
            self._leave_block(label, end)
        build.do(Op.FunctionEnd)

    def _send(self, value: int, target: int) -> None:
        self._pointers.send(value, target)
        self._unwritten.send(value, target)

    def _leave_block(self, label: int, at: int) -> None:
        code, (op, args) = self._code, self._code.instructions[at]
        if not code.is_split(label):
            self._cells.batch.flush()
        if op == Op.ReturnValue:
            self._unwritten.send_result(args[0], code.function_at[at].id)
        elif op in BRANCHES[1:]:
            self._unwritten.branch(at)
        for following in dict.fromkeys(code.successors(label)):
            self._signatures.branch(label, following)
            for _, phi, *pairs in code.phis(following):
                self._send(dict(zip(pairs[1::2], pairs[::2], strict=True))[label], phi)
        if merge := code.merge_of(label):
            if merge.op == Op.LoopMerge and self._checked & code.loop_body(label, merge.args[0]):
                # Unrolled, the checks can take minutes to compile.
                merge = Instruction(merge.op, (*merge.args[:2], DONT_UNROLL))
            self._build.body.append(merge)
        self._build.do(op, *args)

    def _instruction(self, at: int) -> None:
        build, code, group = self._build, self._code, self._group
        op, args = instruction = code.instructions[at]
        scope = code.barrier_scope(instruction)
        if scope or (op == Op.FunctionCall and args[2] in self._waiting):
            self._cells.batch.flush()  # before the clock advances
        if scope == WORKGROUP:
            build.call(group.before_barrier, self._other_site(at), *self._signatures.at(at))
        elif op == Op.FunctionCall:
            self._before_call(at)
        build.do(op, *args)
        if scope:
            build.call(group.after_barrier if scope == WORKGROUP else group.subgroup_barrier)
        elif op == Op.FunctionCall:
            self._unwritten.after_call(at)
        elif op == Op.ImageWrite:
            self._image_write(at)
        elif found := access_of(code, instruction):
            self._access(at, *found)
        elif is_atomic(op):
            pointer, _, values = atomic_operands(instruction)
            if code.storage(pointer) is not None:
                self._unwritten.matters(at, [pointer, *values])
        elif code.prints(instruction):
            self._unwritten.matters(at, args[1:2])
        else:
            self._updates.load(at)
            self._unwritten.follow(at)

    def _before_call(self, at: int) -> None:
        code, (_, _, function, *values) = self._code, self._code.instructions[at].args
        for value, parameter in zip(values, code.functions[function].parameters, strict=True):
            self._send(value, parameter)
        self._unwritten.before_call(function)
        self._signatures.call(at, lambda: self._other_site(at))
        if self._build.module.name(function).startswith(_TENSOR_STORE):
            self._unwritten.matters(at, values)
            self._tensor_site.set(self._site(at, Access.WRITE, self._tensor(function)))

    def _tensor(self, store: int) -> Target:
        """Return the tensor of vkt.glsl that a function stores to."""
        code, pointee = self._code, self._pointers.pointee
        name = str(pointee(code.functions[store].parameters[0])).removeprefix(_TENSOR_TYPE)
        places = (at for callee in code.called_by([store]) for at in code.functions[callee].span)
        stores = filter(None, (access_of(code, code.instructions[at]) for at in places))
        size = max((pointee(pointer).size for _, pointer in stores), default=4)
        return Target(f"the tensor {name!r}, in memory order", element_bytes=size)

    def _access(self, at: int, kind: Access, pointer: int) -> None:
        cells, unwritten = self._cells, self._unwritten
        op, args = instruction = self._code.instructions[at]
        is_shared = self._code.storage(pointer) == StorageClass.Workgroup
        if not is_shared and self._code.function_at[at].id in self._library:
            site = self._tensor_site.get()
        else:
            site = self._site(at, kind, self._target(pointer), shared=is_shared)
        if op in MATRIX_ACCESSES:
            cells.use_matrix(instruction, pointer, site, self._group.size)
        elif kind == Access.WRITE:
            value = args[1] if op == Op.Store else args[4]  # else of modf or frexp
            unwritten.matters(at, [pointer] if is_shared else [pointer, value])
            if is_shared:
                cells.write_shared(pointer, value, site, unwritten.of(value))
            else:
                cells.write_buffer(pointer, value, site, self._updates.mark(at))
        elif kind == Access.READ:
            unwritten.loaded(args[1], cells.use_shared(kind, pointer, site, args[1]), pointer)
        else:
            unwritten.matters(at, [pointer])
            origins = cells.use_shared(kind, pointer, site)
            if op != Op.AtomicStore:
                unwritten.loaded(args[1], origins, pointer)
            if kind == Access.ATOMIC:
                given = unwritten.any_of(atomic_operands(instruction)[2])
                replace = op in (Op.AtomicStore, Op.AtomicExchange)
                origin = given if replace else self._build.maximum([given, *origins])
                cells.change_origin(pointer, origin, replace=replace)

    def _image_write(self, at: int) -> None:
        code, (image, coordinate, texel, *_) = self._code, self._code.instructions[at].args
        self._unwritten.matters(at, [coordinate, texel])
        source = code.definitions[code.path(image)[0]]
        if source.op == Op.Load and self._cells.is_checked_image(image):
            target = self._target(source.args[2])._replace(type=None, element_bytes=0)
            site = self._site(at, Access.WRITE, target)
            self._cells.write_image(source.args[2], image, coordinate, texel, site)
        else:
            self._findings.note_gap(Gap.NO_REGION, self._build.word(0).equals(0))

    def _target(self, pointer: int) -> Target:
        module, declared, root = (
            self._build.module,
            self._build.declared,
            self._code.path(pointer)[0],
        )
        type_, name = self._pointers.pointee(root), module.name(root)
        if self._code.storage(pointer) == StorageClass.Workgroup:
            return Target("", name)
        if root in declared.variables:
            while isinstance(type_, Array):
                type_, name = type_.element, f"{name}[]"
            return Target(str(binding_of(module, declared, root)), name, type_)
        size = min((each.itemsize for each in scalars(self._pointers.pointee(pointer))), default=4)
        return Target(f"the tensor behind {name or str(type_)!r}", element_bytes=size)

    def _where(self, at: int) -> Site:
        name = self._build.module.name(self._code.function_at[at].id)
        return Site(self._code.locations[at], name.partition("(")[0])

    def _site(self, at: int, kind: Access, target: Target, *, shared: bool = False) -> Word:
        flags = self._handoffs.flags(at, shared=shared)
        site = self._where(at)._replace(access=kind, target=target, flags=flags)
        if site not in self._accesses:
            self._accesses[site] = len(self._accesses)
            self._flags.append(flags)
        return self._build.word(self._accesses[site])

    def _other_site(self, at: int) -> Word:
        site = self._where(at)._replace(place=at)
        return self._build.word(self._others.setdefault(site, len(self._others)))

    def _note_use(self, at: int, origin: Word) -> None:
        self._findings.note(Kind.UNWRITTEN, origin, self._other_site(at))
