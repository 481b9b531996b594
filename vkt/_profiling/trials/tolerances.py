"""How far one kernel's results may be from another's."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._dtypes import Array
from ..._interop.differences import Differences, differences
from ..._interop.ulps import widened

# Wide enough for a long sum in another order.
_RTOL = {"bfloat16": 3e-2, "float16": 5e-3, "float32": 1e-4, "float64": 1e-10}
_RTOL |= {"complex64": _RTOL["float32"], "complex128": _RTOL["float64"]}


class Tolerance(NamedTuple):
    """With none given, each dtype has its own. Else those left out are 0."""

    rtol: Any
    atol: Any
    ulps: Any

    def differences(self, actual: Array, expected: Array) -> Differences:
        if given := {name: value for name, value in self._asdict().items() if value is not None}:
            return differences(actual, expected, **given)
        if actual.dtype.name not in _RTOL:
            return differences(actual, expected)
        rtol = max(_RTOL[actual.dtype.name], _RTOL.get(expected.dtype.name, 0))
        return differences(actual, expected, rtol=rtol, atol=rtol * _typical_size(expected))


def _typical_size(values: Array) -> float:
    """Where terms cancel, the error goes by their size and not by the result's."""
    sizes = abs(widened(values)).reshape(-1)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    # The lower quartile, since a mask such as -1e30 may fill half of an output.
    return float(np.quantile(sizes, 0.25, method="lower")) if sizes.size else 0.0
