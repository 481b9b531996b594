"""Singular values and eigenvalues, of large matrices and of many small ones.

The primitives are called directly, since the functions would wait, and find no convergence.
"""

from lab.case import case, tensor
from vkt._primitives import spectra


def _banded(count: int, n: int, dtype: str) -> None:
    for form, sides in ("tridiagonal", 1), ("bidiagonal", 2):
        bands = spectra.condense(tensor(count, sides * n, 2 * n, dtype=dtype)._operand, n, form)
        vectors = tensor(count, sides * n, n, dtype=bands.dtype.name)
        spectra.diagonalize(bands, vectors._operand, bidiagonal=sides == 2)


def _schur(count: int, n: int) -> None:
    square, work = (tensor(count, n, k * n, dtype="complex64")._operand for k in (1, 2))
    spectra.balance(square)
    spectra.triangularize(work)
    spectra.back_substitute(square, work)
    scales, order = (tensor(count, 1, n, dtype=dtype)._operand for dtype in ("float32", "int64"))
    spectra.normalize(square, work, scales, order, is_real=True)


@case()
def large() -> None:
    _banded(1, 96, "float32")
    _banded(1, 96, "complex64")
    _schur(1, 96)


@case()
def many_small() -> None:
    _banded(100_000, 4, "float32")
    _schur(100_000, 4)
