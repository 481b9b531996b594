"""The functions that an entry point runs: their blocks, calls and operands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ..bounds import is_atomic
from ..editor import Editor
from ..opcodes import Op, StorageClass
from ..spirv import Instruction
from .builder import SUBGROUP, WORKGROUP

T = TypeVar("T")
Location = tuple[str, int] | None

CHAINS = Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.InBoundsPtrAccessChain
RETURNS = Op.Return, Op.ReturnValue
MERGES = Op.SelectionMerge, Op.LoopMerge
BRANCHES = Op.Branch, Op.BranchConditional, Op.Switch
GROUP_REDUCTIONS = range(Op.GroupNonUniformIAdd, Op.GroupNonUniformLogicalXor + 1)

# The values that an instruction computes its result from, where the result is a function of them.
_INPUTS: dict[int, slice] = {
    **dict.fromkeys(range(Op.VectorExtractDynamic, Op.Transpose + 1), slice(2, None)),
    **dict.fromkeys(range(Op.ConvertFToU, Op.BitCount + 1), slice(2, None)),
    **dict.fromkeys((*CHAINS, Op.CopyLogical), slice(2, None)),
    **dict.fromkeys(range(Op.ImageSampleImplicitLod, Op.ImageRead + 1), slice(3, 4)),
    **dict.fromkeys(range(Op.GroupNonUniformElect, Op.GroupNonUniformQuadSwap + 1), slice(3, None)),
    **dict.fromkeys((*GROUP_REDUCTIONS, Op.GroupNonUniformBallotBitCount), slice(4, 5)),
    **dict.fromkeys(range(Op.SDot, Op.SUDot + 1), slice(2, 4)),
    **dict.fromkeys(range(Op.SUDot + 1, Op.SUDotAccSat + 1), slice(2, 5)),
    Op.GroupNonUniformRotateKHR: slice(3, 5),
    Op.VectorShuffle: slice(2, 4),
    Op.CompositeExtract: slice(2, 3),
    Op.CompositeInsert: slice(2, 4),
    Op.ExtInst: slice(4, None),
    Op.Load: slice(2, 3),
    Op.Phi: slice(2, None, 2),
}
# The other instructions that have literals, and the values that each uses.
_USED: dict[int, slice] = {
    **dict.fromkeys((Op.Line, Op.Function, Op.Variable, Op.ArrayLength, *MERGES), slice(0)),
    **dict.fromkeys((Op.BranchConditional, Op.Switch), slice(1)),
    Op.Store: slice(2),
    Op.ImageWrite: slice(3),
    Op.FunctionCall: slice(3, None),
}


def inputs(instruction: Instruction) -> tuple[int, ...]:
    return instruction.args[_INPUTS.get(instruction.op, slice(0))]


def atomic_operands(instruction: Instruction) -> tuple[int, int, tuple[int, ...]]:
    """Return an atomic's pointer, its semantics and its values."""
    op, args = instruction
    pointer, _, semantics, *values = args if op == Op.AtomicStore else args[2:]
    return pointer, semantics, tuple(values[op == Op.AtomicCompareExchange :])


def reachable(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(following(waiting.pop())) - found
        found |= new
        waiting += new
    return found


@dataclass
class Function:
    id: int
    start: int  # as all places in the code, the index of an instruction
    end: int = 0
    parameters: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    callees: set[int] = field(default_factory=set)

    @property
    def span(self) -> range:
        return range(self.start, self.end + 1)


class Code:
    """Ids from `first_added` on are those of the bounds checks and of printf."""

    def __init__(self, edit: Editor, entry: int, first_added: int) -> None:
        self._edit, self.entry, self.first_added = edit, entry, first_added
        located = list(_without_copies(edit))
        self.instructions = [instruction for instruction, _ in located]
        self.locations = [location for _, location in located]
        self.all_functions: dict[int, Function] = {}
        self.blocks: dict[int, range] = {}
        self.function_at: list[Function] = []
        self.label_at: list[int] = []
        self._read_functions()
        used = self.called_by([entry])
        self.functions = {id_: each for id_, each in self.all_functions.items() if id_ in used}
        self.definitions: dict[int, Instruction] = {}
        self.uses: dict[int, list[Instruction]] = defaultdict(list)
        for _, instruction in self:
            op, args = instruction
            has_result = len(args) > 1 and edit.type_ids.get(args[1]) == args[0]
            if has_result:
                if args[1] in self.definitions:
                    raise ValueError("an id is defined twice")
                self.definitions[args[1]] = instruction
            for id_ in inputs(instruction) or args[_USED.get(op, slice(2 * has_result, None))]:
                self.uses[id_].append(instruction)

    def _read_functions(self) -> None:
        label = start = 0
        for at, (op, args) in enumerate(self.instructions):
            if op == Op.Function:
                function = self.all_functions[args[1]] = Function(args[1], at)
            elif op == Op.FunctionParameter:
                function.parameters.append(args[1])
            elif op == Op.FunctionCall:
                function.callees.add(args[2])
            elif op == Op.FunctionEnd:
                function.end = at
            elif op == Op.Label:
                label, start = args[0], at
                function.labels.append(label)
            elif op in (*BRANCHES, *RETURNS, Op.Unreachable):
                self.blocks[label] = range(start, at + 1)
            self.function_at.append(function)
            self.label_at.append(label)

    def __iter__(self) -> Iterator[tuple[int, Instruction]]:
        for function in self.functions.values():
            for at in function.span:
                yield at, self.instructions[at]

    def called_by(self, functions: Iterable[int]) -> set[int]:
        """Return these functions, and all that they lead to."""
        return reachable(functions, lambda id_: self.all_functions[id_].callees)

    def leading_to(self, places: Iterable[int]) -> set[int]:
        """Return the functions that have one of these places, or call one that does."""
        callers = defaultdict(list)
        for function in self.functions.values():
            for callee in function.callees:
                callers[callee].append(function.id)
        return reachable((self.function_at[at].id for at in places), callers.__getitem__)

    def blocks_leading_to(self, places: Sequence[int]) -> set[int]:
        functions = self.leading_to(places)
        calls = (at for at, (op, args) in self if op == Op.FunctionCall and args[2] in functions)
        return {self.label_at[at] for at in (*places, *calls)}

    def successors(self, label: int) -> tuple[int, ...]:
        op, args = self.instructions[self.blocks[label][-1]]
        if op == Op.Switch:
            step = 3 if self._edit.type_of(args[0]).size == 8 else 2
            return args[1::step]
        return {Op.Branch.value: args, Op.BranchConditional.value: args[1:3]}.get(op, ())

    def is_split(self, label: int) -> bool:
        """Tell whether a bounds check ends a block, in the middle of one of the shader's own."""
        return min(self.successors(label), default=0) >= self.first_added

    def merge_of(self, label: int) -> Instruction | None:
        """Return the instruction that makes a block the header of a selection or a loop."""
        last = (self.instructions[at] for at in self.blocks[label][-3:])
        return next((each for each in last if each.op in MERGES), None)

    def loop_body(self, header: int, merge: int) -> set[int]:
        return reachable([header], lambda label: set(self.successors(label)) - {merge})

    def phis(self, label: int) -> list[tuple[int, ...]]:
        return [args for op, args in self.in_block(label) if op == Op.Phi]

    def in_block(self, label: int) -> list[Instruction]:
        return self.instructions[self.blocks[label].start : self.blocks[label].stop]

    def barrier_scope(self, instruction: Instruction) -> int | None:
        if instruction.op != Op.ControlBarrier:
            return None
        is_narrow = self._edit.declared.integer(instruction.args[0]) == SUBGROUP
        return SUBGROUP if is_narrow else WORKGROUP

    def path(self, pointer: int) -> tuple[int, list[Instruction]]:
        """Return what a pointer is derived from, and the access chains from there."""
        chains: list[Instruction] = []
        for _ in self.instructions:
            found = self.definitions.get(pointer)
            if found is None or found.op not in (*CHAINS, Op.CopyObject):
                return pointer, chains[::-1]
            chains += [found] * (found.op in CHAINS)
            pointer = found.args[2]
        raise ValueError("a pointer is derived from itself")

    def storage(self, pointer: int) -> int | None:
        """Return a pointer's storage class; None for the checks' memory, and for other values."""
        found = self._edit.declared.pointers.get(self._edit.type_ids.get(pointer, 0))
        if found is None:
            return None
        root = self.path(pointer)[0]
        if root >= self.first_added and found.storage == StorageClass.Private:
            return None
        is_own = root >= self.first_added and found.storage == StorageClass.PhysicalStorageBuffer
        return None if is_own and self.definitions[root].op == Op.Bitcast else found.storage

    def prints(self, instruction: Instruction) -> bool:
        """Tell whether an instruction stores to the report buffer, as a printf does."""
        op, args = instruction
        is_own = op == Op.Store and self.storage(args[0]) is None
        return is_own and args[0] in self.definitions

    def written_pointer(self, instruction: Instruction) -> int | None:
        op, args = instruction
        if op in (Op.Store, Op.CooperativeMatrixStoreKHR):
            return args[0]
        if is_atomic(op) and op != Op.AtomicLoad:
            return atomic_operands(instruction)[0]
        if op == Op.ExtInst and args[-1] in args[5:] and self.storage(args[-1]) is not None:
            return args[-1]  # of modf or frexp
        return None


def _without_copies(edit: Editor) -> Iterator[tuple[Instruction, Location]]:
    """Yield the functions' code, with a load and a store for each OpCopyMemory."""
    for instruction, location in list(edit.module.located())[len(edit.module.head) :]:
        if instruction.op != Op.CopyMemory:
            yield instruction, location
            continue
        target, source, *access = instruction.args
        value, type_ = edit.new_id(), edit.declared.pointers[edit.type_ids[source]].type
        edit.type_ids[value] = type_
        split = 1 + (access[0] & 0b11010).bit_count() if access else 0  # these bits have operands
        yield Instruction(Op.Load, (type_, value, source, *(access[split:] or access))), location
        yield Instruction(Op.Store, (target, value, *access[:split])), location
