"""Random sampling."""

import vkt
from lab.case import case


@case()
def distributions() -> None:
    rng = vkt.random.default_rng(0)
    rng.random(2**24), rng.standard_normal(2**24), rng.integers(0, 1000, 2**24)
