"""The workgroup counts of an indirect dispatch."""

from __future__ import annotations

from .._dtypes import uint32
from .._errors import LimitError
from .._numpy.creation import asarray
from .._numpy.searching import where
from .._primitives.checks import raise_later_if
from .._storage.operand import Operand
from .._tensor.base import TensorBase
from .._tensor.tensor import vTensor
from .bindings import GROUPS, KernelBinding

COUNTS = KernelBinding((), GROUPS, "groups", written=False, used=True, warned=set())


def is_indirect(groups: object) -> bool:
    return isinstance(groups, TensorBase) and groups.shape == (3,) and groups.dtype == uint32


def within_limit(counts: Operand, name: str) -> Operand:
    """Return a copy with 0 for a count past the limit, which Vulkan leaves undefined."""
    device = counts.storage._device
    most = device.limits.max_workgroup_count
    limits = asarray(most, dtype=uint32, device=device)
    given: vTensor = limits._wrap(counts)
    is_past = limits < given
    raise_later_if(
        is_past._operand,
        LimitError,
        f"kernel {name!r} did not run: the counts in its tensor of groups were past the device's "
        f"max_workgroup_count of {most}; use a larger local size, or more axes",
    )
    return where(is_past, 0, given).contiguous()._operand
