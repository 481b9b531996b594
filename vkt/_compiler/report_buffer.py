"""The report buffer: its layout in words, and the SPIR-V that writes to it.

A record is the number of a site, a printf or a check in some shader, and then its values.
`Writer` never branches: what must not be kept is written where the host does not look.
"""

from __future__ import annotations

from collections.abc import Sequence

from .editor import Editor
from .opcodes import Decoration, Op, StorageClass
from .printf import MAX_WORDS
from .spirv import Instruction, words_of

USED, DROPPED = 0, 1  # counts of the log's words, and of the records that it had no room for
FAULT = 2  # the record of the first fault, whose values start with the invocation
MAX_FAULT_WORDS = 8  # after those
_IGNORED = 16  # later faults
RACES, RACE_WORDS = 32, 16  # the race checker's first record of each kind
LOG = 96  # printf's records, which end at USED or with a site of 0
LOG_WORDS = 1 << 18
# What the host tells the race checker before each dispatch; see races/parameters.py.
PARAMETERS, PARAMETER_WORDS = LOG + LOG_WORDS + 1 + MAX_WORDS, 1 << 13
WORDS = PARAMETERS + PARAMETER_WORDS

_PHYSICAL_ADDRESSES = 5347  # the capability
_PHYSICAL_64 = 5348  # the addressing model
_VULKAN_MODEL = 3
_DEVICE, _QUEUE_FAMILY = 1, 5  # scopes
ALIGNED = 2


class Writer:
    """The buffer's address is a constant, which takes no binding or push constant of the user's."""

    def __init__(self, edit: Editor, address: int) -> None:
        self._edit = edit
        edit.declare(Op.Capability, _PHYSICAL_ADDRESSES)
        if edit.module.version < (1, 5):
            edit.declare(Op.Extension, *words_of("SPV_KHR_physical_storage_buffer"))
        at = [op for op, _ in edit.head].index(Op.MemoryModel)
        model = edit.head[at].args[1]
        edit.head[at] = Instruction(Op.MemoryModel, (_PHYSICAL_64, model))
        self.scope = edit.number(_QUEUE_FAMILY if model == _VULKAN_MODEL else _DEVICE)
        self._relaxed = self.scope, edit.number(0)
        words = edit.type(Op.TypeRuntimeArray, edit.uint)
        block = edit.type(Op.TypeStruct, words)
        edit.declare(Op.Decorate, words, Decoration.ArrayStride, 4)
        edit.declare(Op.Decorate, block, Decoration.Block)
        edit.declare(Op.MemberDecorate, block, 0, Decoration.Offset, 0)
        self._block, self._word = (
            edit.type(Op.TypePointer, StorageClass.PhysicalStorageBuffer, to)
            for to in (block, edit.uint)
        )
        halves = edit.number(address & 0xFFFFFFFF), edit.number(address >> 32)
        self._address = edit.constant(Op.ConstantComposite, edit.uints(2), *halves)

    def log(self, site: int, values: Sequence[int]) -> None:
        edit, number = self._edit, self._edit.number
        length = 1 + len(values)
        at = self._atomic(Op.AtomicIAdd, USED, number(length))
        fits = edit.value(Op.ULessThanEqual, edit.bool, at, number(LOG_WORDS - length))
        self._atomic(Op.AtomicIAdd, DROPPED, edit.select(fits, number(0), number(1)))
        inside = edit.value(Op.ULessThan, edit.bool, at, number(LOG_WORDS))
        # Take the claim back, so that the count never wraps. SwiftShader's atomicMin loses adds.
        self._atomic(Op.AtomicIAdd, USED, edit.select(inside, number(0), number(2**32 - length)))
        at = edit.select(inside, at, number(LOG_WORDS))
        self._store(at, LOG, [edit.select(fits, number(site), number(0)), *values])

    def fault(self, site: int, values: Sequence[int]) -> None:
        """`site` is an id, as the values are."""
        edit, number = self._edit, self._edit.number
        before = self._atomic(Op.AtomicCompareExchange, FAULT, number(0), site, number(0))
        is_first = edit.value(Op.IEqual, edit.bool, before, number(0))
        at = edit.select(is_first, number(FAULT), number(_IGNORED))
        self._store(at, 1, [*edit.invocation(), *values])

    def pointer(self, at: int, address: int | None = None) -> int:
        """Return a pointer to a word of this buffer, or of the one at another address."""
        edit = self._edit
        block = edit.value(Op.Bitcast, self._block, address or self._address)
        return edit.value(Op.AccessChain, self._word, block, edit.number(0), at)

    def _atomic(self, op: Op, word: int, *operands: int) -> int:
        pointer = self.pointer(self._edit.number(word))
        return self._edit.value(op, self._edit.uint, pointer, *self._relaxed, *operands)

    def _store(self, at: int, skip: int, values: Sequence[int]) -> None:
        edit = self._edit
        for offset, value in enumerate(values, skip):
            pointer = self.pointer(edit.value(Op.IAdd, edit.uint, at, edit.number(offset)))
            edit.do(Op.Store, pointer, value, ALIGNED, 4)


class FirstFault:
    """An invocation keeps its first fault in private variables, and reports it when it ends.

    A store at each check would take lavapipe a time to compile that grows with their square.
    """

    def __init__(self, edit: Editor, writer: Writer) -> None:
        self._edit, self._writer = edit, writer
        self._kept: list[int] = []  # the variables of the site and of its values

    def _load(self, variable: int) -> int:
        return self._edit.value(Op.Load, self._edit.uint, variable)

    def note(self, site: int, values: Sequence[int], unless: int | None = None) -> None:
        edit, zero = self._edit, self._edit.number(0)
        self._kept += [edit.private(edit.uint) for _ in range(len(self._kept), 1 + len(values))]
        claim = edit.select(unless, zero, edit.number(site)) if unless else edit.number(site)
        is_first = edit.value(Op.IEqual, edit.bool, self._load(self._kept[0]), zero)
        for variable, word in zip(self._kept, (claim, *values), strict=False):
            edit.do(Op.Store, variable, edit.select(is_first, word, self._load(variable)))

    def report_at(self, places: Sequence[int]) -> None:
        """Write the function that reports, and call it before these instructions of the body."""
        if not self._kept:
            return
        edit, void = self._edit, self._edit.type(Op.TypeVoid)
        function, report, end = edit.new_id(), edit.new_id(), edit.new_id()
        for at in reversed(places):
            edit.body.insert(at, Instruction(Op.FunctionCall, (void, edit.new_id(), function)))
        edit.do(Op.Function, void, function, 0, edit.type(Op.TypeFunction, void))
        edit.do(Op.Label, edit.new_id())
        site, *values = map(self._load, self._kept)
        has_fault = edit.value(Op.INotEqual, edit.bool, site, edit.number(0))
        edit.do(Op.SelectionMerge, end, 0)
        edit.do(Op.BranchConditional, has_fault, report, end)
        edit.do(Op.Label, report)
        self._writer.fault(site, values)
        edit.do(Op.Branch, end)
        edit.do(Op.Label, end)
        edit.do(Op.Return)
        edit.do(Op.FunctionEnd)
