"""The functions of a basis that make series from series.

As in NumPy, most drop the zeros at the end of their arguments and results, and wait for that.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index
from typing import Any

from ..._tensor.tensor import vTensor
from ..arguments import Value
from ..common_dtype import as_common, as_peers
from ..creation import ones
from ..editing import trim_zeros
from ..joining import stack
from ..manipulation import atleast_1d
from ..searching import flatnonzero
from ..sorting import sort
from .recurrence import Relation, applied, converted, members, padded, product, shifter


def as_inexact(values: Sequence[Any], *beside: Any) -> list[vTensor]:
    """Return coefficients as tensors of one dtype, to which integers come as the default float."""
    return as_common(as_common([atleast_1d(c)], least=float)[0] for c in as_peers(values, *beside))


def as_series(*values: Any, trim: bool = True) -> list[vTensor]:
    series = as_inexact(values)
    for c in series:
        if c.ndim != 1 or not c.size:
            raise ValueError(f"a series is a vector of coefficients, not of shape {c.shape}")
    return [_trimmed(c) for c in series] if trim else series


def _trimmed(c: vTensor) -> vTensor:
    return c[: max(len(trim_zeros(c, "b")), 1)]


def as_count(value: Any, what: str) -> int:
    if (count := index(value)) < 0:
        raise ValueError(f"{what} cannot be negative, and is {count}")
    return count


def of_powers(n: int) -> tuple[int, int, int, int]:
    """The recurrence of 1, x, x² and so on."""
    return 1, 0, 0, 1


@dataclass(frozen=True)
class Arithmetic:
    _recurrence: Relation  # the product with x

    def line(self, off: Any, scl: Any) -> vTensor:
        """Return the series of `off + scl * x`. This waits for a `scl` that is a tensor.

        Args:
            off: The value at zero.
            scl: The slope.

        Returns:
            Two coefficients, or one if the slope is zero.

        Examples:
            >>> vkt.polynomial.laguerre.lagline(3, 2)
            vTensor([ 5, -2], dtype=int64)
        """
        up, level, _, divisor = self._recurrence(0)
        slope = scl * up if divisor == 1 else scl * up / divisor
        return as_peers([[off + scl * level, slope] if scl != 0 else [off]])[0]

    def trim(self, c: Value, tol: float = 0) -> vTensor:
        """Drop the small coefficients at the end of a series. This waits for their number.

        Args:
            c: The coefficients, from degree 0 up.
            tol: The largest magnitude that counts as small.

        Returns:
            A copy of the others, or one zero.

        Examples:
            >>> vkt.polynomial.polynomial.polytrim([0, 2, 0.01, 0], 0.1)
            vTensor([0., 2.], dtype=float32)
        """
        if tol < 0:
            raise ValueError(f"tol cannot be negative, and is {tol}")
        [c] = as_series(c, trim=False)
        large = flatnonzero(abs(c) > tol)
        return c[: int(large[-1]) + 1].copy() if large.size else c[:1] * 0

    def add(self, c1: Value, c2: Value) -> vTensor:
        """Add two series. This waits to learn the degree.

        Args:
            c1: The coefficients of one, from degree 0 up.
            c2: Those of the other.

        Returns:
            The coefficients of the sum.

        Examples:
            >>> vkt.polynomial.polynomial.polyadd([1, 2, 3], [10, 20])
            vTensor([11., 22.,  3.], dtype=float32)
        """
        c1, c2 = as_series(c1, c2, trim=False)
        size = max(len(c1), len(c2))
        return _trimmed(padded(c1, size) + padded(c2, size))

    def sub(self, c1: Value, c2: Value) -> vTensor:
        """Subtract one series from another. This waits to learn the degree.

        Args:
            c1: The coefficients of one, from degree 0 up.
            c2: Those of the one to subtract.

        Returns:
            The coefficients of the difference.

        Examples:
            >>> vkt.polynomial.polynomial.polysub([3, 2, 1], [1, 1, 1])
            vTensor([2., 1.], dtype=float32)
        """
        c1, c2 = as_series(c1, c2, trim=False)
        return self.add(c1, -c2)

    def mulx(self, c: Value) -> vTensor:
        """Multiply a series by x. This waits to learn the degree.

        Args:
            c: The coefficients, from degree 0 up.

        Returns:
            The coefficients of the product.

        Examples:
            >>> vkt.polynomial.chebyshev.chebmulx([0, 2])
            vTensor([1., 0., 1.], dtype=float32)
        """
        return _trimmed(applied(self._recurrence, *as_series(c, trim=False)))

    def mul(self, c1: Value, c2: Value) -> vTensor:
        """Multiply two series. This waits to learn the degree.

        Args:
            c1: The coefficients of one, from degree 0 up.
            c2: Those of the other.

        Returns:
            The coefficients of the product, in the same basis.

        Examples:
            >>> vkt.polynomial.chebyshev.chebmul([1, 2], [1, 2])
            vTensor([3., 4., 2.], dtype=float32)
        """
        return _trimmed(product(self._recurrence, *as_series(c1, c2)))

    def div(self, c1: Value, c2: Value) -> tuple[vTensor, vTensor]:
        """Divide one series by another. This waits to learn the degrees.

        Args:
            c1: The dividend's coefficients, from degree 0 up.
            c2: The divisor's.

        Returns:
            The coefficients of the quotient, and of the remainder.

        Examples:
            >>> [t.tolist() for t in vkt.polynomial.chebyshev.chebdiv([4, 4, 2], [1, 2])]
            [[1.0, 2.0], [1.0]]
        """
        rest, divisor = as_series(c1, c2)
        degree, count = len(divisor) - 1, len(rest) - len(divisor) + 1
        if divisor[-1] == 0:
            raise ZeroDivisionError("division by a series that is zero")
        if count < 1:
            return rest[:1] * 0, rest.copy()
        if not degree:
            return rest / divisor, rest[:1] * 0
        times_x, quotient = shifter(self._recurrence), []
        multiples = list(members(self._recurrence, times_x, padded(divisor, len(rest)), count))
        for n in reversed(range(count)):
            quotient.append(rest[degree + n] / multiples[n][degree + n])
            rest = rest - quotient[-1] * multiples[n]
        return stack(quotient[::-1]), _trimmed(rest[:degree])

    def power(self, c: Value, pow: int, maxpower: int | None = None) -> vTensor:
        """Raise a series to a power. This waits to learn the degree.

        Args:
            c: The coefficients, from degree 0 up.
            pow: A whole number from 0 up.
            maxpower: The largest power to allow, by default any.

        Returns:
            The coefficients of the power.

        Examples:
            >>> vkt.polynomial.polynomial.polypow([1, 1], 3)
            vTensor([1., 3., 3., 1.], dtype=float32)
        """
        if pow != int(pow) or pow < 0:
            raise ValueError(f"a series' power must be a whole number from 0 up, not {pow}")
        if maxpower is not None and pow > maxpower:
            raise ValueError(f"the power {pow} is more than maxpower, {maxpower}")
        [c] = as_series(c)
        result = ones(1, c.dtype, device=c.device)
        for _ in range(int(pow)):
            result = product(self._recurrence, result, c)
        return result

    def fromroots(self, roots: Value) -> vTensor:
        """Return the series of the product of `x - r`, over some roots `r`.

        Args:
            roots: A vector.

        Returns:
            The coefficients, from degree 0 up.

        Examples:
            >>> vkt.polynomial.polynomial.polyfromroots([1, 2])
            vTensor([ 2., -3.,  1.], dtype=float32)
        """
        [roots] = as_inexact([roots])
        one = ones(1, roots.dtype, device=roots.device)
        x = applied(self._recurrence, one)

        def of(some: vTensor) -> vTensor:
            if len(some) == 1:
                return x - padded(some, 2)
            # Factors whose roots interleave keep small coefficients, so that little cancels.
            return product(self._recurrence, of(some[::2]), of(some[1::2]))

        return of(sort(as_series(roots, trim=False)[0])) if roots.size else one

    def to_powers(self, c: Value) -> vTensor:
        """Convert a series to the powers of x. This waits to learn the degree.

        Args:
            c: The coefficients in this basis, from degree 0 up.

        Returns:
            The coefficients of 1, x, x² and so on.

        Examples:
            >>> vkt.polynomial.chebyshev.cheb2poly([0, 0, 1])
            vTensor([-1.,  0.,  2.], dtype=float32)
        """
        return converted(as_series(c)[0], self._recurrence, of_powers)

    def from_powers(self, pol: Value) -> vTensor:
        """Convert a series from the powers of x. This waits to learn the degree.

        Args:
            pol: The coefficients of 1, x, x² and so on.

        Returns:
            The coefficients in this basis.

        Examples:
            >>> vkt.polynomial.chebyshev.poly2cheb([0, 0, 2])
            vTensor([1., 0., 1.], dtype=float32)
        """
        return converted(as_series(pol)[0], of_powers, self._recurrence)
