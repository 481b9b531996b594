"""The eigenvalues and eigenvectors of symmetric and Hermitian matrices."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..._dtypes import part_of
from ..._tensor.tensor import vTensor
from ..arguments import Value, raise_if
from ..creation import empty
from ..indexing import take_along_axis
from ..matrices import tril
from ..sorting import argsort, sort
from .arguments import LinAlgError, adjoint, as_matrices, public
from .condensed import diagonalized, diagonals, scaled
from .cotangents import (
    Cotangents,
    Wanted,
    check_phases,
    gaps,
    hermitian_part,
    skew_part,
    with_adjoint,
    with_diagonal,
)


@public
class EighResult(NamedTuple):
    """What `linalg.eigh` returns.

    Attributes:
        eigenvalues: Real, and in ascending order.
        eigenvectors: Orthonormal columns, one for each eigenvalue.

    Examples:
        >>> vkt.linalg.eigh(vkt.eye(2)).eigenvalues.tolist()
        [1.0, 1.0]
    """

    eigenvalues: vTensor
    eigenvectors: vTensor


@public
def eigh(a: Value, UPLO: str = "L") -> EighResult:
    """Return the eigenvalues and eigenvectors of symmetric or Hermitian matrices.

    This waits, to raise `LinAlgError` for a NaN or an infinity.

    The gradient is Hermitian, as PyTorch's is: it is that for changes which keep `a` Hermitian, and
    is shared equally between the two triangles. Through the eigenvectors it is not finite where
    eigenvalues repeat, and it raises `ValueError` if it would depend on their complex phases.

    Args:
        a: A square matrix, or a stack of them. The diagonal's imaginary parts are ignored.
        UPLO: The triangle that is read: "L" for the lower, or "U" for the upper.

    Returns:
        The named tuple of `eigenvalues`, in ascending order, and `eigenvectors`, as columns.

    Differences from NumPy:
        An eigenvector may have the opposite sign.

    Examples:
        >>> w, v = vkt.linalg.eigh([[2, 1], [1, 2]])
        >>> w, v.round(4)
        (vTensor([1., 3.], dtype=float32), vTensor([[-0.7071,  0.7071],
                 [ 0.7071,  0.7071]], dtype=float32))
    """
    return EighResult(*_eigh(_with_lower_triangle(a, UPLO, "eigh")))


@public
def eigvalsh(a: Value, UPLO: str = "L") -> vTensor:
    """Return the eigenvalues of symmetric or Hermitian matrices.

    This waits, to raise `LinAlgError` for a NaN or an infinity.

    The gradient is Hermitian, as PyTorch's is: it is that for changes which keep `a` Hermitian, and
    is shared equally between the two triangles.

    Args:
        a: A square matrix, or a stack of them. The diagonal's imaginary parts are ignored.
        UPLO: The triangle that is read: "L" for the lower, or "U" for the upper.

    Returns:
        The real eigenvalues, in ascending order.

    Examples:
        >>> vkt.linalg.eigvalsh([[2, 7], [1, 2]], "U")
        vTensor([-5.,  9.], dtype=float32)
    """
    return _eigvalsh(_with_lower_triangle(a, UPLO, "eigvalsh"))


def _eigh_pullback(
    cotangents: Cotangents, result: tuple[vTensor, vTensor], wanted: Wanted, a: vTensor
) -> Cotangents:
    (of_values, of_vectors), (values, v) = cotangents, result
    vh = adjoint(v)
    if of_vectors is None:
        assert of_values is not None
        return [(v * of_values[..., None, :]) @ vh]
    turns = vh @ of_vectors
    check_phases("eigh", turns, of_vectors)
    inner = with_diagonal(skew_part(turns) / gaps(values), 0 if of_values is None else of_values, v)
    return [v @ inner @ vh]


@with_adjoint(_eigh_pullback)
def _eigh(a: vTensor) -> tuple[vTensor, vTensor]:
    if not a.size:
        return _eigvalsh(a), empty(a.shape, a.dtype, device=a.device)
    values, rows = _unordered(a, with_vectors=True)
    assert rows is not None
    order = argsort(values)
    return (
        take_along_axis(values, order).reshape(a.shape[:-1]),
        take_along_axis(adjoint(rows[:, 0]), order[:, None]).reshape(a.shape),
    )


def _eigvalsh_pullback(cotangent: vTensor, _: None, wanted: Wanted, a: vTensor) -> Cotangents:
    return _eigh_pullback((cotangent, None), _eigh(a), wanted, a)


@with_adjoint(_eigvalsh_pullback, needs_result=False)
def _eigvalsh(a: vTensor) -> vTensor:
    if not a.size:
        return empty(a.shape[:-1], part_of(a.dtype), device=a.device)
    return sort(_unordered(a, with_vectors=False)[0]).reshape(a.shape[:-1])


def _with_lower_triangle(a: Any, triangle: str, function: str) -> vTensor:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"UPLO argument must be 'L' or 'U', not {triangle!r}")
    x = as_matrices(a, function, square=True)
    return x if triangle.upper() == "L" else adjoint(x)


@with_adjoint(lambda cotangent, *_: [hermitian_part(cotangent)], needs_result=False)
def mirrored(a: vTensor) -> vTensor:
    """Return the Hermitian matrices that have these lower triangles."""
    below = tril(a, -1)
    whole = below + adjoint(below)
    diagonals(whole)[...] = diagonals(a).real
    return whole


def _unordered(a: vTensor, *, with_vectors: bool) -> tuple[vTensor, vTensor | None]:
    matrices, unit, is_finite = scaled(mirrored(a.reshape(-1, *a.shape[-2:])))
    values, rows, converged = diagonalized(matrices, "tridiagonal", with_vectors=with_vectors)
    raise_if(~(converged & is_finite), LinAlgError, "Eigenvalues did not converge")
    return values * unit, rows
