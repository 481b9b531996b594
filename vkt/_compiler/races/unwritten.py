"""Follows values from unwritten shared memory, and reports one only where it matters.

Correct shaders load padding that nothing wrote, compute with it, and drop the results. So each
scalar has an *origin*: 0, or the site and the cell of such a load. It passes through arithmetic,
variables, calls, subgroup operations and shared memory. It is a fault once it reaches a buffer,
an image, a printf, or a branch that does more than compute values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from ..opcodes import Op
from ..spirv import Instruction
from ..types import Scalar, Struct, Type, Vector
from .builder import Builder, Flag, Private, Word
from .code import CHAINS, GROUP_REDUCTIONS, Code, inputs
from .data_flow import LOCAL, DataFlow
from .pointers import Pointers, checked_count, part_of, scalar_count, scalar_range

Origins = list[Word]

_EXCHANGES = {
    *(Op.GroupNonUniformBroadcast, Op.GroupNonUniformBroadcastFirst, Op.GroupNonUniformRotateKHR),
    *range(Op.GroupNonUniformShuffle, Op.GroupNonUniformShuffleDown + 1),
    *(Op.GroupNonUniformQuadBroadcast, Op.GroupNonUniformQuadSwap),
}
# In these, each scalar of the result depends on several of an operand.
_MIXING = {Op.Transpose, *range(Op.VectorTimesMatrix, Op.OuterProduct + 1)}
_MIXING_FUNCTIONS = {34, *range(68, 73)}  # of GLSL.std.450: inverse, and cross to refract
_ABSORBING = Op.LogicalAnd, Op.LogicalOr, Op.BitwiseAnd, Op.IMul


class Unwritten:
    """`used(at, origin)` writes the report for an origin that matters at a place in the code."""

    def __init__(
        self,
        build: Builder,
        code: Code,
        flow: DataFlow,
        pointers: Pointers,
        used: Callable[[int, Word], None],
    ) -> None:
        self._build, self._code, self._flow = build, code, flow
        self._pointers, self._used = pointers, used
        self._suspects = flow.from_shared_memory() if pointers.shared else set()
        self._origins: dict[int, Origins] = {}
        self._variables: dict[int, Private] = {}  # also for what is sent to a phi or a function
        # The origin of the branches in a function, or of those that break to a block.
        self._steering: dict[int, Private] = {}
        # The conditions that lead to each block, and those that end at it.
        self._inside: dict[int, list[Word]] = defaultdict(list)
        self._ending: dict[int, list[Word]] = defaultdict(list)
        self._zero = build.word(0)

    def _type(self, id_: int) -> Type:
        return self._build.declared.known(self._build.type_ids.get(id_, 0))

    def _count(self, id_: int) -> int:
        """A pointer has one origin, that of its indices."""
        is_pointer = self._build.type_ids.get(id_) in self._build.declared.pointers
        return 1 if is_pointer else checked_count(self._type(id_))

    def of(self, id_: int) -> Origins:
        return self._origins.get(id_) or [self._zero] * self._count(id_)

    def any_of(self, ids: Sequence[int]) -> Word:
        return self._build.maximum(word for id_ in ids for word in self._origins.get(id_, ()))

    def _with(self, origins: Origins, *others: Word) -> Origins:
        other = self._build.maximum(others)
        return [self._build.maximum([each, other]) for each in origins]

    def loaded(self, result: int, origins: Origins, pointer: int) -> None:
        self._origins[result] = self._with(origins, self.any_of([pointer]))

    def matters(self, at: int, ids: Sequence[int]) -> None:
        """Report any origin among some values, or in the variables that they point to."""
        held = [origin for id_ in ids for origin in self._read(id_)]
        if (origin := self._build.maximum([self.any_of(ids), *held])).known != 0:
            self._used(at, origin)

    def _variable(self, id_: int, count: int) -> Private:
        if id_ not in self._variables:
            self._variables[id_] = Private(self._build, count)
        return self._variables[id_]

    def _local(self, pointer: int) -> tuple[Private, list[Word]] | None:
        """Return where the origins behind a pointer to an invocation's own variable are."""
        build, (root, chains) = self._build, self._code.path(pointer)
        if root not in self._suspects or self._code.storage(pointer) not in LOCAL:
            return None
        type_, first = self._pointers.pointee(root), self._zero
        variable = self._variable(root, checked_count(type_))
        for index in (index for chain in chains for index in chain.args[3:]):
            if isinstance(type_, Struct):
                member = build.declared.integer(index)
                first += scalar_range(type_, [member]).start
                type_ = type_.members[member].type
            elif scalar_count(type_):
                type_ = part_of(type_)[0]
                first += build.index(index) * scalar_count(type_)
        return variable, [first + index for index in range(scalar_count(type_))]

    def _read(self, pointer: int) -> Origins:
        if local := self._local(pointer):
            return [local[0].get(index) for index in local[1]]
        return []

    def _write(self, pointer: int, origins: Origins, *others: Word) -> None:
        if local := self._local(pointer):
            variable, indices = local
            origins = origins or [self._zero] * len(indices)
            for index, origin in zip(indices, self._with(origins, *others), strict=False):
                variable.set(origin, index)

    def send(self, value: int, target: int) -> None:
        """Pass origins to a phi or to a parameter."""
        if self._code.storage(target) in LOCAL:
            self._write(target, self._read(value))
        else:
            self.send_result(value, target)

    def send_result(self, value: int, target: int) -> None:
        if target in self._suspects and (origins := self.of(value)):
            self._variable(target, len(origins)).set_all(origins)

    def receive(self, target: int, label: int = 0) -> None:
        if target in self._suspects and self._code.storage(target) not in LOCAL:
            origins = self._variable(target, count := self._count(target)).get_all(count)
            breaks = [self._steering[label].get()] if label in self._steering else []
            self._origins[target] = self._with(origins, *self._ending[label], *breaks)

    def _steering_of(self, id_: int) -> Private:
        if id_ not in self._steering:
            self._steering[id_] = Private(self._build)
        return self._steering[id_]

    def _steer(self, id_: int, origin: Word) -> None:
        steering = self._steering_of(id_)
        steering.set(self._build.maximum([steering.get(), origin]))

    def before_call(self, function: int) -> None:
        if function in self._suspects:
            self._steering_of(function).set(0)

    def after_call(self, at: int) -> None:
        _, result, function, *values = self._code.instructions[at].args
        steering = [self._steering_of(function).get()] if function in self._suspects else []
        if steering and (count := self._count(result)):
            origins = self._variable(function, count).get_all(count)
            self._origins[result] = self._with(origins, *steering)
        conditions = self._inside[self._code.label_at[at]]
        for value, parameter in zip(values, self._code.functions[function].parameters, strict=True):
            if self._code.storage(value) in LOCAL:
                origins = self._read(parameter) or self._read(value)
                self._write(value, origins, *steering, *conditions)

    def branch(self, at: int) -> None:
        code, flow, label = self._code, self._flow, self._code.label_at[at]
        origin, function = self.any_of(code.instructions[at].args[:1]), code.function_at[at].id
        if self._suspects and code.instructions[at].op == Op.Switch and flow.selection(label):
            self._steering_of(flow.merge_label(label)).set(0)  # for any `break` inside
        if origin.known == 0:
            return
        header = flow.enclosing(label)
        if header == label:
            self._ending[flow.merge_label(label)].append(origin)
            for each in flow.selection(label) or ():
                self._inside[each].append(origin)
        elif header:
            self._steer(flow.merge_label(header), origin)
        elif function != code.entry and flow.is_pure(function):
            self._steer(function, origin)
        else:
            self._used(at, origin)
        inside = (flow.selection(header) if header else None) or ()
        stored = {args[0] for each in inside for op, args in code.in_block(each) if op == Op.Store}
        # A variable depends on the condition even where the branch that sets it is not taken.
        for pointer in sorted(stored):
            if code.path(pointer)[0] == pointer:
                self._write(pointer, self._read(pointer), origin)

    def follow(self, at: int) -> None:
        """Write the origins for any instruction that touches only an invocation's own values."""
        op, args = instruction = self._code.instructions[at]
        if op == Op.Store:
            conditions = self._inside[self._code.label_at[at]]
            self._write(args[0], self._origins.get(args[1], []), self.any_of(args[:1]), *conditions)
        elif op == Op.Load and args[1] in self._suspects:
            self.loaded(args[1], self._read(args[2]) or self.of(args[1]), args[2])
        elif any(id_ in self._origins for id_ in inputs(instruction)):
            origins = self._computed(instruction)
            if len(origins) == self._count(args[1]):  # unless it is of a cooperative matrix
                self._origins[args[1]] = origins

    def _computed(self, instruction: Instruction) -> Origins:
        build, (op, args), operands = self._build, instruction, inputs(instruction)
        if op in (Op.CompositeConstruct, Op.CopyObject, Op.CopyLogical):
            return [word for id_ in operands for word in self.of(id_)]
        if op == Op.CompositeExtract:
            return self.of(args[2])[scalar_range(self._type(args[2]), args[3:])]
        if op == Op.CompositeInsert:
            origins = self.of(args[3]).copy()
            origins[scalar_range(self._type(args[3]), args[4:])] = self.of(args[2])
            return origins
        if op == Op.VectorShuffle:
            both = dict(enumerate(self.of(args[2]) + self.of(args[3])))
            return [both.get(index, self._zero) for index in args[4:]]
        if op == Op.VectorExtractDynamic:
            chosen = build.pick(self.of(args[2]), build.index(args[3]))
            return self._with([chosen], self.any_of(args[3:]))
        if op == Op.Select:
            return self._selected(*args[2:])
        if op in _EXCHANGES:
            moved = (self._across(op, args[2], each, *args[4:]) for each in self.of(args[3]))
            return self._with(list(moved), self.any_of(args[4:]))
        if op in GROUP_REDUCTIONS:
            largest, lanes = Op.GroupNonUniformUMax, self.of(args[4])
            return [self._across(largest, *args[2:4], each, *args[5:]) for each in lanes]
        count = self._count(args[1])
        if op in _ABSORBING and count and self._type(args[1]).size == 4 * count:
            return self._absorbed(op, *operands)
        is_mixing = op in (*_MIXING, *CHAINS) or (op == Op.ExtInst and args[3] in _MIXING_FUNCTIONS)
        alike = [id_ for id_ in operands if not is_mixing and self._count(id_) == count]
        rest = self.any_of([id_ for id_ in operands if id_ not in alike])
        lanes_of = [self.of(id_) for id_ in alike]
        return [build.maximum([rest, *(each[n] for each in lanes_of)]) for n in range(count)]

    def _across(self, op: int, *operands: Word | int) -> Word:
        ids = (each.id if isinstance(each, Word) else each for each in operands)
        return Word(self._build, self._build.value(op, self._build.uint, *ids))

    def _selected(self, condition: int, a: int, b: int) -> Origins:
        build = self._build
        flags, own = [condition], self.of(condition)
        if isinstance(type_ := self._type(condition), Vector):
            lanes = range(type_.count)
            flags = [build.value(Op.CompositeExtract, build.bool, condition, n) for n in lanes]
        return [
            build.maximum([Flag(build, flags[n % len(flags)]).choose(x, y), own[n % len(own)]])
            for n, (x, y) in enumerate(zip(self.of(a), self.of(b), strict=True))
        ]

    def _absorbed(self, op: int, a: int, b: int) -> Origins:
        """A 0 in a product or an `and`, or a true in an `or`, hides the other operand."""
        build, kept = self._build, []
        for one, other in (a, b), (b, a):
            origins = self.of(one)
            if one in self._origins and isinstance(self._type(other), (Scalar, Vector)):
                lanes = zip(origins, build.words(other), self.of(other), strict=True)
                origins = [
                    (Word(build, value).equals(int(op == Op.LogicalOr)) & own.equals(0)).choose(
                        0, origin
                    )
                    for origin, value, own in lanes
                ]
            kept.append(origins)
        return [build.maximum(pair) for pair in zip(*kept, strict=True)]
