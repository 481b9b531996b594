"""The QR decomposition, by Householder reflections.

As in LAPACK, a *packed* matrix has R on and above its diagonal, and below it the vectors v of the
reflectors I - tau v v^H, whose leading ones are implied.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ..._primitives.factorization import householder, householder_basis
from ..._tensor.tensor import vTensor, wrap
from ..arguments import Value
from ..creation import empty
from ..joining import concatenate
from ..matrices import eye, tril, triu
from .arguments import adjoint, as_matrices, public
from .blocks import PANEL, solve_triangular

# The columns whose reflectors are applied together, by matrix products.
_BLOCK = 128
# One workgroup takes a matrix of up to so many rows and columns, and a panel below _TALL rows.
_WHOLE = 64
# A tall panel is cut into slabs of _SLAB rows, which are factored side by side.
_TALL, _SLAB = 640, 256
_MODES = "reduced", "complete", "r", "raw"
# NumPy has deprecated these.
_OLD_MODES = {"f": "reduced", "full": "reduced", "e": "economic", "economic": "economic"}


@public
class QRResult(NamedTuple):
    """What `linalg.qr` returns.

    Examples:
        >>> vkt.linalg.qr(vkt.ones((3, 2))).R.shape
        (2, 2)
    """

    Q: vTensor
    R: vTensor


@public
def qr(a: Value, mode: str = "reduced") -> Any:
    """Return Q with orthonormal columns and an upper triangular R, for which `a = Q @ R`.

    The signs are LAPACK's, and so NumPy's.

    Args:
        a: A matrix of M rows and N columns, or a stack of them. Below, K is the lesser of the two.
        mode: "reduced" for Q of (M, K) and R of (K, N); "complete" for (M, M) and (M, N); "r" for
            the reduced R alone; or "raw" for the transpose of LAPACK's packed matrix, and the K
            factors of its reflectors.

    Returns:
        The named tuple of `Q` and `R`, or what the mode says.

    Examples:
        >>> vkt.linalg.qr([[0, 2], [3, 1], [0, 0]]).R
        vTensor([[-3., -1.],
                 [ 0., -2.]], dtype=float32)
    """
    if mode not in _MODES and mode not in _OLD_MODES:
        raise ValueError(f"Unrecognized mode {mode!r}; qr's are {', '.join(map(repr, _MODES))}")
    mode, a = _OLD_MODES.get(mode, mode), as_matrices(a, "qr")
    if mode in ("reduced", "r") and _is_tall_panel(a):
        short, lengthened = _shortened(a)
        result = qr(short, mode)
        return result if mode == "r" else QRResult(lengthened(result.Q), result.R)
    packed, tau = _factor(a)
    if mode in ("raw", "economic"):
        return (packed.mT, tau) if mode == "raw" else packed
    count = a.shape[-2] if mode == "complete" else tau.shape[-1]
    r = triu(packed[..., :count, :])
    return r if mode == "r" else QRResult(_basis(packed, tau, count), r)


def _factor(a: vTensor) -> tuple[vTensor, vTensor]:
    """Return the packed matrices and tau."""
    if _is_tall_panel(a):
        short, lengthened = _shortened(a)
        packed, tau = _factor(short)
        return lengthened(packed), tau
    if _suits_a_workgroup(*a.shape[-2:]) or not a.size:
        packed, tau = map(wrap, householder(a._operand))
        return packed, tau
    count = min(a.shape[-2:])
    packed = empty(a.shape, a.dtype, device=a.device)
    packed[...] = a
    tau = empty((*a.shape[:-2], count), a.dtype, device=a.device)
    width = _BLOCK if a.shape[-1] > _BLOCK else PANEL
    for first in range(0, count, width):
        end = min(first + width, count)
        block, factors = _factor(packed[..., first:, first:end])
        packed[..., first:, first:end], tau[..., first:end] = block, factors
        if end < a.shape[-1]:
            _reflect(block, factors, packed[..., first:, end:], inverse=True)
    return packed, tau


def _basis(packed: vTensor, tau: vTensor, columns: int) -> vTensor:
    """Return the first columns of Q."""
    rows, count = packed.shape[-2], tau.shape[-1]
    if count and _suits_a_workgroup(rows, columns):
        return wrap(householder_basis(packed._operand, tau._operand, columns))
    q = empty((*packed.shape[:-1], columns), packed.dtype, device=packed.device)
    q[...] = eye(rows, columns, dtype=q.dtype, device=q.device)
    for first in reversed(range(0, count, _BLOCK)):
        block = slice(first, min(first + _BLOCK, count))
        _reflect(packed[..., first:, block], tau[..., block], q[..., first:, first:], inverse=False)
    return q


def _reflect(packed: vTensor, tau: vTensor, c: vTensor, *, inverse: bool) -> None:
    """Multiply `c` in place by the product of some reflectors, or by its inverse.

    The product is I - V T V^H, where T is `(I + triu(D V^H V, 1))^-1 D` and D is `diag(tau)`. So a
    triangular solve stands in for T, and divides by no tau, which may be zero.
    """
    count = tau.shape[-1]
    v = tril(packed, -1)
    v[..., :count, :] += eye(count, dtype=v.dtype, device=v.device)
    weighted = adjoint(v * (tau[..., None, :] if inverse else adjoint(tau[..., None])))
    shares = weighted @ c
    solve_triangular(weighted @ v, shares, lower=inverse, unit_diagonal=True)
    c -= v @ shares


def _suits_a_workgroup(rows: int, columns: int) -> bool:
    return max(rows, columns) <= _WHOLE or (rows < _TALL and columns <= PANEL)


def _is_tall_panel(a: vTensor) -> bool:
    return a.shape[-2] >= _TALL and 0 < a.shape[-1] <= PANEL and a.size > 0


def _shortened(a: vTensor) -> tuple[vTensor, Callable[[vTensor], vTensor]]:
    """Replace each slab of rows with its own R, as TSQR does. Also return the map back.

    The first rows stay as they are. The reflectors depend on the others only through their columns'
    inner products, which R keeps. So R and tau come out as for the whole matrix, signs included,
    and the map takes the short matrix's Q, or its vectors, to those of the whole.
    """
    *stack, rows, columns = a.shape
    slabs = (rows - columns) // _SLAB
    kept = rows - slabs * _SLAB
    packed, tau = _factor(a[..., kept:, :].reshape(*stack, slabs, _SLAB, columns))
    triangles = triu(packed[..., :columns, :]).reshape(*stack, slabs * columns, columns)

    def lengthened(short: vTensor) -> vTensor:
        blocks = short[..., kept:, :].reshape(*stack, slabs, columns, columns)
        below = (_basis(packed, tau, columns) @ blocks).reshape(*stack, slabs * _SLAB, columns)
        return concatenate([short[..., :kept, :], below], axis=-2)

    return concatenate([a[..., :kept, :], triangles], axis=-2), lengthened
