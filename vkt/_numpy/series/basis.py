"""The functions of a basis that evaluate, differentiate, integrate, solve and fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ..._dtypes import Array, default_float
from ..._tensor.tensor import vTensor
from ..._vulkan.device import DeviceLike
from ..arguments import Value
from ..common_dtype import as_peers
from ..creation import asarray, zeros
from ..fitting import as_samples, fitted
from ..joining import stack
from ..linalg.eig import eigvals
from ..manipulation import moveaxis, ndim
from ..sorting import sort
from .arithmetic import Arithmetic, as_count, as_inexact, as_series
from .recurrence import Relation, applied, bands, members, summed, undone


@dataclass(frozen=True)
class Basis(Arithmetic):
    _antiderivative: Relation
    _name: str  # of its class

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"vkt.polynomial:{self._name}._basis",)

    def val(self, x: Any, c: Value, tensor: bool = True) -> Any:
        """Evaluate a series, by Clenshaw's algorithm.

        Args:
            x: The points; or a series such as a `Polynomial`, to compose the two.
            c: The coefficients, from degree 0 up. Further axes list several series.
            tensor: Evaluate each series at each point. Otherwise their axes broadcast.

        Returns:
            The values, of shape `c.shape[1:] + x.shape` with `tensor`.

        Examples:
            >>> vkt.polynomial.chebyshev.chebval([0, 1, 2], [0, 0, 1])
            vTensor([-1.,  1.,  7.], dtype=float32)
        """
        if callable(x) or isinstance(x, (int, float, complex)):
            [series] = as_inexact([c])
        else:
            x, c = as_peers([x, c])
            [series] = as_inexact([c])
            series = series.reshape(series.shape + (1,) * x.ndim) if tensor else series
        if len(series) < 2:
            return series[0] + 0 * x
        return summed(self._recurrence, lambda value: value * x, series.__getitem__, len(series))

    def val2d(self, x: Value, y: Value, c: Value) -> vTensor:
        """Evaluate a series in two variables at some points.

        Args:
            x: The points' first coordinates.
            y: Their second coordinates, in the same shape.
            c: The coefficients, with an axis of degrees for each variable.

        Returns:
            A value for each point.

        Examples:
            >>> vkt.polynomial.polynomial.polyval2d([1, 2], [3, 4], [[0, 0], [0, 1]])
            vTensor([3., 8.], dtype=float32)
        """
        return self._at(c, x, y, grid=False)

    def val3d(self, x: Value, y: Value, z: Value, c: Value) -> vTensor:
        """Evaluate a series in three variables at some points.

        Args:
            x: The points' first coordinates.
            y: Their second coordinates, in the same shape.
            z: Their third.
            c: The coefficients, with an axis of degrees for each variable.

        Returns:
            A value for each point.

        Examples:
            >>> vkt.polynomial.polynomial.polyval3d(1, 2, 3, vkt.ones((2, 2, 2))).item()
            24.0
        """
        return self._at(c, x, y, z, grid=False)

    def grid2d(self, x: Value, y: Value, c: Value) -> vTensor:
        """Evaluate a series in two variables on a grid.

        Args:
            x: The grid's first coordinates.
            y: Its second coordinates.
            c: The coefficients, with an axis of degrees for each variable.

        Returns:
            The values, of shape `c.shape[2:] + x.shape + y.shape`.

        Examples:
            >>> vkt.polynomial.polynomial.polygrid2d([1, 2], [3, 4], [[0, 0], [0, 1]]).tolist()
            [[3.0, 4.0], [6.0, 8.0]]
        """
        return self._at(c, x, y, grid=True)

    def grid3d(self, x: Value, y: Value, z: Value, c: Value) -> vTensor:
        """Evaluate a series in three variables on a grid.

        Args:
            x: The grid's first coordinates.
            y: Its second coordinates.
            z: Its third.
            c: The coefficients, with an axis of degrees for each variable.

        Returns:
            The values, of shape `c.shape[3:] + x.shape + y.shape + z.shape`.

        Examples:
            >>> vkt.polynomial.polynomial.polygrid3d([0, 1], 2, 3, vkt.ones((2, 2, 2)))
            vTensor([12., 24.], dtype=float32)
        """
        return self._at(c, x, y, z, grid=True)

    def _at(self, c: Value, *coordinates: Value, grid: bool) -> vTensor:
        result, *points = as_peers([c, *coordinates])
        if not grid and len(shapes := {x.shape for x in points}) > 1:
            raise ValueError(f"the coordinates must have one shape, and have {sorted(shapes)}")
        for number, x in enumerate(points):
            result = self.val(x, result, tensor=grid or not number)
        return result

    def derivative(self, c: Value, m: int = 1, scl: Any = 1, axis: int = 0) -> vTensor:
        """Differentiate a series.

        Args:
            c: The coefficients, from degree 0 up.
            m: How many times.
            scl: A factor for each time, as a linear change of variable needs.
            axis: The axis of the degrees.

        Returns:
            The coefficients of the derivative.

        Examples:
            >>> vkt.polynomial.legendre.legder([0, 0, 0, 1])
            vTensor([1., 0., 5.], dtype=float32)
        """
        c = moveaxis(as_inexact([c])[0].copy(), axis, 0)
        for _ in range(as_count(m, "the order of a derivative")):
            c = undone(self._antiderivative, c * scl) if len(c) > 1 else c * 0
        return moveaxis(c, 0, axis)

    def integral(
        self, c: Value, m: int = 1, k: Any = (), lbnd: Any = 0, scl: Any = 1, axis: int = 0
    ) -> vTensor:
        """Integrate a series.

        Args:
            c: The coefficients, from degree 0 up.
            m: How many times.
            k: The value of each integral at `lbnd`. Those that are not given are 0.
            lbnd: The lower bound.
            scl: A factor for each time, as a linear change of variable needs.
            axis: The axis of the degrees.

        Returns:
            The coefficients of the integral, of which there are `m` more.

        Examples:
            >>> vkt.polynomial.polynomial.polyint([1, 2, 3], k=7)
            vTensor([7., 1., 1., 1.], dtype=float32)
        """
        c, m = moveaxis(as_inexact([c])[0].copy(), axis, 0), as_count(m, "the order of an integral")
        constants = list(k) if isinstance(k, Sequence) or ndim(k) else [k]
        if len(constants) > m:
            raise ValueError(f"{m} integrations cannot use {len(constants)} constants")
        if ndim(lbnd) or ndim(scl):
            raise ValueError("lbnd and scl must be scalars")
        for constant in constants + [0] * (m - len(constants)):
            c = applied(self._antiderivative, c * scl)
            c[0] += constant - self.val(lbnd, c)
        return moveaxis(c, 0, axis)

    def vander(self, x: Value, deg: int) -> vTensor:
        """Return the values of the basis polynomials: a Vandermonde matrix in this basis.

        Args:
            x: The points.
            deg: The highest degree.

        Returns:
            The values, of shape `x.shape + (deg + 1,)`.

        Examples:
            >>> vkt.polynomial.chebyshev.chebvander([0, 2], 2).tolist()
            [[1.0, 0.0, -1.0], [1.0, 2.0, 7.0]]
        """
        [points], count = as_inexact([x]), as_count(deg, "a degree") + 1
        values = members(self._recurrence, lambda value: value * points, points * 0 + 1, count)
        return moveaxis(stack(list(values)), 0, -1)

    def vander2d(self, x: Value, y: Value, deg: Sequence[int]) -> vTensor:
        """Return the products of the basis polynomials in two variables, at some points.

        Args:
            x: The points' first coordinates.
            y: Their second coordinates.
            deg: The highest degree in each variable.

        Returns:
            For each point, a product for each pair of degrees, of which the last runs fastest.

        Examples:
            >>> vkt.polynomial.polynomial.polyvander2d([2], [3], [1, 1])
            vTensor([[1., 3., 2., 6.]], dtype=float32)
        """
        return self._products(deg, x, y)

    def vander3d(self, x: Value, y: Value, z: Value, deg: Sequence[int]) -> vTensor:
        """Return the products of the basis polynomials in three variables, at some points.

        Args:
            x: The points' first coordinates.
            y: Their second coordinates.
            z: Their third.
            deg: The highest degree in each variable.

        Returns:
            For each point, a product for each triple of degrees, of which the last runs fastest.

        Examples:
            >>> vkt.polynomial.polynomial.polyvander3d([2], [3], [5], [1, 0, 1])
            vTensor([[ 1.,  5.,  2., 10.]], dtype=float32)
        """
        return self._products(deg, x, y, z)

    def _products(self, degrees: Sequence[int], *coordinates: Value) -> vTensor:
        if len(degrees) != len(coordinates):
            raise ValueError(f"{len(coordinates)} variables need as many degrees, not {degrees}")
        result, *others = map(self.vander, as_inexact(coordinates), degrees)
        for values in others:
            pairs = result[..., None] * values[..., None, :]
            result = pairs.reshape(*pairs.shape[:-2], pairs.shape[-2] * pairs.shape[-1])
        return result

    def fit(
        self,
        x: Value,
        y: Value,
        deg: int | Sequence[int],
        rcond: float | None = None,
        full: bool = False,
        w: Value | None = None,
    ) -> Any:
        """Fit a series to samples by least squares. This waits, and warns if the rank falls short.

        Args:
            x: A vector of points.
            y: A value for each point, or a row of values for several fits.
            deg: The highest degree, or a list of the degrees to use.
            rcond: The cut-off for singular values, as for `vkt.polyfit`.
            full: Also return a list of the residuals, the rank, the singular values and `rcond`.
            w: A weight for each point's residual, before that is squared.

        Returns:
            The coefficients, with a column for each fit; or a tuple of them and that list.

        Examples:
            >>> vkt.polynomial.polynomial.polyfit([0, 1, 2], [1, 3, 5], 1).round(3)
            vTensor([1., 2.], dtype=float32)
        """
        degrees = np.asarray(deg)
        if degrees.ndim > 1 or degrees.dtype.kind not in "iu" or not degrees.size:
            raise TypeError(f"deg must be an integer or a list of some, not {deg!r}")
        as_count(degrees.min(), "a degree")
        x, y, w = as_samples(x, y, w)
        used = np.sort(degrees) if degrees.ndim else slice(None)
        design = self.vander(x, degrees.max())
        fit = fitted(design[:, used], y, w, rcond, full)
        c = zeros((design.shape[1], *y.shape[1:]), y.dtype, device=y.device)
        c[used] = fit.coefficients
        return (c, fit.diagnostics) if full else c

    def companion(self, c: Value) -> vTensor:
        """Return a matrix whose eigenvalues are a series' roots. This waits to learn the degree.

        For an orthogonal basis it is scaled so that a basis polynomial's matrix is symmetric.

        Args:
            c: The coefficients, from degree 0 up to at least 1.

        Returns:
            A square matrix with as many rows as the degree.

        Examples:
            >>> vkt.polynomial.polynomial.polycompanion([2, -3, 1]).tolist()
            [[0.0, -2.0], [1.0, 3.0]]
        """
        [c] = as_series(c)
        if len(c) < 2:
            raise ValueError("a companion matrix needs a series of degree 1 or more")
        table = bands(self._recurrence, len(c) - 1)
        up, level, down = table[:3] / table[3]
        # The product with x as a matrix, after each polynomial is scaled by a ratio to the last.
        ratios = np.where(down[1:], np.sqrt(down[1:] / up[:-1]), 1)
        jacobi = np.diag(level) + np.diag(up[:-1] * ratios, -1) + np.diag(down[1:] / ratios, 1)
        scales = up[-1] * np.append(np.cumprod(1 / ratios[::-1])[::-1], 1)
        matrix = asarray(jacobi, c.dtype, device=c.device)
        matrix[:, -1] -= c[:-1] / c[-1] * asarray(scales, c.dtype, device=c.device)
        return matrix

    def roots(self, c: Value) -> vTensor:
        """Return a series' roots, as the eigenvalues of its companion matrix. This waits.

        Args:
            c: The coefficients, from degree 0 up.

        Returns:
            A sorted vector, which is real if the coefficients and all the roots are.

        Examples:
            >>> vkt.polynomial.polynomial.polyroots([2, -3, 1]).round(3)
            vTensor([1., 2.], dtype=float32)
        """
        [c] = as_series(c)
        # With the large elements first, the QR algorithm loses less.
        return sort(eigvals(self.companion(c)[::-1, ::-1])) if len(c) > 1 else c[:0].copy()


@dataclass(frozen=True)
class OrthogonalBasis(Basis):
    _weight: Callable[[vTensor], vTensor]
    _quadrature: Callable[[int], tuple[Array, Array]]

    def weight(self, x: Value) -> vTensor:
        """Return the weight function under which the basis is orthogonal.

        Args:
            x: The points.

        Returns:
            Its values, in the shape of `x`.

        Examples:
            >>> vkt.polynomial.hermite.hermweight([0, 1]).round(3)
            vTensor([1.   , 0.368], dtype=float32)
        """
        [x] = as_peers([x])
        return self._weight(as_inexact([x])[0].reshape(x.shape))

    def gauss(self, deg: int, *, device: DeviceLike = None) -> tuple[vTensor, vTensor]:
        """Return the nodes and weights of Gaussian quadrature with this basis' weight function.

        They depend on `deg` alone, so they are worked out on the host, in double precision.

        Args:
            deg: The number of nodes. The rule is exact up to degree `2 * deg - 1`.
            device: Where to put them.

        Returns:
            Two vectors of floats.

        Examples:
            >>> x, w = vkt.polynomial.legendre.leggauss(2)
            >>> (3 * x**2 @ w).round(3).item()
            2.0
        """
        nodes, weights = asarray(np.stack(self._quadrature(deg)), default_float(), device=device)
        return nodes, weights
