"""What the pullbacks of the decompositions share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..._tensor.tensor import vTensor
from ..._tracing import tracer
from ..._tracing.tape import Function, differentiable
from ..arguments import raise_if
from ..matrices import eye
from ..searching import where
from .arguments import adjoint, conjugate

Wanted: TypeAlias = Sequence[bool]
Cotangents: TypeAlias = "Sequence[vTensor | None]"

# A cotangent counts as zero below this share of the greatest, which allows for half floats.
_NEGLIGIBLE = 0.01


def with_adjoint(
    pullback: Callable[..., Cotangents], *, needs_result: bool = True
) -> Callable[[Function], Function]:
    """As `differentiable`, for a pullback that is the derivative's adjoint, not its transpose.

    The two differ by conjugates, and formulas for unitary factors are shorter in this form.
    """

    def transposed(cotangent: Any, *args: Any, **options: Any) -> Cotangents:
        is_tuple = isinstance(cotangent, tuple)
        given = _conjugates(cotangent) if is_tuple else conjugate(cotangent)
        return _conjugates(pullback(given, *args, **options))

    return differentiable(transposed, needs_result=needs_result)


def _conjugates(cotangents: Cotangents) -> Cotangents:
    return [None if each is None else conjugate(each) for each in cotangents]


def hermitian_part(a: vTensor) -> vTensor:
    return (a + adjoint(a)) * 0.5


def skew_part(a: vTensor) -> vTensor:
    return (a - adjoint(a)) * 0.5


def with_diagonal(a: vTensor | float, diagonal: vTensor | float, like: vTensor) -> vTensor:
    """Return square matrices with as many columns as `like`, and with their diagonals replaced."""
    if isinstance(diagonal, vTensor):
        diagonal = diagonal[..., None, :]
    return where(eye(like.shape[-1], dtype=bool, device=like.device), diagonal, a)


def gaps(values: vTensor) -> vTensor:
    """Return `values[j] - values[i]` at (i, j), and ones on the diagonal."""
    return with_diagonal(values[..., None, :] - values[..., None], 1, values)


def check_phases(function: str, turns: vTensor, *cotangents: vTensor) -> None:
    """Raise if a vector's phase has a cotangent, which is `imag` of the diagonal of `turns`."""
    if turns.dtype.kind == "c":
        _check_negligible(
            turns.diagonal(0, -2, -1).imag[..., None],
            cotangents,
            f"linalg.{function} has no gradient here: the function depends on the phases of "
            "complex vectors, which are arbitrary. Use their abs, or a product like v @ v.conj().T",
        )


def without_complement(
    function: str, q: vTensor, cotangent: vTensor | None, count: int
) -> tuple[vTensor, vTensor | None]:
    """Return the first columns of unitary matrices, and a cotangent that stands for all columns.

    The others are any basis of what is left, so only their span follows the first ones.
    """
    if cotangent is None or q.shape[-1] == count:
        return q[..., :count], cotangent
    first, others, share = q[..., :count], q[..., count:], cotangent[..., count:]
    has_freedom = others.shape[-1] > 1 or q.dtype.kind == "c"
    if has_freedom and (tracer() or share.any()):  # usually they are sliced off
        _check_negligible(
            skew_part(adjoint(others) @ share),
            [share],
            f"linalg.{function} has no gradient here: the function depends on the vectors past "
            "the first min(M, N), which are an arbitrary basis. Slice them off",
        )
    return first, cotangent[..., :count] - others @ (adjoint(share) @ first)


def _check_negligible(x: vTensor, cotangents: Sequence[vTensor], message: str) -> None:
    if x.size:
        limit = sum(abs(each).max((-2, -1), keepdims=True) for each in cotangents) * _NEGLIGIBLE
        raise_if(abs(x) > limit + 100 * float(np.finfo(x.dtype).eps), ValueError, message)
