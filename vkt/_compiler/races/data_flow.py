"""Which values may depend on which, judged from the code alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cache

from ..bounds import is_atomic
from ..opcodes import Op, StorageClass
from ..spirv import Instruction
from .code import CHAINS, RETURNS, Code, atomic_operands, inputs, reachable

LOCAL = StorageClass.Function, StorageClass.Private
SHARED = 0  # no id: it stands for all that is in shared memory
_INDICES_AND_TESTS = {*CHAINS, *range(Op.IEqual, Op.FUnordGreaterThanEqual + 1)}
_ARITHMETIC = {*range(Op.SNegate, Op.Dot + 1), Op.BitwiseXor}


class DataFlow:
    """A variable's id stands for its contents, and a function's for its result."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._edges: dict[int, list[int]] = defaultdict(list)
        self._branches: dict[int, list[int]] = defaultdict(list)  # the blocks that each value ends
        self._effects = {at for at, each in code if self._has_effect(each)}
        self._impure = code.leading_to(self._effects)
        self.selection = cache(self._selection)
        for at, instruction in code:
            for source, target in self._flows(at, instruction):
                self._edges[source].append(target)
            if instruction.op in (Op.BranchConditional, Op.Switch):
                self._branches[instruction.args[0]].append(code.label_at[at])

    def _has_effect(self, instruction: Instruction) -> bool:
        pointer = self._code.written_pointer(instruction)
        if pointer is None:
            return instruction.op in (Op.ImageWrite, Op.ControlBarrier)
        return self._code.storage(pointer) not in (None, *LOCAL) or self._code.prints(instruction)

    def _holder(self, pointer: int) -> int | None:
        storage = self._code.storage(pointer)
        if storage in LOCAL:
            return self._code.path(pointer)[0]
        return SHARED if storage == StorageClass.Workgroup else None

    def _flows(self, at: int, instruction: Instruction) -> Iterator[tuple[int, int]]:
        code, (op, args) = self._code, instruction
        yield from ((each, args[1]) for each in inputs(instruction))
        if op == Op.Load and (holder := self._holder(args[2])) is not None:
            yield holder, args[1]
        elif op == Op.Store and (holder := self._holder(args[0])) is not None:
            yield from ((each, holder) for each in args[:2])
        elif is_atomic(op):
            pointer, _, values = atomic_operands(instruction)
            if self._holder(pointer) == SHARED:
                yield from ((each, SHARED) for each in values)
                yield from [(SHARED, args[1])] * (op != Op.AtomicStore)
        elif op == Op.ReturnValue:
            yield args[0], code.function_at[at].id
        elif op == Op.FunctionCall:
            yield args[2], args[1]
            for value, parameter in zip(args[3:], code.functions[args[2]].parameters, strict=True):
                yield value, parameter
                if code.storage(value) in LOCAL:
                    root = code.path(value)[0]
                    yield from ((root, parameter), (parameter, root), (args[2], root))

    def _selection(self, header: int) -> frozenset[int] | None:
        """Return the blocks of an `if` or a `switch` that only computes values, else None."""
        code, merge = self._code, self._code.merge_of(header)
        if merge is None or merge.op != Op.SelectionMerge:
            return None
        inside: set[int] = set()
        waiting = list(code.successors(header))
        while waiting:
            if (label := waiting.pop()) == merge.args[0] or label in inside:
                continue
            if label == header or not all(map(self._only_computes, code.blocks[label])):
                return None
            inside.add(label)
            waiting += code.successors(label)
        return frozenset(inside)

    def _only_computes(self, at: int) -> bool:
        op, args = self._code.instructions[at]
        is_impure_call = op == Op.FunctionCall and args[2] in self._impure
        return not (is_impure_call or op in RETURNS or at in self._effects)

    def enclosing(self, label: int) -> int | None:
        """Return the block itself if it starts such a selection, or else a `switch` around it.

        An optimiser makes a `switch` of a function that it inlines, and a `break` of each return.
        """
        if self.selection(label) is not None:
            return label
        labels = self._code.function_at[self._code.blocks[label][0]].labels
        for each in reversed(labels[: labels.index(label)]):
            if self._code.in_block(each)[-1].op == Op.Switch and label in (
                self.selection(each) or ()
            ):
                return each
        return None

    def is_pure(self, function: int) -> bool:
        return function not in self._impure

    def _steered(self, header: int) -> Iterator[int]:
        """Yield what depends on the way that a block branches."""
        code, header = self._code, self.enclosing(header) or header
        if (inside := self.selection(header)) is None:
            function = code.function_at[code.blocks[header][0]].id
            yield from [function] * self.is_pure(function)
            return
        yield from (phi[1] for phi in code.phis(self.merge_label(header)))
        for label in inside:
            for op, args in code.in_block(label):
                pointers = args[:1] if op == Op.Store else args[3:] if op == Op.FunctionCall else ()
                yield from (code.path(each)[0] for each in pointers if code.storage(each) in LOCAL)

    def merge_label(self, header: int) -> int:
        return next(args[0] for op, args in self._code.in_block(header) if op == Op.SelectionMerge)

    def from_shared_memory(self) -> set[int]:
        def following(id_: int) -> Iterator[int]:
            yield from self._edges.get(id_, ())
            for header in self._branches.get(id_, ()):
                yield from self._steered(header)

        return reachable([SHARED], following)

    def arithmetic_on(self, value: int) -> set[int]:
        """Return what follows from a value by arithmetic, not only by `max`, `|` or a choice."""
        definitions = self._code.definitions

        def is_made_by(id_: int, ops: Container[int]) -> bool:
            return id_ in definitions and definitions[id_].op in ops

        def following(id_: int) -> Iterator[int]:
            edges = self._edges.get(id_, ())
            return (to for to in edges if to != SHARED and not is_made_by(to, _INDICES_AND_TESTS))

        steps = (id_ for id_ in reachable([value], following) if is_made_by(id_, _ARITHMETIC))
        return reachable(steps, following)

    def decides_a_branch(self, atomic: Instruction) -> bool:
        """An index is followed no further, and the branches of the bounds checks do not count."""
        if atomic.op == Op.AtomicStore:
            return False
        code = self._code

        def following(id_: int) -> list[int]:
            is_pointer = id_ in code.definitions and code.definitions[id_].op in CHAINS
            return [] if is_pointer else self._edges.get(id_, [])

        found = reachable([atomic.args[1]], following)
        return any(id_ < code.first_added for id_ in found & self._branches.keys())
