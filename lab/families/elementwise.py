"""Arithmetic, casts and copies."""

import vkt
from lab.capture import Run, capture
from lab.case import Count, case, tensor
from lab.machine_code import BARRIER, SHARED, VECTOR

N = 2**24


def each_element(run: Run) -> float:
    """The shader's vector instructions over the elements that an invocation stores."""
    return run.main.code.count(VECTOR) * run.main.invocations / N


def gelu(dtype: str) -> None:
    vkt.jit(lambda x: 0.5 * x * (1 + vkt.tanh(0.7978846 * (x + 0.044715 * x * x * x))))(
        tensor(N, dtype=dtype)
    )


def over_float32(run: Run) -> float:
    return each_element(run) / each_element(capture(lambda: gelu("float32")))


@case(Count("float16 add: vector instructions an element", each_element, at_most=8))
def float16_add() -> None:
    tensor(N, dtype="float16") + tensor(N, dtype="float16")


@case(Count("jitted GELU: instructions in float16 over float32", over_float32, at_most=1.5))
def float16_gelu() -> None:
    gelu("float16")


def unmarked_loads(run: Run) -> float:
    return run.main.code.count(r"ld\.global(?!.*\.constant).*")


@case(
    Count("float32 divide: vector instructions an element", each_element, at_most=25),
    Count("loads of inputs that are not read-only", unmarked_loads, at_most=0, gpus=("nv:172",)),
)
def divide() -> None:
    tensor(N) / tensor(N)


@case(
    Count(
        "matrix + column: barriers and accesses to shared memory",
        lambda run: run.main.code.count(f"{BARRIER}|{SHARED}"),
        at_most=0,
    )
)
def add_column() -> None:
    tensor(4096, 4096) + tensor(4096, 1)


@case()
def copies() -> None:
    tensor(4096, 4096).T.contiguous()
    tensor(4099, 4097, dtype="uint8")[1:, 3:].contiguous()
    vkt.permute_dims(tensor(16, 3, 512, 512), (0, 2, 3, 1)).contiguous()
    tensor(16, 4, 512, 512).to(storage_type="texture_3d").contiguous()
    tensor(4096, 4096).to(storage_type="texture_2d_array", texel_components=1).T.contiguous()


@case()
def casts() -> None:
    for dtype in "bfloat16", "int64", "uint8":
        tensor(N).astype(dtype)


@case()
def functions() -> None:
    x = tensor(N)
    vkt.sin(x), vkt.log(x), vkt.sqrt(x), x**x, x % x
    vkt.tan(tensor(N, dtype="complex64"))
    tensor(N, dtype="int64") // 7
    vkt.spacing(x), vkt.gcd(tensor(N, dtype="int64"), 360)
    if vkt.device().features.float64:
        vkt.exp(tensor(N, dtype="float64"))


@case()
def ranges() -> None:
    vkt.arange(N), vkt.linspace(0, 1, N), vkt.tril(tensor(4096, 4096))


@case()
def users_kernel() -> None:
    body = "y = table[(i + 1) % table.size()]"
    vkt.ElementwiseKernel("raw float32 table", "float32 y", body, "shifted")(tensor(N), tensor(N))
