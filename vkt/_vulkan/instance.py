"""The process's one Vulkan instance, with the validation layers if `VKT_DEBUG` asks."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from .._errors import Error, NoDeviceError
from . import hints
from .api import Handle, array, check, enumerate_all, ffi, number_of, strings, struct, text, vk

VERSION_1_2, VERSION_1_3 = 1 << 22 | 2 << 12, 1 << 22 | 3 << 12
_VALIDATION = "VK_LAYER_KHRONOS_validation"
_PORTABILITY = "VK_KHR_portability_enumeration"  # without it the loader hides MoltenVK
_OBJECT_TYPES = {"Buffer": 9, "Image": 10, "Pipeline": 19}  # VkObjectType


def no_driver() -> NoDeviceError:
    return NoDeviceError(f"no Vulkan driver was found; {hints.for_driver()}")


def debugging() -> bool:
    return os.environ.get("VKT_DEBUG", "") not in ("", "0")


@cache
def is_validated() -> bool:
    """Tell whether this process is in debug mode, which is settled when Vulkan starts."""
    return debugging()


def validation_layers() -> list[Handle]:
    layers = enumerate_all(vk.vkEnumerateInstanceLayerProperties, "VkLayerProperties")
    return [layer for layer in layers if text(layer.layerName) == _VALIDATION]


def layers_know(header: int) -> bool:
    """Tell whether any validation layers in use are of this release of Vulkan, or a later one."""
    return all(version & 0xFFF >= header for version in _layer_versions())


@cache
def _layer_versions() -> tuple[int, ...]:
    return tuple(layer.specVersion for layer in validation_layers()) if is_validated() else ()


def api_version() -> int:
    """Return the version that vkt asks for: 1.3, unless the loader or the layers are older."""
    version = ffi.new("uint32_t *")
    check(vk.vkEnumerateInstanceVersion(version), "vkEnumerateInstanceVersion")
    return VERSION_1_3 if min((version[0], *_layer_versions())) >= VERSION_1_3 else VERSION_1_2


@cache
def instance() -> Handle:
    list_extensions = vk.vkEnumerateInstanceExtensionProperties
    offered = enumerate_all(list_extensions, "VkExtensionProperties", ffi.NULL)
    extensions = [_PORTABILITY] * any(text(e.extensionName) == _PORTABILITY for e in offered)
    flags = vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if extensions else 0
    layers, chain = [], ffi.NULL
    is_validated.cache_clear()  # an earlier start may have failed
    _layer_versions.cache_clear()
    if is_validated():
        if not validation_layers():
            raise Error(
                "VKT_DEBUG needs Vulkan's validation layers; install vulkan-validationlayers "
                "(Debian, Ubuntu) or the Vulkan SDK"
            )
        layers = [_VALIDATION]
        extensions += ["VK_EXT_debug_utils", "VK_EXT_validation_features"]
        extra = [vk.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT]
        chain = struct("VkValidationFeaturesEXT", pEnabledValidationFeatures=extra)
    info = struct(
        "VkInstanceCreateInfo",
        pNext=chain,
        flags=flags,
        pApplicationInfo=struct(
            "VkApplicationInfo", pEngineName=array("char", b"vkt"), apiVersion=api_version()
        ),
        ppEnabledLayerNames=strings(layers),
        ppEnabledExtensionNames=strings(extensions),
    )
    handle = ffi.new("VkInstance *")
    result = vk.vkCreateInstance(info, ffi.NULL, handle)
    if result in (vk.VK_ERROR_INCOMPATIBLE_DRIVER, vk.VK_ERROR_INITIALIZATION_FAILED):
        raise no_driver()
    check(result, "vkCreateInstance")
    if layers:
        try:
            _log_messages(handle[0])
        except Error:
            vk.vkDestroyInstance(handle[0], ffi.NULL)
            raise
    return handle[0]


@cache
def _logging_callback() -> Handle:
    import logging

    def log(severity: int, _types: int, data: Any, _user: Any) -> int:
        error = severity & vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
        level = logging.ERROR if error else logging.WARNING
        logging.getLogger("vkt").log(level, "%s", text(data.pMessage))
        return 0

    return ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", log)


def _log_messages(handle: Handle) -> None:
    name = "vkCreateDebugUtilsMessengerEXT"
    create = extension_function(handle, name)
    info = struct(
        "VkDebugUtilsMessengerCreateInfoEXT",
        messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
        | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT
        | vk.VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        pfnUserCallback=_logging_callback(),
    )
    check(create(handle, info, ffi.NULL, ffi.new("VkDebugUtilsMessengerEXT *")), name)


def extension_function(handle: Handle, name: str) -> Handle:
    """Return a function that the loader does not export; null if the instance lacks it."""
    return ffi.cast(f"PFN_{name}", vk.vkGetInstanceProcAddr(handle, name.encode()))


def name_object(device: Handle, kind: str, handle: Handle, name: str) -> None:
    """Give the name by which validation messages and debuggers call an object."""
    if is_validated():
        info = struct(
            "VkDebugUtilsObjectNameInfoEXT",
            objectType=_OBJECT_TYPES[kind],
            objectHandle=number_of(handle),
            pObjectName=array("char", name.encode(errors="replace")),
        )
        extension_function(instance(), "vkSetDebugUtilsObjectNameEXT")(device, info)
