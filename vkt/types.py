"""The classes of results, for annotations and `isinstance`. vkt's functions make the instances.

Examples:
    >>> isinstance(vkt.finfo(vkt.float32), vkt.types.FloatInfo)
    True
"""

# The first three are for `typing.get_type_hints`, which looks up the fields' types here.
from ._dtypes import DType  # noqa: F401, I001
from ._tensor.tensor import vTensor  # noqa: F401
from ._vulkan.device import Device  # noqa: F401

from ._interop.drawing.picture import Picture
from ._interop.public_names import publish as _publish
from ._numpy.data_types import FloatInfo, IntegerInfo
from ._numpy.inspection import Info
from ._numpy.sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from ._profiling.benchmarking import Benchmark, Timing
from ._profiling.comparing import Comparison
from ._profiling.profiling import Profile
from ._profiling.records import Event, Totals
from ._profiling.tunings import TunedKernel, Tuning
from ._vulkan.capabilities import Features, Limits, Memory
from ._vulkan.matrices import CooperativeMatrix
from ._vulkan.runtime import Stats
from ._vulkan.shader_statistics import ShaderStatistics

__all__ = [
    "Benchmark",
    "Comparison",
    "CooperativeMatrix",
    "Event",
    "Features",
    "FloatInfo",
    "Info",
    "IntegerInfo",
    "Limits",
    "Memory",
    "Picture",
    "Profile",
    "ShaderStatistics",
    "Stats",
    "Timing",
    "Totals",
    "TunedKernel",
    "Tuning",
    "UniqueAllResult",
    "UniqueCountsResult",
    "UniqueInverseResult",
]

_publish(globals(), __all__)
