"""The Cholesky decomposition."""

from __future__ import annotations

from ..._dtypes import part_of
from ..._primitives.factorization import cholesky_block
from ..._tensor.tensor import vTensor
from ..arguments import Value, raise_if
from ..creation import empty
from ..matrices import tril, triu
from .arguments import LinAlgError, adjoint, as_matrices, public
from .blocks import (
    WHOLE,
    middle,
    solve_triangular,
    subtract_product,
    triangular_solution,
    working_copy,
)
from .condensed import diagonals
from .cotangents import Cotangents, Wanted, hermitian_part, with_adjoint, with_diagonal


@public
def cholesky(a: Value, /, *, upper: bool = False) -> vTensor:
    """Return the lower triangular L for which `a = L @ L.conj().mT`.

    This waits, to raise `LinAlgError` if a matrix is not positive definite.

    The gradient is Hermitian, as PyTorch's is: it is that for changes which keep `a` Hermitian, and
    is shared equally between the two triangles.

    Args:
        a: A Hermitian matrix, or a stack of them. Only the triangle that is returned is read.
        upper: Return the upper triangular U for which `a = U.conj().mT @ U`.

    Returns:
        The factors, whose diagonals are real and positive.

    Examples:
        >>> vkt.linalg.cholesky([[4, 2], [2, 10]])
        vTensor([[2., 0.],
                 [1., 3.]], dtype=float32)
    """
    return _cholesky(as_matrices(a, "cholesky", square=True), upper=upper)


def _cholesky_pullback(
    cotangent: vTensor, result: vTensor, wanted: Wanted, a: vTensor, *, upper: bool
) -> Cotangents:
    u, g = (result, adjoint(cotangent)) if upper else (adjoint(result), cotangent)
    inner = tril(u @ tril(g))
    inner = with_diagonal(inner, diagonals(inner) * 0.5, u)
    half = triangular_solution(u, inner, lower=False)
    return [hermitian_part(triangular_solution(u, adjoint(half), lower=False))]


@with_adjoint(_cholesky_pullback)
def _cholesky(a: vTensor, *, upper: bool) -> vTensor:
    factors = working_copy(a.mT if upper else a)
    pivots = empty(a.shape[:-1], part_of(a.dtype), device=a.device)
    _factor(factors, pivots)
    result = triu(factors.mT) if upper else tril(factors)
    raise_if(pivots <= 0, LinAlgError, "Matrix is not positive definite")
    return result


def _factor(a: vTensor, pivots: vTensor) -> None:
    """Replace the lower triangles with L. The upper ones are left with no meaning."""
    if a.shape[-1] <= WHOLE:
        cholesky_block(a._operand, pivots._operand)
        return
    cut = middle(a.shape[-1])
    corner, below, rest = a[..., :cut, :cut], a[..., cut:, :cut], a[..., cut:, cut:]
    _factor(corner, pivots[..., :cut])
    solve_triangular(adjoint(corner.mT), below.mT, lower=True)
    subtract_product(rest, below, adjoint(below))
    _factor(rest, pivots[..., cut:])
