"""Adds SPIR-V's execution modes for floats, of which glslang keeps only one width each."""

from __future__ import annotations

from array import array
from enum import IntEnum
from typing import TypeAlias

from .opcodes import Op


class FloatMode(IntEnum):
    """Unless told, a compiler may assume that there is no -0.0, infinity, NaN or subnormal."""

    DenormPreserve = 4459
    SignedZeroInfNanPreserve = 4461
    RoundingModeRTE = 4462


FloatModes: TypeAlias = tuple[tuple[FloatMode, int], ...]  # each with a width in bits

_TO_CAPABILITY = 5  # from a mode's number to that of the capability with its name
_HEADER = 5  # words


def with_float_modes(spirv: bytes, modes: FloatModes) -> bytes:
    """Read only as far as the entry point, since each new pipeline comes through here."""
    words, at = array("I", spirv), _HEADER
    while words[at] & 0xFFFF != Op.EntryPoint:
        at += words[at] >> 16
    entry, after = words[at + 2], at + (words[at] >> 16)
    for mode, width in modes:
        words[after:after] = array("I", [4 << 16 | Op.ExecutionMode, entry, mode, width])
    for mode in sorted({mode for mode, _ in modes}):
        words[_HEADER:_HEADER] = array("I", [2 << 16 | Op.Capability, mode + _TO_CAPABILITY])
    return words.tobytes()
