"""The steps of LU, Cholesky, QR and triangular solves that are not matrix products.

Matrices are the last two axes of buffers, of one float or complex dtype of at least 32 bits. One
workgroup at most takes each, so `_numpy/linalg/` cuts large ones into blocks. LU's *pivots* are U's
diagonal, negated at each exchange of rows, so that their product is the determinant.
"""

from __future__ import annotations

from .._dtypes import part_of
from .._kernels.elementwise.copy import contiguous
from .._kernels.linalg import direct
from .._kernels.linalg.direct import fits_registers as fits_registers
from .._layout.geometry import Geometry, Sizes
from .._layout.views import broadcast
from .._storage.operand import Operand, scratch


def small_pivots(a: Operand) -> Operand:
    """Return the pivots of matrices that fit registers."""
    pivots = scratch(a, a.geometry.sizes[:-1], a.dtype)
    direct.run(direct.plan_small, _column(pivots), _buffer(a))
    return pivots


def small_inverse(a: Operand) -> tuple[Operand, Operand]:
    """Return the inverses and the pivots of matrices that fit registers."""
    x, pivots = scratch(a, a.geometry.sizes, a.dtype), scratch(a, a.geometry.sizes[:-1], a.dtype)
    direct.run(direct.plan_small, _column(pivots), x, _buffer(a))
    return x, pivots


def small_solution(a: Operand, b: Operand, stack: Sizes) -> tuple[Operand, Operand]:
    """Return the solutions, and the pivots again for each column. Both stacks broadcast to one."""
    rows, columns = b.geometry.sizes[-2:]
    x = scratch(a, (*stack, rows, columns), a.dtype)
    pivots = scratch(a, (*stack, columns, rows), a.dtype)
    b = _buffer(b)
    b = b.seen_as(broadcast(b.geometry, x.geometry.sizes))
    a = _repeated(_buffer(a), (*stack, columns))
    direct.run(direct.plan_small, _column(pivots), _by_columns(x), a, _by_columns(b))
    return x, pivots


def eliminate_panel(a: Operand, pivots: Operand, order: Operand, columns: range) -> None:
    """Do LU's steps for some columns in place, but update no other columns except by exchanges.

    `order`, of int32, is the row of the original matrix that each row comes from.
    """
    direct.run(direct.plan_panel, a, _column(pivots), _column(order), options=columns)


def cholesky_block(a: Operand, pivots: Operand) -> None:
    """Factor the lower triangles in place. `pivots` gets the squares of the diagonals, as reals."""
    direct.run(direct.plan_cholesky, a, _column(pivots))


def substitute(t: Operand, x: Operand, *, unit_diagonal: bool) -> None:
    """Solve in place with the lower triangles of `t`, whose stack broadcasts to that of `x`."""
    x = _by_columns(x)
    t = _repeated(t, x.geometry.sizes[:-2])
    direct.run(direct.plan_substitution, x, t, options=unit_diagonal)


def householder(a: Operand) -> tuple[Operand, Operand]:
    """Return QR in LAPACK's form: R above the reflectors' vectors, and the reflectors' factors."""
    *stack, rows, columns = a.geometry.sizes
    packed, tau = contiguous(a), scratch(a, (*stack, min(rows, columns)), a.dtype)
    direct.run(direct.plan_reflectors, packed, _column(tau))
    return packed, tau


def householder_basis(packed: Operand, tau: Operand, columns: int) -> Operand:
    """Return the first columns of the product of at least one reflector."""
    q = scratch(packed, (*packed.geometry.sizes[:-1], columns), packed.dtype)
    direct.run(direct.plan_basis, q, packed, _column(tau))
    return q


def determinant(pivots: Operand) -> list[Operand]:
    """Return the products along the last axis, their signs, and the logarithms of their sizes."""
    dtypes = pivots.dtype, pivots.dtype, part_of(pivots.dtype)
    results = [scratch(pivots, pivots.geometry.sizes[:-1], dtype) for dtype in dtypes]
    direct.run(direct.plan_determinant, *(_column(_column(x)) for x in results), _column(pivots))
    return results


def _buffer(x: Operand) -> Operand:
    return contiguous(x) if x.geometry.packing else x


def _column(x: Operand) -> Operand:
    sizes, strides, offset, _ = x.geometry
    return x.seen_as(Geometry((*sizes, 1), (*strides, 0), offset))


def _by_columns(x: Operand) -> Operand:
    """Return the stack of the matrices' columns, which has one more axis."""
    (*stack, rows, columns), (*steps, down, across), offset, _ = x.geometry
    return x.seen_as(Geometry((*stack, columns, rows, 1), (*steps, across, down, 0), offset))


def _repeated(x: Operand, stack: Sizes) -> Operand:
    """Broadcast matrices to a stack whose last axis is new."""
    (*sizes, rows, columns), (*steps, down, across), offset, _ = x.geometry
    apart = Geometry((*sizes, 1, rows, columns), (*steps, 0, down, across), offset)
    return x.seen_as(broadcast(apart, (*stack, rows, columns)))
