"""Pack vkt, its tests and all that they need but Python 3.12, NumPy and a driver, into dist/.

Run it by `make bundle`: the Python that runs it must have the extra [slang]. Beside `run.py` and
the folders of the checkout that the tests need, the bundle holds:

    site/       vkt, the wheels that it and its tests need but NumPy, and slangpy's glslang library
    lib/, bin/  conda-forge's Vulkan loader, and its glslang and SPIRV-Tools programs
    fallback/   libraries that NVIDIA's driver opens; each is used only if the host lacks it
    nvidia/     manifests for NVIDIA's driver, used if the host has the driver and no manifest
    licenses/   the licences of those binaries; the wheels' are in their .dist-info folders
"""

import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ARCHIVE = ROOT / "dist" / "vkt-bundle.tar.xz"
MAX_BYTES = 50 * 2**20
NEWEST_GLIBC = 28  # 2.28, which NumPy's own wheels need

FOR_TESTS = "benchmarks docs examples tests tools README.md LICENSE pyproject.toml".split()  # noqa: SIM905
# The tests also compile with the programs. On a glibc too old for the library, so does vkt.
PROGRAMS = "glslang", "spirv-as", "spirv-opt", "spirv-val"
# NVIDIA's Vulkan driver opens these, even with no display.
FALLBACKS = "libEGL.so.1", "libGL.so.1", "libOpenGL.so.0", "libGLESv2.so.2", "libXext.so.6"
CONDA_PACKAGES = (
    *("libvulkan-loader=1.4", "glslang=16", "spirv-tools"),
    *("libegl", "libgl", "libopengl", "libgles", "xorg-libxext"),
)


def conda_environment(name: str, *packages: str) -> Path:
    """Return a prefix under .tools/ with packages of conda-forge, which is kept for next time."""
    prefix = ROOT / ".tools" / name
    stamp, wanted = prefix / "installed", repr((str(prefix), packages))
    if not stamp.exists() or stamp.read_text() != wanted:
        installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if installer is None:
            sys.exit("This needs conda-forge. Please put micromamba, mamba or conda on PATH.")
        shutil.rmtree(prefix, ignore_errors=True)
        options = "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"
        subprocess.run([installer, "create", *options, "--prefix", prefix, *packages], check=True)
        stamp.write_text(wanted)
    return prefix


def add_wheels(site: Path) -> None:
    platforms = [f"manylinux_2_{minor}_x86_64" for minor in range(NEWEST_GLIBC, 4, -1)]
    platforms += ["manylinux2014_x86_64", "manylinux2010_x86_64", "manylinux1_x86_64"]
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    command += ["--no-compile", "--only-binary=:all:", "--python-version=3.12"]
    command += ["--root-user-action=ignore", "--no-warn-conflicts", f"--target={site}"]
    # The oldest NumPy that vkt takes keeps out the wheels that need a newer one.
    command += [*(f"--platform={each}" for each in platforms), f"{ROOT}[test]", "numpy==1.26.*"]
    subprocess.run(command, check=True)
    unwanted = "numpy", "numpy.libs", "numpy-*", "bin", "share", "matplotlib/tests"
    for folder in (folder for pattern in unwanted for folder in site.glob(pattern)):
        shutil.rmtree(folder)
    # The first names this checkout. The others are 25 MB that fontTools runs without.
    for pattern in "*.dist-info/direct_url.json", "fontTools/**/*.so", "fontTools/**/*.c":
        for file in list(site.glob(pattern)):
            file.unlink()


def add_glslang_library(site: Path) -> None:
    """Of slangpy, vkt needs that library, its version, and a package to find them by."""
    (site / "slangpy").mkdir()
    (site / "slangpy" / "__init__.py").write_text(
        'raise ImportError("vkt\'s bundle has only the glslang library of slangpy")\n'
    )
    for file in metadata.files("slangpy"):
        if "slang-glslang" in file.name or file.name == "METADATA" or "licenses" in file.parts:
            (site / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.locate(), site / file)


def gpl_text() -> Path:
    places = "common-licenses/GPL-3", "licenses/libgcc/COPYING3", "licenses/spdx/GPL-3.0-only.txt"
    for path in (Path("/usr/share", place) for place in places):
        if path.exists():
            return path
    sys.exit(f"libstdc++ goes with the GPL's text, and /usr/share has none of {', '.join(places)}.")


class Binaries:
    """Copies conda's files as they were packaged, without this machine's prefix written in."""

    def __init__(self, prefix: Path, licences: Path) -> None:
        self._prefix, self._licences = prefix.resolve(), licences
        records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
        self._packages = {file: record for record in records for file in record["files"]}

    def with_needs(self, *names: str) -> set[str]:
        """Return the names, and those of the libraries in the prefix that they link with."""
        command = ["ldd", *(self._prefix / name for name in names)]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        needs = re.findall(rf"(\S+) => {re.escape(str(self._prefix))}/", listing)
        return {*names, *(f"lib/{need}" for need in needs)}

    def copy(self, name: str, target: Path) -> None:
        file = (self._prefix / name).resolve().relative_to(self._prefix).as_posix()
        package = self._packages[file]
        source = Path(package["extracted_package_dir"])
        if not source.is_dir():
            sys.exit(f"conda's cache has lost {source.name}. Delete {self._prefix}, and try again.")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / file, target)
        folder = self._licences / f"{package['name']}-{package['version']}"
        texts = source / "info" / "licenses"
        if not texts.is_dir():  # GCC's libraries keep theirs among their files
            (texts,) = (source / "share" / "licenses").iterdir()
        shutil.copytree(texts, folder, dirs_exist_ok=True)
        if package["license"].startswith("GPL-3.0"):  # and only the exception to this one
            shutil.copyfile(gpl_text(), folder / "COPYING3")
        (folder / "SPDX").write_text(package["license"] + "\n")


def add_binaries(bundle: Path) -> None:
    binaries = Binaries(conda_environment("bundle", *CONDA_PACKAGES), bundle / "licenses")
    for name in binaries.with_needs("lib/libvulkan.so.1", *(f"bin/{each}" for each in PROGRAMS)):
        binaries.copy(name, bundle / name)
    for name in binaries.with_needs(*(f"lib/{each}" for each in FALLBACKS)):
        binaries.copy(name, bundle / "fallback" / Path(name).name / Path(name).name)


def pack(bundle: Path, archive: Path) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    draft = bundle.with_name(archive.name)
    with tarfile.open(draft, "w:xz", preset=1) as file:
        file.add(bundle, bundle.name, filter=anonymous)
    size = draft.stat().st_size
    if size > MAX_BYTES:
        sys.exit(f"The bundle has {size:,} bytes, past its limit of {MAX_BYTES:,}.")
    archive.parent.mkdir(exist_ok=True)
    shutil.move(draft, archive)
    print(f"Wrote {archive}, {size / 2**20:.1f} MiB")


def main() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("The bundle is for x86-64 Linux, and can be made only there.")
    ARCHIVE.unlink(missing_ok=True)
    clutter = shutil.ignore_patterns("__pycache__")
    with tempfile.TemporaryDirectory() as folder:
        bundle = Path(folder, "vkt-bundle")
        shutil.copytree(ROOT / "tools" / "bundle", bundle, ignore=clutter)
        for name in FOR_TESTS:
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, bundle / name, ignore=clutter)
            else:
                shutil.copy(ROOT / name, bundle)
        add_wheels(bundle / "site")
        add_glslang_library(bundle / "site")
        add_binaries(bundle)
        pack(bundle, ARCHIVE)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr or ''}".strip())
