"""Submission, and where parameters are kept."""

from lab.case import Count, case, tensor


@case(Count("4096³ product: submits", lambda run: run.submits, at_most=2))
def large_product() -> None:
    tensor(4096, 4096) @ tensor(4096, 4096)
