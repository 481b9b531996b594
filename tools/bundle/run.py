"""vkt on a host that has only Python 3.12, NumPy and a GPU's driver. Nothing is installed.

python3 run.py report            the selftest and the benchmark, into a JSON file
python3 run.py selftest          or any other of vkt's commands
python3 run.py test [ARGUMENTS]  the tests; arguments are pytest's, and paths count from here
python3 run.py python FILE       a script of yours

The host's own VK_DRIVER_FILES, VKT_VULKAN_LIBRARY and VKT_GLSLANG still hold. VKT_DEBUG=1 needs the
host's validation layers.
"""

import ctypes
import os
import platform
import sys
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
NVIDIA_DEVICE = Path("/dev/nvidiactl")
NVIDIA_MOUNT = Path("/usr/local/nvidia")  # where Kubernetes puts the driver, which nothing searches
SYSTEM = Path("/etc"), Path("/usr/local/share"), Path("/usr/share")


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def joined(*paths: object) -> str:
    return os.pathsep.join(str(path) for path in paths if path)


def nvidia_manifest(folder: str, name: str) -> Path | None:
    """Return a manifest for NVIDIA's driver, unless the system has one where it is looked for."""
    if any(any((root / folder).glob("*nvidia*.json")) for root in SYSTEM):
        return None
    mounted = NVIDIA_MOUNT / "share" / folder / name
    return mounted if mounted.exists() else HERE / "nvidia" / name


def for_drivers() -> dict[str, str]:
    """Containers often lack a driver's manifests, or the display libraries that it links with."""
    env = os.environ
    # Each has a folder to itself, so that none hides a library of the system's.
    missing = [each for each in sorted((HERE / "fallback").iterdir()) if not loads(each.name)]
    mounted = [each for each in (NVIDIA_MOUNT / "lib64", NVIDIA_MOUNT / "lib") if each.is_dir()]
    variables = {"LD_LIBRARY_PATH": joined(env.get("LD_LIBRARY_PATH"), *mounted, *missing)}
    if any(each.name == "libEGL.so.1" for each in missing):  # this one knows no system's folders
        variables["__EGL_VENDOR_LIBRARY_DIRS"] = joined(*(r / "glvnd/egl_vendor.d" for r in SYSTEM))
    if mounted or NVIDIA_DEVICE.exists():
        if manifest := nvidia_manifest("vulkan/icd.d", "nvidia_icd.json"):
            variables["VK_ADD_DRIVER_FILES"] = str(manifest)
        if manifest := nvidia_manifest("glvnd/egl_vendor.d", "10_nvidia.json"):
            variables["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(manifest)
    return {
        name: value
        for name, value in variables.items()
        if value and (name == "LD_LIBRARY_PATH" or name not in env)
    }


def environment() -> dict[str, str]:
    return {
        "VKT_VULKAN_LIBRARY": str(HERE / "lib" / "libvulkan.so.1"),
        **os.environ,
        **for_drivers(),
        "PYTHONPATH": joined(HERE / "site", os.environ.get("PYTHONPATH")),
        "PATH": joined(HERE / "bin", os.environ.get("PATH", os.defpath)),
        "BUNDLE_PYTHON": sys.executable,  # for bin/vkt
    }


def main() -> None:
    host = sys.platform, platform.machine(), sys.implementation.name, sys.version_info[:2]
    if host != ("linux", "x86_64", "cpython", (3, 12)):
        sys.exit(
            "This bundle is for CPython 3.12 on x86-64 Linux, not for "
            f"Python {platform.python_version()} on {platform.machine()} {platform.system()}."
        )
    if find_spec("numpy") is None:
        sys.exit(f"This bundle needs NumPy, which {sys.executable} does not have.")
    if sys.argv[1:2] in ([], ["-h"], ["--help"]):
        print(__doc__)
        return
    env, (command, *arguments) = environment(), sys.argv[1:]
    if command == "test":
        os.chdir(HERE)
        env["PYTHONPATH"] = joined(env["PYTHONPATH"], HERE)  # for benchmarks/ and examples/
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # those of the host's
        arguments = ["-m", "pytest", "-p", "xdist", *arguments]
    elif command != "python":
        arguments = ["-P", "-m", "vkt", command, *arguments]  # not a vkt/ in the working directory
    os.execve(sys.executable, [sys.executable, *arguments], env)


if __name__ == "__main__":
    main()
