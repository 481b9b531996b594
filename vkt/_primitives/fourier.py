"""The discrete Fourier transform along an axis."""

from __future__ import annotations

from .._dtypes import complex_of, part_of
from .._kernels.fft import planner
from .._kernels.fft.passes import Kind as Kind
from .._kernels.fft.passes import Transform as Transform
from .._promotion import floating
from .._storage.operand import Operand, scratch
from .._tracing.tape import primitive
from .copying import as_row_major, fill
from .scalars import as_scalar


@primitive()
def fourier(x: Operand, axis: int, transform: Transform) -> Operand:
    """Return the transform of rows that are cut, or padded with zeros, to what it takes.

    The result is a new buffer, in single or double precision.
    """
    wide = complex_of(floating(x.dtype))
    is_hermitian, sizes = transform.kind == "hermitian", x.geometry.sizes
    if not x.geometry.size:
        sizes = (*sizes[:axis], transform.result_length, *sizes[axis + 1 :])
        zeros = scratch(x, sizes, part_of(wide) if is_hermitian else wide)
        fill(zeros, as_scalar(0, zeros.dtype))
        return zeros
    dtype = wide if is_hermitian or x.dtype.kind == "c" else part_of(wide)
    if x.dtype != dtype or x.geometry.packing:
        x = as_row_major(x, dtype)
    return planner.fourier(x, axis, transform)
