"""Makes a shader report that a driver has cut its loops short.

Past its limit, such a driver ends every loop after one pass. So after `main` comes one more loop,
which needs a few. It is the only cost, however many loops the shader has.
"""

from __future__ import annotations

from .editor import NUM_WORKGROUPS, Editor
from .opcodes import Op
from .reflection import COMPUTE
from .report_buffer import Writer
from .spirv import Module

_DONT_UNROLL = 2  # of LoopControl
# Mesa may move the first addition out of the loop, so that one pass counts as two.
_PASSES = 4


def has_loops(spirv: bytes) -> bool:
    return bool(Module(spirv).all(Op.LoopMerge))


def with_loop_guard(spirv: bytes, address: int, site: int) -> bytes:
    """Return a module that writes `site` as a fault to the report buffer at `address`."""
    module = Module(spirv)
    edit = Editor(module)
    writer = Writer(edit, address)
    entries = {args[1] for args in module.all(Op.EntryPoint) if args[0] == COMPUTE}
    wrappers = []
    for op, args in module.code[len(module.head) :]:
        if op == Op.Function and args[1] in entries:  # a wrapper takes over its id
            main = edit.new_id()
            wrappers.append((args, main))
            args = (args[0], main, *args[2:])
        edit.do(op, *args)
    for header, main in wrappers:
        edit.do(Op.Function, *header)
        edit.do(Op.Label, edit.new_id())
        edit.value(Op.FunctionCall, header[0], main)
        was_cut = edit.value(Op.INotEqual, edit.bool, _count_passes(edit), edit.number(_PASSES))
        report, end = edit.new_id(), edit.new_id()
        edit.do(Op.SelectionMerge, end, 0)
        edit.do(Op.BranchConditional, was_cut, report, end)
        edit.do(Op.Label, report)
        writer.fault(edit.number(site), ())
        edit.do(Op.Branch, end)
        edit.do(Op.Label, end)
        edit.do(Op.Return)
        edit.do(Op.FunctionEnd)
    return edit.finish()


def _count_passes(edit: Editor) -> int:
    """Write a loop that no compiler can work out, and return the number of its passes."""
    uint, number = edit.uint, edit.number
    groups = edit.built_in(NUM_WORKGROUPS)[2]
    never = edit.value(Op.IEqual, edit.bool, groups, number(0))
    passes = edit.select(never, groups, number(_PASSES))
    before, loop, after, count = edit.label, edit.new_id(), edit.new_id(), edit.new_id()
    edit.do(Op.Branch, loop)
    edit.do(Op.Label, loop)
    so_far = edit.value(Op.Phi, uint, number(0), before, count, loop)
    edit.do(Op.IAdd, uint, count, so_far, number(1))
    again = edit.value(Op.ULessThan, edit.bool, count, passes)
    edit.do(Op.LoopMerge, after, loop, _DONT_UNROLL)
    edit.do(Op.BranchConditional, again, loop, after)
    edit.do(Op.Label, after)
    return count
