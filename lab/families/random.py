"""Random sampling."""

import vkt
from lab.case import case


@case()
def distributions() -> None:
    rng = vkt.random.default_rng(0)
    rng.random(2**24), rng.standard_normal(2**24), rng.integers(0, 1000, 2**24)


@case()
def samplers() -> None:
    """The longest of each kind, which have the most values live."""
    rng, size = vkt.random.default_rng(0), 2**24
    rng.vonmises(0, 1, size), rng.noncentral_f(1, 2, 3, size)
    rng.hypergeometric(50, 70, 60, size), rng.zipf(2, size), rng.permutation(size)
