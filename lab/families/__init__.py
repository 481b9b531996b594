"""The cases, with a module for each family of kernels. Their sizes are those that fill a GPU."""

from lab.case import CASES
from lab.families import (
    attention,
    convolution,
    elementwise,
    fft,
    indexing,
    layers,
    linalg,
    matmul,
    random,
    reduction,
    runtime,
    scan,
    sort,
    spectra,
    windows,
)

__all__ = [
    "CASES",
    "attention",
    "convolution",
    "elementwise",
    "fft",
    "indexing",
    "layers",
    "linalg",
    "matmul",
    "random",
    "reduction",
    "runtime",
    "scan",
    "sort",
    "spectra",
    "windows",
]
