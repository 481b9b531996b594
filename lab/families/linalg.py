"""LU, Cholesky, QR and triangular solves."""

from contextlib import suppress

import vkt
from lab.capture import Run
from lab.case import Count, case, tensor


def dispatches(run: Run) -> float:
    return len(run.kernels)


def _factor(*shape: int, dtype: str = "float32") -> None:
    a = tensor(*shape, dtype=dtype)
    vkt.linalg.det(a)
    vkt.linalg.qr(a)
    for function in vkt.linalg.inv, vkt.linalg.cholesky, lambda a: vkt.linalg.solve(a, a[..., :1]):
        with suppress(vkt.linalg.LinAlgError):  # nothing executes, so the flag is garbage
            function(a)


@case(Count("solve of 100 equations: dispatches", dispatches, at_most=7))
def small_solve() -> None:
    with suppress(vkt.linalg.LinAlgError):
        vkt.linalg.solve(tensor(100, 100), tensor(100))


@case()
def blocked() -> None:
    _factor(256, 256)
    vkt.linalg.qr(tensor(2**16, 16))


@case()
def stacks() -> None:
    for size in 5, 6, 24:
        _factor(2**12, size, size)


@case()
def other_dtypes() -> None:
    doubles = ["float64", "complex128"] * vkt.device().features.float64
    for dtype in "complex64", *doubles:
        for size in 3, 4, 5, 64:
            _factor(2**8, size, size, dtype=dtype)
