"""Continuous distributions on an interval, or on the whole line."""

from __future__ import annotations

from .._dtypes import DTypeLike
from .._layout.geometry import SizesLike
from .._numpy.arguments import Value
from .._tensor.tensor import vTensor
from .._vulkan.device import DeviceLike
from . import requests, rules
from .sampler import Drawn, Sampler


class Continuous(Sampler[Drawn]):
    _refuses_reversed_bounds = True

    def random(
        self,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        out: vTensor | None = None,
        *,
        device: DeviceLike = None,
    ) -> Drawn:
        """Return floats spread evenly over [0, 1).

        Args:
            size: The shape of the result.
            dtype: A real floating-point dtype.
            out: A tensor to fill, in place of a new one.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).random(2)
            vTensor([0.48536515, 0.4254793 ], dtype=float32)
        """
        return self._draw(requests.fractions, size, dtype=dtype, out=out, device=device)

    def uniform(
        self,
        low: Value = 0.0,
        high: Value = 1.0,
        size: SizesLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike = None,
    ) -> Drawn:
        """Return floats spread evenly over [low, high).

        Args:
            low: The lower bound: a number, an array or a tensor.
            high: The upper bound. The order of bounds in tensors is not checked.
            size: The shape of the result.
            dtype: A real floating-point dtype.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).uniform(0, [10, 100]).round(1)
            vTensor([ 4.9, 42.5], dtype=float32)
        """
        ordered = self._refuses_reversed_bounds
        return self._draw(requests.uniform, size, low, high, ordered, dtype, device)

    def standard_normal(
        self,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        out: vTensor | None = None,
        *,
        device: DeviceLike = None,
    ) -> Drawn:
        """Return normally distributed floats with mean 0 and standard deviation 1.

        Args:
            size: The shape of the result.
            dtype: A real floating-point dtype.
            out: A tensor to fill, in place of a new one.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).standard_normal(3).round(2)
            vTensor([0.6 , 1.25, 0.72], dtype=float32)
        """
        return self._draw(requests.standard_normal, size, dtype=dtype, out=out, device=device)

    def normal(
        self,
        loc: Value = 0.0,
        scale: Value = 1.0,
        size: SizesLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        device: DeviceLike = None,
    ) -> Drawn:
        """Return normally distributed floats: `loc + scale * standard_normal()`.

        Args:
            loc: The mean: a number, an array or a tensor.
            scale: The standard deviation. The sign of one in a tensor is not checked.
            size: The shape of the result.
            dtype: A real floating-point dtype.
            device: The device; by default that of a tensor among the arguments, or else the current
                one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).normal(100, 15, 3).round()
            vTensor([109., 119., 111.], dtype=float32)
        """
        return self._draw(requests.normal, size, loc, scale, dtype, device)

    def laplace(self, loc: Value = 0.0, scale: Value = 1.0, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Laplace distribution, which is exponential on both sides.

        Args:
            loc: The mode.
            scale: The width, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).laplace(0, 2, size=3).round(2)
            vTensor([-0.06, -0.32, -1.53], dtype=float32)
        """
        return self._draw(rules.laplace, size, loc, scale)

    def logistic(
        self, loc: Value = 0.0, scale: Value = 1.0, size: SizesLike | None = None
    ) -> Drawn:
        """Return samples of the logistic distribution.

        Args:
            loc: The mode.
            scale: The width, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).logistic(0, 2, size=3).round(2)
            vTensor([-0.12, -0.6 , -2.38], dtype=float32)
        """
        return self._draw(rules.logistic, size, loc, scale)

    def gumbel(self, loc: Value = 0.0, scale: Value = 1.0, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Gumbel distribution, that of the greatest of many values.

        Args:
            loc: The mode.
            scale: The width, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).gumbel(0, 2, size=3).round(2)
            vTensor([ 0.65,  0.31, -0.75], dtype=float32)
        """
        return self._draw(rules.gumbel, size, loc, scale)

    def standard_cauchy(self, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Cauchy distribution with mode 0 and half-width 1.

        Args:
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).standard_cauchy(size=3).round(2)
            vTensor([-0.05, -0.24, -1.11], dtype=float32)
        """
        return self._draw(rules.standard_cauchy, size)

    def standard_t(self, df: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples of Student's t distribution.

        Args:
            df: The degrees of freedom, positive.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).standard_t(5, size=3).round(2)
            vTensor([ 1.64, -0.83,  2.4 ], dtype=float32)
        """
        return self._draw(rules.standard_t, size, df)

    def triangular(
        self, left: Value, mode: Value, right: Value, size: SizesLike | None = None
    ) -> Drawn:
        """Return samples whose density is a triangle.

        Args:
            left: The lower bound.
            mode: The peak, within the bounds.
            right: The upper bound, above `left`.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).triangular(0, 1, 4, size=3).round(2)
            vTensor([1.51, 1.37, 0.97], dtype=float32)
        """
        return self._draw(rules.triangular, size, left, mode, right)

    def vonmises(self, mu: Value, kappa: Value, size: SizesLike | None = None) -> Drawn:
        """Return angles in [-pi, pi] from the von Mises distribution, the circle's normal one.

        Args:
            mu: The mode.
            kappa: The concentration, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).vonmises(0, 4, size=3).round(2)
            vTensor([-0.02, -0.12, -0.54], dtype=float32)
        """
        return self._draw(rules.vonmises, size, mu, kappa)

    def beta(self, a: Value, b: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples of the beta distribution, in [0, 1].

        Args:
            a: The power of x in the density, plus 1. It is positive.
            b: The same for 1 - x.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).beta(2, 5, size=3).round(2)
            vTensor([0.21, 0.59, 0.17], dtype=float32)
        """
        return self._draw(rules.beta, size, a, b)

    def power(self, a: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples in [0, 1] whose density is `a * x ** (a - 1)`.

        Args:
            a: The exponent, positive.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).power(5, size=3).round(2)
            vTensor([0.87, 0.84, 0.75], dtype=float32)
        """
        return self._draw(rules.power, size, a)
