"""The classes of results, for annotations and `isinstance`. vkt's functions make the instances.

Examples:
    >>> isinstance(vkt.finfo(vkt.float32), vkt.types.FloatInfo)
    True
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING  # noqa: I001

# These three are for `typing.get_type_hints`, which looks up the fields' types here.
from ._dtypes import DType
from ._tensor.tensor import vTensor
from ._vulkan.device import Device

from ._interop.public_names import publish as _publish
from ._numpy.data_types import FloatInfo, IntegerInfo
from ._numpy.inspection import Info
from ._numpy.sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from ._profiling.benchmarking import Benchmark, Timing
from ._profiling.profiling import Profile
from ._profiling.records import Event, Totals
from ._vulkan.capabilities import Features, Limits, Memory
from ._vulkan.matrices import CooperativeMatrix
from ._vulkan.runtime import Stats

__all__ = [
    "Benchmark",
    "Comparison",
    "CooperativeMatrix",
    "Differences",
    "Event",
    "Features",
    "FloatInfo",
    "Info",
    "IntegerInfo",
    "Limits",
    "Memory",
    "Picture",
    "Profile",
    "Reflection",
    "ShaderBinding",
    "ShaderMember",
    "ShaderStatistics",
    "SpecConstant",
    "Stats",
    "StructArray",
    "Timing",
    "Totals",
    "TunedKernel",
    "Tuning",
    "UniqueAllResult",
    "UniqueCountsResult",
    "UniqueInverseResult",
]

_publish(globals(), __all__)

if _TYPE_CHECKING:
    from ._on_demand_types import *
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'vkt.types' has no attribute {name!r}")
        from . import _on_demand_types as rest

        globals().update({key: value for key, value in vars(rest).items() if key[0] != "_"})
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
