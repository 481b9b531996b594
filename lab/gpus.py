"""The GPUs, and how to run Python on one's driver. tools/setup_lab.sh unpacks them."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = ROOT / ".tools/lab/usr/lib/x86_64-linux-gnu"
# Runs a program on the lab's libc. LD_LIBRARY_PATH would also reach children such as glslang.
LOADER = (
    str(LIBRARIES / "ld-linux-x86-64.so.2"),
    *("--library-path", f"{LIBRARIES}:/usr/lib/x86_64-linux-gnu"),
)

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


class _Driver(NamedTuple):
    library: str
    shim: str
    chip_variable: str | None  # which tells the shim what card to be


_DRIVERS = {
    "amd": _Driver("radeon", "amdgpu", "AMDGPU_GPU_ID"),
    "nv": _Driver("nouveau", "nouveau", "NOUVEAU_CHIPSET"),
    "apple": _Driver("asahi", "asahi", None),
    "adreno": _Driver("freedreno", "freedreno", "FD_GPU_ID"),
}


def python_on(gpu: str, folder: Path) -> tuple[list[str], dict[str, str]]:
    """Return a command and its environment. The driver's manifest is written into `folder`."""
    vendor, chip = gpu.split(":")
    driver = _DRIVERS[vendor]
    library = LIBRARIES / f"libvulkan_{driver.library}.so"
    manifest = folder / f"{vendor}-{chip}.json"
    description = {"api_version": "1.4.305", "library_path": str(library)}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": description}), "utf-8")

    ignored = "VKT_TARGET", "VKT_DEBUG"
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    environment |= {"VK_DRIVER_FILES": str(manifest), "MESA_SHADER_CACHE_DISABLE": "true"}
    if driver.chip_variable:
        environment[driver.chip_variable] = chip
    shim = LIBRARIES / f"lib{driver.shim}_noop_drm_shim.so"
    return [*LOADER, "--preload", str(shim), sys.executable], environment
