"""Format strings: checked against a call's arguments, and filled in from the words it recorded."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._errors import CompileError
from .constants import Number, from_words
from .declarations import Declarations
from .opcodes import Op
from .sources import at_line
from .spirv import Instruction, Module
from .types import Opaque, Scalar, Type, Vector

INSTRUCTION_SET = "NonSemantic.DebugPrintf"
MAX_WORDS = 255  # of one call's arguments

_FIELD = re.compile(
    r"%(?P<style>[-+ #0]*\d{0,3}(?:\.\d{0,3})?)(?:v(?P<count>[234]))?(?:ll?|hh?)?(?P<letter>.?)",
    re.DOTALL,
)
_INTEGERS, _FLOATS = "diuoxX", "fFeEgGaA"


class _Field(NamedTuple):
    before: str
    style: str
    letter: str
    scalar: Scalar
    lanes: int

    def show(self, words: Iterator[int]) -> str:
        values = (self._read(words) for _ in range(self.lanes))
        return self.before + ", ".join(map(self._show, values))

    def _read(self, words: Iterator[int]) -> Number:
        bits = [next(words) for _ in range(words_in(self.scalar))]
        is_half = self.scalar.dtype == "f2"  # it comes widened
        return from_words(Scalar(np.dtype("f4")) if is_half else self.scalar, bits)

    def _show(self, value: Number) -> str:
        if self.letter in "aA":
            text = re.sub(r"\.?0*p", "p", float(value).hex())
            return text.upper() if self.letter == "A" else text
        if self.letter in "uoxX":
            value %= 1 << 8 * self.scalar.size
        return f"%{self.style}{self.letter}" % value


def words_in(scalar: Scalar) -> int:
    return 2 if scalar.size == 8 else 1


class Format:
    """Raises ValueError if the arguments do not suit the string."""

    def __init__(self, text: str, arguments: Sequence[Type]) -> None:
        self.text = text
        self._fields: list[_Field] = []
        wanted = sum(match[0] != "%%" for match in _FIELD.finditer(text))
        before, at = "", 0
        for match in _FIELD.finditer(text):
            before, at = before + text[at : match.start()], match.end()
            if match[0] == "%%":
                before += "%"
                continue
            if not match["letter"] or match["letter"] not in _INTEGERS + _FLOATS:
                raise ValueError(
                    f"printf has no format {match[0]!r}; it has %d, %u, %x, %o, %f, %e, %g and %a, "
                    "%v4f and the like for vectors, and %% for a percent sign"
                )
            if len(self._fields) == len(arguments):
                break
            field = _field(before, match, len(self._fields) + 1, arguments[len(self._fields)])
            if field.scalar.size == 8 and text.startswith("ul", at - 1):
                at += 1  # the validation layers' spelling of %lu
            self._fields.append(field)
            before = ""
        if wanted != len(arguments):
            raise ValueError(
                f"printf's format takes {wanted} value{'s' * (wanted != 1)}, "
                f"but the call has {len(arguments)}"
            )
        self._end = (before + text[at:]).removesuffix("\n") + "\n"
        self.words = sum(field.lanes * words_in(field.scalar) for field in self._fields)
        if self.words > MAX_WORDS:
            raise ValueError(f"one printf takes at most {4 * MAX_WORDS} bytes of values")

    def show(self, words: Iterator[int]) -> str:
        """Take one call's words, and return its line."""
        return "".join([field.show(words) for field in self._fields]) + self._end


def _field(before: str, match: re.Match[str], number: int, type_: Type) -> _Field:
    scalar, count = (type_.scalar, type_.count) if isinstance(type_, Vector) else (type_, 1)
    problem = f"printf's value {number} has the type {type_}, which {match[0]} cannot show"
    if not isinstance(scalar, Scalar):
        raise ValueError(f"{problem}; pass scalars and vectors")
    is_float = scalar.dtype.kind == "f"
    if count != int(match["count"] or 1) or is_float != (match["letter"] in _FLOATS):
        letter = {"f": "f", "u": "u"}.get(scalar.dtype.kind, "d")
        raise ValueError(f"{problem}; use %{f'v{count}' * (count > 1)}{letter}")
    return _Field(before, match["style"], match["letter"], scalar, count)


def is_printf(module: Module, instruction: Instruction) -> bool:
    op, args = instruction
    return op == Op.ExtInst and module.imports.get(args[2]) == INSTRUCTION_SET


def value_types(module: Module, declared: Declarations) -> dict[int, int]:
    """Return the id of each value's type. An instruction that starts with a type has a result."""
    return {
        args[1]: args[0]
        for op, args in module.code
        if len(args) > 1 and args[0] in declared.types and op not in _NO_RESULT
    }


_NO_RESULT = {
    *range(Op.SourceContinued, Op.ExtInstImport + 1),
    *range(Op.MemoryModel, Op.TypeForwardPointer + 1),
    *range(Op.Decorate, Op.GroupMemberDecorate + 1),
    *(Op.ExecutionModeId, Op.ModuleProcessed, Op.DecorateId),
    *(Op.DecorateString, Op.MemberDecorateString),
}


def formats(module: Module, texts: Mapping[str, str]) -> dict[int, Format]:
    """Return the format of each call by the call's id. Call it within `reading`."""
    declared = Declarations(module, {})
    types, found = value_types(module, declared), {}
    for instruction, location in module.located():
        if is_printf(module, instruction):
            _, id_, _, _, string, *values = instruction.args
            if string not in module.strings:
                raise CompileError(at_line(texts, location, "printf starts with a format string"))
            try:
                found[id_] = Format(
                    module.strings[string],
                    [declared.types[types[v]] if v in types else Opaque("string") for v in values],
                )
            except ValueError as error:
                raise CompileError(at_line(texts, location, str(error))) from None
    return found
