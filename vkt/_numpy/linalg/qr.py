"""The QR decomposition, by Householder reflections.

As in LAPACK, a *packed* matrix has R on and above its diagonal, and below it the vectors v of the
reflectors I - tau v v^H, whose leading ones are implied.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from ..._errors import UnsupportedError
from ..._primitives.factorization import householder, householder_basis
from ..._tensor.tensor import vTensor, wrap
from ..arguments import Value
from ..creation import empty
from ..joining import concatenate
from ..matrices import eye, tril, triu
from ..prototypes import zeros_like
from .arguments import adjoint, as_matrices, public
from .blocks import PANEL, solve_triangular, triangular_solution
from .condensed import diagonals
from .cotangents import Cotangents, Wanted, with_adjoint, with_diagonal, without_complement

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

    The gradient needs the first K columns to be independent, and "raw" has none. With "complete" it
    waits, to raise `ValueError` if it would depend on the arbitrary basis that Q's other columns
    give their span.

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
    if mode in ("raw", "economic"):
        packed, tau = _packed(a)
        return (packed.mT, tau) if mode == "raw" else packed
    return _r(a) if mode == "r" else QRResult(*_qr(a, complete=mode == "complete"))


def _qr_pullback(
    cotangents: Cotangents, result: tuple[vTensor, vTensor], wanted: Wanted, a: vTensor, **_: bool
) -> Cotangents:
    count = min(a.shape[-2:])
    q, of_q = without_complement("qr", result[0], cotangents[0], count)
    r = result[1][..., :count, :]
    of_q = zeros_like(q) if of_q is None else of_q
    of_r = zeros_like(r) if cotangents[1] is None else triu(cotangents[1][..., :count, :])
    rest = of_r[..., count:]
    if rest.shape[-1]:  # a wide matrix's last columns leave Q as it is, and R has Q^H times them
        of_q = of_q + a[..., count:] @ adjoint(rest)
    square = r[..., :count]
    inner = of_r[..., :count] @ adjoint(square) - adjoint(q) @ of_q
    above = triu(inner, 1)
    inner = with_diagonal(above + adjoint(above), diagonals(inner).real, q)
    first = adjoint(triangular_solution(square, adjoint(of_q + q @ inner), lower=False))
    return [concatenate([first, q @ rest], axis=-1) if rest.shape[-1] else first]


@with_adjoint(_qr_pullback)
def _qr(a: vTensor, *, complete: bool) -> tuple[vTensor, vTensor]:
    if not complete and _is_tall_panel(a):
        short, lengthened = _shortened(a)
        q, r = _qr(short, complete=False)
        return lengthened(q), r
    packed, tau = _factor(a)
    count = a.shape[-2] if complete else tau.shape[-1]
    r = triu(packed[..., :count, :])
    return _basis(packed, tau, count), r


def _r_pullback(cotangent: vTensor, _: None, wanted: Wanted, a: vTensor) -> Cotangents:
    return _qr_pullback((None, cotangent), _qr(a, complete=False), wanted, a)


@with_adjoint(_r_pullback, needs_result=False)
def _r(a: vTensor) -> vTensor:
    if _is_tall_panel(a):
        return _r(_shortened(a)[0])
    return triu(_factor(a)[0][..., : min(a.shape[-2:]), :])


def _packed_pullback(*_: Any) -> NoReturn:
    raise UnsupportedError("linalg.qr has no gradient in its packed modes; use mode='reduced'")


@with_adjoint(_packed_pullback, needs_result=False)
def _packed(a: vTensor) -> tuple[vTensor, vTensor]:
    return _factor(a)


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
