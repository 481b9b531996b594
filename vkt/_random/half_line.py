"""Continuous distributions of positive numbers."""

from __future__ import annotations

from .._dtypes import DTypeLike
from .._layout.geometry import SizesLike
from .._numpy.arguments import Value
from .._tensor.tensor import vTensor
from . import rules
from .sampler import Drawn, Sampler


class HalfLine(Sampler[Drawn]):
    def exponential(self, scale: Value = 1.0, size: SizesLike | None = None) -> Drawn:
        """Return samples of the exponential distribution.

        Args:
            scale: The mean, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).exponential(10, size=3).round(2)
            vTensor([ 7.23,  8.55, 14.57], dtype=float32)
        """
        return self._draw(rules.exponential, size, scale)

    def standard_exponential(
        self,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: vTensor | None = None,
    ) -> Drawn:
        """Return samples of the exponential distribution with mean 1.

        Args:
            size: The shape of the result.
            dtype: A real floating-point dtype.
            method: Has no effect: it always inverts the distribution function.
            out: A tensor to fill, in place of a new one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).standard_exponential(size=3).round(2)
            vTensor([0.72, 0.85, 1.46], dtype=float32)
        """
        return self._draw(rules.exponential, size, 1.0, dtype=dtype, out=out)

    def gamma(self, shape: Value, scale: Value = 1.0, size: SizesLike | None = None) -> Drawn:
        """Return samples of the gamma distribution, whose mean is `shape * scale`.

        Args:
            shape: Not negative. Near 0, many samples underflow to 0.
            scale: Not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).gamma(2, 10, size=3).round(2)
            vTensor([25.64, 38.56, 27.75], dtype=float32)
        """
        return self._draw(rules.gamma, size, shape, scale)

    def standard_gamma(
        self,
        shape: Value,
        size: SizesLike | None = None,
        dtype: DTypeLike | None = None,
        out: vTensor | None = None,
    ) -> Drawn:
        """Return samples of the gamma distribution with scale 1.

        Args:
            shape: The mean, not negative.
            size: The shape of the result.
            dtype: A real floating-point dtype.
            out: A tensor to fill, in place of a new one.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).standard_gamma(2, size=3).round(2)
            vTensor([2.56, 3.86, 2.77], dtype=float32)
        """
        return self._draw(rules.gamma, size, shape, 1.0, dtype=dtype, out=out)

    def chisquare(self, df: Value, size: SizesLike | None = None) -> Drawn:
        """Return sums of `df` squared standard normal variates.

        Args:
            df: The degrees of freedom, positive.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).chisquare(3, size=3).round(2)
            vTensor([3.88, 6.21, 4.25], dtype=float32)
        """
        return self._draw(rules.chisquare, size, df)

    def noncentral_chisquare(self, df: Value, nonc: Value, size: SizesLike | None = None) -> Drawn:
        """Return sums of `df` squared normal variates with variance 1 and any means.

        Args:
            df: The degrees of freedom, positive.
            nonc: The sum of the squared means, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).noncentral_chisquare(3, 20, size=3).round(2)
            vTensor([30.71, 20.76, 24.4 ], dtype=float32)
        """
        return self._draw(rules.noncentral_chisquare, size, df, nonc)

    def f(self, dfnum: Value, dfden: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples of the F distribution, a ratio of two scaled chi-square variates.

        Args:
            dfnum: The numerator's degrees of freedom, positive.
            dfden: The denominator's, positive.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).f(5, 20, size=3).round(2)
            vTensor([0.76, 2.78, 0.64], dtype=float32)
        """
        return self._draw(rules.f, size, dfnum, dfden)

    def noncentral_f(
        self, dfnum: Value, dfden: Value, nonc: Value, size: SizesLike | None = None
    ) -> Drawn:
        """Return samples of the F distribution with a noncentral numerator.

        Args:
            dfnum: The numerator's degrees of freedom, positive.
            dfden: The denominator's, positive.
            nonc: The sum of the squared means, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).noncentral_f(5, 20, 3, size=3).round(2)
            vTensor([0.87, 2.58, 0.9 ], dtype=float32)
        """
        return self._draw(rules.noncentral_f, size, dfnum, dfden, nonc)

    def lognormal(
        self, mean: Value = 0.0, sigma: Value = 1.0, size: SizesLike | None = None
    ) -> Drawn:
        """Return samples whose logarithm is normally distributed.

        Args:
            mean: The logarithm's mean.
            sigma: Its standard deviation, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).lognormal(0, 0.5, size=3).round(2)
            vTensor([1.35, 1.87, 1.43], dtype=float32)
        """
        return self._draw(rules.lognormal, size, mean, sigma)

    def pareto(self, a: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Lomax distribution: Pareto's, less 1, so that it starts at 0.

        Args:
            a: The tail's exponent, positive.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).pareto(3, size=3).round(2)
            vTensor([0.27, 0.33, 0.63], dtype=float32)
        """
        return self._draw(rules.pareto, size, a)

    def rayleigh(self, scale: Value = 1.0, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Rayleigh distribution, the length of a normal 2-D vector.

        Args:
            scale: The mode, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).rayleigh(2, size=3).round(2)
            vTensor([2.4 , 2.61, 3.41], dtype=float32)
        """
        return self._draw(rules.rayleigh, size, scale)

    def wald(self, mean: Value, scale: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Wald, or inverse Gaussian, distribution.

        Args:
            mean: The mean, positive.
            scale: Positive. The variance is `mean ** 3 / scale`.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).wald(3, 2, size=3).round(2)
            vTensor([1.46, 0.73, 1.28], dtype=float32)
        """
        return self._draw(rules.wald, size, mean, scale)

    def weibull(self, a: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Weibull distribution with scale 1.

        Args:
            a: The shape, not negative.
            size: The shape of the result.

        Returns:
            The samples.

        Examples:
            >>> vkt.random.default_rng(1).weibull(5, size=3).round(2)
            vTensor([0.94, 0.97, 1.08], dtype=float32)
        """
        return self._draw(rules.weibull, size, a)
