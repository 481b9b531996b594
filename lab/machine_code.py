"""Reads the listings of Mesa's compilers for AMD (ACO) and NVIDIA (NAK), and counts in them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

_LABEL = re.compile(r"(BB\d+):|block\S* \d+ (L\d+)")
_JUMP = re.compile(r"\b(?:s_c?branch\w*|bra) .*?\b(BB\d+|L\d+)\b")

# Opcodes, as patterns. Those for both vendors name AMD's first.
VECTOR = r"v_\w+"
MULTIPLY_ADD = r"v_(pk_|dual_)?(fmac?|mac|mad|fma_mix)_f(16|32)\w*|v_dot2c?_f32_f16\w*"
QUARTER_RATE = r"v_(exp|log|rcp|rsq|sqrt|sin|cos)_\w+|v_mul_(lo|hi)_[iu]32|v_mad_[iu]64_\w+"
MATRIX = r"v_wmma_\w+|hmma.*"
BARRIER = r"s_barrier(_signal)?|bar\.sync"
LOAD = r"global_load_\w+"
WIDE_LOAD = r"global_load_(dwordx4|b128)"
SHARED = r"ds_(read|write|load|store)\w*"


class Instruction(NamedTuple):
    opcode: str
    text: str


@dataclass(frozen=True)
class Code:
    """Instructions in the order of the listing, with the index that each label marks."""

    instructions: list[Instruction]
    labels: dict[str, int]

    @classmethod
    def parse(cls, listing: str) -> Code:
        instructions, labels = [], {}
        for line in listing.splitlines():
            if label := _LABEL.match(line):
                labels[label[1] or label[2]] = len(instructions)
            elif ";" in line or "//" in line:
                text = re.split(";|//", line)[0].strip()
                words = re.sub(r"^@\S+|^.*? = ", "", text).split()
                instructions += [Instruction(words[0], text)] if words else []
        return cls(instructions, labels)

    def __len__(self) -> int:
        return len(self.instructions)

    def count(self, pattern: str) -> int:
        return sum(bool(re.fullmatch(pattern, each.opcode)) for each in self.instructions)

    @property
    def issue_slots(self) -> int:
        """The vector instructions, of which a transcendental or a 32-bit product takes four."""
        return self.count(VECTOR) + 3 * self.count(QUARTER_RATE)

    def loops(self) -> list[Code]:
        """Return each loop's body, from a label to the last jump back to it."""
        ends = {}
        for end, each in enumerate(self.instructions):
            if (jump := _JUMP.search(each.text)) and self.labels[jump[1]] <= end:
                ends[self.labels[jump[1]]] = end + 1
        return [self._part(start, end) for start, end in ends.items()]

    def main_loop(self, pattern: str = MULTIPLY_ADD) -> Code:
        """Return the shortest of the loops that have the most of some instructions."""
        return max(self.loops(), key=lambda loop: (loop.count(pattern), -len(loop)))

    def _part(self, start: int, end: int) -> Code:
        labels = {name: at - start if start <= at else end for name, at in self.labels.items()}
        return Code(self.instructions[start:end], labels)
