"""Polynomials.

Their coefficients run from the highest power down. `vkt.polynomial` has the other order.
"""

from __future__ import annotations

from operator import index
from typing import Any, Literal, SupportsIndex

from .._dtypes import default_float, int64, kind_of
from .._promotion import result_type
from .._tensor.tensor import vTensor
from .arguments import Value, as_tensor, cast
from .closeness import array_equal
from .common_dtype import as_common, as_peers, widened
from .convolution import convolve
from .creation import ones, zeros
from .editing import trim_zeros
from .fitting import as_samples, fitted
from .joining import concatenate
from .linalg.eig import eigvals
from .linalg.lu import inv
from .manipulation import atleast_1d, broadcast_to
from .matrices import eye
from .ranges import arange
from .registry import export
from .searching import flatnonzero
from .sorting import sort


@export
def poly(seq_of_zeros: Value) -> vTensor:
    """Return the monic polynomial with some roots, or a matrix's characteristic polynomial.

    With complex roots or a matrix, this waits to learn whether the coefficients are real.

    Args:
        seq_of_zeros: A vector of roots, or a square matrix.

    Returns:
        The coefficients, which are real if the roots come in conjugate pairs.

    Examples:
        >>> vkt.poly(vkt.asarray([1, 2]))
        vTensor([ 1., -3.,  2.], dtype=float32)
    """
    [r] = _vectors(seq_of_zeros)
    if r.ndim == 2 and r.shape[0] == r.shape[1] > 0:
        r = eigvals(r)
    elif r.ndim != 1:
        raise ValueError(f"poly takes a vector or a square matrix, not shape {r.shape}")
    if kind_of(r.dtype) not in "fc" or r.dtype.itemsize == 2:
        r = cast(r, default_float())
    p = zeros(len(r) + 1, r.dtype, device=r.device)
    p[0] = 1
    for degree, root in enumerate(r, 1):
        p[1 : degree + 1] -= root * p[:degree]
    if r.dtype.kind == "c" and array_equal(sort(r), sort(r.conj())):
        return p.real.copy()
    return p if len(r) else p[0]


@export
def roots(p: Any) -> vTensor:
    """Return a polynomial's roots, as the eigenvalues of its companion matrix. This waits.

    Args:
        p: The coefficients, or a `poly1d`.

    Returns:
        A vector, which is real if the coefficients and all the roots are.

    Examples:
        >>> vkt.sort(vkt.roots([1, -3, 2])).round(3)
        vTensor([1., 2.], dtype=float32)
    """
    [p] = _vectors(p)
    if p.ndim != 1:
        raise ValueError(f"a polynomial is a vector of coefficients, not of shape {p.shape}")
    p = trim_zeros(widened(*as_common([p], least=float)), "f")
    core = trim_zeros(p, "b")  # each zero at the end is a root at zero
    if len(core) < 2:
        return zeros(len(p) - len(core), device=p.device)
    companion = eye(len(core) - 1, k=-1, dtype=p.dtype, device=p.device)
    companion[0] = -core[1:] / core[0]
    found = eigvals(companion)
    return concatenate([found, zeros(len(p) - len(core), found.dtype, device=p.device)])


@export
def polyval(p: Any, x: Any) -> Any:
    """Evaluate a polynomial by Horner's rule.

    Args:
        p: The coefficients, or a `poly1d`.
        x: The points; or a `poly1d`, to compose the two.

    Returns:
        The values in the shape of `x`, or a `poly1d`.

    Examples:
        >>> vkt.polyval([2, 0, 1], vkt.asarray([1, 3]))
        vTensor([ 3, 19], dtype=int64)
    """
    if _is_poly1d(x):
        p, y = as_peers([_coefficients(p)], x.coeffs)[0], 0 * x
    else:
        p, x = as_peers([_coefficients(p), x])
        y = zeros(x.shape, x.dtype, device=x.device)
    for coefficient in p:
        y = y * x + coefficient
    return y


@export
def polyfit(
    x: Value,
    y: Value,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Value | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """Fit a polynomial to samples by least squares. This waits, and warns if the rank falls short.

    In float32, a high degree or points far from zero are better served by `Polynomial.fit` of
    `vkt.polynomial`, which first maps the points to [-1, 1].

    Args:
        x: A vector of points.
        y: A value for each point, or a row of values for several fits.
        deg: The polynomial's degree.
        rcond: Singular values below this fraction of the largest count as zero. The default is
            the dtype's epsilon times the number of points, which in float32 counts up to 8.
        full: Also return the residuals, the rank, the singular values and `rcond`.
        w: A weight for each point's residual, before that is squared.
        cov: Also return the coefficients' covariance, unless `full` is set. It is scaled by the
            residuals' variance, unless this is `"unscaled"`.

    Returns:
        The coefficients, with a column for each fit; or a tuple of them and what was asked for.

    Examples:
        >>> vkt.polyfit(vkt.asarray([0, 1, 2]), [1, 3, 5], 1).round(3)
        vTensor([2., 1.], dtype=float32)
    """
    if deg < 0:
        raise ValueError(f"a polynomial's degree cannot be negative, and deg is {deg}")
    x, y, w = as_samples(x, y, w)
    terms = int(deg) + 1
    c, diagnostics, design, lengths = fitted(vander(x, terms), y, w, rcond, full)
    if full or not cov:
        return (c, *diagnostics) if full else c
    covariance = inv(design.T @ design) / (lengths[:, None] * lengths)
    if y.ndim == 2:
        covariance = covariance[..., None]
    if cov == "unscaled":
        return c, covariance
    if len(x) <= terms:
        raise ValueError(f"scaling the covariance of {terms} coefficients needs more points")
    return c, covariance * (diagnostics[0] / (len(x) - terms))


@export
def polyadd(a1: Any, a2: Any) -> Any:
    """Add two polynomials.

    Args:
        a1: The coefficients of one, or a `poly1d`.
        a2: The other.

    Returns:
        The coefficients, or a `poly1d` if either is one.

    Examples:
        >>> vkt.polyadd(vkt.asarray([1, 2, 3]), [10, 20])
        vTensor([ 1, 12, 23], dtype=int64)
    """
    p, q = _aligned(a1, a2)
    return _like(p + q, a1, a2)


@export
def polysub(a1: Any, a2: Any) -> Any:
    """Subtract one polynomial from another.

    Args:
        a1: The coefficients of one, or a `poly1d`.
        a2: The one to subtract.

    Returns:
        The coefficients, or a `poly1d` if either is one.

    Examples:
        >>> vkt.polysub(vkt.asarray([1, 2, 3]), [1, 1])
        vTensor([1, 1, 2], dtype=int64)
    """
    p, q = _aligned(a1, a2)
    return _like(p - q, a1, a2)


@export
def polymul(a1: Any, a2: Any) -> Any:
    """Multiply two polynomials. This waits to drop their leading zeros, as `convolve` does not.

    Args:
        a1: The coefficients of one, or a `poly1d`.
        a2: The other.

    Returns:
        The coefficients, or a `poly1d` if either is one.

    Examples:
        >>> vkt.polymul(vkt.asarray([1, 1]), [1, -1])
        vTensor([ 1,  0, -1], dtype=int64)
    """
    p, q = map(without_leading_zeros, _vectors(a1, a2))
    return _like(convolve(p, q), a1, a2)


@export
def polydiv(u: Any, v: Any) -> tuple[Any, Any]:
    """Divide one polynomial by another. This waits to learn the remainder's degree.

    Args:
        u: The dividend's coefficients, or a `poly1d`.
        v: The divisor.

    Returns:
        The quotient and the remainder, each a `poly1d` if either argument is one.

    Examples:
        >>> [t.tolist() for t in vkt.polydiv(vkt.asarray([1, 0, 1]), [1, -1])]
        [[1.0, 1.0], [2.0]]
    """
    rest, divisor = as_common(as_common([p], least=float)[0] for p in _vectors(u, v))
    rest, steps = rest.copy(), max(len(rest) - len(divisor) + 1, 0)
    quotient = zeros(max(steps, 1), rest.dtype, device=rest.device)
    for step in range(steps):
        quotient[step] = rest[step] / divisor[0]
        rest[step + 1 : step + len(divisor)] -= quotient[step] * divisor[1:]
    rest[:steps] = 0
    significant = flatnonzero(~(abs(rest) <= 1e-8))  # NumPy's tolerance
    return _like(quotient, u, v), _like(
        rest[int(significant[0]) if len(significant) else -1 :], u, v
    )


@export
def polyder(p: Any, m: int = 1) -> Any:
    """Differentiate a polynomial.

    Args:
        p: The coefficients, or a `poly1d`.
        m: How many times.

    Returns:
        The coefficients, or a `poly1d` if `p` is one.

    Examples:
        >>> vkt.polyder(vkt.asarray([1, 1, 1, 1]))
        vTensor([3, 2, 1], dtype=int64)
    """
    c = as_tensor(_coefficients(p), "polyder")
    for _ in _times(m):
        c = c[:-1] * arange(len(c) - 1, 0, -1, device=c.device)
    return _like(c, p)


@export
def polyint(p: Any, m: int = 1, k: Value | None = None) -> Any:
    """Return an antiderivative of a polynomial.

    Args:
        p: The coefficients, or a `poly1d`.
        m: How many times to integrate.
        k: The constant of each integration, or one for all. The default is 0.

    Returns:
        The coefficients, or a `poly1d` if `p` is one.

    Examples:
        >>> vkt.polyint(vkt.asarray([3, 2]), k=7)
        vTensor([1.5, 2. , 7. ], dtype=float32)
    """
    c, constants = as_peers([_coefficients(p), 0.0 if k is None else k])
    times = _times(m)
    if constants.size == 1:
        constants = broadcast_to(constants, (len(times),))
    if len(constants) < len(times):
        raise ValueError(f"{m} integrations need 1 or {m} constants, not {len(constants)}")
    for i in times:
        c = concatenate([c / arange(len(c), 0, -1, device=c.device), constants[i : i + 1]])
    return _like(c, p)


@export
def vander(x: Value, N: SupportsIndex | None = None, increasing: bool = False) -> vTensor:
    """Return a Vandermonde matrix, whose columns are the powers of a vector.

    Args:
        x: A vector.
        N: The number of columns, by default that of its elements.
        increasing: Start with the power 0, and do not end with it.

    Returns:
        A matrix with a row for each element.

    Examples:
        >>> vkt.vander(vkt.asarray([2, 3]), 3)
        vTensor([[4, 2, 1],
                 [9, 3, 1]], dtype=int64)
    """
    x = as_tensor(x, "vander")
    if x.ndim != 1:
        raise ValueError(f"vander takes a vector, not a tensor of shape {x.shape}")
    shape = len(x), len(x) if N is None else index(N)
    factors = ones(shape, result_type(x.dtype, int64), device=x.device)
    factors[:, 1:] = x[:, None]
    powers = factors.cumprod(1)
    return powers if increasing else powers[:, ::-1].contiguous()


def without_leading_zeros(p: vTensor) -> vTensor:
    """Return a view from the first coefficient that is not zero, or a zero. This waits."""
    if p.ndim != 1:
        raise ValueError(f"a polynomial is a vector of coefficients, not of shape {p.shape}")
    trimmed: vTensor = trim_zeros(p, "f")
    return trimmed if trimmed.size else zeros(1, p.dtype, device=p.device)


def _is_poly1d(value: Any) -> bool:
    return hasattr(value, "coeffs")  # the class lies above this module


def _coefficients(p: Any) -> Any:
    return p.coeffs if _is_poly1d(p) else p


def _like(coefficients: vTensor, *arguments: Any) -> Any:
    """Return a result as a `poly1d` if any argument is one."""
    return next((type(p)(coefficients) for p in arguments if _is_poly1d(p)), coefficients)


def _vectors(*polynomials: Any) -> list[vTensor]:
    return [atleast_1d(p) for p in as_peers(map(_coefficients, polynomials))]


def _aligned(a1: Any, a2: Any) -> list[vTensor]:
    pair = _vectors(a1, a2)
    size = max(map(len, pair))
    return [
        p if len(p) == size else concatenate([zeros(size - len(p), p.dtype, device=p.device), p])
        for p in pair
    ]


def _times(m: int) -> range:
    if m < 0:
        raise ValueError(f"the order of a derivative or an integral cannot be negative: {m}")
    return range(int(m))
