"""What a driver's compiler made of a pipeline: its registers, spills and machine code."""

from __future__ import annotations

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


def statistics_of(device: Handle, pipeline: Handle) -> dict[str, float]:
    """Return the driver's figures, by its own names for them."""
    function = extension_function(instance(), "vkGetPipelineExecutableStatisticsKHR")
    info = struct("VkPipelineExecutableInfoKHR", pipeline=pipeline)
    found = enumerate_all(function, "VkPipelineExecutableStatisticKHR", device, info)
    return {text(each.name): getattr(each.value, _FORMATS[each.format]) for each in found}


def listings_of(device: Handle, pipeline: Handle) -> dict[str, str]:
    """Return the shader's text at each stage of the compiler, with the machine code last."""
    function = extension_function(instance(), "vkGetPipelineExecutableInternalRepresentationsKHR")
    info = struct("VkPipelineExecutableInfoKHR", pipeline=pipeline)
    item = "VkPipelineExecutableInternalRepresentationKHR"
    stages = array(item, enumerate_all(function, item, device, info))  # which gives their sizes
    texts = [array("char", stage.dataSize + 1) for stage in stages]
    for stage, room in zip(stages, texts, strict=True):
        stage.pData = room
    check(function(device, info, ffi.new("uint32_t *", len(stages)), stages), "reading listings")
    return {text(stage.name): text(room) for stage, room in zip(stages, texts, strict=True)}
