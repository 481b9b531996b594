"""Least squares, and what else follows from singular values."""

from __future__ import annotations

from math import inf, sqrt
from typing import Any

import numpy as np

from ..._dtypes import int32, int64, part_of
from ..._tensor.tensor import vTensor
from ..._tracing import tracer
from ..arguments import Value, cast
from ..creation import asarray
from ..logic import isnan
from ..searching import where
from .arguments import LinAlgError, adjoint, as_inexact, as_matrices, check_matrices, public
from .cotangents import Cotangents, Wanted, hermitian_part, with_adjoint
from .hermitian import mirrored
from .lu import inverse_and_zero_pivots
from .norms import matrix_norm
from .svd import svd, svdvals

_NOT_GIVEN: Any = ...


@public
def lstsq(
    a: Value, b: Value, rcond: float | None = None
) -> tuple[vTensor, vTensor, vTensor, vTensor]:
    """Return the shortest `x` of those that bring `a @ x` nearest to `b`.

    This waits, to choose the residuals' shape and to raise `LinAlgError` if `a` is not finite.

    The gradient is that at a constant rank, as PyTorch's is: it takes the singular values that
    count as zero to be exactly that.

    Args:
        a: A matrix of M rows and N columns.
        b: A vector of M, or a matrix with a column for each problem.
        rcond: Singular values up to this times the greatest count as zero. It is `max(M, N)`
            epsilons by default, and outside (0, 1) it is the least that the precision allows.

    Returns:
        `x`; the sum of squared residuals for each column of `b`; the rank of `a`, as a 0-d tensor;
        and its singular values. The sums are empty if M ≤ N, and outside `jit` if the rank is
        below N.

    Differences from NumPy:
        NumPy solves float32 problems in float64, and takes that epsilon. Here the default for them
        is just above float32's rounding errors: `3 * sqrt(min(M, N))` of its epsilons.

    Examples:
        >>> x, residuals, rank, s = vkt.linalg.lstsq([[0, 1], [1, 1], [2, 1]], [1, 2, 6])
        >>> x.round(4), residuals.round(4), int(rank)
        (vTensor([2.5, 0.5], dtype=float32), vTensor([1.5], dtype=float32), 2)
    """
    a, b = as_inexact("lstsq", a, b)
    columns = b[:, None] if b.ndim == 1 else b
    check_matrices(a, stacked=False)
    check_matrices(columns, stacked=False)
    m, n = a.shape
    if m != b.shape[0]:
        raise LinAlgError(f"Incompatible dimensions: a is {a.shape}, and b is {b.shape}")

    epsilon = float(np.finfo(np.float64).eps)
    if rcond is None:
        rtol: Any = _default_rtol(a, epsilon * max(m, n))
    else:
        ratio = asarray(rcond, part_of(a.dtype), device=a.device)
        rtol = where((ratio > 0) & (ratio < 1), ratio, _default_rtol(a, epsilon / 2))
    x, s, rank = _least_squares(a, columns, rtol=rtol)
    residuals = (abs(columns - a @ x) ** 2).sum(0)
    if m <= n or (not tracer() and int(rank) < n):
        residuals = residuals[:0]
    return x[:, 0] if b.ndim == 1 else x, residuals, rank, s


@public
def pinv(
    a: Value,
    rcond: Value | None = None,
    hermitian: bool = False,
    *,
    rtol: Value | None = _NOT_GIVEN,
) -> vTensor:
    """Return Moore-Penrose pseudoinverses. This waits, to raise `LinAlgError` as `svd` does.

    The gradient is that at a constant rank, as PyTorch's is: it takes the singular values that
    count as zero to be exactly that.

    Args:
        a: A matrix of M rows and N columns, or a stack of them.
        rcond: Singular values up to this times the greatest count as zero; 1e-15 by default. It
            broadcasts against the stack.
        hermitian: Read only the lower triangle of a Hermitian matrix, which is faster.
        rtol: Another name for `rcond`, but here `None` means `max(M, N)` epsilons.

    Returns:
        Matrices of N rows and M columns.

    Differences from NumPy:
        NumPy inverts float32 matrices in float64. Here the default for them is just above
        float32's rounding errors: `3 * sqrt(min(M, N))` of its epsilons.

    Examples:
        >>> vkt.linalg.pinv([[2, 0, 0], [0, 0, 0]])
        vTensor([[0.5, 0. ],
                 [0. , 0. ],
                 [0. , 0. ]], dtype=float32)
    """
    a = as_matrices(a, "pinv", square=hermitian)
    if rtol is _NOT_GIVEN:
        rtol = _default_rtol(a, 1e-15) if rcond is None else rcond
    elif rcond is not None:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    rtol = _standard_rtol(a) if rtol is None else rtol
    return _pseudoinverse(a, rtol=rtol, hermitian=hermitian)


@public
def matrix_rank(
    A: Value, tol: Value | None = None, hermitian: bool = False, *, rtol: Value | None = None
) -> vTensor:
    """Count the singular values above a threshold. This waits, to raise errors as `svd` does.

    Args:
        A: A matrix of M rows and N columns, a stack of them, or a vector.
        tol: The threshold. It broadcasts against the stack.
        hermitian: Read only the lower triangle of a Hermitian matrix, which is faster.
        rtol: In place of `tol`, its ratio to the greatest singular value. The default is
            `max(M, N)` epsilons.

    Returns:
        The ranks, as int64.

    Examples:
        >>> int(vkt.linalg.matrix_rank([[1, 2], [2, 4]]))
        1
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    [a] = as_inexact("matrix_rank", A)
    if a.ndim < 2:
        return cast(a.any(), int64)
    s: vTensor = svd(a, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return (s > asarray(tol, s.dtype, device=s.device)[..., None]).sum(-1)
    return _exceeds(s, _standard_rtol(a) if rtol is None else rtol).sum(-1)


@public
def cond(x: Value, p: float | str | None = None) -> vTensor:
    """Return condition numbers: the norm of each matrix times that of its inverse.

    A norm that comes from singular values waits, to raise `LinAlgError` as `svd` does.

    Args:
        x: A matrix, or a stack of them. They must be square unless `p` is 2 or -2.
        p: The `ord` of `matrix_norm`, by default 2.

    Returns:
        The condition numbers. That of an exactly singular matrix is infinite.

    Examples:
        >>> vkt.linalg.cond([[1, 0], [0, 4]]).item()
        4.0
    """
    a = as_matrices(x, "cond", square=p not in (None, 2, -2))
    if 0 in a.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    if p is None or p in (2, -2):
        s = svdvals(a)
        ratios = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
        return where(isnan(ratios), inf, ratios)
    inverse, zero_pivots = inverse_and_zero_pivots(a)
    is_singular = zero_pivots.any(-1)
    inverse = where(is_singular[..., None, None], 0, inverse)
    products = matrix_norm(a, ord=p) * matrix_norm(inverse, ord=p)
    return where((is_singular | isnan(products)) & ~isnan(a).any((-2, -1)), inf, products)


def _least_squares_pullback(
    cotangents: Cotangents,
    result: None,
    wanted: Wanted,
    a: vTensor,
    b: vTensor,
    *,
    rtol: Any,
) -> Cotangents:
    of_x, of_s, _ = cotangents
    of_a = of_b = None
    if of_x is not None:
        inverse = _pseudoinverse(a, rtol=rtol, hermitian=False)
        of_b = adjoint(inverse) @ of_x if wanted[1] else None
        if wanted[0]:
            [of_a] = _pseudoinverse_pullback(of_x @ adjoint(b), inverse, wanted, a)
    if of_s is not None and wanted[0]:
        u, _, vh = svd(a, full_matrices=False)
        share = (u * of_s) @ vh
        of_a = share if of_a is None else of_a + share
    return [of_a, of_b]


@with_adjoint(_least_squares_pullback, needs_result=False)
def _least_squares(a: vTensor, b: vTensor, *, rtol: Any) -> tuple[vTensor, vTensor, vTensor]:
    """Return the solutions, the singular values and the rank."""
    u, s, vh = svd(a, full_matrices=False)
    kept = _exceeds(s, rtol)
    divisors, uh, v = where(kept, s, inf)[:, None], adjoint(u), adjoint(vh)
    x = v @ (uh @ b / divisors)
    # A step of refinement wins back digits that columns of unlike sizes cost.
    x += v @ (uh @ (b - a @ x) / divisors)
    return x, s, kept.sum(dtype=int32)


def _pseudoinverse_pullback(
    cotangent: vTensor, p: vTensor, wanted: Wanted, a: vTensor, hermitian: bool = False, **_: Any
) -> Cotangents:
    """Golub and Pereyra's formula, which unlike `svd`'s holds where singular values repeat."""
    a = mirrored(a) if hermitian else a
    is_wide = a.shape[-2] < a.shape[-1]  # then transposed, so that the squares below are small
    g, p, tall = (x.mT if is_wide else x for x in (cotangent, p, a))
    ph, gh = adjoint(p), adjoint(g)
    left, right = gh @ (p @ ph), ph @ (p @ gh)
    of_a = left - tall @ (p @ left) + right - right @ (p @ tall) - ph @ (g @ ph)
    return [hermitian_part(of_a) if hermitian else of_a.mT if is_wide else of_a]


@with_adjoint(_pseudoinverse_pullback)
def _pseudoinverse(a: vTensor, *, rtol: Any, hermitian: bool) -> vTensor:
    u, s, vh = svd(a, full_matrices=False, hermitian=hermitian)
    return adjoint(vh) @ (adjoint(u) / where(_exceeds(s, rtol), s, inf)[..., None])


def _exceeds(s: vTensor, ratio: Any) -> vTensor:
    """Tell which singular values are more than a ratio of the greatest."""
    return s > asarray(ratio, s.dtype, device=s.device)[..., None] * s[..., :1]


def _standard_rtol(a: vTensor) -> float:
    return max(a.shape[-2:]) * float(np.finfo(a.dtype).eps)


def _default_rtol(a: vTensor, in_double: float) -> float:
    """NumPy's defaults are meant for float64, and would take float32's errors for values.

    The standard one grows with the longer side, and would drop the slope of a long linear fit.
    """
    info = np.finfo(a.dtype)
    return in_double if info.bits == 64 else 3 * sqrt(min(a.shape[-2:])) * float(info.eps)
