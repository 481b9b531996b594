"""Finding the loader on each system, and the hint that each failed start names."""

import os
import platform
import sys
from pathlib import Path

import _cffi_backend
import pytest
from helpers import device_with, run, run_python, without_driver
from strict_driver import Wrapper

import vkt
from vkt import _cache, _system
from vkt._vulkan import hints, loader
from vkt._vulkan.api import ffi, vk
from vkt._vulkan.physical import PhysicalDevice

FIRST_USE = """
    import vkt
    for _ in range(2):
        try:
            vkt.zeros(1)
        except vkt.NoDeviceError as error:
            print(ascii(error))
"""
VARIABLES = [
    *("VULKAN_SDK", "HOMEBREW_PREFIX", "VKT_VULKAN_LIBRARY", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"),
    *("NVIDIA_VISIBLE_DEVICES", "NVIDIA_DRIVER_CAPABILITIES"),
]


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Gives a function that makes this look like a bare machine with only these files."""

    def pretend(system, *files, release="ID=debian", **variables):
        monkeypatch.setattr(sys, "platform", system)
        fields = dict(field.split("=") for field in release.split(";"))
        monkeypatch.setattr(platform, "freedesktop_os_release", lambda: fields)
        monkeypatch.setattr(hints, "_DEVICE_FILES", tmp_path / "dev")
        monkeypatch.setattr(hints, "_CONTAINER_MARKS", [tmp_path / ".dockerenv"])
        for name in VARIABLES:
            monkeypatch.delenv(name, raising=False)
        for name, value in {"HOME": tmp_path, **variables}.items():
            monkeypatch.setenv(name, str(value))
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()

    return pretend


class Libraries:
    """An `ffi` that can open one path, which is the real loader."""

    error = ffi.error

    def __init__(self, path=None):
        self.path = path

    def dlopen(self, path):
        if self.path is None or Path(path) != Path(self.path):
            raise OSError(f"cannot load library {path}")
        return vk


def complaint(libraries):
    with pytest.raises(vkt.NoDeviceError) as caught:
        loader.open_loader(libraries).vkCreateInstance()
    return str(caught.value)


@pytest.mark.parametrize(
    ("variables", "path"),
    [
        ({}, "libvulkan.1.dylib"),
        ({}, "/opt/homebrew/lib/libvulkan.1.dylib"),
        ({}, "/usr/local/lib/libvulkan.1.dylib"),
        ({}, f"{sys.prefix}/lib/libvulkan.1.dylib"),
        ({}, "{home}/VulkanSDK/1.4.321.0/macOS/lib/libvulkan.1.dylib"),
        ({"HOMEBREW_PREFIX": "/brew"}, "/brew/lib/libvulkan.1.dylib"),
        ({"VULKAN_SDK": "/sdk/macOS"}, "/sdk/macOS/lib/libvulkan.1.dylib"),
        ({"VKT_VULKAN_LIBRARY": "/app/libMoltenVK.dylib"}, "/app/libMoltenVK.dylib"),
    ],
)
def test_the_loader_is_found_where_macos_has_it(machine, tmp_path, variables, path):
    machine("darwin", "VulkanSDK/1.4.321.0/macOS/lib/libvulkan.1.dylib", **variables)
    assert loader.open_loader(Libraries(path.format(home=tmp_path))) is vk


def test_a_named_loader_is_the_only_one_tried(tmp_path):
    output = run_python(FIRST_USE, {"VKT_VULKAN_LIBRARY": tmp_path / "absent.so"})
    assert output.count("VKT_VULKAN_LIBRARY cannot be opened") == 2
    assert "absent.so" in output


def test_a_library_that_is_too_old_or_no_loader_is_named():
    output = run_python(FIRST_USE, {"VKT_VULKAN_LIBRARY": _cffi_backend.__file__})
    assert output.count("is no loader for Vulkan 1.2") == 2


@pytest.mark.parametrize(
    ("system", "release", "loader_hint", "driver_hint"),
    [
        ("win32", "ID=", "update your GPU's driver", "from NVIDIA, AMD or Intel"),
        ("darwin", "ID=", "brew install vulkan-loader", "brew install molten-vk"),
        ("linux", "ID=ubuntu;ID_LIKE=debian", "apt install libvulkan1", "mesa-vulkan-drivers"),
        ("linux", "ID=rocky;ID_LIKE=rhel fedora", "dnf install vulkan-loader", "dnf install mesa"),
        ("linux", "ID=steamos;ID_LIKE=arch", "pacman -S vulkan-icd-loader", "pacman -S vulkan-dr"),
        ("linux", "ID=nixos", "counterpart of Debian's libvulkan1", "Debian's mesa-vulkan-drivers"),
    ],
)
def test_each_system_has_its_own_hints(machine, system, release, loader_hint, driver_hint):
    machine(system, release=release)
    assert loader_hint in complaint(Libraries())
    assert driver_hint in hints.for_driver()


@pytest.mark.parametrize(
    ("files", "variables", "hint"),
    [
        ([], {"NVIDIA_VISIBLE_DEVICES": "all"}, "CAPABILITIES=compute,utility,graphics`"),
        ([".dockerenv", "dev/nvidiactl"], {}, "CAPABILITIES=compute,utility,graphics`"),
        (
            [".dockerenv", "dev/nvidiactl"],
            {"NVIDIA_DRIVER_CAPABILITIES": "compute,video"},
            "CAPABILITIES=compute,video,graphics`",
        ),
        ([".dockerenv", "dev/nvidiactl"], {"NVIDIA_DRIVER_CAPABILITIES": "all"}, "libegl1"),
        (["dev/nvidiactl"], {}, "libnvidia-gl"),
        ([".dockerenv"], {}, "--device /dev/dri"),
        ([], {"VK_DRIVER_FILES": "old.json"}, "VK_DRIVER_FILES=old.json hides all other drivers"),
    ],
)
def test_the_hint_for_no_driver_fits_what_the_machine_shows(machine, files, variables, hint):
    machine("linux", *files, **variables)
    assert hint in hints.for_driver()


def test_a_gpu_that_the_user_may_not_open_is_named(machine, monkeypatch):
    machine("linux", "dev/dri/renderD128")
    assert "renderD128" not in hints.for_driver()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "renderD128, so join its group" in hints.for_driver()


@pytest.mark.skipif(sys.platform != "linux", reason="NVIDIA's containers are Linux's")
def test_in_an_nvidia_container_first_use_and_info_name_the_capability(tmp_path):
    env = without_driver(tmp_path) | {
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
    }
    hint = "NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics"
    assert run_python(FIRST_USE, env).count(hint) == 2
    assert hint in run(sys.executable, "-m", "vkt", "info", env=env).stdout


def test_programs_are_looked_for_in_conda_the_sdk_and_homebrew(machine):
    machine("linux", VULKAN_SDK="/sdk", HOMEBREW_PREFIX="/brew")
    assert _system.prefixes() == [Path(sys.prefix), Path("/sdk"), Path("/brew")]
    machine("win32")
    assert _system.prefixes() == [Path(sys.prefix, "Library")]


class MoltenVK(Wrapper):
    def __init__(self, *version):
        self.version = version

    def vkGetPhysicalDeviceProperties(self, physical, properties):
        vk.vkGetPhysicalDeviceProperties(physical, properties)
        properties.driverVersion = int("{}{:02}{:02}".format(*self.version))

    def vkGetPhysicalDeviceProperties2(self, physical, properties):
        vk.vkGetPhysicalDeviceProperties2(physical, properties)
        link = ffi.cast("VkPhysicalDeviceVulkan12Properties *", properties.pNext)
        while link:
            if link.sType == vk.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES:
                link.driverID, link.driverName = vk.VK_DRIVER_ID_MOLTENVK, b"MoltenVK"
                link.driverInfo = "{}.{}.{}".format(*self.version).encode()
            link = ffi.cast("VkPhysicalDeviceVulkan12Properties *", link.pNext)


def test_moltenvk_before_1_3_is_refused_by_name(machine, monkeypatch):
    handle = device_with()._physical.handle
    MoltenVK(1, 3, 0).install(monkeypatch)
    assert PhysicalDevice(handle).problem is None
    MoltenVK(1, 2, 11).install(monkeypatch)
    old = PhysicalDevice(handle)
    machine("darwin")
    refusal = r"lacks MoltenVK 1\.3\.0, as MoltenVK 1\.2\.11 .* `brew upgrade molten-vk`"
    with pytest.raises(vkt.NoDeviceError, match=refusal):
        old.open(old.features)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no passwd file")
@pytest.mark.parametrize("home", [None, "nonexistent"])
def test_with_no_home_the_cache_is_in_the_temporary_folder(tmp_path, home):
    source = f"""
        import os, pwd
        pwd.getpwuid = {{}}.__getitem__
        os.chdir({str(tmp_path)!r})
        import vkt
        assert (vkt.asarray([1]) + 1).item() == 2
        print(vkt.device().stats().shaders_compiled)
    """
    (tmp_path / "tmp").mkdir()
    env = dict.fromkeys(["VKT_CACHE_DIR", "XDG_CACHE_HOME"]) | {
        "HOME": home and tmp_path / home,
        "TMPDIR": tmp_path / "tmp",
        "MESA_SHADER_CACHE_DISABLE": "true",  # else Mesa finds the real home
    }
    assert [run_python(source, env) for _ in range(2)] == ["1", "0"]
    assert [path.name for path in tmp_path.iterdir()] == ["tmp"]
    assert (tmp_path / "tmp" / f"vkt-{os.getuid()}").stat().st_mode & 0o077 == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows' temporary folder is the user's own")
def test_another_user_s_temporary_folder_is_not_taken(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(os, "getuid", lambda me=os.getuid(): me + 1)  # noqa: B008
    assert _cache._temporary_home.__wrapped__() == Path(os.devnull)
