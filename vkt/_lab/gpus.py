"""The lab's GPUs, and how to run Python on one's driver."""

from __future__ import annotations

import json
import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .. import _cache as cache
from .._errors import NoDeviceError

GPUS = {
    "amd:navi21": "RX 6800",
    "amd:navi31": "RX 7900",
    "amd:gfx1201": "RX 9070",
    "amd:vangogh": "Steam Deck",
    "amd:polaris10": "RX 580",
    "nv:172": "Ampere",
    "apple:m1": "M1",
    "adreno:740": "Adreno 740",
}


class Driver(NamedTuple):
    name: str
    library: str
    shim: str
    chip_variable: str | None  # which tells the shim what card to be


_DRIVERS = {
    "amd": Driver("RADV", "radeon", "amdgpu", "AMDGPU_GPU_ID"),
    "nv": Driver("NVK", "nouveau", "nouveau", "NOUVEAU_CHIPSET"),
    "apple": Driver("Honeykrisp", "asahi", "asahi", None),
    "adreno": Driver("Turnip", "freedreno", "freedreno", "FD_GPU_ID"),
}
# The starts of the variables that would choose another device, driver or layer.
_IGNORED = "VKT_TARGET", "VKT_DEBUG", "VKT_VULKAN_LIBRARY", "VK_", "MESA_VK_DEVICE_SELECT"


def driver_of(gpu: str) -> Driver:
    if not isinstance(gpu, str):
        raise TypeError(f"gpu is a name such as 'amd:navi21', not {gpu!r}")
    if gpu not in GPUS:
        raise ValueError(f"the lab has no GPU {gpu!r}; it has {', '.join(GPUS)}")
    return _DRIVERS[gpu.partition(":")[0]]


def system_problem() -> str | None:
    """Say why the lab cannot work on this system, if it cannot."""
    system = {"win32": "Windows", "darwin": "macOS"}.get(sys.platform)
    system = system or f"{platform.system()} on {platform.machine()}"
    if system == "Linux on x86_64":
        return None
    return f"the lab needs Linux on x86-64, and this is {system}; use a Debian container for it"


@dataclass(frozen=True)
class Lab:
    """A folder of unpacked Debian packages: the drivers, drm-shim, and the libc that they need."""

    folder: Path

    @classmethod
    def of_user(cls) -> Lab:
        chosen = os.environ.get("VKT_LAB")
        # Path's `expanduser` raises without a home.
        folder = Path(os.path.expanduser(chosen)) if chosen else cache.directory() / "lab"  # noqa: PTH111
        return cls(folder.absolute())

    @property
    def stamp(self) -> Path:
        """The file that is made last."""
        return self.folder / "unpacked"

    @property
    def libraries(self) -> Path:
        return self.folder / "usr/lib/x86_64-linux-gnu"

    @property
    def problem(self) -> str | None:
        """Why it cannot be used, and how to fix that."""
        if problem := system_problem():
            return problem
        if self.stamp.is_file():
            return None
        return f"the lab is not installed in {self.folder}; run `vkt lab install`"

    @property
    def loader(self) -> list[str]:
        """Runs a program on the lab's libc. LD_LIBRARY_PATH would also reach its children."""
        search = f"{self.libraries}:/usr/lib/x86_64-linux-gnu"
        return [str(self.libraries / "ld-linux-x86-64.so.2"), "--library-path", search]

    def python_on(self, gpu: str, scratch: Path) -> tuple[list[str], dict[str, str]]:
        """Return a command and its environment. The driver's manifest is written into `scratch`."""
        driver, chip = driver_of(gpu), gpu.partition(":")[2]
        if self.problem:
            raise NoDeviceError(f"cannot compile for {gpu}: {self.problem}")
        library = self.libraries / f"libvulkan_{driver.library}.so"
        manifest = scratch / f"{driver.library}.json"
        icd = {"api_version": "1.4.305", "library_path": str(library)}
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": icd}), "utf-8")

        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(_IGNORED)
        }
        environment |= {
            "VK_DRIVER_FILES": str(manifest),
            "VK_LOADER_LAYERS_DISABLE": "~implicit~",
            "MESA_SHADER_CACHE_DISABLE": "true",
        }
        if driver.chip_variable:
            environment[driver.chip_variable] = chip
        # By name, since the loader would split a path at a space.
        shim = f"lib{driver.shim}_noop_drm_shim.so"
        return [*self.loader, "--preload", shim, sys.executable], environment
