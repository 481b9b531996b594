"""Hints for errors: what to do on this machine when Vulkan does not start or finds no GPU."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from .._system import install_hint

_DEVICE_FILES = Path("/dev")
_CONTAINER_MARKS = Path("/.dockerenv"), Path("/run/.containerenv")


def for_loader() -> str:
    if sys.platform == "win32":
        return "install or update your GPU's driver, which brings it"
    return f"{install_hint('loader')}, or name its file in VKT_VULKAN_LIBRARY"


def for_old_driver() -> str:
    if sys.platform == "darwin":
        return "run `brew upgrade molten-vk`, or install a newer Vulkan SDK"
    return "update its driver"


def for_driver() -> str:
    """Say how to get a GPU's driver to work, with the likeliest cause first."""
    causes = [
        f"{name}={os.environ[name]} hides all other drivers, so check or unset it"
        for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES")
        if os.environ.get(name)
    ]
    return "; or else ".join([*causes[:1], _for_this_system()])


def _for_this_system() -> str:
    if sys.platform == "win32":
        return "install or update your GPU's driver, from NVIDIA, AMD or Intel"
    if sys.platform == "darwin":
        return f"{install_hint('driver')}, or install the Vulkan SDK"
    given_nvidia = os.environ.get("NVIDIA_VISIBLE_DEVICES", "void") not in ("", "void", "none")
    contained = given_nvidia or any(map(os.path.exists, _CONTAINER_MARKS))
    if given_nvidia or os.path.exists(_DEVICE_FILES / "nvidiactl"):  # noqa: PTH110 - never raises
        return _for_nvidia(contained=contained)
    nodes = list((_DEVICE_FILES / "dri").glob("renderD*"))
    if nodes and not any(os.access(node, os.R_OK | os.W_OK) for node in nodes):
        return f"this user may not open {nodes[0]}, so join its group, which is often `render`"
    hint = f"install your GPU's Vulkan driver; for Mesa's, {install_hint('driver')}"
    if contained and not nodes:
        hint += (
            ". A container also needs the GPU: `--device /dev/dri`, or for NVIDIA "
            "`--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics`"
        )
    return hint


def _for_nvidia(*, contained: bool) -> str:
    if not contained:
        return (
            "there is an NVIDIA GPU, so install its driver's graphics libraries, which hold "
            "Vulkan: libnvidia-gl-VERSION on Ubuntu, nvidia-vulkan-icd on Debian"
        )
    capabilities = os.environ.get("NVIDIA_DRIVER_CAPABILITIES", "").replace(",", " ").split()
    if not {"graphics", "all"}.intersection(capabilities):
        wanted = ",".join([*(capabilities or ["compute", "utility"]), "graphics"])
        return (
            f"this NVIDIA container has no Vulkan driver unless it is started with `--gpus all "
            f"-e NVIDIA_DRIVER_CAPABILITIES={wanted}`; setting that inside it is too late"
        )
    return (
        "NVIDIA's driver needs libEGL and libXext in the container (Debian's libegl1 and "
        "libxext6), and its nvidia_icd.json, which VK_DRIVER_FILES can name"
    )
