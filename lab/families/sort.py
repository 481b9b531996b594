"""Sorting and binary search."""

import vkt
from lab.case import case, tensor


@case()
def keys() -> None:
    vkt.sort(tensor(2**24))
