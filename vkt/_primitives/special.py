"""Element-wise functions that layers need, and that have no name in the namespace."""

from __future__ import annotations

from .._kernels.elementwise.ops import Op
from .._storage.operand import Operand
from .elementwise import apply

_NORMAL_CDF = Op("normal_cdf", f="m_normal_cdf(a)", include="math/erf.glsl")


def normal_cdf(x: Operand) -> Operand:
    """Return the standard normal distribution function. From `erf`, its lower tail would be 0."""
    return apply(_NORMAL_CDF, (x,))
