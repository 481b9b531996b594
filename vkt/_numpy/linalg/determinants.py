"""Determinants, from the pivots of LU, and the cofactors that are their gradients."""

from __future__ import annotations

from math import nan
from typing import NamedTuple

from ..._dtypes import int32
from ..._primitives import factorization
from ..._tensor.tensor import vTensor, wrap
from ..._tracing.tape import differentiable
from ..arguments import Value
from ..creation import ones, zeros
from ..joining import concatenate
from ..matrices import triu
from ..prototypes import ones_like, zeros_like
from ..searching import where
from ..sums import cumulative_prod
from .arguments import as_matrices, conjugate, public
from .blocks import solve_triangular
from .condensed import diagonals
from .cotangents import Cotangents, Wanted, with_adjoint, with_diagonal
from .lu import factor, inverse_and_zero_pivots, permutation
from .svd import svd


@public
class SlogdetResult(NamedTuple):
    """What `linalg.slogdet` returns.

    Examples:
        >>> vkt.linalg.slogdet(vkt.eye(2))._fields
        ('sign', 'logabsdet')
    """

    sign: vTensor
    logabsdet: vTensor


@public
def det(a: Value) -> vTensor:
    """Return the determinants of matrices.

    The gradient is the matrix of cofactors, for a singular matrix too. The second derivative takes
    an `svd`, and waits as that does.

    Args:
        a: A square matrix, or a stack of them.

    Returns:
        One for each matrix. Where that would overflow or underflow, use `slogdet`.

    Examples:
        >>> vkt.linalg.det([[1, 2], [4, 6]]).item()
        -2.0
    """
    return _det(as_matrices(a, "det", square=True))


@public
def slogdet(a: Value) -> SlogdetResult:
    """Return the signs of determinants, and the natural logarithms of their absolute values.

    Args:
        a: A square matrix, or a stack of them.

    Returns:
        `sign` and `logabsdet`, which for a singular matrix are 0 and -inf, with a gradient of NaN.
        The sign of a complex determinant has modulus 1.

    Examples:
        >>> sign, logabsdet = vkt.linalg.slogdet(-1e30 * vkt.eye(3))
        >>> sign.item(), round(logabsdet.item(), 2)
        (-1.0, 207.23)
    """
    return SlogdetResult(*_slogdet(as_matrices(a, "slogdet", square=True)))


def _det_pullback(cotangent: vTensor, _: None, wanted: Wanted, a: vTensor) -> Cotangents:
    return [cotangent[..., None, None] * _adjugate(a).mT if a.size else zeros_like(a)]


@differentiable(_det_pullback, needs_result=False)
def _det(a: vTensor) -> vTensor:
    return _determinants(a)[0]


def _slogdet_pullback(
    cotangents: Cotangents, result: tuple[vTensor, vTensor], wanted: Wanted, a: vTensor
) -> Cotangents:
    (of_sign, of_log), sign = cotangents, result[0]
    if of_sign is not None and a.dtype.kind == "c":
        of_angle = 1j * (of_sign * sign).imag
        of_log = of_angle if of_log is None else of_log + of_angle
    if of_log is None:
        return [zeros_like(a)]
    inverse, _ = inverse_and_zero_pivots(a)
    return [where(sign == 0, nan, of_log)[..., None, None] * inverse.mT]


@differentiable(_slogdet_pullback)
def _slogdet(a: vTensor) -> tuple[vTensor, vTensor]:
    _, sign, logarithm = _determinants(a)
    return sign, logarithm


def _determinants(a: vTensor) -> list[vTensor]:
    if not a.size:
        pivots = ones((*a.shape[:-2], 1), a.dtype, device=a.device)._operand
    elif factorization.fits_registers(a.shape[-1], 0, a.dtype):
        pivots = factorization.small_pivots(a._operand)
    else:
        pivots = factor(a)[1]._operand
    return [wrap(each) for each in factorization.determinant(pivots)]


def _adjugate_pullback(cotangent: vTensor, _: None, wanted: Wanted, a: vTensor) -> Cotangents:
    """Between the singular vectors, the minors of order n - 2 are products of singular values."""
    u, s, vh = svd(a)
    minors = with_diagonal(_products_of_others(with_diagonal(s[..., None, :], 1, s)), 0, s)
    g = vh @ cotangent @ u
    inner = with_diagonal(-minors * g, (minors @ diagonals(g)[..., None])[..., 0], s)
    return [conjugate(_det(u) * _det(vh))[..., None, None] * (u @ inner @ vh)]


@with_adjoint(_adjugate_pullback, needs_result=False)
def _adjugate(a: vTensor) -> vTensor:
    """Return `det(a) * inv(a)`, in a way that gives singular matrices one too."""
    factors, _, order = factor(a)
    size = a.shape[-1]
    rest = permutation(order, a.dtype)
    solve_triangular(factors, rest, lower=True, unit_diagonal=True)
    inversions = triu(order[..., None] > order[..., None, :]).sum((-2, -1), int32, keepdims=True)

    # U = D V, where V's pivots are 1 or 0. Products of some of U's own could overflow.
    scales = where(diagonals(factors) == 0, 1, diagonals(factors))
    others = with_diagonal(scales[..., None, :], 1, scales)
    adjugate_of_scales = wrap(factorization.determinant(others._operand)[0])

    whole = 1 << (size - 1).bit_length()
    padded = zeros((a.size // size**2, whole, whole), a.dtype, device=a.device)
    diagonals(padded)[...] = 1
    padded[:, :size, :size] = (factors / scales[..., None]).reshape(-1, size, size)
    upper = _triangular_adjugate(padded)[0][:, :size, :size].reshape(a.shape)
    return upper @ (where(inversions & 1, -rest, rest) * adjugate_of_scales[..., None])


def _triangular_adjugate(u: vTensor) -> tuple[vTensor, vTensor]:
    """Return the adjugates and determinants of upper triangles, whose order is a power of two."""
    count, half = len(u), u.shape[-1] // 2
    if not half:
        return ones_like(u), u
    top, bottom = slice(half), slice(half, None)
    blocks, dets = _triangular_adjugate(concatenate([u[:, top, top], u[:, bottom, bottom]]))
    first, second = blocks[:count], blocks[count:]
    result = zeros_like(u)
    result[:, top, top], result[:, bottom, bottom] = first * dets[count:], second * dets[:count]
    result[:, top, bottom] = -(first @ u[:, top, bottom] @ second)
    return result, dets[:count] * dets[count:]


def _products_of_others(x: vTensor) -> vTensor:
    """Return, for each element, the product of the rest of its row."""
    before, after = (
        cumulative_prod(each[..., :-1], axis=-1, include_initial=True) for each in (x, x[..., ::-1])
    )
    return before * after[..., ::-1]
