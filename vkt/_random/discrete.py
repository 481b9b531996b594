"""Distributions of integers."""

from __future__ import annotations

import builtins
from operator import index
from typing import SupportsIndex

from .._dtypes import uint64
from .._layout.geometry import SizesLike
from .._numpy.arguments import Value
from . import requests, rules
from .sampler import Drawn, Sampler


class Discrete(Sampler[Drawn]):
    def binomial(self, n: Value, p: Value, size: SizesLike | None = None) -> Drawn:
        """Return the number of successes in `n` trials.

        Args:
            n: The number of trials, not negative.
            p: The probability of a success.
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).binomial(10, 0.5, size=3)
            vTensor([5, 5, 6], dtype=int64)
        """
        return self._draw(rules.binomial, size, n, p)

    def negative_binomial(self, n: Value, p: Value, size: SizesLike | None = None) -> Drawn:
        """Return the number of failures before the `n`th success.

        Args:
            n: Positive, and not necessarily whole.
            p: The probability of a success, above 0.
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).negative_binomial(3, 0.1, size=3)
            vTensor([31, 44, 36], dtype=int64)
        """
        return self._draw(rules.negative_binomial, size, n, p)

    def poisson(self, lam: Value = 1.0, size: SizesLike | None = None) -> Drawn:
        """Return samples of the Poisson distribution.

        Args:
            lam: The mean, from 0 to 9.2e18.
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).poisson(100, size=3)
            vTensor([104,  99,  94], dtype=int64)
        """
        return self._draw(rules.poisson, size, lam)

    def geometric(self, p: Value, size: SizesLike | None = None) -> Drawn:
        """Return the number of trials up to the first success, or at most the greatest int64.

        Args:
            p: The probability of a success, above 0.
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).geometric(0.1, size=3)
            vTensor([ 7,  9, 14], dtype=int64)
        """
        return self._draw(rules.geometric, size, p)

    def hypergeometric(
        self, ngood: Value, nbad: Value, nsample: Value, size: SizesLike | None = None
    ) -> Drawn:
        """Return the number of good items in a sample that is taken without replacement.

        Args:
            ngood: The number of good items.
            nbad: The number of others.
            nsample: How many are taken.
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).hypergeometric(20, 10, 12, size=3)
            vTensor([8, 8, 7], dtype=int64)
        """
        return self._draw(rules.hypergeometric, size, ngood, nbad, nsample)

    def logseries(self, p: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples `k >= 1` with probabilities in proportion to `p ** k / k`.

        Args:
            p: In [0, 1).
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).logseries(0.9, size=3)
            vTensor([2, 2, 1], dtype=int64)
        """
        return self._draw(rules.logseries, size, p)

    def zipf(self, a: Value, size: SizesLike | None = None) -> Drawn:
        """Return samples `1 <= k < 2 ** 63` with probabilities in proportion to `k ** -a`.

        Args:
            a: Above 1.
            size: The shape of the result.

        Returns:
            The samples, as int64.

        Examples:
            >>> vkt.random.default_rng(1).zipf(1.5, size=3)
            vTensor([3, 3, 1], dtype=int64)
        """
        return self._draw(rules.zipf, size, a)

    def bytes(self, length: SupportsIndex) -> builtins.bytes:
        """Return random bytes. This waits for the device.

        Args:
            length: How many.

        Returns:
            The bytes, which are not fit for cryptography.

        Examples:
            >>> vkt.random.default_rng(1).bytes(5).hex()
            '64626cc99c'
        """
        if (count := index(length)) < 0:
            raise ValueError(f"bytes: length must not be negative: {count}")
        words = self._sample(requests.between, -(-count // 8), 0, 2**64, False, uint64, None)
        return words.tobytes()[:count]
