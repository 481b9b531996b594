"""Convolutions in one to three dimensions, and their gradients."""

from __future__ import annotations

from .._dtypes import DType
from .._kernels.convolution import convolution
from .._kernels.convolution.nests import Kind as Kind
from .._kernels.convolution.nests import Window as Window
from .._layout.geometry import Sizes, row_major
from .._storage.operand import Operand, allocate
from .elementwise import result_geometry


def convolve(
    kind: Kind,
    window: Window,
    sizes: Sizes,
    dtype: DType,
    a: Operand,
    b: Operand,
    bias: Operand | None = None,
) -> Operand:
    """Return one of the three tensors of `y = conv(x, w)` as the other two give it: see `Kind`.

    The operands hold floats of any widths. A result with channels is stored as `b` is, if it fits.
    """
    storage, geometry = b.storage, row_major(sizes)
    if kind != "weight":
        geometry = result_geometry(storage._runtime, sizes, dtype, [b.geometry])
    out = allocate(storage._device, geometry, dtype)
    if geometry.size:
        convolution.convolve(kind, window, out, a, b, bias)
    return out
