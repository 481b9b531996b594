"""Attention."""

from collections.abc import Callable

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor
from lab.machine_code import LOAD, MATRIX, MULTIPLY_ADD, VECTOR, WIDE_LOAD

LENGTH = 2048
WITH_MATRIX_UNITS = "amd:navi31", "amd:gfx1201", "nv:172"

attention = vkt.nn.scaled_dot_product_attention


def among_vector(run: Run) -> float:
    """Of the innermost loops, which multiply."""
    loops = [loop for loop in run.main.code.loops() if not loop.count(LOAD)]
    loop = max(loops, key=lambda loop: loop.count(MULTIPLY_ADD))
    return 100 * loop.count(MULTIPLY_ADD) / loop.count(VECTOR)


def wide_loads(run: Run) -> float:
    loop = run.main.code.main_loop()
    return 100 * loop.count(WIDE_LOAD) / loop.count(LOAD)


def matrix_instructions(run: Run) -> float:
    return run.main.code.main_loop(MATRIX).count(MATRIX)


def thousands(run: Run) -> float:
    return run.main.invocations / 1000


def operands(size: int, dtype: str, queries: int = LENGTH) -> list[vkt.vTensor]:
    """Each of eight key heads has four query heads."""
    keys = [tensor(1, 8, LENGTH, size, dtype=dtype) for _ in range(2)]
    return [tensor(1, 32, queries, size, dtype=dtype), *keys]


def grouped(**options: object) -> Callable[..., vkt.vTensor]:
    return lambda *arguments: attention(*arguments, enable_gqa=True, **options)


def gradients(size: int, dtype: str, **options: object) -> None:
    output, pullback = vkt.vjp(grouped(**options), *operands(size, dtype))
    pullback(output)


@case(
    Count("float32 attention: % multiply-adds", among_vector, at_least=88),
    Count("float32 attention: % of loads that are 16 bytes", wide_loads, at_least=100),
)
def float32() -> None:
    grouped(is_causal=True)(*operands(64, "float32"))


@case(
    Count(
        "float16 attention: matrix instructions a tile",
        matrix_instructions,
        at_least=32,
        gpus=WITH_MATRIX_UNITS,
    )
)
def float16() -> None:
    grouped(is_causal=True)(*operands(64, "float16"))


@case(Count("attention of one query: thousands of invocations", thousands, at_least=8))
def decoding() -> None:
    grouped()(*operands(128, "float16", 1), tensor(LENGTH, dtype="bool"))


@case()
def backward() -> None:
    gradients(64, "float16", is_causal=True)
    gradients(128, "float32", is_causal=True)


@case()
def most_registers() -> None:
    gradients(128, "float16", attn_mask=tensor(LENGTH, LENGTH), dropout_p=0.1)
    gradients(128, "bfloat16", attn_mask=tensor(LENGTH, LENGTH, dtype="bool"))
    if vkt.device().features.float64:
        gradients(64, "float64")
