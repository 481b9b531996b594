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

_GROUP_NON_UNIFORM = 61  # the capability
_SUBGROUP_LOCAL_INVOCATION_ID = 41  # of BuiltIn


@lru_cache(64)
def with_masked_loads(spirv: bytes) -> bytes:
    module = Module(spirv)
    with reading():
        edit = Editor(module)
        edit.declare(Op.Capability, _GROUP_NON_UNIFORM)
        for op, args in module.code[len(module.head) :]:
            is_read = op in (Op.Load, Op.CompositeExtract)
            if is_read and isinstance(edit.declared.types.get(args[0]), Reference):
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
