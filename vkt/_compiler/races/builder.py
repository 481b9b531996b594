"""Writes SPIR-V from Python's operators, on 32-bit unsigned words."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from inspect import signature
from typing import TypeAlias

from ..constants import Number
from ..editor import Editor
from ..opcodes import Op, StorageClass
from ..report_buffer import ALIGNED, Writer
from ..spirv import Module

Operand: TypeAlias = "Word | int"

WORKGROUP, SUBGROUP = 2, 3  # scopes
GOLDEN = 0x9E3779B1  # a product with it keeps close values apart in its high bits
_ORDER_BUFFERS = 0x8 | 0x40  # the semantics AcquireRelease and UniformMemory
DONT_UNROLL = 2  # of LoopControl


def _arithmetic(
    op: Op, fold: Callable[[int, int], int], neutral: int | None = None
) -> Callable[[Word, Operand], Word]:
    def method(self: Word, other: Operand) -> Word:
        build, other = self.build, self.build.word(other)
        if other.known is not None and self.known is not None:
            return build.word(fold(self.known, other.known))
        if other.known is not None and other.known == neutral:
            return self
        if self.known == 0 and op in (Op.IAdd, Op.BitwiseOr):
            return other
        return Word(build, build.value(op, build.uint, self.id, other.id))

    return method


def _comparison(op: Op) -> Callable[[Word, Operand], Flag]:
    def method(self: Word, other: Operand) -> Flag:
        build = self.build
        return Flag(build, build.value(op, build.bool, self.id, build.word(other).id))

    return method


class Word:
    """A uint in the shader. Arithmetic on constants is done here."""

    def __init__(self, build: Builder, id_: int, known: int | None = None) -> None:
        self.build, self.id, self.known = build, id_, known

    __add__ = _arithmetic(Op.IAdd, operator.add, 0)
    __sub__ = _arithmetic(Op.ISub, operator.sub, 0)
    __mul__ = _arithmetic(Op.IMul, operator.mul, 1)
    __floordiv__ = _arithmetic(Op.UDiv, operator.floordiv, 1)
    __mod__ = _arithmetic(Op.UMod, operator.mod)
    __and__ = _arithmetic(Op.BitwiseAnd, operator.and_)
    __or__ = _arithmetic(Op.BitwiseOr, operator.or_, 0)
    __xor__ = _arithmetic(Op.BitwiseXor, operator.xor, 0)
    __lshift__ = _arithmetic(Op.ShiftLeftLogical, operator.lshift, 0)
    __rshift__ = _arithmetic(Op.ShiftRightLogical, operator.rshift, 0)
    __lt__ = _comparison(Op.ULessThan)
    __ge__ = _comparison(Op.UGreaterThanEqual)
    equals = _comparison(Op.IEqual)
    differs = _comparison(Op.INotEqual)


class Flag:
    """A bool in the shader."""

    def __init__(self, build: Builder, id_: int) -> None:
        self.build, self.id = build, id_

    def _logical(self, op: Op, *others: Flag) -> Flag:
        operands = (each.id for each in (self, *others))
        return Flag(self.build, self.build.value(op, self.build.bool, *operands))

    def __and__(self, other: Flag) -> Flag:
        return self._logical(Op.LogicalAnd, other)

    def __or__(self, other: Flag) -> Flag:
        return self._logical(Op.LogicalOr, other)

    def __invert__(self) -> Flag:
        return self._logical(Op.LogicalNot)

    def choose(self, if_true: Operand, if_false: Operand) -> Word:
        build = self.build
        a, b = build.word(if_true), build.word(if_false)
        return a if a.id == b.id else Word(build, build.select(self.id, a.id, b.id))


class Private:
    """Some words of each invocation's own, which start as 0."""

    def __init__(self, build: Builder, count: int = 1) -> None:
        self._build, self._is_array, type_ = build, count > 1, build.uint
        if self._is_array:
            type_ = build.type(Op.TypeArray, type_, build.number(count))
        self._id = build.private(type_)

    def _pointer(self, index: Operand) -> int:
        build = self._build
        if not self._is_array:
            return self._id
        type_ = build.type(Op.TypePointer, StorageClass.Private, build.uint)
        return build.value(Op.AccessChain, type_, self._id, build.word(index).id)

    def get(self, index: Operand = 0) -> Word:
        return Word(self._build, self._build.value(Op.Load, self._build.uint, self._pointer(index)))

    def set(self, value: Operand, index: Operand = 0) -> None:
        self._build.do(Op.Store, self._pointer(index), self._build.word(value).id)

    def get_all(self, count: int) -> list[Word]:
        return [self.get(index) for index in range(count)]

    def set_all(self, values: Iterable[Operand]) -> None:
        for index, value in enumerate(values):
            self.set(value, index)


class Memory:
    """A buffer of words. All but `constant` are relaxed atomics, which other invocations see."""

    def __init__(self, build: Builder, address: int | None = None) -> None:
        self._build, self._address = build, address

    def _pointer(self, at: Operand) -> int:
        return self._build.writer.pointer(self._build.word(at).id, self._address)

    def _atomic(self, op: Op, at: Operand, *operands: Operand) -> Word:
        build = self._build
        ids = (build.word(each).id for each in (0, *operands))
        return Word(build, build.value(op, build.uint, self._pointer(at), build.writer.scope, *ids))

    def constant(self, at: Operand) -> Word:
        build = self._build
        return Word(build, build.value(Op.Load, build.uint, self._pointer(at), ALIGNED, 4))

    def load(self, at: Operand) -> Word:
        return self._atomic(Op.AtomicLoad, at)

    def store(self, at: Operand, value: Operand) -> None:
        build = self._build
        relaxed = build.writer.scope, build.number(0)
        build.do(Op.AtomicStore, self._pointer(at), *relaxed, build.word(value).id)

    def add(self, at: Operand, value: Operand) -> Word:
        return self._atomic(Op.AtomicIAdd, at, value)

    def maximum(self, at: Operand, value: Operand) -> Word:
        return self._atomic(Op.AtomicUMax, at, value)

    def set_bits(self, at: Operand, value: Operand) -> Word:
        return self._atomic(Op.AtomicOr, at, value)

    def exchange(self, at: Operand, value: Operand) -> Word:
        return self._atomic(Op.AtomicExchange, at, value)

    def compare_exchange(self, at: Operand, expected: Operand, value: Operand) -> Word:
        return self._atomic(Op.AtomicCompareExchange, at, 0, value, expected)


class Builder(Editor):
    """Whatever branches goes into a function of its own, so the shader's blocks stay whole."""

    def __init__(
        self, module: Module, spec: Mapping[int, Number], address: int, *, fences: bool
    ) -> None:
        super().__init__(module, spec)
        self._fences = fences
        self.writer = Writer(self, address)
        self.reports = Memory(self)
        self._functions: dict[tuple[object, ...], int] = {}
        self._unwritten: list[tuple[int, Callable[..., Word | None], tuple[object, ...]]] = []

    def word(self, value: Operand) -> Word:
        if isinstance(value, Word):
            return value
        return Word(self, self.number(value % 2**32), value % 2**32)

    def index(self, id_: int) -> Word:
        """Return one of the shader's integers as a word."""
        if id_ in self.declared.literals:
            return self.word(self.declared.integer(id_))
        return Word(self, self.words(id_)[0])

    def input(self, built_in: int, count: int = 1) -> list[Word]:
        return [Word(self, id_) for id_ in self.built_in(built_in, count)]

    def minimum(self, a: Word, b: Operand) -> Word:
        b = self.word(b)
        if a.known is not None and b.known is not None:
            return self.word(min(a.known, b.known))
        # Not UMin or UMax, with which spirv-opt, and so SwiftShader, froze the clock in a loop.
        return (a < b).choose(a, b)

    def maximum(self, words: Iterable[Word]) -> Word:
        distinct = {word.id: word for word in words if word.known != 0}
        result, *others = distinct.values() or [self.word(0)]
        for other in others:
            result = (result < other).choose(other, result)
        return result

    def hashed(self, words: Iterable[Word]) -> Word:
        return reduce(lambda total, word: (total ^ total >> 15) * GOLDEN + word, words)

    def pick(self, words: Iterable[Word], index: Word) -> Word:
        chosen = self.word(0)
        for number, word in enumerate(words):
            chosen = index.equals(number).choose(word, chosen)
        return chosen

    def fence(self, scope: int | None = None) -> None:
        """Order the accesses to shadow memory, by default for the whole device."""
        if self._fences:
            scope_id = self.number(scope) if scope else self.writer.scope
            self.do(Op.MemoryBarrier, scope_id, self.number(_ORDER_BUFFERS))

    def barrier(self, scope: int = WORKGROUP) -> None:
        self.do(Op.ControlBarrier, *map(self.number, (scope, scope, _ORDER_BUFFERS)))

    @contextmanager
    def when(self, condition: Flag) -> Iterator[None]:
        then, after = self.new_id(), self.new_id()
        self.do(Op.SelectionMerge, after, 0)
        self.do(Op.BranchConditional, condition.id, then, after)
        self.do(Op.Label, then)
        yield
        self.do(Op.Branch, after)
        self.do(Op.Label, after)

    @contextmanager
    def loop(self) -> Iterator[Callable[[Flag], None]]:
        """Repeat a block. It is given a function that leaves the loop on a condition."""
        header, body, again, after = (self.new_id() for _ in range(4))

        def leave_if(condition: Flag) -> None:
            self.do(Op.BranchConditional, condition.id, after, rest := self.new_id())
            self.do(Op.Label, rest)

        self.do(Op.Branch, header)
        self.do(Op.Label, header)
        self.do(Op.LoopMerge, after, again, DONT_UNROLL)
        self.do(Op.Branch, body)
        self.do(Op.Label, body)
        yield leave_if
        for target, label in (again, again), (header, after):
            self.do(Op.Branch, target)
            self.do(Op.Label, label)

    @contextmanager
    def count(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Word]:
        counter = Private(self)
        counter.set(start)
        with self.loop() as leave_if:
            leave_if((index := counter.get()) >= stop)
            yield index
            counter.set(index + step)

    def call(
        self,
        write: Callable[..., Word | None],
        *args: Operand,
        of: object = None,
        last: bool = False,
    ) -> Word:
        """Call the function of words that `write` writes. It is written once for each `of`.

        That happens at the end, when all that depends on the whole shader is known. One function
        may be the `last` of all.
        """
        fixed = () if of is None else (of,)
        if (key := (write, *fixed)) not in self._functions:
            self._functions[key] = self.new_id()
            self._unwritten.insert(
                0 if last else len(self._unwritten), (self._functions[key], write, fixed)
            )
        ids = [self.word(each).id for each in args]
        return Word(self, self.value(Op.FunctionCall, self.uint, self._functions[key], *ids))

    def finish(self) -> bytes:
        while self._unwritten:
            id_, write, fixed = self._unwritten.pop()
            types = [self.uint] * (len(signature(write).parameters) - len(fixed))
            self.do(Op.Function, self.uint, id_, 0, self.type(Op.TypeFunction, self.uint, *types))
            parameters = [Word(self, self.value(Op.FunctionParameter, each)) for each in types]
            self.do(Op.Label, self.new_id())
            self.do(Op.ReturnValue, self.word(write(*fixed, *parameters) or 0).id)
            self.do(Op.FunctionEnd)
        return super().finish()
