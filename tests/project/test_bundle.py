"""The bundle's size limit, and what its runner adds for a driver."""

import importlib.util
import json
import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return str(path)


def test_an_archive_past_the_limit_is_not_written(tmp_path, rng):
    maker, bundle, archive = imported(TOOLS / "make_bundle.py"), tmp_path / "b", tmp_path / "dist/a"
    assert maker.MAX_BYTES == 50 << 20
    bundle.mkdir()
    (bundle / "noise").write_bytes(rng.bytes(10_000))
    maker.MAX_BYTES = 10_000
    with pytest.raises(SystemExit, match="past its limit of 10,000"):
        maker.pack(bundle, archive)
    assert not archive.exists()
    maker.MAX_BYTES = 20_000
    maker.pack(bundle, archive)
    assert archive.exists()


@pytest.fixture
def runner(tmp_path, monkeypatch):
    """The runner, on a host under `tmp_path` that has every library and no GPU."""
    bundle = shutil.copytree(TOOLS / "bundle", tmp_path / "bundle")
    for name in "libEGL.so.1", "libX11.so.6":
        touch(bundle / "fallback" / name / name)
    module = imported(bundle / "run.py")
    module.SYSTEM, module.NVIDIA_MOUNT = [tmp_path / "etc"], tmp_path / "nvidia"
    module.NVIDIA_DEVICE, module.loads = tmp_path / "nvidiactl", lambda name: True
    for name in list(os.environ):
        if name.startswith(("VK_ADD", "__EGL", "LD_LIBRARY")):
            monkeypatch.delenv(name)
    return module


def test_only_missing_libraries_are_added_after_the_user_s(runner, monkeypatch):
    assert runner.for_drivers() == {}
    monkeypatch.setenv("LD_LIBRARY_PATH", "mine")
    runner.loads = lambda name: name != "libEGL.so.1"
    assert runner.for_drivers() == {
        "LD_LIBRARY_PATH": os.pathsep.join(["mine", str(runner.HERE / "fallback/libEGL.so.1")]),
        "__EGL_VENDOR_LIBRARY_DIRS": str(runner.SYSTEM[0] / "glvnd/egl_vendor.d"),
    }


def test_nvidia_s_manifests_are_the_system_s_or_its_mount_s_or_the_bundle_s(runner, monkeypatch):
    vulkan, egl = "VK_ADD_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"
    touch(runner.NVIDIA_DEVICE)
    for name, library in (vulkan, "libGLX_nvidia.so.0"), (egl, "libEGL_nvidia.so.0"):
        manifest = json.loads(Path(runner.for_drivers()[name]).read_text())
        assert manifest["ICD"]["library_path"] == library

    touch(runner.NVIDIA_MOUNT / "lib64/libGLX_nvidia.so.0")
    assert {
        vulkan: touch(runner.NVIDIA_MOUNT / "share/vulkan/icd.d/nvidia_icd.json"),
        egl: touch(runner.NVIDIA_MOUNT / "share/glvnd/egl_vendor.d/10_nvidia.json"),
        "LD_LIBRARY_PATH": str(runner.NVIDIA_MOUNT / "lib64"),
    } == runner.for_drivers()

    touch(runner.SYSTEM[0] / "vulkan/icd.d/nvidia_icd.x86_64.json")
    monkeypatch.setenv(egl, "mine")
    assert list(runner.for_drivers()) == ["LD_LIBRARY_PATH"]
