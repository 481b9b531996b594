"""Rewrites a shader so that its printf calls, and its accesses out of range, reach the host."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._errors import CompileError
from .bounds import Bound, BoundsChecks, Check, is_atomic
from .editor import Editor
from .opcodes import Op
from .printf import Format, formats
from .reflection import COMPUTE
from .report_buffer import MAX_FAULT_WORDS, FirstFault, Writer
from .shaders import without_debug_info
from .sources import at_line
from .spirv import Instruction, Module, reading
from .types import Reference, Scalar, Type, parts

# A printf whose format starts with this is a fault. It lets GLSL check what SPIR-V cannot see.
FAULT_PREFIX = "IndexError: "

_UNROLL = 1  # of LoopControl
_WRITES = (Op.Store, Op.AtomicStore, Op.CopyMemory, Op.ImageWrite)


class Site(NamedTuple):
    """A location in a shader that writes records."""

    message: Format | Bound | None  # None for the race checker and the guard on loops
    location: tuple[str, int] | None

    @property
    def is_fault(self) -> bool:
        return not isinstance(self.message, Format) or self.message.text.startswith(FAULT_PREFIX)


def instrument(
    spirv: bytes,
    texts: Mapping[str, str],
    address: int,
    first_site: int,
    *,
    check_bounds: bool,
    unroll: bool = True,
    always_ends: bool = False,
) -> tuple[bytes, list[Site]]:
    """Return a module that reports to the buffer at `address`, and its sites in order.

    Without `unroll`, no loop asks to be unrolled, which would multiply the checks to compile.
    Unless each invocation `always_ends`, faults are reported before each barrier too: lavapipe
    stops those that wait at one which the others skip.
    """
    with reading():
        module = Module(spirv)
        for at, (op, args) in enumerate(module.code):
            if op == Op.LoopMerge and not unroll:
                module.code[at] = Instruction(op, (*args[:2], args[2] & ~_UNROLL, *args[3:]))
        rewriter = _Rewriter(module, texts, address, first_site, check_bounds)
        return without_printf(rewriter.run(always_ends)), rewriter.sites


def without_printf(spirv: bytes) -> bytes:
    return without_debug_info(Module(spirv))


class _Rewriter:
    """A guarded access gets a block of its own, so each of the old blocks becomes several."""

    def __init__(
        self, module: Module, texts: Mapping[str, str], address: int, first_site: int, bounds: bool
    ) -> None:
        self.sites: list[Site] = []
        self._texts, self._first_site = texts, first_site
        self._formats = formats(module, texts)
        self._edit = Editor(module)
        self._writer = Writer(self._edit, address)
        self._fault = FirstFault(self._edit, self._writer)
        self._bounds = BoundsChecks(self._edit) if bounds else None
        self._location: tuple[str, int] | None = None
        self._ends: dict[int, int] = {}  # for each old block, the last of its new ones
        self._sampled: dict[int, tuple[int, tuple[int, ...]]] = {}  # OpSampledImage and its block

    def run(self, always_ends: bool) -> bytes:
        edit, first_new_id = self._edit, self._edit.module.bound
        code = list(edit.module.located())
        code = code[[op for (op, _), _ in code].index(Op.Function) :]
        if self._bounds:
            code = _with_bare_loop_headers(edit, code)
        entries = {args[1] for args in edit.module.all(Op.EntryPoint) if args[0] == COMPUTE}
        stops = () if always_ends else (Op.ControlBarrier,)
        function, block, phis, exits = 0, 0, [], []
        for instruction, self._location in code:
            op, args = instruction
            if op == Op.Function:
                function = args[1]
            elif op in stops or (op == Op.Return and function in entries):
                exits.append(len(edit.body))
            elif op == Op.Phi:
                phis.append(len(edit.body))
            elif op == Op.Label and args[0] < first_new_id:
                block = args[0]
            if op == Op.ExtInst and args[1] in self._formats:
                self._printf(self._formats[args[1]], args[5:])
            elif self._bounds:
                self._guard(*self._bounds.check(self._rematerialize_sampled_image(instruction)))
            else:
                edit.do(op, *args)
            self._ends[block] = edit.label
        for at in phis:
            operands = list(edit.body[at].args)
            operands[3::2] = [self._ends[parent] for parent in operands[3::2]]
            edit.body[at] = Instruction(Op.Phi, tuple(operands))
        self._fault.report_at(exits)
        return edit.finish()

    def _site(self, message: Format | Bound) -> int:
        self.sites.append(Site(message, self._location))
        return self._first_site + len(self.sites) - 1

    def _printf(self, format_: Format, values: Sequence[int]) -> None:
        words = [word for value in values for word in self._edit.words(value)]
        site = self._site(format_)
        if not self.sites[-1].is_fault:
            self._writer.log(site, words)
        elif len(words) <= MAX_FAULT_WORDS:
            self._fault.note(site, words)
        else:
            problem = f"an IndexError takes at most {4 * MAX_FAULT_WORDS} bytes of values"
            raise CompileError(at_line(self._texts, self._location, problem))

    def _rematerialize_sampled_image(self, instruction: Instruction) -> Instruction:
        """An OpSampledImage must be in the block that uses it, so it may need repeating."""
        edit, (op, args) = self._edit, instruction
        if op == Op.SampledImage:
            self._sampled[args[1]] = edit.label, args
        elif Op.ImageSampleImplicitLod <= op <= Op.ImageQueryLod and args[2] in self._sampled:
            label, (type_, _, *operands) = self._sampled[args[2]]
            if label != edit.label:
                again = edit.value(Op.SampledImage, type_, *operands)
                return Instruction(op, (*args[:2], again, *args[3:]))
        return instruction

    def _guard(self, instruction: Instruction, checks: Sequence[Check]) -> None:
        """Where a check fails: report it, skip a write, and give zero for a read."""
        edit, (op, args) = self._edit, instruction
        if not checks:
            edit.do(op, *args)
            return
        is_read = op in (Op.Load, Op.ImageRead) or (is_atomic(op) and op not in _WRITES)
        is_read = is_read and _has_zero(edit.declared.types.get(args[0]))
        passed = edit.all([check.passed for check in checks])
        good, bad, after = edit.new_id(), edit.new_id(), edit.new_id()
        edit.do(Op.SelectionMerge, after, 0)
        edit.do(Op.BranchConditional, passed, good, bad)
        edit.do(Op.Label, good)
        if is_read:
            result = edit.value(op, args[0], *args[2:])
        elif op in _WRITES:
            edit.do(op, *args)
        edit.do(Op.Branch, after)
        edit.do(Op.Label, bad)
        for check in checks:
            self._fault.note(self._site(check.bound), check.words, unless=check.passed)
        edit.do(Op.Branch, after)
        edit.do(Op.Label, after)
        if is_read:
            edit.do(Op.Phi, *args[:2], result, good, edit.constant(Op.ConstantNull, args[0]), bad)
        elif op not in _WRITES:
            edit.do(op, *args)  # with the index 0


def _has_zero(type_: Type | None) -> bool:
    """Images and addresses have none, and narrow types may be allowed only in memory."""
    if isinstance(type_, Scalar):
        return type_.size >= 4
    if type_ is None or isinstance(type_, Reference) or not type_.size:
        return False
    return all(map(_has_zero, parts(type_)))


_Located = tuple[Instruction, "tuple[str, int] | None"]


def _with_bare_loop_headers(edit: Editor, code: list[_Located]) -> list[_Located]:
    """Move the work of each loop's header, which cannot be split, to a block after it."""
    result: list[_Located] = []
    start = 0  # of the current block's work
    for (op, args), location in code:
        if op == Op.Label:
            header = args[0]
        if op == Op.LoopMerge and any(i.op not in (Op.Line, Op.NoLine) for i, _ in result[start:]):
            work = edit.new_id()
            merge, resume, *rest = args
            loop = Instruction(op, (merge, work if resume == header else resume, *rest))
            opening = loop, Instruction(Op.Branch, (work,)), Instruction(Op.Label, (work,))
            result[start:start] = [(instruction, None) for instruction in opening]
            continue
        result.append((Instruction(op, args), location))
        if op in (Op.Label, Op.Phi):
            start = len(result)
    return result
