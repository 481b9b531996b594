"""What blocked algorithms share: their working copy, where they cut, and the triangular solve.

They halve a matrix until it is small enough for one kernel, and join the halves by matrix products.
"""

from __future__ import annotations

from functools import partial

from ..._primitives.factorization import substitute
from ..._tensor.tensor import vTensor
from ..._tracing.tape import differentiable
from ..creation import empty
from ..matrices import tril, triu
from .cotangents import Cotangents, Wanted

# A matrix up to this size is taken whole, since dispatches would cost more than products save.
WHOLE = 128
# Cuts lie at multiples of this, which keeps the products' loads aligned.
PANEL = 32


def middle(size: int) -> int:
    """Return where to cut a size of more than a panel: the greatest power of two below it."""
    return 1 << (size - 1).bit_length() - 1


def working_copy(a: vTensor) -> vTensor:
    """Return a column-major copy, in which neighbouring invocations take neighbouring rows."""
    *stack, rows, columns = a.shape
    # Aligned, and no multiple of 32, which would put a row's elements in few sets of a cache.
    height = rows if rows <= WHOLE else -(-rows // 16) * 16 | 16
    copy = empty((*stack, columns, height), a.dtype, device=a.device)[..., :rows].mT
    copy[...] = a
    return copy


def subtract_product(c: vTensor, a: vTensor, b: vTensor) -> None:
    """Do `c -= a @ b`, with the product laid out as `c` is."""
    if c.strides[-2] < c.strides[-1]:
        c, a, b = c.mT, b.mT, a.mT
    c -= a @ b


def solve_triangular(t: vTensor, x: vTensor, *, lower: bool, unit_diagonal: bool = False) -> None:
    """Replace `x` with the solution of `t @ y = x`, for one triangle of `t`. Both are buffers."""
    size = t.shape[-1]
    if size <= WHOLE:
        if not lower:
            t, x = t[..., ::-1, ::-1], x[..., ::-1, :]
        substitute(t._operand, x._operand, unit_diagonal=unit_diagonal)
        return
    top, bottom = slice(middle(size)), slice(middle(size), None)
    first, second = (top, bottom) if lower else (bottom, top)
    solve = partial(solve_triangular, lower=lower, unit_diagonal=unit_diagonal)
    solve(t[..., first, first], x[..., first, :])
    subtract_product(x[..., second, :], t[..., second, first], x[..., first, :])
    solve(t[..., second, second], x[..., second, :])


def _triangular_pullback(
    cotangent: vTensor, x: vTensor, wanted: Wanted, t: vTensor, b: vTensor, *, lower: bool
) -> Cotangents:
    of_b = triangular_solution(t.mT, cotangent, lower=not lower)
    of_t = (tril if lower else triu)(-of_b @ x.mT) if wanted[0] else None
    return [of_t, of_b if wanted[1] else None]


@differentiable(_triangular_pullback)
def triangular_solution(t: vTensor, b: vTensor, *, lower: bool) -> vTensor:
    """Return what `solve_triangular` leaves, for a `b` of any storage and with the same stack."""
    x = empty(b.shape, t.dtype, device=t.device)
    x[...] = b
    if x.size:
        solve_triangular(t, x, lower=lower)
    return x
