"""Cumulative sums and products."""

from math import inf

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor
from lab.machine_code import BARRIER, LOAD, WIDE_LOAD

LENGTH = 1024


def barriers(run: Run) -> float:
    """Count those in the listing, which has the paths both with and without subgroups.

    That bounds what runs only if a row is one tile, and no loop but that over tiles has a barrier.
    """
    kernel, code = run.main, run.main.code
    loaded = kernel.workgroup * (code.count(LOAD) + 3 * code.count(WIDE_LOAD))
    if loaded < LENGTH or any(x.count(BARRIER) and not x.count(LOAD) for x in code.loops()):
        return inf
    return code.count(BARRIER) * len(run.kernels)


@case(Count("cumulative sum: barriers for 1,024 elements", barriers, at_most=4))
def rows() -> None:
    vkt.cumulative_sum(tensor(2**14, LENGTH), axis=1)


@case()
def cumulative_sum() -> None:
    vkt.cumulative_sum(tensor(2**24))


@case()
def others() -> None:
    vkt.cumulative_sum(tensor(4096, 4096), axis=0)
    vkt.cumulative_sum(tensor(4096, 4001, dtype="float16"), axis=1)
    vkt.cumulative_sum(tensor(4096, 4096, dtype="int32"), axis=1)
    vkt.cumulative_prod(tensor(4096, 4096), axis=1)
    vkt.cumulative_prod(tensor(4096, 4096, dtype="complex64"), axis=1)


@case()
def ufunc_methods() -> None:
    vkt.maximum.accumulate(tensor(2**24))
    vkt.logaddexp.accumulate(tensor(4096, 4096), axis=1)
    vkt.subtract.accumulate(tensor(1024, 4096))
    vkt.add.reduceat(tensor(2**24), tensor(4096, dtype="int64"))
