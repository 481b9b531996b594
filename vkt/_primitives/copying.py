"""Copies: between views, between devices, and to and from the host.

A source broadcasts to its target's shape, is cast to its dtype, and may overlap it.
"""

from __future__ import annotations

from .._dtypes import DType
from .._kernels.elementwise import copy as kernels
from .._kernels.elementwise import transfer
from .._kernels.elementwise.evaluation import evaluate
from .._kernels.elementwise.planner import Expression
from .._kernels.elementwise.transfer import between_devices
from .._kernels.elementwise.transfer import download as download
from .._kernels.elementwise.transfer import uploaded as uploaded
from .._layout.geometry import is_row_major, row_major
from .._storage.operand import Operand, scratch
from .._tracing.tape import primitive
from .host_values import warn_if_complex_is_lost

_MASKED = Expression("return x0 != 0u ? x1 : x2;", name="assign_masked")


@primitive(writes="target")
def copy(target: Operand, source: Operand, *, across_devices: bool = False) -> None:
    here, there = target.storage._device, source.storage._device
    if here is not there and not across_devices:
        raise ValueError(
            f"cannot mix devices: the value is on {there} and the target on {here}; "
            "move it with .to(device=...) or .copyfrom"
        )
    warn_if_complex_is_lost(source.dtype, target.dtype)
    if here is there:
        kernels.copy(target, source)
    else:
        between_devices(target, source)


contiguous = primitive()(kernels.contiguous)
fill = primitive(writes="target")(kernels.fill)
upload = primitive(writes="target")(transfer.upload)


@primitive(writes="target")
def masked_copy(target: Operand, mask: Operand, source: Operand) -> None:
    """Copy where a mask of bools is true. The source has the target's dtype."""
    evaluate(_MASKED, target, mask, source, target)


def as_row_major(x: Operand, dtype: DType) -> Operand:
    """Return `x` as a row-major buffer of a dtype: itself if it is one, else a copy."""
    sizes, _, offset, packing = x.geometry
    if x.dtype == dtype and not packing and is_row_major(x.geometry):
        return x.seen_as(row_major(sizes)._replace(offset=offset))
    result = scratch(x, sizes, dtype)
    copy(result, x)
    return result
