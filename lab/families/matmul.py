"""Matrix products."""

from lab.case import Count, case, tensor
from lab.machine_code import MULTIPLY_ADD, VECTOR


def multiply_add_share(run):
    loop = run.main.code.main_loop()
    return 100 * loop.count(MULTIPLY_ADD) / loop.count(VECTOR)


@case(Count("float32 matmul: % multiply-adds", multiply_add_share, at_least=88))
def float32() -> None:
    tensor(4096, 4096) @ tensor(4096, 4096)


@case()
def float16() -> None:
    tensor(4096, 4096, dtype="float16") @ tensor(4096, 4096, dtype="float16")
