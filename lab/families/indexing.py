"""Gather, scatter, binary search and stream compaction."""

import re
from itertools import takewhile
from unittest.mock import patch

import vkt
from lab.capture import Kernel, Run
from lab.case import Count, case, tensor
from vkt._kernels.indexing import compaction

SIZE = 2**24
_ACCESS_BYTES = {"dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}


def _bytes_moved(kernel: Kernel) -> int:
    """Add up its loads and stores, as far as the atomic that starts the report of a fault."""
    if kernel.code.loops():
        raise ValueError(f"{kernel.recipe.name} has a loop, so its accesses cannot be counted")
    opcodes = (each.opcode for each in kernel.code.instructions)
    usual = " ".join(takewhile(lambda opcode: "atomic" not in opcode, opcodes))
    widths = re.findall(r"global_(?:load|store)_(\w+)", usual)
    return kernel.invocations * sum(_ACCESS_BYTES[width] for width in widths)


def bytes_for_each(run: Run) -> float:
    return sum(map(_bytes_moved, run.kernels)) / SIZE


@case(
    Count("gather by int32 indices: bytes moved for each float32", bytes_for_each, at_most=16),
    Count("gather by int32 indices: passes", lambda run: len(run.kernels), at_most=1),
)
def gather() -> None:
    tensor(SIZE)[tensor(SIZE, dtype="int32")]


@case()
def other_gathers() -> None:
    index = tensor(2**20 + 1, dtype="int64")
    tensor(256, dtype="uint8")[index]
    tensor(4096, 8, dtype="float16")[index]
    tensor(50257, 768)[index[:1024]]
    tensor(4096, 4096)[index, index]
    tensor(4096, 4096).T.take(index)
    vkt.empty((1024, 1024), storage_type="texture_2d")[:, index[:1024]]


@case()
def scatter() -> None:
    index = tensor(2**20, dtype="int32")
    tensor(2**20)[index] = tensor(2**20)
    tensor(SIZE, dtype="uint8")[index] = tensor(2**20, dtype="uint8")  # which takes a hash table
    tensor(4096, 768)[index[:1024]] = tensor(1024, 768)
    vkt.empty((1024, 1024), storage_type="texture_2d")[index[:64]] = tensor(64, 1024)


@case()
def search() -> None:
    vkt.searchsorted(tensor(2**20), tensor(SIZE))
    vkt.isin(tensor(SIZE, dtype="int64"), tensor(1024, dtype="int64"))


@case()
def compact() -> None:
    """Nothing executes, so the count that the host waits for is made up."""
    with patch.object(compaction, "_total", return_value=2**16):
        tensor(SIZE)[tensor(SIZE, dtype="bool")]
        vkt.unique_values(tensor(2**20))
        compaction.repeated_indices(tensor(2**20, dtype="int32")._operand, None)


@case()
def counting() -> None:
    vkt.histogram(tensor(SIZE), 256, (0, 1))
    vkt.add.at(tensor(256, dtype="int64"), tensor(SIZE, dtype="int32"), tensor(SIZE, dtype="int32"))
    vkt.add.at(tensor(256), tensor(SIZE, dtype="int32"), tensor(SIZE))
