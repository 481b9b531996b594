"""What the eigenvalue and singular value decompositions share.

Each scales a stack of square matrices, condenses them by reflectors, and iterates on that form. The
stacks here have three axes, and elements.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from ..._dtypes import part_of
from ..._primitives import spectra
from ..._tensor.tensor import vTensor, wrap
from ..creation import zeros
from ..floating_point import frexp, ldexp
from ..logic import isfinite
from ..matrices import diagonal
from ..prototypes import ones_like
from .arguments import adjoint

# That of SCALE in shaders/linalg/spectral/scaled.glsl.
_EXPONENT = 40


class Scaled(NamedTuple):
    matrices: vTensor
    unit: vTensor  # a column of the powers of two that undo the scaling
    is_finite: vTensor  # for each matrix


def scaled(a: vTensor) -> Scaled:
    """Scale each matrix exactly, so that no square overflows, and none that matters vanishes."""
    peak = abs(a).max((1, 2))
    exponent = (frexp(peak)[1] - _EXPONENT).clip(np.finfo(peak.dtype).minexp, None)
    unit = ldexp(ones_like(peak), exponent)[:, None]
    return Scaled(a / unit[..., None], unit, isfinite(peak))


def diagonals(a: vTensor, offset: int = 0) -> vTensor:
    return diagonal(a, offset, -2, -1)


def bordered(a: vTensor, *, beside: bool, below: bool = False) -> vTensor:
    """Return a copy with identity matrices beside and below, in which reflectors accumulate."""
    count, n, _ = a.shape
    work = zeros((count, n + n * below, n + n * beside), a.dtype, device=a.device)
    work[:, :n, :n] = a
    diagonals(work, n)[...] = 1
    diagonals(work, -n)[...] = 1
    return work


def diagonalized(
    a: vTensor, form: Literal["tridiagonal", "bidiagonal"], *, with_vectors: bool
) -> tuple[vTensor, vTensor | None, vTensor]:
    """Return the unordered eigenvalues or signed singular values of scaled square matrices.

    With them come U^H, or U^H and V^H, along a second axis, and whether each matrix converged.
    """
    (count, n, _), bidiagonal = a.shape, form == "bidiagonal"
    work = bordered(a, beside=with_vectors, below=with_vectors and bidiagonal)
    bands = wrap(spectra.condense(work._operand, n, form))
    if not bidiagonal:
        bands[:, 0] = diagonals(work).real

    vectors = rows = None
    if with_vectors:
        width = n + -n % (16 // a.dtype.itemsize)
        padded = zeros((count, 1 + bidiagonal, n, width), a.dtype, device=a.device)
        # The rotations are real, and so treat real and imaginary parts alike.
        rows = padded.reshape(count, -1, width).view(part_of(a.dtype))._operand
        vectors = padded[..., :n]
        vectors[:, 0] = work[:, :n, n:]
        if bidiagonal:
            vectors[:, 1] = adjoint(work[:, n:, :n])
    found = wrap(spectra.diagonalize(bands._operand, rows, bidiagonal=bidiagonal))
    return bands[:, 0], vectors, found == n
