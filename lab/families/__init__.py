"""The cases, with a module for each family of kernels. Their sizes are those that fill a GPU."""

from lab.case import CASES
from lab.families import elementwise, indexing, matmul, random, reduction, runtime, scan, sort

__all__ = [
    "CASES",
    "elementwise",
    "indexing",
    "matmul",
    "random",
    "reduction",
    "runtime",
    "scan",
    "sort",
]
