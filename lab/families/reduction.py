"""Sums, extremes and jit's fused rows."""

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor

ROWS, LENGTH = 8192, 1024


@case()
def sums() -> None:
    x = tensor(4096, 4096)
    x.sum(), x.sum(axis=0), x.sum(axis=1)


@case()
def statistics() -> None:
    x = tensor(4096, 4096, dtype="float16")
    x.max(axis=1), x.argmax(axis=0), x.var(axis=1), x.prod(axis=1)


def slots_each(run: Run) -> float:
    return run.main.code.issue_slots * run.main.invocations / (ROWS * LENGTH)


@case(Count("row softmax: issue slots an element", slots_each, at_most=45))
def softmax() -> None:
    @vkt.jit
    def function(x: vkt.vTensor) -> vkt.vTensor:
        powers = vkt.exp(x - x.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    function(tensor(ROWS, LENGTH))
