"""How lengths factor into radices."""

from __future__ import annotations

from itertools import count
from math import prod

# Those that have a butterfly, whose code grows with the square of a prime.
PRIMES = 13, 11, 7, 5, 3, 2


def is_smooth(length: int) -> bool:
    """Tell whether butterflies alone can transform a length."""
    return prod(_prime_factors(length)) == length


def balanced_factors(length: int, most: int) -> tuple[int, ...]:
    """Split a smooth length into few factors of about one size. Only a prime may pass `most`."""
    primes = _prime_factors(length)
    for parts in count(1):
        factors = [1] * parts
        for prime in primes:
            factors[factors.index(min(factors))] *= prime
        if all(factor <= most or factor in PRIMES for factor in factors):
            break
    return tuple(sorted(factors, reverse=True))


def padded_length(least: int) -> int:
    """Return a fast length of at least so much. There are four an octave, which share pipelines."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5, 7))


def _prime_factors(length: int) -> list[int]:
    """Return those among `PRIMES`, largest first."""
    factors = []
    for prime in PRIMES:
        while length % prime == 0:
            factors.append(prime)
            length //= prime
    return factors
