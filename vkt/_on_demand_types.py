"""All that `vkt.types` imports when it is first asked for a name that it does not have yet."""

# These three are for `typing.get_type_hints`.
from collections.abc import Mapping as Mapping
from typing import Any as Any

from ._custom.struct_layout import StructLayout as StructLayout

# isort: split
from ._custom.reflection import Reflection as Reflection
from ._custom.reflection import ShaderBinding as ShaderBinding
from ._custom.reflection import ShaderMember as ShaderMember
from ._custom.reflection import SpecConstant as SpecConstant
from ._custom.structs import StructArray as StructArray
from ._interop.differences import Differences as Differences
from ._interop.drawing.picture import Picture as Picture
from ._profiling.trials.compare import Comparison as Comparison
from ._profiling.trials.results import TunedKernel as TunedKernel
from ._profiling.trials.results import Tuning as Tuning
from ._vulkan.shader_statistics import ShaderStatistics as ShaderStatistics
