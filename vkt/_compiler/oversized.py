"""Workgroups past the fixed limit of slangpy's glslang, which is beyond every device's.

Such a shader still compiles, so that the device refuses it with the true figure, as it does
where glslang is a program. Each size is clamped, and travels in a specialization constant.
"""

from __future__ import annotations

import re

from .opcodes import Decoration, Op
from .reflection import LOCAL_SIZE, WORKGROUP_SIZE
from .spirv import Instruction, Module

_LIMIT = 9999
_FIRST_ID = 2040  # glslang takes ids below 2047
_LAYOUT = re.compile(r"\blayout\s*\(([^;#]*?\blocal_size_[xyz]\b[^;#]*?)\)\s*in\s*;")
_SIZE = re.compile(r"\blocal_size_([xyz])\s*=(.*?)(?=,\s*local_size_|\Z)", re.DOTALL)


def clamped(source: str) -> str:
    """Lines keep their numbers."""

    def layout(match: re.Match[str]) -> str:
        qualifiers = _SIZE.sub(rf"local_size_\1 = min(uint(\2), {_LIMIT}u)", match[1])
        constants = (
            f"layout(constant_id = {_FIRST_ID + 'xyz'.index(axis)}) "
            f"const uint vkt_size_{axis} = uint({' '.join(size.split())});"
            for axis, size in _SIZE.findall(match[1])
        )
        return match[0].replace(match[1], qualifiers) + "".join(constants)

    return _LAYOUT.sub(layout, source)


def restored(spirv: bytes) -> bytes:
    """Give the SPIR-V of a `clamped` source the sizes that were written."""
    module = Module(spirv)
    sizes, dropped = {}, {(Decoration.BuiltIn, WORKGROUP_SIZE)}
    for _, id_, value, *_ in module.all(Op.SpecConstant):
        if (number := module.decorations(id_).get(Decoration.SpecId, 0)) >= _FIRST_ID:
            sizes[number - _FIRST_ID] = value
            dropped.add((Decoration.SpecId, number))
    code = []
    for op, args in module.code:
        if op == Op.ExecutionMode and args[1] == LOCAL_SIZE:
            args = (*args[:2], *(sizes.get(axis, size) for axis, size in enumerate(args[2:])))
        if op != Op.Decorate or args[1:] not in dropped:
            code.append(Instruction(op, args))
    return module.with_code(code)
