"""Polynomials."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._dtypes import Array
from .._tensor.tensor import vTensor
from .arguments import Value, as_tensor
from .closeness import array_equal
from .creation import zeros
from .joining import concatenate
from .manipulation import atleast_1d, ndim
from .polynomials import (
    poly,
    polyadd,
    polyder,
    polydiv,
    polyint,
    polymul,
    polysub,
    polyval,
    roots,
    without_leading_zeros,
)


class poly1d:
    """A polynomial in one variable, with Python's operators. `p[k]` is the coefficient of `x**k`.

    Making one waits for the device, to drop its leading zeros. `/` by another gives the quotient
    and the remainder.

    Args:
        c_or_r: The coefficients, from the highest power down.
        r: Take them as the roots instead.
        variable: The variable's name in print, by default `"x"`.

    Attributes:
        coeffs: The coefficients, from the highest power down. So are `c`, `coef` and
            `coefficients`.
        variable: The variable's name.

    Examples:
        >>> p = vkt.poly1d([1, -1]) * vkt.poly1d([1, 3])
        >>> print(p)
           2
        1 x + 2 x - 3
        >>> p(2).item()
        5
    """

    __array_ufunc__ = None  # so that a tensor's operators leave `t * p` to this class
    __hash__ = None  # type: ignore[assignment]

    coeffs: vTensor
    variable: str

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        if isinstance(c_or_r, (poly1d, np.poly1d)):
            c_or_r, r, variable = c_or_r.coeffs, False, variable or c_or_r.variable
        coefficients = poly(c_or_r) if r else as_tensor(c_or_r, "poly1d")
        self.coeffs = without_leading_zeros(atleast_1d(coefficients))
        self.variable = variable or "x"

    @property
    def c(self) -> vTensor:
        """The same as `coeffs`."""
        return self.coeffs

    @c.setter
    def c(self, value: vTensor) -> None:  # for `p.c *= 2`
        self.coeffs = value

    coef = coefficients = c

    @property
    def order(self) -> int:
        """The degree."""
        return len(self.coeffs) - 1

    @property
    def roots(self) -> vTensor:
        """The roots, as `vkt.roots` finds them."""
        return roots(self.coeffs)

    o, r = order, roots

    def __call__(self, val: Any) -> Any:
        """Evaluate the polynomial.

        Args:
            val: The points; or another `poly1d`, to compose the two.

        Returns:
            The values in the shape of the points, or a `poly1d`.

        Examples:
            >>> vkt.poly1d([2, 1])([0, 5])
            vTensor([ 1, 11], dtype=int64)
        """
        return polyval(self.coeffs, val)

    def deriv(self, m: int = 1) -> poly1d:
        """Differentiate the polynomial.

        Args:
            m: How many times.

        Returns:
            The derivative.

        Examples:
            >>> vkt.poly1d([1, 1, 1]).deriv()
            poly1d([2, 1])
        """
        return poly1d(polyder(self.coeffs, m))

    def integ(self, m: int = 1, k: Value = 0) -> poly1d:
        """Integrate the polynomial.

        Args:
            m: How many times.
            k: The constant of each integration, or one for all.

        Returns:
            An antiderivative.

        Examples:
            >>> vkt.poly1d([2, 1]).integ(k=5)
            poly1d([1., 1., 5.], dtype=float32)
        """
        return poly1d(polyint(self.coeffs, m, k))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("copy=False, but coefficients reach the host only as a copy")
        return np.asarray(self.coeffs.numpy(), dtype)

    def __repr__(self) -> str:
        return repr(self._on_host())

    def __str__(self) -> str:
        return str(self._on_host())

    def _on_host(self) -> np.poly1d:
        return np.poly1d(self.coeffs.numpy(), variable=self.variable)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[vTensor]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> vTensor:
        if 0 <= power <= self.order:
            return self.coeffs[self.order - power].copy()
        return zeros((), self.coeffs.dtype, device=self.coeffs.device)

    def __setitem__(self, power: int, value: Value) -> None:
        if power < 0:
            raise ValueError(f"a polynomial has no negative powers, such as {power}")
        if power > self.order:
            higher = zeros(power - self.order, self.coeffs.dtype, device=self.coeffs.device)
            self.coeffs = concatenate([higher, self.coeffs])
        self.coeffs[self.order - power] = value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, poly1d):
            return NotImplemented
        return array_equal(self.coeffs, other.coeffs)

    def __pos__(self) -> poly1d:
        return self

    def __neg__(self) -> poly1d:
        return poly1d(-self.coeffs)

    def __add__(self, other: Any) -> Any:
        return polyadd(self, other)

    def __sub__(self, other: Any) -> Any:
        return polysub(self, other)

    def __rsub__(self, other: Any) -> Any:
        return polysub(other, self)

    def __mul__(self, other: Any) -> Any:
        return poly1d(self.coeffs * other) if _is_number(other) else polymul(self, other)

    def __truediv__(self, other: Any) -> Any:
        return poly1d(self.coeffs / other) if _is_number(other) else polydiv(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return poly1d(other / self.coeffs) if _is_number(other) else polydiv(other, self)

    def __pow__(self, power: int) -> poly1d:
        if not _is_number(power) or power != int(power) or power < 0:
            raise ValueError(f"a polynomial's power must be a whole number from 0 up: {power}")
        result: Any = [1]
        for _ in range(int(power)):
            result = polymul(self.coeffs, result)
        return poly1d(as_tensor(result, "poly1d", self.coeffs))

    __radd__, __rmul__ = __add__, __mul__


def _is_number(value: Any) -> bool:
    return not isinstance(value, (poly1d, np.poly1d)) and not ndim(value)
