"""Sums, extremes and jit's fused rows."""

from math import inf

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor
from lab.machine_code import LOAD, WIDE_LOAD

ROWS, LENGTH = 8192, 1024


@case()
def sums() -> None:
    x = tensor(4096, 4096)
    x.sum(), x.sum(axis=0), x.sum(axis=1)


@case()
def statistics() -> None:
    x = tensor(4096, 4096, dtype="float16")
    x.max(axis=1), x.argmax(axis=0), x.var(axis=1), x.prod(axis=1)


def each_element(run: Run, instructions: int) -> float:
    """The listing counts what runs only if no loop goes along the row."""
    if any(loop.count(LOAD) for loop in run.main.code.loops()):
        return inf
    return instructions * run.main.invocations / (ROWS * LENGTH)


def slots(run: Run) -> float:
    return each_element(run, run.main.code.issue_slots)


def reads(run: Run) -> float:
    code = run.main.code
    return each_element(run, code.count(LOAD) + 3 * code.count(WIDE_LOAD))


def softmax_of(x: vkt.vTensor) -> vkt.vTensor:
    powers = vkt.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@case(
    Count("row softmax: issue slots an element", slots, at_most=45),
    Count("row softmax: reads of each element", reads, at_most=1),
)
def softmax() -> None:
    vkt.jit(softmax_of)(tensor(ROWS, LENGTH))


@case(Count("row softmax with fast_math: issue slots an element", slots, at_most=21))
def fast_softmax() -> None:
    vkt.jit(softmax_of, fast_math=True)(tensor(ROWS, LENGTH))


@case()
def other_rows() -> None:
    @vkt.jit
    def layer_norm(x: vkt.vTensor, weight: vkt.vTensor, bias: vkt.vTensor) -> vkt.vTensor:
        scale = weight / vkt.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
        return (x - x.mean(axis=1, keepdims=True)) * scale + bias

    layer_norm(tensor(ROWS, 768), tensor(768), tensor(768))
    vkt.jit(softmax_of)(tensor(ROWS, 1001, dtype="float16"))
    vkt.jit(softmax_of)(tensor(64, 50_000))
