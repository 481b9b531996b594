"""Manipulation functions."""

from __future__ import annotations

from .._kernels.copy import shares_bytes
from .._layout import views
from .._layout.geometry import SizesLike, as_sizes
from .._layout.overlap import EXACT
from .._tensor.base import operand_of
from .._tensor.tensor import vTensor, wrap
from .._tensor.views import reshaped


def broadcast_to(x: vTensor, /, shape: SizesLike) -> vTensor:
    """Return a view that repeats `x` to fill a shape. Repeated elements cannot be written."""
    operand = operand_of(x, "broadcast_to")
    return wrap(operand.seen_as(views.broadcast(operand.geometry, as_sizes(shape))))


def permute_dims(x: vTensor, /, axes: SizesLike) -> vTensor:
    """Return the view whose axis `i` is axis `axes[i]` of `x`."""
    operand = operand_of(x, "permute_dims")
    return wrap(operand.seen_as(views.permute(operand.geometry, axes)))


def reshape(x: vTensor, /, shape: SizesLike, *, copy: bool | None = None) -> vTensor:
    """Return the elements in another shape, in which one dimension may be -1.

    It is a view where strides allow, else a copy; `copy` insists on one or the other.
    """
    return wrap(reshaped(operand_of(x, "reshape"), shape, copy))


def shares_memory(a: vTensor, b: vTensor, /) -> bool:
    """Tell whether two tensors have a byte in common. Interleaved views of one storage do not."""
    return shares_bytes(operand_of(a, "shares_memory"), operand_of(b, "shares_memory"), EXACT)
