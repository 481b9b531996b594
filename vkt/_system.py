"""Where each operating system keeps Vulkan's libraries and tools, and how to install them there."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# A child's `creationflags`. Without CREATE_NO_WINDOW a console flashes, under pythonw or in an IDE.
NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


class Packages(NamedTuple):
    """A package manager's command, and its names for what vkt needs."""

    command: str
    loader: str
    driver: str
    glslang: str


_DEBIAN = Packages("apt install", "libvulkan1", "mesa-vulkan-drivers", "glslang-tools")
_HOMEBREW = Packages("brew install", "vulkan-loader", "molten-vk", "glslang")
# By the ID or ID_LIKE of os-release. Mesa's drivers are for AMD, Intel and the CPU.
_DISTRIBUTIONS = {
    "debian": _DEBIAN,
    "fedora": Packages("dnf install", "vulkan-loader", "mesa-vulkan-drivers", "glslang"),
    "arch": Packages("pacman -S", "vulkan-icd-loader", "vulkan-driver", "glslang"),
    "suse": Packages("zypper install", "libvulkan1", "libvulkan_lvp", "glslang-devel"),
    "alpine": Packages("apk add", "vulkan-loader", "mesa-vulkan-swrast", "glslang"),
}


def install_hint(part: str) -> str:
    """Say how to install a field of `Packages` on macOS or Linux."""
    packages = _HOMEBREW if sys.platform == "darwin" else _distribution()
    if packages is None:
        return f"install your system's counterpart of Debian's {getattr(_DEBIAN, part)}"
    return f"run `{packages.command} {getattr(packages, part)}`"


def _distribution() -> Packages | None:
    import platform

    with suppress(OSError):
        release = platform.freedesktop_os_release()
        for name in release["ID"], *release.get("ID_LIKE", "").split():
            if name in _DISTRIBUTIONS:
                return _DISTRIBUTIONS[name]
    return None


def prefixes() -> list[Path]:
    """Return the folders above `bin` and `lib` that the system's own search may leave out."""
    conda = Path(sys.prefix, "Library") if sys.platform == "win32" else Path(sys.prefix)
    named = (os.environ.get(name) for name in ("VULKAN_SDK", "HOMEBREW_PREFIX"))
    found = [conda, *map(Path, filter(None, named))]
    if sys.platform == "darwin":
        # An application started from the Dock has no shell's variables.
        if not os.environ.get("HOMEBREW_PREFIX"):
            found.append(Path("/opt/homebrew"))
        sdks = Path(os.environ.get("HOME", "/"), "VulkanSDK").glob("*/macOS")
        found += [Path("/usr/local"), *sorted(sdks, reverse=True)]
    return found
