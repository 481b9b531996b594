"""Weighted averages and correlations."""

from __future__ import annotations

from typing import Any

from .._dtypes import DType, DTypeLike, as_dtype, default_float, float32, kind_of
from .._errors import warn
from .._layout.geometry import as_axes
from .._promotion import result_type
from .._tensor.tensor import vTensor
from .arguments import Axes, Value, as_tensor, cast, raise_if
from .common_dtype import as_common, as_peers, difference, widened
from .exponents import sqrt
from .joining import concatenate
from .manipulation import atleast_2d, broadcast_to, moveaxis
from .prototypes import full_like
from .registry import export
from .rounding import rint


@export
def average(
    a: Value,
    axis: Axes = None,
    weights: Value | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """Return the weighted mean over some axes. With weights, this waits to check their sum.

    Args:
        a: A tensor.
        axis: The axes to reduce: one, a tuple, or by default all.
        weights: How much each element counts, in the shape of `a` or of the reduced axes.
        returned: Also return the sums of the weights.
        keepdims: Keep the reduced axes, with size 1.

    Returns:
        The means; or a tuple of them and the sums of the weights, in the same shape.

    Raises:
        ZeroDivisionError: Some weights add up to zero.

    Examples:
        >>> vkt.average(vkt.asarray([1, 5]), weights=[3, 1]).item()
        2.0
    """
    if weights is None:
        a = as_tensor(a, "average")
        mean = a.mean(None if axis is None else as_axes(axis, a.ndim), keepdims=keepdims)
        return (mean, full_like(mean, a.size / (mean.size or 1))) if returned else mean
    a, weights = as_peers([a, weights])
    a, weights = as_common([a, weights], least=default_float() if a.dtype.kind in "biu" else float)
    weights = widened(aligned_weights(weights, a, axis))
    total = weights.sum(axis, keepdims=keepdims)
    raise_if(total == 0, ZeroDivisionError, "the weights of an average sum to zero")
    mean = cast((a * weights).sum(axis, keepdims=keepdims) / total, a.dtype)
    return (mean, full_like(mean, broadcast_to(total, mean.shape))) if returned else mean


def aligned_weights(weights: vTensor, a: vTensor, axis: Axes) -> vTensor:
    """Return weights that have the shape of `a` or of some of its axes, so that they broadcast."""
    if weights.shape == a.shape:
        return weights
    if axis is None:
        raise TypeError(f"weights of shape {weights.shape} for shape {a.shape} need an axis")
    axes = as_axes(axis, a.ndim)
    if weights.shape != tuple(a.shape[i] for i in axes):
        raise ValueError(
            f"weights of shape {weights.shape} do not match axis {axis} of shape {a.shape}"
        )
    weights = weights.reshape(weights.shape + (1,) * (a.ndim - len(axes)))
    return moveaxis(weights, tuple(range(len(axes))), axes)


@export
def cov(
    m: Value,
    y: Value | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Value | None = None,
    aweights: Value | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> vTensor:
    """Estimate the covariance matrix of some variables. With weights, this waits to check them.

    Args:
        m: A matrix with a row of observations for each variable, or one such row.
        y: More variables, in the same form.
        rowvar: If false, the variables are the columns.
        bias: Divide by the number of observations, and not by one less.
        ddof: Divide by the number of observations less this, whatever `bias` says.
        fweights: How many times each observation was made.
        aweights: How reliable each observation is.
        dtype: The result's dtype, by default at least that of Python's floats.

    Returns:
        A row and a column for each variable; for a single variable, its variance.

    Examples:
        >>> vkt.cov(vkt.asarray([[0, 1, 2], [4, 2, 0]]))
        vTensor([[ 1., -2.],
                 [-2.,  4.]], dtype=float32)
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be an integer, not {ddof}")
    ddof = int(not bias) if ddof is None else int(ddof)
    parts = as_peers([m] if y is None else [m, y], fweights, aweights)
    if dtype is None:
        dtype = result_type(*(part.dtype for part in parts), default_float())
    elif kind_of(as_dtype(dtype)) not in "fc":
        raise TypeError(f"a covariance needs a float or complex dtype, not {as_dtype(dtype)}")
    variables = [_as_variables(part, rowvar) for part in parts]
    if not rowvar and len(parts) == 2 and parts[1].shape[:-1] == (1,):
        variables[1] = variables[1].T  # NumPy reads a single row of `y` as one variable
    variables = [_as_floats(each, as_dtype(dtype)) for each in variables]
    if not len(variables[0]):
        return variables[0].reshape(0, 0).astype(dtype)
    x = variables[0] if y is None else concatenate(variables)

    if fweights is None and aweights is None:
        if x.shape[1] <= ddof:
            warn("Degrees of freedom <= 0 for slice", RuntimeWarning)
        x = weighted = x - x.mean(1, keepdims=True)
        freedom: Any = max(x.shape[1] - ddof, 0)
    else:
        reliability = _observation_weights("aweights", aweights, x)
        weights = _observation_weights("fweights", fweights, x) * reliability
        mean, total = average(x, 1, weights, returned=True, keepdims=True)
        x, total = x - mean, total[0, 0].real
        weighted = x * weights
        freedom = (total - ddof * (weights * reliability).sum() / total).clip(0)
    products = x @ (weighted.conj() if x.dtype.kind == "c" else weighted).T
    return cast(products / freedom, dtype).squeeze()


def _as_variables(m: vTensor, rowvar: bool) -> vTensor:
    if m.ndim > 2:
        raise ValueError(f"observations have at most 2 dimensions, and these have shape {m.shape}")
    return m.T if m.ndim == 2 and not rowvar else atleast_2d(m)


def _as_floats(variables: vTensor, dtype: DType) -> vTensor:
    """Count integers from each variable's first, which changes no covariance and saves digits."""
    if variables.dtype.kind in "iu" and dtype == float32:
        return difference(variables, variables[:, :1], dtype)
    return widened(cast(variables, dtype))


def _observation_weights(name: str, values: Value | None, x: vTensor) -> Any:
    if values is None:
        return 1
    [weights] = as_peers([values], x)
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"{name} of shape {weights.shape} do not fit {x.shape[1]} observations")
    if name == "fweights" and kind_of(weights.dtype) == "f":
        raise_if(weights != rint(weights), TypeError, "fweights must be integers")
    raise_if(weights < 0, ValueError, f"{name} cannot be negative")
    return cast(weights, x.real.dtype)


@export
def corrcoef(
    x: Value,
    y: Value | None = None,
    rowvar: bool = True,
    bias: object = None,
    ddof: object = None,
    *,
    dtype: DTypeLike | None = None,
) -> vTensor:
    """Return Pearson's correlation coefficients of some variables.

    Args:
        x: A matrix with a row of observations for each variable, or one such row.
        y: More variables, in the same form.
        rowvar: If false, the variables are the columns.
        bias: Has no effect, as in the NumPy versions that take it.
        ddof: Has no effect either.
        dtype: The result's dtype, by default at least that of Python's floats.

    Returns:
        A row and a column for each variable, with values from -1 to 1.

    Examples:
        >>> vkt.corrcoef(vkt.asarray([0, 1, 2]), [4, 2, 0])
        vTensor([[ 1., -1.],
                 [-1.,  1.]], dtype=float32)
    """
    c = cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return c / c
    deviations = sqrt(c.reshape(c.size)[:: len(c) + 1].real)
    c = c / deviations[:, None] / deviations
    for part in (c.real, c.imag) if c.dtype.kind == "c" else (c,):
        part.clip(-1, 1, out=part)
    return c
