"""Twiddle factors and chirps, which the host computes in double precision and the device keeps.

A driver's sine may be thousands of ulps off, and a float32 cannot hold a long transform's angles.
"""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from ..._dtypes import Array

_WHOLE_UP_TO = 4096  # roots; more are split into two short tables


class Twiddles(NamedTuple):
    """What one pass needs, in this order.

    - At `j * span + phase`, the factor for element `j` of a butterfly in the stage of that span.
    - For each stage, the roots of unity of its radix.
    - The roots of unity of `order`. If `fine_bits` is not 0, there are only the first
      `2**fine_bits`, less 1 so that they keep their digits, and then every `2**fine_bits`-th.
    """

    radices: tuple[int, ...]
    order: int

    @property
    def fine_bits(self) -> int:
        return self.order.bit_length() // 2 if self.order > _WHOLE_UP_TO else 0

    def values(self) -> Array:
        radices, order = self
        parts = [np.ones(1)]
        for stage, radix in enumerate(radices):
            span = prod(radices[:stage])
            parts.append(_roots(np.outer(range(1, radix), range(span)).ravel(), span * radix))
        parts += [_roots(np.arange(max(radices)), radix) for radix in radices]
        if self.fine_bits:
            parts.append(np.expm1(-2j * np.pi / order * np.arange(1 << self.fine_bits)))
        return np.concatenate([*parts, _roots(np.arange(0, order, 1 << self.fine_bits), order)])


class Chirps(NamedTuple):
    """Bluestein's chirp, and then the spectrum of the filter that a row is convolved with."""

    length: int
    padded: int

    def values(self) -> Array:
        length, padded = self
        chirp = _roots(np.arange(length, dtype=np.int64) ** 2, 2 * length)
        taps = np.concatenate([chirp, np.zeros(padded - 2 * length + 1), chirp[:0:-1]])
        return np.concatenate([chirp, np.fft.fft(taps.conj(), norm="forward")])


def _roots(powers: Array, order: int) -> Array:
    """Return exp(-2πi powers / order). Integers reduce the angles, so that quarters are exact."""
    quarters, rest = np.divmod(4 * (powers.astype(np.int64) % order) + order // 2, order)
    turns = np.array([1, -1j, -1, 1j, 1])[quarters]
    return np.asarray(turns * np.exp(-0.5j * np.pi * ((rest - order // 2) / order)))
