"""The eigenvalues and eigenvectors of general matrices."""

from __future__ import annotations

from typing import NamedTuple

from ..._dtypes import complex64, float32, int32
from ..._primitives import spectra
from ..._promotion import result_type
from ..._tensor.tensor import vTensor, wrap
from ..._tracing import tracer
from ..._tracing.tape import recorder
from ..arguments import Value, cast, raise_if
from ..creation import empty, zeros
from ..indexing import take_along_axis
from ..logic import isfinite
from ..matrices import eye, triu
from ..ranges import arange
from ..searching import where
from ..sorting import argsort
from .arguments import LinAlgError, adjoint, as_matrices, conjugate, public
from .condensed import bordered, diagonals, scaled
from .cotangents import Cotangents, Wanted, check_phases, gaps, with_adjoint, with_diagonal
from .lu import solution


@public
class EigResult(NamedTuple):
    """What `linalg.eig` returns.

    Attributes:
        eigenvalues: In no particular order, each as often as it is repeated.
        eigenvectors: Columns of length 1, one for each eigenvalue.

    Examples:
        >>> vkt.linalg.eig(vkt.eye(2)).eigenvalues.tolist()
        [1.0, 1.0]
    """

    eigenvalues: vTensor
    eigenvectors: vTensor


class _Schur(NamedTuple):
    """A stack as `P D Z T Z^H D^-1 P^T`, where T is triangular and Z unitary."""

    eigenvalues: vTensor
    work: vTensor  # T, scaled, and maybe Z^H beside it
    scales: vTensor  # D's diagonal, as a row
    order: vTensor  # a row of the rows that P^T takes


@public
def eig(a: Value) -> EigResult:
    """Return the eigenvalues and right eigenvectors of square matrices.

    A real matrix's eigenvalues are exactly real, or exact conjugates that follow one another, the
    positive imaginary part first. A complex eigenvector's greatest element is real. This waits, to
    choose the dtype and to raise `LinAlgError` for a NaN or an infinity.

    The gradient through the eigenvectors is not finite where eigenvalues repeat, and it raises
    `ValueError` if it would depend on their complex phases.

    Args:
        a: A square matrix, or a stack of them.

    Returns:
        The named tuple of `eigenvalues` and `eigenvectors`, as columns of length 1. They are real
        if `a` and all its eigenvalues are, but under `jit` they are always complex.

    Differences from NumPy:
        The order may differ, and an eigenvector may have the opposite sign.

    Examples:
        >>> w, v = vkt.linalg.eig([[0, -1], [1, 0]])
        >>> w
        vTensor([0.+1.j, 0.-1.j], dtype=complex64)
        >>> vkt.allclose(v[1], -w * v[0])
        True
    """
    return EigResult(*_eig(as_matrices(a, "eig", square=True)))


@public
def eigvals(a: Value) -> vTensor:
    """Return the eigenvalues of square matrices, as `eig` gives them.

    This waits, to choose the dtype and to raise `LinAlgError` for a NaN or an infinity.

    Args:
        a: A square matrix, or a stack of them.

    Returns:
        The eigenvalues, in no particular order. They are real if `a` and all of them are, but
        under `jit` they are always complex.

    Examples:
        >>> vkt.linalg.eigvals([[1, 2], [4, 3]])
        vTensor([-1.,  5.], dtype=float32)
    """
    a = as_matrices(a, "eigvals", square=True)
    # A gradient needs the vectors, and in the same order, which a second run might not keep.
    return _eig(a)[0] if recorder() else _eigvals(a)


def _eig_pullback(
    cotangents: Cotangents, result: tuple[vTensor, vTensor], wanted: Wanted, a: vTensor
) -> Cotangents:
    (of_values, of_vectors), (values, v) = cotangents, result
    vh = adjoint(v)
    if of_vectors is None:
        assert of_values is not None
        rows = of_values[..., None] * vh
    else:
        turns = vh @ of_vectors
        check_phases("eig", turns, of_vectors)
        turns = turns - vh @ (v * diagonals(turns).real[..., None, :])  # their lengths are fixed
        inner = turns / conjugate(gaps(values))
        rows = with_diagonal(inner, 0 if of_values is None else of_values, v) @ vh
    return [solution(vh, rows, check=False)]


@with_adjoint(_eig_pullback)
def _eig(a: vTensor) -> tuple[vTensor, vTensor]:
    if not a.size:
        values = _eigvals(a)
        return values, empty(a.shape, values.dtype, device=a.device)
    values, work, scales, order = _schur(a, with_vectors=True)
    count, n = values.shape
    vectors = zeros((count, n, n), work.dtype, device=a.device)
    diagonals(vectors)[...] = 1
    spectra.back_substitute(vectors._operand, work._operand)
    operands = (x._operand for x in (adjoint(work[..., n:]) @ vectors, work, scales, order))
    vectors = wrap(spectra.normalize(*operands, is_real=a.dtype.kind != "c"))
    if _stays_real(a, values):
        values, vectors = values.real.copy(), vectors.real.copy()
    return values.reshape(a.shape[:-1]), vectors.reshape(a.shape)


def _eigvals(a: vTensor) -> vTensor:
    if a.size:
        values = _schur(a, with_vectors=False).eigenvalues.reshape(a.shape[:-1])
    else:
        values = empty(a.shape[:-1], result_type(a.dtype, complex64), device=a.device)
    return values.real.copy() if _stays_real(a, values) else values


def _stays_real(a: vTensor, values: vTensor) -> bool:
    return a.dtype.kind != "c" and not tracer() and not values.imag.any()


def _schur(a: vTensor, *, with_vectors: bool) -> _Schur:
    n = a.shape[-1]
    a = a.reshape(-1, n, n)
    raise_if(~isfinite(a), LinAlgError, "Array must not contain infs or NaNs")
    order = _block_triangular_order(a)[:, None]
    balanced = empty(a.shape, result_type(a.dtype, complex64), device=a.device)
    balanced[...] = take_along_axis(take_along_axis(a, order), order.mT, axis=-2)
    scales = wrap(spectra.balance(balanced._operand))
    matrices, unit, _ = scaled(balanced)

    work = bordered(matrices, beside=with_vectors)
    bands = wrap(spectra.condense(work._operand, n, "hessenberg"))
    work[..., :n] = triu(work[..., :n])
    diagonals(work, -1)[...] = bands[:, 1, :-1]
    found = wrap(spectra.triangularize(work._operand))
    raise_if(found != n, LinAlgError, "Eigenvalues did not converge")
    values = diagonals(work) * unit
    return _Schur(where(values.imag == 0, values.real, values), work, scales, order)  # never -0j


def _block_triangular_order(a: vTensor) -> vTensor:
    """Return an order of the rows and columns that gathers the most zeros below the diagonal.

    Each block on the diagonal then has its own eigenvalues, and a triangular matrix exact ones.
    The blocks are a graph's strongly connected components, sorted by the nodes that reach them.
    """
    n = a.shape[-1]
    reaches = (a != 0) | eye(n, dtype=bool, device=a.device)
    for _ in range(max(n - 2, 0).bit_length()):
        paths = cast(reaches, float32)
        reaches = paths @ paths > 0
    latest = (reaches * arange(n, dtype=int32, device=a.device)[:, None]).max(-2)
    return argsort(latest * n + reaches.sum(-2, int32))
