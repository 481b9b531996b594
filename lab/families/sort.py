"""Sorting, by radix and by merging."""

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor

KEYS = 2**24


def bytes_for_each(run: Run) -> float:
    """No pass reads or writes an element of its operands more than once."""
    return run.operand_bytes / KEYS


@case(Count("sort of 16M 32-bit keys: bytes moved for each", bytes_for_each, at_most=52))
def keys() -> None:
    vkt.sort(tensor(KEYS))


@case()
def indices() -> None:
    vkt.argsort(tensor(KEYS))


@case()
def other_widths() -> None:
    vkt.sort(tensor(KEYS, dtype="uint8"))
    vkt.sort(tensor(KEYS, dtype="float16"))
    vkt.argsort(tensor(KEYS, dtype="int64"))


@case()
def merged() -> None:
    vkt.sort(tensor(2**20, 8))
    vkt.argsort(tensor(4096, 4096))
    vkt.sort(tensor(2**20, dtype="complex64"))
