"""The singular value decomposition."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from ..._dtypes import part_of
from ..._tensor.tensor import vTensor
from ..arguments import Value, raise_if
from ..creation import ascontiguousarray, empty, zeros
from ..indexing import take_along_axis
from ..prototypes import zeros_like
from ..searching import where
from ..sorting import argsort, sort
from .arguments import LinAlgError, adjoint, as_matrices, public
from .condensed import diagonalized, diagonals, scaled
from .cotangents import (
    Cotangents,
    Wanted,
    check_phases,
    gaps,
    skew_part,
    with_adjoint,
    with_diagonal,
    without_complement,
)
from .hermitian import eigh, eigvalsh
from .qr import qr

_Factors: TypeAlias = tuple[vTensor, vTensor, vTensor]


@public
class SVDResult(NamedTuple):
    """What `linalg.svd` returns.

    Attributes:
        U: Orthonormal columns, the left singular vectors.
        S: The singular values, in descending order.
        Vh: Orthonormal rows, the conjugates of the right singular vectors.

    Examples:
        >>> vkt.linalg.svd(vkt.eye(2)).S.tolist()
        [1.0, 1.0]
    """

    U: vTensor
    S: vTensor
    Vh: vTensor


@public
def svd(
    a: Value, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """Factor matrices as `(U * S[..., None, :]) @ Vh`, with the first K vectors of each side.

    This waits, to raise `LinAlgError` for a NaN or an infinity.

    The gradient through the vectors is not finite where singular values repeat, nor where one is
    zero, unless the matrix is real and square. It raises `ValueError` if it would depend on an
    arbitrary choice: a complex phase, or the basis that the vectors past the first K give their
    span. That span itself has a gradient, which PyTorch ignores.

    Args:
        a: A matrix of M rows and N columns, or a stack of them. K is the lesser of the two.
        full_matrices: Whether `U` is (M, M) and `Vh` (N, N), or they are (M, K) and (K, N).
        compute_uv: If false, only `S` is computed and returned.
        hermitian: Read only the lower triangle of a Hermitian matrix, which is faster.

    Returns:
        The named tuple of `U`, `S` and `Vh`. The K singular values are in descending order.

    Differences from NumPy:
        A pair of singular vectors may have the opposite signs, or another complex phase.

    Examples:
        >>> u, s, vh = vkt.linalg.svd([[0, 2], [3, 0], [0, 0]], full_matrices=False)
        >>> u.shape, s, vh.shape
        ((3, 2), vTensor([3., 2.], dtype=float32), (2, 2))
    """
    a = as_matrices(a, "svd", square=hermitian)
    if not compute_uv:
        return sort(abs(eigvalsh(a)), descending=True) if hermitian else svdvals(a)
    if hermitian:
        values, vectors = eigh(a)
        # Ties come out as NumPy has them.
        values, vectors = values[..., ::-1], vectors[..., ::-1]
        return _ordered(vectors, values, adjoint(vectors))
    if a.shape[-2] < a.shape[-1]:
        v, s, uh = _of_tall(adjoint(a), full_matrices=full_matrices)
        return SVDResult(ascontiguousarray(adjoint(uh)), s, ascontiguousarray(adjoint(v)))
    return SVDResult(*_of_tall(a, full_matrices=full_matrices))


@public
def svdvals(x: Value, /) -> vTensor:
    """Return the singular values. This waits, to raise `LinAlgError` for a NaN or an infinity.

    Args:
        x: A matrix, or a stack of them.

    Returns:
        As many for each matrix as its shorter side is long, in descending order.

    Examples:
        >>> vkt.linalg.svdvals([[0, 2], [3, 0], [0, 0]])
        vTensor([3., 2.], dtype=float32)
    """
    a = as_matrices(x, "svdvals")
    return _values_of_tall(a.mT if a.shape[-2] < a.shape[-1] else a)


def _values_pullback(cotangent: vTensor, _: None, wanted: Wanted, a: vTensor) -> Cotangents:
    return _svd_pullback((None, cotangent, None), _of_tall(a, full_matrices=False), wanted, a)


@with_adjoint(_values_pullback, needs_result=False)
def _values_of_tall(a: vTensor) -> vTensor:
    *stack, m, n = a.shape
    if not a.size:
        return empty((*stack, n), part_of(a.dtype), device=a.device)
    matrices, unit, is_finite = scaled(a.reshape(-1, m, n))
    square = qr(matrices, "r") if m > n else matrices
    values, _, converged = diagonalized(square, "bidiagonal", with_vectors=False)
    _check(converged & is_finite)
    return sort(abs(values * unit), descending=True).reshape(*stack, n)


def _svd_pullback(
    cotangents: Cotangents, result: _Factors, wanted: Wanted, a: vTensor, **_: bool
) -> Cotangents:
    (of_u, of_s, of_vh), (u, s, vh) = cotangents, result
    u, of_u = without_complement("svd", u, of_u, s.shape[-1])
    if of_u is None and of_vh is None:
        assert of_s is not None
        return [(u * of_s[..., None, :]) @ vh]
    within = zeros_like(vh) if of_u is None else adjoint(u) @ of_u
    left = skew_part(within)
    right = zeros_like(vh) if of_vh is None else skew_part(vh @ adjoint(of_vh))
    together = left + right
    check_phases("svd", together, *(each for each in (of_u, of_vh) if each is not None))

    # Rotating U and V alike divides by the values' differences, and oppositely by their sums.
    sums = with_diagonal(s[..., None, :] + s[..., None], 1, s)
    inner = together / gaps(s) + (left - right) / sums
    diagonal = 0 if of_s is None else of_s
    if a.dtype.kind == "c" and of_u is not None and of_vh is not None:
        diagonal = diagonal + diagonals(left) / s
    of_av = u @ with_diagonal(inner, diagonal, s)
    if of_u is not None and a.shape[-2] > a.shape[-1]:
        of_av = of_av + (of_u - u @ within) / s[..., None, :]
    return [of_av @ vh]


@with_adjoint(_svd_pullback)
def _of_tall(a: vTensor, *, full_matrices: bool) -> _Factors:
    """A matrix with more rows than columns is Q R, and only the square R is iterated on."""
    *stack, m, n = a.shape
    columns = m if full_matrices else n
    if not a.size:
        u = zeros((*stack, m, columns), a.dtype, device=a.device)
        diagonals(u)[...] = 1
        return u, svdvals(a), empty((*stack, n, n), a.dtype, device=a.device)
    matrices, unit, is_finite = scaled(a.reshape(-1, m, n))
    q, r = qr(matrices, "complete" if full_matrices else "reduced") if m > n else (None, matrices)
    values, rows, converged = diagonalized(r[:, :n], "bidiagonal", with_vectors=True)
    _check(converged & is_finite)
    assert rows is not None
    u, s, vh = _ordered(adjoint(rows[:, 0]), values * unit, rows[:, 1])
    if q is not None:
        q[..., :n] = q[..., :n] @ u
        u = q
    return u.reshape(*stack, m, columns), s.reshape(*stack, n), vh.reshape(*stack, n, n)


def _ordered(u: vTensor, values: vTensor, vh: vTensor) -> SVDResult:
    """Move the values' signs into `vh`, and sort by their sizes."""
    sizes, vh = abs(values), where(values[..., None] < 0, -vh, vh)
    order = argsort(sizes, descending=True)
    return SVDResult(
        take_along_axis(u, order[..., None, :]),
        take_along_axis(sizes, order),
        take_along_axis(vh, order[..., None], axis=-2),
    )


def _check(converged: vTensor) -> None:
    raise_if(~converged, LinAlgError, "SVD did not converge")
