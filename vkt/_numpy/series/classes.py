"""A class of series for each basis."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._dtypes import default_float
from ..._tensor.tensor import vTensor
from ..._vulkan.device import DeviceLike
from ..arguments import Value
from ..common_dtype import as_peers
from ..creation import asarray
from .arithmetic import as_count, as_inexact
from .families import CHEBYSHEV, HERMITE, HERMITE_E, LAGUERRE, LEGENDRE, POWERS
from .series import Series, mapped


class Polynomial(Series):
    """A series in the powers of x.

    Args:
        coef: The coefficients, from degree 0 up.
        domain: An interval of x, by default [-1, 1].
        window: What that is mapped to before the basis is evaluated, by default [-1, 1].
        symbol: The variable's name in print.

    Examples:
        >>> vkt.polynomial.Polynomial([0, 0, 1])(2).item()
        4.0
    """

    _basis, basis_name = POWERS, None


class Chebyshev(Series):
    """A series in Chebyshev's polynomials of the first kind.

    Args:
        coef: The coefficients, from degree 0 up.
        domain: An interval of x, by default [-1, 1].
        window: What that is mapped to before the basis is evaluated, by default [-1, 1].
        symbol: The variable's name in print.

    Examples:
        >>> vkt.polynomial.Chebyshev([0, 0, 1])(2).item()
        7.0
    """

    _basis, basis_name = CHEBYSHEV, "T"

    @classmethod
    def interpolate(
        cls, func: Callable[..., Any], deg: int, domain: Any = None, args: tuple[Any, ...] = ()
    ) -> Chebyshev:
        """Interpolate a function at the Chebyshev points of the first kind.

        Args:
            func: A function of a vector of points.
            deg: The series' degree.
            domain: The interval to cover, by default [-1, 1].
            args: More arguments for `func`.

        Returns:
            A series that is close to the best in the maximum norm.

        Examples:
            >>> vkt.polynomial.Chebyshev.interpolate(vkt.sqrt, 8, [1, 5])(4).round(3).item()
            2.0
        """
        domain, window = cls._intervals(domain, None)
        return cls(chebinterpolate(lambda x: func(mapped(x, window, domain), *args), deg), domain)


class Legendre(Series):
    """A series in Legendre's polynomials.

    Args:
        coef: The coefficients, from degree 0 up.
        domain: An interval of x, by default [-1, 1].
        window: What that is mapped to before the basis is evaluated, by default [-1, 1].
        symbol: The variable's name in print.

    Examples:
        >>> vkt.polynomial.Legendre([0, 0, 1])(2).item()
        5.5
    """

    _basis, basis_name = LEGENDRE, "P"


class Hermite(Series):
    """A series in the physicists' Hermite polynomials.

    Args:
        coef: The coefficients, from degree 0 up.
        domain: An interval of x, by default [-1, 1].
        window: What that is mapped to before the basis is evaluated, by default [-1, 1].
        symbol: The variable's name in print.

    Examples:
        >>> vkt.polynomial.Hermite([0, 0, 1])(2).item()
        14.0
    """

    _basis, basis_name = HERMITE, "H"


class HermiteE(Series):
    """A series in the probabilists' Hermite polynomials.

    Args:
        coef: The coefficients, from degree 0 up.
        domain: An interval of x, by default [-1, 1].
        window: What that is mapped to before the basis is evaluated, by default [-1, 1].
        symbol: The variable's name in print.

    Examples:
        >>> vkt.polynomial.HermiteE([0, 0, 1])(2).item()
        3.0
    """

    _basis, basis_name = HERMITE_E, "He"


class Laguerre(Series):
    """A series in Laguerre's polynomials.

    Args:
        coef: The coefficients, from degree 0 up.
        domain: An interval of x, by default [0, 1].
        window: What that is mapped to before the basis is evaluated, by default [0, 1].
        symbol: The variable's name in print.

    Examples:
        >>> vkt.polynomial.Laguerre([0, 0, 1])(2).item()
        -1.0
    """

    _basis, basis_name = LAGUERRE, "L"
    domain = window = np.array([0.0, 1.0])


def polyvalfromroots(x: Value, r: Value, tensor: bool = True) -> vTensor:
    """Evaluate the product of `x - r`, over some roots `r`.

    Args:
        x: The points.
        r: The roots. Further axes list several polynomials.
        tensor: Evaluate each polynomial at each point. Otherwise their axes broadcast.

    Returns:
        The values, of shape `r.shape[1:] + x.shape` with `tensor`.

    Examples:
        >>> vkt.polynomial.polynomial.polyvalfromroots([0, 4], [1, 2])
        vTensor([2., 6.], dtype=float32)
    """
    x, r = as_peers([x, r])
    [r] = as_inexact([r])
    if not tensor and x.ndim >= r.ndim:
        raise ValueError(f"without tensor, roots of shape {r.shape} need more axes than {x.shape}")
    return (x - (r.reshape(r.shape + (1,) * x.ndim) if tensor else r)).prod(0)


def chebpts1(npts: int, *, device: DeviceLike = None) -> vTensor:
    """Return the Chebyshev points of the first kind, which are a basis polynomial's roots.

    Args:
        npts: How many, from 1 up.
        device: Where to put them.

    Returns:
        An increasing vector.

    Examples:
        >>> vkt.polynomial.chebyshev.chebpts1(3).round(3)
        vTensor([-0.866,  0.   ,  0.866], dtype=float32)
    """
    return asarray(np.polynomial.chebyshev.chebpts1(npts), default_float(), device=device)


def chebpts2(npts: int, *, device: DeviceLike = None) -> vTensor:
    """Return the Chebyshev points of the second kind, which are a basis polynomial's extrema.

    Args:
        npts: How many, from 2 up.
        device: Where to put them.

    Returns:
        An increasing vector from -1 to 1.

    Examples:
        >>> vkt.polynomial.chebyshev.chebpts2(4)
        vTensor([-1. , -0.5,  0.5,  1. ], dtype=float32)
    """
    return asarray(np.polynomial.chebyshev.chebpts2(npts), default_float(), device=device)


def chebinterpolate(func: Callable[..., Any], deg: int, args: tuple[Any, ...] = ()) -> vTensor:
    """Interpolate a function on [-1, 1], at the Chebyshev points of the first kind.

    Args:
        func: A function of a vector of points.
        deg: The series' degree.
        args: More arguments for `func`.

    Returns:
        The coefficients, from degree 0 up.

    Examples:
        >>> vkt.polynomial.chebyshev.chebinterpolate(lambda x: 3 * x + 1, 1).round(3)
        vTensor([1., 3.], dtype=float32)
    """
    x = chebpts1(as_count(deg, "a degree") + 1)
    c: vTensor = CHEBYSHEV.vander(x, deg).T @ func(x, *args) * (2 / len(x))
    c[0] /= 2
    return c
