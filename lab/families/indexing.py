"""Gather, scatter and stream compaction."""

from lab.case import case, tensor


@case()
def gather() -> None:
    tensor(2**24)[tensor(2**24, dtype="int32")]
