"""Finds the accesses that atomics may order, as in a lock or for the last workgroup to finish.

An access *releases* if an atomic write can follow it. It has *acquired* if it can follow an atomic
whose result decides a branch. Two accesses are excused if one releases and the other has acquired.
That is judged from the code alone, so it does not depend on the order of the invocations.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ..bounds import is_atomic
from ..editor import Editor
from ..opcodes import Decoration, Op, StorageClass
from .builder import WORKGROUP
from .code import BRANCHES, RETURNS, Code, atomic_operands, reachable
from .data_flow import DataFlow

# A site's flags. Each acquire is the bit after its release.
RELEASES_NEAR, RELEASES_FAR = 1, 4  # to its own workgroup before the next barrier, and to others
FLAG_BITS = 4
_ORDERING = 0x2 | 0x4 | 0x8 | 0x10  # the semantics from Acquire to SequentiallyConsistent
_DEVICE_MEMORY = 0x40 | 0x800  # UniformMemory and ImageMemory
_VULKAN_MODEL = 3

_Edges = Mapping[int, list[int]]


class Handoffs:
    def __init__(self, edit: Editor, code: Code, flow: DataFlow) -> None:
        self._code = code
        self._shared: dict[int, int] = defaultdict(int)  # the flags of each place in the code
        self._buffer: dict[int, int] = defaultdict(int)
        atomics = {at: atomic_operands(each) for at, each in code if is_atomic(each.op)}
        storages = {at: code.storage(operands[0]) for at, operands in atomics.items()}
        own = [at for at in atomics if storages[at] is not None]
        releases = {at for at in own if code.instructions[at].op != Op.AtomicLoad}
        acquires = {at for at in own if flow.decides_a_branch(code.instructions[at])}
        if not acquires:
            return
        semantics = {at: each.args[1] for at, each in code if each.op == Op.MemoryBarrier}
        semantics |= {at: each.args[2] for at, each in code if each.op == Op.ControlBarrier}
        semantics |= {at: atomics[at][1] for at in own}
        bits = {at: edit.declared.integer(id_) for at, id_ in semantics.items()}
        fences = {at for at in bits if bits[at] & _ORDERING}
        # Without either, a GPU's caches would keep the data from its reader.
        is_visible = _has_coherent_memory(edit) or any(bits[at] & _DEVICE_MEMORY for at in fences)
        forward, backward = _edges(code)
        for edges, starts, shift in (backward, releases, 0), (forward, acquires, 1):
            fenced = self._near(edges, self._near(edges, starts) & fences)
            on_device = {at for at in starts if storages[at] != StorageClass.Workgroup}
            for at in fenced:
                self._shared[at] |= RELEASES_NEAR << shift
            if is_visible:
                for at in fenced | self._near(edges, on_device):
                    self._buffer[at] |= RELEASES_NEAR << shift
                for at in reachable(on_device, edges.__getitem__):
                    self._buffer[at] |= RELEASES_FAR << shift

    def _near(self, edges: _Edges, starts: set[int]) -> set[int]:
        """Return what can be reached without passing a barrier."""
        code = self._code
        return reachable(
            starts,
            lambda at: [
                n for n in edges[at] if code.barrier_scope(code.instructions[n]) != WORKGROUP
            ],
        )

    def flags(self, at: int, *, shared: bool) -> int:
        return (self._shared if shared else self._buffer).get(at, 0)


def _has_coherent_memory(edit: Editor) -> bool:
    marks = Decoration.Coherent, Decoration.Volatile
    return (
        any(args[1] in marks for args in edit.module.all(Op.Decorate))
        or any(args[2] in marks for args in edit.module.all(Op.MemberDecorate))
        or edit.module.all(Op.MemoryModel)[0][1] == _VULKAN_MODEL
    )


def _edges(code: Code) -> tuple[_Edges, _Edges]:
    """Return the instructions that can come just after each, and those just before."""
    forward: dict[int, list[int]] = defaultdict(list)
    for at, (op, args) in code:
        if op == Op.FunctionCall:
            callee = code.functions[args[2]]
            forward[at].append(callee.start)
            forward[callee.end].append(at + 1)
        elif op in BRANCHES:
            forward[at] += [code.blocks[label][0] for label in code.successors(code.label_at[at])]
        elif op in RETURNS:
            forward[at].append(code.function_at[at].end)
        elif op not in (Op.Unreachable, Op.FunctionEnd):
            forward[at].append(at + 1)
    backward: dict[int, list[int]] = defaultdict(list)
    for at, following in forward.items():
        for each in following:
            backward[each].append(at)
    return forward, backward
