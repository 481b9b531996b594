"""Asks a driver what its compiler made of a pipeline: its registers, spills and machine code."""

from __future__ import annotations

from .._errors import UnsupportedError
from .api import Handle, array, check, enumerate_all, ffi, struct, text
from .instance import extension_function, instance

EXTENSION = "VK_KHR_pipeline_executable_properties"
CAPTURE_FLAGS = 0x40 | 0x80  # of VkPipelineCreateFlagBits: statistics, internal representations
_FORMATS = "b32", "i64", "u64", "f64"  # by VkPipelineExecutableStatisticFormatKHR

# Set before a device is opened, whose driver must have the extension. It bypasses driver caches.
capturing = False


def enabling(rest: Handle) -> Handle:
    """Return the extension's feature structure, linked before the `rest`."""
    name = "VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR"
    return struct(name, pNext=rest, pipelineExecutableInfo=True)


def captured(device: Handle, pipeline: Handle) -> tuple[int, dict[str, float], str | None]:
    """Return the subgroup size, the driver's figures by its own names, and the machine code."""
    function = extension_function(instance(), "vkGetPipelineExecutablePropertiesKHR")
    whole = struct("VkPipelineInfoKHR", pipeline=pipeline)
    executables = enumerate_all(function, "VkPipelineExecutablePropertiesKHR", device, whole)
    if not executables:
        raise UnsupportedError("the driver lists no machine code for the pipeline")
    first = struct("VkPipelineExecutableInfoKHR", pipeline=pipeline)
    return executables[0].subgroupSize, _figures(device, first), _listing(device, first)


def _figures(device: Handle, executable: Handle) -> dict[str, float]:
    function = extension_function(instance(), "vkGetPipelineExecutableStatisticsKHR")
    found = enumerate_all(function, "VkPipelineExecutableStatisticKHR", device, executable)
    return {text(each.name): getattr(each.value, _FORMATS[each.format]) for each in found}


def _listing(device: Handle, executable: Handle) -> str | None:
    """A driver gives the shader at each stage of its compiler, with the machine code last."""
    function = extension_function(instance(), "vkGetPipelineExecutableInternalRepresentationsKHR")
    item = "VkPipelineExecutableInternalRepresentationKHR"
    stages = array(item, enumerate_all(function, item, device, executable))  # with their sizes
    rooms = [array("char", stage.dataSize + 1) for stage in stages]
    for stage, room in zip(stages, rooms, strict=True):
        stage.pData = room
    count = ffi.new("uint32_t *", len(stages))
    check(function(device, executable, count, stages), "reading listings")
    texts = [text(room) for stage, room in zip(stages, rooms, strict=True) if stage.isText]
    return texts[-1] if texts else None
