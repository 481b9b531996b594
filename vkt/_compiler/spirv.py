"""SPIR-V as a list of instructions: reading it, and writing it back."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

from .._errors import CompileError
from .opcodes import Op

_MAGIC = 0x07230203
_BYTE_ORDERS = {struct.pack(order + "I", _MAGIC): order for order in "<>"}
_MAX_IDS = 4_194_303  # the specification's universal limit


class Instruction(NamedTuple):
    op: int
    args: tuple[int, ...]  # all operands, the result's type and id among them


class Module:
    """A module's instructions, with an index of its names and decorations."""

    def __init__(self, data: bytes, *, functions: bool = True) -> None:
        """Without `functions` it reads only the declarations, which is much quicker."""
        if not is_spirv(data):
            raise CompileError(
                "this is not SPIR-V, which starts with the number 0x07230203; "
                "pass GLSL as a str, and a file as a pathlib.Path"
            )
        with reading():
            if len(data) % 4 or len(data) < 20:
                raise ValueError(f"{len(data)} bytes are not a header and whole words")
            words = struct.unpack(f"{_BYTE_ORDERS[data[:4]]}{len(data) // 4}I", data)
            self.header = words[:3]
            self.version = words[1] >> 16, words[1] >> 8 & 255
            self.bound: int = words[3]
            if self.version[0] != 1 or not 0 < self.bound <= _MAX_IDS:
                raise ValueError("its header has no valid version and number of ids")
            code = _instructions(words)
            self.code = list(code if functions else takewhile(lambda i: i.op != Op.Function, code))
            self._index()

    def _index(self) -> None:
        self.strings: dict[int, str] = {}
        self.imports: dict[int, str] = {}
        # The keys of these two are (id,) or (id, member).
        self.names: dict[tuple[int, ...], str] = {}
        self._decorations: dict[tuple[int, ...], dict[int, int]] = {}
        for op, args in self.code:
            if op in (Op.String, Op.ExtInstImport):
                (self.strings if op == Op.String else self.imports)[args[0]] = text_of(args[1:])
            elif op in (Op.Name, Op.MemberName):
                split = 1 if op == Op.Name else 2
                self.names[args[:split]] = text_of(args[split:])
            elif op in (Op.Decorate, Op.MemberDecorate):
                split = 1 if op == Op.Decorate else 2
                decoration, value = (*args[split:], 0)[:2]
                self._decorations.setdefault(args[:split], {})[decoration] = value
            elif op in (Op.GroupDecorate, Op.GroupMemberDecorate):
                step = 1 if op == Op.GroupDecorate else 2
                for at in range(1, len(args), step):
                    found = self._decorations.setdefault(args[at : at + step], {})
                    found.update(self.decorations(args[0]))

    def decorations(self, *target: int) -> dict[int, int]:
        """Return the first operand, or 0, of each decoration of an id or of one of its members."""
        return self._decorations.get(target, {})

    def name(self, *target: int) -> str:
        return self.names.get(target, "")

    @property
    def head(self) -> list[Instruction]:
        """All that comes before the functions."""
        return list(takewhile(lambda each: each.op != Op.Function, self.code))

    def all(self, op: Op) -> list[tuple[int, ...]]:
        return [instruction.args for instruction in self.code if instruction.op == op]

    def located(self) -> Iterator[tuple[Instruction, tuple[str, int] | None]]:
        """Go through the instructions, each with its file and line if the module tells."""
        location = None
        for instruction in self.code:
            if instruction.op == Op.Line:
                location = self.strings[instruction.args[0]], instruction.args[1]
            elif instruction.op in (Op.NoLine, Op.FunctionEnd):
                location = None
            yield instruction, location

    def with_code(self, code: Sequence[Instruction]) -> bytes:
        """Return a little-endian module of other instructions."""
        words = [*self.header, self.bound, 0]
        for op, args in code:
            words += ((len(args) + 1) << 16 | op, *args)
        return struct.pack(f"<{len(words)}I", *words)


def is_spirv(data: bytes) -> bool:
    return data[:4] in _BYTE_ORDERS


def _instructions(words: tuple[int, ...]) -> Iterator[Instruction]:
    at = 5
    while at < len(words):
        length, op = divmod(words[at], 1 << 16)
        if not 0 < length <= len(words) - at:
            raise ValueError(f"the instruction at byte {4 * at} has a length that does not fit")
        yield Instruction(op, words[at + 1 : at + length])
        at += length


def text_of(words: Sequence[int]) -> str:
    """Return the string that these operands start with."""
    text, end, _ = struct.pack(f"<{len(words)}I", *words).partition(b"\0")
    if not end:
        raise ValueError("a string has no end")
    return text.decode(errors="replace")


def words_of(text: str) -> tuple[int, ...]:
    data = text.encode(errors="replace")
    count = len(data) // 4 + 1
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


@contextmanager
def reading() -> Iterator[None]:
    """Make a CompileError of an operand or an id that is missing, or is of the wrong kind."""
    try:
        yield
    except (LookupError, ValueError, struct.error) as error:
        if isinstance(error, KeyError):
            cause = f"the number {error} stands for nothing that can be used there"
        elif isinstance(error, IndexError) or "values to unpack" in str(error):
            cause = "an instruction has the wrong operands"
        else:
            cause = str(error)
        raise CompileError(f"the SPIR-V is truncated or damaged: {cause}") from None
