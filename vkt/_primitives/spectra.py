"""The steps of the eigenvalue and singular value decompositions.

They work in place on whole row-major buffers, whose first axis is the stack, and of which none is
empty. All but `balance` expect the scaling that shaders/linalg/spectral/scaled.glsl describes.
"""

from __future__ import annotations

from .._dtypes import DType, int32, part_of
from .._kernels.elementwise.copy import fill
from .._kernels.linalg.spectral import banded, condensing, schur
from .._kernels.linalg.spectral.condensing import Condensed as Condensed
from .._kernels.linalg.spectral.schur import back_substitute as back_substitute
from .._layout.geometry import Geometry, Sizes
from .._storage.operand import Operand, scratch
from .scalars import as_scalar


def condense(work: Operand, order: int, form: Condensed) -> Operand:
    """Reduce the top left square of each matrix by reflectors, which also reach the rest.

    Return two real rows for each: the diagonal if the form is bidiagonal, and the off-diagonal.
    Those elements of `work` are left stale, as are the ones that stand for zeros.
    """
    bands = _full(work, (2, order), part_of(work.dtype), 0)
    condensing.condense(work, bands, form)
    return bands


def diagonalize(bands: Operand, vectors: Operand | None, *, bidiagonal: bool) -> Operand:
    """Turn the diagonals into eigenvalues or signed singular values. Return how many converged.

    `vectors` has U^H, and for a bidiagonal form V^H below it, in real rows of whole 16 bytes.
    """
    progress = _full(bands, (1, 3), int32, 0)
    banded.diagonalize(bands, progress, vectors, bidiagonal=bidiagonal)
    return _corners(progress)


def balance(work: Operand) -> Operand:
    """Replace each complex A by D^-1 A D, and return D's diagonal, powers of two, as a row."""
    scales = _full(work, (1, work.geometry.sizes[1]), part_of(work.dtype), 1)
    schur.balance(work, _full(work, (1, 1), int32, 0), scales)
    return scales


def triangularize(work: Operand) -> Operand:
    """Take complex Hessenberg matrices to Schur form. Return how many eigenvalues converged.

    Only the diagonals come out right unless the matrices have Z^H beside them.
    """
    progress = _full(work, (1, 2), int32, 0)
    schur.triangularize(work, progress)
    return _corners(progress)


def normalize(
    vectors: Operand, work: Operand, scales: Operand, order: Operand, *, is_real: bool
) -> Operand:
    """Return the unit eigenvectors of the original matrices, given those of the balanced ones.

    `work` has the eigenvalues on its diagonals, and `order` is a row of the original rows' numbers.
    """
    result = scratch(vectors, vectors.geometry.sizes, vectors.dtype)
    schur.normalize(result, vectors, work, scales, order, is_real=is_real)
    return result


def _full(stack: Operand, sizes: Sizes, dtype: DType, value: int) -> Operand:
    result = scratch(stack, (stack.geometry.sizes[0], *sizes), dtype)
    fill(result, as_scalar(value, dtype))
    return result


def _corners(x: Operand) -> Operand:
    return x.seen_as(Geometry(x.geometry.sizes[:1], x.geometry.strides[:1]))
