"""The methods that `Polynomial` and its kin share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ..._dtypes import Array
from ..._tensor.tensor import vTensor
from ..arguments import Value
from ..common_dtype import as_common, as_peers
from ..fitting import as_samples
from ..ranges import linspace
from .arithmetic import as_series
from .operators import SeriesOperators, as_interval

Self = TypeVar("Self", bound="Series")


def mapped(x: Any, source: Array, target: Array) -> Any:
    """Apply the linear map from one interval to another. Going by their middles cancels less."""
    if np.array_equal(source, target):
        return x
    scale = np.diff(target) / np.diff(source)
    return (x - source.mean().item()) * scale.item() + target.mean().item()


def _extent(x: vTensor) -> Array:
    """Return the smallest interval that holds some points, but no empty one. This waits."""
    ends = as_interval([x.real.min(), x.real.max()], "domain")
    if x.dtype.kind == "c":
        ends = ends + 1j * as_interval([x.imag.min(), x.imag.max()], "domain")
    return ends if ends[0] != ends[1] else ends + np.array([-1, 1])


def _whole(number: Any, least: int, name: str) -> int:
    if number != int(number) or number < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {number}")
    return int(number)


class Series(SeriesOperators):
    def __call__(self, arg: Any) -> Any:
        """Evaluate the series.

        Args:
            arg: Points of the domain; or another series, to compose the two.

        Returns:
            The values in the shape of the points, or a series.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 0, 2])([1, 3])
            vTensor([ 3., 19.], dtype=float32)
        """
        if not callable(arg) and not isinstance(arg, (int, float, complex)):
            arg, _ = as_common([arg, self.coef])
        return self._basis.val(mapped(arg, self.domain, self.window), self.coef)

    @classmethod
    def fit(
        cls,
        x: Value,
        y: Value,
        deg: int | Sequence[int],
        domain: Any = None,
        rcond: float | None = None,
        full: bool = False,
        w: Value | None = None,
        window: Any = None,
        symbol: str = "x",
    ) -> Any:
        """Fit a series to samples by least squares. This waits, and warns if the rank falls short.

        Args:
            x: A vector of points.
            y: A value for each.
            deg: The highest degree, or a list of the degrees to use.
            domain: By default the points' range, for a well-conditioned fit; `[]` is the class's.
            rcond: The cut-off for singular values, as for `vkt.polyfit`.
            full: Also return a list of the residuals, the rank, the singular values and `rcond`.
            w: A weight for each point's residual, before that is squared.
            window: By default the class's.
            symbol: The variable's name in print.

        Returns:
            The series, or a tuple of it and that list. `convert` gives unscaled coefficients.

        Examples:
            >>> vkt.polynomial.Polynomial.fit([0, 1, 2], [1, 3, 5], 1).convert().coef.round(3)
            vTensor([1., 2.], dtype=float32)
        """
        x, y, w = as_samples(x, y, w)
        domain, window = cls._intervals(_extent(x) if domain is None else domain, window)
        result = cls._basis.fit(mapped(x, domain, window), y, deg, rcond, full, w)
        series = cls(result[0] if full else result, domain, window, symbol)
        return (series, result[1]) if full else series

    @classmethod
    def fromroots(
        cls: type[Self], roots: Value, domain: Any = (), window: Any = None, symbol: str = "x"
    ) -> Self:
        """Return the product of `x - r`, over some roots `r`.

        Args:
            roots: A vector.
            domain: By default the class's; None is the roots' range.
            window: By default the class's.
            symbol: The variable's name in print.

        Returns:
            A series.

        Examples:
            >>> vkt.polynomial.Polynomial.fromroots([1, 2]).coef
            vTensor([ 2., -3.,  1.], dtype=float32)
        """
        [roots] = as_series(roots, trim=False)
        domain, window = cls._intervals(_extent(roots) if domain is None else domain, window)
        scale = (np.diff(domain) / np.diff(window)).item() ** len(roots)
        coef = cls._basis.fromroots(mapped(roots, domain, window)) * scale
        return cls(coef, domain, window, symbol)

    @classmethod
    def identity(
        cls: type[Self], domain: Any = None, window: Any = None, symbol: str = "x"
    ) -> Self:
        """Return the series whose value at x is x.

        Args:
            domain: By default the class's.
            window: By default the class's.
            symbol: The variable's name in print.

        Returns:
            A series of degree 1.

        Examples:
            >>> vkt.polynomial.Chebyshev.identity([0, 4]).coef
            vTensor([2., 2.], dtype=float32)
        """
        domain, window = cls._intervals(domain, window)
        return cls(cls._basis.line(*_line_through(window, domain)), domain, window, symbol)

    @classmethod
    def basis(
        cls: type[Self], deg: int, domain: Any = None, window: Any = None, symbol: str = "x"
    ) -> Self:
        """Return one of the basis polynomials.

        Args:
            deg: Its degree.
            domain: By default the class's.
            window: By default the class's.
            symbol: The variable's name in print.

        Returns:
            A series whose last coefficient is 1, and the others 0.

        Examples:
            >>> vkt.polynomial.Legendre.basis(2)(0).item()
            -0.5
        """
        return cls([0] * _whole(deg, 0, "deg") + [1], domain, window, symbol)

    @classmethod
    def cast(cls, series: Series, domain: Any = None, window: Any = None) -> Any:
        """Convert a series of any kind to this class.

        Args:
            series: The series.
            domain: By default the class's.
            window: By default the class's.

        Returns:
            The same polynomial.

        Examples:
            >>> vkt.polynomial.Polynomial.cast(vkt.polynomial.Hermite([0, 1])).coef
            vTensor([0., 2.], dtype=float32)
        """
        return series.convert(domain, cls, window)

    @classmethod
    def _intervals(cls, domain: Any, window: Any) -> tuple[Array, Array]:
        return (
            as_interval(cls.domain if domain is None or not len(domain) else domain, "domain"),
            as_interval(cls.window if window is None else window, "window"),
        )

    def convert(self, domain: Any = None, kind: Any = None, window: Any = None) -> Any:
        """Return the same polynomial in another basis, domain or window. This waits.

        Args:
            domain: By default that of `kind`.
            kind: A class such as `Chebyshev`, by default this series' own.
            window: By default that of `kind`.

        Returns:
            A series of that class.

        Examples:
            >>> vkt.polynomial.Chebyshev([0, 0, 1]).convert(kind=vkt.polynomial.Polynomial).coef
            vTensor([-1.,  0.,  2.], dtype=float32)
        """
        kind = kind or type(self)
        domain, window = kind._intervals(domain, window)
        # This series of the series x, which needs the coefficients' device and precision.
        line = as_peers(_line_through(window, domain), self.coef)
        return self(kind(kind._basis.line(*line), domain, window, self.symbol))

    def deriv(self: Self, m: int = 1) -> Self:
        """Differentiate the series.

        Args:
            m: How many times.

        Returns:
            The derivative.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 1, 1]).deriv().coef
            vTensor([1., 2.], dtype=float32)
        """
        return self._with(self._basis.derivative(self.coef, m, self.mapparms()[1]))

    def integ(self: Self, m: int = 1, k: Any = (), lbnd: Any = None) -> Self:
        """Integrate the series.

        Args:
            m: How many times.
            k: The value of each integral at `lbnd`. Those that are not given are 0.
            lbnd: The lower bound, by default the point that maps to 0 in the window.

        Returns:
            The integral.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 2]).integ(k=5).coef
            vTensor([5., 1., 1.], dtype=float32)
        """
        bound = 0 if lbnd is None else mapped(lbnd, self.domain, self.window)
        return self._with(self._basis.integral(self.coef, m, k, bound, 1 / self.mapparms()[1]))

    def roots(self) -> vTensor:
        """Find the roots. Those far outside the domain are less accurate. This waits.

        Returns:
            A vector, which is real if the coefficients and all the roots are.

        Examples:
            >>> vkt.polynomial.Polynomial([2, -3, 1]).roots().round(3)
            vTensor([1., 2.], dtype=float32)
        """
        found: vTensor = mapped(self._basis.roots(self.coef), self.window, self.domain)
        return found

    def linspace(self, n: int = 100, domain: Any = None) -> tuple[vTensor, vTensor]:
        """Evaluate the series at evenly spaced points, as for a plot.

        Args:
            n: The number of points.
            domain: The first and the last, by default the ends of the series' domain.

        Returns:
            The points and the values.

        Examples:
            >>> [t.tolist() for t in vkt.polynomial.Polynomial([0, 0, 1]).linspace(3)]
            [[-1.0, 0.0, 1.0], [1.0, 0.0, 1.0]]
        """
        start, stop = as_interval(self.domain if domain is None else domain, "domain").tolist()
        dtype = self.coef.dtype if isinstance(start, complex) else self.coef.real.dtype
        x = linspace(start, stop, n, dtype=dtype, device=self.coef.device)
        return x, self(x)

    def mapparms(self) -> tuple[Any, Any]:
        """Return the linear map from the domain to the window.

        Returns:
            Its offset and its slope, as Python's numbers.

        Examples:
            >>> vkt.polynomial.Chebyshev([1], domain=[0, 4]).mapparms()
            (-1.0, 0.5)
        """
        return _line_through(self.domain, self.window)

    def degree(self) -> int:
        """Return the degree, for which zeros at the end count too.

        Returns:
            One less than the number of coefficients.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 2, 0]).degree()
            2
        """
        return len(self) - 1

    def copy(self: Self) -> Self:
        """Copy the series.

        Returns:
            An equal series with coefficients of its own.

        Examples:
            >>> p = vkt.polynomial.Polynomial([1, 2])
            >>> p.copy() == p
            True
        """
        return self._with(self.coef)

    def trim(self: Self, tol: float = 0) -> Self:
        """Drop the small coefficients at the end. This waits for their number.

        Args:
            tol: The largest magnitude that counts as small.

        Returns:
            A new series.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 2, 0]).trim().degree()
            1
        """
        return self._with(self._basis.trim(self.coef, tol))

    def truncate(self: Self, size: int) -> Self:
        """Keep only the first coefficients.

        Args:
            size: How many.

        Returns:
            A new series.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 2, 3]).truncate(2).coef
            vTensor([1., 2.], dtype=float32)
        """
        return self._with(self.coef[: _whole(size, 1, "size")])

    def cutdeg(self: Self, deg: int) -> Self:
        """Keep only the terms up to a degree.

        Args:
            deg: That degree.

        Returns:
            A new series.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 2, 3]).cutdeg(1).coef
            vTensor([1., 2.], dtype=float32)
        """
        return self.truncate(_whole(deg, 0, "deg") + 1)

    def has_samecoef(self, other: Series) -> bool:
        """Compare the coefficients. This waits for them.

        Args:
            other: A series.

        Returns:
            Whether it has the same ones.

        Examples:
            >>> vkt.polynomial.Polynomial([1, 2]).has_samecoef(vkt.polynomial.Hermite([1, 2]))
            True
        """
        return self == self._with(other.coef)

    def has_samedomain(self, other: Series) -> bool:
        """Compare the domains.

        Args:
            other: A series.

        Returns:
            Whether it has the same one.

        Examples:
            >>> vkt.polynomial.Polynomial([1]).has_samedomain(vkt.polynomial.Laguerre([1]))
            False
        """
        return np.array_equal(self.domain, other.domain)

    def has_samewindow(self, other: Series) -> bool:
        """Compare the windows.

        Args:
            other: A series.

        Returns:
            Whether it has the same one.

        Examples:
            >>> vkt.polynomial.Polynomial([1]).has_samewindow(vkt.polynomial.Legendre([1]))
            True
        """
        return np.array_equal(self.window, other.window)

    def has_sametype(self, other: object) -> bool:
        """Compare the bases.

        Args:
            other: A series.

        Returns:
            Whether it is of this series' class.

        Examples:
            >>> vkt.polynomial.Polynomial([1]).has_sametype(vkt.polynomial.Legendre([1]))
            False
        """
        return isinstance(other, type(self))


def _line_through(source: Array, target: Array) -> tuple[Any, Any]:
    """Return the offset and the slope of the linear map from one interval to another."""
    return mapped(0.0, source, target), (np.diff(target) / np.diff(source)).item()
