"""Cumulative sums and products."""

import vkt
from lab.case import case, tensor


@case()
def cumulative_sum() -> None:
    vkt.cumulative_sum(tensor(2**24))
