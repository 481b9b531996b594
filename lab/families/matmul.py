"""Matrix products."""

import re

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor
from lab.machine_code import BARRIER, LOAD, MATRIX, MULTIPLY_ADD, VECTOR, WIDE_LOAD

SIDE = 4096
WITH_MATRIX_UNITS = "amd:navi31", "amd:gfx1201", "nv:172"

_WAIT_FOR_LOADS = r"s_waitcnt .*vmcnt"
# What a check of an edge compiles to: a comparison in each lane, a clamp, or a choice.
_CHECK = r"v_cmpx?_\w+|v_(min|max|med3)_[iu]32\w*|v_cndmask_\w+"


def among_vector(run: Run) -> float:
    loop = run.main.code.main_loop()
    return 100 * loop.count(MULTIPLY_ADD) / loop.count(VECTOR)


def among_all(run: Run) -> float:
    loop = run.main.code.main_loop()
    return 100 * loop.count(MULTIPLY_ADD) / len(loop)


def wide_loads(run: Run) -> float:
    loop = run.main.code.main_loop()
    return 100 * loop.count(WIDE_LOAD) / loop.count(LOAD)


def overlapped(run: Run) -> float:
    """The share of the multiply-adds that come after a load, and before any wait for one."""
    loop, in_flight, count = run.main.code.main_loop(), False, 0
    for opcode, text in loop.instructions:
        if re.fullmatch(LOAD, opcode) or re.match(_WAIT_FOR_LOADS, text):
            in_flight = not re.match(_WAIT_FOR_LOADS, text)
        count += in_flight and bool(re.fullmatch(MULTIPLY_ADD, opcode))
    return 100 * count / loop.count(MULTIPLY_ADD)


def edge_checks(run: Run) -> float:
    return run.main.code.main_loop().count(_CHECK)


def each_barrier_pair(run: Run) -> float:
    """For each two barriers of the loop. A compiler may move some across the second."""
    loop = run.main.code.main_loop(MATRIX)
    return 2 * loop.count(MATRIX) / loop.count(BARRIER)


def each_weight(run: Run) -> float:
    """A weight takes one product, whether that is fused with its sum or not."""
    loop = run.main.code.main_loop(LOAD)
    return loop.count(VECTOR) / loop.count(rf"{MULTIPLY_ADD}|v_mul_f32\w*")


def thousands(run: Run) -> float:
    return run.main.invocations / 1000


def tile_counts(name: str) -> list[Count]:
    return [
        Count(f"{name}: % multiply-adds", among_vector, at_least=88),
        Count(f"{name}: % of loads that are 16 bytes", wide_loads, at_least=100),
        Count(f"{name}: % of multiply-adds with loads in flight", overlapped, at_least=75),
        Count(f"{name}: edge checks in the main loop", edge_checks, at_most=0),
    ]


def halves(*shape: int) -> vkt.vTensor:
    return tensor(*shape, dtype="float16")


@case(*tile_counts("float32 matmul"))
def float32() -> None:
    tensor(SIDE, SIDE) @ tensor(SIDE, SIDE)


@case(*tile_counts("float32 a @ b.T"))
def transposed() -> None:
    tensor(SIDE, SIDE) @ tensor(SIDE, SIDE).T


@case(Count("float32 matmul of odd sizes: % multiply-adds", among_vector, at_least=88))
def odd_sizes() -> None:
    tensor(SIDE - 1, SIDE - 1) @ tensor(SIDE - 1, SIDE - 1)


@case()
def other_odd_sizes() -> None:
    """Narrow loads take the most registers."""
    x = tensor(SIDE - 1, SIDE - 1)
    x @ x.T, x.T @ x, x[:16] @ x.T, x[:32] @ x.T, x[:64] @ x.T, x @ x[:, :40], x[:32] @ x[:, :32]
    tensor(SIDE, SIDE) @ tensor(SIDE, SIDE - 1)


@case(
    Count("float16 matmul: % multiply-adds", among_vector, at_least=75),
    Count(
        "float16 matmul: matrix instructions a pair of barriers",
        each_barrier_pair,
        at_least=32,
        gpus=WITH_MATRIX_UNITS,
    ),
)
def float16() -> None:
    halves(SIDE, SIDE) @ halves(SIDE, SIDE)


@case(
    Count("32 rows @ b.T: % multiply-adds among all instructions", among_all, at_least=60),
    Count("32 rows @ b.T: thousands of invocations", thousands, at_least=16),
)
def few_rows() -> None:
    tensor(32, SIDE) @ tensor(SIDE, SIDE).T


@case(Count("float16 matrix @ vector: vector instructions a weight", each_weight, at_most=4))
def matrix_times_vector() -> None:
    halves(SIDE, SIDE) @ halves(SIDE)


@case(Count("float16 vector @ matrix: vector instructions a weight", each_weight, at_most=4))
def vector_times_matrix() -> None:
    halves(SIDE) @ halves(SIDE, SIDE)


@case()
def other_halves() -> None:
    """Each layout of the tiles, and loads that are too narrow to fetch ahead."""
    x = halves(1024, 1024)
    x @ x.T, x.T @ x, x[:32] @ x.T, x[1:, 1:] @ x[1:, 1:], x[0, 1:] @ x[1:, 1:]


@case()
def other_dtypes() -> None:
    for dtype in "int8", "int64", "bfloat16", "complex64":
        tensor(1024, 1024, dtype=dtype) @ tensor(1024, 1024, dtype=dtype)


@case()
def small_blocks() -> None:
    tensor(SIDE, 16, 16) @ tensor(SIDE, 16, 16)
    tensor(2, SIDE) @ tensor(SIDE, SIDE)
    tensor(SIDE, SIDE) @ tensor(SIDE, 40)


@case()
def textures() -> None:
    x = vkt.empty((512, 512), storage_type="texture_2d")
    x @ x


def layer(x: vkt.vTensor, w: vkt.vTensor, b: vkt.vTensor, residual: vkt.vTensor) -> vkt.vTensor:
    return vkt.nn.gelu(vkt.nn.linear(x, w, b)) + residual


def other_kernels(run: Run) -> float:
    return sum(not kernel.recipe.name.startswith("matmul") for kernel in run.kernels)


@case(
    Count("float32 linear + GELU + residual: other kernels", other_kernels, at_most=0),
    Count("float32 linear + GELU + residual: % multiply-adds", among_vector, at_least=88),
)
def epilogue() -> None:
    vkt.jit(layer)(tensor(SIDE, 1024), tensor(SIDE, 1024), tensor(SIDE), tensor(SIDE, SIDE))


@case()
def other_epilogues() -> None:
    """Of halves, with narrow stores, and in a product with a vector."""
    for rows, side in (1024, 1024), (1023, 1023), (1, 1024):
        for make in tensor, halves:
            vkt.jit(layer)(make(rows, side), halves(side, side), halves(side), make(rows, side))


@case(Count("float32 @ float16 weights: % multiply-adds", among_vector, at_least=80))
def half_weights() -> None:
    tensor(SIDE, SIDE) @ halves(SIDE, SIDE).T


@case(
    Count("float32 vector @ float16 weights: vector instructions a weight", each_weight, at_most=4)
)
def vector_times_half_weights() -> None:
    tensor(SIDE) @ halves(SIDE, SIDE)
