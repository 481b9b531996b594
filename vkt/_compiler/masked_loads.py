"""Keeps a driver from following a reference where no invocation is active.

lavapipe loads from a uniform address even in a branch that is not taken, and in the pass that
leaves a loop. A correct shader then crashes on a null reference, or on whatever follows an array
of them. It does mask a load whose address may differ between lanes, so each reference is or-ed
with a zero that seems to.
"""

from __future__ import annotations

from functools import lru_cache

from .editor import NUM_WORKGROUPS, Editor
from .opcodes import Op
from .spirv import Module, reading
from .types import Reference

_READS, _CASTS = (Op.Load, Op.CompositeExtract), (Op.Bitcast, 120)  # the last is ConvertUToPtr
_GROUP_NON_UNIFORM = 61  # the capability
_SUBGROUP_LOCAL_INVOCATION_ID = 41  # of BuiltIn


@lru_cache(64)
def with_masked_loads(spirv: bytes, cast_to: tuple[int, ...] = ()) -> bytes:
    """`cast_to` are the ids of the types that the shader itself casts integers to point to."""
    module = Module(spirv)
    with reading():
        edit = Editor(module)
        edit.declare(Op.Capability, _GROUP_NON_UNIFORM)
        for op, args in module.code[len(module.head) :]:
            type_ = edit.declared.types.get(args[0]) if op in (*_READS, *_CASTS) else None
            if isinstance(type_, Reference) and (op in _READS or type_.pointee in cast_to):
                address = edit.value(Op.Bitcast, edit.uints(2), edit.value(op, args[0], *args[2:]))
                hidden = edit.value(Op.BitwiseOr, edit.uints(2), address, _varying_zeros(edit))
                edit.do(Op.Bitcast, *args[:2], hidden)
            else:
                edit.do(op, *args)
        return edit.finish()


def _varying_zeros(edit: Editor) -> int:
    never = edit.value(Op.IEqual, edit.bool, edit.built_in(NUM_WORKGROUPS)[2], edit.number(0))
    zero = edit.select(never, edit.built_in(_SUBGROUP_LOCAL_INVOCATION_ID, 1)[0], edit.number(0))
    return edit.value(Op.CompositeConstruct, edit.uints(2), zero, zero)
